"""The shape of an equation: a SymPy expression over numbered slots.

Equations of one shape share a Form, so SymPy differentiates each shape once, however wide the network is.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import cache, cached_property
from typing import NamedTuple

from sympy import Add, Mul, Piecewise, Pow, Symbol, evaluate, factor_terms, nan, powsimp, sign

from derive.equations.functions import Expr

POSITION: dict[Expr, int] = {}


@cache
def slot(position: int) -> Expr:
    symbol = Symbol(f"s{position}", real=True)
    POSITION[symbol] = position
    return symbol


def slots(count: int) -> list[Expr]:
    return [slot(position) for position in range(count)]


def positions(expr: Expr) -> list[int]:
    return sorted(POSITION[symbol] for symbol in expr.free_symbols)


class Local(NamedTuple):
    """A local derivative. `picks` count along the operands, then the equation's result, then its peers."""

    form: Form
    picks: tuple[int, ...]


class Form:
    def __init__(self, expr: Expr, size: int, identities: Mapping[Expr, Expr] | None = None) -> None:
        self.expr, self.size = expr, size
        self.typed = ""  # the user's formula, for messages
        # A function's own value is known by the time its derivative is needed: σ(z) is printed as h.
        self._identities = tuple((identities or ({expr: slot(size)} if expr.is_Function else {})).items())
        self._locals: dict[int, Local] = {}

    @classmethod
    def written(cls, size: int, formula: Callable[..., Expr]) -> Form:
        """A form whose terms stay in the order in which `formula` writes them."""
        symbols = slots(size)
        with evaluate(False):
            expr = formula(*symbols)
        return cls(expr, size)

    def reordered(self, expr: Expr) -> Form:
        """The same function, printed in another order. The two share their derivatives."""
        twin = copy(self)
        twin.expr = expr
        return twin

    def local(self, position: int) -> Local:
        if position not in self._locals:
            part, picks = _renumbered(self.part_with(position))
            form, inner = _derivative(part, picks.index(position), self._identities)
            self._locals[position] = Local(form, tuple(picks[i] if i < len(picks) else i for i in inner))
        return self._locals[position]

    def part_with(self, position: int) -> Expr:
        """Only the terms that hold the slot: differentiating all of a long sum each time is quadratic."""
        return Add(*self._terms[position], evaluate=False)

    @cached_property
    def _terms(self) -> dict[int, list[Expr]]:
        *scale, last = Mul.make_args(self.expr)
        terms = defaultdict(list)
        for term in Add.make_args(last):
            scaled = Mul(*scale, term, evaluate=False)
            for position in positions(scaled):
                terms[position].append(scaled)
        return terms

    @cached_property
    def is_monomial(self) -> bool:
        factors = Mul.make_args(self.expr)
        return bool(self.expr.is_Rational) or all(f.is_Symbol or (f.is_Rational and f > 0) for f in factors)

    @cached_property
    def is_constant(self) -> bool:
        """Whether this is a constant, perhaps one that a comparison chooses, as ReLU's slope is."""
        return not _moves(self.expr)


def _moves(expr: Expr) -> bool:
    if isinstance(expr, Piecewise):
        return any(_moves(piece.expr) for piece in expr.args)
    return not isinstance(expr, sign) and (expr.is_Symbol or any(map(_moves, expr.args)))


def _renumbered(expr: Expr) -> tuple[Expr, list[int]]:
    picks = positions(expr)
    return expr.xreplace({slot(old): slot(new) for new, old in enumerate(picks) if new != old}), picks


@cache
def _derivative(expr: Expr, position: int, identities: tuple[tuple[Expr, Expr], ...]) -> Local:
    try:
        derivative = expr.doit().diff(slot(position)).xreplace(dict(identities))
    except (TypeError, ValueError):  # A formula compares things that are not real numbers.
        derivative = nan
    if any(power.exp.free_symbols for power in derivative.atoms(Pow)):
        derivative = powsimp(derivative, combine="exp")  # y·x^y/x would have no value at x = 0.
    if derivative.is_Add and not derivative.atoms(Add) - {derivative}:
        derivative = factor_terms(derivative, clear=False)
    derivative, picks = _renumbered(derivative)
    return Local(_form_of(derivative, len(picks)), tuple(picks))


@cache
def _form_of(derivative: Expr, size: int) -> Form:
    return Form(tidy(derivative), size)


def tidy(expr: Expr) -> Expr:
    """SymPy's order made a textbook's: what is added before what is subtracted, and brackets last."""
    if expr.is_Atom or isinstance(expr, Piecewise | sign):
        return expr
    args = list(expr.args)
    if expr.is_Add:
        args.sort(key=lambda term: (term.as_coeff_Mul()[0].is_negative, positions(term)))
    elif expr.is_Mul:
        args.sort(
            key=lambda factor: (not factor.is_number, factor.is_Add, not factor.is_Atom, positions(factor))
        )
    return expr.func(*map(tidy, args), evaluate=False)


@cache
def total(size: int) -> Form:
    return Form.written(size, lambda *terms: Add(*terms))


def shifted(form: Form, offset: int) -> Sequence[Expr]:
    """A monomial's factors, moved along by `offset` slots."""
    return [slot(POSITION[f] + offset) if f.is_Symbol else f for f in Mul.make_args(form.expr)]


COPY = total(1)
DIFFERENCE = Form.written(2, lambda a, b: a - b)
