"""The gradients against finite differences, which use the forward pass alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import NamedTuple

from gmpy2 import mpq

from derive.equations.network import Network
from derive.equations.variable import Variable
from derive.values.arithmetic import Arithmetic, Number, Undefined, precisely
from derive.values.program import Program, Values
from derive.values.rounding import decimal_string

EACH_UP_TO = 100  # parameters, when there are few samples
EACH_UP_TO_WORK = 1_000  # parameters × samples
DIRECTIONS = 4
FINE, FINER = 40, 400  # the nudge is 10 to minus this
AGREEMENT = 20  # significant digits

Direction = dict[Variable, int]


class WrongGradient(Exception):
    pass


class Comparison(NamedTuple):
    parameter: Variable | None  # None for a direction through all of them
    derived: Number
    measured: Number
    sides: tuple[Number, Number] | None  # on a kink: the slopes to its left and right


@dataclass
class Check:
    comparisons: list[Comparison]
    power: int

    @property
    def by_direction(self) -> bool:
        return self.comparisons[0].parameter is None

    @property
    def kinks(self) -> list[Comparison]:
        return [comparison for comparison in self.comparisons if comparison.sides]


class _SameSide(Arithmetic):
    """Replays the first run's comparisons, so that a nudge never crosses a kink."""

    def __init__(self) -> None:
        self.decisions: list[int] = []
        self.replay: Iterator[int] | None = None

    def compare(self, left: Number, right: Number) -> int:
        if self.replay:
            return next(self.replay)
        self.decisions.append(super().compare(left, right))
        return self.decisions[-1]


def verify(network: Network, values: Values) -> Check:
    """Raises WrongGradient unless the unrounded `values` pass."""
    try:
        return precisely(partial(_verify, network, values, FINE), 16 * FINE)
    except (WrongGradient, Undefined):  # Beside numbers such as 1e-50, the first nudge is no small one.
        return precisely(partial(_verify, network, values, FINER), 16 * FINER)


def _verify(network: Network, values: Values, power: int) -> Check:
    step = mpq(1, 10**power)
    same_side = _SameSide()
    held = Program(network.forward, same_side)
    start = [values[variable] for variable in held.inputs]
    loss = held.place[network.objective]

    def rise(program: Program, direction: Direction, nudge: Number) -> Number:
        inputs = start.copy()
        for parameter, size in direction.items():
            if parameter in program.place:  # A formula graph may not use one.
                inputs[program.place[parameter]] += size * nudge
        same_side.replay = iter(same_side.decisions)
        return (program.once(inputs)[loss] - base) / nudge

    base = held.once(start)[loss]
    free = Program(network.forward) if 0 in same_side.decisions else None
    floor = (1 + abs(base) + max(abs(values[network.gradient(p)]) for p in network.parameters)) / 10**FINE
    comparisons = []
    for direction in _directions(network):
        derived = sum(size * values[network.gradient(parameter)] for parameter, size in direction.items())
        tolerance = abs(derived) / 10**AGREEMENT + floor
        measured = (rise(held, direction, step) + rise(held, direction, -step)) / 2
        parameter = next(iter(direction)) if len(direction) == 1 else None
        if abs(measured - derived) > tolerance:
            what = network.gradient(parameter).id if parameter else "the gradient along a random direction"
            raise WrongGradient(
                f"{what} is derived as {decimal_string(derived)}, but finite differences give "
                f"{decimal_string(measured)}"
            )
        sides = (rise(free, direction, -step), rise(free, direction, step)) if free else ()
        on_kink = any(abs(side - derived) > tolerance * 10**10 for side in sides)
        comparisons.append(Comparison(parameter, derived, measured, sides if sides and on_kink else None))
    return Check(comparisons, power)


def _directions(network: Network) -> list[Direction]:
    parameters = network.parameters
    if len(parameters) <= min(EACH_UP_TO, max(DIRECTIONS, EACH_UP_TO_WORK // len(network.samples))):
        return [{parameter: 1} for parameter in parameters]
    draw = Random(0)
    # Sizes differ, so that two swapped gradients can't hide each other.
    return [{p: 2 * int(draw.random() * 1000) - 999 for p in parameters} for _ in range(DIRECTIONS)]
