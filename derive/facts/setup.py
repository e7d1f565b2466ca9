"""What the network and its training are like, whatever the numbers."""

from functools import cached_property
from typing import NamedTuple

from derive.equations.layers import Layer
from derive.equations.variable import Variable
from derive.facts.topic import Topic
from derive.values.derivation import Derivation

ON_SEQUENCES = ("rnn", "lstm", "gru", "attention")
WITH_MATRICES = ("dense", "rows", *ON_SEQUENCES)
SUMMING = ("conv", *WITH_MATRICES)


class Counts(NamedTuple):
    weights: int
    biases: int
    total: int


class Setup(Topic):
    def __init__(self, derivation: Derivation) -> None:
        super().__init__(derivation)
        config, layers, samples = self.config, self.network.layers, self.network.samples

        # The task
        self.is_batch = config.batch
        self.mixes_samples, self.separates_samples = config.mixes_samples, config.separates_samples
        self.averages_samples = len(samples) > 1 and config.reduction == "mean"
        self.has_targets = bool(samples[0].targets)
        self.has_several_outputs = len(samples[0].outputs) > 1
        self.is_exact = config.rounding == "exact"
        self.is_stepwise = config.rounding == "stepwise"

        # The layers
        self.is_deep = len(layers) > 1
        self.has_sequences = any(layer.kind in ON_SEQUENCES for layer in layers)
        self.has_weight_matrices = any(layer.kind in WITH_MATRICES for layer in layers)
        self.has_own_layers = any(map(self.is_own, layers))
        self.has_biases = any(layer.bias for layer in layers)
        self.has_several_parameters = len(self.network.parameters) > 1

        # The penalty. In a batch, it joins the gradients only once the samples are combined.
        self.has_penalty = bool(config.l2)
        self.has_penalty_path = self.has_penalty and not config.separates_samples
        self.has_layers = bool(self.config.layers)
        self.penalises_biases = any(parameter.is_bias for parameter in self.network.penalised)
        self.has_objective = self.has_penalty or bool(config.formulas)  # that is not simply the loss

        # The optimiser
        self.optimizer = config.optimizer.name
        self.has_memory = self.optimizer != "sgd"
        self.has_momentum = bool(config.optimizer.momentum)
        self.looks_ahead = config.optimizer.nesterov

    def is_own(self, layer: Layer) -> bool:
        """Whether the lecturer gave its formulas, so that it may have neither sums nor weights."""
        return layer.kind == "formulas"

    @property
    def names_a_delta(self) -> bool:
        return any(not self.is_own(layer) or layer.sums != layer.activations for layer in self.network.layers)

    @property
    def has_weighted_sums(self) -> bool:
        """Whether the book may speak of them. A layer of the lecturer's own need have none."""
        return bool(self.first_summing_layer) or not self.has_own_layers

    @property
    def takes_vectors(self) -> bool:
        return len(self.config.shapes[0]) == 1

    @property
    def has_channels(self) -> bool:
        return any(len(shape) > 2 for shape in self.config.shapes)

    @property
    def has_kernels_with_channels(self) -> bool:
        kernels = (layer.trained[0] for layer in self.network.layers if layer.kind == "conv")
        return any(len(weight.indices) == 4 for weight in kernels)

    @property
    def has_fixed_variables(self) -> bool:
        """In a formula graph."""
        return bool(self.network.layers[0].inputs)

    @property
    def builds_features(self) -> bool:
        """Without an activation, depth adds nothing."""
        return self.is_deep and any(layer.spec.activation != "identity" for layer in self.network.layers)

    @property
    def has_matrices(self) -> bool:
        """In a chain of single units there is no matrix form."""
        return not self.config.plain or any(shape[0] > 1 for shape in self.config.shapes)

    @property
    def shows_transposes(self) -> bool:
        return self.is_deep and self.has_matrices

    @property
    def first_summing_layer(self) -> Layer | None:
        """The first that takes weighted sums."""
        return next((layer for layer in self.network.layers if layer.kind in SUMMING), None)

    @property
    def one_of_each_type(self) -> list[Layer]:
        """In the order in which the types first come."""
        return list({layer.spec.type: layer for layer in self.network.layers}.values())

    @property
    def layers_sharing_a_bias(self) -> list[int]:
        return [layer.number for layer in self.network.layers if layer.shared_bias]

    @property
    def layers_with_frozen_biases(self) -> list[int]:
        return [layer.number for layer in self.network.layers if layer.biases and not layer.spec.train_bias]

    @property
    def widths(self) -> str:
        """Of the input and each layer, as in 2–3–1."""
        sizes = ["×".join(map(str, shape)) for shape in self.config.shapes]
        listed = sizes if len(sizes) <= 12 else [*sizes[:5], "…", *sizes[-5:]]
        return ("–" if self.config.plain else " → ").join(listed)

    @cached_property
    def parameter_counts(self) -> Counts:
        total = len(self.network.parameters)
        biases = sum(parameter.is_bias for parameter in self.network.parameters)
        return Counts(total - biases, biases, total)

    @property
    def trains_weights_and_biases(self) -> bool:
        return all(self.parameter_counts)

    @property
    def corner_weights(self) -> list[Variable]:
        """Those of a dense network that best show which index is which."""
        first, last = self.network.layers[0].weights, self.network.layers[-1].weights
        return list(dict.fromkeys([first[0][-1], first[-1][0], last[0][-1]]))

    def layer_before(self, weight: Variable) -> int:
        """0 is the input."""
        return weight.layer - 1

    def part_played(self, parameter: Variable) -> str:
        if parameter.name:
            return "parameter"
        if not parameter.is_bias:
            return "weight"
        return "output_bias" if parameter.layer == len(self.network.layers) else "bias"
