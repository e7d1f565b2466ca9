"""A document as a PDF: its HTML, printed by WeasyPrint, or its Typst, compiled."""

from functools import partial

from derive.document.nodes import Document
from derive.document.templates import Templates
from derive.formats import TYPST, Files, html, typ
from derive.typeset import pdf, typst


def write(document: Document, name: str, templates: Templates, engine: str) -> Files:
    if engine == TYPST:
        yield f"{name}.pdf", partial(typst.pdf_bytes, typ.source(document, templates))
    else:
        yield f"{name}.pdf", partial(pdf.pdf_bytes, html.page(document, templates, for_paper=True))
