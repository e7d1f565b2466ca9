"""Mathematics for a screen: drawn for the eye, with unseen MathML before it for a screen reader.

The drawing is hidden from a screen reader, all but its links, which it hears by their quantities' ids.
"""

from collections.abc import Collection
from functools import lru_cache
from itertools import groupby

from derive.equations.variable import Variable
from derive.maths.tree import LOW_DOTS, NEGATIVE, Node, Row, Value, is_kind, walk
from derive.typeset.glyphs import stretches
from derive.typeset.html import Drawn
from derive.typeset.mathml import mathml

_HIDDEN = '<span aria-hidden="true">{}</span>'
_DRAWN = Drawn()


class Screen:
    def spoken(self, row: Row) -> str:
        """It must open the element that holds the formula and nothing else: copying replaces that."""
        return f'<span class="spoken">{mathml(row)}</span>'

    def drawn(self, row: Row) -> str:
        return _HIDDEN.format(_drawn(row))

    def formula(self, row: Row) -> str:
        return self._number(row) if _is_number(row) else self.spoken(row) + self.drawn(row)

    def _number(self, row: Row) -> str:
        return _drawn(row)


class LinkedScreen(Screen, Drawn):
    """A number knows its quantity, and leads to that one's line if it is `anchored`."""

    def __init__(self, anchored: Collection[Variable]) -> None:
        self._anchored = anchored
        self.quantities: set[Variable] = set()  # of the numbers written so far

    def drawn(self, row: Row) -> str:
        return self.row(row)

    def row(self, row: Row, spaced: bool = True) -> str:
        if not _has_value(row):
            return _HIDDEN.format(_drawn(row, spaced))
        html = []
        for has_value, pieces in groupby(stretches(row, spaced), _holds_value):
            written = "".join([(self if has_value else _DRAWN).piece(piece, spaced) for piece in pieces])
            html.append(written if has_value else _HIDDEN.format(written))
        return "".join(html)

    def characters(self, text: str) -> str:
        return _HIDDEN.format(_DRAWN.characters(text))

    def value(self, value: Value, spaced: bool) -> str:
        is_link = value.variable in self._anchored
        heard = f' aria-label="{value.variable.id}"' if is_link else ' aria-hidden="true"'
        return self._anchor(value.variable, heard, _drawn(value.inside, spaced))

    def _number(self, row: Row) -> str:
        match row:
            case (Value(variable, inside),):
                return self._anchor(variable, "", _drawn(inside))
        return _drawn(row)

    def _anchor(self, variable: Variable, attributes: str, number: str) -> str:
        """A given number has no line, nor has one that this book leaves unworked. Those lead nowhere."""
        self.quantities.add(variable)
        name = variable.id
        target = f' href="#{name}"' if variable in self._anchored else ""
        return f'<a data-of="{name}"{target}{attributes}>{number}</a>'


@lru_cache(maxsize=16384)
def _drawn(row: Row, spaced: bool = True) -> str:
    return _DRAWN.row(row, spaced)


def _is_number(row: Row) -> bool:
    """A decimal reads rightly as it is drawn."""
    if len(row) == 1 and isinstance(row[0], Value):
        row = row[0].inside
    return all(is_kind(node, "number") or node in (NEGATIVE, LOW_DOTS) for node in row)


@lru_cache(maxsize=16384)
def _has_value(row: Row) -> bool:
    return any(isinstance(node, Value) for node in walk(row))


def _holds_value(piece: str | Node) -> bool:
    return isinstance(piece, Value) or (not isinstance(piece, str) and _has_value((piece,)))
