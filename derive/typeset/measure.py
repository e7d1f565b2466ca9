"""Where the pieces of a formula go, from the font's metrics. All lengths are in ems."""

from functools import lru_cache
from typing import NamedTuple

from derive.typeset.fonts import advance
from derive.typeset.tex import Fraction, Link, Matrix, Root, Row, Scripts, Tall, parse

SCRIPT = 0.7
RAISE, DROP = 0.42, 0.24
LEAN = 0.1  # room for an italic letter to lean under its superscript


class Run(NamedTuple):
    text: str
    x: float
    y: float
    size: float


def width(tex: str) -> float:
    return row_width(parse(tex))


@lru_cache(maxsize=16384)
def row_width(row: Row) -> float:
    total = 0.0
    for node in row:
        match node:
            case str():
                total += advance(node)
            case Scripts(above, below):
                total += SCRIPT * max(row_width(above) + LEAN, row_width(below))
            case Fraction(top, bottom, small):
                total += (SCRIPT if small else 1) * (max(row_width(top), row_width(bottom)) + 0.4)
            case Root(inside):
                total += advance("√") + row_width(inside)
            case Link(_, inside):
                total += row_width(inside)
            case Tall():
                total += 0.5
            case Matrix(rows):
                total += 0.6 + sum(0.7 + max(map(row_width, column)) for column in zip(*rows, strict=True))
    return total


def runs(row: Row, x: float = 0, y: float = 0, size: float = 1) -> list[Run]:
    """A label in a figure."""
    placed = []
    for node in row:
        match node:
            case str():
                placed.append(Run(node, x, y, size))
            case Scripts(above, below):
                placed += runs(above, x + LEAN * SCRIPT * size, y - RAISE * size, SCRIPT * size)
                placed += runs(below, x, y + DROP * size, SCRIPT * size)
            case _:
                raise ValueError("a figure's label takes only symbols and scripts")
        x += size * row_width((node,))
    return placed
