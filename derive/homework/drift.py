"""How far rounding really moves a value, measured where intervals overstate it.

Intervals forget that errors cancel. Through a softmax or a normalisation they grow until they
would hold any answer.
"""

from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from random import Random

from gmpy2 import mpq, sqrt

from derive.equations.variable import DERIVATIVES, Variable
from derive.homework.spans import HandArithmetic, Span, hand_arithmetic, span
from derive.values.arithmetic import Number, Undefined
from derive.values.derivation import Derivation
from derive.values.program import Program, Values

WIDE = 8  # units of the last place: a narrower span is left as it is
RUNS = 20
DEVIATIONS = 4  # of runs in which every rounding is as bad as it can be, so about 7 of a student's


class Drift:
    def __init__(self, derivation: Derivation, decimals: int) -> None:
        self._derivation, self._decimals = derivation, decimals
        self._unit = mpq(1, 10**self._decimals)

    def hand_arithmetic(self, variable: Variable, to_zero: bool) -> HandArithmetic:
        plain = not _is_state(variable)
        return hand_arithmetic(self._decimals, to_zero and plain, plain)

    def narrowed(self, variable: Variable, value: Span) -> Span:
        if value.high - value.low <= WIDE * self._unit or variable not in self._reach:
            return value
        true = self._derivation.unrounded[variable]
        # After a mistake the numbers may be larger, and their errors with them.
        reach = self._reach[variable] * (1 + abs(value.exact - true) / (abs(true) + self._unit))
        return Span(max(value.low, value.exact - reach), value.exact, min(value.high, value.exact + reach))

    @cached_property
    def _reach(self) -> Values:
        derivation, errors, chance = self._derivation, self._errors(), Random(0).random
        program, squares = Program(derivation.network.equations), defaultdict(list)

        def disturbed(variable: Variable, value: Number) -> Number:
            return value + (errors[variable] if chance() < 0.5 else -errors[variable])

        for _ in range(RUNS):
            with suppress(Undefined):
                for variable, value in program(derivation.givens, disturbed).items():
                    squares[variable].append((value - derivation.unrounded[variable]) ** 2)
        enough = ((variable, found) for variable, found in squares.items() if len(found) > RUNS / 2)
        return {v: self._unit + DEVIATIONS * sqrt(sum(found) / len(found)) for v, found in enough}

    def _errors(self) -> Values:
        """The most that each line's own rounding can add."""
        values, errors = self._derivation.unrounded, {}
        for variable, form, operands, *_ in self._derivation.network.equations:
            one = self.hand_arithmetic(variable, True).evaluate(
                form.expr, [span(values[v]) for v in operands]
            )
            errors[variable] = max(one.exact - one.low, one.high - one.exact)
            # Once its operands have been rounded, even a short result may need rounding.
            if any(map(errors.get, operands)) and not form.is_constant:
                worst = min(self._unit, abs(one.exact)) if _is_state(variable) else self._unit
                errors[variable] = max(errors[variable], worst / 2)
        return errors


def _is_state(variable: Variable) -> bool:
    """An optimiser's state is tiny by design and is then divided by, so nobody rounds it to 0."""
    return bool(variable.of) and variable.role not in DERIVATIVES
