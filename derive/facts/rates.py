"""What the same update would do with other learning rates."""

from functools import cached_property
from typing import NamedTuple

from gmpy2 import sqrt

from derive.equations.variable import LR
from derive.facts.topic import Topic
from derive.values.arithmetic import Number
from derive.values.derivation import Derivation
from derive.values.rounding import as_ratio, significant

FEWEST_POINTS, MOST_POINTS = 10, 40
CURVE_WORK = 400_000  # operands: each point of the curve costs an update and a forward pass
REACHES = (1.25, 2, 4, 6, 8, 10, 15, 20, 50, 100)  # multiples of the learning rate
CLOSE = 1.02  # the ratio between neighbouring rates at which the lowest point counts as found


class Gentler(NamedTuple):
    rate: Number
    loss: Number
    shows: bool  # whether this loss is printed differently from the one before the step


class Rates(Topic):
    def __init__(self, derivation: Derivation) -> None:
        super().__init__(derivation)
        self._lr, self._before = self.value(LR), self.value(self.objective)
        self._tried: dict[Number, Number | None] = {}

    def _loss_at(self, rate: Number) -> Number | None:
        if rate not in self._tried:
            loss = self.derivation.loss_after_step(rate)
            self._tried[rate] = None if loss is None else as_ratio(loss)
        return self._tried[rate]

    @cached_property
    def gentler(self) -> Gentler | None:
        """Where our step did not lower the loss, a tenth, hundredth, … of the learning rate that does."""
        if self.value(self.objective.after()) < self._before:
            return None
        # Stepwise, even a rate of 0 rounds the parameters, and what that gains is not the step's doing.
        unmoved = self._loss_at(0 * self._lr)
        to_beat = self._before if unmoved is None else min(self._before, unmoved)
        for power in range(1, 13):
            rate = self._lr / 10**power
            loss = self._loss_at(rate)
            if loss is not None and loss < to_beat:
                return Gentler(rate, loss, not self.print_alike(loss, self._before))
        return None

    @cached_property
    def curve(self) -> list[tuple[Number, Number]]:
        """The loss after one step against the learning rate, with every rate that the text names."""
        work = sum(len(equation.operands) for equation in (*self.network.forward, *self.network.update))
        points = max(FEWEST_POINTS, min(MOST_POINTS, CURVE_WORK // work))
        end = self._end()
        rates = {self._lr, *(end * i / points for i in range(points + 1))}
        if self.gentler:
            rates.add(self.gentler.rate)
        for _ in range(points // 2):
            if not (closer := self._beside_lowest(self._points(rates))):
                break
            rates.add(closer)
        return self._points(rates)

    def _points(self, rates: set[Number]) -> list[tuple[Number, Number]]:
        return [(rate, loss) for rate in sorted(rates) if (loss := self._loss_at(rate)) is not None]

    def _end(self) -> Number:
        """A rate far enough out to show the curve turn, if it does."""
        ends = [self._lr * int(4 * reach) / 4 for reach in REACHES]
        losses = []
        for end in ends:
            loss = self._loss_at(end)
            if loss is None or loss >= self._before:
                return end
            losses.append(loss)
        # It never climbs back, so go only a little past its lowest point.
        return ends[min(losses.index(min(losses)) + 2, len(ends) - 1)]

    @staticmethod
    def _valley(points: list[tuple[Number, Number]]) -> int | None:
        """The place of the lowest point, if the curve falls to it and ends higher."""
        losses = [loss for _, loss in points]
        lowest = losses.index(min(losses))
        return lowest if lowest and losses[lowest] < losses[-1] else None

    def _beside_lowest(self, points: list[tuple[Number, Number]]) -> Number | None:
        """A rate in the wider of the two gaps beside the lowest point, until both are narrow."""
        if not (lowest := self._valley(points)):
            return None
        left, middle, right = (rate for rate, _ in points[lowest - 1 : lowest + 2])
        if not left:
            return middle / 2
        low, high = (left, middle) if middle / left > right / middle else (middle, right)
        return significant(sqrt(low * high), 3).value if high / low > CLOSE else None

    @cached_property
    def best(self) -> Number | None:
        """The rate at the lowest point plotted, if the curve has a valley and ours is not about there."""
        if not (lowest := self._valley(self.curve)):
            return None
        rate = self.curve[lowest][0]
        return None if significant(rate, 2) == significant(self._lr, 2) else rate

    @property
    def is_flat(self) -> bool:
        return not any(self.derivation[self.gradient(parameter)] for parameter in self.network.parameters)
