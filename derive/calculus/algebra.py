"""Arithmetic on each entry is scalar arithmetic, so SymPy differentiates it and tidies it."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from itertools import chain

from sympy import S, factor_terms

from derive.arrays.expression import Arithmetic, Array, Constant, Entrywise, Function, Ones, Slope, constant
from derive.arrays.grids import Convolved, Regridded
from derive.arrays.parts import Diagonal, Expanded, Picked, Reshaping, Sliced
from derive.arrays.products import Product, contracted
from derive.arrays.reductions import Reduced, Softmax, reduced
from derive.arrays.samples import OverSamples
from derive.equations.form import POSITION, Form, tidy
from derive.equations.formulas import Term, term_form
from derive.equations.functions import Expr

ONE = constant(1)
_OPERATIONS = {
    "Add": "add",
    "Mul": "multiply",
    "Pow": "power",
    **{name: name for name in ("exp", "log", "sin", "cos")},
}
_FUNCTIONS = {"Abs": "abs", "magnitude": "abs", "larger": "max", "smaller": "min"}


def as_form(array: Array) -> tuple[Form, list[Array]]:
    """The arithmetic at the top of an expression, over slots, and the arrays that fill those."""
    slots: dict[Array, int] = {}

    def term(part: Array) -> Term:
        if isinstance(part, Arithmetic):
            return (part.name, *map(term, part.operands))
        if isinstance(part, Constant):
            return "number", part.value
        return slots.setdefault(part, len(slots))

    return term_form(term(array), len(slots)), list(slots)


def as_array(expr: Expr, operands: Sequence[Array]) -> Array:
    if expr.is_Symbol:
        return operands[POSITION[expr]]
    if expr.is_Atom:
        return constant(Fraction(expr.p, expr.q) if expr.is_Rational else {S.Pi: "pi", S.Exp1: "e"}[expr])
    name, arguments = type(expr).__name__, tuple(as_array(argument, operands) for argument in expr.args)
    if name == "sign":
        return Slope(arguments, "abs")
    return (
        Arithmetic(arguments, _OPERATIONS[name])
        if name in _OPERATIONS
        else Function(arguments, _FUNCTIONS.get(name, name))
    )


def plainest_like(array: Array) -> Array:
    """A part of it that has its shape at any sizes."""
    if isinstance(array, Ones):
        return array.like
    parts = array.operands if isinstance(array, Entrywise | Softmax) else ()
    return next((plainest_like(part) for part in parts if part.shape == array.shape), array)


def filled(array: Array, like: Array) -> Array:
    """Repeated to the shape of `like`."""
    if array.shape == like.shape:
        return array
    ones = Ones((), plainest_like(like))
    return ones if array == ONE else Arithmetic((*_factors(array), ones), "multiply")


def _factors(array: Array) -> tuple[Array, ...]:
    return array.operands if isinstance(array, Arithmetic) and array.name == "multiply" else (array,)


def scale_of(array: Array) -> tuple[list[Array], Array]:
    """The lone numbers that a simplified array is multiplied by, and the rest of it."""
    rest = tuple(factor for factor in _factors(array) if factor.rank)
    scales = [factor for factor in _factors(array) if not factor.rank]
    if not (rest and scales):
        return [], array
    return scales, rest[0] if len(rest) == 1 else Arithmetic(rest, "multiply")


def times(*factors: Array) -> Array:
    return Arithmetic(factors, "multiply") if len(factors) > 1 else factors[0] if factors else ONE


@cache
def _tidied(expr: Expr) -> Expr:
    expr = expr.doit()
    return tidy(factor_terms(expr, clear=False) if expr.is_Add else expr)


def rewritten(array: Array, change: Callable[[Expr], Expr] = _tidied) -> Array:
    """With SymPy's `change` made to the arithmetic at its top."""
    form, operands = as_form(array)
    expr = form.expr.xreplace(
        {s: S.One for s in form.expr.free_symbols if isinstance(operands[POSITION[s]], Ones)}
    )
    return filled(as_array(change(expr), operands), array)


def simplified(array: Array) -> Array:
    """Like factors are gathered, and lone numbers go to the front: Xᵀ(2u) is 2Xᵀu."""
    if isinstance(array, Arithmetic):
        _, operands = as_form(array)
        return rewritten(array.swapped({operand: simplified(operand) for operand in operands}))
    array = array.mapped(simplified)
    if not _is_linear(array):
        return array
    scales, cores = zip(*map(scale_of, array.operands), strict=True)
    replacements = iter(cores)
    core = _refolded(array.mapped(lambda _: next(replacements)))
    return rewritten(times(*chain(*scales), core)) if any(scales) else core


def _is_linear(array: Array) -> bool:
    """In each of its operands."""
    if isinstance(array, Reduced):
        return array.name in ("sum", "mean")
    return isinstance(
        array, Product | Convolved | Regridded | Reshaping | Picked | Sliced | Diagonal | OverSamples
    )


def _refolded(array: Array) -> Array:
    if isinstance(array, Product):
        return contracted(array.operands, array.axes, array.result)
    if isinstance(array, Reduced):
        return reduced(array.name, array.operands[0], array.axes)
    return array


def length(array: Array) -> int:
    """About how many symbols it takes to write."""
    return sum(
        not part.operands or not isinstance(part, Arithmetic | Product | Expanded) for part in array.walk()
    )
