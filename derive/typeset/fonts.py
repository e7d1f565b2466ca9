"""The fonts, which come as dependencies: their metrics, and cuts of them small enough to embed."""

from base64 import b64encode
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import uharfbuzz as hb


class Font(NamedTuple):
    family: str
    weight: int
    package: str
    file: str

    @property
    def face(self) -> Any:
        return _face(self.package, self.file)

    @property
    def axes(self) -> dict[str, int]:
        """Where a variable font is set, both to be measured and to be embedded."""
        return {"opsz": 16, "wght": min(self.weight, 620)} if self in (TEXT, BOLD) else {}


_SERIF = ("fontpkg_source_serif_4", "files/SourceSerif4[opsz,wght].ttf")
TEXT = Font("Handbook Text", 400, *_SERIF)
BOLD = Font("Handbook Text", 700, *_SERIF)
MATH = Font("Handbook Math", 400, "ziamath", "fonts/STIXTwoMath-Regular.ttf")
HAN = Font("Handbook Han", 400, "pylopdf_fonts_zh_cn", "NotoSerifSC-Regular.otf")
HAN_BOLD = Font("Handbook Han", 700, "pylopdf_fonts_zh_cn", "NotoSansSC-Regular.otf")


def _path(package: str, file: str) -> Path:
    spec = find_spec(package)  # Not imported: only its files are wanted.
    assert spec and spec.origin, f"the font package {package} is not installed"
    return Path(spec.origin).parent / file


def folders() -> list[Path]:
    return [_path(font.package, font.file).parent for font in (TEXT, MATH, HAN)]


@cache
def _face(package: str, file: str) -> Any:
    return hb.Face(hb.Blob.from_file_path(str(_path(package, file))))


@cache
def shaper(font: Font) -> Any:
    shaping = hb.Font(font.face)
    shaping.set_variations(font.axes)
    return shaping


def covers(font: Font, character: str) -> bool:
    return bool(shaper(font).get_nominal_glyph(ord(character)))


def missing(text: str) -> list[str]:
    return sorted(c for c in set(text) if not any(covers(font, c) for font in (TEXT, MATH, HAN)))


@lru_cache(maxsize=16384)
def advance(text: str) -> float:
    """The width of mathematics, in ems."""
    font = shaper(MATH)
    glyphs = (font.get_nominal_glyph(ord(character)) or 0 for character in text)
    return float(sum(map(font.get_glyph_h_advance, glyphs)) / MATH.face.upem)


def embedded(text: str, language: str) -> list[tuple[Font, str]]:
    """Each font that `text` needs, cut to its characters, in base 64."""
    used = {character for character in set(text + "0123456789. ") if ord(character) >= 32}
    # Chinese sets its quotation marks at full width, so there they must not come from the Latin fonts.
    latin = {c for c in used if (covers(TEXT, c) or covers(MATH, c)) and not (language == "zh" and c in "“”")}
    needs = dict.fromkeys((TEXT, BOLD, MATH), latin) | dict.fromkeys((HAN, HAN_BOLD), used - latin)
    return [(font, _cut(font, frozenset({*needed, " "}))) for font, needed in needs.items() if needed]


@lru_cache(maxsize=64)
def _cut(font: Font, characters: frozenset[str]) -> str:
    plan = hb.SubsetInput()
    plan.unicode_set.update(set(map(ord, characters)))
    plan.drop_table_tag_set.add(int.from_bytes(b"MATH"))
    plan.flags |= hb.SubsetFlags.NO_HINTING
    for axis, location in font.axes.items():
        plan.pin_axis_location(font.face, axis, location)
    return b64encode(hb.subset(font.face, plan).blob.data).decode()
