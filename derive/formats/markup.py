"""What the formats' macros need from Python."""

from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from html import escape
from typing import Any

from derive.equations.variable import Variable
from derive.figures.places import atlas
from derive.typeset import breaks, columns, fonts, latex, links, markdown
from derive.typeset.html import math_html
from derive.typeset.measure import width
from derive.typeset.prose import pieces
from derive.typeset.rows import rows

UNBROKEN = 16  # ems: shorter mathematics in running text stays on one line


class Serials:
    """Numbers the sections, figures and tables of each chapter."""

    def __init__(self) -> None:
        self.chapter = ""
        self._counts = Counter[tuple[str, str]]()

    def start(self, chapter: str) -> None:
        self.chapter = chapter

    def __call__(self, kind: str) -> str:
        self._counts[self.chapter, kind] += 1
        return f"{self.chapter}.{self._counts[self.chapter, kind]}"


@lru_cache(maxsize=4096)
def prose_html(sentence: str) -> str:
    html = []
    for kind, text in pieces(sentence):
        if kind == "math":
            html.append(f'<span class="m{" long" * (width(text) > UNBROKEN)}">{math_html(text)}</span>')
        else:
            html.append(f"<b>{prose_html(text)}</b>" if kind == "strong" else escape(text, quote=False))
    return "".join(html)


FILTERS: dict[str, Callable[..., Any]] = {
    "prose_html": prose_html,
    "math_html": math_html,
    "width": width,
    "rows": rows,
    "marked": links.marked,
    "with_links": links.with_links,
    "atlas": atlas,
    "broken": breaks.broken,
    "narrowed": breaks.narrowed,
    "side_by_side": breaks.side_by_side,
    "column_widths": columns.column_widths,
    "text_tex": latex.text_tex,
    "prose_tex": latex.prose_tex,
    "text_md": markdown.text_md,
    "math_md": markdown.math_md,
    "inline_md": markdown.inline_md,
    "prose_md": markdown.prose_md,
    "through": lambda value, function: function(value),
    "map_with": lambda values, function, others: list(map(function, values, others)),
    "after": Variable.after,
    "embedded_fonts": fonts.embedded,
}
