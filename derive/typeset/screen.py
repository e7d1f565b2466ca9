"""Mathematics for a screen: drawn for the eye, with unseen MathML before it for a screen reader.

The drawing is hidden from a screen reader, all but its links, which it hears by their quantities' ids.
Most symbols come again and again, and stay as they are when the live page is edited, so they are cached.
"""

from collections.abc import Collection
from functools import lru_cache

from derive.equations.variable import Variable
from derive.maths.tree import LOW_DOTS, NEGATIVE, Fraction, Node, Row, Token, Value, is_kind, parts
from derive.typeset.glyphs import stretches
from derive.typeset.html import Drawn
from derive.typeset.mathml import mathml
from derive.typeset.measure import width
from derive.typeset.narrow import PHONE, narrow_pieces


class _Flowing(Drawn):
    """A browser would break beside any fraction, even after its sign. So a wide row is held in pieces."""

    def row(self, row: Row, spaced: bool = True) -> str:
        if not spaced or width(row) <= PHONE:
            return self.unbroken(row, spaced)
        html, before = "", None
        for piece in narrow_pieces(row):
            if before:
                is_spaced = is_kind(piece[0], "relation", "plus", "times") or is_kind(
                    before, "comma", "space"
                )
                html += " " if is_spaced else "<wbr>"
            # What is still too wide breaks inside its brackets, or inside its fraction.
            is_held = width(piece) <= PHONE or isinstance(piece[-1], Fraction)
            html += f'<span class="held">{self.unbroken(piece)}</span>' if is_held else self.unbroken(piece)
            before = piece[-1]
        return html

    def unbroken(self, row: Row, spaced: bool = True) -> str:
        return super().row(row, spaced)


class _Cached(_Flowing):
    def piece(self, piece: str | Node, spaced: bool) -> str:
        return _piece(piece, spaced)


_DRAWN = _Cached()


@lru_cache(maxsize=16384)
def _piece(piece: str | Node, spaced: bool) -> str:
    return Drawn.piece(_DRAWN, piece, spaced)


@lru_cache(maxsize=16384)
def _row(row: Row, spaced: bool = True) -> str:
    return _DRAWN.row(row, spaced)


class Screen:
    def spoken(self, row: Row) -> str:
        """It must open the element that holds the formula and nothing else: copying replaces that."""
        return f'<span class="spoken">{mathml(row)}</span>'

    def drawn(self, row: Row) -> str:
        return _hidden(_row(row))

    def formula(self, row: Row) -> str:
        return self._number(row) if _is_number(row) else self.spoken(row) + self.drawn(row)

    def _number(self, row: Row) -> str:
        return _row(row)


class LinkedScreen(Screen, _Flowing):
    """A number knows its quantity, and leads to that one's line if it is `anchored`."""

    def __init__(self, anchored: Collection[Variable]) -> None:
        self._anchored = anchored
        self.quantities: set[Variable] = set()  # of the numbers written so far

    def drawn(self, row: Row) -> str:
        return self.row(row)

    def row(self, row: Row, spaced: bool = True) -> str:
        return super().row(row, spaced) if _has_value(row) else _hidden(_row(row, spaced))

    def unbroken(self, row: Row, spaced: bool = True) -> str:
        html, unlinked = "", ""
        for piece in stretches(row, spaced):
            if isinstance(piece, str) or not _holds_value(piece):
                unlinked += _piece(piece, spaced)
            else:
                html += _hidden(unlinked) + self.piece(piece, spaced)
                unlinked = ""
        return html + _hidden(unlinked)

    def characters(self, text: str) -> str:
        return _hidden(_piece(text, True))

    def value(self, value: Value, spaced: bool) -> str:
        return self._anchor(value.variable, _row(value.inside, spaced), is_in_formula=True)

    def _number(self, row: Row) -> str:
        match row:
            case (Value(variable, inside),):
                return self._anchor(variable, _row(inside), is_in_formula=False)
        return _row(row)

    def _anchor(self, variable: Variable, number: str, is_in_formula: bool) -> str:
        """An entry with no line of its own leads to its array's. A given number leads nowhere."""
        self.quantities.add(variable)
        name = variable.id
        if line := next((one for one in (variable, variable.whole) if one in self._anchored), None):
            attributes = f' href="#{line.id}"' + f' aria-label="{name}"' * is_in_formula
        else:
            attributes = ' aria-hidden="true"' * is_in_formula
        return f'<a data-of="{name}"{attributes}>{number}</a>'


def _hidden(html: str) -> str:
    return html and f'<span aria-hidden="true">{html}</span>'


def _is_number(row: Row) -> bool:
    """A decimal reads rightly as it is drawn."""
    if len(row) == 1 and isinstance(row[0], Value):
        row = row[0].inside
    return all(is_kind(node, "number") or node in (NEGATIVE, LOW_DOTS) for node in row)


def _has_value(row: Row) -> bool:
    return any(_holds_value(node) for node in row if type(node) is not Token)


@lru_cache(maxsize=16384)
def _holds_value(node: Node) -> bool:
    return isinstance(node, Value) or any(map(_has_value, parts(node)))
