"""The examiner's rule: an answer follows through only where it shows work."""

from functools import cache

from derive.equations.variable import Variable
from derive.homework.diagnosis import Diagnosis
from derive.homework.script import RIGHT, ROUNDING, WRONG, Judgement, Script
from derive.homework.work import Work


class Effort:
    def __init__(self, script: Script, diagnosis: Diagnosis) -> None:
        self._script, self._diagnosis, self._judge = script, diagnosis, script.judge
        self._gains_zeros = cache(self._has_more_zeros)

    def withhold(self) -> None:
        script = self._script
        for one in script.readings:
            if (work := self._credited_for(one)) and self._is_trivial(one, work):
                one.withhold()
        strays = sum(one.is_stray for one in script.readings)
        if strays < 2:
            return
        worked = self._worked()
        if strays > len({abs(script.known[variable].exact) for variable in worked}):
            # Among guesses, a 0 or a copy agrees with the rest by accident.
            for one in script.readings:
                if one.variable not in worked and (one.repeated or one.verdict not in (RIGHT, WRONG)):
                    one.withhold()
            self._diagnosis.name_unchanged([one for one in script.readings if one.no_work])

    def _credited_for(self, one: Judgement) -> Work | None:
        """The working that earns an answer its mark, if its value does not."""
        if one.slip and one.repeated:
            return self._diagnosis.working(one, one.slip)
        if one.verdict in (RIGHT, ROUNDING) and self._judge.decimals < self._judge.derivation.config.decimals:
            return self._script.work(one)  # To few enough places, any gradient is 0.
        return self._script.followed.get(one)

    def _is_trivial(self, one: Judgement, work: Work) -> bool:
        """Whether a wrong 0 has left nothing to work out, as in 0 × x, w − η × 0 and σ(0)."""
        values = {v: value for v in work.rule(one.variable).operands if (value := work.carried(v))}
        zeros = {v for v, value in values.items() if value.low == value.high == 0}
        if not any(self._is_false_zero(v, work) for v in zeros):
            return False
        result = work.result(one.variable)
        is_copy = result is not None and abs(result.exact) in {abs(value.exact) for value in values.values()}
        return is_copy or zeros >= values.keys() & self._judge.rules.keys()

    def _is_false_zero(self, variable: Variable, work: Work) -> bool:
        equation = self._judge.derivation.equations.get(variable)
        # To see that a unit is off is as much work as to see that it is on.
        if not equation or equation.form.is_constant or not self._judge.derivation[variable]:
            return False
        return self._gains_zeros(variable.whole, work)

    def _has_more_zeros(self, whole: Variable, work: Work) -> bool:
        """When another cell wins a pool, the zeros only move, and the paper is no easier."""
        entries = self._judge.entries[whole]
        own = sum(not value.exact for value in map(work.carried, entries) if value)
        return own > sum(not self._judge.derivation[entry] for entry in entries)

    def _worked(self) -> set[Variable]:
        """The answers that are accounted for and bring a new number, and the copies that rightly follow."""
        script, worked = self._script, set[Variable]()
        written = {0, *(abs(given.exact) for given in self._judge.givens.values())}
        for one, reading in script.readings.items():
            number = abs(reading.exact)
            if not one.is_stray and not one.no_work:
                copied = (abs(script.known[v].exact) for v in script.sources(one.variable) & worked)
                if number not in written or number in copied:
                    worked.add(one.variable)
            written.add(number)
        return worked
