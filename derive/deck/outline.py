"""What a lecture keeps of the book. The rules know kinds of block, and no kind of network."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cache
from itertools import filterfalse, groupby, zip_longest
from typing import Any, NamedTuple

from sympy import preorder_traversal

from derive.deck.items import longest_bar
from derive.deck.sections import Block, Idea, Results, Section, Words, sections
from derive.document.nodes import Document, Figure, Table, Worked
from derive.document.text import Text, text_of
from derive.equations.form import Form
from derive.equations.variable import Variable
from derive.working.lines import Line

# A deck that runs long gives up its topics in this order.
PROSE, MATRIX_FORM, BARE_TABLE, ANALOGY, REPETITION, ESSENTIAL = range(6)


class Topic(NamedTuple):
    """Starts a new slide, and is kept or left out whole."""

    section: Section
    head: Text
    blocks: list[Block]
    rank: int
    about: Sequence[Line] = ()  # for a matrix form: lines that name its units
    extras: Sequence[Worked] = ()  # matrix forms that follow if the slides have room


def _roles(variable: Variable) -> Hashable:
    return variable.role, *map(_roles, variable.of)


@cache
def _operations(form: Form) -> Hashable:
    return tuple(sorted(type(node).__name__ for node in preorder_traversal(form.expr)))


def _lines(blocks: Sequence[Block]) -> list[Line]:
    return [
        line for block in blocks if isinstance(block, Worked) and not block.is_matrix for line in block.lines
    ]


def _is_matrix(block: Block) -> bool:
    return isinstance(block, Worked) and block.is_matrix


def _matrices(blocks: Sequence[Block]) -> list[Worked]:
    return [block for block in blocks if isinstance(block, Worked) and block.is_matrix]


def _is_bare(matrix: Worked) -> bool:
    """It only states results, which is too little for a slide of its own."""
    return not any(line.formulas or line.arithmetic for line in matrix.lines)


def _is_exhibit(block: Block | None) -> bool:
    return block.kind == "heading" if isinstance(block, Words) else block is not None


def _asides(blocks: Sequence[Block]) -> list[Block]:
    """Remarks and the lecturer's notes stand by themselves, so they outlive the working beside them."""
    return [block for block in blocks if isinstance(block, Words) and block.kind in ("remark", "note")]


