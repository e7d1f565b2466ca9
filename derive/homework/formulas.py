"""Slips that get a formula wrong. Each knows its formula by the form, whichever layer wrote it."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from math import prod

from sympy import Add, Integer, Mul, Pow, exp, log

from derive.equations.equation import Equation
from derive.equations.form import Form, positions, slot
from derive.equations.functions import Expr, larger, softplus
from derive.equations.variable import PENALTY, Variable
from derive.homework.edits import UNITY, Change, Changes, paths_scaled, rewritten, swapped, times
from derive.homework.work import Rule
from derive.values.derivation import Derivation

ONE, TWO = Fraction(1), Fraction(2)


class FormulaSlips:
    def __init__(self, derivation: Derivation, is_loss: Callable[[Variable], bool]) -> None:
        self._equations, self._is_loss = derivation.equations, is_loss

    def slope_from_input(self, equation: Equation) -> Changes:
        """z(1 − z) for h(1 − h)."""
        if (activation := self._activation(equation)) and activation.variable in equation.operands:
            yield Change(swapped(equation, {activation.variable: activation.operands[0]}))

    def slope_at_output(self, equation: Equation) -> Changes:
        """σ′(h) for σ′(z)."""
        if activation := self._activation(equation):
            output, expr = activation.variable, equation.form.expr
            if output in equation.operands:
                expr = _activated_again(expr, equation.operands.index(output), activation.form)
            yield Change(swapped(Rule(expr, equation.operands), {activation.operands[0]: output}))

    def _activation(self, slope: Equation) -> Equation | None:
        """The curved function of one value that this is the slope of."""
        source = self._differentiated(slope)
        return source if source and len(source.operands) == 1 and not slope.form.is_constant else None

    def _differentiated(self, slope: Equation) -> Equation | None:
        variable = slope.variable
        if variable.role != "slope" or self._is_loss(variable.of[0]):
            return None
        return self._equations.get(variable.of[0].after(variable.step))

    def every_cell(self, equation: Equation) -> Changes:
        source = self._differentiated(equation)
        if source and isinstance(source.form.expr, larger) and len(source.operands) > 1:
            yield Change(Rule(slot(0), (UNITY,)))

    def exp_lost(self, equation: Equation) -> Changes:
        if not equation.variable.of and (expr := _without_exp(equation.form)) is not None:
            yield Change(Rule(expr, equation.operands))

    def log_base(self, equation: Equation) -> Changes:
        if (expr := _in_base_ten(equation.form)) is not None:
            yield Change(Rule(expr, equation.operands))

    def sample_variance(self, equation: Equation) -> Changes:
        if (factor := self._unbiasing(equation.variable)) != 1:
            rule = Rule(times(equation.form.expr, factor), equation.operands)
            yield from (Change(rule, way) for way in ("forward", "both"))
        elif set(factors := list(map(self._unbiasing, equation.via))) - {ONE}:
            yield Change(paths_scaled(equation, factors), "both")

    def _unbiasing(self, variable: Variable) -> Fraction:
        """n/(n − 1) for a variance, and 1 for anything else."""
        count = _squares_averaged(self._equations[variable].form)
        return Fraction(count, count - 1) if count > 1 and not self._is_loss(variable) else ONE

    def half_lost(self, equation: Equation) -> Changes:
        """From the loss and so from its gradient, and perhaps from the penalty too."""
        variable = equation.variable
        if self._is_loss(variable) and _halved(equation.form):
            rule = Rule(_doubled(equation.form), equation.operands)
            ways = ("halves",) if variable._replace(step=0) == PENALTY else ("half", "halves")
            yield from (Change(rule, way, TWO) for way in ways)
        elif any(map(self._is_loss, equation.via)):
            source = variable.of[1].after(variable.step)
            for way, spared in (("half", PENALTY.after(variable.step)), ("halves", None)):
                factors = [
                    TWO if via != spared and self._halves(via, source) else ONE for via in equation.via
                ]
                if TWO in factors:
                    yield Change(paths_scaled(equation, factors), way, TWO)

    def _halves(self, loss: Variable, operand: Variable) -> bool:
        _, form, operands, *_ = self._equations[loss]
        return self._is_loss(loss) and any(operands[i] == operand for i in _halved(form))


@cache
def _activated_again(slope: Expr, position: int, activation: Form) -> Expr:
    again = rewritten(activation.expr, {slot(0): slot(position)}.get)
    return rewritten(slope, {slot(position): again}.get)


@cache
def _without_exp(form: Form) -> Expr | None:
    """For a softmax: one power of e over a sum of them."""
    top, bottom = form.expr.as_numer_denom() if form.expr.has(exp) else (form.expr, Integer(1))
    if not bottom.is_Add or not all(isinstance(part, exp) for part in (top, *bottom.args)):
        return None
    return rewritten(form.expr, lambda part: part.args[0] if isinstance(part, exp) else None)


@cache
def _in_base_ten(form: Form) -> Expr | None:
    def edit(part: Expr) -> Expr | None:
        natural = softplus.formula(*part.args) if isinstance(part, softplus) else part
        return Mul(natural, 1 / log(10), evaluate=False) if isinstance(natural, log) else None

    return rewritten(form.expr, edit) if form.expr.has(log, softplus) else None


def _split(term: Expr) -> tuple[Expr, list[Expr]]:
    """A product's constant, and its other factors."""
    if term.is_number:
        return term.doit(), []
    if not term.is_Mul:
        return Integer(1), [term]
    parts = [_split(factor) for factor in term.args]
    return prod(constant for constant, _ in parts), [factor for _, factors in parts for factor in factors]


def _count_squares(expr: Expr) -> int:
    """0 unless it is a square, or a sum of squares."""
    terms = Add.make_args(expr)
    return len(terms) if all(isinstance(term, Pow) and term.exp == 2 for term in terms) else 0


@cache
def _squares_averaged(form: Form) -> int:
    constant, factors = _split(form.expr)
    count = _count_squares(factors[0]) if len(factors) == 1 else 0
    return count if constant * count == 1 else 0


def _is_half_square(term: Expr) -> bool:
    constant, factors = _split(term)
    return bool(2 * constant == 1) and any(map(_count_squares, factors))


@cache
def _halved(form: Form) -> list[int]:
    """The slots in the terms that are half of some squares."""
    return [i for term in Add.make_args(form.expr) if _is_half_square(term) for i in positions(term)]


@cache
def _doubled(form: Form) -> Expr:
    terms = (times(term, TWO) if _is_half_square(term) else term for term in Add.make_args(form.expr))
    return Add(*terms, evaluate=False)
