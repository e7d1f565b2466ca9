"""The judge of one set of numbers: what is right, what rounding allows, and each paper's verdicts."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property

from gmpy2 import mpq

from derive.equations.variable import Variable
from derive.homework.claims import FLOAT_DIGITS, Claim
from derive.homework.diagnosis import Diagnosis
from derive.homework.drift import Drift
from derive.homework.effort import Effort
from derive.homework.places import places_kept, with_few_places
from derive.homework.script import FOLLOW_THROUGH, RIGHT, ROUNDING, VERDICTS, WRONG, Judgement, Script
from derive.homework.slips import Slips
from derive.homework.spans import Span, hand_arithmetic, span
from derive.homework.work import Rule, Work
from derive.refusal import Refusal
from derive.values.arithmetic import Number
from derive.values.derivation import Derivation
from derive.values.rounding import as_ratio, rounded

__all__ = ["FOLLOW_THROUGH", "RIGHT", "ROUNDING", "VERDICTS", "WRONG", "Judge", "Judgement"]

# Rounding excuses no more than the larger of these.
LOOSE_SHARE = mpq(1, 10)  # of the value
LOOSE_UNITS = 10  # of the last place
LIKELY = mpq(4, 7)  # of rounding's reach, which is about seven standard deviations


class Judge:
    """What is the same for everybody who works one set of numbers."""

    def __init__(self, derivation: Derivation, decimals: int | None = None) -> None:
        self.derivation = derivation
        self.decimals = derivation.config.decimals if decimals is None else decimals
        self.slips, self.drift = Slips(derivation), Drift(derivation, self.decimals)
        self.rules = {v: Rule(e.form.expr, e.operands) for v, e in derivation.equations.items()}
        self.givens = {v: span(value) for v, value in (derivation.givens | self.slips.constants).items()}
        self.honest = cache(lambda to_zero=True: Work(self.rules, self.givens, self.drift, to_zero))
        self.slipped = cache(lambda slip: self.honest().but(self.slips.all[slip]))
        self._coarser = cache(lambda places: Judge(derivation, places))

    def __call__(self, claims: Sequence[tuple[Variable, Claim]]) -> list[Judgement]:
        script = self._marked(claims)
        places = places_kept(script)
        if places < self.decimals:
            return with_few_places(script, self._coarser(places)._marked(claims))
        return script.judgements

    def _marked(self, claims: Sequence[tuple[Variable, Claim]]) -> Script:
        script = Script(self, claims)
        if any(one.verdict != RIGHT for one in script.readings):
            diagnosis = Diagnosis(script)
            diagnosis.name_slips()
            Effort(script, diagnosis).withhold()
        return script

    def reading(self, claim: Claim) -> Span:
        """The values that round to a claim. Missing places count as zeros."""
        value, half = mpq(claim.value), mpq(1, 2 * 10 ** max(claim.places, self.decimals))
        noise = abs(value) / 10 ** (FLOAT_DIGITS - 2)  # in the last digits of a figure from a program
        return span(value).widened(max(half, noise) if claim.digits >= FLOAT_DIGITS else half)

    def is_right(self, variable: Variable, reading: Span) -> bool:
        shown = self.derivation[variable]
        if reading.exact == rounded(shown, self.decimals).value and reading.high - reading.low == self.unit:
            return True
        true = as_ratio(self.derivation.unrounded.get(variable, shown))
        # A half rounds away from zero.
        return bool(reading.low <= true < reading.high if true > 0 else reading.low < true <= reading.high)

    @cached_property
    def unit(self) -> Number:
        return mpq(1, 10**self.decimals)

    @cached_property
    def entries(self) -> dict[Variable, list[Variable]]:
        """Of each vector or matrix that is worked out."""
        entries = defaultdict(list)
        for variable in self.rules:
            entries[variable.whole].append(variable)
        return entries

    def leeway(self, value: Number) -> Number:
        return max(LOOSE_UNITS * self.unit, LOOSE_SHARE * abs(value))

    def tightened(self, worked: Span) -> Span:
        """Where rounding could give almost anything, it still excuses only a near miss."""
        if worked.high - worked.low <= LOOSE_UNITS * self.unit:
            return worked
        exact, leeway = worked.exact, self.leeway(worked.exact)
        return Span(max(worked.low, exact - leeway), exact, min(worked.high, exact + leeway))

    def is_loose(self, variable: Variable) -> bool:
        """Whether honest rounding is likely enough to stray past what is excused."""
        reach = self.reachable(variable)
        furthest = max(reach.high - reach.exact, reach.exact - reach.low)
        return bool(LIKELY * furthest > self.leeway(reach.exact))

    def allowed(self, variable: Variable, to_zero: bool = True) -> Span:
        """What passes as rounding."""
        if variable in self.rules:
            return self.tightened(self.reachable(variable, to_zero))
        return self.reachable(variable, to_zero)

    def reachable(self, variable: Variable, to_zero: bool = True) -> Span:
        """What honest rounding can give."""
        if worked := self.honest(to_zero).result(variable):
            return worked
        value = self.derivation[variable]
        if variable in self.givens:
            return span(value)
        # After many steps there are no equations to follow, only the runs with and without rounding.
        ends: list[Number] = [value, self._other_run.get(variable, value)]
        return hand_arithmetic(self.decimals, to_zero, False).rounded(Span(min(ends), value, max(ends)))

    @cached_property
    def _other_run(self) -> dict[Variable, Number]:
        with suppress(Refusal):
            return self.derivation.rounded_otherwise().values
        return {}
