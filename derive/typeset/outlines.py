"""A figure's labels as outlines, so that its file needs no font."""

from functools import cache

from fontTools.pens.svgPathPen import SVGPathPen

from derive.typeset.fonts import MATH, advance, shaper
from derive.typeset.measure import Run


@cache
def outline(character: str) -> str:
    """An SVG path, in the font's units, with y upwards."""
    font, pen = shaper(MATH), SVGPathPen(None, ntos="{:g}".format)
    font.draw_glyph_with_pen(font.get_nominal_glyph(ord(character)) or 0, pen)
    return str(pen.getCommands())


def glyphs(run: Run) -> list[tuple[str, str]]:
    """Each character that has ink, and the SVG transform that puts its outline in place."""
    scale = run.size / MATH.face.upem
    places = ((c, run.x + run.size * advance(run.text[:i])) for i, c in enumerate(run.text) if c.strip())
    return [(c, f"matrix({scale:.5g} 0 0 {-scale:.5g} {x:.2f} {run.y:.2f})") for c, x in places]
