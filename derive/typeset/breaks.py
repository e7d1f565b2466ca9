"""Breaking mathematics beforehand, for formats whose readers never break an equation themselves."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from derive.typeset.measure import row_width, width
from derive.typeset.rows import ASIDE, rows
from derive.typeset.tex import parse
from derive.working.lines import Line

INDENT = 2  # ems, before a row that carries on the stage above it
GAP = 2  # ems, before an aside, or between formulas that stand side by side

_TOKEN = re.compile(r"\\(?:begin|end)\{bmatrix\}|\\[A-Za-z]+|\\.| [-+] |\S")
_OPENS, _CLOSES = ("{", r"\left", r"\begin{bmatrix}"), ("}", r"\right", r"\end{bmatrix}")
# Where to break, from the best place to the worst.
_SIGNS = (("=", r"\approx", r"\to"), (" + ", " - "), (r"\times", r"\cdot", r"\odot", "/", r"\,"))


class Row(NamedTuple):
    symbol: str  # on a line's first row only
    tex: str
    aside: str = ""
    indented: bool = False


def broken(lines: Sequence[Line], room: float) -> list[list[Row]]:
    """For each line, rows that fit in `room` ems, symbols included."""
    room -= max((width(line.symbol) for line in lines), default=0)
    return [_rows(line, stages, room) for line, stages in zip(lines, rows(lines, room), strict=True)]


def _rows(line: Line, stages: list[str], room: float) -> list[Row]:
    found = [
        Row("", tex, indented=i > 0 and not tex.startswith(_SIGNS[0]))
        for stage in stages
        for i, tex in enumerate(wrapped(stage, room))
    ]
    if line.aside and width(found[-1].tex) + GAP + ASIDE * width(line.aside) > room + INDENT:
        found.append(Row("", ""))
    found[0] = found[0]._replace(symbol=line.symbol)
    found[-1] = found[-1]._replace(aside=line.aside)
    return found


def side_by_side(formulas: Sequence[str], room: float) -> list[str]:
    """Rows of as many formulas as fit."""
    found: list[str] = []
    for formula in formulas:
        if found and width(joined := rf"{found[-1]} \quad\quad {formula}") <= room:
            found[-1] = joined
        else:
            found += wrapped(formula, room)
    return [" ".join(row.split()) for row in found]


def wrapped(tex: str, room: float) -> list[str]:
    if width(tex) <= room:
        return [tex]
    found: list[str] = []
    used = 0.0
    for piece in _pieces(tex, room - INDENT - 1.5):
        size = width("{}0" + piece) - width("0")  # as it is spaced in the middle of a row
        if found and (used + size <= room or found[-1].strip() in _SIGNS[0]):
            found[-1] += piece
        else:
            used = INDENT * bool(found)
            found.append(piece)
        used += size
    return [row.strip() for row in found]


def narrowed(rows: Sequence[str], room: float) -> list[str]:
    """For a browser, which breaks a row at its signs but never inside a fraction."""
    found: list[str] = []
    for row in rows:
        is_stuck = r"\frac" in row and any(row_width((node,)) > room - 1.5 for node in parse(row))
        found += wrapped(row, room) if is_stuck else [row]
    return found


def _pieces(tex: str, room: float) -> Iterator[str]:
    """The longest stretches that need no break."""
    if width(tex) > room:
        for signs in _SIGNS:
            if cuts := [t.start() for t in _outer(tex) if t[0] in signs and tex[: t.start()].strip()]:
                depths = {cut: tex.count("(", 0, cut) - tex.count(")", 0, cut) for cut in cuts}
                least = min(depths.values())  # so that (a - b) stays whole
                cuts = [cut for cut in cuts if depths[cut] == least]
                for start, end in pairwise([0, *cuts, len(tex)]):
                    yield from _pieces(tex[start:end], room)
                return
        if (flat := _flattened(tex)) != tex:
            yield from _pieces(flat, room)
            return
    yield tex


def _outer(tex: str) -> Iterator[re.Match[str]]:
    """The tokens that no group holds, and those that open and close the outermost groups."""
    depth = 0
    for token in _TOKEN.finditer(tex):
        depth -= token[0] in _CLOSES
        if not depth:
            yield token
        depth += token[0] in _OPENS


def _flattened(tex: str) -> str:
    """With its widest fraction, root or tall bracket written in a way that can be broken."""
    tokens = list(_outer(tex))
    choices = [(0, 0, "")]
    for i, token in enumerate(tokens):
        if token[0] == r"\left":
            right = tokens[i + 1]
            choices.append((token.start(), right.end(), tex[token.end() : right.start()]))
        elif token[0] in (r"\frac", r"\sqrt"):
            braces = tokens[i + 1 : i + (5 if token[0] == r"\frac" else 3)]
            groups = [f"({tex[a.end() : b.start()]})" for a, b in zip(braces[::2], braces[1::2], strict=True)]
            choices.append(
                (token.start(), braces[-1].end(), "/".join(groups) + "^{1/2}" * (len(groups) == 1))
            )
    start, end, flat = max(choices, key=lambda choice: choice[1] - choice[0])
    return tex[:start] + flat + tex[end:]
