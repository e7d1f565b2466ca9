"""A number that somebody gives as an answer, and how many places they gave."""

import re
from collections.abc import Iterable
from decimal import Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple
from unicodedata import normalize

from derive.config.numerals import read_number
from derive.refusal import quoted

FLOAT_DIGITS = 15
FORMULA = "formula:"  # opens the id of a question that asks for one

_SIGNS = str.maketrans("−–—‐‑‒﹣⁄。", "-------/.", "\u200b\u200e\u200f\u2060\ufeff")
_RAISED = re.compile("[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_POWER = re.compile(r" ?[×x*·] ?10(?:\^|\*\*)[({]?([-+]?\d+)[)}]?$")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")  # 1,234 is about one, or about a thousand
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([., '’])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_BLANKS = ("", "-", "--", "/", "?", "n/a", "na")


class Claim(NamedTuple):
    text: str
    value: Fraction | None  # None for what is not a number
    places: int = 0
    digits: int = 0  # significant ones


class Ambiguous(Exception):
    def __init__(self, message: str, text: str, *spellings: str) -> None:
        super().__init__(message)
        self.readings = [_spelt(text, spelling) for spelling in spellings]  # what a person may mean by it


def asks_formula(name: str) -> bool:
    return name.lower().startswith(FORMULA)


def is_blank(text: str) -> bool:
    return _tidy(text).casefold() in _BLANKS


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The signs that these answers use, beyond doubt, to start their decimals."""
    plain = (text for text in map(_tidy, texts) if not _EITHER.fullmatch(text))
    return {match[1] for text in plain if (match := re.fullmatch(r"[-+]?\d*([.,])\d+(?:[eE].*)?", text))}


def read_claim(text: str, comma: bool = False) -> Claim:
    """`comma` says that the answers around this one have decimal commas."""
    typed = _tidy(text)
    if either := _EITHER.fullmatch(typed):
        if (either[1] == ",") != comma:
            small, large = typed.replace(",", "."), typed.replace(either[1], "")
            message = f"{quoted(text)} may be {small} or {large}. Write it as {small}0 or {large}."
            raise Ambiguous(message, text, small, large)
    elif grouped := _GROUPED.fullmatch(typed):
        typed = typed.replace(grouped[1], "")
    elif re.fullmatch(r"\([\d.,]+\)", typed):
        message = f"{quoted(text)} may be an accountant's negative number. Write it without brackets."
        raise Ambiguous(message, text, typed)
    return _spelt(text, typed)


def _spelt(text: str, typed: str) -> Claim:
    typed = re.sub(r"^\((.*)\)$", r"\1", typed).replace(",", ".")
    try:
        value = read_number(typed)
    except ValueError:
        return Claim(text, None)
    if "/" in typed:
        return Claim(text, value)
    number = Decimal(typed)
    # A program writes 0.813 as 0.8129999999999999.
    short = Context(FLOAT_DIGITS).normalize(number)
    if len(number.as_tuple().digits) > FLOAT_DIGITS and len(short.as_tuple().digits) < FLOAT_DIGITS - 2:
        number = short
    _, digits, exponent = number.as_tuple()
    return Claim(text, Fraction(number), -int(exponent), len(digits))


@lru_cache(maxsize=4096)
def _tidy(text: str) -> str:
    # Normalising would otherwise turn 10² into 102.
    typed = normalize("NFKC", _RAISED.sub(r"^\g<0>", text[:200])).translate(_SIGNS)
    typed = re.sub(r"^([-+]) ", r"\1", " ".join(typed.split()).lstrip("'=≈~ "))
    return _POWER.sub(r"e\1", re.sub(r"^([\d.,]+)-$", r"-\1", typed))
