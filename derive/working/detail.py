"""How much is worked in full. A larger network works a few representative units and tabulates the rest."""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import TypeVar

from derive.equations.layers import Layer
from derive.equations.variable import Vector, gradient
from derive.values.derivation import Derivation
from derive.working.calculator import Calculator, Operand

T = TypeVar("T")

ALL_UP_TO = 60  # parameters
SAMPLES_UP_TO = 2
UPDATE_LINES = 65
UNITS, WEIGHTS = 2, 2  # of each layer, and of each of those units
GRID = 16  # rows and columns of a weight matrix
TABLE_ROWS = 100  # of each layer, or of the samples


class Detail:
    def __init__(self, derivation: Derivation) -> None:
        self.derivation, network = derivation, derivation.network
        self._asked = derivation.config.detail == "full"
        few = self._asked or len(network.samples) <= SAMPLES_UP_TO
        self.samples = network.samples if few else network.samples[:1]
        self._small = self._asked or len(network.parameters) <= ALL_UP_TO
        self._all_updates = self._asked or sum(map(len, network.updated.values())) <= UPDATE_LINES
        self.units = cache(self._units)
        self.some_units = any(len(self.units(layer)) < len(layer.sums) for layer in network.layers)
        self.some_parameters = any(self.parameters(layer) != layer.trained for layer in network.layers)
        self.some_updates = any(self.updates(layer) != layer.trained for layer in network.layers)

    def _units(self, layer: Layer) -> list[int]:
        """The first sample's largest and smallest sums, so both sides of a ReLU show."""
        sums = self.derivation.network.layers[layer.number - 1].sums
        if self._small or len(sums) <= UNITS:
            return list(range(len(sums)))
        ranked = sorted(range(len(sums)), key=lambda unit: self.derivation[sums[unit]])
        return sorted([ranked[0], ranked[-1]])

    def of(self, layer: Layer, stage: Vector) -> Vector:
        return tuple(stage[unit] for unit in self.units(layer))

    def parameters(self, layer: Layer) -> Vector:
        if self._small:
            return layer.trained
        units = self.units(layer)
        biases = dict.fromkeys(b for unit in units for b in layer.bias_of(unit) if layer.spec.train_bias)
        return (*(weight for unit in units for weight in layer.weights[unit][:WEIGHTS]), *biases)

    def updates(self, layer: Layer) -> Vector:
        if self._all_updates:
            return layer.trained
        worked = self.parameters(layer)
        one_line = len(self.derivation.network.updated[worked[0]]) == 1
        return worked if one_line else (max(worked, key=lambda p: abs(self.derivation[gradient(p)])),)

    def grid_is_cut(self, layer: Layer) -> bool:
        return not self._asked and max(len(layer.sums), len(layer.inputs)) > GRID

    def grid_units(self, layer: Layer) -> range:
        return range(len(layer.sums))[: None if self._asked else GRID]

    def grid_columns(self, layer: Layer) -> list[list[int | None]]:
        """The inputs that each of a weight matrix's tables has a column for. None is the bias."""
        columns: list[int | None] = [*range(len(layer.inputs))[: None if self._asked else GRID]]
        columns += [None] * bool(layer.bias)
        across = max(2, min(9, 66 // (self._longest(layer) + 2)))
        return [columns[start : start + across] for start in range(0, len(columns), across)]

    def _longest(self, layer: Layer) -> int:
        """Characters in the longest number of a layer's grid."""
        calculator = Calculator(self.derivation.config.decimals)
        rows = (layer.weights[unit][: None if self._asked else GRID] for unit in self.grid_units(layer))
        texts = (calculator.numeral(Operand(self.derivation[v], True)).text for v in chain(*rows, layer.bias))
        return max(len(text) + 2 * ("e" in text) for text in texts)

    def listed(self, rows: Sequence[T]) -> Sequence[T]:
        """The rows that a table has room for. The JSON holds all of them."""
        return rows if self._asked else rows[:TABLE_ROWS]
