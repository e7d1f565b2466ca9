"""A document as one Typst file, which needs no file beside it and no package."""

from typing import Any

from derive.document.columns import column_widths
from derive.document.nodes import Document
from derive.document.templates import Templates
from derive.document.text import plain
from derive.formats import Files
from derive.formats.typst_markup import formula, prose, quoted, verbatim
from derive.formats.walk import rendered, tidy
from derive.typeset.breaks import broken, side_by_side
from derive.typeset.measure import width

HELPERS: dict[str, Any] = {
    **{"text": prose, "verbatim": verbatim, "quoted": quoted, "maths": formula, "plain": plain},
    **{"broken": broken, "side_by_side": side_by_side, "width": width, "column_widths": column_widths},
}


def write(document: Document, name: str, templates: Templates) -> Files:
    yield f"{name}.typ", source(document, templates).encode()


def source(document: Document, templates: Templates) -> str:
    return tidy(rendered(document, templates, "typ", "", **HELPERS))
