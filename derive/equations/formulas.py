"""Scalar formulas as forms, with their terms in the order in which they were written."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cache
from itertools import chain
from typing import Any

import sympy
from sympy import Add, Mul, Pow, Rational, S

from derive.config.formulas import ACTIVATIONS, Call, Tree, parse_formula
from derive.equations import functions
from derive.equations.form import Form
from derive.equations.functions import Expr

# A term is a whole number, which stands for an operand; ("number", value); or (name, *terms).
Term = Any


def _product(first: Expr, *others: Expr) -> Expr:
    return Mul(first, *others) if first.has(Pow) and len(others) == 1 else Mul(*Mul.make_args(first), *others)


def _mean(*terms: Expr) -> Expr:
    return Mul(Rational(1, len(terms)), Add(*terms)) if len(terms) > 1 else terms[0]


_MEANINGS: dict[str, Callable[..., Expr]] = {
    "add": lambda *terms: Add(*chain.from_iterable(map(Add.make_args, terms))),
    "subtract": lambda a, b: Add(*Add.make_args(a), Mul(S.NegativeOne, b)),
    "multiply": _product,
    "divide": lambda a, b: Mul(a, Pow(b, S.NegativeOne)),
    "negate": lambda a: Rational(-a.p, a.q) if a.is_Rational else Mul(S.NegativeOne, a),
    "power": Pow,
    "mean": _mean,
    "ln": sympy.log,
    "abs": functions.magnitude,
    "max": functions.larger,
    "min": functions.smaller,
    **{name: getattr(sympy, name) for name in ("exp", "log", "sqrt", "sin", "cos", "tanh")},
    **{name: getattr(functions, name) for name in ACTIVATIONS if name not in ("identity", "tanh")},
    "identity": lambda a: a,
}


def _expr(term: Term, symbols: Sequence[Expr]) -> Expr:
    if isinstance(term, int):
        return symbols[term]
    name, *arguments = term
    if name != "number":
        return _MEANINGS[name](*(_expr(argument, symbols) for argument in arguments))
    (value,) = arguments
    return Rational(value.numerator, value.denominator) if isinstance(value, Fraction) else _CONSTANTS[value]


_CONSTANTS = {"pi": S.Pi, "e": S.Exp1}


@cache
def term_form(term: Term, size: int, typed: str = "") -> Form:
    """`typed` is the lecturer's formula that it comes from, if it does."""
    form = Form.written(size, lambda *symbols: _expr(term, symbols))
    form.typed = typed
    return form


def renumbered(term: Term) -> tuple[Term, list[int]]:
    """With its operands counted from 0 in the order of their first use, and the numbers that they had."""
    slots: dict[int, int] = {}

    def walk(part: Term) -> Term:
        if type(part) is int:
            return slots.setdefault(part, len(slots))
        return part if part[0] == "number" else (part[0], *[walk(argument) for argument in part[1:]])

    return walk(term), list(slots)


def _term(tree: Tree, slots: Mapping[str, int]) -> Term:
    if isinstance(tree, Call):
        return (tree.name, *(_term(argument, slots) for argument in tree.arguments))
    return slots[tree] if isinstance(tree, str) and tree in slots else ("number", tree)


def function_form(name: str, arguments: int) -> Form:
    """Of a function by its name, or of the lecturer's formula in z."""
    if name in _MEANINGS:
        return term_form((name, *range(arguments)), arguments)
    return term_form(_term(parse_formula(name), {"z": 0}), 1, name)


def summed_form(text: str, outputs: int, targets: bool) -> Form:
    """A loss, over the predictions and then the targets."""
    terms = [
        _term(parse_formula(text), {"yhat": i, "y": outputs + i if targets else i}) for i in range(outputs)
    ]
    return _summed(tuple(terms), outputs * (1 + targets), text)


@cache
def _summed(terms: tuple[Term, ...], size: int, typed: str) -> Form:
    """Each output's term stays whole, even if it is itself a sum."""
    form = Form.written(size, lambda *symbols: Add(*(_expr(term, symbols) for term in terms)))
    form.typed = typed
    return form
