"""The user's formulas as forms, with their terms in the order in which they were typed."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cache

import sympy
from sympy import Add, Mul, Pow, Rational, S

from derive.config.formulas import Tree, parse_formula
from derive.equations import functions
from derive.equations.form import Form
from derive.equations.functions import Expr


def _negated(a: Expr) -> Expr:
    return Rational(-a.p, a.q) if a.is_Rational else Mul(S.NegativeOne, a)


_MEANINGS: dict[str, Callable[..., Expr]] = {
    "add": lambda a, b: Add(*Add.make_args(a), b),
    "subtract": lambda a, b: Add(*Add.make_args(a), Mul(S.NegativeOne, b)),
    "multiply": lambda a, b: Mul(a, b) if a.has(Pow) else Mul(*Mul.make_args(a), b),
    "divide": lambda a, b: Mul(a, Pow(b, S.NegativeOne)),
    "negate": _negated,
    "power": Pow,
    "identity": lambda a: a,
    "ln": sympy.log,
    "abs": functions.magnitude,
    "max": functions.larger,
    "min": functions.smaller,
    **{name: getattr(sympy, name) for name in ("exp", "log", "sqrt", "sin", "cos", "tanh")},
    **{
        name: getattr(functions, name)
        for name in ("relu", "leaky_relu", "sigmoid", "softplus", "silu", "gelu")
    },
}


def _expr(tree: Tree, symbols: Mapping[str, Expr]) -> Expr:
    if isinstance(tree, str):
        return symbols[tree] if tree in symbols else {"pi": S.Pi, "e": S.Exp1}[tree]
    if isinstance(tree, Fraction):
        return Rational(tree.numerator, tree.denominator)
    return _MEANINGS[tree.name](*(_expr(argument, symbols) for argument in tree.arguments))


def _typed(text: str, size: int, formula: Callable[..., Expr]) -> Form:
    form = Form.written(size, formula)
    form.typed = text
    return form


@cache
def formula_form(text: str, names: tuple[str, ...]) -> Form:
    return _typed(text, len(names), lambda *s: _expr(parse_formula(text), dict(zip(names, s, strict=True))))


@cache
def summed_form(text: str, outputs: int, targets: bool) -> Form:
    """A loss, over the predictions and then the targets."""

    def summed(*s: Expr) -> Expr:
        return Add(*(_expr(parse_formula(text), {"yhat": s[i], "y": s[i - outputs]}) for i in range(outputs)))

    return _typed(text, outputs * (1 + targets), summed)
