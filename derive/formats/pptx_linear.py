"""A formula along the line, for programs that cannot draw PowerPoint's equations."""

from collections.abc import Iterator
from typing import NamedTuple

from derive.formats.omml import OPERATORS, SPACES
from derive.maths.tree import (
    PARTIAL,
    QUAD,
    SLASH,
    Brackets,
    Fraction,
    Matrix,
    Node,
    Root,
    Row,
    Scripts,
    Token,
    bracketed,
    is_kind,
    joined,
    mark,
)

ABOVE, BELOW = 30, -25  # hundredths of the type's size


class Piece(NamedTuple):
    text: str
    baseline: int
    italic: bool = False
    bold: bool = False


def pieces(row: Row, baseline: int = 0) -> Iterator[Piece]:
    for position, node in enumerate(row):
        match node:
            case Token():
                yield _piece(node, baseline)
            case Scripts(base, above, below):
                yield from pieces(_grouped((base,)), baseline)
                # There is one height for scripts, so a script's own needs a sign.
                for script, sign, height in ((below, "_", BELOW), (above, "^", ABOVE)):
                    if script and baseline:
                        yield from pieces((mark(sign), *_grouped(script)), baseline)
                    else:
                        yield from pieces(script, height)
            case Fraction(top, bottom):
                quotient = (*_grouped(top), SLASH, *_grouped(bottom))
                # Along the line, ½x would read as 1/(2x).
                is_factor = any(not _ends_term(after) for after in row[position + 1 : position + 2])
                yield from pieces(bracketed(quotient) if is_factor else quotient, baseline)
            case Root(inside):
                yield from pieces((mark("√"), *bracketed(inside)), baseline)
            case Brackets(opening, inside, closing):
                yield Piece(opening, baseline)
                yield from pieces(inside, baseline)
                yield Piece(closing, baseline)
            case Matrix():
                rows = (joined(mark("\u2002"), cells) for cells in node.rows)
                yield from pieces(bracketed(joined(mark("; "), rows), "[]"), baseline)
            case _:
                yield from pieces(node.inside, baseline)


def _piece(token: Token, baseline: int) -> Piece:
    kind, text = token
    if kind == "space":
        text = SPACES[text]
    elif kind in OPERATORS and not baseline:
        text = f" {text} "
    elif kind == "comma" and not baseline:
        text += " "
    return Piece(text, baseline, italic=kind in ("letter", "bold"), bold=kind == "bold")


def _ends_term(node: Node) -> bool:
    return is_kind(node, *OPERATORS, "comma") or node == QUAD


def _grouped(row: Row) -> Row:
    """In brackets, unless it is one thing, as x, (a + b) and ∂L are."""
    is_one = len(row) == 1 + (row[:1] == (PARTIAL,)) and not isinstance(row[-1], Fraction)
    return row if is_one else bracketed(row)
