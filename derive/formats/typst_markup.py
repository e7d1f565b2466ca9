"""Text and mathematics in Typst's syntax. Signs are the characters themselves, since Typst renames them."""

import re
from functools import lru_cache

from derive.config.symbols import HAT
from derive.document.text import Formula, Text, in_book
from derive.maths.tree import (
    Brackets,
    Fraction,
    Matrix,
    Node,
    Root,
    Row,
    Scripts,
    Token,
    Value,
    is_kind,
    is_tall,
    walk,
)
from derive.typeset.glyphs import glyphs

# A full stop is markup in "..." and in "1. ", which would start a list.
_MARKUP = re.compile(r"""[\\#$*_`<>@\[\]~/=+-]|\.(?=\.)|(?<=\d)\.(?!\d)""")
_BLANKS = re.compile(r"[\x00-\x20\x7f-\x9f\u2028\u2029]+")
_LONG_WORD = re.compile(r"([!-\u052f]{24,})")  # in an alphabet whose letters can stand apart
_SPACES = {"thin": "thin", "medium": "med", "quad": "quad", "blank": "#blank;"}
_CLOSE_SET = "−∂…⋯⋮∞′"  # Typst would put space round other marks.


def quoted(text: str) -> str:
    """A string in Typst's code."""
    return '"' + re.sub(r'["\\]', r"\\\g<0>", _BLANKS.sub(" ", text)) + '"'


def verbatim(words: str) -> str:
    """Markup that prints these words and does nothing else. A very long word may break anywhere."""
    pieces = _LONG_WORD.split(_BLANKS.sub(" ", words))
    return "".join(
        f"#breakable({quoted(piece)});" if position % 2 else _MARKUP.sub(r"\\\g<0>", piece)
        for position, piece in enumerate(pieces)
    )


def prose(text: Text) -> str:
    markup = []
    for span in in_book(text):
        if isinstance(span, str):
            markup.append(verbatim(span))
        elif isinstance(span, Formula):
            markup.append(formula(span.maths))
        else:
            markup.append(f"#strong[{prose(span.text)}];")  # The semicolon ends the code.
    return "".join(markup)


@lru_cache(maxsize=16384)
def formula(row: Row) -> str:
    """As markup."""
    if not row:
        return ""
    # A row that carries on a sum needs something before its sign, or that is set as a number's own.
    opening = '""' if is_kind(row[0], "plus", "times") else ""
    markup = f"${opening}{_row(row)}$"
    needs_air = is_tall(row) or any(isinstance(node, Matrix) and len(node.rows) > 1 for node in walk(row))
    return f"#tall({markup});" if needs_air else markup


def _row(row: Row, in_script: bool = False) -> str:
    """Typst prints a space that stands beside a quoted word, and no other."""
    written = ""
    for piece in (_node(node, in_script) for node in row):
        is_spaced = written and not written.endswith('"') and not piece.startswith('"')
        written += f" {piece}" if is_spaced else piece
    return written or '""'


def _node(node: Node, in_script: bool) -> str:
    def inner(row: Row) -> str:
        return _row(row, in_script)

    match node:
        case Token():
            return _token(node)
        case Value(_, inside):
            return inner(inside)
        case Scripts(base, above, below):
            scripts = (f"{sign}({_row(row, True)})" for sign, row in (("^", above), ("_", below)) if row)
            nucleus = inner((base,))
            return (f"scripts({nucleus})" if isinstance(base, Scripts | Value) else nucleus) + "".join(
                scripts
            )
        case Fraction(top, bottom, small):
            kind = "frac" if in_script else "tfrac" if small else "dfrac"
            return f"{kind}({inner(top)}, {inner(bottom)})"
        case Root(inside):
            return f"sqrt({inner(inside)})"
        case Brackets(opening, inside, closing) if node.tall:
            return f"lr(\\{opening} {inner(inside)} \\{closing})"
        case Brackets("(", inside, ")") if in_script and all(is_kind(part, "number") for part in inside):
            return f"({inner(inside)})"
        case Brackets(opening, inside, closing):  # Escaped, so that they do not grow round a superscript.
            return inner((Token("mark", opening), *inside, Token("mark", closing)))
        case Matrix():
            return "display(mat(" + "; ".join(", ".join(map(inner, row)) for row in node.rows) + "))"
    raise TypeError(node)


def _token(token: Token) -> str:
    kind, text = token
    match kind:
        case "letter" | "bold":
            letter = text[0] if kind == "letter" else f"bold({text[0]})"
            return f"hat({letter})" if HAT in text else letter
        case "space":
            return _SPACES[text]
        case "number" if re.fullmatch(r"\d+(\.\d+)?", text):
            return text
        case "relation" | "plus" | "times":
            return text
        case "comma":
            return r"\," if text == "," else f'class("punctuation", \\{text})'
        case "mark" if len(text) == 1:
            if text in _CLOSE_SET:
                return text
            return f"\\{text}" if text in "()[]⟨⟩/" else f'class("normal", \\{glyphs(token)})'
    return quoted(text)
