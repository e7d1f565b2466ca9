"""Each figure that a document prints, as a file that needs no font."""

from collections.abc import Sequence

from derive.document.nodes import Document, Figure
from derive.document.templates import Templates
from derive.document.text import plain
from derive.figures.drawing import Drawing
from derive.formats import Files
from derive.typeset.outlines import glyphs, outline

MARGIN = 3  # points


def write(document: Document, name: str, templates: Templates) -> Files:
    for figure, text in figure_files(document, templates).items():
        yield file_name(name, figure), text.encode()


def figure_files(document: Document, templates: Templates) -> dict[str, str]:
    return {f.name: svg_text(templates, f.panels, plain(f.caption)) for f in document.every(Figure)}


def file_name(name: str, figure: str) -> str:
    return f"{name}.{figure}.svg"


def size(panels: Sequence[Drawing]) -> tuple[float, float]:
    """Width and height, in points."""
    return max(p.width for p in panels) + 2 * MARGIN, sum(p.height for p in panels) + 2 * MARGIN


def svg_text(templates: Templates, panels: Sequence[Drawing], description: str = "") -> str:
    width, height = size(panels)
    helpers = {"glyphs": glyphs, "outline": outline, "ord": ord, "margin": MARGIN}
    figure = {"panels": panels, "width": width, "height": height, "description": description}
    return templates.fill("svg/file", figure | helpers)
