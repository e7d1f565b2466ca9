"""What the gated layers share: a state, and gates that read it and the input at each time step."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from derive.arrays.expression import Array, Function, Named, Time, named
from derive.arrays.products import weighted
from derive.config.kinds.stages import LayerMisfit, Stages
from derive.config.model import GATES


class Gated:
    def __init__(self, layer: Stages) -> None:
        layer.require((2,), "a sequence, with a row for each time step.")
        self.layer, self.letters = layer, GATES[layer.spec.type]
        self._length, self._units = layer.x.shape[0], layer.spec.units
        for gate, letter in self.letters.items():
            columns = layer.parameters["W" + letter].shape[1]
            if columns != layer.x.shape[1]:
                cause = f"'{gate}' has 'weights' with {columns} columns, but its input has a width of"
                raise LayerMisfit(gate, f"{cause} {layer.x.shape[1]}. Give each row {layer.x.shape[1]}.")
        shape = (self._length, self._units)
        layer.name_last_stages(shape, shape if layer.spec.output == "all" else shape[1:])
        self._first_state = self.start("first_state", "initial_state")

    def sequence(self, role: str) -> Named:
        return named(role, (self._length, self._units), self.layer.number)

    def start(self, role: str, key: str) -> Named:
        values = getattr(self.layer.spec, key) or (Fraction(0),) * self._units
        return self.layer.given(role, (self._units,), [values] * self.layer.samples)

    def steps(self) -> Iterator["TimeStep"]:
        for now, before in self.layer.time_steps():
            yield TimeStep(
                self, now, before, self.layer.activations.row(before) if before else self._first_state
            )

    def hand_on(self) -> None:
        states = self.layer.activations
        self.layer.hand_on(states if self.layer.spec.output == "all" else states.row(int(self._length)))


class TimeStep(NamedTuple):
    gated: Gated
    now: Time
    before: Time | None
    old_state: Named

    def stage(self, role: str, formula: Array) -> Named:
        return self.gated.layer.define(self.gated.sequence(role).row(self.now), formula)

    def _parameter(self, role: str, gate: str) -> Named:
        return self.gated.layer.parameters[role + self.gated.letters[gate]]

    def _biased(self, sums: Array, role: str, gate: str) -> Array:
        bias = self.gated.layer.parameters.get(role + self.gated.letters[gate])
        return sums + bias if bias else sums

    def from_state(self, gate: str, state: Array) -> Array:
        return self._biased(weighted(self._parameter("U", gate), state), "bh", gate)

    def gate(self, gate: str, activation: str, recalled: Array | None = None) -> Named:
        """`recalled` is what the old state adds to its sums, if that is not the usual."""
        from_input = weighted(self._parameter("W", gate), self.gated.layer.x.row(self.now))
        formula = self._biased(from_input + (recalled or self.from_state(gate, self.old_state)), "b", gate)
        sums = self.stage(f"{gate.removesuffix('_gate')}_sum", formula)
        return self.stage(gate, Function((sums,), activation))

    def finish(self, state: Array) -> None:
        self.gated.layer.define(self.gated.layer.activations.row(self.now), state)
