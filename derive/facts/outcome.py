"""What the update did."""

from functools import cached_property
from itertools import pairwise

from derive.equations.variable import L2, LR, Variable, state
from derive.facts.rates import Rates
from derive.facts.topic import Topic
from derive.values.arithmetic import Number
from derive.values.derivation import Derivation
from derive.values.rounding import as_ratio

MANY_TIMES = 10  # a change of this many times the loss is no longer given as a percentage


def _direction(before: Number, after: Number) -> str:
    return "fell" if after < before else "rose" if after > before else "level"


class Outcome(Topic):
    def __init__(self, derivation: Derivation, rates: Rates) -> None:
        super().__init__(derivation)
        self._rates = rates
        self._before, self._after = self.value(self.objective), self.value(self.objective.after())

    def _movement(self, parameter: Variable) -> Number:
        """Only its sign counts. A true change may be below the last digit, so the gradient tells."""
        if self.derivation.rounder:
            return self.derivation[state("change", parameter)]
        return -self.derivation[self.gradient(parameter)]

    @cached_property
    def moved(self) -> list[Variable]:
        return [parameter for parameter in self.network.parameters if self._movement(parameter)]

    @cached_property
    def moves(self) -> dict[str, int]:
        down = sum(self._movement(parameter) < 0 for parameter in self.moved)
        return {
            "up": len(self.moved) - down,
            "down": down,
            "still": len(self.network.parameters) - len(self.moved),
        }

    @property
    def common_direction(self) -> str | None:
        """`up` or `down`, if every parameter went that way."""
        return next((way for way in ("up", "down") if self.moves[way] == len(self.network.parameters)), None)

    @property
    def kind(self) -> str:
        direction = _direction(self._before, self._after)
        return "still" if direction == "level" and not self.moved else direction

    @property
    def unrounded_kind(self) -> str:
        return _direction(self.unrounded(self.objective), self.unrounded(self.objective.after()))

    def shows(self, steps: int = 1) -> bool:
        """Whether the objective after so many updates is printed differently from the first."""
        return not self.print_alike(self._before, self.value(self.objective.after(steps)))

    @property
    def difference(self) -> Number:
        return abs(self._after - self._before)

    @property
    def change(self) -> Number | None:
        """As a part of the loss before, where that means something."""
        if self._before > 0 and self._after >= 0 and 0 < self.difference < MANY_TIMES * self._before:
            return self.difference / self._before
        return None

    @property
    def cause(self) -> str | None:
        """Why the step did not do as it should, where a rerun shows why."""
        if self.unrounded_kind not in (self.kind, "level"):
            return "rounding"
        if self.kind in ("fell", "still"):
            return None
        if self._rates.gentler:
            return "too_long"
        on_kink = self.derivation.check.kinks and not self.derivation.rounder
        return "kink" if self.kind == "rose" and on_kink else None

    def _approach(self, error: Variable) -> str:
        before, after = self.value(error), self.value(error.after())
        if before == after:
            return "same"
        if not after:
            return "rounded" if self.unrounded(error.after()) else "hit"
        if before * after < 0:
            return "mirrored" if after == -before else "overshot"
        return "further" if abs(after) > abs(before) else "up" if before < 0 else "down"

    @property
    def approach(self) -> str | None:
        """Where there is one prediction, how it moved with respect to its target."""
        errors = self.network.samples[0].errors
        return self._approach(errors[0]) if len(errors) == 1 and not self.config.batch else None

    @property
    def decay(self) -> Number:
        """What the penalty alone multiplies a parameter by at each step."""
        return 1 - self.value(LR) * self.value(L2)

    @property
    def decay_is_gentle(self) -> bool:
        return bool(self.decay > 0)

    @cached_property
    def adam_is_even(self) -> bool:
        """Whether each parameter that moved did so by the learning rate, to within 1%."""
        steps = [abs(self.value(state("change", parameter))) / self.value(LR) for parameter in self.moved]
        return self.config.optimizer.name == "adam" and len(steps) > 1 and all(0.99 < s < 1.01 for s in steps)

    @cached_property
    def rises(self) -> int:
        steps = pairwise(self.derivation.training.losses)
        return sum(after > before and as_ratio(after) > as_ratio(before) for before, after in steps)

    @property
    def diverged(self) -> bool:
        return self.derivation.training.diverged

    @property
    def was_cut_short(self) -> bool:
        return self.derivation.training.steps < self.config.steps

    @property
    def only_fell(self) -> bool:
        return not self.rises and as_ratio(self.derivation.training.losses[-1]) < self._before

    @cached_property
    def milestones(self) -> list[int]:
        """The steps that the table of a long run lists."""
        last = self.derivation.training.steps
        marks = range(last) if last <= 12 else (m * 10**p for p in range(6) for m in (1, 2, 5))
        return sorted({0, last, *(step for step in marks if step < last)})
