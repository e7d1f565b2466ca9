"""One person's answers, followed in the order of working."""

from __future__ import annotations

from collections import ChainMap, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from sympy import Add

from derive.equations.form import slot, total
from derive.equations.variable import Variable, state
from derive.homework.claims import Claim
from derive.homework.edits import NOUGHT, swapped
from derive.homework.slips import Slip
from derive.homework.spans import Span, span
from derive.homework.work import Rule, Rules, Work

if TYPE_CHECKING:
    from derive.homework.judge import Judge

VERDICTS = RIGHT, ROUNDING, FOLLOW_THROUGH, WRONG = "right", "rounding", "follow_through", "wrong"


@dataclass(eq=False)
class Judgement:
    variable: Variable
    claim: Claim
    verdict: str = WRONG
    slip: Slip | None = None
    origin: Variable | None = None  # where the slip was made, if that was in working that is not shown
    repeated: bool = False  # The slip has shown in an earlier answer too.
    no_work: bool = False  # It agrees with the earlier answers, but took no work, and so counts as wrong.

    @property
    def is_stray(self) -> bool:
        """Whether it is wrong, and nothing accounts for it."""
        return self.verdict == WRONG and not self.slip and not self.no_work

    def withhold(self) -> None:
        self.verdict, self.no_work = WRONG, True
        self.slip, self.origin, self.repeated = None, None, False


class Script:
    def __init__(self, judge: Judge, claims: Sequence[tuple[Variable, Claim]]) -> None:
        self.judge = judge
        self.judgements = [Judgement(variable, claim) for variable, claim in claims]
        numbers = [one for one in self.judgements if one.claim.value is not None]
        claimed = {one.variable for one in numbers}
        self._changes = dict(self._changes_in(claimed))
        self.rules = judge.rules | dict(self._detours(claimed))
        place = defaultdict[Variable, float](int, {variable: i for i, variable in enumerate(judge.rules, 1)})
        for new, change in self._changes.items():
            self.rules[change] = _as_change(new, judge.rules[new])
            self.rules[new] = Rule(total(2).expr, (new.after(-1), change))
            place[change] = place[new] - 0.5
        numbers.sort(key=lambda one: place[one.variable])
        self.readings = {one: judge.reading(one.claim) for one in numbers}
        self.known = dict(judge.givens)
        self.followed: dict[Judgement, Work] = {}  # the working by which an answer follows through
        self._unwritten: dict[Variable, Span] = {}  # what each wrong answer should have been
        self._own = cache(lambda to_zero: Work(self.rules, self.known, judge.drift, to_zero))
        self.unseen = cache(self._unseen)
        self._follow()

    def _changes_in(self, claimed: set[Variable]) -> Iterator[tuple[Variable, Variable]]:
        """Whoever writes down a parameter's change finds that first, and adds it to the old value."""
        for new in claimed & self.judge.rules.keys():
            if new.step and (change := state("change", new._replace(step=0)).after(new.step - 1)) in claimed:
                yield new, change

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
                yield variable, swapped(equation, swaps)

    def as_worked(self, changed: Rules) -> Rules:
        """A slip in an update is a slip in its change, for whoever finds that first."""
        moved = {c: _as_change(new, changed[new]) for new, c in self._changes.items() if new in changed}
        return {**changed, **moved} if moved else changed

    def _follow(self) -> None:
        for one, reading in self.readings.items():
            work = self.work(one)
            own = work.result(one.variable)
            if self.judge.is_right(one.variable, reading):
                one.verdict = RIGHT
            elif reading.meets(self.judge.allowed(one.variable, self._to_zero(one))):
                one.verdict = ROUNDING
            elif followed := work if self.fit(one, work) else self._past_miscopy(one):
                one.verdict, self.followed[one] = FOLLOW_THROUGH, followed
                own = followed.result(one.variable)
            elif own:
                self._unwritten[one.variable] = own
            self.known[one.variable] = _carried(reading, own, has_erred=bool(self._unwritten))

    def _to_zero(self, one: Judgement) -> bool:
        """Whoever answers 3.2e-5 has not been rounding small values to 0."""
        return one.claim.places <= self.judge.decimals or not (
            0 < abs(self.readings[one].exact) < self.judge.unit / 2
        )

    def work(self, one: Judgement) -> Work:
        """The right rules, with this person's earlier answers."""
        return self._own(self._to_zero(one))

    def _past_miscopy(self, one: Judgement) -> Work | None:
        """A student may copy a result out wrongly, and go on with the one on their paper."""
        if mended := {v: self._unwritten[v] for v in self.sources(one.variable) & self._unwritten.keys()}:
            work = Work(self.rules, ChainMap(mended, self.known), self.judge.drift, self._to_zero(one))
            return work if self.fit(one, work) else None
        return None

    def fit(self, one: Judgement, work: Work) -> Span | None:
        """What `work` gives, if that takes in the answer."""
        result, reading = work.result(one.variable), self.readings[one]
        if result and result.meets(reading) and (result := self.judge.tightened(result)).meets(reading):
            return result
        return None

    def _unseen(self, variable: Variable) -> set[Variable]:
        """A quantity, and the working behind it that was not handed in."""
        if variable not in self.rules:
            return set()
        found, stack = {variable}, [variable]
        while stack:
            fresh = {v for v in self.rules[stack.pop()].operands if v not in self.known} - found
            found |= fresh
            stack += fresh
        return found

    def sources(self, variable: Variable) -> set[Variable]:
        """The given numbers and earlier answers that it is worked from."""
        unseen = self.unseen(variable)
        return {v for step in unseen for v in self.rules[step].operands} - unseen


def _as_change(new: Variable, update: Rule) -> Rule:
    old = slot(update.operands.index(new.after(-1)))
    return Rule(Add(update.expr, -old, evaluate=False), update.operands)


def _carried(reading: Span, own: Span | None, has_erred: bool) -> Span:
    """What a student went on with: the answer as written, or the longer number that it was rounded from."""
    if own and own.meets(reading):
        # After a mistake, a slip too small to show may have given any longer number that rounds to this.
        if not has_erred or own.low == own.high:
            low, high = max(own.low, reading.low), min(own.high, reading.high)
            return Span(min(low, reading.exact), reading.exact, max(high, reading.exact))
        return reading
    if not reading.exact:
        return span(reading.exact)
    return reading.widened((reading.low - reading.high) / 20)  # short of the halves, which round away
