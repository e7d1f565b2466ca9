"""Arithmetic that stays exact while it can, and carries 50 good digits when it can't.

A number is a gmpy2 `mpq` (exact) or `mpfr` (not exact).
"""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import reduce
from operator import add
from typing import Any, TypeVar

import gmpy2
from gmpy2 import mpfr, mpq

Number = Any  # gmpy2 has no type annotations.
T = TypeVar("T")

DIGITS = 50
BITS = 256  # 50 digits, and the guard bits
GUARD_BITS = 90
MOST_DIGITS = 100_000  # of the working
ERF_BITS = 2_048  # more would take MPFR seconds, and the finest nudge of the gradient check needs fewer
EXACT_BITS = 1_000  # a longer fraction is no longer kept exact
LARGEST_EXPONENT = 10**6
ZERO, ONE = mpq(0), mpq(1)
_most_digits = ContextVar("most_digits", default=MOST_DIGITS)


class Undefined(ArithmeticError):
    """A value that does not exist, or is too large or too small to work with."""

    def __init__(self, cause: str, variable: Any = None) -> None:
        super().__init__(cause)
        self.variable = variable


class _TooFewBits(Exception):
    pass


def is_exact(number: Number) -> bool:
    return type(number) is mpq


def kept(number: Number) -> Number:
    """A result in the form in which it is carried on."""
    if type(number) is mpq:
        too_long = max(number.denominator.bit_length(), number.numerator.bit_length()) > EXACT_BITS
        return mpfr(number) if too_long else number
    if not number:
        return ZERO
    if not gmpy2.is_finite(number) or abs(gmpy2.get_exp(number)) > 10 * LARGEST_EXPONENT:
        raise Undefined("it is too large or too small to work with")
    return number


def precisely(work: Callable[[], T], bits: int = BITS, most_digits: int = MOST_DIGITS) -> T:
    """Run `work`, and run it again with more digits whenever an exponential asks for them."""
    while True:
        outer = _most_digits.set(most_digits)
        try:
            with gmpy2.context(precision=bits):
                return work()
        except _TooFewBits as wanted:
            bits = wanted.args[0]
        finally:
            _most_digits.reset(outer)


def granted(needed: Number, ample: int, most_digits: int) -> int:
    """The bits to work with. Fewer than are needed would turn small values into false zeros."""
    most = most_digits * 10 // 3
    if needed > most:
        raise Undefined(
            f"values lie so far apart that the working is past the limit of {most_digits:,} digits"
        )
    return min(most, max(int(needed), ample))


def spread(numbers: Iterable[Number]) -> int:
    """How many binary places lie between the largest and the smallest of these and 1."""
    places = {0, *(gmpy2.get_exp(mpfr(number)) for number in numbers if number)}
    return int(max(places) - min(places))


def _reach(exponent: Number) -> None:
    """tanh z, or a softmax of ±z, lies about exp(−2z) from 1. To keep 50 digits of that takes more."""
    if (size := abs(exponent)) > 16:
        bits, needed = gmpy2.get_context().precision, BITS + 3 * size
        if bits < needed:
            raise _TooFewBits(granted(needed, 2 * bits, _most_digits.get()))


class Arithmetic:
    """The operations that forms are compiled to. Functions are named as SymPy names them."""

    def total(self, terms: list[Number]) -> Number:
        result = reduce(add, terms)
        if type(result) is mpq or not result:
            return result or ZERO
        noise = gmpy2.div_2exp(mpfr(max(map(abs, terms))), result.precision - GUARD_BITS)
        return result if abs(result) > noise else ZERO

    def compare(self, left: Number, right: Number) -> int:
        """Every kink is decided here."""
        return int(gmpy2.cmp(left, right))

    def power(self, base: Number, exponent: Number) -> Number:
        if not base and exponent < 0:
            raise Undefined("it divides by zero")
        whole = is_exact(exponent) and exponent.denominator == 1
        if whole and abs(exponent) <= 64:
            return kept(base ** int(exponent))
        if base < 0 and not whole:
            raise Undefined("it takes a root of a negative number")
        if is_exact(base) and is_exact(exponent) and exponent.denominator == 2:
            top, bottom = base.numerator, base.denominator
            if gmpy2.is_square(top) and gmpy2.is_square(bottom):
                return self.power(mpq(gmpy2.isqrt(top), gmpy2.isqrt(bottom)), 2 * exponent)
        return gmpy2.sqrt(base) if exponent == 0.5 else mpfr(base) ** exponent

    def exp(self, x: Number) -> Number:
        _reach(x)
        return gmpy2.exp(x) if x else ONE

    def log(self, x: Number) -> Number:
        if x <= 0:
            raise Undefined("it takes the logarithm of a number that is not above 0")
        return gmpy2.log(x) if x != 1 else ZERO

    def tanh(self, x: Number) -> Number:
        _reach(x)
        return gmpy2.tanh(x) if x else ZERO

    def erf(self, x: Number) -> Number:
        """Far from 0 it is found from its distance to ±1, which needs few digits."""
        _reach(x * x / 2)
        with gmpy2.context(precision=min(gmpy2.get_context().precision, ERF_BITS)):
            if abs(x) < 4:
                return gmpy2.erf(mpfr(x)) if x else ZERO
            distance = gmpy2.erfc(abs(mpfr(x)))
        return 1 - distance if x > 0 else distance - 1

    def sin(self, x: Number) -> Number:
        return self._turned(gmpy2.sin, x) if x else ZERO

    def cos(self, x: Number) -> Number:
        return self._turned(gmpy2.cos, x) if x else ONE

    def _turned(self, function: Callable[[Number], Number], x: Number) -> Number:
        """The sine of π is 0, not noise."""
        if abs(x) > LARGEST_EXPONENT:
            raise Undefined(f"it takes the sine or cosine of an angle past ±{LARGEST_EXPONENT:,}")
        return self.total([function(x), x, -x])

    def sign(self, x: Number) -> Number:
        return mpq(self.compare(x, ZERO))

    def Abs(self, x: Number) -> Number:
        return self.sign(x) * x

    def Pi(self) -> Number:
        return gmpy2.const_pi()

    def Exp1(self) -> Number:
        return gmpy2.exp(1)


TRUE = Arithmetic()
