"""The slip behind a wrong answer. One is named only on evidence, and never against the other answers."""

from collections import defaultdict
from collections.abc import Collection
from functools import cache, cached_property
from math import prod

from derive.equations.variable import LR, Variable
from derive.homework.script import ROUNDING, WRONG, Judgement, Script
from derive.homework.slips import NAMES, NOT_UPDATED, Slip
from derive.homework.spans import Span, span
from derive.homework.work import Rules, Work
from derive.values.derivation import Derivation

CHANCE = 0.1  # at most, that guesses fit a slip as well as the answers do, if nothing else is wrong
MOST_LINES = 50_000  # to work again for one answer, with a slip at one site or another
UNSEEN_TRIES = 5
SAME = 0.01  # the chance that a guess at a new weight is the old one
TELLING_DIGITS = 9  # a slip that reproduces so many digits is no coincidence
TELLING_GAP = 100  # in the claim's last place: nearer to the truth, it may be rounding all the same

Fits = dict[Slip, Span]  # what each slip gives for one answer


def chance_of(derivation: Derivation, variable: Variable, reading: Span, fit: Span) -> float:
    """That a guess of the right size fits as well as this reading does."""
    start, equation = 0, derivation.equations.get(variable)
    if equation and LR in equation.operands:
        start = derivation[variable.after(-1)]  # Any guess at a new weight lies near the old one.
    size = max(abs(reading.exact - start), abs(derivation[variable] - start))
    width = fit.high - fit.low + reading.high - reading.low
    return float(width / (2 * size)) if width < 2 * size and reading.exact not in (0, start) else 1


def is_telling(chances: list[tuple[Judgement, float]], strays: list[Judgement], tries: int = 1) -> bool:
    """Whether these fits are more than luck. Each stray answer was one more try at a lucky fit."""
    # A number that is written twice counts once, and not at all if it is also written at random.
    by_number = {abs(one.claim.value or 0): chance for one, chance in sorted(chances, key=lambda c: -c[1])}
    least = 0.0
    if strays:
        for stray in strays:
            by_number.pop(abs(stray.claim.value or 0), None)
        places = max(0, *(one.claim.places for one in [*strays, *dict(chances)]))
        least = 0.1**places / 2  # Short guesses hit short numbers often.
    return (
        prod(max(chance, least) for chance in by_number.values()) * tries <= CHANCE / (1 + len(strays)) ** 3
    )


