"""The numbers that are right, and those that betray a slip, for whatever must judge without our judge."""

from collections.abc import Sequence
from typing import NamedTuple

from gmpy2 import mpq

from derive.equations.variable import Variable
from derive.homework.diagnosis import CHANCE, chance_of
from derive.homework.judge import Judge
from derive.homework.slips import NOT_UPDATED, Slip
from derive.homework.spans import Span, span
from derive.homework.work import Work
from derive.values.rounding import as_ratio


class Pitfall(NamedTuple):
    slip: Slip
    result: Span
    is_sure: bool  # A habit is named even where a guess might fit as well, but only as a possibility.


def pitfalls(judge: Judge, asked: Sequence[Variable]) -> dict[Variable, list[Pitfall]]:
    """What each slip makes of each answer, when the other answers are right."""
    work = Work(judge.rules, judge.givens | {v: judge.allowed(v) for v in asked}, judge.drift)
    habits = {slip: work.but(rules) for slip, rules in judge.slips.all.items()}

    def of(variable: Variable) -> list[Pitfall]:
        found = []
        in_result = judge.slips.in_result(variable, judge.rules[variable])
        for slip, slipped in (*habits.items(), *((s, work.but({variable: rule})) for s, rule in in_result)):
            result = slipped.result(variable)
            if result and result is not work.result(variable):
                reading = span(result.exact).widened(judge.unit / 2)
                chance = chance_of(judge.derivation, variable, reading, result)
                is_sure = slip.name == NOT_UPDATED.name or chance <= CHANCE
                if is_sure or is_habit(slip):
                    found.append(Pitfall(slip, judge.tightened(result), is_sure))
        return sorted(found, key=lambda pitfall: (pitfall.slip.way == "answer", not pitfall.is_sure))

    return {variable: of(variable) for variable in asked}


def is_habit(slip: Slip) -> bool:
    """One that is made wherever it can be, or a lost sign."""
    return not slip.site or (slip.name, slip.way) == ("sign", "answer")


def accepted(judge: Judge, variable: Variable) -> Span:
    """What a platform should take as right."""
    allowed = judge.allowed(variable)
    values = [as_ratio(judge.derivation[variable]), as_ratio(judge.derivation.unrounded[variable])]
    return as_typed(
        Span(min(allowed.low, *values), allowed.exact, max(allowed.high, *values)), judge.decimals
    )


def as_typed(result: Span, decimals: int) -> Span:
    """A platform does not see how many places were typed, so this takes in the ends at each length."""
    lows, highs = [], []
    for scale in (10**decimals, 10 ** (decimals + 1)):
        lows.append(mpq(-((mpq(1, 2) - as_ratio(result.low) * scale) // 1), scale))
        highs.append(mpq((mpq(1, 2) + as_ratio(result.high) * scale) // 1, scale))
    finest = 10 ** (decimals + 2)
    lows.append(mpq(as_ratio(result.low) * finest // 1, finest))
    highs.append(mpq(-(-as_ratio(result.high) * finest // 1), finest))
    return Span(min(lows), result.exact, max(highs))
