"""A formula over arrays with its numbers put in. Every entry keeps the calculator rule.

Sums, scalings, ⊙ and matrix products stay as they are. Anything else, such as σ′(z), stands as its numbers.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

from derive.arrays.expression import Arithmetic, Array, Constant, Named, constant, named, stretched
from derive.arrays.nested import Shape
from derive.arrays.products import Product, as_matrices
from derive.calculus.algebra import times
from derive.equations.expansion import Terms
from derive.equations.formulas import renumbered, term_form
from derive.equations.variable import Variable
from derive.maths import tree
from derive.maths.tree import ABOUT, EQUAL, Row, Token, Value, numeral
from derive.notation.pieces import Binding, Piece
from derive.notation.printers import Numbers, Place, Symbols
from derive.values.arithmetic import Undefined
from derive.values.arrays import ArrayValues
from derive.working.calculator import Operand, Sum, worked_out
from derive.working.lines import Stage, Working, relation
from derive.working.matrices import ACROSS, MOST_COLUMNS, MOST_ROWS, matrix


class PutIn(NamedTuple):
    stage: Stage
    to_result: Token


class _TooLarge(Exception):
    """For the page."""


def put_in(
    working: Working,
    values: ArrayValues,
    variables_of: Callable[[Array], Sequence[Variable | None]],
    name: Named,
    formula: Array,
) -> PutIn | None:
    """None where there is nothing to work, no room, or no calculator could follow."""
    parts: dict[Array, Named] = {}
    outline = _outline(formula, parts)
    results = values.variables(name)
    only_restates = all(len(part.operands) < 2 for part in outline.walk())
    if only_restates or not all(results) or any(part.rank > 2 for part in parts):
        return None
    terms, operands, quantities = Terms(), list[Operand](), list[Variable | None]()
    try:
        for part, stand_in in parts.items():
            _check_size(part.shape)
            terms.places_of(stand_in)
            variables = variables_of(part) or [None] * part.size
            quantities += variables
            pairs = zip(variables, values.of(part), strict=True)
            operands += [working.operand(v) if v else Operand(number, typed=True) for v, number in pairs]
        sums = []
        for term, result in zip(outline.entries(terms), filter(None, results), strict=True):
            shape, picks = renumbered(term)
            sums.append(Sum(term_form(shape, len(picks)).expr, picks, working.shown(result)))
        numerals = working.calculator.fit(operands, sums)
        if numerals is None:
            return None
        layout = _Layout(terms, [one.text for one in numerals], quantities)
        row = layout.piece(outline, outline.shape).row
    except (_TooLarge, Undefined):
        return None
    whole = {relation(o.value, n.value) for o, n in zip(operands, numerals, strict=True)}
    ends = {relation(worked_out(s.expr, [numerals[i].value for i in s.picks]), s.result.value) for s in sums}
    first, last = (EQUAL if signs == {EQUAL} else ABOUT for signs in (whole, ends))
    return PutIn(Stage(first, row), last)


def _outline(array: Array, parts: dict[Array, Named]) -> Array:
    """With a stand-in for each part that is shown by its numbers."""

    def stand_in(part: Array) -> Array:
        return parts.setdefault(part, named("part", part.shape, len(parts)))

    def operand(part: Array) -> Array:
        if part.shape == array.shape or isinstance(part, Constant):
            return _outline(part, parts)
        return -stand_in(size) if (size := _negated(part)) else stand_in(part)

    if isinstance(array, Constant):
        return array
    if size := _negated(array):
        return -_outline(size, parts)
    if isinstance(array, Arithmetic) and array.rank and array.name in ("add", "subtract"):
        return array.mapped(operand)
    if isinstance(array, Arithmetic) and array.rank and array.name == "multiply" and not _is_quotient(array):
        return array.mapped(
            lambda part: operand(part) if part.rank or isinstance(part, Constant) else stand_in(part)
        )
    if isinstance(array, Product) and array.rank and (order := as_matrices(array.axes, array.result)):
        turned = [array.operands[position] for position, is_turned in order if is_turned]
        return array.mapped(lambda part: stand_in(part) if part in turned else _outline(part, parts))
    return stand_in(array)


def _negated(array: Array) -> Array | None:
    """What stands after its minus sign, if it has one."""
    if not isinstance(array, Arithmetic):
        return None
    first, *rest = array.operands
    if (
        array.name == "multiply"
        and isinstance(first, Constant)
        and isinstance(first.value, Fraction)
        and first.value < 0
    ):
        return times(*rest) if first.value == -1 else times(constant(-first.value), *rest)
    return first if array.name == "negate" else None


def _is_quotient(product: Arithmetic) -> bool:
    powers = (
        one.operands[1]
        for one in product.operands
        if isinstance(one, Arithmetic) and one.name == "power" and one.rank
    )
    return any(isinstance(power, Constant) and str(power.value).startswith("-") for power in powers)


def _check_size(shape: Shape) -> None:
    height, width = (*shape, 1, 1)[:2]
    if height > MOST_ROWS or width > MOST_COLUMNS:
        raise _TooLarge


class _Layout:
    def __init__(self, terms: Terms, texts: list[str], quantities: list[Variable | None]) -> None:
        self._terms, self._texts, self._quantities = terms, texts, quantities

    def piece(self, array: Array, shape: Shape) -> Piece:
        """Repeated to `shape`."""
        if isinstance(array, Named):
            return self._matrix(stretched(list(self._terms.places_of(array)), array.shape, shape), shape)
        if isinstance(array, Constant):
            number = self._number(array, Place.ALONE)
            return Piece(matrix([number] * (shape[0] * (*shape, 1)[1]), (*shape, 1)[1]))
        if isinstance(array, Product):
            order = as_matrices(array.axes, array.result) or ()
            factors = [self._factor(array.operands[position], is_turned) for position, is_turned in order]
            return _narrow(tree.joined(tree.THIN, factors), Binding.PRODUCT)
        assert isinstance(array, Arithmetic)
        if array.name == "multiply":
            return self._scaled(array)
        if array.name == "negate":
            return Piece(
                (tree.NEGATIVE, *self.piece(array.operands[0], shape).within(Binding.LOOSE)), Binding.SUM
            )
        first, *others = array.operands
        row = self.piece(first, shape).row
        for term in others:
            size = _negated(term) if array.name == "add" else None
            is_subtracted = bool(size) or array.name == "subtract"
            piece = self.piece(size or term, shape)
            row += (tree.MINUS, *piece.within(Binding.LOOSE)) if is_subtracted else (tree.PLUS, *piece.row)
        return Piece(row, Binding.SUM)

    def _scaled(self, array: Arithmetic) -> Piece:
        numbers = [self._number(factor, Place.FACTOR) for factor in array.operands if not factor.rank]
        arrays = [self.piece(factor, array.shape) for factor in array.operands if factor.rank]
        least = Binding.WHOLE if len(arrays) > 1 else Binding.PRODUCT
        row = tree.joined(tree.EACH, (piece.within(least) for piece in arrays))
        scale = (*tree.joined(tree.TIMES, numbers), tree.MEDIUM) if numbers else ()
        return _narrow(scale + row, Binding.LOOSE)

    def _number(self, array: Array, place: Place) -> Row:
        if isinstance(array, Constant):
            return Symbols([]).print(term_form(("number", array.value), 0).expr, place)
        assert isinstance(array, Named)
        (position,) = self._terms.places_of(array)
        return self._marked(position, Numbers([]).numeral(self._texts[position], place))

    def _marked(self, position: int, number: Row) -> Row:
        quantity = self._quantities[position]
        return (Value(quantity, number),) if quantity else number

    def _factor(self, array: Array, is_turned: bool) -> Row:
        if not is_turned:
            return self.piece(array, array.shape).within(Binding.PRODUCT)
        assert isinstance(array, Named)
        places, (height, width) = self._terms.places_of(array), (*array.shape, 1)[:2]
        return self._matrix(
            [p for column in range(width) for p in places[column::width]], (width, height)
        ).row

    def _matrix(self, places: Sequence[int], shape: Shape) -> Piece:
        _check_size(shape)
        return Piece(matrix([self._marked(p, numeral(self._texts[p])) for p in places], (*shape, 1)[1]))


def _narrow(row: Row, binding: Binding) -> Piece:
    """A line can break between terms, but not inside one."""
    matrices = [node for node in tree.walk(row) if isinstance(node, tree.Matrix)]
    digits = sum(
        4 + sum(2 + max(len(tree.plain(cell)) for cell in column) for column in m.columns) for m in matrices
    )
    if digits > ACROSS - 20:
        raise _TooLarge
    return Piece(row, binding)
