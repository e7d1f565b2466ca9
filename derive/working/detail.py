"""How much is worked in full. A larger network works a few representative units and tabulates the rest."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import groupby
from typing import TypeVar

from derive.equations.layers import Layer
from derive.equations.network import Sample
from derive.equations.variable import Variable, Vector, rows, share, slope
from derive.values.derivation import Derivation

T = TypeVar("T")

ALL_UP_TO = 60  # parameters
SAMPLES_UP_TO = 2
UPDATE_LINES = 65
UNITS, WEIGHTS = 2, 2  # of each layer, and of each of those units
# Other kinds of layer show every stage as a matrix, so they work all their entries only up to these counts.
ENTRIES = {"conv": 4, "maxpool": 4, "avgpool": 4, "rnn": 8, "lstm": 3, "gru": 3, "graph": 200}
PARAMETERS = {"rnn": 12, "graph": 60}
SLOPES = 3  # worked before one gradient
GRID = 16  # rows and columns of a weight matrix
TABLE_ROWS = 100  # of each layer, or of the samples


class Detail:
    def __init__(self, derivation: Derivation) -> None:
        self.derivation, network = derivation, derivation.network
        self._asked = derivation.config.detail == "full"
        few = self._asked or len(network.samples) <= SAMPLES_UP_TO
        few &= not derivation.config.mixes_samples  # Then the first one's working takes in the others.
        self.samples = network.samples if few else network.samples[:1]
        self._small = self._asked or len(network.parameters) <= ALL_UP_TO
        self._all_updates = self._asked or sum(map(len, network.updated.values())) <= UPDATE_LINES
        self.units = cache(self._units)
        dense = [layer for layer in network.layers if layer.kind == "dense"]
        self.some_units = any(len(self.units(layer)) < len(layer.sums) for layer in dense)
        self.some_parameters = any(self.parameters(layer) != layer.trained for layer in dense)
        self.some_updates = any(self.updates(layer) != layer.trained for layer in network.layers)

    def _units(self, layer: Layer) -> list[int]:
        """The first sample's largest and smallest sums, so both sides of a ReLU show."""
        sums = self.derivation.network.layers[layer.number - 1].sums
        if (
            self._asked
            or len(sums) <= ENTRIES.get(layer.kind, UNITS)
            or (self._small and layer.kind == "dense")
        ):
            return list(range(len(sums)))
        width = sums[-1].indices[-1]
        if layer.spec.is_recurrent:  # one unit, at the first two time steps and the last
            return sorted({0, min(width, len(sums) - width), len(sums) - width})
        if layer.kind in ("rows", "attention", "layernorm"):
            return list(range(len(sums) - width, len(sums)))[:UNITS]
        ranked = sorted(range(len(sums)), key=lambda unit: self.derivation[sums[unit]])
        # A grid's figures and its way back follow the last, and the largest is the least likely to be off.
        return sorted([ranked[0], ranked[-1]]) if layer.kind == "dense" else [ranked[0], ranked[-1]]

    def of(self, layer: Layer, stage: Vector) -> Vector:
        """A stage of another size than the sums is followed along its last row, as they are."""
        if self._asked or not stage:
            return stage
        if layer.kind == "graph":  # of each array, its first entries
            return tuple(
                entry for _, array in groupby(stage, lambda e: e.name) for entry in list(array)[:UNITS]
            )
        if stage[0].role in ("mean", "variance"):
            return stage[-1:]
        if len(stage) == len(layer.sums) and (layer.spec.is_recurrent or stage[0].role not in layer.inner):
            return tuple(stage[unit] for unit in self.units(layer))
        return rows(stage)[-1][:UNITS]

    def few(self, layer: Layer, stage: Vector) -> Vector:
        """On the way back, where one entry of a stage may take several lines."""
        entries = self.of(layer, stage)
        return entries if self._asked or layer.spec.is_recurrent or layer.kind == "graph" else entries[-1:]

    def jacobian(self, layer: Layer) -> list[Vector]:
        """Of a softmax: each output's slopes."""
        rows = (tuple(slope(layer.activations[unit], z) for z in layer.sums) for unit in self.units(layer))
        return [self.of(layer, row) for row in rows]

    def time_steps(self, layer: Layer, backward: bool = False) -> list[tuple[int, list[Variable]]]:
        """Each step that is followed, with the entries of each of its stages, in the order of working."""
        stages = [stage for stage in layer.stages if len(stage[0].indices) == 2]
        if layer.skipped and layer.spec.output == "all":
            stages.pop()
        steps: dict[int, list[Variable]] = defaultdict(list)
        for stage in reversed(stages) if backward else stages:
            for unit in self.units(layer):
                steps[stage[unit].indices[0]].append(stage[unit])
        return sorted(steps.items(), reverse=backward)

    def in_order(self, variables: Iterable[Variable]) -> list[Variable]:
        """As the forward pass works them, so that a state comes before the next time step's sums."""
        wanted = set(variables)
        return [e.variable for e in self.derivation.network.forward if e.variable in wanted]

    def signals(self, layer: Layer) -> Vector:
        """The inputs whose gradients are worked: in a window, the largest and one other."""
        if self._asked or layer.kind not in ("conv", "maxpool", "avgpool"):
            return layer.inputs if self._asked else rows(layer.inputs)[-1][:UNITS][-1:]
        inputs, result = set(layer.inputs), self.of(layer, layer.sums)[-1]
        window = [cell for cell in self.derivation.equations[result].operands if cell in inputs]
        return tuple(sorted(window or layer.inputs, key=lambda cell: -self.derivation[cell])[:UNITS])

    def leading_to(self, gradients: Iterable[Variable]) -> list[Variable]:
        """Each gradient, after the local derivatives and shares that it is made from."""
        equations, lines = self.derivation.equations, []
        for result in gradients:
            operands = equations[result].operands
            slopes = [v for v in operands if v.role == "slope" and not equations[v].form.is_constant]
            shares = self.leading_to(operand for operand in operands if operand.role == "share")
            lines += [*slopes[: None if self._asked else SLOPES], *shares, result]
        return lines

    def first_gradient(self, sample: Sample, output: Variable) -> Variable:
        """From the loss alone, though an output may feed later time steps too."""
        direct = share(output, sample.loss, sample.objective)
        return direct if direct in self.derivation.equations else sample.gradient(output)

    def _steepest(self, parameters: Iterable[Variable]) -> Variable:
        return max(parameters, key=lambda p: abs(self.derivation[self.derivation.network.gradient(p)]))

    def parameters(self, layer: Layer) -> Vector:
        long = layer.kind == "rnn" and len(layer.sums) > ENTRIES["rnn"]
        if (
            layer.kind != "dense"
            and not self._asked
            and len(layer.trained) > (0 if long else PARAMETERS.get(layer.kind, 0))
        ):
            return tuple(self._steepest(group) for _, group in groupby(layer.trained, lambda p: p.whole))
        if self._small or layer.kind != "dense":
            return layer.trained
        units = self.units(layer)
        biases = dict.fromkeys(b for unit in units for b in layer.bias_of(unit) if layer.spec.train_bias)
        return (*(weight for unit in units for weight in layer.weights[unit][:WEIGHTS]), *biases)

    def updates(self, layer: Layer) -> Vector:
        if self._all_updates or not layer.trained:
            return layer.trained
        worked = self.parameters(layer)
        one_line = len(self.derivation.network.updated[worked[0]]) == 1
        return worked if one_line else (self._steepest(worked),)

    def corner(self, table: Sequence[Sequence[T]]) -> list[Sequence[T]]:
        """As much of a large matrix as a table has room for."""
        height = 2 * GRID if 2 * len(table[0]) <= GRID else GRID
        return list(table) if self._asked else [row[:GRID] for row in table[:height]]

    def listed(self, table: Sequence[T]) -> Sequence[T]:
        """The rows that a table has room for. The JSON holds all of them."""
        return table if self._asked else table[:TABLE_ROWS]
