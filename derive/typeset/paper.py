"""A page as WeasyPrint should get it: its time follows the number of elements, so there are fewer.

Indices become Unicode's own raised and lowered characters, in a small font that draws
and stacks them just as the style sheet would.
"""

import io
import re
from base64 import b64encode
from functools import cache

from fontTools.feaLib.builder import addOpenTypeFeaturesFromString
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.transformPen import TransformPen
from fontTools.pens.ttGlyphPen import TTGlyphPen

from derive.typeset import fonts
from derive.typeset.html import STEPS
from derive.typeset.measure import DROP, LEAN, RAISE, SCRIPT

FAMILY = "Handbook Indices"
_MATH = re.compile(f'"{fonts.MATH.family}"(?=[,;] | }})(?<!@font-face {{ font-family: "{fonts.MATH.family}")')
_LOWERED = dict(zip("0123456789", "₀₁₂₃₄₅₆₇₈₉", strict=True))
_RAISED = dict(zip("0123456789()+", "⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾⁺", strict=True))
_TO_LOWERED, _TO_RAISED = str.maketrans(_LOWERED), str.maketrans(_RAISED)
# A layer's number, perhaps over one or two indices; or indices alone. Any other script stays an element.
_INDICES = re.compile(
    r'(?<!</su[bp]>)(?:<sub>(\d\d?)</sub><sup class="b\d+">(\(\d+\)\+*)</sup>'
    r"|<sup>(\(\d+\)\+*)</sup>|<sub>(\d+)</sub>)(?!<su[bp])"
)
_DATE = 3_800_000_000  # seconds since 1904
_WIDTH = re.compile(r'class="frac w(\d+)"')


def for_paper(page: str) -> str:
    if not re.search(
        f"[{''.join([*_LOWERED.values(), *_RAISED.values()])}]", page
    ):  # Else another font has them.
        page = _INDICES.sub(_as_characters, _MATH.sub(rf'\g<0>, "{FAMILY}"', page))
    # A fraction whose width is given is laid out once, not three times.
    widths = "".join(f".w{n} {{ width: {int(n) / STEPS}em }}" for n in sorted(set(_WIDTH.findall(page))))
    face = f'@font-face {{ font-family: "{FAMILY}"; src: url(data:font/ttf;base64,{_font()}) }}'
    return page.replace("</style>", f"{face}{widths}</style>", 1)


def _as_characters(match: re.Match[str]) -> str:
    return (match[1] or match[4] or "").translate(_TO_LOWERED) + (match[2] or match[3] or "").translate(
        _TO_RAISED
    )


@cache
def _font() -> str:
    em, source = fonts.MATH.face.upem, fonts.shaper(fonts.MATH)
    glyphs, metrics, names = {".notdef": TTGlyphPen(None).glyph()}, {".notdef": (0, 0)}, {}
    for characters, rise in ((_LOWERED, -DROP), (_RAISED, RAISE)):
        for plain, character in characters.items():
            names[ord(character)] = name = f"uni{ord(character):04X}"
            lean, pen = LEAN * (plain == "("), TTGlyphPen(None)
            place = (SCRIPT, 0, 0, SCRIPT, em * SCRIPT * lean, em * rise)
            source.draw_glyph_with_pen(source.get_nominal_glyph(ord(plain)), TransformPen(pen, place))
            glyphs[name] = glyph = pen.glyph()
            glyph.recalcBounds(None)
            metrics[name] = round(em * SCRIPT * (fonts.advance(plain) + lean)), glyph.xMin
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
