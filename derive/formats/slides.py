"""The lecture as slides: one HTML file, and the same page printed."""

from collections.abc import Sequence
from typing import Any

from derive.deck import items, layout
from derive.deck.script import Script
from derive.formats import Files, Printable
from derive.formats.handbook import Handbook


def files(handbook: Handbook, stem: str, languages: Sequence[str]) -> Files:
    for language in languages:
        page = handbook.render("slides", language, **deck(handbook, language))
        yield f"{stem}.{language}.slides.pdf", Printable(page)
        yield f"{stem}.{language}.slides.html", page.encode()


def deck(handbook: Handbook, language: str) -> dict[str, Any]:
    """The slides, and what a template needs to set them."""
    script = Script()
    handbook.render("slides", language, page="script", script=script)
    diagram = handbook.context["figures"].values.panels  # It has the plainest edges.
    slides = layout.Layout(script, handbook.derivation, diagram).slides
    return {"slides": slides, "say": script.say, "words": script.words, "layout": layout, "measures": items}
