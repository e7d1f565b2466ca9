"""Text for a terminal: one quantity or array, explained."""

import re
from textwrap import fill
from typing import Any

from derive.document.templates import templates_in
from derive.equations.variable import Variable
from derive.explain.arrays import MOST, ArrayExplanation
from derive.explain.explanation import Explanation, counted
from derive.explain.plain import PlainLine
from derive.working.lines import Working
from derive.working.whole import Whole

WIDTH = 100
_GLUE = "\0"


def words(language: str, **context: Any) -> Any:
    return templates_in().macros(f"locales/{language}/explain", context)


def explained(working: Working, asked: Variable, language: str, width: int = WIDTH) -> str:
    return _filled("text/explain", Explanation(working, asked), language, width)


def array_explained(whole: Whole, language: str, width: int = WIDTH) -> str:
    return _filled("text/explain_array", ArrayExplanation(whole), language, width)


def _filled(template: str, it: object, language: str, width: int) -> str:
    def wrapped(text: str, indent: str) -> str:
        return _wrapped(text, indent, width)

    context: dict[str, Any] = {"it": it, "counted": counted, "wrapped": wrapped, "most": MOST}
    context["worked"] = lambda *parts: laid_out(PlainLine(*parts), width, "  ")
    say = words(language, **context)
    return templates_in().fill(template, context | {"say": say}).rstrip()


def laid_out(line: PlainLine, width: int = WIDTH, indent: str = "") -> str:
    """On one row if it fits, else a stage to a row."""
    aside = f"   ({line.exact})" if line.exact else ""
    head = indent + line.name + " "
    if len(row := head + " ".join(line.stages) + aside) <= width and "\n" not in row:
        return row
    under = " " * len(head)
    rows = (_wrapped(stage, under, width, hang="  ") for stage in line.stages)
    return head + "\n".join(rows).lstrip() + aside


def _wrapped(text: str, indent: str, width: int, hang: str = "") -> str:
    """Breaks before a sign: before + and − if there are any, so that products stay whole."""
    if "\n" in text:  # A matrix keeps its rows.
        return "\n".join(indent + row for row in text.splitlines())
    signs = "[-+]" if " + " in text or " - " in text else "[×→]"
    glued = re.sub(f" (?!{signs} )", _GLUE, text)
    rows = fill(
        glued,
        width,
        initial_indent=indent,
        subsequent_indent=indent + hang,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return rows.replace(_GLUE, " ")
