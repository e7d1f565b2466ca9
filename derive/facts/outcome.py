"""What the update did."""

from collections.abc import Callable
from functools import cache, cached_property

from derive.equations.variable import LR, Variable, state
from derive.facts.topic import Topic
from derive.values.arithmetic import Number
from derive.values.rounding import as_ratio

FEWEST_POINTS, MOST_POINTS = 10, 40
CURVE_WORK = 400_000  # operands: each point of the curve costs an update and a forward pass
REACHES = (1.25, 2, 4, 6, 8, 10, 15, 20, 50, 100)  # multiples of the learning rate


class Outcome(Topic):
    @cached_property
    def moved(self) -> list[Variable]:
        """A value counts as moved by its gradient, since a change may be below its last digit."""
        measure = (lambda p: state("change", p)) if self.derivation.settle else self.gradient
        return [parameter for parameter in self.network.parameters if self.derivation[measure(parameter)]]

    @cached_property
    def moves(self) -> dict[str, int]:
        down = sum(self.derivation[self.gradient(parameter)] > 0 for parameter in self.moved)
        return {
            "up": len(self.moved) - down,
            "down": down,
            "still": len(self.network.parameters) - len(self.moved),
        }

    @cached_property
    def kind(self) -> str:
        before, after = self.value(self.objective), self.value(self.objective.after())
        return "fell" if after < before else "rose" if after > before else "level" if self.moved else "still"

    @cached_property
    def change(self) -> Number | None:
        """As a part of the loss before, where that means something."""
        before, after = self.value(self.objective), self.value(self.objective.after())
        return abs(after / before - 1) if before > 0 and after >= 0 and after != before else None

    def approach(self, error: Variable) -> str:
        before, after = self.value(error), self.value(error.after())
        if before == after:
            return "same"
        if not after:
            return "hit"
        return "overshot" if before * after < 0 else "closer" if abs(after) < abs(before) else "further"

    @cached_property
    def gentler(self) -> tuple[Number, Number] | None:
        """A tenth, hundredth, … of the learning rate with which the loss does fall, and that loss."""
        for power in range(1, 13):
            lr = self.value(LR) / 10**power
            loss = self.derivation.loss_after_step(lr)
            if loss is not None and as_ratio(loss) < self.value(self.objective):
                return lr, loss
        return None

    @cached_property
    def curve(self) -> list[tuple[Number, Number]]:
        """The loss after one step against the learning rate, far enough to show it turn, if it does."""
        lr, before = self.value(LR), self.value(self.objective)
        losses: dict[float, Number] = {}
        for reach in REACHES:
            losses[reach] = loss = self._loss_at(lr * int(4 * reach) / 4)
            if loss is None or loss >= before:
                break
        else:  # It never climbs back, so go only a little past its lowest point.
            lowest = REACHES.index(min(losses, key=losses.__getitem__))
            reach = REACHES[min(lowest + 2, len(REACHES) - 1)]
        points = max(FEWEST_POINTS, min(MOST_POINTS, CURVE_WORK // self._work))
        rates = {lr, *(lr * int(4 * reach) * i / (4 * points) for i in range(points + 1))}
        found = ((rate, self._loss_at(rate)) for rate in sorted(rates))
        return [(rate, as_ratio(loss)) for rate, loss in found if loss is not None]

    @cached_property
    def _work(self) -> int:
        return sum(len(equation.operands) for equation in (*self.network.forward, *self.network.update))

    @cached_property
    def _loss_at(self) -> Callable[[Number], Number | None]:
        return cache(self.derivation.loss_after_step)

    @cached_property
    def best(self) -> tuple[Number, Number] | None:
        """The lowest point plotted, if the curve rises again after it."""
        lowest = min(self.curve, key=lambda point: point[1])
        return lowest if lowest[0] and lowest[1] < self.curve[-1][1] else None

    @cached_property
    def adam_is_even(self) -> bool:
        """Whether each parameter that moved did so by the learning rate, to within 1%."""
        steps = [abs(self.value(state("change", parameter))) / self.value(LR) for parameter in self.moved]
        return self.config.optimizer.name == "adam" and len(steps) > 1 and all(0.99 < s < 1.01 for s in steps)

    @cached_property
    def rises(self) -> int:
        losses = self.derivation.training.losses
        return sum(losses[step + 1] > losses[step] for step in range(len(losses) - 1))

    @cached_property
    def milestones(self) -> list[int]:
        """The steps that the table of a long run lists."""
        last = self.derivation.training.steps
        marks = range(last) if last <= 12 else (m * 10**p for p in range(6) for m in (1, 2, 5))
        return sorted({0, last, *(step for step in marks if step < last)})
