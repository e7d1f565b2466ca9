"""How wide a table's columns are."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from unicodedata import east_asian_width

from derive.document.nodes import Cell, Table
from derive.document.text import Formula, Text, in_book, plain
from derive.maths import tree
from derive.typeset.measure import width
from derive.working.matrices import ACROSS

GAP, FEWEST, SYMBOL = 2.6, 5, 9  # digits: between columns, in a column, and in a symbol
WRAPPING = {"text": 14, "heading": 14, "bar": 12}  # These need only this many digits.

# In ems:
BAR = 8
PADDING = 1.5
LETTER = 0.55  # a generous average, since the reader's own font sets the text
BOLD, MATH = 1.15, 1.12  # times as wide as we measure
NARROWEST = 0.6  # of the room


def digits_wide(row: tree.Row) -> int:
    """Near enough for numbers and lists of them. Symbols are short."""
    if any(tree.is_kind(node, "letter", "bold", "word") for node in tree.walk(row)):
        return SYMBOL
    return len(tree.plain(row))


def narrow_parts(table: Table) -> Iterator[Table]:
    """A table that is too wide for a page is cut into several, each of which repeats the first column."""
    widths = []
    for column, cells in zip(table.columns, zip(*table.rows, strict=True), strict=True):
        formulas = (digits_wide(cell.maths) for cell in cells if isinstance(cell, Formula))
        widths.append(GAP + (WRAPPING.get(column.kind) or max(FEWEST, max(formulas, default=0))))
    groups = [[0]]
    for place, wide in enumerate(widths[1:], 1):
        if len(groups[-1]) > 1 and sum(widths[i] for i in groups[-1]) + wide > ACROSS:
            groups.append([0])
        groups[-1].append(place)
    for group in groups:
        rows = [[row[place] for place in group] for row in table.rows]
        yield replace(table, columns=[table.columns[place] for place in group], rows=rows)
        table = replace(table, caption=(), label="")


def column_widths(table: Table, room: float) -> list[float]:
    """In ems, padding included, for formats that cannot find them out for themselves.

    Where room is short, text wraps: first in the heads, then in the cells.
    """
    least, body, full = [], [], []
    for (kind, head), cells in zip(table.columns, zip(*table.rows, strict=True), strict=True):
        widest = max(map(_cell_width, cells))
        unbroken = min(widest, BAR) if kind == "text" else widest * (BOLD if kind == "heading" else 1)
        least.append(PADDING + max(_longest_word(head), unbroken))
        body.append(max(least[-1], PADDING + widest))
        full.append(max(body[-1], PADDING + BOLD * _length(head)))
    if sum(full) < NARROWEST * room:
        return [ems * NARROWEST * room / sum(full) for ems in full]
    low, high = (body, full) if sum(body) <= room else (least, body)
    part = max(0, min(1, (room - sum(low)) / (sum(high) - sum(low) or 1)))
    return [small + part * (large - small) for small, large in zip(low, high, strict=True)]


def _cell_width(cell: Cell) -> float:
    return BAR if isinstance(cell, float) else _length((cell,) if isinstance(cell, Formula) else cell)


def _longest_word(head: Text) -> float:
    if any(isinstance(span, Formula) for span in head):
        return _length(head)
    return BOLD * max((_length((word,)) for word in plain(head).split()), default=0)


def _length(text: Text) -> float:
    return sum(
        MATH * width(span.maths) if isinstance(span, Formula) else _letters(plain((span,)))
        for span in in_book(text)
    )


def _letters(letters: Sequence[str]) -> float:
    return sum(1 if east_asian_width(letter) in "WF" else LETTER for letter in letters)
