"""What one layer is like, whatever the numbers. A kind that is not named here gets the plainest answers."""

from derive.equations.layers import Layer
from derive.facts.topic import Topic
from derive.facts.units import SLOPES_BELOW_0
from derive.values.derivation import Derivation

ORDER_BACK = {"attention": ("value", "attention", "score", "query", "key")}
REPEATED_STAGES = {"attention": ("key", "value")}  # worked just as the stage before them is


class LayerFacts(Topic):
    def __init__(self, derivation: Derivation, layer: Layer) -> None:
        super().__init__(derivation)
        self._layer, spec, layers = layer, layer.spec, self.network.layers

        # Where it stands
        self.is_first = layer.number == 1
        self.is_last = layer.number == len(layers)
        self.previous = layer.number - 1
        self.is_first_of_kind = layer.number == self._alike[0]
        self.is_last_of_kind = layer.number == self._alike[-1]
        self.has_skip = bool(layer.skipped)
        self.shares_input_with_skip = any(other.spec.residual == self.previous for other in layers)

        # Its shape
        self.is_dense = layer.kind == "dense"
        self.runs_in_time = spec.is_recurrent
        self.has_gates = bool(spec.gates)
        self.starts_from_zero = not any((*spec.initial_state, *spec.initial_cell))
        self.keeps_last_state = spec.output == "last"
        self.has_rows = len(layer.sums[0].indices) > 1
        self.has_several_units = len(layer.sums) > 1
        self.has_two_units = len(layer.sums) == 2

        # Its parameters
        self.has_weights = "W" in layer.parameters
        self.has_bias = bool(layer.bias)
        self.has_own_biases = self.has_bias and not layer.shared_bias
        self.has_recurrent_bias = bool(layer.recurrent_bias)
        self.trains_biases = bool(layer.biases) and spec.train_bias
        self.trains_own_biases = self.trains_biases and not layer.shared_bias
        self.trains_shared_bias = self.trains_biases and layer.shared_bias

        # Its settings
        self.has_activation = spec.activation != "identity"
        self.has_softmax = spec.activation == "softmax"
        self.has_rectifier = spec.activation in SLOPES_BELOW_0
        self.is_padded = bool(spec.padding)
        self.has_own_scale = bool(spec.scale)
        self.is_causal = spec.causal
        self.masks = layer.masks
        self.guards_division = bool(spec.eps)

    @property
    def _alike(self) -> list[int]:
        """The layers that one explanation serves. Those given as formulas have nothing in common."""
        if self._layer.kind == "formulas":
            return [self._layer.number]
        return [other.number for other in self.network.layers if other.kind == self._layer.kind]

    @property
    def reads_channels(self) -> bool:
        """Whether its input is a grid with more than one channel."""
        *channels, _, _ = self._layer.inputs[-1].indices
        return any(count > 1 for count in channels)

    @property
    def has_later_steps(self) -> bool:
        return self._layer.steps > 1

    @property
    def has_penalty_path(self) -> bool:
        return not self.config.separates_samples and self._layer.trained[0] in self.network.penalised

    @property
    def has_extra_paths(self) -> bool:
        """Whether some parameter of a dense layer has more than the one path through its own unit."""
        return self.trains_shared_bias or self.has_penalty_path

    @property
    def stages_back(self) -> tuple[str, ...]:
        """The inner stages, in the order in which their gradients are worked."""
        return ORDER_BACK.get(self._layer.kind, tuple(reversed(self._layer.inner)))

    def repeats_working(self, role: str) -> bool:
        return role in REPEATED_STAGES.get(self._layer.kind, ())

    def divides_at(self, role: str) -> bool:
        """With no gain and no bias, a normalised entry has no stage of its own: it is the sum."""
        return role == ("normal" if self._layer.parameters else "z")

    def marks_masked(self, shows_matrix: bool) -> bool:
        return self.masks and shows_matrix
