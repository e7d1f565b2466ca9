"""Blocks set to a width: mathematics broken into rows, and everything measured. Lengths are in ems."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from derive.deck.measure import LEADING, SLACK, Size, height, prose
from derive.deck.script import Block, Display, Results, Table, Text, Work
from derive.typeset.breaks import wrapped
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


class Part(NamedTuple):
    tex: str
    stage: str = ""  # formula, numbers, result or shape
    continues: bool = False  # the stage that the part before began


@dataclass(frozen=True)
class Item:
    block: Block
    height: float  # with its gap, and after any shrinking
    size: float = 1  # below 1 only where something that cannot be broken is too wide
    rows: Sequence[Sequence[Part]] = ()
    label: str = ""  # in front of the rows: a line's symbol, or words
    indent: float = 0  # the room that the label takes: to the left of rows, or above a table
    cells: Sequence[Sequence[Any]] = ()  # the rows of a table that are shown
    columns: Sequence[float] = ()  # their widths

    @property
    def kind(self) -> str:
        return type(self.block).__name__.lower()

    @property
    def runs_on(self) -> bool:
        """It is a further row of the worked line before it."""
        return self.kind == "work" and not self.label


def _shrunk(across: float, room: float) -> float:
    return min(1, room / across) if across else 1


def _wide(tex: str) -> float:
    return width(tex) * SLACK


def _across(row: Sequence[Part], between: float) -> float:
    return sum(between + (SHAPE * (1 + _wide(p.tex)) if p.stage == "shape" else _wide(p.tex)) for p in row)


def _broken(part: Part, room: float) -> list[Part]:
    first, *rest = wrapped(part.tex, room / SLACK)
    # The braces give a sign at the start of a row its two sides.
    return [part._replace(tex=first), *(Part("{} " + tex, part.stage, continues=True) for tex in rest)]


def _tall(row: Sequence[Part]) -> float:
    return max(height(part.tex) for part in row)


def _filled(parts: Sequence[Part], room: float, rows: list[list[Part]], between: float = SPACE) -> None:
    for part in parts:
        if rows[-1] and _across([*rows[-1], part], between) > room:
            rows.append([])
        rows[-1].append(part)


class Setter:
    def __init__(self, words: Any, room: Size) -> None:
        self._words, self._room = words, room

    def items(self, block: Block) -> Iterator[Item]:
        """No item is taller than the room."""
        match block:
            case Text():
                yield from self._text(block)
            case Display():
                yield from self._cut(self._display(block))
            case Work():
                margin = max(_wide(line.symbol) for line in block.lines) + INDENT
                for line in block.lines:
                    yield from self._cut(self._line(block._replace(lines=[line]), margin))
            case Results():
                yield self._results(block)
            case Table():
                whole = self.table(block, min(len(block.rows), WHOLE_TABLE))
                is_short = len(block.rows) <= WHOLE_TABLE and whole.height <= self._room.height
                yield whole if is_short else self.table(block, min(len(block.rows), FEWEST_ROWS))

    def _text(self, text: Text) -> Iterator[Item]:
        frame = BOXED if text.kind in ("remark", "note") else Size(0, 0)
        size, room = SMALL if text.kind == "caption" else 1.0, self._room
        while True:
            across = room.width / size - frame.width
            taken = prose(text.words, across, text.verbatim, bold=text.kind == "heading")
            tall = size * (taken.height + frame.height) + GAP
            if tall > room.height and text.verbatim:
                space = text.verbatim.rfind(" ", len(text.verbatim) // 3, len(text.verbatim) // 2)
                half = space if space > 0 else len(text.verbatim) // 2
                for verbatim in (text.verbatim[:half], text.verbatim[half:].lstrip()):
                    yield from self._text(text._replace(verbatim=verbatim))
                return
            if taken.width <= across and tall <= room.height:
                yield Item(text, tall, size)
                return
            size *= 0.95

    def _maths(self, block: Block, rows: list[list[Part]], label: str, indent: float, between: float) -> Item:
        across = indent + max(_across(row, between) for row in rows)
        tallest = max(map(_tall, rows))
        size = min(_shrunk(across, self._room.width), _shrunk(tallest, LONGEST * self._room.height))
        return Item(block, size * (sum(map(_tall, rows)) + 0.1) + GAP, size, rows, label, indent)

    def _cut(self, item: Item) -> Iterator[Item]:
        """A very long line goes row by row, so that it can run on over the next slide."""
        if item.height <= LONGEST * self._room.height:
            yield item
            return
        for i, row in enumerate(item.rows):
            tall = max(_tall(row), height(item.label) if item.kind == "work" and not i else 0)
            yield replace(item, rows=[row], height=item.size * (tall + 0.1) + GAP, label=item.label * (not i))

    def _display(self, display: Display) -> Item:
        indent = prose(display.title, 99, bold=True).width + 0.5 if display.title else 0
        room = self._room.width - indent - BETWEEN
        rows: list[list[Part]] = [[]]
        for tex in display.formulas:
            _filled(_broken(Part(tex), room), room + BETWEEN, rows, BETWEEN)
        return self._maths(display, rows, display.title, indent, BETWEEN)

    def _line(self, work: Work, margin: float) -> Item:
        (line,) = work.lines
        room = self._room.width - margin
        named = [("formula", stage) for stage in line.formulas]
        named += [*(("numbers", stage) for stage in line.arithmetic), ("result", line.result)]
        stages = [Part(f"{stage.relation} {stage.tex}", name) for name, stage in named]
        one_row = _across(stages, SPACE) <= room
        rows: list[list[Part]] = [[]]
        for i, stage in enumerate(stages):
            taken = _across([*rows[-1], stage], SPACE)
            # Symbols above numbers, and a stage is broken only where a row of its own is too short.
            first_numbers = i == len(line.formulas) and line.arithmetic and not (one_row or work.is_matrix)
            if (
                rows[-1]
                and (taken > room or first_numbers or rows[-1][0].continues)
                and stage.stage != "result"
            ):
                rows.append([])
            _filled(_broken(stage, room - SPACE), room, rows)
        if work.is_matrix:
            _filled([Part(line.aside, "shape", continues=True)], room, rows)
        item = self._maths(work, rows, line.symbol, margin, SPACE)
        return replace(item, height=item.height + item.size * max(0, height(line.symbol) - _tall(rows[0])))

    def _results(self, results: Results) -> Item:
        label = str(self._words.likewise())
        indent = prose(label, 99).width + INDENT + 0.5
        room = self._room.width - indent
        rows: list[list[Part]] = [[]]
        _filled([Part(_stated(line)) for line in results.lines[:40]], room, rows, BETWEEN)
        if len(rows) > RESULT_ROWS:
            rows = rows[:RESULT_ROWS]
            rows[-1] = [*rows[-1][:-1], Part(r"\cdots")]
        return self._maths(results, rows, label, indent, BETWEEN)

    def table(self, table: Table, count: int) -> Item:
        """With `count` of its rows."""
        shown = _telling(table, count)
        rows = [[_cell(cell, kind) for cell, kind in zip(row, table.kinds, strict=False)] for row in shown]
        rows += [[prose(head, 99, bold=True) for head in table.heads]] if table.heads else []
        columns = [CELL.width + max(cell.width for cell in column) for column in zip(*rows, strict=False)]
        size = _shrunk(sum(columns), self._room.width)
        caption = table.caption if count == len(table.rows) else self._words.some_rows(table.short_caption)
        above = SMALL * prose(caption, self._room.width / SMALL).height + 0.2 if caption else 0
        tall = sum(CELL.height + max(cell.height for cell in row) for row in rows) + 0.3
        return Item(
            table, above + size * tall + GAP, size, label=caption, indent=above, cells=shown, columns=columns
        )


def _telling(table: Table, count: int) -> list[Sequence[Any]]:
    """The first rows, and the one that tells most: the longest bar, or else the last if it has a name."""
    rows, bar = table.rows, table.kinds.find("b")
    best = max(range(len(rows)), key=lambda i: rows[i][bar]) if bar >= 0 else len(rows) - 1
    return [*rows[: count - 1], rows[best if best >= count and rows[best][0] else count - 1]]


def _cell(cell: Any, kind: str) -> Size:
    if kind == "b":
        return Size(BAR, LEADING)
    return Size(_wide(cell), height(cell)) if kind in "mn" else prose(cell, 999, bold=kind == "h")


def _stated(line: Line) -> str:
    """With the working left out, `=` holds only if it held at every stage."""
    signs = {stage.relation for stage in (*line.arithmetic, line.result)}
    return f"{line.symbol} {max(signs, key=len)} {line.result.tex}"
