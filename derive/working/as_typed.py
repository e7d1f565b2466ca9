"""An expression as it is typed into a calculator."""

from collections.abc import Sequence
from functools import cache

from sympy import Integer, Piecewise, evaluate, sign

from derive.equations.form import tidy
from derive.equations.functions import Expr, NamedFunction, larger, sigmoid
from derive.values.arithmetic import Number, precisely
from derive.values.program import compiled


@cache
def spelt_out(expr: Expr, outermost: bool = True) -> Expr:
    """A named function is typed in by its formula: max(0, z) for ReLU(z). An inner σ keeps its name."""
    if not expr.has(NamedFunction):
        return expr
    with evaluate(False):
        if isinstance(expr, NamedFunction) and not isinstance(
            expr, larger if outermost else (larger, sigmoid)
        ):
            return spelt_out(expr.formula(*expr.args), False)
        return expr.func(*(spelt_out(part, False) for part in expr.args))


def on_this_side(expr: Expr, values: Sequence[Number]) -> Expr:
    """A derivative that has cases, in the one case that holds for these numbers."""
    if not expr.has(Piecewise, sign):
        return expr

    def case(part: Expr) -> Expr:
        if isinstance(part, sign):
            return Integer(int(compiled(part)(values)))
        (chosen, test), (otherwise, _) = part.args
        return chosen if compiled(test)(values) else otherwise

    def chosen() -> Expr:
        return expr.xreplace({part: case(part) for part in expr.atoms(Piecewise, sign)})

    return on_this_side(tidy(precisely(chosen)), values)
