"""Topics become slides. It keeps track of the numbers that the class has seen."""

from collections.abc import Iterator
from dataclasses import replace

from derive.deck.frame import BODY, UNDER, UNDER_LEAD
from derive.deck.items import RESULT_ROWS, Item, Measurer, without_working
from derive.deck.outline import Outline
from derive.deck.pictures import Pictures, Scene
from derive.deck.quantities import Quantities, printed, put_in
from derive.deck.sections import Results, Words
from derive.deck.slide import Frame, Slide, cover_sizes, height_of, room_in
from derive.deck.topic import Light, Topic
from derive.document.nodes import Document, Worked
from derive.document.templates import Templates
from derive.document.text import text_of
from derive.equations.variable import Variable
from derive.figures.drawing import Box
from derive.working.lines import Line

BORROWED_ROWS = 3


class Deck:
    def __init__(self, document: Document, templates: Templates) -> None:
        self.words = templates.macros(f"locales/{document.language}/slides", document.context)
        self.subtitle = document.cover.subtitle if document.cover else (document.label,)
        self.cover_sizes = cover_sizes(document.title, self.subtitle, document.author)
        self._is_lecture, self._working = bool(document.cover), document.context["working"]
        self._quantities = Quantities(self._working)
        self._pictures = Pictures(document, self._quantities)
        self._measurer = Measurer(self.words, self._working.notation, room_in(BODY))
        self._known = self._quantities.given()  # the numbers that the class has seen
        self._scene: Scene | None = None  # of the line in hand
        self._given_here: list[Variable] = []  # by the slide in hand
        outline = Outline(document, self.words, self._quantities, self._pictures)
        self.opening = outline.opening
        self.slides = [slide for topic in outline.topics for slide in self._slides(topic)]

    def _slides(self, topic: Topic) -> list[Slide]:
        slides = [self._new(topic, has_picture=True)] if topic.view else []
        has_lines = self._is_lecture and any(isinstance(block, Worked) for block in topic.blocks)
        for block in topic.blocks:
            if isinstance(block, Worked) and self._is_lecture:
                self._add_line(slides, topic, block)
            elif isinstance(block, Results):
                self._add_results(slides[-1], block)
            else:
                self._add(slides, topic, list(self._measurer.items(block)), has_lines or bool(topic.view))
        for slide in slides:
            slide.finish()
        return slides

    def _under(self, topic: Topic) -> Box:
        """A concept's picture is larger than a line's, if its formulas leave it the room."""
        if not topic.view:
            return UNDER
        items = [item for block in topic.blocks for item in self._measurer.items(block)]
        return UNDER_LEAD if height_of(items) <= room_in(UNDER_LEAD).height else UNDER

    def _new(self, topic: Topic, has_picture: bool) -> Slide:
        self._scene, self._given_here = None, []
        if topic.view and has_picture:
            return Slide(topic, self._under(topic), frames=[Frame(0, topic.view)], caption=topic.caption)
        return Slide(topic, UNDER if has_picture else BODY, caption=text_of(self.words.picture_caption()))

    def _add(self, slides: list[Slide], topic: Topic, items: list[Item], has_picture: bool) -> None:
        """What needs no picture of its own. The halves of a long note each have a slide."""
        for item in items:
            is_note = isinstance(item.block, Words) and item.block.kind == "note"
            if not slides or item.height > slides[-1].spare or is_note:
                room = room_in(self._under(topic)).height
                slides.append(self._new(topic, has_picture and item.height <= room))
            slides[-1].reveal(item)

    def _set(self, block: Worked) -> list[Item]:
        """A line, and under it each number that it uses and that no slide has given."""
        items = list(self._measurer.items(block))
        if unseen := [quantity for quantity in put_in(block.lines[0]) if quantity not in self._known]:
            borrowed = Results([self._working.line(quantity) for quantity in unseen[:40]], "borrowed")
            items.append(self._measurer.results(borrowed, BORROWED_ROWS))
        return items

    def _fitted(self, block: Worked, room: float) -> list[Item]:
        """With as few stages left out as will make it fit. If none will, it may have a slide to itself."""
        (line,) = block.lines
        ways = [self._set(replace(block, lines=[way])) for way in _abridged(line, block.is_matrix)]
        if block.is_matrix:  # Its numbers are not worth stating a second time.
            ways = [items for items in ways if not isinstance(items[-1].block, Results)] or ways
        whole = ways[-1] if block.is_matrix or height_of(ways[0]) > room_in(BODY).height else ways[0]
        return next((items for items in ways if height_of(items) <= room), whole)

    def _add_line(self, slides: list[Slide], topic: Topic, block: Worked) -> None:
        (line,) = block.lines
        made, room = self._quantities.made_by(line), room_in(UNDER).height
        # A matrix that completes the scalar line above it shares that line's slide and its light.
        completes = block.is_matrix and bool(slides) and not set(self._given_here).isdisjoint(made)
        if completes and self._complete(slides[-1], block, made):
            return
        items = self._fitted(block, slides[-1].spare if completes else room)
        scene = self._pictures.scene(made) if height_of(items) <= room else None
        if scene and topic.name == "short_form":  # It uses other quantities than the chain rule's step did.
            scene = scene._replace(light=Light(scene.light.targets))
        if slides and not scene and not slides[-1].frames:  # The room that was kept for a picture is free.
            slides[-1].body = BODY
        if not slides or height_of(items) > slides[-1].spare or bool(scene) != (slides[-1].body == UNDER):
            slides.append(self._new(topic, has_picture=bool(scene)))
            items, completes = self._fitted(block, room), False
        start = slides[-1].steps + 1 if slides[-1].frames else 0
        for item in items:
            if isinstance(item.block, Results):
                self._add_borrowed(slides[-1], item.block)
                continue
            if item.height > slides[-1].spare:
                slides.append(self._new(topic, has_picture=False))
            slides[-1].reveal(item)
        if completes:
            self._given_here += made
        else:
            self._scene = scene
        self._show(slides[-1], start)
        self._give(slides[-1], made, printed([line.result.maths]) if block.is_matrix else made)

    def _complete(self, slide: Slide, block: Worked, made: list[Variable]) -> bool:
        """If the matrix would only repeat a grid of the picture, or has no room, that grid fills up."""
        (line,) = block.lines
        if not (self._scene and self._scene.shows(made) and printed([line.result.maths])):
            return False
        if line.formulas:
            formula = Line(line.symbol, [], [], line.formulas[-1], variable=line.variable)
            items = list(self._measurer.items(replace(block, lines=[formula])))
            if not height_of(items) <= slide.spare < height_of(self._fitted(block, slide.spare)):
                return False
            self._given_here += made
            self._show(slide, slide.steps + 1)
            for item in items:
                slide.reveal(item)
        slide.steps += 1
        self._give(slide, made, made)
        return True

    def _give(self, slide: Slide, made: list[Variable], in_numbers: list[Variable]) -> None:
        self._given_here += made
        self._known.update(in_numbers)
        self._show(slide, slide.steps)

    def _stated(self, slide: Slide, results: Results, most_rows: int) -> tuple[Item, list[Variable]] | None:
        """As many as the slide has room for, since none may open a slide."""
        for rows in range(most_rows, 0, -1):
            if (item := self._measurer.results(results, rows)).height <= slide.spare:
                assert isinstance(item.block, Results)
                return item, [line.variable for line in item.block.lines if line.variable]
        return None

    def _add_borrowed(self, slide: Slide, results: Results) -> None:
        if stated := self._stated(slide, results, BORROWED_ROWS):
            item, given = stated
            slide.reveal_with_numbers(item)
            self._known.update(given)

    def _add_results(self, slide: Slide, results: Results) -> None:
        """A later line that needs one of those left out will state it."""
        if stated := self._stated(slide, results, RESULT_ROWS):
            item, given = stated
            slide.reveal(item)
            self._give(slide, given, given)

    def _show(self, slide: Slide, step: int) -> None:
        if self._scene:
            slide.show(self._scene.view(self._known, self._given_here), step)


def _abridged(line: Line, is_matrix: bool) -> Iterator[Line]:
    """Whole, then ever shorter. Only a matrix does without its numbers, which a scalar line has shown."""
    yield line
    result = without_working(line, since=len(line.formulas) + 1)
    if len(line.arithmetic) > 1:
        yield (line := line._replace(arithmetic=line.arithmetic[:1], result=result))
    if len(line.formulas) > 1:
        yield (line := line._replace(formulas=line.formulas[-1:]))
    if is_matrix and line.arithmetic:
        yield line._replace(arithmetic=[], result=without_working(line))
