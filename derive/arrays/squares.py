"""The determinant and the inverse of a small matrix, by cofactors, as they are worked by hand."""

from fractions import Fraction
from typing import Any

from derive.arrays.expression import Algebra, Array, Entries
from derive.arrays.nested import Shape
from derive.arrays.sizes import Misfit, agree, described

LARGEST = 4
Rows = list[Entries]


class OfSquare(Array):
    def __post_init__(self) -> None:
        shape = self.operands[0].shape
        if len(shape) != 2 or not agree(*shape):
            raise Misfit(f"inv and det take a square matrix, not {described(shape)}.")
        if shape[0] > LARGEST:
            raise Misfit(f"inv and det are past their limit of {LARGEST}×{LARGEST} with {described(shape)}.")

    @property
    def side(self) -> int:
        return self.operands[0].shape[0]

    @property
    def fan_in(self) -> int:
        return self.side**2

    def _table(self, entries: Entries) -> Rows:
        return [entries[start : start + self.side] for start in range(0, len(entries), self.side)]


class Determinant(OfSquare):
    def _shape(self) -> Shape:
        return ()

    def _entries(self, algebra: Algebra, *operands: Entries) -> Entries:
        return [_determinant(algebra, self._table(operands[0]))]


class Inverse(OfSquare):
    def _shape(self) -> Shape:
        return self.side, self.side

    def _entries(self, algebra: Algebra, *operands: Entries) -> Entries:
        table, entries = self._table(operands[0]), []
        determinant = _determinant(algebra, table)
        for row in range(self.side):
            for column in range(self.side):
                minor = _determinant(algebra, _without(table, column, row))
                quotient = algebra.call("divide", (minor, determinant))
                entries.append(algebra.call("negate", [quotient]) if (row + column) % 2 else quotient)
        return entries


def _without(table: Rows, row: int, column: int) -> Rows:
    return [entries[:column] + entries[column + 1 :] for entries in table[:row] + table[row + 1 :]]


def _determinant(algebra: Algebra, table: Rows) -> Any:
    """Along the first row."""
    if len(table) < 2:
        return table[0][0] if table else algebra.constant(Fraction(1))
    result = None
    for column, entry in enumerate(table[0]):
        term = algebra.call("multiply", (entry, _determinant(algebra, _without(table, 0, column))))
        result = algebra.call("subtract" if column % 2 else "add", (result, term)) if column else term
    return result
