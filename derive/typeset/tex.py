"""Our subset of TeX as a tree. Text in the tree is final: italic letters and spaces are Unicode's own."""

from __future__ import annotations

import re
import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple

from derive.config.symbols import GREEK, HAT


class Scripts(NamedTuple):
    above: Row = ()
    below: Row = ()


class Fraction(NamedTuple):
    top: Row
    bottom: Row
    small: bool


class Root(NamedTuple):
    inside: Row


class Tall(NamedTuple):
    bracket: str


class Matrix(NamedTuple):
    rows: tuple[tuple[Row, ...], ...]


class Link(NamedTuple):
    name: str
    inside: Row


Node = str | Scripts | Fraction | Root | Tall | Matrix | Link
Row = tuple[Node, ...]

GLUE = "\xa0"
_THIN = "\u202f"
# A line may break before these, and nowhere else.
_BREAKING = {"=": "=", "+": "+", "-": "−", r"\approx": "≈", r"\to": "→"}
_BINDING = {
    **{"<": "<", ">": ">", r"\le": "≤", r"\ge": "≥", r"\ne": "≠", r"\leftarrow": "←"},
    **{r"\times": "×", r"\cdot": "⋅", r"\odot": "⊙", r"\pm": "±", "*": "∗"},
}
_PLAIN = {
    **{
        r"\,": _THIN,
        r"\;": GLUE,
        r"\quad": GLUE * 3 + " ",
        r"\%": "%",
        "'": "′",
        r"\partial": "𝜕",
        r"\top": "𝖳",
    },
    **{r"\langle": "⟨", r"\rangle": "⟩", r"\lvert": "|", r"\rvert": "|", r"\lVert": "‖", r"\rVert": "‖"},
    **{r"\cdots": "⋯", r"\vdots": "⋮", r"\ldots": "…", r"\sum": "∑", r"\ell": "ℓ", r"\Delta": "Δ"},
    **{r"\checkmark": "✓", r"\epsilon": "𝜖", r"\varepsilon": "𝜀", r"\infty": "∞"},
}
_OPENING = ("(", "[", ",", ":", r"\lvert", *_BREAKING, *_BINDING)
_TOKEN = re.compile(r"\\(?:begin|end)\{bmatrix\}|\\href\{#[^}]*\}|\\[A-Za-z]+|\\.|[\d.]+|\S")
_HREF = r"\href{#"
_ENDS = ("}", "&", "\\\\", r"\end{bmatrix}", "")


@cache
def _styled(letter: str, style: str) -> str:
    if not style or (letter, style) == ("h", "ITALIC"):
        return "ℎ" if style else letter
    name = re.sub("LATIN |GREEK |LETTER ", "", unicodedata.name(letter))
    return unicodedata.lookup(f"MATHEMATICAL {'BOLD' if letter.isdigit() else style} {name}")


@lru_cache(maxsize=16384)
def parse(tex: str) -> Row:
    tokens = ["", *reversed(_TOKEN.findall(tex))]
    row = _row(tokens, "ITALIC", spaced=True)
    if tokens != [""]:
        raise ValueError(f"unbalanced braces in ${tex}$")
    return row


def _group(tokens: list[str], style: str, spaced: bool) -> Row:
    if (token := tokens.pop()) != "{":
        return _row(["", token], style, spaced)
    row = _row(tokens, style, spaced)
    if tokens.pop() != "}":
        raise ValueError("a brace is not closed")
    return row


def _row(tokens: list[str], style: str, spaced: bool) -> Row:
    nodes: list[Node] = []
    previous = "("
    while tokens[-1] not in _ENDS:
        token = tokens.pop()
        if token[0].isdigit() and "BOLD" not in style:  # Most tokens are numbers.
            new: Row = (token,)
        elif token in ("^", "_"):
            scripts = nodes.pop() if nodes and isinstance(nodes[-1], Scripts) else Scripts()
            assert isinstance(scripts, Scripts)
            script = _group(tokens, style, spaced=False)
            new = (scripts._replace(above=script) if token == "^" else scripts._replace(below=script),)
        elif sign := _BREAKING.get(token) or _BINDING.get(token):
            unary = token in "+-" and previous in _OPENING
            before = "" if not nodes else " " if token in _BREAKING else GLUE
            new = (before + sign + GLUE * bool(tokens[-1]) if spaced and not unary else sign,)
        else:
            new = _atom(token, tokens, style, spaced)
        for node in new:
            if isinstance(node, str) and nodes and isinstance(nodes[-1], str):
                nodes[-1] += node
            else:
                nodes.append(node)
        previous = "(" if token == r"\left" else token
    return tuple(nodes)


def _atom(token: str, tokens: list[str], style: str, spaced: bool) -> Row:
    match token:
        case "{":
            tokens.append(token)
            return _group(tokens, style, spaced=False)
        case r"\frac" | r"\tfrac":
            return (
                Fraction(_group(tokens, style, spaced), _group(tokens, style, spaced), token == r"\tfrac"),
            )
        case r"\sqrt":
            return (Root(_group(tokens, style, spaced)),)
        case r"\left" | r"\right":
            return (Tall(tokens.pop()),)
        case r"\hat":
            return (*_group(tokens, style, spaced), HAT)
        case r"\mathrm" | r"\boldsymbol":
            return _group(tokens, "" if token == r"\mathrm" else "BOLD ITALIC", spaced)
        case r"\begin{bmatrix}":
            rows = [[_row(tokens, style, spaced)]]
            while (end := tokens.pop()) in ("&", "\\\\"):
                rows += [[]] * (end != "&")
                rows[-1].append(_row(tokens, style, spaced))
            return (Matrix(tuple(map(tuple, rows))),)
        case "," | ":":
            return (token + GLUE * spaced,)
    if token in _PLAIN:
        return (_PLAIN[token],)
    if token.startswith(_HREF):
        return (Link(token[len(_HREF) : -1], _group(tokens, style, spaced)),)
    if token[0] == "\\" and token[1:] not in GREEK:
        raise ValueError(f"{token} is not in the subset of TeX that the handbook sets")
    letter = GREEK[token[1:]] if token[0] == "\\" else token
    styles = (letter.isalpha() and (letter.isascii() or token[0] == "\\")) or (
        letter == "1" and "BOLD" in style
    )
    return (_styled(letter, style) if styles else letter,)
