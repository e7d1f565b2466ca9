"""Batch normalisation's running statistics, by PyTorch's rules and defaults."""

from collections.abc import Sequence
from fractions import Fraction

from sympy import Mul, Rational

from derive.equations.equation import System
from derive.equations.form import Form
from derive.equations.functions import Expr
from derive.equations.layers import Layer
from derive.equations.variable import Variable

NEW = Rational(1, 10)  # this batch's share


def _blend(*scale: Expr) -> Form:
    return Form.written(2, lambda old, new: (1 - NEW) * old + Mul(NEW, *scale, new))


def update_statistics(system: System, layers: Sequence[Layer], samples: int) -> dict[int, list[Variable]]:
    """For each layer that keeps them, by its number: their new values."""
    updated: dict[int, list[Variable]] = {}
    for layer in (layer for layer in layers if "batch_mean" in layer.inner):
        count = samples * len(layer.inputs) // len(layer.inner["batch_mean"])
        # The variance that is kept divides by one fewer than the variance that normalises.
        forms = {"mean": _blend(), "variance": _blend(Rational(count, count - 1))}
        updated[layer.number] = []
        for name, form in forms.items():
            for of_batch in layer.inner[f"batch_{name}"]:
                running = of_batch._replace(role=f"running_{name}")
                system.givens[running] = Fraction(name == "variance")
                updated[layer.number].append(system.write(running.after(), form, running, of_batch))
    return updated
