"""Topics become slides. Lengths are in points, and in ems where they are an item's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from derive.deck.items import GAP, Item, Measurer
from derive.deck.measure import Size, prose
from derive.deck.outline import ESSENTIAL, PROSE, REPETITION, Outline, Topic
from derive.deck.pictures import Map, parts
from derive.deck.sections import Block, Results, Section, Words
from derive.document.nodes import Document, Figure, Table, Worked
from derive.document.templates import Templates
from derive.document.text import Text, text_of
from derive.figures.drawing import Box, Drawing

WIDTH, HEIGHT = 960, 540
LECTURE = 45  # slides: a longer deck gives up its least needed topics
SIZES = (26, 24, 22, 20, 18)  # of type: the largest that needs no more slides
TITLE_SIZE = 30
LEGIBLE, LARGEST = 1.4, 2.4  # times a figure's size in the book

TITLE = Box(44, 22, 916, 74)
BODY = Box(44, 86, 916, 508)
COVER = Box(80, 90, 880, 300), Box(80, 324, 880, 490)
# The title, the text and the map: a wide map stands beside the title, and a tall one beside the text.
MAP_ABOVE = Box(44, 22, 400, 140), Box(44, 154, 916, 508), Box(416, 10, 916, 146)
MAP_BESIDE = TITLE, Box(44, 86, 660, 508), Box(676, 86, 936, 508)
COLUMNS = (260, 320, 380)  # the widths that text may have beside a figure


@dataclass
class Picture:
    drawing: Drawing
    box: Box
    caption: Text = ()


@dataclass
class Slide:
    chapter: str  # its title
    title: Text
    head: Text
    items: list[Item]
    size: float
    body: Box = BODY
    title_box: Box = TITLE
    picture: Picture | None = None
    lit: dict[int, list[str]] = field(default_factory=dict)  # the units in hand, by the position of an item
    is_card: bool = False

    @property
    def stacks_title(self) -> bool:
        return self.title_box != TITLE

    @property
    def title_size(self) -> float:
        if self.stacks_title:
            return fitting([self.title, self.head], self.title_box, TITLE_SIZE - 4)
        return fitting([(*self.title, " · ", *self.head)], self.title_box, TITLE_SIZE)


def fitting(paragraphs: Sequence[Text], box: Box, size: float) -> float:
    """The size at which bold words fit the box."""
    while True:
        room = _room(box, size)
        taken = [prose(text, room.width, bold=True) for text in paragraphs]
        if sum(t.height for t in taken) <= room.height and max(t.width for t in taken) <= room.width:
            return size
        size *= 0.94


def cover_sizes(title: str, subtitle: Text, author: str) -> tuple[float, float]:
    return fitting([(title,)], COVER[0], 46), fitting([subtitle, (author,)], COVER[1], 26)


def _room(box: Box, size: float) -> Size:
    return Size((box.right - box.left) / size, (box.bottom - box.top) / size + GAP)


def _scale(drawing: Drawing, box: Box) -> float:
    return min(LARGEST, (box.right - box.left) / drawing.width, (box.bottom - box.top) / drawing.height)


def _placed(drawing: Drawing, box: Box, across: float = 0.5) -> Box:
    width, height = (_scale(drawing, box) * side for side in (drawing.width, drawing.height))
    left, top = box.left + across * (box.right - box.left - width), (box.top + box.bottom - height) / 2
    return Box(left, top, left + width, top + height)


def _height(items: Sequence[Item]) -> float:
    return sum(item.height for item in items)


def _cost(before: Item, after: Item) -> float:
    """Of a new slide between two items."""
    if isinstance(before.block, Words) and before.block.leads:
        return 5000
    if after.runs_on:
        return 100
    if before.kind == "display" and after.kind == "table":  # It names what the table holds.
        return 5
    if isinstance(after.block, Words):
        return 0 if after.block.leads else 0.4 if isinstance(before.block, Words) else 1
    return 0.8 if isinstance(after.block, Results) or isinstance(before.block, Words) else 0.3


def _pages(items: list[Item], room: float) -> list[list[Item]]:
    """The fewest slides, evenly filled and broken where the thought breaks."""
    best: list[tuple[float, list[int]]] = [(0, [0])]
    for end in range(1, len(items) + 1):
        ways: list[tuple[float, list[int]]] = []
        for start in reversed(range(end)):
            page = items[start:end]
            if ways and (_height(page) > room or sum(item.kind == "table" for item in page) > 1):
                break
            cost = 10 + (1 - _height(page) / room) ** 2 + (_cost(items[start - 1], page[0]) if start else 0)
            ways.append((best[start][0] + cost, [*best[start][1], end]))
        best.append(min(ways))
    return [items[start:end] for start, end in pairwise(best[-1][1])]


class Deck:
    def __init__(self, document: Document, templates: Templates) -> None:
        self.words = templates.macros(f"locales/{document.language}/slides", {})
        self.subtitle = document.cover.subtitle if document.cover else (document.label,)
        self._map = Map(
            document.figures.network, document.figures.values.panels
        )  # It has the plainest edges.
        topics = self._paired([t for t in Outline(document, self.words).topics if not self._is_slight(t)])
        self.slides = _shortened([(topic, self._fullest(topic)) for topic in topics])

    def _fullest(self, topic: Topic) -> list[Slide]:
        """With its extras, if they need no further slide and no shrinking."""
        slides = list(self._slides(topic))
        if not topic.extras:
            return slides
        blocks = [*topic.blocks, Words("heading", topic.extras[0].title), *topic.extras]
        fuller = list(self._slides(topic._replace(blocks=blocks)))
        fits = len(fuller) <= len(slides) and all(item.size > 0.8 for item in fuller[-1].items)
        return fuller if fits else slides

    def _is_slight(self, topic: Topic) -> bool:
        """A sentence or two that only announce a chapter would leave a slide nearly empty."""
        if topic.rank != PROSE or topic.section.own_title or topic.head:
            return False
        items = self._set(topic.blocks, BODY, SIZES[0])
        return len(items) == 1 and _height(items) < _room(BODY, SIZES[0]).height / 3

    def _paired(self, topics: list[Topic]) -> list[Topic]:
        paired: list[Topic] = []
        for topic in topics:
            if paired and (both := self._together(paired[-1], topic)):
                paired[-1] = both
            else:
                paired.append(topic)
        return paired

    def _together(self, first: Topic, second: Topic) -> Topic | None:
        """Two short sections on the same units share a slide, under their chapter's title."""
        chapter, blocks = first.section.chapter, list[Block]()
        for topic in (first, second):
            section = topic.section
            is_section = section.own_title and not (topic.head or section.is_card)
            is_plain = all(isinstance(block, Words | Worked | Results) for block in topic.blocks)
            if not (section.chapter is chapter and is_section and is_plain and topic.rank == ESSENTIAL):
                return None
            blocks += [Words("heading", section.title), *topic.blocks]
        both = Topic(Section(chapter), (), blocks, ESSENTIAL)
        return both if self._units(first) == self._units(second) and len([*self._slides(both)]) == 1 else None

    def _units(self, topic: Topic) -> set[str]:
        works = [block for block in topic.blocks if isinstance(block, Worked) and not topic.section.is_card]
        lines = [*topic.about, *(line for work in works for line in work.lines)]
        return {unit for line in lines for unit in self._map.units(line.variable)}

    def _slides(self, topic: Topic) -> Iterator[Slide]:
        blocks = topic.blocks
        while figure := next((block for block in blocks if isinstance(block, Figure)), None):
            at = blocks.index(figure)
            before, blocks = blocks[:at], blocks[at + 1 :]
            for i, drawing in enumerate(parts(figure.panels, (BODY.bottom - BODY.top) / LEGIBLE)):
                caption: list[Block] = [Words("caption", figure.caption)] if not i else []
                beside: list[Block] = []
                while before and self._illustrated(topic, drawing, [before[-1], *beside, *caption]):
                    beside.insert(0, before.pop())
                yield from self._written(topic, before)
                before = []
                while blocks and self._illustrated(topic, drawing, [*beside, blocks[0], *caption]):
                    if isinstance(blocks[0], Words) and blocks[0].leads:
                        break  # It belongs with the working after the figure.
                    beside.append(blocks.pop(0))
                slide = self._illustrated(topic, drawing, beside + caption, least=0)
                assert slide and slide.picture
                slide.picture.caption = figure.caption
                yield slide
        yield from self._written(topic, blocks)

    def _slide(self, topic: Topic, items: list[Item], size: float, body: Box) -> Slide:
        section = topic.section
        return Slide(
            section.chapter.title, section.title, topic.head, items, size, body, is_card=section.is_card
        )

    def _set(self, blocks: Sequence[Block], body: Box, size: float) -> list[Item]:
        measurer = Measurer(self.words, _room(body, size))
        return [item for block in blocks for item in measurer.items(block)]

    def _illustrated(
        self, topic: Topic, drawing: Drawing, blocks: list[Block], least: float = LEGIBLE
    ) -> Slide | None:
        """Words above the figure or beside it, whichever leaves it larger; None if they crowd it."""
        if not all(isinstance(block, Words) for block in blocks):
            return None
        ways = []
        for size in SIZES[-2:]:
            for body in (BODY, *(BODY._replace(right=BODY.left + column) for column in COLUMNS)):
                items = self._set(blocks, body, size)
                bottom = body.top + size * _height(items)
                box = BODY._replace(top=bottom) if body == BODY else BODY._replace(left=body.right + 20)
                if bottom <= BODY.bottom and all(item.size > 0.8 for item in items) | (not least):
                    slide = self._slide(
                        topic, items, size, body._replace(bottom=bottom) if body == BODY else body
                    )
                    slide.picture = Picture(drawing, _placed(drawing, box))
                    ways.append((_scale(drawing, box) * size**2, _scale(drawing, box), slide))
        legible = [way for way in ways if way[1] >= min(least, 0.9 * _scale(drawing, BODY))]
        return max(legible, key=lambda way: way[0])[2] if legible else None

    def _written(self, topic: Topic, blocks: list[Block]) -> Iterator[Slide]:
        if not blocks:
            return
        units = self._units(topic)
        whole = units if topic.about else set()
        title, body, place = TITLE, BODY, BODY
        if units:
            panel = self._map.panel(units)
            is_tall = _scale(panel, MAP_BESIDE[2]) > 1.4 * _scale(panel, MAP_ABOVE[2])
            title, body, place = MAP_BESIDE if is_tall else MAP_ABOVE
        ways = {size: _pages(self._set(blocks, body, size), _room(body, size).height) for size in SIZES}
        size = min(SIZES, key=lambda size: _burden(ways[size], size))
        for page in ways[size]:
            page, larger = self._enlarged(page, body, size)
            slide = self._slide(topic, self._with_more_rows(page, _room(body, larger)), larger, body)
            slide.lit = {i: lit for i, item in enumerate(page) if units and (lit := self._lit(item, whole))}
            if slide.lit:
                self._add_map(slide, title, place)
            else:
                slide.body = body._replace(top=BODY.top)
            yield slide

    def _enlarged(self, page: list[Item], body: Box, size: float) -> tuple[list[Item], float]:
        """A slide that holds whole blocks need not share the small type of a fuller neighbour."""
        blocks = [item.block for item in page]
        if self._set(blocks, body, size) != page:
            return page, size
        ways = {larger: self._set(blocks, body, larger) for larger in SIZES if larger >= size}
        fits = [s for s, items in ways.items() if s == size or _height(items) <= _room(body, s).height]
        best = min(fits, key=lambda s: _burden([ways[s]], s))
        return ways[best], best

    def _add_map(self, slide: Slide, title: Box, place: Box) -> None:
        """Where few words leave it more room, it stands under them."""
        panel = self._map.panel({unit for lit in slide.lit.values() for unit in lit})
        bottom = BODY.top + slide.size * _height(slide.items)
        under = BODY._replace(top=bottom + 6)
        if _scale(panel, under) > 1.25 * _scale(panel, place):
            slide.body, box = slide.body._replace(top=BODY.top, bottom=bottom), _placed(panel, under)
        else:
            slide.title_box, box = title, _placed(panel, place, across=1)
        slide.picture = Picture(panel, box, text_of(self.words.map_caption()))

    def _lit(self, item: Item, whole: set[str]) -> list[str]:
        if not isinstance(item.block, Worked | Results):
            return []
        return sorted(whole or {unit for line in item.block.lines for unit in self._map.units(line.variable)})

    def _with_more_rows(self, page: list[Item], room: Size) -> list[Item]:
        def grown(item: Item) -> Item:
            spare = room.height - _height(page) + item.height
            while isinstance(item.block, Table) and len(item.cells) < len(item.block.rows):
                longer = Measurer(self.words, room).table(item.block, len(item.cells) + 1)
                if longer.height > spare:
                    break
                item = longer
            return item

        return list(map(grown, page))


