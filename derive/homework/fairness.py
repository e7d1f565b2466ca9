"""What makes a variant unfair, and how the lecturer can cure it; and what a fair one still can't show."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gmpy2 import mpq
from sympy import Piecewise, sign

from derive.equations.variable import Variable
from derive.homework.judge import Judge
from derive.homework.slips import Slip
from derive.homework.spans import hand_arithmetic, span
from derive.values.arithmetic import Undefined
from derive.values.derivation import Derivation
from derive.values.program import Program, Values, needed_for
from derive.values.rounding import rounded

_MORE_PLACES = "Raise 'decimals', or leave it out of --ask."


class Blind(NamedTuple):
    """Mistakes that would change an answer, but by no more than rounding can."""

    updates: tuple[str, ...] = ()  # the ids of new values that the old one would pass for
    slips: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        return len(self.updates) + len(self.slips)


class Fairness:
    def __init__(self, model: Derivation, asked: Sequence[Variable], visible_updates: bool = True) -> None:
        self._model, self._asked, self._decimals = model, asked, model.config.decimals
        network = model.network
        self._losses = network.objective, network.objective.after()
        needed = needed_for([*asked, *self._losses], network.equations)
        self._program = Program(needed)
        self._switches = [e for e in needed if e.variable.of and e.form.expr.has(Piecewise, sign)]
        self._gradients = [model.equations[variable] for variable in asked if variable.role == "gradient"]
        parameters = set(network.parameters) if visible_updates else ()
        self._updates = [v for v in asked if v.step and v._replace(step=0) in parameters]
        self._unit = mpq(1, 10**self._decimals)
        self._idle = self._always_zero()
        self._off = self._units_off(model.unrounded)

    def _always_zero(self) -> set[Variable]:
        """Gradients that stay 0 when every number is nudged, as that of a softmax over one score does."""
        nudged = {v: n + mpq(i * i % 101, 10**6) for i, (v, n) in enumerate(self._model.givens.items(), 1)}
        try:
            return {variable for variable, value in self._program(nudged).items() if not value}
        except Undefined:
            return set()

    def in_values(self, givens: Values) -> tuple[list[str], int]:
        """The faults that one quick pass shows, and how many of the asked updates are too small to print."""
        try:
            values = givens | self._program(givens)
        except Undefined as error:
            return [f"{error}. Try smaller numbers."] * len(self._program.results), 0
        changes = (abs(values[new] - values[new.after(-1)]) for new in self._updates)
        return list(self._in_values(values)), sum(0 < change < self._unit for change in changes)

    def _in_values(self, values: Values) -> Iterator[str]:
        off = self._units_off(values)
        for slopes in ((off - self._off) + (self._off - off)).elements():
            yield f"{slopes.of[0].id} does not have as many units off as in the config. Change which are."
        yield from self.at_kinks(values)
        for variable, _, operands, *_ in self._gradients:
            # The 0 behind a unit that is off is part of the lesson; one that comes by chance is not.
            by_chance = variable not in self._idle and all(values[v] for v in operands)
            if abs(values[variable]) < self._unit and (values[variable] or by_chance):
                yield f"{variable.id} is too small to print. {_MORE_PLACES}"
        before, after = (rounded(values[loss], self._decimals).value for loss in self._losses)
        if after >= before:
            yield f"the loss does not fall. Try {'a smaller' if after > before else 'another'} 'lr'."

    def at_kinks(self, values: Values) -> Iterator[str]:
        exact = hand_arithmetic(self._decimals, True, False)
        for variable, form, operands, *_ in self._switches:
            if exact.is_torn(form.expr, [span(values[v]).widened(2 * self._unit) for v in operands]):
                yield f"{variable.id} is on or beside a kink. Move the config's numbers away from it."

    def _units_off(self, values: Values) -> Counter[Variable]:
        cases = (e.variable for e in self._switches if e.form.expr.has(Piecewise) and len(e.operands) == 1)
        return Counter(slope.whole for slope in cases if slope.role == "slope" and values[slope] != 1)

    def in_marking(self, judge: Judge) -> list[str]:
        """The faults that would let a wrong answer pass for rounding."""
        small = [
            f"{e.variable.id} may round to 0 on the way. {_MORE_PLACES}"
            for e in self._gradients
            if judge.derivation[e.variable] and judge.allowed(e.variable).meets(span(mpq(0)))
        ]
        loose = [
            f"rounding on the way can move {variable.id} too far to mark it. {_MORE_PLACES}"
            for variable in self._asked
            if judge.is_loose(variable)
        ]
        return small + loose

    def blind(self, judge: Judge) -> Blind:
        """A parameter whose gradient is exactly 0 is right to stay as it is."""
        values = judge.derivation
        updates = (
            new.id
            for new in self._updates
            if values[new] != values[new.after(-1)]
            and judge.allowed(new).meets(span(values[new.after(-1)]).widened(self._unit / 2))
        )
        return Blind(tuple(updates), tuple(s.name for s in judge.slips.common if self._hides(judge, s)))

    def _hides(self, judge: Judge, slip: Slip) -> bool:
        """A slip that changes nothing, as a lost slope of 1 does, is no slip here."""
        changes = False
        for variable in self._asked:
            true, slipped = judge.allowed(variable), judge.slipped(slip).result(variable)
            if slipped and slipped.exact != true.exact:
                if not slipped.widened(self._unit).meets(true):
                    return False
                changes = True
        return changes
