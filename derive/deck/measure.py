"""How much room words and mathematics take on a slide, in ems. The heights follow the style sheets."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from derive.document.text import Formula, Text, in_book
from derive.maths.tree import Brackets, Fraction, Matrix, Root, Row, Scripts
from derive.typeset import fonts
from derive.typeset.measure import SCRIPT, width

LEADING, HAN_LEADING = 1.4, 1.52  # WeasyPrint opens up a row that has Chinese in it
SLACK = 1.02  # for kerning, and for each renderer's rounding
_HAN = re.compile(r"[\u4e00-\u9fff]")
# A Chinese character with the marks that cling to it, or a word with its space.
_WORD = re.compile(r"[（“「《]*[\u4e00-\u9fff][，。：；、！？）”」》]*|[^ \u4e00-\u9fff]+ ?| ")


class Size(NamedTuple):
    width: float
    height: float


def height(row: Row) -> float:
    tallest = 1.5
    for node in row:
        match node:
            case Fraction(top, bottom, small):
                tallest = max(tallest, (SCRIPT * 0.8 if small else 1) * (height(top) + height(bottom) + 0.1))
            case Matrix():
                tallest = max(tallest, 1.25 * len(node.rows) + 0.4)
            case Brackets(_, inside) | Root(inside):
                tallest = max(tallest, height(inside))
            case Scripts(base):
                tallest = max(tallest, height((base,)))
    return tallest


@cache
def _advance(character: str, bold: bool) -> float:
    shaper = fonts.shaper(fonts.BOLD if bold else fonts.TEXT)
    if character not in "“”" and (glyph := shaper.get_nominal_glyph(ord(character))):
        return float(shaper.get_glyph_h_advance(glyph) / fonts.TEXT.face.upem)
    return 1 if fonts.covers(fonts.HAN, character) else 1.3


def _plain(text: str, bold: bool) -> Iterator[Size]:
    for word in _WORD.findall(text):
        yield Size(
            sum(_advance(character, bold) for character in word),
            HAN_LEADING if _HAN.search(word) else LEADING,
        )


def _words(text: Text, bold: bool) -> Iterator[Size]:
    for span in in_book(text):
        if isinstance(span, Formula):
            # With room for the mark that may cling to it.
            yield Size(width(span.maths) + 0.3, height(span.maths))
        else:
            yield from _plain(span, bold) if isinstance(span, str) else _words(span.text, True)


@lru_cache(maxsize=4096)
def prose(text: Text, room: float, bold: bool = False) -> Size:
    """Wrapped to `room`. It is wider than that only if a piece of its mathematics is."""
    rows = [Size(0, LEADING)]
    for word in _words(text, bold):
        across = word.width * SLACK
        if rows[-1].width and rows[-1].width + across > room:
            rows.append(Size(0, LEADING))
        while across > room:  # A word too long for any row is broken anywhere.
            rows.insert(0, Size(room, LEADING))
            across -= max(room - 1.3, 1)
        rows[-1] = Size(rows[-1].width + across, max(rows[-1].height, word.height))
    formulas = _words(tuple(span for span in in_book(text) if isinstance(span, Formula)), bold)
    widest = max(size.width for size in (*rows, *formulas))
    return Size(widest, sum(row.height for row in rows))


def word_count(text: Text) -> float:
    """A formula is one word, and so are two Chinese characters."""
    count = 0.0
    for span in in_book(text):
        if isinstance(span, str):
            count += len(_HAN.findall(span)) / 2 + len(re.findall(r"\w[\w’.-]*", _HAN.sub(" ", span)))
        else:
            count += 1 if isinstance(span, Formula) else word_count(span.text)
    return count
