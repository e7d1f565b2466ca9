"""A document for Word. Each part of the file is a template in `docx/`; runs of text are made here."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from derive.document.columns import column_widths
from derive.document.nodes import Document, Worked
from derive.document.templates import Templates
from derive.document.text import Formula, Text, plain
from derive.figures.drawing import Drawing
from derive.formats import Files, office, omml, svg
from derive.formats.walk import rendered
from derive.maths.tree import QUAD, Row, word
from derive.typeset.breaks import LineRow, aligned, side_by_side
from derive.typeset.measure import width

# Each part's name in the file, and its template.
PARTS = {
    "[Content_Types].xml": "types",
    "_rels/.rels": "package",
    "docProps/core.xml": "properties",
    "word/_rels/document.xml.rels": "links",
    "word/styles.xml": "styles",
    "word/settings.xml": "settings",
    "word/footer.xml": "footer",
}
DPI = 300
_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_MATHS_FONT = f'<w:rFonts w:ascii="{omml.FONT}" w:hAnsi="{omml.FONT}"/>'


class Picture(NamedTuple):
    number: int
    png: bytes
    width: int  # in EMU
    height: int


def write(document: Document, name: str, templates: Templates) -> Files:
    pictures: list[Picture] = []
    words = templates.macros(f"locales/{document.language}/docx", {})

    def add_picture(panel: Drawing, widest: float, tallest: float) -> Picture:
        """As large as in the book, if that fits in these points."""
        wide, tall = svg.size([panel])
        scale = min(1, widest / wide, tallest / tall)
        png = office.png(svg.svg_text(templates, [panel]), round(scale * wide * DPI / 72))
        size = (round(office.EMU * scale * side) for side in (wide, tall))
        pictures.append(Picture(len(pictures) + 1, png, *size))
        return pictures[-1]

    body = rendered(document, templates, "docx", add_picture=add_picture, words=words, **_HELPERS)
    context = {"document": document, "language": document.language, "pictures": pictures, **_HELPERS}
    markup = {part: templates.fill(f"docx/{template}", context) for part, template in PARTS.items()}
    markup["word/document.xml"] = body
    parts = {part: (_DECLARATION + xml.strip()).encode() for part, xml in markup.items()}
    parts |= {f"word/media/figure{picture.number}.png": picture.png for picture in pictures}
    yield f"{name}.docx", office.packed(parts)


def _ordinary(_: omml.Face) -> str:
    return f"<w:rPr>{_MATHS_FONT}</w:rPr>"


def _quiet(_: omml.Face) -> str:
    return f'<w:rPr><w:rStyle w:val="Aside"/>{_MATHS_FONT}</w:rPr>'


def run(words: str, bold: bool = False, style: str = "") -> str:
    look = f'<w:rStyle w:val="{style}"/>' * bool(style) + "<w:b/>" * bold
    properties = f"<w:rPr>{look}</w:rPr>" if look else ""
    return f'<w:r>{properties}<w:t xml:space="preserve">{office.escaped(words)}</w:t></w:r>'


def runs(text: Text, bold: bool = False) -> str:
    written = [
        run(span, is_bold) if isinstance(span, str) else omml.inline(omml.content(span.maths, _ordinary))
        for span, is_bold in office.spans(text, bold)
    ]
    # Word would centre an equation that has a paragraph to itself.
    is_alone = len(written) == 1 and written[0].startswith("<m:")
    return "".join(written) + (run("\u200b") if is_alone else "")


def equation(row: Row, align: Literal["left", "center"], aside: Row = ()) -> str:
    written = omml.content(row, _ordinary) if row else ""
    return omml.displayed(written + (omml.content(aside, _quiet) if aside else ""), align)


def worked_rows(worked: Worked, room: float, words: Any) -> Sequence[Sequence[LineRow]]:
    """An aside is named, in brackets. Without its grey, it would read as a further term or factor."""
    opening = word(words.before_shapes if worked.is_matrix else words.before_exact_value)
    lines = [
        line._replace(aside=(QUAD, *opening, *line.aside, *word(words.after_aside))) if line.aside else line
        for line in worked.lines
    ]
    return aligned(lines, room)


_HELPERS: dict[str, Any] = {
    **{"run": run, "text": runs, "maths": lambda row: runs((Formula(row),)), "equation": equation},
    **{"escaped": office.escaped, "plain": plain, "bar": office.bar, "width": width},
    **{"worked_rows": worked_rows, "side_by_side": side_by_side, "column_widths": column_widths},
    "LONGEST_PROPERTY": office.LONGEST_PROPERTY,
}
