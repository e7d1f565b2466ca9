"""The text of a PowerPoint shape. A shape that holds equations is written twice: with them, and without."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import groupby
from typing import Any, NamedTuple

from derive.document.text import Formula, Text
from derive.formats import office, omml
from derive.formats.office import EMU
from derive.formats.pptx_linear import pieces
from derive.maths.tree import Row

INK, ACCENT, QUIET = "1B1B1B", "1F4E79", "555555"

DRAWING = "http://schemas.openxmlformats.org/drawingml/2006/main"
COMPATIBILITY = "http://schemas.openxmlformats.org/markup-compatibility/2006"
EQUATIONS = "http://schemas.microsoft.com/office/drawing/2010/main"
_NAMESPACES = f'xmlns:a="{DRAWING}" xmlns:a14="{EQUATIONS}" xmlns:m="{omml.NAMESPACE}"'


class Paragraph(NamedTuple):
    """Text, or an `equation` that has the paragraph to itself."""

    text: Text
    size: float
    colour: str = INK
    bold: bool = False
    align: str = "l"
    indent: float = 0
    above: float = 0
    equation: Row = ()

    @property
    def has_maths(self) -> bool:
        in_text = any(isinstance(span, Formula) for span, _ in office.spans(self.text))
        return in_text or bool(self.equation)


class _Font(NamedTuple):
    language: str
    size: float
    colour: str

    def properties(self, bold: bool, italic: bool, baseline: int = 0, face: str = "") -> str:
        return (
            f'<a:rPr lang="{self.language}" sz="{_hundredths(self.size)}" b="{bold:d}" i="{italic:d}" '
            f'baseline="{1000 * baseline}"><a:solidFill><a:srgbClr val="{self.colour}"/></a:solidFill>'
            f"{face}</a:rPr>"
        )

    def in_equation(self, face: omml.Face) -> str:
        latin = f'<a:latin typeface="{omml.FONT}"/>'
        return self.properties(bold=face == "bold", italic=face != "text", face=latin)

    def run(self, words: str, bold: bool, italic: bool = False, baseline: int = 0) -> str:
        return f"<a:r>{self.properties(bold, italic, baseline)}<a:t>{office.escaped(words)}</a:t></a:r>"

    def along_the_line(self, row: Row) -> Iterator[str]:
        for (baseline, italic, bold), alike in groupby(pieces(row), lambda p: (p.baseline, p.italic, p.bold)):
            yield self.run("".join(piece.text for piece in alike), bold, italic, baseline)


def fill(shape: Any, frames: Sequence[Sequence[Paragraph]], language: str) -> None:
    """A text box has one frame, and a table one for each cell. The shape is then finished."""
    element = shape._element
    if any(paragraph.has_maths for frame in frames for paragraph in frame):
        _fill(_add_fallback(element), frames, language, draws_equations=False)
    _fill(element, frames, language, draws_equations=True)


def fill_notes(shape: Any, paragraphs: Sequence[Paragraph], language: str) -> None:
    """The presenter's view draws no equations."""
    _fill(shape._element, [paragraphs], language, draws_equations=False)


def _add_fallback(shape: Any) -> Any:
    """A copy of the shape, which a program takes in its place if it cannot draw equations."""
    fallback = deepcopy(shape)
    # Any prefix may name the extension. By its usual one, a14, LibreOffice accepts it and draws nothing.
    prefixes = {"mc": COMPATIBILITY, "eq": EQUATIONS}
    either = shape.makeelement(f"{{{COMPATIBILITY}}}AlternateContent", nsmap=prefixes)
    shape.addprevious(either)
    for tag, attributes, content in (("Choice", {"Requires": "eq"}, shape), ("Fallback", {}, fallback)):
        either.append(branch := shape.makeelement(f"{{{COMPATIBILITY}}}{tag}", attributes))
        branch.append(content)
    return fallback


def _fill(shape: Any, frames: Sequence[Sequence[Paragraph]], language: str, draws_equations: bool) -> None:
    parse = office.extra("pptx.oxml").parse_xml
    for body, paragraphs in zip(list(shape.iter("{*}txBody")), frames, strict=True):
        # An equation's bars and brackets take their size from the frame's default.
        default = f'<a:defRPr sz="{_hundredths(max(paragraph.size for paragraph in paragraphs))}"/>'
        written = "".join(_paragraph(paragraph, language, draws_equations) for paragraph in paragraphs)
        styles = f"<a:lstStyle><a:lvl1pPr>{default}</a:lvl1pPr></a:lstStyle>"
        body[1:] = list(parse(f"<a:txBody {_NAMESPACES}>{styles}{written}</a:txBody>"))


def _hundredths(size: float) -> int:
    return max(100, round(100 * size))  # the format's least


def _paragraph(paragraph: Paragraph, language: str, draws_equations: bool) -> str:
    return (
        f'<a:p><a:pPr marL="{round(EMU * paragraph.indent)}" indent="0" algn="{paragraph.align}">'
        f'<a:spcBef><a:spcPts val="{round(100 * paragraph.above)}"/></a:spcBef><a:buNone/></a:pPr>'
        f"{''.join(_runs(paragraph, language, draws_equations))}</a:p>"
    )


def _runs(paragraph: Paragraph, language: str, draws_equations: bool) -> Iterator[str]:
    font = _Font(language, paragraph.size, paragraph.colour)
    for span, bold in office.spans(paragraph.text, paragraph.bold):
        if isinstance(span, str):
            yield font.run(span, bold)
        elif draws_equations:
            yield f"<a14:m>{omml.inline(omml.content(span.maths, font.in_equation))}</a14:m>"
        else:
            yield from font.along_the_line(span.maths)
    if paragraph.equation and draws_equations:
        content = omml.content(paragraph.equation, font.in_equation)
        yield f"<a14:m>{omml.displayed(content, 'center' if paragraph.align == 'ctr' else 'left')}</a14:m>"
    else:
        yield from font.along_the_line(paragraph.equation)
