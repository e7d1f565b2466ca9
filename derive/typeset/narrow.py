"""Where a browser may break mathematics that is too wide for a phone."""

from collections.abc import Callable
from functools import lru_cache
from itertools import chain, pairwise

from derive.maths.tree import QUAD, SLASH, THIN, Brackets, Matrix, Node, Row, is_kind
from derive.typeset.measure import width

PHONE = 14  # ems: what a phone has room for, beside a line's symbol
# From the best place to the worst.
_PLACES: tuple[Callable[[Node], bool], ...] = (
    lambda node: node == QUAD,
    lambda node: is_kind(node, "relation"),
    lambda node: is_kind(node, "plus", "comma"),
    lambda node: is_kind(node, "times") or node in (SLASH, THIN),
    lambda node: isinstance(node, Matrix | Brackets),
)


@lru_cache(maxsize=8192)
def narrow_pieces(row: Row) -> tuple[Row, ...]:
    """Cut at the best places, until each piece fits a phone or has no such place."""
    for is_place in _PLACES if width(row) > PHONE else ():
        if cuts := _cuts(row, is_place):
            return tuple(chain(*(narrow_pieces(row[a:b]) for a, b in pairwise([0, *cuts, len(row)]))))
    return (row,)


def _cuts(row: Row, is_place: Callable[[Node], bool]) -> list[int]:
    """After a comma or a wide space, and before anything else, unless only a sign would be left behind."""
    found = (position + _closes(node) for position, node in enumerate(row) if is_place(node))
    return [cut for cut in found if cut < len(row) and not all(map(_is_sign, row[:cut]))]


def _closes(node: Node) -> bool:
    return is_kind(node, "comma") or node == QUAD


def _is_sign(node: Node) -> bool:
    return is_kind(node, "relation", "plus", "times", "mark", "space")