class Diagnosis:
    def __init__(self, script: Script) -> None:
        self._script, self._judge = script, script.judge
        self._wrong = [one for one in script.readings if one.verdict == WRONG]
        self._sound = [one for one in script.readings if one.verdict != WRONG]
        self._slipped = cache(lambda slip, work: work.but(self._changes[slip]))
        self._against = cache(self._answers_against)

    @cached_property
    def _changes(self) -> dict[Slip, Rules]:
        return {slip: self._script.as_worked(rules) for slip, rules in self._judge.slips.all.items()}

    @cached_property
    def _slips_at(self) -> dict[Variable, list[Slip]]:
        found = defaultdict(list)
        for slip, rules in self._changes.items():
            for variable in rules:
                found[variable].append(slip)
        return found

    def name_slips(self) -> None:
        fits = self._evident({one: self._fitting(one) for one in self._wrong})
        agreement = defaultdict[Slip, int](int)
        for fitting in fits.values():
            for slip in fitting:
                agreement[slip] += 1
        seen: set[Slip] = set()
        for one in filter(self._script.readings.__contains__, self._script.judgements):
            fitting = fits.get(one, {})
            if not fitting and one.verdict in (WRONG, ROUNDING):
                fitting = self._to_the_last_digit(one)
            if not fitting:
                continue
            one.verdict, one.slip = WRONG, self._likeliest(one, fitting, agreement, seen)
            alike = {slip for slip in fitting if slip.name == one.slip.name}
            one.origin = self._origin(one.variable, alike)
            one.repeated = bool(alike & seen) and one.slip.name != NOT_UPDATED.name
            seen |= alike

    def name_unchanged(self, answers: list[Judgement]) -> None:
        """Among answers that took no work, the parameters that are as they were."""
        updates = (one for one in answers if one.variable in self._changes.get(NOT_UPDATED, ()))
        chances = [
            (one, self._chance(one, NOT_UPDATED, fit))
            for one in updates
            if (fit := self._fit(one, NOT_UPDATED))
        ]
        if is_telling(chances, [one for one in self._wrong if one.is_stray]):
            for one, _ in chances:
                one.slip, one.no_work = NOT_UPDATED, False

    def working(self, one: Judgement, slip: Slip) -> Work:
        """How the answer comes about, with the slip made."""
        work = self._script.work(one)
        return self._slipped(slip, work) if slip in self._changes else work

    def _fit(self, one: Judgement, slip: Slip) -> Span | None:
        return self._script.fit(one, self.working(one, slip))

    def _fitting(self, one: Judgement) -> Fits:
        """The slips that give this answer from the student's own earlier ones."""
        script, variable = self._script, one.variable
        if variable not in script.rules:
            return {}
        unseen = script.unseen(variable)
        fits = {slip: self._fit(one, slip) for slip in self._worth_trying(unseen)}
        for slip, rule in self._judge.slips.in_result(variable, script.rules[variable]):
            fits[slip] = script.fit(one, script.work(one).but({variable: rule}))
        return {slip: fit for slip, fit in fits.items() if fit and not self._is_contradicted(variable, slip)}

    def _worth_trying(self, lines: Collection[Variable]) -> list[Slip]:
        """The slips in these lines. Behind very many, only the habits and the last few sites are tried."""
        near = {slip for v in lines for slip in self._slips_at.get(v, ())}
        if len(near) * len(lines) > MOST_LINES:
            backwards = (v for v in reversed(self._script.rules) if v in lines)
            sites = dict.fromkeys(slip for v in backwards for slip in self._slips_at.get(v, ()) if slip.site)
            near -= set(list(sites)[MOST_LINES // len(lines) :])
        return [slip for slip in self._changes if slip in near]

    def _is_contradicted(self, variable: Variable, slip: Slip) -> bool:
        """Whether a good answer rests on a line that the slip would have spoilt."""
        unseen = self._script.unseen
        spoilt = (unseen(variable) & self._changes.get(slip, {}).keys()) - {variable}
        return bool(spoilt) and any(spoilt & unseen(other.variable) for other in self._against(slip))

    def _answers_against(self, slip: Slip) -> list[Judgement]:
        """The good answers that somebody with this habit would not have given."""
        script, changed = self._script, self._changes.get(slip, {}).keys()
        reached = (one for one in self._sound if not changed.isdisjoint(script.unseen(one.variable)))
        return [one for one in reached if script.fit(one, script.work(one)) and not self._fit(one, slip)]

    def _evident(self, fits: dict[Judgement, Fits]) -> dict[Judgement, Fits]:
        """Without the slips that may fit by luck."""
        chances = defaultdict(list)
        for one, fitting in fits.items():
            for slip, fit in fitting.items():
                chances[slip].append((one, self._chance(one, slip, fit)))
        strays = [one for one, fitting in fits.items() if not fitting]
        evident = {
            slip for slip, found in chances.items() if is_telling(found, strays, self._tries(slip, found))
        }
        return {one: {s: fit for s, fit in fitting.items() if s in evident} for one, fitting in fits.items()}

    def _tries(self, slip: Slip, chances: list[tuple[Judgement, float]]) -> int:
        """Working that is not shown has room for many slips, and one of them may fit by luck."""
        shown = slip not in self._changes or any(one.variable in self._changes[slip] for one, _ in chances)
        return 1 if shown else UNSEEN_TRIES

    def _chance(self, one: Judgement, slip: Slip, fit: Span) -> float:
        reading = self._script.readings[one]
        if slip.name != NOT_UPDATED.name:
            return chance_of(self._judge.derivation, one.variable, reading, fit)
        # A step that was miscalculated may also round to nothing, so only the very number counts.
        return SAME if reading.exact == fit.exact else 1

    def _to_the_last_digit(self, one: Judgement) -> Fits:
        """A long figure can match a slip exactly, whatever the other figures say."""
        if one.claim.digits < TELLING_DIGITS or one.variable not in self._script.rules:
            return {}
        judge, reading = self._judge, self._script.readings[one]
        if abs(reading.exact - judge.derivation[one.variable]) < TELLING_GAP * (reading.high - reading.low):
            return {}
        if not reading.exact * 10 ** (one.claim.places - TELLING_DIGITS // 2) % 1:
            return {}  # It is only padded with zeros.
        results = (
            (slip, judge.slipped(slip).result(one.variable)) for slip in self._worth_trying(judge.rules)
        )
        return {slip: result for slip, result in results if result and reading.meets(span(result.exact))}

    def _likeliest(self, one: Judgement, fitting: Fits, agreement: dict[Slip, int], seen: set[Slip]) -> Slip:
        habits, unseen = {slip.name for slip in seen}, self._script.unseen(one.variable)

        def likelihood(slip: Slip) -> tuple[int, ...]:
            spoilt = unseen & self._changes[slip].keys() if slip in self._changes else {one.variable}
            return (
                slip.name == NOT_UPDATED.name,  # The very number is there to see.
                agreement[slip] - len(self._against(slip)),
                slip.name in habits,
                any(bool(v.of) == bool(one.variable.of) for v in spoilt),  # made in the same pass
                self._script.readings[one].meets(span(fitting[slip].exact)),  # with no help from rounding
                -NAMES.index(slip.name),
            )

        return max(fitting, key=likelihood)

    def _origin(self, variable: Variable, slips: set[Slip]) -> Variable | None:
        unseen = self._script.unseen(variable)
        places = [{v.whole for v in unseen if v in self._changes.get(slip, [variable])} for slip in slips]
        single = {place for wholes in places if len(wholes) == 1 for place in wholes}
        return single.pop() if len(single) == 1 and variable.whole not in single else None
