"""The widths of a table's columns, in ems, for formats that cannot find them out for themselves."""

from collections.abc import Sequence
from typing import Any
from unicodedata import east_asian_width

from derive.typeset.measure import width
from derive.typeset.prose import pieces

BAR = 8
BOLD, MATH = 1.15, 1.12  # times as wide as we measure
PADDING = 1.5
NARROWEST = 0.6  # of the room
LETTER = 0.55  # a generous average, since the reader's own font sets the text


def column_widths(
    heads: Sequence[str] | None, kinds: str, rows: Sequence[Sequence[Any]], room: float
) -> list[float]:
    """Padding included. Where room is short, text wraps: first in the heads, then in the cells."""
    least, body, full = [], [], []
    for i, kind in enumerate(kinds[: len(heads or rows[0])]):
        head, cells = str(heads[i]) if heads else "", [str(row[i]) for row in rows]
        widest = BAR if kind == "b" else max(map(_math if kind in "mn" else _length, cells), default=0)
        word = BOLD * max(map(_length, head.split()), default=0) if "$" not in head else _length(head)
        least.append(
            PADDING + max(word, min(widest, BAR) if kind == "t" else widest * (BOLD if kind == "h" else 1))
        )
        body.append(max(least[-1], PADDING + widest))
        full.append(max(body[-1], PADDING + BOLD * _length(head)))
    if sum(full) < NARROWEST * room:
        return [ems * NARROWEST * room / sum(full) for ems in full]
    low, high = (body, full) if sum(body) <= room else (least, body)
    part = max(0, min(1, (room - sum(low)) / (sum(high) - sum(low) or 1)))
    return [small + part * (large - small) for small, large in zip(low, high, strict=True)]


def _math(tex: str) -> float:
    return MATH * width(tex)


def _length(sentence: str) -> float:
    return sum(
        _math(text) if kind == "math" else sum(1 if east_asian_width(c) in "WF" else LETTER for c in text)
        for kind, text in pieces(sentence)
    )