def _burden(pages: list[list[Item]], size: float) -> tuple[bool, int, float]:
    """Whole lines come first, then fewer slides. Then larger type, unless it costs rows or cuts a table."""
    items = [item for page in pages for item in page]
    cut = any(isinstance(item.block, Table) and len(item.cells) < len(item.block.rows) for item in items)
    rows = sum(len(item.rows) for item in items)
    breaks = sum(_cost(before[-1], after[0]) for before, after in pairwise(pages))
    return (
        any(page[0].runs_on for page in pages),
        len(pages),
        1.2 * rows + 8 * breaks + (abs(size - 20) if cut else -size),
    )


def _shortened(topics: list[tuple[Topic, list[Slide]]]) -> list[Slide]:
    """Within a rank, the topic that says least goes first. Repetition goes only to save the last two."""

    def need(pair: tuple[Topic, list[Slide]]) -> tuple[int, float]:
        return pair[0].rank, sum(_height(slide.items) * slide.size**2 for slide in pair[1])

    over = 1 + sum(len(slides) for _, slides in topics) - LECTURE  # with the cover
    spare = sum(len(slides) for topic, slides in topics if topic.rank < ESSENTIAL)
    for topic, slides in sorted(topics, key=need):
        if over > 0 and topic.rank < (ESSENTIAL if over <= min(spare, 2) else REPETITION):
            over, spare = over - len(slides), spare - len(slides)
            slides.clear()
    return [slide for _, slides in topics for slide in slides]
