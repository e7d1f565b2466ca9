"""Blocks set to a width: mathematics broken into rows, and everything measured. Lengths are in ems."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from derive.deck.measure import LEADING, SLACK, Size, height, prose, word_count
from derive.deck.sections import Block, Results, Words
from derive.document.nodes import Cell, Display, Table, Worked
from derive.document.text import Formula, Text, text_of
from derive.maths.tree import ABOUT, DOTS, EQUAL, QUAD, Row
from derive.notation.symbols import Notation
from derive.typeset.breaks import Part, broken, wrapped
from derive.typeset.measure import width
from derive.working.lines import Line, Stage

GAP = 0.45  # under each item
BOXED = Size(1.4, 0.6)  # what the frame of a note adds
INDENT = 1.0  # of worked lines
SPACE, BETWEEN = 0.3, 1.5  # between the stages of a line, and between formulas that share a row
CELL = Size(1.2, 0.2)  # padding
BAR = 6.0
RESULT_ROWS = 2
MOST_ROWS = 8  # of a table
MOST_WORDS = 34  # of a note or a table on one slide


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
    step: int = 0  # the click that reveals it
    steps: Sequence[Sequence[int]] = ()  # and each part of its rows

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
    return sum(between + _wide(part.maths) for part in row)


def tall(row: Sequence[Part]) -> float:
    return max(height(part.maths) for part in row)


def _filled(parts: Sequence[Part], room: float, rows: list[list[Part]], between: float = SPACE) -> None:
    for part in parts:
        if rows[-1] and _across([*rows[-1], part], between) > room:
            rows.append([])
        rows[-1].append(part)


class Measurer:
    def __init__(self, words: Any, notation: Notation, room: Size) -> None:
        self._words, self._notation, self._room = words, notation, room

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
                yield self.results(block, RESULT_ROWS)
            case Table():
                tables = (self._table(block, count) for count in range(MOST_ROWS, 0, -1))
                fitting = (t for t in tables if t.height <= self._room.height and _words_in(t) <= MOST_WORDS)
                yield next(fitting, None) or self._table(block, 1)

    def _text(self, words: Words) -> Iterator[Item]:
        frame = BOXED if words.kind == "note" else Size(0, 0)
        size, room = 1.0, self._room
        while True:
            across = room.width / size - frame.width
            taken = prose(words.text, across)
            down = size * (taken.height + frame.height) + GAP
            if words.kind == "note" and (down > room.height or word_count(words.text) > MOST_WORDS):
                for half in _halves(words):
                    yield from self._text(half)
                return
            if taken.width <= across and down <= room.height:
                yield Item(words, down, size)
                return
            size *= 0.95

    def _maths(
        self, block: Block, rows: list[list[Part]], label: Text, indent: float, between: float
    ) -> Item:
        across = indent + max(_across(row, between) for row in rows)
        tallest = max(map(tall, rows))
        size = min(_shrunk(across, self._room.width), _shrunk(tallest, self._room.height - 1))
        return Item(block, size * (sum(map(tall, rows)) + 0.1) + GAP, size, rows, label, indent=indent)

    def _cut(self, item: Item) -> Iterator[Item]:
        """A very long line goes row by row, so that it can run on over the next slide."""
        if item.height <= self._room.height:
            yield item
            return
        for row in item.rows:
            down = max(tall(row), height(item.symbol))
            yield replace(item, rows=[row], height=item.size * (down + 0.1) + GAP)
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
        item = self._maths(worked, rows, (), margin, SPACE)
        taller = item.size * max(0, height(line.symbol) - tall(rows[0]))
        return replace(item, symbol=line.symbol, height=item.height + taller)

    def results(self, results: Results, most_rows: int) -> Item:
        """Its block holds only the lines that there is room for."""
        label = text_of(self._words.reasons[results.reason])
        indent = prose(label, 99).width + INDENT + 0.5
        room = self._room.width - indent - _wide((QUAD, DOTS))
        rows: list[list[Part]] = [[]]
        _filled([Part(self._stated(line), "") for line in results.lines[:40]], room, rows, BETWEEN)
        rows = rows[:most_rows]
        shown = results.lines[: sum(map(len, rows))]
        if len(shown) < len(results.lines):
            rows[-1][-1] = Part((*rows[-1][-1].maths, QUAD, DOTS), "")
        return self._maths(results._replace(lines=shown), rows, label, indent, BETWEEN)

    def _stated(self, line: Line) -> Row:
        symbol = self._notation.inline(line.variable) if line.variable else line.symbol
        return (*symbol, *without_working(line).written)

    def _table(self, table: Table, count: int) -> Item:
        """With at most `count` of its rows."""
        count = min(count, len(table.rows))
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
            caption = text_of(self._words.some_rows())
        above = prose(caption, self._room.width).height + 0.2 if caption else 0
        down = sum(CELL.height + max(cell.height for cell in row) for row in rows) + 0.3
        return Item(
            table, above + size * down + GAP, size, label=caption, indent=above, cells=shown, columns=columns
        )


def _halves(note: Words) -> list[Words]:
    """The lecturer's own words come last, after their label."""
    *label, own = note.text
    assert isinstance(own, str)
    space = own.rfind(" ", len(own) // 3, len(own) // 2)
    half = space if space > 0 else len(own) // 2
    return [note._replace(text=(*label, part)) for part in (own[:half], own[half:].lstrip())]


def _words_in(table: Item) -> float:
    """A number counts as one."""
    assert isinstance(table.block, Table)
    cells = [*(column.head for column in table.block.columns), *(cell for row in table.cells for cell in row)]
    return sum(isinstance(cell, Formula) or (isinstance(cell, tuple) and word_count(cell)) for cell in cells)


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


def without_working(line: Line, since: int = 0) -> Stage:
    """Its result. With the stages from `since` on left out, `=` holds only if it held at each."""
    is_exact = all(stage.relation == EQUAL for stage in line.stages[since:])
    return line.result._replace(relation=EQUAL if is_exact else ABOUT)
