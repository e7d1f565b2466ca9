"""What makes a variant unfair, and how the lecturer can cure it."""

from collections import Counter
from collections.abc import Iterator, Sequence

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


class Fairness:
    def __init__(self, model: Derivation, asked: Sequence[Variable]) -> None:
        self._model, self._asked, self._decimals = model, asked, model.config.decimals
        network = model.network
        self._losses = network.objective, network.objective.after()
        needed = needed_for([*asked, *self._losses], network.equations)
        self._program = Program(needed)
        self._switches = [e for e in needed if e.variable.of and e.form.expr.has(Piecewise, sign)]
        self._gradients = [model.equations[variable] for variable in asked if variable.role == "gradient"]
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

    def in_values(self, givens: Values) -> list[str]:
        """The faults that one quick pass shows."""
        try:
            return list(self._in_values(givens | self._program(givens)))
        except Undefined as error:
            return [f"{error}. Try smaller numbers."] * len(self._program.results)

    def _in_values(self, values: Values) -> Iterator[str]:
        off = self._units_off(values)
        for slopes in ((off - self._off) + (self._off - off)).elements():
            yield f"{slopes.of[0].id} does not have as many units off as in the config. Change which are."
        exact = hand_arithmetic(self._decimals, True, False)
        for variable, form, operands, *_ in self._switches:
            if exact.is_torn(form.expr, [span(values[v]).widened(2 * self._unit) for v in operands]):
                yield f"{variable.id} is on or beside a kink. Move the config's numbers away from it."
        for variable, _, operands, *_ in self._gradients:
            # The 0 behind a unit that is off is part of the lesson; one that comes by chance is not.
            by_chance = variable not in self._idle and all(values[v] for v in operands)
            if abs(values[variable]) < self._unit and (values[variable] or by_chance):
                yield f"{variable.id} is too small to print. {_MORE_PLACES}"
        before, after = (rounded(values[loss], self._decimals).value for loss in self._losses)
        if after >= before:
            yield f"the loss does not fall. Try {'a smaller' if after > before else 'another'} 'lr'."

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
        return small + loose or [
            f"the slip '{slip.name}' changes no answer by more than rounding can. "
            f"Raise 'decimals'{' or ' + repr('lr') if _shows_by_lr(slip) else ''}, or add to --ask."
            for slip in judge.slips.common
            if self._hides(judge, slip)
        ]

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


def _shows_by_lr(slip: Slip) -> bool:
    return slip.name == "updated_weights" or slip.way == "update"
