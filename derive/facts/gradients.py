"""Which gradients stand out, and why."""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from derive.equations.layers import Layer
from derive.equations.network import Sample
from derive.equations.variable import PENALTY, Variable, Vector, share, slope
from derive.facts.topic import Topic
from derive.values.arithmetic import Number
from derive.values.program import compiled

FOLLOW_THE_ERROR = ("half_squared", "squared", "mse", "mae", "bce")  # their slope has the error's sign
TREND = 30  # the ratio between the first and last layers from which gradients are said to vanish or explode
DRIFT = 0.1  # a gradient that rounding has changed by more than this part no longer tells the slope


class Trend(NamedTuple):
    kind: str
    ratio: Number

    @property
    def fades(self) -> bool:
        return self.kind == "vanishing"

    @property
    def gathers(self) -> bool:
        return self.kind == "gathering"


def trend_of(sizes: list[Number], least: int = 1) -> Trend | None:
    """Whether sizes, given in forward order, shrink or grow at every step back, and `least`-fold in all."""
    for kind, rising in (("vanishing", sizes), ("exploding", sizes[::-1])):
        steady = len(rising) > 1 and all(0 < a < b for a, b in pairwise(rising))
        if steady and rising[-1] >= least * rising[0]:
            return Trend(kind, rising[-1] / rising[0])
    return None


