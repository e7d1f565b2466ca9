"""A tree as Office's own equations (OMML), for Word and PowerPoint.

LibreOffice reads an equation into a formula language of its own. There a sign that lacks an operand, as in
W⁺, or a bracket whose partner is on another row, is an error, and spaces are dropped. So whatever is not
an operand, or an operator between two, is marked as ordinary text, which every program draws as it is.
"""

from collections.abc import Callable
from typing import Literal
from xml.sax.saxutils import escape

from derive.config.symbols import HAT
from derive.maths.tree import (
    LOW_DOTS,
    NEGATIVE,
    PARTIAL,
    QUAD,
    SUM,
    Brackets,
    Fraction,
    Kind,
    Matrix,
    Node,
    Root,
    Row,
    Scripts,
    Token,
    Value,
    is_kind,
    mark,
    walk,
)

NAMESPACE = "http://schemas.openxmlformats.org/officeDocument/2006/math"
FONT = "Cambria Math"
OPERATORS: tuple[Kind, ...] = ("relation", "plus", "times")
SPACES = {"thin": "\u2009", "medium": "\xa0", "quad": "\xa0" * 4, "blank": "_" * 8}  # every font has these

Face = Literal["italic", "bold", "sign", "text"]
# Size, colour and font are said in the markup of the program that holds the equation.
Look = Callable[[Face], str]

_PROPERTIES: dict[Face, str] = {
    "italic": "",
    "bold": '<m:rPr><m:sty m:val="bi"/></m:rPr>',
    "sign": "",
    "text": "<m:rPr><m:nor/></m:rPr>",
}
_NOTHING = mark("\u200b")  # An empty place would be drawn as a box to fill in.


def inline(content: str) -> str:
    return _element("oMath", content)


def displayed(content: str, align: Literal["left", "center"]) -> str:
    return _element("oMathPara", _element("oMathParaPr", _setting("jc", align)), inline(content))


def bare_number(row: Row) -> str:
    """Its text, if the row is no more than a number. That is easier to edit as text, and matches the type."""
    tokens = [node for node in walk(row) if not isinstance(node, Value)]
    if all(is_kind(node, "number") or node in (NEGATIVE, LOW_DOTS, mark("%")) for node in tokens):
        return "".join(node.text for node in tokens if isinstance(node, Token))
    return ""


def content(row: Row, look: Look) -> str:
    """What stands inside an equation, or inside one of its parts."""
    if not row or (len(row) > 1 and is_kind(row[0], *OPERATORS)):
        row = (_NOTHING, *row)
    written = []
    position = 0
    while position < len(row):
        node = row[position]
        position += 1
        if _is_sum(node) and (term := _first_term(row[position:])):
            written.append(_sum(node, term, look))
            position += len(term)
        elif isinstance(node, Token):
            written.append(_token(node, look, is_last=position == len(row)))
        else:
            written.append(_node(node, look))
    return "".join(written)


def _element(name: str, *children: str) -> str:
    return f"<m:{name}>{''.join(children)}</m:{name}>"


def _setting(name: str, value: object) -> str:
    return f'<m:{name} m:val="{value}"/>'


def _run(text: str, face: Face, look: Look) -> str:
    return f'<m:r>{_PROPERTIES[face]}{look(face)}<m:t xml:space="preserve">{escape(text)}</m:t></m:r>'


def _token(token: Token, look: Look, is_last: bool) -> str:
    kind, text = token
    if kind in ("letter", "bold"):
        letter = _run(text.removesuffix(HAT), "bold" if kind == "bold" else "italic", look)
        if text.endswith(HAT):
            return _element("acc", _element("accPr", _setting("chr", HAT)), _element("e", letter))
        return letter
    takes_operand = kind in OPERATORS or token in (NEGATIVE, PARTIAL)
    if kind in ("number", "comma") or (takes_operand and not is_last):
        return _run(text, "sign", look)
    return _run(SPACES[text] if kind == "space" else text, "text", look)


def _node(node: Scripts | Fraction | Root | Brackets | Matrix | Value, look: Look) -> str:
    def part(name: str, row: Row) -> str:
        return _element(name, content(row, look))

    match node:
        case Scripts(base, above, below):
            scripts = [part(name, script) for name, script in (("sub", below), ("sup", above)) if script]
            name = "sSubSup" if above and below else "sSup" if above else "sSub"
            return _element(name, part("e", (base,)), *scripts)
        case Fraction(top, bottom, small):
            fraction = _element("f", part("num", top), part("den", bottom))
            smaller = _element("argPr", _setting("argSz", -1))
            return _element("box", _element("e", smaller, fraction)) if small else fraction
        case Root(inside):
            return _element("rad", _element("radPr", _setting("degHide", 1)), "<m:deg/>", part("e", inside))
        case Brackets(opening, inside, closing):
            if opening + closing in ("()", "[]") and not _needs_tall_brackets(inside):
                return _run(opening, "sign", look) + content(inside, look) + _run(closing, "sign", look)
            return _bracketed(opening, content(inside, look), closing)
        case Matrix():
            rows = (_element("mr", *(part("e", cell) for cell in row)) for row in node.rows)
            return _bracketed("[", _element("m", _right_aligned(node.width), *rows), "]")
    return content(node.inside, look)


def _needs_tall_brackets(row: Row) -> bool:
    """LibreOffice draws brackets that can grow as hairlines, so the others are plain characters."""
    return any(isinstance(node, Fraction | Matrix | Root) or node == SUM for node in walk(row))


def _bracketed(opening: str, inside: str, closing: str) -> str:
    pair = _element("dPr", _setting("begChr", opening), _setting("endChr", closing))
    return _element("d", pair, _element("e", inside))


def _right_aligned(columns: int) -> str:
    properties = _element("mcPr", _setting("count", columns), _setting("mcJc", "right"))
    return _element("mPr", _element("mcs", _element("mc", properties)))


def _is_sum(node: Node) -> bool:
    return (node.base if isinstance(node, Scripts) else node) == SUM


def _first_term(row: Row) -> Row:
    """Office holds what is summed inside the sum."""
    for position, node in enumerate(row):
        if is_kind(node, "relation", "plus", "comma") or node == QUAD:
            return row[:position]
    return row


def _sum(sign: Node, term: Row, look: Look) -> str:
    limits = {"sub": sign.below, "sup": sign.above} if isinstance(sign, Scripts) else {"sub": (), "sup": ()}
    hidden = [_setting(f"{name}Hide", 1) for name, limit in limits.items() if not limit]
    properties = _element("naryPr", _setting("chr", SUM.text), _setting("limLoc", "subSup"), *hidden)
    written = [_element(name, content(limit, look) if limit else "") for name, limit in limits.items()]
    return _element("nary", properties, *written, _element("e", content(term, look)))
