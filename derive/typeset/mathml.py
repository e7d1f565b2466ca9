"""Mathematics as MathML, which a screen reader speaks and lets its user explore."""

from functools import lru_cache
from html import escape

from derive.config.symbols import HAT
from derive.maths.tree import Brackets, Fraction, Matrix, Node, Root, Row, Scripts, Token, plain
from derive.typeset.glyphs import glyphs

_SPACES = {"thin": "0.17em", "medium": "0.28em", "quad": "1em"}
_NAMES = "∞…⋯⋮"  # marks that stand for something, and do not operate on it


@lru_cache(maxsize=8192)
def mathml(row: Row) -> str:
    """Its `alttext` is what a reader gets by copying it."""
    return f'<math alttext="{escape(" ".join(plain(row).split()))}">{_nodes(row)}</math>'


def _nodes(row: Row) -> str:
    return "".join(map(_node, row))


def _one(row: Row) -> str:
    """As one element."""
    return _node(row[0]) if len(row) == 1 else f"<mrow>{_nodes(row)}</mrow>"


@lru_cache(maxsize=16384)
def _node(node: Node) -> str:
    match node:
        case Token():
            return _token(node)
        case Scripts(base, above, below):
            tag = "msubsup" if above and below else "msup" if above else "msub"
            scripts = "".join(_one(script) for script in (below, above) if script)
            return f"<{tag}>{_node(base)}{scripts}</{tag}>"
        case Fraction(top, bottom):
            return f"<mfrac>{_one(top)}{_one(bottom)}</mfrac>"
        case Root(inside):
            return f"<msqrt>{_nodes(inside)}</msqrt>"
        case Brackets(opening, inside, closing):
            return f"<mrow><mo>{opening}</mo>{_nodes(inside)}<mo>{closing}</mo></mrow>"
        case Matrix():
            rows = ("".join(f"<mtd>{_nodes(cell)}</mtd>" for cell in row) for row in node.rows)
            table = "".join(f"<mtr>{row}</mtr>" for row in rows)
            return f"<mrow><mo>[</mo><mtable>{table}</mtable><mo>]</mo></mrow>"
    return _one(node.inside)


def _token(token: Token) -> str:
    kind, text = token
    match kind:
        case "letter" | "bold":
            letter = glyphs(token) if kind == "bold" else text
            name = f"<mi>{letter.removesuffix(HAT)}</mi>"
            return f'<mover accent="true">{name}<mo>^</mo></mover>' if text.endswith(HAT) else name
        case "word":
            upright = ' mathvariant="normal"' * (len(text) == 1)
            return f"<mi{upright}>{escape(text)}</mi>"
        case "number":
            return f"<mn>{text}</mn>"
        case "space" if text == "blank":
            return f"<mtext>{glyphs(token)}</mtext>"
        case "space":
            return f'<mspace width="{_SPACES[text]}"></mspace>'
    tag = "mi" if text in _NAMES else "mo"
    return f"<{tag}>{escape(text)}</{tag}>"
