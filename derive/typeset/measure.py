"""Where the pieces of a formula go, from the font's metrics. All lengths are in ems."""

from functools import lru_cache
from typing import NamedTuple

from derive.maths.tree import Brackets, Fraction, Matrix, Node, Root, Row, Scripts, Value
from derive.typeset.fonts import advance
from derive.typeset.glyphs import stretches

SCRIPT = 0.7
RAISE, DROP = 0.42, 0.24
LEAN = 0.1  # room for an italic letter to lean under its superscript
TALL_BRACKET = 0.5


class Run(NamedTuple):
    text: str
    x: float
    y: float
    size: float


@lru_cache(maxsize=32768)
def width(row: Row, spaced: bool = True) -> float:
    return sum(_width(piece, spaced) for piece in stretches(row, spaced))


@lru_cache(maxsize=32768)
def _width(piece: str | Node, spaced: bool) -> float:
    match piece:
        case str():
            return advance(piece)
        case Value(_, inside):
            return width(inside, spaced)
        case Scripts(base, above, below):
            return width((base,), spaced) + SCRIPT * max(width(above, False) + LEAN, width(below, False))
        case Fraction(top, bottom, small):
            return (SCRIPT if small else 1) * (max(width(top, spaced), width(bottom, spaced)) + 0.4)
        case Root(inside):
            return advance("√") + width(inside, spaced)
        case Brackets(opening, inside, closing):
            return width(inside, spaced) + (2 * TALL_BRACKET if piece.tall else advance(opening + closing))
        case Matrix():
            return 0.6 + sum(0.7 + max(map(width, column)) for column in piece.columns)
    raise TypeError(piece)


def runs(row: Row, x: float = 0, y: float = 0, size: float = 1, spaced: bool = True) -> list[Run]:
    """A label in a figure. Neighbouring texts of one size are one run."""
    placed: list[Run] = []
    for run in _runs(row, x, y, size, spaced):
        last = placed[-1] if placed else None
        if last and last[2:] == run[2:] and abs(last.x + last.size * advance(last.text) - run.x) < 1e-6:
            placed[-1] = last._replace(text=last.text + run.text)
        else:
            placed.append(run)
    return placed


def _runs(row: Row, x: float, y: float, size: float, spaced: bool) -> list[Run]:
    placed = []
    for piece in stretches(row, spaced):
        match piece:
            case str():
                placed.append(Run(piece, x, y, size))
            case Value(_, inside):
                placed += _runs(inside, x, y, size, spaced)
            case Brackets(opening, inside, closing):
                start = x + size * advance(opening)
                placed += [Run(opening, x, y, size), *_runs(inside, start, y, size, spaced)]
                placed.append(Run(closing, start + size * width(inside, spaced), y, size))
            case Scripts(base, above, below):
                end, small = x + size * width((base,), spaced), SCRIPT * size
                placed += _runs((base,), x, y, size, spaced)
                placed += _runs(above, end + LEAN * small, y - RAISE * size, small, False)
                placed += _runs(below, end, y + DROP * size, small, False)
            case _:
                raise ValueError("a figure's label takes only symbols, brackets and scripts")
        x += size * _width(piece, spaced)
    return placed
