"""Breaking mathematics into rows that fit a width. All lengths are in ems."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from derive.maths.tree import (
    QUAD,
    SLASH,
    THIN,
    Brackets,
    Fraction,
    Matrix,
    Node,
    Root,
    Row,
    Scripts,
    bracketed,
    is_kind,
    mark,
    numeral,
    scripted,
    walk,
)
from derive.typeset.measure import width
from derive.working.lines import Line

INDENT = 2  # before a row that carries on the stage above it
GAP = 2  # before an aside
ASIDE = 0.8  # the size of the quieter style
MARGIN = 1.5  # for a sign and its spaces
# Where to break, from the best place to the worst.
_PLACES: tuple[Callable[[Node], bool], ...] = (
    lambda node: is_kind(node, "relation"),
    lambda node: is_kind(node, "plus"),
    lambda node: is_kind(node, "times") or node in (SLASH, THIN),
)


class Part(NamedTuple):
    """A stage of a worked line, or as much of it as its row holds."""

    maths: Row
    stage: str  # formula, numbers or result
    continues: bool = False  # the stage that the row above began


class LineRow(NamedTuple):
    symbol: Row  # on a line's first row only
    parts: Sequence[Part]
    aside: Row = ()

    @property
    def maths(self) -> Row:
        return _joined(self.parts)

    @property
    def indented(self) -> bool:
        return bool(self.parts) and self.parts[0].continues


def broken(lines: Sequence[Line], room: float, reflows: bool = False) -> list[list[LineRow]]:
    """For each line, rows that fit in `room` to the right of the symbols. Lines of one kind break alike.

    A browser `reflows` a long row by itself, so for it a stage is cut only inside a fraction.
    """
    too_long = {_kind(line) for line in lines if not _fits(line, _stages(line), room)}
    found = []
    for line in lines:
        groups = _grouped(line, room) if _kind(line) in too_long else [_stages(line)]
        rows = [LineRow((), parts) for group in groups for parts in _cut(group, room, reflows)]
        last = width(rows[-1].maths) + GAP + ASIDE * width(line.aside)
        if line.aside and not reflows and last > room + INDENT:
            rows.append(LineRow((), ()))
        rows[0] = rows[0]._replace(symbol=line.symbol)
        rows[-1] = rows[-1]._replace(aside=line.aside)
        found.append(rows)
    return found


def aligned(lines: Sequence[Line], room: float) -> list[list[LineRow]]:
    """The same, where `room` must hold the symbols too."""
    return broken(lines, room - max((width(line.symbol) for line in lines), default=0))


def _kind(line: Line) -> object:
    return line.variable.whole if line.variable else line.symbol


def _stages(line: Line) -> list[Part]:
    named = (("formula", line.formulas), ("numbers", line.arithmetic), ("result", [line.result]))
    return [Part(stage.written, name) for name, stages in named for stage in stages]


def _joined(parts: Sequence[Part]) -> Row:
    return tuple(chain.from_iterable(part.maths for part in parts))


def _fits(line: Line, stages: Sequence[Part], room: float) -> bool:
    aside = ASIDE * width(line.aside) + MARGIN if line.aside and stages[-1].stage == "result" else 0
    return sum(width(stage.maths) + 0.25 for stage in stages) + aside <= room


def _grouped(line: Line, room: float) -> list[list[Part]]:
    """Symbols above numbers; then, where a row is still too long, a row for each stage."""
    stages = _stages(line)
    has_short_result = not any(isinstance(node, Matrix) for node in line.result.maths)
    starts = [0]
    for position in range(1, len(stages)):
        opens_numbers = position == len(line.formulas) and line.arithmetic
        # A short result is never left alone on a row.
        brings_result = has_short_result and position + 2 == len(stages)
        if opens_numbers or not _fits(line, stages[starts[-1] : position + 1 + brings_result], room):
            starts.append(position)
    return [stages[start:end] for start, end in pairwise([*starts, len(stages)])]


def _cut(stages: list[Part], room: float, reflows: bool) -> list[list[Part]]:
    if sum(width(stage.maths) for stage in stages) <= room - 0.25 * (len(stages) - 1):
        return [stages]
    if reflows and not any(_is_stuck(stage.maths, room) for stage in stages):
        return [stages]
    rows: list[list[Part]] = []
    for stage in stages:
        first, *rest = wrapped(stage.maths, room)
        if not rows or INDENT * rows[-1][0].continues + width(_joined(rows[-1]) + first) > room:
            rows.append([])
        rows[-1].append(Part(first, stage.stage))
        rows += [[Part(piece, stage.stage, continues=True)] for piece in rest]
    return rows


def _is_stuck(row: Row, room: float) -> bool:
    return any(isinstance(node, Fraction) and width((node,)) > room - MARGIN for node in walk(row))


def side_by_side(formulas: Sequence[Row], room: float) -> list[Row]:
    """Rows of as many formulas as fit."""
    found: list[Row] = []
    for formula in formulas:
        if found and width(both := (*found[-1], QUAD, QUAD, *formula)) <= room:
            found[-1] = both
        else:
            found += wrapped(formula, room)
    return found


def wrapped(row: Row, room: float) -> list[Row]:
    """Each row after the first leaves room for its indent."""
    if width(row) <= room:
        return [row]
    found: list[Row] = []
    for piece in _pieces(row, room - INDENT - MARGIN):
        is_bare_sign = bool(found) and len(found[-1]) == 1 and is_kind(found[-1][0], "relation")
        if is_bare_sign or (found and INDENT * (len(found) > 1) + width(found[-1] + piece) <= room):
            found[-1] += piece
        else:
            found.append(piece)
    return found


def _pieces(row: Row, room: float) -> Iterator[Row]:
    """The longest stretches that need no break."""
    if width(row) <= room:
        yield row
        return
    for is_place in _PLACES:
        if cuts := [position for position, node in enumerate(row) if position and is_place(node)]:
            for start, end in pairwise([0, *cuts, len(row)]):
                yield from _pieces(row[start:end], room)
            return
    if closed := [position for position, node in enumerate(row) if _opened(node) != (node,)]:
        widest = max(closed, key=lambda position: width((row[position],)))
        yield from _pieces(row[:widest] + _opened(row[widest]) + row[widest + 1 :], room)
    else:
        yield row


def _opened(node: Node) -> Row:
    """Written in a way that can be broken."""
    match node:
        case Brackets(opening, inside, closing):
            return (mark(opening), *inside, mark(closing))
        case Scripts(Brackets() as base, above, below):
            return scripted(_opened(base), above, below)
        case Fraction(top, bottom, small=False):
            return (*bracketed(top), SLASH, *bracketed(bottom))
        case Root(inside):
            return scripted(bracketed(inside), (*numeral(1), SLASH, *numeral(2)))
    return (node,)
