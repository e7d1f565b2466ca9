"""A document as a lecture's slides: one HTML file, and a PDF."""

from functools import partial

from derive.deck import frame, items
from derive.deck.layout import Deck
from derive.document.nodes import Document
from derive.document.templates import Templates
from derive.formats import TYPST, Files, html, typ
from derive.typeset import pdf, typst


def write(document: Document, name: str, templates: Templates, engine: str) -> Files:
    context = {"document": document, "deck": Deck(document, templates), "frame": frame, "measures": items}
    if engine == TYPST:
        source = templates.fill("typ/slides", typ.HELPERS | context)
        yield f"{name}.slides.pdf", partial(typst.pdf_bytes, source)
    else:
        printed = templates.fill("slides/page", html.helpers(for_paper=True) | context)
        yield f"{name}.slides.pdf", partial(pdf.pdf_bytes, printed)
    yield f"{name}.slides.html", templates.fill("slides/page", html.helpers() | context).encode()
