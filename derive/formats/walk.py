"""Walks a document with a format's templates: `<format>/blocks.jinja` has a macro for each kind of block."""

import re
from collections.abc import Sequence
from typing import Any

from derive.document.nodes import Block, Document
from derive.document.templates import Templates
from derive.document.text import Formula


def rendered(document: Document, templates: Templates, form: str, page: str = "", **helpers: Any) -> str:
    return templates.fill(page or f"{form}/page", page_context(document, templates, form, **helpers))


def page_context(document: Document, templates: Templates, form: str, **helpers: Any) -> dict[str, Any]:
    """The templates get the `document`, the `helpers`, and `blocks`, which writes a list of blocks."""

    def blocks(nodes: Sequence[Block]) -> str:
        return "".join(getattr(macros, type(node).__name__.lower())(node) for node in nodes)

    context = {"document": document, "blocks": blocks, "is_formula": is_formula, **helpers}
    macros = templates.macros(f"{form}/blocks", context)
    return context | {"write": macros}


def is_formula(cell: object) -> bool:
    return isinstance(cell, Formula)


def tidy(text: str) -> str:
    """A macro that has nothing to say still leaves its blank lines."""
    return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"
