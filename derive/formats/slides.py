"""A document as a lecture's slides: one HTML file, and the same page printed."""

from functools import partial

from derive.deck import items, layout
from derive.deck.layout import Deck
from derive.document.nodes import Document
from derive.document.templates import Templates
from derive.formats import Files, html
from derive.typeset.pdf import pdf_bytes


def write(document: Document, name: str, templates: Templates) -> Files:
    context = {"document": document, "deck": Deck(document, templates), "layout": layout, "measures": items}
    page = templates.fill("slides/page", html.HELPERS | context)
    yield f"{name}.slides.pdf", partial(pdf_bytes, page)
    yield f"{name}.slides.html", page.encode()