class Outline:
    def __init__(self, document: Document, words: Any) -> None:
        network = document.figures.network
        self._words, self._equations = words, {equation.variable: equation for equation in network.equations}
        self._objectives = network.objective, network.objective.after()
        self._worked: set[Hashable] = set()
        self._has_matrix: set[str] = set()
        self.topics = [topic for section in sections(document) for topic in self._topics(section)]

    def _pattern(self, line: Line) -> Hashable:
        equation = self._equations.get(line.variable) if line.variable else None
        return _operations(equation.form) if equation else line.symbol

    def _kind(self, line: Line) -> Hashable:
        """Lines of one kind differ only in their indices and numbers. A graph's nodes are each their own."""
        variable = line.variable
        node = variable.name if variable and not variable.step else ""
        return variable and _roles(variable), node, self._pattern(line)

    def _repeats(self, lines: Sequence[Line]) -> bool:
        return bool(lines) and self._worked.issuperset(map(self._kind, lines))

    def _topics(self, section: Section) -> Iterator[Topic]:
        blocks = [block for idea in section.ideas for block in idea.blocks]
        if section.is_card:
            yield Topic(section, (), blocks, ESSENTIAL)
            return
        if section.chapter.name == "appendix":  # It is for looking things up.
            yield Topic(section, (), _asides(blocks), ESSENTIAL)
            return
        works = [block for block in blocks if isinstance(block, Worked)]
        matrices = _matrices(blocks)
        # A lone matrix form that closes a section sums it up. Several each belong to a stage.
        is_staged = len(matrices) > 1
        summary = matrices if works and works[-1].is_matrix else []
        stood_in: Topic | None = None
        for idea in _joined(section.ideas):
            lines = _lines(idea.blocks)
            repeats = self._repeats(lines) and all(isinstance(b, Worked | Words) for b in idea.blocks)
            own = [matrix for matrix in _matrices(idea.blocks) if is_staged or _is_bare(matrix)]
            # Matrices stand in for what is not new.
            if repeats and (forms := own if is_staged else summary):
                if not stood_in:
                    stood_in = Topic(
                        section, forms[0].title, [], ESSENTIAL, () if is_staged else works[0].lines
                    )
                    yield stood_in
                stood_in.blocks.extend([form for form in forms if form not in stood_in.blocks])
                stood_in.blocks.extend(_asides(idea.blocks))
            elif chosen := self._chosen(idea.blocks):
                is_spare = repeats and not _asides(chosen) and not any(work.title for work in works[:1])
                yield Topic(section, idea.head, chosen, REPETITION if is_spare else _rank(chosen), extras=own)
                stood_in = None if is_staged else stood_in
        for matrix in () if is_staged else filterfalse(_is_bare, matrices):
            if not stood_in and section.chapter.name not in self._has_matrix:
                yield Topic(section, matrix.title, [matrix], MATRIX_FORM, works[0].lines)
            self._has_matrix.add(section.chapter.name)

    def _chosen(self, blocks: list[Block]) -> list[Block]:
        blocks = list(self._first_of_series([block for block in blocks if not _is_matrix(block)]))
        chosen: list[Block] = []
        for is_work, run in groupby(_fewer_tables(blocks), lambda block: isinstance(block, Worked)):
            alike = list(run)
            chosen += self._one_of_each_kind(_lines(alike)) if is_work else alike
        # A lead-in to something that was left out would dangle.
        return [
            block
            for block, following in zip_longest(chosen, chosen[1:])
            if not (isinstance(block, Words) and block.leads) or _is_exhibit(following)
        ]

    def _first_of_series(self, blocks: list[Block]) -> Iterator[Block]:
        """Of workings with titles: the first, and any with other arithmetic that is new or the last."""
        places = [i for i, block in enumerate(blocks) if isinstance(block, Worked) and block.title]
        here: set[Hashable] = set()
        skipping = False
        for i, block in enumerate(blocks):
            if isinstance(block, Worked) and block.title:
                patterns = set(map(self._pattern, block.lines))
                if not patterns <= here and (i in (places[0], places[-1]) or not self._repeats(block.lines)):
                    yield from (Words("heading", block.title), block)
                    here, skipping = here | patterns, False
                elif not skipping:
                    yield Words("caption", text_of(self._words.passed_over()))
                    skipping = True
            elif isinstance(block, Table) and skipping:
                continue  # It lists the whole series.
            elif not skipping or i > places[-1] or _asides([block]):
                yield block

    def _one_of_each_kind(self, lines: list[Line]) -> Iterator[Block]:
        """The first line of each kind is worked. The others give their results before anything uses them."""
        here: set[Hashable] = set()
        waiting: list[Line] = []
        for line in lines:
            if (kind := self._kind(line)) in here:
                waiting.append(line)
                continue
            equation = self._equations.get(line.variable) if line.variable else None
            needs = equation and any(other.variable in equation.operands for other in waiting)
            if needs or (waiting and line.variable in self._objectives):
                yield Results(waiting)
                waiting = []
            here.add(kind)
            yield Worked([line])
        if waiting:
            yield Results(waiting)
        self._worked |= here


def _joined(ideas: list[Idea]) -> Iterator[Idea]:
    """Words before a section's first heading introduce what comes under it."""
    first, *rest = ideas
    if rest and all(isinstance(block, Words) for block in first.blocks):
        first = Idea(rest[0].head, first.blocks + rest.pop(0).blocks)
    return iter([first, *rest])


def _fewer_tables(blocks: list[Block]) -> list[Block]:
    """A figure says it in place of a table. Of tables with bars, the one with the longest is kept."""
    tables: list[list[Table]] = []
    for block in blocks:
        if isinstance(block, Table):
            # One with no caption is a further part of a wide table.
            tables += [[]] * (bool(block.caption) or not tables)
            tables[-1].append(block)
    longest = max(tables, key=_bar, default=[])
    kept = [part for parts in tables if _bar(parts) < 0 or parts is longest for part in parts]
    # A further part that holds nothing but remarks is not worth a slide.
    kept = [part for part in kept if not _holds_only_remarks(part)]
    if any(isinstance(block, Figure) for block in blocks):
        kept = []
    return [block for block in blocks if not isinstance(block, Table) or block in kept]


def _holds_only_remarks(part: Table) -> bool:
    return [column.kind for column in part.columns[1:]] == ["text"] and part.has_heads and not part.caption


def _bar(parts: list[Table]) -> float:
    return max((longest_bar(row) for part in parts for row in part.rows), default=-1)


def _rank(blocks: list[Block]) -> int:
    kinds = {block.kind if isinstance(block, Words) else type(block) for block in blocks}
    if kinds == {Table}:
        return BARE_TABLE
    if kinds <= {"plain", "lead", "remark", "analogy"}:
        return ANALOGY if "analogy" in kinds else PROSE
    return ESSENTIAL
