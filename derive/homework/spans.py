"""Interval arithmetic for work on paper: at any point, a student may round or carry on unrounded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

from gmpy2 import mpq

from derive.equations.functions import Expr
from derive.values.arithmetic import TRUE, ZERO, Arithmetic, Number, kept, precisely
from derive.values.program import compiled
from derive.values.rounding import LARGE

MOST_DIGITS = 2_000  # of the working: to follow an answer such as z = −99999 would take seconds for each line


@dataclass(slots=True, eq=False)
class Span:
    """All that honest rounding can make of a value."""

    low: Number
    exact: Number
    high: Number

    def __mul__(self, other: "Span | Number") -> "Span":
        other = span(other)
        ends = [a * b for a in (self.low, self.high) for b in (other.low, other.high)]
        return Span(min(ends), self.exact * other.exact, max(ends))

    __rmul__ = __mul__

    def meets(self, other: "Span") -> bool:
        return bool(self.low <= other.high and other.low <= self.high)

    def widened(self, margin: Number) -> "Span":
        return Span(self.low - margin, self.exact, self.high + margin)


def span(value: Span | Number) -> Span:
    return value if type(value) is Span else Span(value, value, value)


class HandArithmetic(Arithmetic):
    """Rounds to `decimals` places or more, with a half going either way.

    `to_zero` lets a tiny value become 0; without it, that keeps its first digits. `inside` also rounds
    the terms and the functions inside a formula.
    """

    def __init__(self, decimals: int, to_zero: bool, inside: bool) -> None:
        self._scale, self._to_zero, self._inside = 10**decimals, to_zero, inside
        self._tiny = mpq(1, 2 * self._scale)
        self._first_digits = mpq(5, 10 ** max(decimals, 2))
        self._side, self._torn = "exact", False
        for name in vars(Arithmetic).keys() - vars(HandArithmetic).keys():
            if not name.startswith("_"):
                setattr(self, name, partial(self._sampled, getattr(TRUE, name)))

    def evaluate(self, expr: Expr, operands: Sequence[Span]) -> Span:
        function = partial(compiled(expr, self), operands)
        self._torn = False
        result = self._leaning("exact", function)
        if self._torn:  # Rounding may put a value on either side of a kink.
            low, high = (self._leaning(side, function) for side in ("low", "high"))
            result = Span(min(low.low, high.low), result.exact, max(low.high, high.high))
        return self.rounded(result)

    def is_torn(self, expr: Expr, operands: Sequence[Span]) -> bool:
        """Whether the operands reach across a kink that changes the result."""
        function = partial(compiled(expr, self), operands)
        return bool(self._leaning("low", function).exact != self._leaning("high", function).exact)

    def _leaning(self, side: str, function: Callable[[], Span]) -> Span:
        def work() -> Span:
            result = span(function())
            return Span(result.low, kept(result.exact), result.high)

        self._side = side
        return precisely(work, most_digits=MOST_DIGITS)

    def rounded(self, value: Span) -> Span:
        return Span(self._least(value.low), value.exact, -self._least(-value.high))

    def _least(self, number: Number) -> Number:
        size = abs(number)
        if not self._tiny / 100 <= size < 10**LARGE:
            return ZERO if self._to_zero and 0 < number < self._tiny else number - size * self._first_digits
        # In hundredths of the last place: any finer rounding stays above the first of these.
        hundredths, rest = divmod(mpq(number) * (100 * self._scale), 1)
        above = hundredths + bool(rest)
        roundings = (hundredths, (above + 4) // 10 * 10, (above + 49) // 100 * 100)
        if size >= self._tiny:
            return mpq(min(roundings), 100 * self._scale)
        coarse = (mpq(count, 100 * self._scale) for count in roundings if count or self._to_zero)
        return min(number - size * self._first_digits, *coarse, number)

    def _part(self, value: Span) -> Span:
        return self.rounded(value) if self._inside else value

    def _sampled(self, function: Callable[..., Number], *arguments: Span | Number) -> Span:
        """Spans are narrow, so a function's ends and middle bound it."""
        spans = list(map(span, arguments))
        low, exact, high = (
            function(*[getattr(one, side) for one in spans]) for side in ("low", "exact", "high")
        )
        return self._part(Span(min(low, exact, high), exact, max(low, exact, high)))

    def total(self, terms: list[Number]) -> Span:
        parts = [self._part(term) if type(term) is Span else span(term) for term in terms]
        exact = TRUE.total([part.exact for part in parts])
        return Span(sum([part.low for part in parts]), exact, sum([part.high for part in parts]))

    def compare(self, left: Number, right: Number) -> int:
        left, right = span(left), span(right)
        low, high = TRUE.compare(left.low, right.high), TRUE.compare(left.high, right.low)
        self._torn |= low != high
        return {"low": low, "high": high}.get(self._side, TRUE.compare(left.exact, right.exact))

    def power(self, base: Number, exponent: Number) -> Span:
        base, exponent = span(base), span(exponent)
        if exponent.exact < 0 or exponent.exact % 1:
            base = _off_zero(base)
        values = [TRUE.power(b, e) for b in (base.low, base.high) for e in {exponent.low, exponent.high}]
        values += [ZERO] * (base.low < 0 < base.high)
        result = Span(min(values), TRUE.power(base.exact, exponent.exact), max(values))
        return result if exponent.exact < 0 else self._part(result)  # A division has no reciprocal to round.

    def log(self, x: Number) -> Span:
        return self._sampled(TRUE.log, _off_zero(span(x)))

    def sign(self, x: Number) -> Span:
        return span(mpq(self.compare(x, ZERO)))

    def Abs(self, x: Number) -> Span:
        return self.sign(x) * x  # type: ignore[no-any-return]


def _off_zero(value: Span) -> Span:
    """Nobody rounds a divisor to 0, and a span that let them would hold every answer."""
    if value.exact < 0:
        return Span(value.low, value.exact, min(value.high, value.exact / 3))
    return Span(max(value.low, value.exact / 3), value.exact, value.high)


hand_arithmetic = cache(HandArithmetic)
