"""Vectors and matrices of numbers, and how large one may be in print."""

from collections.abc import Callable, Sequence
from itertools import chain, groupby
from typing import NamedTuple

from derive.equations.variable import Variable, Vector, rows
from derive.maths import tree
from derive.maths.tree import ABOUT, EQUAL, Matrix, Row, Value, bracketed, mark, numeral
from derive.values.rounding import Numeral
from derive.working.lines import Stage, Working, relation

MOST_ROWS, MOST_COLUMNS = 6, 8  # a larger matrix is printed by name and shape alone
ACROSS = 92  # digits that fit across a page
ZERO = numeral(0)


class Block(NamedTuple):
    name: Row
    rows: tuple[tuple[Variable | None, ...], ...]  # None stands for a masked entry
    blank: Row = ZERO  # printed for one

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.rows[0])

    @property
    def entries(self) -> list[Variable]:
        return [entry for row in self.rows for entry in row if entry]


class Matrices:
    def __init__(self, working: Working) -> None:
        self.working, self.notation = working, working.notation

    def block(self, table: Sequence[Vector], name: Row = ()) -> Block:
        width, first = max(map(len, table)), table[0][0]
        padded = tuple((*row, *[None] * (width - len(row))) for row in table)
        return Block(name or self.notation.symbol(first.whole), padded, masked(first))

    def column(self, entries: Sequence[Variable], name: Row = ()) -> Block:
        return self.block([(entry,) for entry in entries], name)

    def slabs(self, entries: Vector, of: Callable[[Variable], Variable] = lambda entry: entry) -> list[Block]:
        """A vector as a column, a grid as a matrix, channels as a matrix each. `of` may differentiate."""
        if len(entries[0].indices) < 2:
            return [self.column([*map(of, entries)])]
        slabs = []
        for channel, group in groupby(entries, lambda entry: entry.indices[:-2]):
            table = rows(tuple(group))
            name = self.notation.slice(of(table[0][0]), channel)
            slabs.append(self.block([tuple(map(of, row)) for row in table], name))
        return slabs

    def fits(self, block: Block) -> bool:
        height, width = block.shape
        if height > MOST_ROWS or width > MOST_COLUMNS:
            return False
        columns = zip(*block.rows, strict=True)
        texts = (
            [self.working.numeral(entry).text if entry else "00" for entry in column] for column in columns
        )
        return sum(2 + max(map(len, column)) for column in texts) <= ACROSS - 24

    def stated(self, block: Block) -> Row:
        """A matrix's name and its numbers."""
        return block.name + self.numbers(block, self.working.numeral).written

    def numbers(self, block: Block, spell: Callable[[Variable], Numeral]) -> Stage:
        numerals = {variable: spell(variable) for variable in block.entries}
        exact = all(relation(self.working.derivation[v], n.value) == EQUAL for v, n in numerals.items())
        cells = [(Value(v, numeral(numerals[v].text)),) if v else block.blank for v in chain(*block.rows)]
        is_number = len(cells) == 1 and not block.entries[0].subject.indices
        return Stage(EQUAL if exact else ABOUT, cells[0] if is_number else matrix(cells, block.shape[1]))


def matrix(cells: Sequence[Row], width: int) -> Row:
    return bracketed(cells[0], "[]") if len(cells) == 1 else (Matrix(tuple(cells), width),)


def masked(neighbour: Variable) -> Row:
    """A masked score is −∞. A masked attention weight is fixed at 0, and has no gradient."""
    if neighbour.role == "score":
        return (tree.NEGATIVE, tree.INFINITY)
    return (mark("⋅"),) if neighbour.role == "gradient" and neighbour.subject.role == "attention" else ZERO
