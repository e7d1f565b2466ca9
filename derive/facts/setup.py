"""What the network and its training are like, whatever the numbers."""

from functools import cached_property

from derive.equations.layers import Layer
from derive.facts.topic import Topic

ON_SEQUENCES = ("rnn", "attention")
WITH_MATRICES = ("dense", "rows", *ON_SEQUENCES)
SUMMING = ("conv", *WITH_MATRICES)


class Setup(Topic):
    @property
    def is_exact(self) -> bool:
        """Whether rounding is only for print, and never carried on."""
        return self.config.rounding == "exact"

    @property
    def has_penalty_path(self) -> bool:
        """Whether a layer's gradients take in the penalty. In a batch, it waits for the samples' sum."""
        return bool(self.config.l2) and not self.config.batch

    @property
    def has_sequences(self) -> bool:
        return any(layer.kind in ON_SEQUENCES for layer in self.network.layers)

    @property
    def has_weight_matrices(self) -> bool:
        return any(layer.kind in WITH_MATRICES for layer in self.network.layers)

    @property
    def first_summing_layer(self) -> Layer | None:
        """The first that takes weighted sums."""
        return next((layer for layer in self.network.layers if layer.kind in SUMMING), None)

    @cached_property
    def one_of_each_type(self) -> list[Layer]:
        """In the order in which the types first come."""
        return list({layer.spec.type: layer for layer in self.network.layers}.values())
