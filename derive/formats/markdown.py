"""Markdown that GitHub, Obsidian and pandoc all read alike.

GitHub reads Markdown first and looks for mathematics in what is left. So a formula must hold nothing that
Markdown would take for its own: no backslash before punctuation, no `_` that could open emphasis, no tag.
"""

import re

from derive.document.text import Formula, Text, in_book
from derive.maths.tex import tex
from derive.maths.tree import Row

_MARKUP = re.compile(r"[\\`*_\[\]{}<>#|~^&$@=]|%(?=%)|:(?=\S)|(?<=www)\.|^[-+]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")
_RESPELT = {
    **{r"\,": r"\thinspace ", r"\;": "\\ ", "\\\\": r"\cr ", r"\_": r"\underline{\ }"},
    **{r"\{": r"\lbrace ", r"\}": r"\rbrace ", "<": r"\lt ", ">": r"\gt ", "|": r"\vert ", "*": r"\ast "},
    **{"_": "_ ", "](": "] ("},
}
_FRAGILE = re.compile("|".join(map(re.escape, _RESPELT)))
_NUMERAL = re.compile(r"-?[\d.]+")


def text_md(text: str) -> str:
    """Text that stays text, at the start of a line too."""
    escaped = _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", text))
    # GitHub pairs even escaped dollars, but not across tags.
    return escaped.replace(r"\$", r"<span>\$</span>")


def math_md(row: Row) -> str:
    """A formula, without its dollars."""
    return _respelt(tex(row))


def _respelt(formula: str) -> str:
    return " ".join(_FRAGILE.sub(lambda found: _RESPELT[found[0]], formula).split())


def inline_md(row: Row) -> str:
    """A formula in a sentence or a cell. A bare number is text, and so is %: no spelling suits all."""
    parts = map(_respelt, tex(row).split(r"\%"))
    return "%".join(p.replace("-", "−") if _NUMERAL.fullmatch(p) else p and f"${p}$" for p in parts)


def prose_md(text: Text) -> str:
    written = ""
    for span in in_book(text):
        if isinstance(span, str):
            piece = text_md(span)
        else:
            piece = inline_md(span.maths) if isinstance(span, Formula) else f"**{prose_md(span.text)}**"
        written += " " * _clash(written, piece) + piece
    return written


def _clash(before: str, after: str) -> bool:
    """Whether a `$` or `**` at the join would be taken for text, as `**注意：**梯度` is."""
    if not before or not after or before[-1] == " " or after[0] == " ":
        return False
    return (
        (after[0] == "$" and before[-1] != "(")
        or (before[-1] == "$" and after[0].isalnum())
        or (before.endswith("**") and not before[-3].isalnum() and after[0].isalnum())
        or (after.startswith("**") and not after[2].isalnum() and before[-1].isalnum())
    )
