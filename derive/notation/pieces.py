"""The printed parts of a formula over arrays, and the ways in which they join."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from derive.maths import tree
from derive.maths.tree import THIN, Fraction, Row, Token, bracketed, joined, numeral, scripted, word
from derive.notation.symbols import listed

# For each axis its index, a letter or a number; or None, where all of the axis is meant.
At = tuple[str | None, ...]


class Binding(IntEnum):
    """How well a piece holds together without brackets."""

    SUM = 0
    LOOSE = 1  # a ⊙ b, a ∗ b, or a ∑ that runs on to the right
    PRODUCT = 2
    WHOLE = 3


class Piece(NamedTuple):
    row: Row
    binding: Binding = Binding.WHOLE
    is_array: bool = False
    is_ones: bool = False

    def within(self, least: Binding) -> Row:
        return self.row if self.binding >= least else bracketed(self.row)

    def scripted(self, above: Row = (), below: Row = ()) -> Row:
        is_crowded = tree.is_tall(self.row) or (above and tree.is_raised(self.row[-1:]))
        last = self.row[-1]
        is_crowded = is_crowded or (below and isinstance(last, tree.Scripts) and last.below)
        return scripted(bracketed(self.row) if is_crowded else self.within(Binding.WHOLE), above, below)


ONES = Piece((Token("bold", "1"),), is_array=True, is_ones=True)


def turned(piece: Piece) -> Piece:
    return Piece(piece.scripted((tree.TRANSPOSE,)), is_array=True) if piece.is_array else piece


def side_by_side(*factors: Piece) -> Piece:
    if len(factors) == 1:
        return factors[0]
    row = joined(THIN, (factor.within(Binding.PRODUCT) for factor in factors))
    return Piece(row, Binding.PRODUCT, any(factor.is_array for factor in factors))


def summed(indices: Sequence[str], term: Piece) -> Piece:
    if not indices:
        return term
    sign = scripted((tree.SUM,), below=listed(indices))
    return Piece((*sign, THIN, *term.within(Binding.LOOSE)), Binding.LOOSE, term.is_array)


def shared(count: Row, total: Piece) -> Piece:
    """A mean: the total, shared among `count`."""
    return total._replace(row=(Fraction(numeral(1), count, small=True), THIN, *total.row))


def called(name: str, piece: Piece, setting: int = 0) -> Piece:
    function = scripted(word(name), below=numeral(setting) if setting else ())
    return Piece(function + bracketed(piece.row), is_array=piece.is_array)


def holds(left: Row, sign: str, right: Row) -> Piece:
    """1 where it is so, and 0 elsewhere."""
    return Piece(bracketed((*left, Token("relation", sign), *right), "[]"))
