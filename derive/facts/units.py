"""Units that are off, on a kink, saturated or identical."""

from collections import defaultdict
from functools import cached_property

from derive.config.keys import ACTIVATIONS
from derive.equations.layers import Layer
from derive.equations.variable import Variable, slope
from derive.facts.topic import Topic

SLOPES_BELOW_0 = {"relu": 0, "leaky_relu": 0.01}
STEEPEST = {"sigmoid": 0.25, "tanh": 1}
SATURATED = 0.05  # of the steepest slope


class Units(Topic):
    @cached_property
    def activations(self) -> dict[str, Layer]:
        """Each activation in use, with the first layer that has it."""
        first: dict[str, Layer] = {}
        for layer in self.network.layers:
            if layer.spec.activation != "identity":
                first.setdefault(layer.spec.activation, layer)
        return first

    def is_own(self, activation: str) -> bool:
        """Whether it is the lecturer's formula, and not a name."""
        return activation not in ACTIVATIONS

    @property
    def has_own_activation(self) -> bool:
        return any(map(self.is_own, self.activations))

    def signs(self, layer: Layer) -> dict[str, list[int]]:
        """A rectifier's units, counted from 1, by the side of the kink that they are on."""
        sides: dict[str, list[int]] = {"on": [], "off": [], "kink": []}
        if layer.spec.activation in SLOPES_BELOW_0:
            for unit, z in enumerate(layer.sums, 1):
                sides[self._side(z)].append(unit)
        return sides

    def all_pass(self, layer: Layer) -> bool:
        """Whether a rectifier leaves every sum as it is."""
        return len(self.signs(layer)["on"]) == len(layer.sums)

    def off(self, layer: Layer) -> list[int]:
        """A leaky ReLU turns no unit off."""
        return self.signs(layer)["off"] if layer.spec.activation == "relu" else []

    def state(self, layer: Layer, unit: int) -> str | None:
        """Whether a ReLU's unit is `on`, `off` or on the `kink`."""
        return self._side(layer.sums[unit - 1]) if layer.spec.activation == "relu" else None

    def _side(self, z: Variable) -> str:
        value = self.derivation[z]
        return "on" if value > 0 else "off" if value < 0 else "kink"

    def slope_below_0(self, layer: Layer) -> float:
        return SLOPES_BELOW_0[layer.spec.activation]

    @property
    def on_kink(self) -> bool:
        """Whether some gradient is a convention, and so does not say what a nudge would do."""
        return bool(self.derivation.check.kinks)

    def saturated(self, layer: Layer) -> list[int]:
        if layer.spec.activation not in STEEPEST:
            return []
        flat = SATURATED * STEEPEST[layer.spec.activation]
        slopes = map(slope, layer.activations, layer.sums)
        return [i for i, s in enumerate(slopes, 1) if max(self.value(s), self.unrounded(s)) < flat]

    def loss_undoes_saturation(self, layer: Layer) -> bool:
        """Binary cross-entropy divides by the very slope that the last sigmoid multiplies by."""
        return layer.number == len(self.network.layers) and self.network.has_shortcut

    def switched(self, layer: Layer) -> list[int]:
        """The ReLU units that the update turned on or off."""
        sums = layer.sums if (layer.kind, layer.spec.activation) == ("dense", "relu") else ()
        return [
            i for i, z in enumerate(sums, 1) if (self.derivation[z] > 0) != (self.derivation[z.after()] > 0)
        ]

    def identical(self, layer: Layer) -> list[int]:
        """The first group of hidden units whose weights, biases and gradients are all the same."""
        if layer.skipped:  # A skip gives each unit something of its own.
            return []
        groups = defaultdict(list)
        hidden = layer.kind == "dense" and layer.number < len(self.network.layers)
        for unit, row in enumerate(layer.weights if hidden else ()):
            own = (*row, *layer.bias_of(unit))
            trained = own if layer.spec.train_bias else row
            groups[tuple(map(self.value, (*own, *map(self.gradient, trained))))].append(unit + 1)
        return next((units for units in groups.values() if len(units) > 1), [])

    def likeliest(self, layer: Layer) -> Variable | None:
        """The output to which softmax gives the most, if there is one."""
        if layer.spec.activation != "softmax":
            return None
        first, second, *_ = sorted(layer.activations, key=self.value, reverse=True)
        return first if self.value(first) > self.value(second) else None
