"""The ways in which a slip edits an equation."""

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from sympy import Add, Mul, Rational

from derive.equations.equation import Equation
from derive.equations.form import Form
from derive.equations.functions import Expr
from derive.equations.variable import Variable
from derive.homework.work import Rule

NOUGHT, UNITY, UPHILL = (Variable(f"slip:{name}") for name in ("0", "1", "-lr"))


class Change(NamedTuple):
    rule: Rule
    way: str = ""
    factor: Fraction | int = 1  # A Fraction is slow to hash.


Changes = Iterator[Change]


def swapped(equation: Equation | Rule, swaps: Mapping[Variable, Variable]) -> Rule:
    expr = equation.expr if isinstance(equation, Rule) else equation.form.expr
    return Rule(expr, tuple([swaps.get(v, v) for v in equation.operands]))


def keeping(equation: Equation, kept: tuple[int, ...]) -> Rule:
    return Rule(_terms(equation.form, kept), equation.operands)


@cache
def _terms(form: Form, kept: tuple[int, ...]) -> Expr:
    return Add(*(form.expr.args[i] for i in kept), evaluate=False)


@cache
def times(expr: Expr, factor: Fraction) -> Expr:
    return expr if factor == 1 else Mul(Rational(factor), expr, evaluate=False)


def paths_scaled(equation: Equation, factors: list[Fraction]) -> Rule:
    """A gradient, with a factor for each of its paths."""
    terms = equation.form.expr.args if len(factors) > 1 else [equation.form.expr]
    return Rule(Add(*map(times, terms, factors), evaluate=False), equation.operands)


def rewritten(expr: Expr, edit: Callable[[Expr], Expr | None]) -> Expr:
    """With each part that `edit` has an answer for replaced. SymPy's own `replace` would reorder terms."""
    if (edited := edit(expr)) is not None:
        return edited
    args = tuple(rewritten(arg, edit) for arg in expr.args)
    return expr if args == expr.args else expr.func(*args, evaluate=False)