class Gradients(Topic):
    @cached_property
    def sizes(self) -> dict[Variable, Number]:
        return {parameter: abs(self.value(self.gradient(parameter))) for parameter in self.network.parameters}

    def _leaders(self, parameters: Vector) -> list[Variable]:
        top = max((self.sizes[parameter] for parameter in parameters), default=0)
        return [parameter for parameter in parameters if top and self.sizes[parameter] == top]

    @cached_property
    def largest(self) -> list[Variable]:
        """Empty if every gradient is 0."""
        return self._leaders(self.network.parameters)

    @cached_property
    def largest_weights(self) -> list[Variable]:
        return self._leaders(tuple(p for p in self.network.parameters if not p.is_bias))

    @property
    def largest_is_tied(self) -> bool:
        return len(self.largest) > 1

    @property
    def largest_weight_is_tied(self) -> bool:
        return len(self.largest_weights) > 1

    @property
    def outdone_weights(self) -> list[Variable]:
        """Those that lead among the weights, where a bias has a larger gradient still."""
        leaders = set(self.largest)
        return [weight for weight in self.largest_weights if weight not in leaders and not weight.name]

    @property
    def some_stand_out(self) -> bool:
        return 0 < len(self.largest) < len(self.sizes)

    @cached_property
    def example(self) -> Variable:
        """The weight that explanations use: the steepest of those that the first sample moves."""
        weights = [p for p in self.network.parameters if not p.is_bias] or self.network.parameters
        first = self.network.samples[0]
        return max(weights, key=lambda p: (bool(self.derivation[first.gradient(p)]), self.sizes[p]))

    @cached_property
    def zeros(self) -> list[Variable]:
        """Exactly 0, and not merely rounded to it."""
        return [p for p, size in self.sizes.items() if not size and not self.unrounded(self.gradient(p))]

    @cached_property
    def rounded_away(self) -> list[Variable]:
        """0 only because stepwise rounding lost something on the way."""
        return [p for p, size in self.sizes.items() if not size and self.unrounded(self.gradient(p))]

    @property
    def only_some_are_zero(self) -> bool:
        return bool(self.largest and self.zeros)

    @property
    def only_some_are_rounded_away(self) -> bool:
        return bool(self.largest and self.rounded_away)

    @property
    def some_slope(self) -> bool:
        """Whether some gradient is not 0, or is 0 only by rounding."""
        return bool(self.largest or self.rounded_away)

    @property
    def checked_by_direction(self) -> bool:
        return self.derivation.check.by_direction

    @property
    def zeros_stay(self) -> bool:
        """Stepwise rounding moves even these, if they were given with more places than it keeps."""
        return all(self.value(p.after()) == self.value(p) for p in self.zeros)

    @cached_property
    def _on_kinks(self) -> set[Variable | None]:
        """None stands for a check along a direction, which does not say which parameter it was."""
        return {comparison.parameter for comparison in self.derivation.check.kinks}

    def response(self, parameter: Variable) -> str | None:
        """What raising a parameter a little does to the objective, if its gradient tells."""
        found, true = self.value(self.gradient(parameter)), self.unrounded(self.gradient(parameter))
        if self._on_kinks & {parameter, None}:
            return "kink"
        if not found:
            return "rounded_away" if true else "level"
        if abs(found - true) > DRIFT * abs(true) and not self.print_alike(found, true):
            return None
        return "lowers" if found < 0 else "raises"

    def tells_slope(self, parameter: Variable) -> bool:
        return self.response(parameter) in ("lowers", "raises")

    def bar(self, parameter: Variable) -> float:
        return float(self.sizes[parameter] / self.sizes[self.largest[0]]) if self.largest else 0.0

    def data_part(self, parameter: Variable) -> Variable | None:
        """The gradient without the penalty. None for a parameter that no sample reaches."""
        if self.config.separates_samples:
            return self.gradient(parameter, self.network.data_loss)
        if parameter not in self._penalised:
            return self.gradient(parameter)
        via = self.derivation.equations[self.gradient(parameter)].via[0]
        return None if via == PENALTY else share(parameter, via)

    def penalty_part(self, parameter: Variable) -> Variable | None:
        if parameter not in self._penalised:
            return None
        return share(parameter, PENALTY) if self.data_part(parameter) else self.gradient(parameter)

    @cached_property
    def _penalised(self) -> set[Variable]:
        return set(self.network.penalised)

    @cached_property
    def penalty_only(self) -> list[Variable]:
        parts = {parameter: self.data_part(parameter) for parameter in self.network.penalised}
        return [p for p, part in parts.items() if self.sizes[p] and not (part and self.derivation[part])]

    @cached_property
    def against(self) -> list[Variable]:
        """With one error, the gradients whose sign is not the error's."""
        errors = [error for sample in self.network.samples for error in sample.errors]
        if len(errors) != 1 or self.config.l2 or self.config.loss not in FOLLOW_THE_ERROR:
            return []
        return [
            p
            for p in self.network.parameters
            if self.derivation[self.gradient(p)] * self.derivation[errors[0]] < 0
        ]

    def remark(self, parameter: Variable) -> str | None:
        if not self.largest or len(self.sizes) == 1:
            return None
        if not self.sizes[parameter]:
            return "rounded_away" if self.unrounded(self.gradient(parameter)) else self._why_zero(parameter)
        if parameter in self._on_kinks:
            return "convention"
        return self._notable.get(parameter)

    @cached_property
    def _notable(self) -> dict[Variable, str]:
        rising = ("against", "largest_weights", "largest", "penalty_only")
        return {parameter: kind for kind in rising for parameter in getattr(self, kind)}

    def _why_zero(self, parameter: Variable) -> str | None:
        layer = self.network.layers[parameter.layer - 1]
        if self.config.batch or layer.kind != "dense" or (parameter.role == "b" and layer.shared_bias):
            return None
        unit = parameter.indices[0] - 1
        z = layer.sums[unit]
        if layer.spec.activation == "relu" and self.derivation[z] <= 0:
            return "off" if self.derivation[z] else "kink"
        if parameter.role == "W" and not self.derivation[layer.inputs[parameter.indices[1] - 1]]:
            return "silent"
        return None if self.derivation[self.gradient(z)] else "unreached"

    def blocked(self, sample: Sample, layer: Layer) -> list[Variable]:
        """The parameters that a ReLU's slope of 0 cuts off from this sample's loss."""
        if layer.spec.activation != "relu":
            return []
        shut = [not self.derivation[slope(a, z)] for a, z in zip(layer.activations, layer.sums, strict=True)]
        own = layer.trained[: len(layer.weights) * len(layer.inputs)] if layer.shared_bias else layer.trained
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
        weights = ([p for p in layer.trained if not p.is_bias] for layer in self.network.layers)
        return [max(group, key=self.sizes.__getitem__) for group in weights if group]

    @cached_property
    def trend(self) -> Trend | None:
        """A weight's gradient is δ times an input, so depth is the cause only if δ has the trend too."""
        if not len(self.by_layer) == len(self.network.layers) >= 3:
            return None
        weights = trend_of([self.sizes[weight] for weight in self.by_layer], TREND)
        return weights if weights and self.delta_trend and self.delta_trend.kind == weights.kind else None

    @cached_property
    def delta_trend(self) -> Trend | None:
        """Of each layer's largest δ, in any sample."""
        samples = self.network.samples
        peaks = [
            max(abs(self.value(sample.gradient(z))) for sample in samples for z in sample.layers[i].sums)
            for i in range(len(self.network.layers))
        ]
        return trend_of(peaks, TREND)
