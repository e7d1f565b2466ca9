"""Losses, their reduction over a batch, and the L2 penalty."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from sympy import Abs, Add, Integer, Mul, Rational, log

from derive.equations.form import Form, total
from derive.equations.formulas import summed_form
from derive.equations.functions import Expr


class Loss(NamedTuple):
    term: Callable[[Expr, Expr], Expr]  # for one output
    factor: Expr = 1
    is_mean: bool = False  # over the outputs


LOSSES = {
    "half_squared": Loss(lambda yhat, y: (yhat - y) ** 2, Rational(1, 2)),
    "squared": Loss(lambda yhat, y: (yhat - y) ** 2),
    "mse": Loss(lambda yhat, y: (yhat - y) ** 2, is_mean=True),
    "mae": Loss(lambda yhat, y: Abs(yhat - y), is_mean=True),
    "bce": Loss(lambda yhat, y: y * log(yhat) + (1 - y) * log(1 - yhat), Integer(-1)),
    "cross_entropy": Loss(lambda yhat, y: y * log(yhat), Integer(-1)),
}
# The activation whose slope cancels against each loss's, to leave ŷ − y.
PARTNERS = {"bce": "sigmoid", "cross_entropy": "softmax"}


def _scaled(scale: Expr, terms: list[Expr]) -> Expr:
    return Add(*terms) if scale == 1 else Mul(scale, Add(*terms))


@cache
def loss_form(name: str, outputs: int, targets: bool = True) -> Form:
    """Over the predictions, then the targets."""
    if name == "output":
        return total(outputs)
    if name not in LOSSES:
        return summed_form(name, outputs, targets)
    loss = LOSSES[name]
    scale = Rational(1, outputs) if loss.is_mean else loss.factor
    return Form.written(
        2 * outputs, lambda *s: _scaled(scale, list(map(loss.term, s[:outputs], s[outputs:])))
    )


@cache
def reduction_form(name: str, samples: int) -> Form:
    return Form.written(samples, lambda *s: _scaled(Rational(1, samples) if name == "mean" else 1, list(s)))


@cache
def penalty_form(parameters: int) -> Form:
    """Over λ, then the parameters."""
    return Form.written(1 + parameters, lambda l2, *s: _scaled(l2 / 2, [theta**2 for theta in s]))
