"""A table that is too wide for a page is cut into several, each of which repeats the first column."""

from collections.abc import Sequence
from typing import Any

ACROSS = 92  # digits that fit across a page
GAP = 2.6
OTHER = {"t": 14, "h": 14, "b": 12}  # text wraps, so it needs only this many


def digits_wide(tex: str) -> float:
    """Near enough for numbers and lists of them. Symbols are short."""
    number = tex.replace(r"{\times}", "xx").replace(r"\ldots", "..").replace("^{", "").replace("}", "")
    return 9 if "\\" in number or "_" in number else len(number)


def parts(kinds: str, rows: Sequence[Sequence[Any]]) -> list[list[int]]:
    """The columns of each table."""
    columns = zip(kinds, zip(*rows, strict=True), strict=False)
    widths = [
        GAP + (OTHER.get(kind) or max(5, *(digits_wide(str(c)) for c in cells))) for kind, cells in columns
    ]
    groups = [[0]]
    for column, width in enumerate(widths[1:], 1):
        if len(groups[-1]) > 1 and sum(widths[i] for i in groups[-1]) + width > ACROSS:
            groups.append([0])
        groups[-1].append(column)
    return groups
