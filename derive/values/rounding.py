"""Numbers as they are printed: rounded half away from zero, and never a false 0."""

from functools import cache, lru_cache
from typing import NamedTuple

from gmpy2 import mpq, mpz, remove

from derive.values.arithmetic import DIGITS, Number, is_exact

LARGE = 6  # from 10^6 on, a power of ten is used
SHORT = 10  # digits of an exact value that is printed whole


class Numeral(NamedTuple):
    """Printed digits, in ASCII (`-0.059`, `1.23e-5`, `1/3`), and the number that they spell."""

    text: str
    value: Number

    @property
    def digits(self) -> int:
        return max(len(part.replace(".", "").strip("-0")) for part in self.text.partition("e")[0].split("/"))


def as_ratio(number: Number) -> Number:
    """An inexact value is cut to its 50 good digits, so that noise never decides a half."""
    if is_exact(number):
        return number
    digits, exponent, _ = number.digits(10, DIGITS)
    return mpz(digits, 10) * _ten(exponent - DIGITS)


@lru_cache(maxsize=256)
def _ten(power: int) -> Number:
    return mpq(10) ** power


@cache
def _half(decimals: int) -> Number:
    """Of the last place."""
    return _ten(-decimals) / 2


def _magnitude(ratio: Number) -> int:
    """The power of ten of the first digit."""
    power = ratio.numerator.num_digits() - ratio.denominator.num_digits() + 1
    size = abs(ratio)
    while size < _ten(power):
        power -= 1
    return int(power)


def _fixed(ratio: Number, places: int, cut: bool = False) -> Numeral:
    scale = _ten(places).numerator
    top, bottom = abs(ratio.numerator) * scale, ratio.denominator
    count = top // bottom if cut else (2 * top + bottom) // (2 * bottom)
    digits = str(count).zfill(places + 1)
    text = f"{digits[:-places]}.{digits[-places:]}" if places else digits
    return (
        Numeral("-" + text, mpq(-count, scale)) if ratio < 0 and count else Numeral(text, mpq(count, scale))
    )


def significant(number: Number, digits: int, cut: bool = False) -> Numeral:
    ratio = as_ratio(number)
    power = _magnitude(ratio)
    mantissa = _fixed(ratio / _ten(power), digits - 1, cut)
    if abs(mantissa.value) == 10:
        power, mantissa = power + 1, _fixed(mantissa.value / 10, digits - 1)
    return Numeral(f"{mantissa.text}e{power}", mantissa.value * _ten(power))


def rounded(number: Number, decimals: int, extra: int = 0) -> Numeral:
    """`decimals` places, and up to `extra` more where they say something."""
    ratio = as_ratio(number)
    half = _half(decimals)
    by_power = ratio and not half <= abs(ratio) < _ten(LARGE)
    style, least = (significant, max(decimals, 2)) if by_power else (_fixed, decimals)
    # Rounded up to a half of the last place, a carried value would round again when it is next printed.
    while by_power and abs(style(ratio, least).value) == half:
        least += 1
    numeral = style(ratio, least + extra)
    if extra and numeral.value == ratio:
        return next(n for n in (style(ratio, least + i) for i in range(extra + 1)) if n.value == ratio)
    return numeral


def in_full(number: Number, most: int) -> Numeral | None:
    """The shortest spelling of an exact value, if one has at most `most` digits."""
    if not is_exact(number):
        return None
    if number.denominator > 1 and abs(number.numerator) >= _ten(most):  # No zeros end it, so it is longer.
        return None
    rest, twos = remove(number.denominator, 2)
    rest, fives = remove(rest, 5)
    if rest != 1:
        numeral = Numeral(str(number), number)
        return numeral if len(numeral.text.lstrip("-")) <= most else None
    numeral = _fixed(number, max(twos, fives))
    if (digits := numeral.digits) > most:
        return None
    return numeral if not number or -5 < _magnitude(number) < LARGE + 3 else significant(number, digits)


def first_digits(number: Number, digits: int) -> Numeral:
    """Cut, not rounded, since an ellipsis follows."""
    ratio = as_ratio(number)
    if -5 < (power := _magnitude(ratio)) < min(LARGE, digits - 1):
        return _fixed(ratio, digits - 1 - power, cut=True)
    return significant(ratio, digits, cut=True)


def decimal_string(number: Number) -> str:
    """For programs: whole if it is short, else good to 25 digits."""
    numeral = in_full(number, 30)
    return numeral.text if numeral and "/" not in numeral.text else significant(number, 25).text
