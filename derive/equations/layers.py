"""Layers write their forward equations. They hold no calculus."""

from dataclasses import dataclass
from functools import cache
from itertools import chain

from sympy import Add

from derive.config.model import Dense
from derive.equations.activations import activate
from derive.equations.equation import Sheet
from derive.equations.form import Form, total
from derive.equations.variable import Variable, Vector, vector


@dataclass(frozen=True, eq=False)
class Layer:
    """One layer's variables, for one sample. Stages that coincide are the same vector."""

    number: int
    spec: Dense
    weights: tuple[Vector, ...]
    bias: Vector
    inputs: Vector
    sums: Vector
    activations: Vector
    skipped: Vector
    outputs: Vector

    @property
    def trained(self) -> Vector:
        return (*chain(*self.weights), *(self.bias if self.spec.train_bias else ()))

    def bias_of(self, unit: int) -> Vector:
        return self.bias if self.spec.shared_bias else self.bias[unit : unit + 1]


def dense(sheet: Sheet, spec: Dense, earlier: list[Vector], last: bool) -> Layer:
    """`earlier` holds the input and each earlier layer's output."""
    number, inputs = len(earlier), earlier[-1]
    weights = tuple(
        tuple(Variable("W", number, (i, j)) for j in range(1, spec.inputs + 1))
        for i in range(1, spec.units + 1)
    )
    bias = vector("b", len(spec.bias), number)
    sheet.give(chain(*weights, bias), chain(*spec.weights, spec.bias))

    def stage(role: str, same_as: Vector | None = None) -> Vector:
        names = vector(role, spec.units, 0 if role == "yhat" else number, inputs[0].sample)
        for variable, alias in zip(same_as or (), names, strict=False):
            sheet.aliases.setdefault(variable, []).append(alias)
        return same_as or names

    skipped = () if spec.residual is None else earlier[spec.residual]
    outputs = stage("h", same_as=stage("yhat") if last else None)
    activations = stage("a") if skipped else outputs
    sums = stage("z", same_as=activations if spec.activation == "identity" else None)
    layer = Layer(number, spec, weights, bias, inputs, sums, activations, skipped, outputs)

    form = weighted_sum(spec.inputs, bool(bias))
    for unit, row in enumerate(weights):
        sheet.write(sums[unit], form, *chain(*zip(row, inputs, strict=True)), *layer.bias_of(unit))
    if sums != activations:
        activate(sheet, spec.activation, sums, activations)
    for output, activation, carried in zip(outputs, activations, skipped, strict=False):
        sheet.write(output, total(2), activation, carried)
    return layer


@cache
def weighted_sum(inputs: int, bias: bool) -> Form:
    return Form.written(
        2 * inputs + bias, lambda *s: Add(*(s[2 * j] * s[2 * j + 1] for j in range(inputs)), *s[2 * inputs :])
    )
