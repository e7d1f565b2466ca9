"""The nodes. A formula is a `Row` of them. They say what things are; spacing and glyphs are a writer's."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from derive.equations.variable import Variable

Kind = Literal[
    "letter",  # italic, perhaps with a hat
    "bold",  # a vector or a matrix
    "word",  # upright: ReLU, e
    "number",
    "relation",  # = ≈ → <
    "plus",  # + and − between terms
    "times",  # × ⋅ ⊙ between factors
    "comma",  # with a space after it only
    "mark",  # any other sign, set close: ∂, a leading minus, the × of 3×3
    "space",
]


class Token(NamedTuple):
    kind: Kind
    text: str


class Scripts(NamedTuple):
    base: Node
    above: Row = ()
    below: Row = ()


class Fraction(NamedTuple):
    top: Row
    bottom: Row
    small: bool = False


class Root(NamedTuple):
    inside: Row


class Brackets(NamedTuple):
    opening: str
    inside: Row
    closing: str

    @property
    def tall(self) -> bool:
        return is_tall(self.inside) or self.rows > 1

    @property
    def rows(self) -> int:
        """Of the tallest matrix inside."""
        return max((len(node.rows) for node in walk(self.inside) if isinstance(node, Matrix)), default=1)


class Matrix(NamedTuple):
    cells: tuple[Row, ...]  # row by row
    width: int

    @property
    def rows(self) -> list[tuple[Row, ...]]:
        return [self.cells[start : start + self.width] for start in range(0, len(self.cells), self.width)]

    @property
    def columns(self) -> list[tuple[Row, ...]]:
        return [self.cells[start :: self.width] for start in range(self.width)]


class Value(NamedTuple):
    """A number that knows its quantity, so that a page can lead from it to the line that made it."""

    variable: Variable
    inside: Row


Node = Token | Scripts | Fraction | Root | Brackets | Matrix | Value
Row = tuple[Node, ...]

EQUAL, ABOUT, TO = (Token("relation", sign) for sign in "=≈→")
PLUS, MINUS = (Token("plus", sign) for sign in "+−")
TIMES, DOT, EACH = (Token("times", sign) for sign in "×⋅⊙")
NEGATIVE, BY, SLASH, PARTIAL, PRIME, TRANSPOSE = (Token("mark", sign) for sign in "−×/∂′⊤")
LOW_DOTS, DOTS, DOTS_DOWN, INFINITY, SUM = (Token("mark", sign) for sign in "…⋯⋮∞∑")
COMMA = Token("comma", ",")
THIN, MEDIUM, QUAD = (Token("space", width) for width in ("thin", "medium", "quad"))
BLANK = Token("space", "blank")  # ruled, to write a number on


def mark(text: str) -> Token:
    return Token("mark", text)


def word(text: str) -> Row:
    return (Token("word", text),)


def numeral(text: str | int) -> Row:
    """From the ASCII of a `Numeral`: -0.059, 1.23e-5 or 1/3. Digits that are cut off end in an ellipsis."""
    text = str(text)
    if text[0] == "-":
        return (NEGATIVE, *numeral(text[1:]))
    if "/" in text:
        top, bottom = text.split("/")
        return (Fraction(numeral(top), numeral(bottom), small=True),)
    if "e" in text:
        digits, power = text.split("e")
        return (*numeral(digits), BY, Scripts(Token("number", "10"), numeral(power)))
    if text[-1] == "…":
        return (Token("number", text[:-1]), LOW_DOTS)
    return (Token("number", text),)


def joined(between: Node, rows: Iterable[Row]) -> Row:
    nodes: list[Node] = []
    for position, row in enumerate(rows):
        nodes += (between, *row) if position else row
    return tuple(nodes)


def bracketed(inside: Row, pair: str = "()") -> Row:
    return (Brackets(pair[0], inside, pair[1]),)


def scripted(row: Row, above: Row = (), below: Row = ()) -> Row:
    """With scripts on its last node, beside any that it has on the other side."""
    if not (above or below):
        return row
    *before, last = row or (mark(""),)
    if isinstance(last, Scripts) and not (above and last.above) and not (below and last.below):
        return (*before, Scripts(last.base, above or last.above, below or last.below))
    return (*before, Scripts(last, above, below))


def parts(node: Node) -> tuple[Row, ...]:
    match node:
        case Token():
            return ()
        case Scripts(base, above, below):
            return (base,), above, below
        case Fraction(top, bottom):
            return top, bottom
        case Matrix(cells):
            return cells
    return (node.inside,)


def walk(row: Row) -> Iterator[Node]:
    for node in row:
        yield node
        if type(node) is not Token:
            for part in parts(node):
                yield from walk(part)


def is_tall(row: Row) -> bool:
    return any(isinstance(node, Fraction) and not node.small for node in walk(row))


def is_raised(row: Row) -> bool:
    return any(isinstance(node, Scripts) and node.above for node in walk(row))


def is_kind(node: Node, *kinds: Kind) -> bool:
    return isinstance(node, Token) and node.kind in kinds


def plain(row: Row) -> str:
    """Along the line, for a text alternative."""
    texts = list(map(_plain, row))
    for position, node in enumerate(row[:-1]):
        if isinstance(node, (Fraction, Scripts)) and _runs_into(node, row[position + 1]):
            texts[position] = f"({texts[position]})" if isinstance(node, Fraction) else texts[position] + " "
    return "".join(texts)


def _runs_into(node: Node, after: Node) -> bool:
    """Whether what follows would seem to be part of a denominator or a script."""
    is_factor = not isinstance(after, Token) or after.kind in ("letter", "bold", "word", "number")
    return is_factor or (isinstance(node, Fraction) and after == THIN)


@lru_cache(maxsize=16384)
def _plain(node: Node) -> str:
    match node:
        case Token("relation" | "plus" | "times", text):
            return f" {text} "
        case Token("comma", text):
            return f"{text} "
        case Token(kind, text):
            return " " if kind == "space" else text
        case Scripts(base, above, below):
            stem = f"({_plain(base)})" if isinstance(base, Fraction) else _plain(base)
            return stem + (f"^{_closed(above)}" if above else "") + (f"_{_grouped(below)}" if below else "")
        case Fraction(top, bottom):
            return f"{_grouped(top)}/{_closed(bottom)}"
        case Root(inside):
            return f"√({plain(inside)})"
        case Brackets(opening, inside, closing):
            return opening + plain(inside) + closing
        case Matrix():
            return "[" + "; ".join(", ".join(map(plain, row)) for row in node.rows) + "]"
    return plain(node.inside)


def _grouped(row: Row) -> str:
    has_operator = len(row) > 1 and any(is_kind(node, "plus", "times") for node in row)
    has_bar = any(isinstance(node, Fraction) or node == SLASH for node in row)
    return f"({plain(row)})" if has_operator or has_bar else plain(row)


def _closed(row: Row) -> str:
    """A denominator or an exponent, bracketed unless it is one thing."""
    while len(row) == 1 and isinstance(row[0], Value):
        row = row[0].inside
    is_product = sum(node not in (NEGATIVE, PARTIAL) and not is_kind(node, "plus") for node in row) > 1
    return f"({plain(row)})" if is_product else _grouped(row)
