"""The calculator rule: a stage gets the fewest extra digits with which it rounds to its printed result."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from gmpy2 import mpq

from derive.equations.functions import Expr
from derive.values.arithmetic import TRUE, Arithmetic, Number, Undefined, kept, precisely
from derive.values.program import compiled
from derive.values.rounding import Numeral, in_full, rounded, significant

DIGITS = 12
SMALLEST, LARGEST = mpq(1, 10**99), mpq(10**100)
TYPED_DIGITS = 8  # a number from the config is printed whole up to this length


class Operand(NamedTuple):
    value: Number
    typed: bool = False


class Sum(NamedTuple):
    """One thing to type in: an expression, which of the operands fill its slots, and the printed result."""

    expr: Expr
    picks: Sequence[int]
    result: Numeral


class _Pocket(Arithmetic):
    """Keeps as few digits, and as small a range, as a pocket calculator does."""

    def __init__(self, digits: int) -> None:
        self.digits = digits
        for name in ("total", "power", "exp", "log", "tanh", "erf", "sin", "cos"):
            setattr(self, name, partial(self._displayed, getattr(TRUE, name)))

    def _displayed(self, operation: Callable[..., Number], *args: Number) -> Number:
        result = operation(*args)
        if not _in_range(result):
            raise Undefined("out of a calculator's range")
        return result if in_full(result, self.digits) else significant(result, self.digits).value


_pocket = cache(_Pocket)


def _in_range(number: Number) -> bool:
    return not number or bool(SMALLEST <= abs(number) < LARGEST)


def worked_out(expr: Expr, values: Sequence[Number], arithmetic: Arithmetic = TRUE) -> Number:
    return precisely(lambda: kept(compiled(expr, arithmetic)(values)))


class Calculator:
    def __init__(self, decimals: int) -> None:
        self.decimals = decimals
        self.digits = max(DIGITS, decimals + 4)

    def numeral(self, operand: Operand, extra: int = 0) -> Numeral:
        if operand.typed and (whole := in_full(operand.value, TYPED_DIGITS)):
            return whole
        numeral = rounded(operand.value, self.decimals, extra)
        return self.numeral(operand, extra - 1) if extra and numeral.digits > self.digits else numeral

    def fit(self, operands: Sequence[Operand], sums: Sequence[Sum]) -> list[Numeral] | None:
        """The operands as they must be printed, or None if no calculator could follow."""
        for numerals in self._spellings(operands):
            if all(self._follows(one, [numerals[pick].value for pick in one.picks]) for one in sums):
                return numerals
        return None

    def _spellings(self, operands: Sequence[Operand]) -> Iterator[list[Numeral]]:
        for extra in range(self.digits):
            numerals = [self.numeral(operand, extra) for operand in operands]
            yield numerals
        # No number of digits of a recurring decimal reaches a result that lies exactly on a half.
        fractions = [in_full(operand.value, 2 * self.digits) for operand in operands]
        yield [f if f and "/" in f.text else n for f, n in zip(fractions, numerals, strict=True)]

    def _follows(self, one: Sum, values: list[Number]) -> bool:
        try:
            return all(map(_in_range, (*values, one.result.value))) and all(
                rounded(worked_out(one.expr, values, arithmetic), self.decimals) == one.result
                for arithmetic in (TRUE, _pocket(self.digits))
            )
        except Undefined:
            return False
