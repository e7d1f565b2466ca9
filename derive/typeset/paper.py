"""A page as WeasyPrint should get it: its time follows the number of elements, so there are fewer.

Indices become Unicode's own raised and lowered characters, in a small font that draws
and stacks them just as the style sheet would.
"""

import io
from base64 import b64encode
from functools import cache

from fontTools.feaLib.builder import addOpenTypeFeaturesFromString
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.transformPen import TransformPen
from fontTools.pens.ttGlyphPen import TTGlyphPen

from derive.maths.tree import Fraction, Node, Row, Scripts, plain
from derive.typeset import fonts
from derive.typeset.html import STEPS, Drawn
from derive.typeset.measure import DROP, LEAN, RAISE, SCRIPT, width

FAMILY = "Handbook Indices"
_LOWERED = dict(zip("0123456789", "₀₁₂₃₄₅₆₇₈₉", strict=True))
_RAISED = dict(zip("0123456789()+", "⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾⁺", strict=True))
_TO_LOWERED, _TO_RAISED = str.maketrans(_LOWERED), str.maketrans(_RAISED)
_WITHOUT_INDICES = str.maketrans("", "", "".join([*_LOWERED.values(), *_RAISED.values()]))
_MOST_STACKED = 2  # digits that the font can set under a layer's number
_DATE = 3_800_000_000  # seconds since 1904


class Paper(Drawn):
    """Mathematics for one page. It has no MathML and no links."""

    def __init__(self) -> None:
        self._widths: set[int] = set()

    def formula(self, row: Row) -> str:
        return self.row(row)

    drawn = formula

    def spoken(self, row: Row) -> str:
        return ""

    def piece(self, piece: str | Node, spaced: bool) -> str:
        match piece:
            case Scripts(base, above, below) if indices := _as_characters(above, below):
                if not isinstance(base, Scripts):
                    return self.row((base,), spaced) + indices
        return super().piece(piece, spaced)

    def fraction_class(self, fraction: Fraction, spaced: bool) -> str:
        """A fraction whose width is given is laid out once, not three times."""
        steps = round(STEPS * (width((fraction,), spaced) - 0.2))
        self._widths.add(steps)
        return f"w{steps}"

    def style(self, sheet: str) -> str:
        """The page's style sheet, with what its formulas need. They must all be written by now."""
        family = f'"{fonts.MATH.family}"'
        face = f'@font-face {{ font-family: "{FAMILY}"; src: url(data:font/ttf;base64,{_font()}) }}'
        widths = "".join(f".w{steps} {{ width: {steps / STEPS}em }}" for steps in sorted(self._widths))
        return sheet.replace(family, f'{family}, "{FAMILY}"') + face + widths


def embedded_fonts(text: str, language: str) -> list[tuple[fonts.Font, str]]:
    """No other font may have the indices, or it would draw them."""
    return fonts.embedded(text.translate(_WITHOUT_INDICES), language)


def _as_characters(above: Row, below: Row) -> str:
    """A layer's number, perhaps over one or two indices; or indices alone. Other scripts give nothing."""
    raised, lowered = plain(above).replace(" ", ""), plain(below)
    if above and not (raised.startswith("(") and set(raised) <= _RAISED.keys()):
        return ""
    if not set(lowered) <= _LOWERED.keys() or (above and len(lowered) > _MOST_STACKED):
        return ""
    return lowered.translate(_TO_LOWERED) + raised.translate(_TO_RAISED)


@cache
def _font() -> str:
    em, source = fonts.MATH.face.upem, fonts.shaper(fonts.MATH)
    glyphs, metrics, names = {".notdef": TTGlyphPen(None).glyph()}, {".notdef": (0, 0)}, {}
    for characters, rise in ((_LOWERED, -DROP), (_RAISED, RAISE)):
        for ordinary, character in characters.items():
            names[ord(character)] = name = f"uni{ord(character):04X}"
            lean, pen = LEAN * (ordinary == "("), TTGlyphPen(None)
            place = (SCRIPT, 0, 0, SCRIPT, em * SCRIPT * lean, em * rise)
            source.draw_glyph_with_pen(source.get_nominal_glyph(ord(ordinary)), TransformPen(pen, place))
            glyphs[name] = glyph = pen.glyph()
            glyph.recalcBounds(None)
            metrics[name] = round(em * SCRIPT * (fonts.advance(ordinary) + lean)), glyph.xMin
    for space in " \xa0\u202f":  # Pango sets a space in the font of the character before it.
        names[ord(space)] = name = f"uni{ord(space):04X}"
        glyphs[name], metrics[name] = glyphs[".notdef"], (round(em * fonts.advance(space)), 0)
    builder = FontBuilder(em)
    builder.updateHead(created=_DATE, modified=_DATE)  # The same page must give the same bytes.
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap(names)
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics(metrics)
    builder.setupHorizontalHeader(ascent=em * 3 // 4, descent=-em // 4)
    builder.setupNameTable({"familyName": FAMILY, "styleName": "Regular"})
    builder.setupOS2()
    builder.setupPost()
    low, opening, digit = (
        " ".join(names[ord(c)] for c in _LOWERED.values()),
        names[ord("⁽")],
        metrics["uni2080"][0],
    )
    # Indices under a layer's number take no room. WeasyPrint misplaces a glyph whose advance is negative.
    stacking = (
        f"pos [{low}] [{low}]' <{digit} 0 {-digit} 0> {opening};"
        f"pos [{low}]' {-digit} {opening}; pos [{low}]' {-digit} [{low}] {opening};"
    )
    systems = "".join(f"languagesystem {script} dflt;" for script in ("DFLT", "latn", "grek", "hani"))
    addOpenTypeFeaturesFromString(builder.font, f"{systems} feature kern {{ {stacking} }} kern;")
    builder.save(file := io.BytesIO())
    return b64encode(file.getvalue()).decode()
