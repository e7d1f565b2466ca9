"""Each figure that the chapters print, as a file that needs no font."""

from collections.abc import Sequence

from derive.figures.drawing import Drawing
from derive.formats import Files
from derive.formats.handbook import Handbook
from derive.typeset.outlines import glyphs, outline
from derive.typeset.prose import pieces
from derive.typeset.tex import Fraction, parse

MARGIN = 3  # points


def files(handbook: Handbook, stem: str, languages: Sequence[str]) -> Files:
    for language in languages:
        printed: dict[str, tuple[list[Drawing], str]] = {}
        handbook.render("svg", language, printed=printed)
        for name, (panels, caption) in printed.items():
            yield file_name(stem, language, name), svg_text(handbook, panels, plain(caption)).encode()


def file_name(stem: str, language: str, figure: str) -> str:
    return f"{stem}.{language}.{figure}.svg"


def size(panels: Sequence[Drawing]) -> tuple[float, float]:
    """Width and height, in points."""
    return max(p.width for p in panels) + 2 * MARGIN, sum(p.height for p in panels) + 2 * MARGIN


def svg_text(handbook: Handbook, panels: Sequence[Drawing], description: str = "") -> str:
    width, height = size(panels)
    helpers = {"glyphs": glyphs, "outline": outline, "ord": ord, "margin": MARGIN}
    return handbook.fill(
        "svg/file", panels=panels, width=width, height=height, description=description, **helpers
    )


def plain(sentence: str) -> str:
    """A caption without its markup, for those who cannot see the figure."""
    return "".join(
        _flat(parse(text)) if kind == "math" else plain(text) if kind == "strong" else text
        for kind, text in pieces(sentence)
    )


def _flat(node: object) -> str:
    if isinstance(node, Fraction):
        return f"{_flat(node.top)}/{_flat(node.bottom)}"
    return "".join(map(_flat, node)) if isinstance(node, tuple) else str(node)
