"""Verdicts on claimed values, and the slip behind a wrong one."""

from collections import ChainMap, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property

from gmpy2 import mpq

from derive.equations.form import total
from derive.equations.variable import Variable
from derive.homework.claims import FLOAT_DIGITS, Claim
from derive.homework.drift import Drift
from derive.homework.slips import NAMES, NOUGHT, Slip, Slips
from derive.homework.spans import Span, paper, span
from derive.homework.work import Rule, Work
from derive.refusal import Refusal
from derive.values.arithmetic import Number
from derive.values.derivation import Derivation
from derive.values.rounding import as_ratio, rounded

VERDICTS = RIGHT, ROUNDING, FOLLOW_THROUGH, WRONG = "right", "rounding", "follow_through", "wrong"
TELLING_DIGITS = 9  # a slip that reproduces so many digits is no coincidence
TELLING_GAP = 100  # in the claim's last place: nearer to the truth, it may be rounding all the same


@dataclass(eq=False)
class Judgement:
    variable: Variable
    claim: Claim
    verdict: str = WRONG
    slip: Slip | None = None
    origin: Variable | None = None  # where the slip was made, if that was in working that is not shown
    repeated: bool = False  # The slip has shown in an earlier answer too.


class Judge:
    """What is the same for everybody who works one set of numbers."""

    def __init__(self, derivation: Derivation) -> None:
        self.derivation, self.decimals = derivation, derivation.config.decimals
        self.slips, self.drift = Slips(derivation), Drift(derivation)
        self.rules = {v: Rule(e.form.expr, e.operands) for v, e in derivation.equations.items()}
        self.givens = {v: span(value) for v, value in (derivation.givens | self.slips.constants).items()}
        self.honest = cache(lambda to_zero=True: Work(self.rules, self.givens, self.drift, to_zero))
        self.slipped = cache(lambda slip: self.honest().but(self.slips.all[slip]))

    def __call__(self, claims: Sequence[tuple[Variable, Claim]]) -> list[Judgement]:
        judgements = [Judgement(variable, claim) for variable, claim in claims]
        _Script(self, [one for one in judgements if one.claim.value is not None]).mark()
        return judgements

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

    def allowed(self, variable: Variable, to_zero: bool = True) -> Span:
        """What honest rounding can give."""
        if worked := self.honest(to_zero).result(variable):
            return worked
        value = self.derivation[variable]
        if variable in self.givens:
            return span(value)
        # After many steps there are no equations to follow, only the runs with and without rounding.
        ends: list[Number] = [value, self._other_run.get(variable, value)]
        return paper(self.decimals, to_zero, False).rounded(Span(min(ends), value, max(ends)))

    def pitfalls(self, asked: Sequence[Variable]) -> dict[Variable, list[tuple[Slip, Span]]]:
        """What each slip makes of each answer, when the other answers are right."""
        work = Work(self.rules, self.givens | {v: self.allowed(v) for v in asked}, self.drift)
        slipped = {slip: work.but(rules) for slip, rules in self.slips.all.items()}
        found = {}
        for v in asked:
            own = {slip: work.but({v: rule}) for slip, rule in self.slips.in_result(v, self.rules[v])}
            results = ((slip, one.result(v)) for slip, one in (*slipped.items(), *own.items()))
            found[v] = [(slip, r) for slip, r in results if r and r is not work.result(v)]
        return found

    @cached_property
    def _other_run(self) -> dict[Variable, Number]:
        with suppress(Refusal):
            return self.derivation.rounded_otherwise().values
        return {}


