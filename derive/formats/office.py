"""What Word and PowerPoint files share: runs of text, pictures, and packing that gives the same bytes."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from importlib import import_module
from io import BytesIO
from types import ModuleType
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from derive.document.text import Formula, Strong, Text, in_book
from derive.formats.omml import bare_number
from derive.refusal import Failure

EMU = 12_700  # Office's unit of length, to the point
BAR = 10  # blocks in a full bar
LONGEST_PROPERTY = 255  # of a file's title or author
_UNIX = 3


def extra(module: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise Failure(
            "No Word or PowerPoint file was made, because the extra 'office' is missing. To install it, run "
            "this in the project's folder:\n"
            '  pip install ".[office]"'
        ) from None


def spans(text: Text, bold: bool = False) -> Iterator[tuple[str | Formula, bool]]:
    """Words and formulas, each with whether it is bold."""
    for span in in_book(text):
        if isinstance(span, Strong):
            yield from spans(span.text, bold=True)
        elif isinstance(span, Formula):
            yield bare_number(span.maths) or span, bold
        elif span:
            yield span, bold


def escaped(words: str) -> str:
    """For an element or an attribute. As in a browser, a line end or a tab is a space."""
    return escape(re.sub(r"[\t\r\n]+", " ", words), {'"': "&quot;"})


def bar(part: float) -> str:
    """A part of 1, to the nearest eighth of a block."""
    whole, eighths = divmod(round(8 * BAR * part), 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()


@lru_cache(maxsize=64)  # Each language has the same pictures.
def png(svg_text: str, dots: int) -> bytes:
    """One panel, `dots` wide. The picture's edge cuts it off, so it needs no clip, which doubles the time."""
    draw = extra("resvg_py").svg_to_bytes
    unclipped = "svg { overflow: visible }"
    # A last column of dots that was partly transparent would show as a hairline.
    return bytes(
        draw(svg_text, background="#fff", width=dots, dpi=72, skip_system_fonts=True, style_sheet=unclipped)
    )


def packed(parts: Mapping[str, bytes]) -> bytes:
    """Without the time of day or the kind of machine."""
    package = BytesIO()
    with ZipFile(package, "w") as archive:
        for name, data in parts.items():
            entry = ZipInfo(name)
            entry.create_system = _UNIX
            archive.writestr(entry, data, ZIP_STORED if name.endswith(".png") else ZIP_DEFLATED)
    return package.getvalue()
