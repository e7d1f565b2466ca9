"""A document as a PDF: its HTML, printed."""

from functools import partial

from derive.document.nodes import Document
from derive.document.templates import Templates
from derive.formats import Files, html
from derive.typeset.pdf import pdf_bytes


def write(document: Document, name: str, templates: Templates) -> Files:
    yield f"{name}.pdf", partial(pdf_bytes, html.page(document, templates, for_paper=True))
