"""A document as LaTeX."""

from derive.document.columns import column_widths
from derive.document.nodes import Document
from derive.document.templates import Templates
from derive.formats import Files, tikz
from derive.formats.latex import has_han, prose_tex, text_tex
from derive.formats.walk import rendered, tidy
from derive.maths.tex import tex
from derive.typeset.breaks import aligned, side_by_side
from derive.typeset.measure import width

_HELPERS = {
    **{"text": prose_tex, "verbatim": text_tex, "maths": tex, "has_han": has_han, "tikz": tikz},
    **{"aligned": aligned, "side_by_side": side_by_side, "width": width, "column_widths": column_widths},
}


def write(document: Document, name: str, templates: Templates) -> Files:
    yield f"{name}.tex", tidy(rendered(document, templates, "tex", "", **_HELPERS)).encode()
