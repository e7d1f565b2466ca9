"""Which gradients stand out, and why."""

from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple

from derive.equations.layers import Layer
from derive.equations.network import Sample
from derive.equations.variable import PENALTY, Variable, Vector, gradient, share, slope
from derive.facts.topic import Topic
from derive.values.arithmetic import Number
from derive.values.program import compiled

TREND = 30  # the ratio between the first and last layers from which gradients are said to vanish or explode


class Trend(NamedTuple):
    kind: str
    ratio: Number


class Gradients(Topic):
    @cached_property
    def sizes(self) -> dict[Variable, Number]:
        return {parameter: abs(self.value(gradient(parameter))) for parameter in self.network.parameters}

    def _leaders(self, parameters: Vector) -> list[Variable]:
        top = max(self.sizes[parameter] for parameter in parameters)
        return [parameter for parameter in parameters if top and self.sizes[parameter] == top]

    @cached_property
    def largest(self) -> list[Variable]:
        """Empty if every gradient is 0."""
        return self._leaders(self.network.parameters)

    @cached_property
    def largest_weights(self) -> list[Variable]:
        return self._leaders(tuple(p for p in self.network.parameters if p.role == "W"))

    @cached_property
    def example(self) -> Variable:
        """The weight that explanations use."""
        return (self.largest_weights or self.network.parameters)[0]

    @cached_property
    def zeros(self) -> list[Variable]:
        return [parameter for parameter, size in self.sizes.items() if not size]

    def bar(self, parameter: Variable) -> float:
        return float(self.sizes[parameter] / self.sizes[self.largest[0]]) if self.largest else 0.0

    def data_part(self, parameter: Variable) -> Variable:
        """The gradient without the penalty."""
        if self.config.batch:
            return gradient(parameter, self.network.data_loss)
        sums = self.network.layers[parameter.layer - 1].sums
        return share(parameter, sums[0]) if parameter in self._penalised else gradient(parameter)

    def penalty_part(self, parameter: Variable) -> Variable | None:
        return share(parameter, PENALTY) if parameter in self._penalised else None

    @cached_property
    def _penalised(self) -> set[Variable]:
        return set(self.network.penalised)

    @cached_property
    def penalty_only(self) -> list[Variable]:
        return [p for p in self.network.penalised if self.sizes[p] and not self.derivation[self.data_part(p)]]

    @cached_property
    def against(self) -> list[Variable]:
        """With one error, the gradients whose sign is not the error's."""
        errors = [error for sample in self.network.samples for error in sample.errors]
        if len(errors) != 1 or self.config.l2 or self.config.loss == "cross_entropy":
            return []
        return [
            p
            for p in self.network.parameters
            if self.derivation[gradient(p)] * self.derivation[errors[0]] < 0
        ]

    def remark(self, parameter: Variable) -> str | None:
        if not self.largest:
            return None
        if not self.sizes[parameter]:
            return self._why_zero(parameter)
        return self._notable.get(parameter)

    @cached_property
    def _notable(self) -> dict[Variable, str]:
        rising = ("against", "largest_weights", "largest", "penalty_only")
        return {parameter: kind for kind in rising for parameter in getattr(self, kind)}

    def _why_zero(self, parameter: Variable) -> str | None:
        layer, unit = self.network.layers[parameter.layer - 1], parameter.indices[0] - 1
        if self.config.batch or (parameter.role == "b" and layer.spec.shared_bias):
            return None
        z = layer.sums[unit]
        if layer.spec.activation == "relu" and self.derivation[z] <= 0:
            return "off" if self.derivation[z] else "kink"
        if parameter.role == "W" and not self.derivation[layer.inputs[parameter.indices[1] - 1]]:
            return "silent"
        return None if self.derivation[gradient(z)] else "unreached"

    def blocked(self, sample: Sample, layer: Layer) -> list[Variable]:
        """The parameters that a ReLU's slope of 0 cuts off from this sample's loss."""
        if layer.spec.activation != "relu":
            return []
        shut = [not self.derivation[slope(a, z)] for a, z in zip(layer.activations, layer.sums, strict=True)]
        own = (
            layer.trained[: len(layer.weights) * len(layer.inputs)]
            if layer.spec.shared_bias
            else layer.trained
        )
        return [parameter for parameter in own if shut[parameter.indices[0] - 1]]

    def opposed(self, gradients: list[Variable], kind: str) -> list[Variable]:
        """Those whose paths pull opposite ways, and cancel `partly` or `wholly`."""
        return [
            g for g in gradients if self._has_both_signs(g) and bool(self.derivation[g]) == (kind == "partly")
        ]

    def _has_both_signs(self, variable: Variable) -> bool:
        _, form, operands, *_ = self.derivation.equations[variable]
        values = list(map(self.value, operands))
        terms = [compiled(term)(values) for term in form.expr.args] if form.expr.is_Add else []
        return any(term > 0 for term in terms) and any(term < 0 for term in terms)

    @cached_property
    def by_layer(self) -> list[Variable]:
        """Each layer's weight with the largest gradient."""
        return [max(chain(*layer.weights), key=self.sizes.__getitem__) for layer in self.network.layers]

    @cached_property
    def trend(self) -> Trend | None:
        sizes = [self.sizes[weight] for weight in self.by_layer]
        if len(sizes) >= 3 and all(sizes):
            for kind, rising in (("vanishing", sizes), ("exploding", sizes[::-1])):
                if all(a < b for a, b in pairwise(rising)) and rising[-1] >= TREND * rising[0]:
                    return Trend(kind, rising[-1] / rising[0])
        return None
