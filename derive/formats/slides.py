"""The lecture as slides: one HTML file, and the same page printed."""

from collections.abc import Sequence
from typing import Any

from derive.deck import items, layout
from derive.deck.script import Figure, Script
from derive.figures.drawing import Drawing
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
    slides = layout.Layout(script, handbook.derivation, _diagram(handbook, script)).slides
    return {"slides": slides, "say": script.say, "words": script.words, "layout": layout, "measures": items}


def _diagram(handbook: Handbook, script: Script) -> Sequence[Drawing]:
    """The network with its values has the plainest edges. Without layers, any figure with units will do."""
    if handbook.derivation.network.layers:
        return list(handbook.context["figures"].values.panels)
    blocks = (block for section in script.sections for idea in section.ideas for block in idea.blocks)
    figures = (block.panels for block in blocks if isinstance(block, Figure))
    return next((panels for panels in figures if any(s.name for panel in panels for s in panel.shapes)), ())
