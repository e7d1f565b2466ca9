"""Typed numbers, read exactly."""

import re
from fractions import Fraction
from functools import lru_cache

from derive.config import limits
from derive.config.typos import typo_in
from derive.refusal import quoted

# Not Unicode normalisation, which would turn 10² into 102.
_ASCII = str.maketrans("０１２３４５６７８９．＋－−–‐‑﹣／⁄ｅＥ", "0123456789.+------//ee")


def _any_of(signs: str) -> str:
    """A pattern for one of these characters, however it is typeset."""
    return f"[{signs}{''.join(chr(typed) for typed, plain in _ASCII.items() if chr(plain) in signs)}]"


_SIGN, _DIGIT, _POINT, _E, _SLASH = map(_any_of, ("-+", "0123456789", ".", "eE", "/"))
_DECIMAL = rf"{_SIGN}?(?:{_DIGIT}+{_POINT}?{_DIGIT}*|{_POINT}{_DIGIT}+)(?:{_E}{_SIGN}?{_DIGIT}+)?"
PATTERN = rf"^\s*({_DECIMAL})(?:\s*{_SLASH}\s*({_DECIMAL}))?\s*$"
_NUMERAL = re.compile(PATTERN)


@lru_cache(maxsize=4096)
def read_number(text: str) -> Fraction:
    """The number that `text` spells, or a ValueError that gives the cause and the fix."""
    if len(text) > 4 * limits.DIGITS and text.strip("+-.0123456789") == "":
        raise _too_long(text)
    match = _NUMERAL.match(text.translate(_ASCII)) if len(text) <= 4 * limits.DIGITS else None
    if not match:
        raise ValueError(f"{quoted(text)} is not a number: {_cause(text)}")
    top, bottom = match.groups()
    if bottom is None:
        return _decimal(top)
    if not _decimal(bottom):
        raise ValueError(f"{quoted(text)} divides by zero. Give a finite number.")
    return _decimal(top) / _decimal(bottom)


def _decimal(text: str) -> Fraction:
    digits, _, exponent = text.lower().partition("e")
    if len(digits.lstrip("+-").replace(".", "")) > limits.DIGITS:
        raise _too_long(text)
    if exponent and abs(int(exponent)) > limits.EXPONENT:
        raise ValueError(f"{quoted(text)} is past the exponent limit of ±{limits.EXPONENT}. Rescale it.")
    return Fraction(text)


def _too_long(text: str) -> ValueError:
    return ValueError(f"{quoted(text)} is past the limit of {limits.DIGITS} digits. Round it.")


def _cause(text: str) -> str:
    if text.lower().strip("+-−. ") in ("nan", "inf", "infinity", "∞"):
        return "NaN and infinity can't be worked with. Give a finite number."
    if re.fullmatch(r"[-+−]?\d+,\d+", text[:200]):
        return "it has a decimal comma or a thousands separator. Write numbers as 0.5 or 1000."
    return typo_in(text) or "write it as 0.5, -2, 1e-3 or 1/3."
