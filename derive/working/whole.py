"""One whole array, on its own: its formulas, its numbers and its worked lines."""

from collections.abc import Callable
from functools import cached_property
from itertools import groupby, product

from sympy import Piecewise

from derive.arrays.expression import Array, Named, names_in
from derive.arrays.nested import Shape
from derive.arrays.sizes import letter_of
from derive.equations.equation import Equation
from derive.equations.network import Sample
from derive.equations.variable import Variable
from derive.maths.tree import EQUAL, Row, bracketed, scripted
from derive.notation.entrywise import Entrywise
from derive.notation.pieces import Piece
from derive.values.wholes import place_of
from derive.working.lines import Line, Stage, Working
from derive.working.matrices import Block, Matrices, masked
from derive.working.matrix_forms import MOST_SLABS, MatrixForms, extent


class Whole:
    def __init__(self, working: Working, variable: Variable) -> None:
        self.working, self.variable, self.id = working, variable, variable.id
        self._derivation, self._matrices = working.derivation, Matrices(working)
        self._entries = working.wholes.entries_at(variable)
        self.entries = () if working.config.in_symbols else self._entries
        self.sample: Sample | None = None
        self.name: Named | None = None
        if variable in working.wholes.named:
            self.sample, self.name = working.wholes.named[variable]

    @property
    def names(self) -> list[Variable]:
        return self.working.wholes.names(self.variable)

    @cached_property
    def shape(self) -> Shape:
        if self.name:
            return self.name.shape
        return tuple(map(max, zip(*map(place_of, self._entries), strict=True)))

    @property
    def lengths(self) -> tuple[int | str, ...]:
        """Its shape, with a letter for each length that may be any."""
        return tuple(letter_of(size) or int(size) for size in self.shape)

    @property
    def symbol(self) -> Row:
        return self.working.notation.symbol(self.variable)

    @cached_property
    def formulas(self) -> list[tuple[Named, Array]]:
        """Its one, or one for each of its rows. What is given has none, nor has a layer's constant."""
        if not self.name:
            return []
        arrays = self.working.arrays
        if self.name.is_gradient:
            return [(one.name, one.formula) for one in arrays.gradients_by(self.name.subject)]
        found = arrays.definitions_of(self.name)
        return [(one.name, one.formula) for one in found if one.typed or names_in(one.formula)]

    @cached_property
    def entrywise(self) -> Equation | None:
        """Without such formulas, one entry's equation if all have the like: an update, a mean of samples."""
        equations = [self._derivation.equations.get(entry) for entry in self.entries]
        if self.name or not (first := equations[0]) or first.form.expr.has(Piecewise):
            return None
        wholes = [operand.whole for operand in first.operands]
        sizes = (len(self.working.wholes.entries_at(one.whole)) for one in first.operands if place_of(one))
        if any(size != len(equations) for size in sizes):
            return None
        for equation in equations:
            if not equation or equation.form.expr != first.form.expr:
                return None
            for operand, whole in zip(equation.operands, wholes, strict=True):
                is_in_place = place_of(operand) in ((), place_of(equation.variable))
                if operand.role == "slope" or operand.whole != whole or not is_in_place:
                    return None
        return first

    def entrywise_formula(self, symbol_of: Callable[[Variable], Row]) -> Row:
        if not (equation := self.entrywise):
            return ()
        pieces = [Piece(symbol_of(one.whole), is_array=bool(place_of(one))) for one in equation.operands]
        return Entrywise(pieces).piece(equation.form.expr).row

    @property
    def operands(self) -> list[Variable]:
        """The arrays and numbers that it is worked out from."""
        if self.sample:
            names = (name for _, formula in self.formulas for name in names_in(formula))
            return list(dict.fromkeys(map(self._forms.variable, names)))
        equations = filter(None, map(self._derivation.equations.get, self.entries))
        used = (one for equation in equations for one in equation.operands if one.role != "slope")
        return list(dict.fromkeys(one.whole for one in used))

    @cached_property
    def _forms(self) -> MatrixForms:
        assert self.sample
        return MatrixForms(self.working, self.sample)

    @cached_property
    def blocks(self) -> list[Block]:
        """Its numbers: a vector as a column, a grid as a matrix, and channels as a matrix each."""
        if not self.entries:
            return []
        at = {place_of(entry): entry for entry in self.entries}
        places = product(*(range(1, size + 1) for size in self.shape))
        blocks = []
        for channel, slab in groupby(places, lambda place: place[:-2]):
            rows = groupby(slab, lambda place: place[-2:][0])
            table = tuple(tuple(map(at.get, row)) for _, row in rows)
            blocks.append(Block(self._channel(channel), table, masked(self.entries[0])))
        return blocks

    def _channel(self, indices: tuple[int, ...]) -> Row:
        if not indices:
            return self.symbol
        notation = self.working.notation
        below = notation.indices([str(notation.unit(index)) for index in indices])
        return scripted(bracketed(self.symbol), below=below)

    @property
    def matrix(self) -> Row:
        """Empty unless it is one matrix that fits a page."""
        if len(self.blocks) != 1 or not self._matrices.fits(self.blocks[0]):
            return ()
        return self._matrices.numbers(self.blocks[0], self.working.shown).maths

    @cached_property
    def in_symbols(self) -> list[Line]:
        return [self._forms.in_symbols(name, formula) for name, formula in self.formulas]

    @cached_property
    def lines(self) -> list[Line]:
        """Of many rows or channels, the first few. Numbers that do not fit a page are left out."""
        if self.name and self.formulas:
            forms = self._forms
            return (
                forms.gradients(self.name.subject) if self.name.is_gradient else forms.definitions(self.name)
            )
        lines = [self._stated(block) for block in self.blocks[:MOST_SLABS] if self._matrices.fits(block)]
        if not (formula := self.entrywise_formula(self.working.notation.symbol)):
            return lines
        if self.matrix:
            return [lines[0]._replace(formulas=[Stage(EQUAL, formula)])]
        return [Line(self.symbol, [], [], Stage(EQUAL, formula)), *lines]

    def _stated(self, block: Block) -> Line:
        is_worked = self.entries[0] in self._derivation.equations
        numbers = self._matrices.numbers(block, self.working.shown if is_worked else self.working.numeral)
        return Line(block.name, [], [], numbers, bracketed(extent(block.shape)))