class _Script:
    """One person's answers, followed in the order of working."""

    def __init__(self, judge: Judge, judgements: list[Judgement]) -> None:
        self.judge = judge
        place = defaultdict(int, {variable: i for i, variable in enumerate(judge.rules, 1)})
        self.readings = {
            one: judge.reading(one.claim) for one in sorted(judgements, key=lambda one: place[one.variable])
        }
        self.judgements, self.known = judgements, dict(judge.givens)
        self._unwritten: dict[Variable, Span] = {}  # what each wrong answer should have been
        self.rules = judge.rules | dict(self._detours({one.variable for one in judgements}))
        self._own = cache(lambda to_zero: Work(self.rules, self.known, judge.drift, to_zero))
        self._agreement = cache(self._accounts_for)
        self._slipped = cache(lambda slip, work: work.but(judge.slips.all[slip]))

    def _detours(self, claimed: set[Variable]) -> Iterator[tuple[Variable, Rule]]:
        """Whoever writes down an error or a path's share goes on from it, though the equations do not."""
        equations, shares = self.judge.derivation.equations, defaultdict(list)
        errors: dict[Variable, Variable] = {}
        by_error = self.judge.derivation.config.loss in ("half_squared", "squared", "mse", "mae")
        for variable, equation in equations.items():
            if variable.role == "share":
                shares[variable._replace(role="gradient", of=variable.of[:2])].append(variable)
            elif claimed.intersection(shares.get(variable, ())):
                yield variable, Rule(total(len(shares[variable])).expr, tuple(shares[variable]))
            elif variable.role == "error":
                if by_error and variable in claimed:
                    errors[equation.operands[0]] = variable
            elif errors and (targets := [v for v in equation.operands if v.role == "y"]):
                swaps = {v: errors[v] for v in equation.operands if v in errors}
                met = {equations[error].operands[1] for error in swaps.values()}
                swaps |= {target: NOUGHT for target in targets if target in met}
                yield variable, Rule(equation.form.expr, tuple(swaps.get(v, v) for v in equation.operands))

    def mark(self) -> None:
        for one, reading in self.readings.items():
            own = self._work(one).result(one.variable)
            one.verdict = self._verdict(one, own)
            if one.verdict == WRONG and (mended := self._past_miscopy(one)):
                one.verdict, own = FOLLOW_THROUGH, mended
            elif one.verdict == WRONG and own:
                self._unwritten[one.variable] = own
            self.known[one.variable] = _carried(reading, own)
        seen: set[Slip] = set()
        for one in self.judgements:
            fitting = self._fitting(one) if one.verdict == WRONG else {}
            if not fitting and one.verdict in (WRONG, ROUNDING):
                fitting = self._telling(one)
            if fitting:
                one.verdict, one.slip = WRONG, self._likeliest(one, fitting, seen)
                alike = {slip for slip in fitting if slip.name == one.slip.name}
                one.origin = self._origin(one.variable, alike)
                one.repeated = bool(alike & seen)
                seen |= alike

    def _to_zero(self, one: Judgement) -> bool:
        """Whoever answers 3.2e-5 has not been rounding small values to 0."""
        return not 0 < abs(self.readings[one].exact) < self.judge.unit / 2

    def _work(self, one: Judgement) -> Work:
        return self._own(self._to_zero(one))

    def _verdict(self, one: Judgement, own: Span | None) -> str:
        reading = self.readings[one]
        if self.judge.is_right(one.variable, reading):
            return RIGHT
        if reading.meets(self.judge.allowed(one.variable, self._to_zero(one))):
            return ROUNDING
        return FOLLOW_THROUGH if own and reading.meets(own) else WRONG

    def _past_miscopy(self, one: Judgement) -> Span | None:
        """A student may copy a result out wrongly, and go on with the one on their paper."""
        if one.variable in self.rules:
            used = {v for step in self._unseen(one.variable) for v in self.rules[step].operands}
            if mended := {v: self._unwritten[v] for v in used & self._unwritten.keys()}:
                work = Work(self.rules, ChainMap(mended, self.known), self.judge.drift, self._to_zero(one))
                return self._fit(one, work)
        return None

    def _fit(self, one: Judgement, work: Work) -> Span | None:
        """What `work` gives, if that takes in the answer."""
        result = work.result(one.variable)
        return result if result and result.meets(self.readings[one]) else None

    def _fitting(self, one: Judgement) -> dict[Slip, Span]:
        """The slips that give this answer from the student's own earlier ones."""
        variable, work, slips = one.variable, self._work(one), self.judge.slips
        if variable not in self.rules:
            return {}
        unseen = self._unseen(variable)
        tried = {s: self._slipped(s, work) for s, rules in slips.all.items() if rules.keys() & unseen}
        tried |= {
            s: work.but({variable: rule}) for s, rule in slips.in_result(variable, self.rules[variable])
        }
        return {slip: result for slip, slipped in tried.items() if (result := self._fit(one, slipped))}

    def _unseen(self, variable: Variable) -> set[Variable]:
        """A quantity, and the working behind it that was not handed in."""
        found, stack = {variable}, [variable]
        while stack:
            fresh = {v for v in self.rules[stack.pop()].operands if v not in self.known} - found
            found |= fresh
            stack += fresh
        return found

    def _origin(self, variable: Variable, slips: set[Slip]) -> Variable | None:
        unseen, changes = self._unseen(variable), self.judge.slips.all
        places = [{v.whole for v in unseen if v in changes.get(slip, [variable])} for slip in slips]
        single = {place for wholes in places if len(wholes) == 1 for place in wholes}
        return single.pop() if len(single) == 1 and variable.whole not in single else None

    def _telling(self, one: Judgement) -> dict[Slip, Span]:
        """A long figure can match a slip to its last digit, whatever the other figures say."""
        judge, reading = self.judge, self.readings[one]
        gap = abs(reading.exact - judge.derivation[one.variable]) / (reading.high - reading.low)
        if one.variable not in self.rules or one.claim.digits < TELLING_DIGITS or gap < TELLING_GAP:
            return {}
        results = ((slip, judge.slipped(slip).result(one.variable)) for slip in judge.slips.all)
        return {slip: result for slip, result in results if result and reading.meets(span(result.exact))}

    def _likeliest(self, one: Judgement, fitting: dict[Slip, Span], seen: set[Slip]) -> Slip:
        """By the wrong answers that it accounts for, then by habit, closeness, and how specific it is."""
        habits = {slip.name for slip in seen}

        def likelihood(slip: Slip) -> tuple[int, bool, bool, int]:
            outright = self.readings[one].meets(span(fitting[slip].exact))
            return self._agreement(slip), slip.name in habits, outright, -NAMES.index(slip.name)

        return (
            max(fitting, key=likelihood) if len({slip.name for slip in fitting}) > 1 else next(iter(fitting))
        )

    def _accounts_for(self, slip: Slip) -> int:
        """How many wrong answers it accounts for."""
        if slip not in self.judge.slips.all:
            return 1
        wrong = (one for one in self.readings if one.verdict == WRONG)
        return sum(bool(self._fit(one, self._slipped(slip, self._work(one)))) for one in wrong)


def _carried(reading: Span, own: Span | None) -> Span:
    """What a student went on with: the answer as written, or the longer number that it was rounded from."""
    if not own or not own.meets(reading):
        return reading.widened((reading.low - reading.high) / 20)  # short of the halves, which round away
    low, high = max(own.low, reading.low), min(own.high, reading.high)
    return Span(min(low, reading.exact), reading.exact, max(high, reading.exact))
