"""A book as a lecture: its working, figures and a few tables go on slides, and its prose to the speaker."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from derive.deck.items import longest_bar
from derive.deck.pictures import Pictures, whole_figure
from derive.deck.quantities import Quantities
from derive.deck.sections import Section, Words, in_one_row, sections
from derive.deck.sketches import Sketches
from derive.deck.topic import Topic, View
from derive.deck.workings import Workings
from derive.document import nodes
from derive.document.nodes import Card, Display, Document, Figure, Paragraph, Table, Worked, walk
from derive.document.text import Formula, Text, off_book, text_of

REACH = 2  # blocks from a lead-in to its working: a figure or a formula may stand between them
REMARKED = ("gradients", "differences")  # tables that end in a column of remarks
SPARE_COLUMNS = {"gradients": 1, "review": 1}  # the parameter's own value, and the analogy


def _said(paragraph: Paragraph) -> Text:
    return off_book(paragraph.whole)


def _bar(table: Table) -> float:
    return max(map(longest_bar, table.rows))


class Outline:
    def __init__(self, document: Document, words: Any, quantities: Quantities, pictures: Pictures) -> None:
        self._words, self._workings = words, Workings(document, words, quantities)
        self._sketches = Sketches(document, quantities, pictures)
        self._map, self._context = pictures.map, document.context
        self.topics: list[Topic] = []
        self.opening: list[Text] = []  # what the speaker says over the cover
        self._unsaid: list[Text] = []
        for section in sections(document):
            if document.cover:
                self._add(section)
            else:
                self.topics += self._as_it_stands(section)
        (self.topics[-1].notes if self.topics else self.opening).extend(self._unsaid)

    def _as_it_stands(self, section: Section) -> Iterator[Topic]:
        """A sheet or a key is no lecture: each of its words is needed."""
        topic = Topic(section, "", section.heading)
        for block in walk(section.blocks):
            if isinstance(block, Paragraph) and _said(block):
                topic.blocks.append(Words("plain", _said(block)))
            elif isinstance(block, Display | Worked | Table):
                topic.blocks.append(block)
            elif isinstance(block, Figure) and (drawing := whole_figure(block.panels)):
                yield Topic(section, block.name, section.heading, view=View(drawing), caption=block.caption)
        if topic.blocks:
            yield topic

    def _add(self, section: Section) -> None:
        if section.chapter.name == "opening":
            self.opening += [_said(block) for block in section.blocks if isinstance(block, Paragraph)]
            return
        topics = list(self._own_notes(section))
        if section.chapter.name != "appendix":  # It is for looking things up.
            worked = self._workings.topics(section)
            topics += [*worked, *self._cards(section), *self._figures(section), *self._tables(section)]
            topics += self._displays(section, worked)
            topics.sort(key=lambda topic: topic.place)
            self._hand_out_prose(section, [topic for topic in topics if topic.name != "note"])
        self.topics += topics

    def _hand_out_prose(self, section: Section, topics: list[Topic]) -> None:
        """A lead-in goes with what follows it, and other words with what they follow."""
        if topics:
            topics[0].notes, self._unsaid = self._unsaid, []
        for place, block in enumerate(section.blocks):
            before = [topic for topic in topics if topic.place <= place][-1:]
            after = [topic for topic in topics if topic.place > place][:1]
            # What a lead-in introduces may have joined the topic before it.
            leads = isinstance(block, Paragraph) and block.role == "lead"
            owners = after if not before or (leads and after and after[0].place <= place + REACH) else before
            is_shown = bool(before) and before[0].place == place
            (owners[0].notes if owners else self._unsaid).extend(filter(None, _spoken(block, is_shown)))

    def _title(self, titles: dict[str, str], name: str, otherwise: Text) -> Text:
        return text_of(titles.get(name, "")) or otherwise

    def _own_notes(self, section: Section) -> Iterator[Topic]:
        """The lecturer wrote them for the class to see."""
        for place, block in enumerate(section.blocks):
            if isinstance(block, Paragraph) and block.role == "note":
                yield Topic(section, "note", section.heading, [Words("note", block.whole)], place=place)

    def _cards(self, section: Section) -> Iterator[Topic]:
        """Their examples borrow numbers that are still to be worked, so only the speaker has them."""
        for place, card in enumerate(section.blocks):
            if isinstance(card, Card):
                title, gist = self._words.concepts.get(card.name, ("", ""))
                topic = Topic(section, card.name, text_of(title) or card.title, place=place)
                topic.blocks += [Display(card.formulas)] if card.formulas else []
                topic.blocks += [Words("point", text_of(gist))] if gist else []
                topic.view, topic.caption = self._sketches.of(card), card.title
                yield topic

    def _figures(self, section: Section) -> Iterator[Topic]:
        for place, figure in enumerate(section.blocks):
            if not isinstance(figure, Figure):
                continue
            # A layer's grids stand beside each of its lines instead, lit for that line.
            is_grids = any(shape.name for panel in figure.panels for shape in panel.shapes)
            if figure.name.startswith("layer") and is_grids:
                continue
            if drawing := whole_figure(figure.panels):
                name = "layer" if figure.name.startswith("layer") else figure.name
                title, caption = (
                    self._title(self._words.figures, name, section.heading),
                    off_book(figure.caption),
                )
                yield Topic(section, name, title, [], View(drawing), caption, place)

    def _tables(self, section: Section) -> Iterator[Topic]:
        """Of several with one name, that with the longest bar. A wide one gives its first part."""
        tables = [(place, t) for place, t in enumerate(section.blocks) if isinstance(t, Table)]
        for name, title in self._words.tables.items():
            if alike := [(place, table) for place, table in tables if table.name == name]:
                place, table = max(alike, key=lambda pair: _bar(pair[1]))
                yield Topic(section, name, text_of(title), [_brief(table)], place=place)

    def _displays(self, section: Section, worked: list[Topic]) -> Iterator[Topic]:
        """A rule stands over the line that applies it. The others of a section share a slide."""
        name, alone = section.chapter.name, None
        for place, display in enumerate(section.blocks):
            if not isinstance(display, Display):
                continue
            if applied := [topic for topic in worked if topic.place == place + 1]:
                applied[0].blocks.insert(0, display)
            elif alone:
                alone.blocks.append(display)
            elif not worked:
                title = self._title(self._words.displays, name, section.heading)
                alone = Topic(section, name, title, [display], place=place, caption=title)
                if name == "update":
                    alone.view = self._sketches.descent()
                elif name == "network" and not section.title and self._map:
                    alone.view = View(self._map)
                yield alone
        steps = self._context.get("steps")
        if alone and name == "summary" and steps and steps.results.sums_to_one:
            alone.blocks.insert(1, Words("point", text_of(self._context["say"].condition(steps.results))))


def _spoken(block: nodes.Block, is_shown: bool = False) -> Iterator[Text]:
    """What the speaker has of a block."""
    match block:
        case Paragraph() if block.role != "note":
            yield _said(block)
        case Card():
            for inner in block.blocks:
                lines = inner.lines if isinstance(inner, Worked) else ()
                yield from (*_spoken(inner), *((Formula(in_one_row(line)),) for line in lines))
        case Figure() | Table() if is_shown:
            yield off_book(block.caption)


def _brief(table: Table) -> Table:
    """Without its caption, a last column of remarks, or a column that a slide can spare."""
    kept = [place for place in range(len(table.columns)) if place != SPARE_COLUMNS.get(table.name)]
    if table.columns[-1].kind == "text" and table.name in REMARKED:
        kept.pop()
    columns, rows = [table.columns[i] for i in kept], [[row[i] for i in kept] for row in table.rows]
    return replace(table, columns=columns, rows=rows, caption=())
