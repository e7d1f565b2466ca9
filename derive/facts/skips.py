"""What the skip connections carry, and what happens without them."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from gmpy2 import mpq

from derive.equations.layers import Layer
from derive.equations.network import Network, Sample
from derive.equations.variable import LOSS, Variable, Vector
from derive.facts.topic import Topic
from derive.values.arithmetic import Number, Undefined
from derive.values.derivation import givens
from derive.values.program import Program, Values
from derive.values.rounding import as_ratio

ALMOST = 0.1  # a factor this close to 1 leaves a gradient almost alone
DESCRIBED = 4  # skips that get a sentence each


class Part(NamedTuple):
    """How much of an output came by the skip."""

    kind: str  # `all`, `some` or `none`; `opposed` if the two parts differ in sign, `empty` if both are 0
    size: Number = mpq(0)


class Effect(NamedTuple):
    """One gradient, in this network and in a rerun without its skips."""

    gradient: Variable
    without: Number
    factor: Number | None
    kind: str


class Skips(Topic):
    @cached_property
    def ends(self) -> list[Layer]:
        return [layer for layer in self.network.layers if layer.skipped]

    @cached_property
    def sources(self) -> list[Layer]:
        """The layers that a skip starts from. The input is not one: nothing before it is trained."""
        return [
            layer for layer in self.network.layers if any(end.skipped == layer.outputs for end in self.ends)
        ]

    @property
    def described(self) -> list[Layer]:
        return self.ends[:DESCRIBED]

    def carried(self, layer: Layer, output: Variable) -> Part:
        unit = layer.outputs.index(output)
        own = self.value(layer.activations[unit - len(layer.outputs)])
        skipped = self.value(layer.skipped[unit])
        if own * skipped < 0:
            return Part("opposed")
        if not skipped:
            return Part("none" if own else "empty")
        return Part("some" if own else "all", skipped / (own + skipped))

    def shares(self, gradient: Variable) -> Vector:
        """Where paths meet, the share of each route."""
        operands = self.derivation.equations[gradient].operands
        return operands if operands and operands[0].role == "share" else ()

    def portions(self, gradient: Variable) -> list[Number]:
        """The shares as parts of 1, if they all have one sign."""
        shares = [self.value(share) for share in self.shares(gradient)]
        one_sign = all(share >= 0 for share in shares) or all(share <= 0 for share in shares)
        return [share / sum(shares) for share in shares] if one_sign and sum(shares) else []

    def bypassed(self, sample: Sample, layer: Layer) -> list[int]:
        """Units that are off, whose output's gradient the skip still carries back to an earlier layer."""
        return self._off_with_gradient(sample, layer, layer.outputs) if layer.spec.residual else []

    def stopped(self, sample: Sample, layer: Layer) -> list[int]:
        """Units that are off, where a gradient that a skip delivered goes no further."""
        if layer.skipped:  # It goes on by this layer's own skip.
            return []
        ends = [end for end in sample.layers if end.skipped == layer.outputs]
        return sorted({unit for end in ends for unit in self._off_with_gradient(sample, layer, end.outputs)})

    def _off_with_gradient(self, sample: Sample, layer: Layer, outputs: Vector) -> list[int]:
        pairs = zip(layer.sums, outputs, strict=True) if layer.spec.activation == "relu" else ()
        values = self.derivation
        return [i for i, (z, h) in enumerate(pairs, 1) if values[z] < 0 and values[sample.gradient(h)]]

    @cached_property
    def rerun(self) -> Values | None:
        """The same weights and input, with every skip taken out."""
        layers = tuple(replace(layer, residual=None) for layer in self.config.layers)
        plain = Network(replace(self.config, layers=layers))
        try:
            return Program([*plain.forward, *plain.backward])(
                givens(plain), self.derivation.stepwise_rounder(plain)
            )
        except Undefined:
            return None

    @property
    def rerun_differs_from_shares(self) -> bool:
        """Taking a skip out changes the forward pass too, unless it carries only zeros."""
        if not self.sources:
            return False
        layers = (layer for sample in self.network.samples for layer in sample.layers)
        return any(self.derivation[entry] for layer in layers for entry in layer.skipped)

    @property
    def loss_without(self) -> Number:
        return self.rerun and self.rerun[LOSS]

    def effect(self, output: Variable) -> Effect:
        assert self.rerun
        gradient = self.network.samples[0].gradient(output)
        now, without = self.value(gradient), as_ratio(self.rerun[gradient])
        factor = now / without if without else None
        if factor is None:
            kind = "created" if now else "same"
        elif factor <= 0:
            kind = "reversed" if factor else "erased"
        else:
            kind = "same" if factor == 1 else "almost" if abs(factor - 1) < ALMOST else "scaled"
        return Effect(gradient, self.rerun[gradient], factor, kind)
