"""The seeded numbers at which formulas are compared; and, where lengths are letters, other sizes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import cycle, islice
from math import prod
from random import Random

from gmpy2 import mpq

from derive.arrays.expression import Named
from derive.arrays.nested import Nested, Shape, nested
from derive.arrays.sizes import Misfit, letter_of
from derive.config.array_formulas import BadFormula
from derive.config.model import PARAMETER_KEYS, Config
from derive.equations.expansion import entries_of
from derive.equations.network import Network
from derive.equations.variable import Variable
from derive.homework.formula_questions.names import Names
from derive.values.arithmetic import Number, Undefined
from derive.values.arrays import ArrayValues
from derive.values.derivation import givens
from derive.values.program import Program, Values

TELLING, SILENT = 12, 2  # points at which the gradient is not 0, and at which it is
MOST_DRAWS = 200
OTHER_SIZES = 2
LONGEST = 4  # that the shortest length is, at those

Distributions = Mapping[str, tuple[int, ...]]  # arrays that sum to 1, by name, with the axes along which


class Points:
    """For one set of sizes."""

    def __init__(self, names: Names, lengths: dict[str, int], distributions: Distributions) -> None:
        self.names, self.lengths, self._distributions = names, lengths, distributions
        self._network = network = names.network
        self._program, self._givens = Program([*network.forward, *network.backward]), givens(network)
        sample = network.samples[0]
        self._varied = list(dict.fromkeys([*network.parameters, *sample.inputs, *sample.targets]))
        self._point, self.of = cache(self._drawn), cache(self._of)

    def _of(self, subject: Named) -> list[ArrayValues]:
        """Behind units that are off, a gradient is 0, and so are most wrong formulas for it."""
        telling, silent = list[ArrayValues](), list[ArrayValues]()
        for point in filter(None, map(self._point, range(MOST_DRAWS))):
            (telling if any(point.read(subject.gradient)) else silent).append(point)
            if len(telling) == TELLING:
                break
        return telling + silent[: SILENT if telling else TELLING]

    def _drawn(self, draw: int) -> ArrayValues | None:
        """Most have either sign. The others are for logarithms and roots, and near the lecturer's own."""
        chance = Random(draw).random

        def number(own: Number) -> Number:
            size = mpq(100 + int(800 * chance()), 1000)
            if draw % 6 == 0 and own:
                return own * (size + mpq(1, 2))
            return size if draw % 6 == 3 or chance() < 0.5 else -size

        values = self._givens | {variable: number(self._givens[variable]) for variable in self._varied}
        for name, axes in self._distributions.items():
            values |= self._summing_to_one(values, self.names.arrays[name], axes)
        try:
            return ArrayValues(values | self._program.lossless(values), self._network.samples[0])
        except Undefined:
            return None

    def _summing_to_one(self, values: Values, array: Named, axes: tuple[int, ...]) -> Values:
        lines = defaultdict[tuple[int, ...], list[Variable]](list)
        for entry in entries_of(array, self._network.samples[0].number):
            lines[tuple(index for axis, index in enumerate(entry.indices) if axis not in axes)].append(entry)
        totals = ((line, sum(abs(values[entry]) for entry in line)) for line in lines.values())
        return {entry: abs(values[entry]) / total for line, total in totals for entry in line}


def at_each_size(names: Names, distributions: Distributions) -> Iterator[Points]:
    """First at the lecturer's. A length that is given as a number stays as it is."""
    yield Points(names, names.letters, distributions)
    least = min(max(2, min(names.letters.values(), default=2)), LONGEST)
    for turn in range(1, OTHER_SIZES + 1) if names.letters else ():
        # Any two of nine letters differ in one turn or the other.
        steps = ((place + turn * (1 + place // 3)) % 3 for place in range(len(names.letters)))
        lengths = {letter: least + step for letter, step in zip(names.letters, steps, strict=True)}
        with suppress(BadFormula, Misfit):  # A formula may pick an entry that a shorter array lacks.
            yield Points(Names(Network(_resized(names.network, lengths))), lengths, distributions)


def _resized(network: Network, lengths: Mapping[str, int]) -> Config:
    config = replace(network.config, detail="full", letters={})

    def shape_of(array: Named) -> Shape:
        return tuple(
            sum(lengths[letter] for letter in letter_of(size).split("+")) if letter_of(size) else int(size)
            for size in array.shape
        )

    def filled(array: Named) -> Nested:
        own = cycle(network.givens[entry] for entry in entries_of(array))
        numbers = list(islice(own, prod(shape_of(array))))
        return nested(numbers, shape_of(array)) if array.rank else numbers[0]

    if config.formulas:
        return replace(config, variables={array.name: filled(array) for array in network.given_arrays})
    layers = []
    for layer, stage in zip(config.layers, network.stages, strict=True):
        arrays = {key: filled(array) for key, array in stage.parameters.items()}
        changes = (
            {"parameters": arrays} if layer.parameters else {PARAMETER_KEYS[k]: arrays[k] for k in arrays}
        )
        layers.append(replace(layer, **changes))
    shapes = tuple(map(shape_of, [network.stages[0].x, *(stage.outputs for stage in network.stages)]))
    inputs, targets = (
        tuple(tuple(islice(cycle(row), prod(shape))) for row in rows)
        for rows, shape in ((config.input, shapes[0]), (config.target, shapes[-1]))
    )
    return replace(config, layers=tuple(layers), shapes=shapes, input=inputs, target=targets)
