"""Blocks set to a width: mathematics broken into rows, and everything measured. Lengths are in ems."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from derive.deck.measure import LEADING, SLACK, Size, height, prose
from derive.deck.sections import Block, Results, Words
from derive.document.nodes import Cell, Display, Table, Worked
from derive.document.text import Formula, Text, off_book, text_of
from derive.maths.tree import ABOUT, DOTS, EQUAL, Row
from derive.typeset.breaks import Part, broken, wrapped
from derive.typeset.measure import width
from derive.working.lines import Line

GAP = 0.45  # under each item
SMALL, SHAPE = 0.85, 0.75  # the size of captions, and of the shapes of matrices
BOXED = Size(1.4, 0.6)  # what the frame of a remark or a note adds
INDENT = 1.0  # of worked lines
SPACE, BETWEEN = 0.3, 1.5  # between the stages of a line, and between formulas that share a row
CELL = Size(1.2, 0.2)  # padding
BAR = 7.0
RESULT_ROWS = 2
LONGEST = 0.7  # of a slide, for a line that is kept whole: its lead-in needs room too
WHOLE_TABLE, FEWEST_ROWS = 8, 3  # A longer table shows the rows that its slide has room for.


@dataclass(frozen=True)
class Item:
    block: Block
    height: float  # with its gap, and after any shrinking
    size: float = 1  # below 1 only where something that cannot be broken is too wide
    rows: Sequence[Sequence[Part]] = ()
    label: Text = ()  # words in front of the rows, or above a table
    symbol: Row = ()  # in front of a worked line
    indent: float = 0  # the room that either takes: to the left of rows, or above a table
    cells: Sequence[Sequence[Cell]] = ()  # the rows of a table that are shown
    columns: Sequence[float] = ()  # their widths

    @property
    def kind(self) -> str:
        return type(self.block).__name__.lower()

    @property
    def runs_on(self) -> bool:
        """It is a further row of the worked line before it."""
        return self.kind == "worked" and not self.symbol


def _shrunk(across: float, room: float) -> float:
    return min(1, room / across) if across else 1


def _wide(maths: Row) -> float:
    return width(maths) * SLACK


def _across(row: Sequence[Part], between: float) -> float:
    return sum(
        between + (SHAPE * (1 + _wide(p.maths)) if p.stage == "shape" else _wide(p.maths)) for p in row
    )


def _tall(row: Sequence[Part]) -> float:
    return max(height(part.maths) for part in row)


def _filled(parts: Sequence[Part], room: float, rows: list[list[Part]], between: float = SPACE) -> None:
    for part in parts:
        if rows[-1] and _across([*rows[-1], part], between) > room:
            rows.append([])
        rows[-1].append(part)


class Measurer:
    def __init__(self, words: Any, room: Size) -> None:
        self._words, self._room = words, room

    def items(self, block: Block) -> Iterator[Item]:
        """No item is taller than the room."""
        match block:
            case Words():
                yield from self._text(block)
            case Display():
                yield from self._cut(self._display(block))
            case Worked():
                margin = max(_wide(line.symbol) for line in block.lines) + INDENT
                for line in block.lines:
                    yield from self._cut(self._line(replace(block, lines=[line]), margin))
            case Results():
                yield self._results(block)
            case Table():
                whole = self.table(block, min(len(block.rows), WHOLE_TABLE))
                is_short = len(block.rows) <= WHOLE_TABLE and whole.height <= self._room.height
                yield whole if is_short else self.table(block, min(len(block.rows), FEWEST_ROWS))

    def _text(self, words: Words) -> Iterator[Item]:
        frame = BOXED if words.kind in ("remark", "note") else Size(0, 0)
        size, room = SMALL if words.kind == "caption" else 1.0, self._room
        while True:
            across = room.width / size - frame.width
            taken = prose(words.text, across, bold=words.kind == "heading")
            tall = size * (taken.height + frame.height) + GAP
            if tall > room.height and words.kind == "note":
                for half in _halves(words):
                    yield from self._text(half)
                return
            if taken.width <= across and tall <= room.height:
                yield Item(words, tall, size)
                return
            size *= 0.95

    def _maths(
        self, block: Block, rows: list[list[Part]], label: Text, indent: float, between: float
    ) -> Item:
        across = indent + max(_across(row, between) for row in rows)
        tallest = max(map(_tall, rows))
        size = min(_shrunk(across, self._room.width), _shrunk(tallest, LONGEST * self._room.height))
        return Item(block, size * (sum(map(_tall, rows)) + 0.1) + GAP, size, rows, label, indent=indent)

    def _cut(self, item: Item) -> Iterator[Item]:
        """A very long line goes row by row, so that it can run on over the next slide."""
        if item.height <= LONGEST * self._room.height:
            yield item
            return
        for row in item.rows:
            tall = max(_tall(row), height(item.symbol))
            yield replace(item, rows=[row], height=item.size * (tall + 0.1) + GAP)
            item = replace(item, label=(), symbol=())

    def _display(self, display: Display) -> Item:
        indent = prose(display.title, 99, bold=True).width + 0.5 if display.title else 0
        room = self._room.width - indent - BETWEEN
        rows: list[list[Part]] = [[]]
        for formula in display.formulas:
            pieces = enumerate(wrapped(formula, room / SLACK))
            _filled([Part(piece, "", bool(i)) for i, piece in pieces], room + BETWEEN, rows, BETWEEN)
        return self._maths(display, rows, display.title, indent, BETWEEN)

    def _line(self, worked: Worked, margin: float) -> Item:
        (line,) = worked.lines
        room = self._room.width - margin
        rows = [list(row.parts) for row in broken([line._replace(aside=())], room / SLACK - SPACE)[0]]
        if worked.is_matrix:
            _filled([Part(line.aside, "shape", continues=True)], room, rows)
        item = self._maths(worked, rows, (), margin, SPACE)
        taller = item.size * max(0, height(line.symbol) - _tall(rows[0]))
        return replace(item, symbol=line.symbol, height=item.height + taller)

    def _results(self, results: Results) -> Item:
        label = text_of(self._words.likewise())
        indent = prose(label, 99).width + INDENT + 0.5
        room = self._room.width - indent
        rows: list[list[Part]] = [[]]
        _filled([Part(_stated(line), "") for line in results.lines[:40]], room, rows, BETWEEN)
        if len(rows) > RESULT_ROWS:
            rows = rows[:RESULT_ROWS]
            rows[-1] = [*rows[-1][:-1], Part((DOTS,), "")]
        return self._maths(results, rows, label, indent, BETWEEN)

    def table(self, table: Table, count: int) -> Item:
        """With `count` of its rows."""
        shown = _telling(table, count)
        rows = [
            [_cell(cell, column.kind) for cell, column in zip(row, table.columns, strict=True)]
            for row in shown
        ]
        rows += [[prose(column.head, 99, bold=True) for column in table.columns]] if table.has_heads else []
        columns = [CELL.width + max(cell.width for cell in column) for column in zip(*rows, strict=False)]
        size = _shrunk(sum(columns), self._room.width)
        caption = table.caption
        if count < len(table.rows):
            caption = (*off_book(caption), self._words.between_sentences, *text_of(self._words.some_rows()))
        above = SMALL * prose(caption, self._room.width / SMALL).height + 0.2 if caption else 0
        tall = sum(CELL.height + max(cell.height for cell in row) for row in rows) + 0.3
        return Item(
            table, above + size * tall + GAP, size, label=caption, indent=above, cells=shown, columns=columns
        )


def _halves(note: Words) -> list[Words]:
    """The lecturer's own words come last, after their label."""
    *label, own = note.text
    assert isinstance(own, str)
    space = own.rfind(" ", len(own) // 3, len(own) // 2)
    half = space if space > 0 else len(own) // 2
    return [note._replace(text=(*label, part)) for part in (own[:half], own[half:].lstrip())]


def longest_bar(row: Sequence[Cell]) -> float:
    return max((cell for cell in row if isinstance(cell, float)), default=-1)


def _telling(table: Table, count: int) -> list[Sequence[Cell]]:
    """The first rows, and the one that tells most: the longest bar, or else the last if it has a name."""
    rows = table.rows
    best = (
        max(range(len(rows)), key=lambda i: longest_bar(rows[i]))
        if longest_bar(rows[0]) >= 0
        else len(rows) - 1
    )
    return [*rows[: count - 1], rows[best if best >= count and rows[best][0] else count - 1]]


def _cell(cell: Cell, kind: str) -> Size:
    if isinstance(cell, float):
        return Size(BAR, LEADING)
    if isinstance(cell, Formula):
        return Size(_wide(cell.maths), height(cell.maths))
    return prose(cell, 999, bold=kind == "heading")


def _stated(line: Line) -> Row:
    """With the working left out, `=` holds only if it held at every stage."""
    is_exact = all(stage.relation == EQUAL for stage in line.stages)
    return (*line.symbol, EQUAL if is_exact else ABOUT, *line.result.maths)
