"""Worked lines for whole arrays: the formula, the numbers put in, the result, and the shapes."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from derive.arrays.expression import Arithmetic, Array, Definition, Function, Named, Slope
from derive.arrays.nested import Shape
from derive.arrays.products import Product, as_matrices
from derive.calculus.algebra import scale_of
from derive.equations.expansion import entries_of, whole_of
from derive.equations.network import Sample
from derive.equations.variable import Variable, slope
from derive.maths import tree
from derive.maths.tree import EQUAL, Row, bracketed
from derive.notation.arrays import MOST_TERMS, ArraySymbols, is_zeros
from derive.notation.symbols import length
from derive.values.arrays import ArrayValues
from derive.working.array_numbers import put_in
from derive.working.lines import Line, Stage, Working
from derive.working.matrices import Block, Matrices

MOST_SLABS = 4  # channels, or time steps


class Short(NamedTuple):
    """A gradient written more briefly."""

    kind: str  # softmax, sigmoid, normalisation, or piece
    lines: list[Line]
    sums_to_one: list[Row]  # the condition


class MatrixForms:
    def __init__(self, working: Working, sample: Sample, delta: Named | None = None) -> None:
        """The gradient by `delta` is written δ."""
        self._working, self._sample, self._matrices = working, sample, Matrices(working)
        self._arrays, self._values = working.arrays, ArrayValues(working.derivation.values, sample)
        self.symbols = ArraySymbols(working.notation, sample, delta)

    def definitions(self, name: Named) -> list[Line]:
        """An array's one line, or one for each of its first rows."""
        found = self._arrays.definitions_of(name)[:MOST_SLABS]
        return [line for one in found for line in self.lines(one.name, one.formula)]

    def gradients(self, subject: Named) -> list[Line]:
        """The gradient's one line, or one for each of its last rows."""
        lines = []
        for gradient in self._arrays.gradients_by(subject)[:MOST_SLABS]:
            has_formula = self._working.config.in_symbols or gradient.subject not in self._arrays.undefined
            lines += self.lines(gradient.name, *[gradient.formula] * has_formula)
        return lines

    def short_form(self, subject: Named) -> Short | None:
        form = self._arrays.short_forms.of(subject)
        if not form:
            return None
        lines = (
            self.lines(subject.gradient, form.formula)
            if subject.rank
            else [self.in_symbols(subject.gradient, form.formula)]
        )
        condition = [self.symbols.name(form.sums_to_one)] if form.sums_to_one else []
        return Short(form.kind, [line._replace(variable=None) for line in lines], condition)

    def variable(self, name: Named) -> Variable:
        """The one whose id names the whole array."""
        whole = whole_of(name.subject, self._sample.number)
        return self._sample.gradient(whole) if name.is_gradient else whole

    def in_symbols(self, name: Named, *formulas: Array) -> Line:
        symbol, *rows = self.symbols.equation(name, *formulas)
        *before, last = [Stage(EQUAL, row) for row in dict.fromkeys(rows)]
        return Line(symbol, before, [], last, shapes(formulas[0]) if name.rank else ())

    def lines(self, name: Named, *formulas: Array) -> list[Line]:
        """The numbers are put into the last formula. Each channel has a line for its numbers."""
        formula = self.in_symbols(name, *formulas) if formulas else None
        if self._working.config.in_symbols:
            return [formula._replace(variable=None if name.at else self.variable(name))] if formula else []
        if not name.rank:
            return [self._one_number(name, formula)]
        blocks = [block for block in self._blocks(name)[:MOST_SLABS] if self._matrices.fits(block)]
        stated = [self._stated(block) for block in blocks]
        if formula and name.rank <= 2 and stated and formula.symbol == stated[0].symbol:
            lines = [self._worked(name, formulas[-1], formula, stated[0])]
        else:
            lines = [formula, *stated] if formula else stated
        return (
            [lines[0]._replace(variable=self.variable(name)), *lines[1:]] if lines and not name.at else lines
        )

    def _one_number(self, name: Named, formula: Line | None) -> Line:
        """Its scalar line, after the formula over arrays."""
        line = self._working.line(self.variable(name))
        stages = [*formula.stages, *line.formulas] if formula else line.formulas
        return line._replace(
            formulas=[stage for stage in dict.fromkeys(stages) if stage.maths != line.result.maths]
        )

    def _blocks(self, name: Named) -> list[Block]:
        entries = tuple(filter(None, self._values.variables(name)))
        if not entries:
            return []
        if name.rank == 1:
            return [self._matrices.column(entries, self.symbols.name(name))]
        subjects = tuple(entry.subject for entry in entries)
        slabs = self._matrices.slabs(
            subjects, self._sample.gradient if name.is_gradient else lambda entry: entry
        )
        return slabs if name.rank > 2 else [slabs[0]._replace(name=self.symbols.name(name))]

    def _stated(self, block: Block) -> Line:
        return Line(
            block.name, [], [], self._matrices.numbers(block, self._working.shown), _shape(block.shape)
        )

    def _worked(self, name: Named, formula: Array, in_symbols: Line, stated: Line) -> Line:
        is_long = isinstance(formula, Arithmetic) and len(formula.operands) > MOST_TERMS
        numbers = (
            None
            if is_long or is_zeros(formula)
            else put_in(self._working, self._values, self._variables, name, formula)
        )
        line = in_symbols._replace(formulas=in_symbols.stages, result=stated.result)
        if not numbers:
            return line
        return line._replace(
            arithmetic=[numbers.stage], result=stated.result._replace(relation=numbers.to_result)
        )

    def _variables(self, part: Array) -> Sequence[Variable | None]:
        """A part's entries, where they have lines of their own."""
        if isinstance(part, Named):
            return self._values.variables(part)
        sums = part.operands[part.position] if isinstance(part, Slope) else None
        outputs = (
            _named_by(self._arrays.definitions, Function(part.operands, part.name))
            if isinstance(part, Slope)
            else None
        )
        if not (outputs and isinstance(sums, Named) and sums.shape == outputs.shape):
            return ()
        slopes = map(slope, *(entries_of(name, self._sample.number) for name in (outputs, sums)))
        return [one if one in self._working.derivation.values else None for one in slopes]


def _named_by(definitions: Iterable[Definition], formula: Array) -> Named | None:
    return next((one.name for one in definitions if one.formula == formula), None)


def shapes(formula: Array) -> Row:
    """Of the result; and first of the factors, where it opens with a matrix product."""
    first = formula
    while isinstance(first, Arithmetic) and first.name in ("add", "subtract"):
        first = first.operands[0]
    _, first = scale_of(first)
    order = as_matrices(first.axes, first.result) if isinstance(first, Product) else None
    if not order or len(order) < 2:
        return _shape(formula.shape)
    as_printed = [((*first.operands[i].shape, 1)[:2], is_turned) for i, is_turned in order]
    factors = (_shape(shape[::-1] if is_turned else shape) for shape, is_turned in as_printed)
    return (*tree.joined(tree.THIN, factors), tree.TO, *_shape(formula.shape))


def extent(shape: Shape) -> Row:
    """A vector is a column, and a lone number is 1×1."""
    sizes = shape if len(shape) > 1 else (*shape, 1, 1)[:2]
    return tree.joined(tree.BY, (length(size, as_factor=True) for size in sizes))


def _shape(shape: Shape) -> Row:
    return bracketed(extent(shape))
