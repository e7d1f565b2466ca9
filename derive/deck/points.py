"""The point that a worked line makes. A lecture works each point once, under a title that states it."""

from collections.abc import Hashable
from typing import NamedTuple

from derive.deck.quantities import Quantities, subject
from derive.equations.layers import Layer
from derive.equations.network import Network
from derive.equations.variable import DATA_LOSS, PENALTY, Variable

# A title for one of these speaks of two cases, so both are worked.
CONTRASTS = ("relu", "back_relu", "back_maxpool", "share")
# These give no results beside the line that is worked.
ASIDES = ("again", "slope", "shortcut", "m", "v", "mhat", "vhat", "velocity", "mean_square")


class Point(NamedTuple):
    name: str  # of its title in the language files
    variant: Hashable = None  # what makes it worth working again under the same title


def _stage_name(stage: str) -> str:
    return "gate_sum" if stage.endswith("_sum") else stage.removeprefix("batch_")


class Points:
    def __init__(self, network: Network, quantities: Quantities) -> None:
        self._network, self._equations = network, quantities.equations
        self._parameters = set(network.parameters)
        self._losses = {sample.loss for sample in network.samples}
        self._first = next((layer.number for layer in network.layers if layer.trained), 0)
        self._stages: dict[Variable, tuple[Layer, str]] = {}
        for layer in (layer for sample in network.samples for layer in sample.layers):
            # Where stages coincide, the earliest says how the number is worked.
            stages = {"h": layer.outputs, "a": layer.activations, "z": layer.sums, **layer.inner}
            self._stages |= {entry: (layer, role) for role, stage in stages.items() for entry in stage}

    def of(self, quantity: Variable) -> Point:
        about = subject(quantity)
        if quantity.role == "slope":
            return self._slope(quantity)
        if quantity.role in ("gradient", "share"):
            return self._backward(quantity, about)
        if quantity.of:  # the shortcut, or an optimiser's state
            return Point(quantity.role)
        if about in self._parameters:
            return Point("update" if self._network.config.optimizer.name == "sgd" else "update_by_state")
        if about.role in ("running_mean", "running_variance"):
            return Point("running")
        if quantity.step:
            return Point("objective_again" if about == self._network.objective else "again")
        if self._is_own(about):
            return Point("node", about.whole._replace(sample=0))
        return self._forward(about) if about in self._stages else self._closing(about)

    def _is_own(self, value: Variable) -> bool:
        """Whether one of the lecturer's formulas makes it, in a graph or in a layer."""
        layer, stage = self._stages.get(value, (None, ""))
        return bool(value.name or (layer and layer.kind == "formulas" and stage == "z"))

    def _is_combined(self, gradient: Variable) -> bool:
        return bool(self._network.config.separates_samples and not gradient.sample)

    def _closing(self, value: Variable) -> Point:
        if value in self._losses:
            return Point("loss")
        if value == self._network.data_loss:
            return Point("batch")
        return Point("objective" if value == self._network.objective else value.role)

    def _forward(self, value: Variable) -> Point:
        layer, stage = self._stages[value]
        if stage == "h":
            return Point("skip" if layer.skipped else "last_state")
        if stage == "a":
            return self._activation(layer)
        if stage != "z":
            return Point(_stage_name(stage))
        if layer.kind == "rnn":
            return Point("rnn" if value.indices[0] > 1 else "rnn_start")
        if layer.kind in ("layernorm", "batchnorm"):
            return Point("gain" if layer.parameters else "normal")
        if layer.kind == "attention":
            return Point("mix")
        return Point("prediction" if value.role == "yhat" and layer.kind == "dense" else layer.kind)

    def _activation(self, layer: Layer, prefix: str = "") -> Point:
        name = layer.spec.activation
        return Point(prefix + (name if name in ("relu", "softmax") else "activation"), name)

    def _slope(self, slope: Variable) -> Point:
        top = slope.of[0]
        if top in self._losses:
            return Point("loss_slope")
        if self._is_own(top):
            return Point("slope", slope.whole)
        layer, stage = self._stages[top]
        if stage == "attention" or (stage == "a" and layer.spec.activation == "softmax"):
            return Point("jacobian")
        return Point("slope", self._equations[slope].form.expr)

    def _backward(self, gradient: Variable, about: Variable) -> Point:
        equation = self._equations[gradient]
        if about.name and not self._is_combined(gradient):
            name = "back_node" if gradient.role == "gradient" else "share"
            return Point(name, about.whole._replace(sample=0))
        if about in self._parameters:
            return self._parameter(gradient, about)
        if about in (DATA_LOSS, PENALTY):
            return Point("seed")
        if about in self._losses:
            return Point("sample_seed")
        if set(equation.via) <= self._losses and equation.via:
            return Point("first_gradient")
        layer, stage = self._stages.get(about, (None, ""))
        inner = stage if layer and stage in layer.inner else ""
        if gradient.role == "share" or not equation.via:
            return Point("share" if equation.via else "meeting", inner)
        if inner:
            return Point(f"back_{_stage_name(inner)}")
        return self._through(about, equation.via) if equation.via[0] in self._stages else Point("")

    def _through(self, about: Variable, via: tuple[Variable, ...]) -> Point:
        """By the stage that the gradient comes back through."""
        layer, stage = self._stages[via[0]]
        if stage == "a":
            name, activation = self._activation(layer, "back_")
            return Point(name, (activation, layer.number == self._first))
        if stage == "h":
            return Point("back_skip" if layer.skipped else "back_last_state")
        if layer.kind == "rnn" and about in layer.activations:
            return Point("through_time")
        if layer.kind in ("conv", "maxpool", "avgpool", "flatten", "dropout"):
            return Point(f"back_{layer.kind}")
        return Point("back_paths" if len(via) > 1 else "back_path")

    def _parameter(self, gradient: Variable, parameter: Variable) -> Point:
        via = self._equations[gradient].via
        if self._is_combined(gradient):
            return Point("penalised" if PENALTY in via else "combine")
        is_first = parameter.layer == self._first
        if PENALTY in via:
            return Point("penalised", is_first)
        if parameter.is_bias:
            return Point("shared_bias" if len(via) > 1 else "bias", is_first)
        kind = self._network.layers[parameter.layer - 1].kind
        if kind in ("conv", "rnn"):
            return Point(f"{kind}_weight", (is_first, parameter.role))
        if kind != "dense" or self._network.config.mixes_samples:
            return Point("shared_weight", (is_first, kind))
        is_deep = is_first and any(layer.trained for layer in self._network.layers[self._first :])
        return Point("first_weight" if is_deep else "weight")
