"""Text and sentences as LaTeX."""

import re

from derive.config.symbols import GREEK
from derive.document.text import Formula, Text, in_book
from derive.maths.tex import tex

# Lecturers type these in notes, and LaTeX's text fonts lack them.
_MATHEMATICAL = {letter: name for name, letter in GREEK.items()} | {
    **{"∂": "partial", "∇": "nabla", "∑": "sum", "√": "surd", "∞": "infty", "⊙": "odot", "⋅": "cdot"},
    **{"≈": "approx", "≠": "ne", "≤": "le", "≥": "ge", "∈": "in", "⇒": "Rightarrow", "✓": "checkmark"},
}
_NAMED = {"\\": "backslash", "^": "asciicircum", "~": "asciitilde", "`": "asciigrave", '"': "quotedbl"}
_ESCAPES = str.maketrans(
    {character: rf"\ensuremath{{\{name}}}" for character, name in _MATHEMATICAL.items()}
    | {character: rf"\text{name}{{}}" for character, name in _NAMED.items()}
    | {character: "\\" + character for character in "#$%&_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # or a `\\` before it would take it for its own
    | {"−": r"\ensuremath{-}", "′": r"\ensuremath{'}", "–": "--", "/": r"\slash{}"}
)
_LIGATURE = re.compile(r"([-<>,'])(?=\1)")
_LONG_WORD = re.compile(r"[!-~]{30,}")


def text_tex(text: str) -> str:
    """Text that stays text."""
    marked = _LONG_WORD.sub(lambda word: "\1".join(word[0]), _LIGATURE.sub("\\1\0", text))
    return marked.translate(_ESCAPES).replace("\0", r"\kern0pt ").replace("\1", r"\allowbreak{}")


def prose_tex(text: Text) -> str:
    pieces = []
    for span in in_book(text):
        if isinstance(span, str):
            pieces.append(text_tex(span))
        elif isinstance(span, Formula):
            pieces.append(f"${tex(span.maths)}$")
        else:
            pieces.append(rf"\textbf{{{prose_tex(span.text)}}}")
    return "".join(pieces)


def has_han(text: str) -> bool:
    return bool(re.search("[\u2e80-\u9fff\uff00-\uffef]", text))
