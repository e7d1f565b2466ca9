"""The slides for PowerPoint: the same deck, in the same places. `pptx_text` fills in the paragraphs."""

from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import groupby
from typing import Any
from zipfile import ZipFile

from derive.deck import layout
from derive.deck.items import GAP, INDENT, SMALL, SPACE, Item
from derive.deck.layout import Deck, Slide
from derive.deck.sections import Words
from derive.document.nodes import Cell, Document, Table
from derive.document.templates import Templates
from derive.document.text import Formula, Strong, Text, plain
from derive.figures.drawing import Box
from derive.formats import Files, office, svg
from derive.formats.office import EMU, LONGEST_PROPERTY
from derive.formats.pptx_text import ACCENT, INK, QUIET, Paragraph, fill
from derive.maths.tree import MEDIUM, QUAD, Row, word
from derive.typeset.breaks import Part
from derive.typeset.measure import width

COVER_LAYOUT, CONTENT_LAYOUT = 0, 1
FOOTER = Box(44, 512, 916, 534)
COLOURS = {"heading": ACCENT, "note": ACCENT, "caption": QUIET, "remark": "9C2F1D"}
DOTS = 2  # to the point: 1920 across a slide, as a projector has
BAR_SIZE = 0.6  # times a table's type
REGIONS = {"en": "en-GB", "zh": "zh-CN"}  # PowerPoint checks no spelling without one.
# These parts of the library's empty deck describe that deck: 4:3, no slides, and its author's printer.
STALE = ("/extended-properties", "/thumbnail", "/printerSettings")


def write(document: Document, name: str, templates: Templates) -> Files:
    yield f"{name}.pptx", Presentation(document, templates).packed()


def _emus(box: Box) -> list[int]:
    return [round(EMU * side) for side in (box.left, box.top, box.right - box.left, box.bottom - box.top)]


def _place(shape: Any, box: Box) -> Any:
    shape.left, shape.top, shape.width, shape.height = _emus(box)
    return shape


class Presentation:
    def __init__(self, document: Document, templates: Templates) -> None:
        self._document, self._templates = document, templates
        self._file = office.extra("pptx").Presentation()
        self._language = REGIONS.get(document.language, document.tag)
        self._deck = Deck(document, templates)
        self._widen()
        self._drop_stale_parts()
        self._cover()
        for slide in self._deck.slides:
            self._slide(slide)

    def packed(self) -> bytes:
        self._file.save(saved := BytesIO())
        with ZipFile(saved) as package:
            return office.packed({name: _in_serif(name, package.read(name)) for name in package.namelist()})

    def _widen(self) -> None:
        """The library's master is 4:3."""
        stretch = layout.WIDTH * EMU / self._file.slide_width
        self._file.slide_width, self._file.slide_height = layout.WIDTH * EMU, layout.HEIGHT * EMU
        del self._file.element.sldSz.attrib["type"]
        for page in (self._file.slide_master, *self._file.slide_layouts):
            for frame in page._element.xpath(".//p:spPr/a:xfrm"):
                frame.x, frame.cx = round(frame.x * stretch), round(frame.cx * stretch)

    def _drop_stale_parts(self) -> None:
        for owner in (self._file.part, self._file.part.package):
            for name, link in list(owner._rels.items()):
                if link.reltype.endswith(STALE):
                    owner.drop_rel(name)

    def _write(self, shape: Any, paragraphs: Sequence[Paragraph], anchor: str = "t") -> None:
        frame = shape.text_frame
        frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
        frame.word_wrap = True
        frame._txBody.bodyPr.set("anchor", anchor)
        fill(shape, [[paragraphs[0]._replace(above=0), *paragraphs[1:]]], self._language)

    def _add(self, number: int) -> Any:
        return self._file.slides.add_slide(self._file.slide_layouts[number])

    def _cover(self) -> None:
        author, page = self._document.author, self._add(COVER_LAYOUT)
        title, subtitle = self._document.title, self._deck.subtitle
        large, small = layout.cover_sizes(title, subtitle, author)
        properties = self._file.core_properties
        properties.title, properties.author = title[:LONGEST_PROPERTY], author[:LONGEST_PROPERTY]
        properties.last_modified_by = properties.comments = ""
        above, below = map(_place, page.placeholders, layout.COVER)
        self._write(above, [Paragraph((title,), large, ACCENT, bold=True)], anchor="b")
        self._write(below, [Paragraph(subtitle, small), Paragraph((author,), small)])

    def _slide(self, slide: Slide) -> None:
        page = self._add(CONTENT_LAYOUT)
        title, body = page.placeholders
        lines: list[Text] = [(Strong(slide.title),), slide.head]
        if slide.head and not slide.stacks_title:
            lines = [(Strong(slide.title), "\u2002", *slide.head)]
        heading = [Paragraph(line, slide.title_size, ACCENT) for line in lines if line]
        self._write(_place(title, slide.title_box), heading, anchor="t" if slide.stacks_title else "ctr")
        top = slide.body.top
        for is_table, run in groupby(slide.items, lambda item: item.kind == "table"):
            items = list(run)
            box = slide.body._replace(top=top, bottom=top + slide.size * (sum(i.height for i in items) - GAP))
            paragraphs = [paragraph for item in items for paragraph in _paragraphs(item, slide.size)]
            if paragraphs:
                words = box._replace(bottom=top + slide.size * items[0].indent) if is_table else box
                shape = _place(body, words) if body else page.shapes.add_textbox(*_emus(words))
                self._write(shape, paragraphs)
                body = None
            if is_table:
                self._table(page, items[0], box._replace(top=top + slide.size * items[0].indent), slide.size)
            top = box.bottom + slide.size * GAP
        if body:
            body._element.getparent().remove(body._element)
        self._picture(page, slide)
        footer = f"{len(self._file.slides)} · {slide.chapter}"
        self._write(page.shapes.add_textbox(*_emus(FOOTER)), [Paragraph((footer,), 12, QUIET)])

    def _picture(self, page: Any, slide: Slide) -> None:
        if picture := slide.picture:
            markup = svg.svg_text(self._templates, [picture.drawing])
            lit = self._templates.fill("pptx/picture", {"markup": markup, "slide": slide}).strip()
            png = office.png(lit, round(DOTS * (picture.box.right - picture.box.left)))
            shape = page.shapes.add_picture(BytesIO(png), *_emus(picture.box))
            # The file has a margin that the slide has no room for.
            wide, tall = svg.size([picture.drawing])
            shape.crop_left = shape.crop_right = svg.MARGIN / wide
            shape.crop_top = shape.crop_bottom = svg.MARGIN / tall
            shape._element.nvPicPr.cNvPr.set("descr", plain(picture.caption))

    def _table(self, page: Any, item: Item, box: Box, size: float) -> None:
        assert isinstance(item.block, Table)
        columns, size = item.block.columns, size * item.size
        rows = [
            [_cell(cell, column.kind, size) for cell, column in zip(row, columns, strict=True)]
            for row in item.cells
        ]
        if item.block.has_heads:
            heads = [_cell(column.head, column.kind, size) for column in columns]
            rows.insert(0, [head._replace(colour="FFFFFF", bold=True) for head in heads])
        # The reader's fonts are not the ones measured, so spare room goes to the columns.
        em = min(1.25 * size, (box.right - box.left) / sum(item.columns))
        margin = (box.right - box.left - em * sum(item.columns)) / 2
        box = box._replace(left=box.left + margin, right=box.right - margin)
        shape = page.shapes.add_table(len(rows), len(item.columns), *_emus(box))
        table = shape.table
        table.first_row, table.horz_banding = item.block.has_heads, True
        for column, across in zip(table.columns, item.columns, strict=True):
            column.width = round(EMU * em * across)
        for cell in table.iter_cells():
            cell.margin_top = cell.margin_bottom = 0
            cell.margin_left = cell.margin_right = round(EMU * size * 0.4)
            cell._tc.tcPr.set("anchor", "ctr")
        fill(shape, [[paragraph] for row in rows for paragraph in row], self._language)


def _in_serif(name: str, data: bytes) -> bytes:
    """A face that suits the equations, is narrower than the one measured, and has a twin on every system."""
    return data.replace(b'typeface="Calibri"', b'typeface="Times New Roman"') if "theme" in name else data


def _cell(value: Cell, kind: str, size: float) -> Paragraph:
    if isinstance(value, float):
        return Paragraph((office.bar(value),), BAR_SIZE * size, ACCENT)
    text = (value,) if isinstance(value, Formula) else value
    return Paragraph(text, size, bold=kind == "heading", align="r" if kind == "number" else "l")


def _paragraphs(item: Item, base: float) -> Iterator[Paragraph]:
    size, gap = base * item.size, base * GAP
    if isinstance(words := item.block, Words):
        yield Paragraph(words.text, size, COLOURS.get(words.kind, INK), words.kind == "heading", above=gap)
    elif item.kind == "table" and item.label:
        yield Paragraph(item.label, base * SMALL, QUIET, align="ctr")
    align = "ctr" if item.kind == "display" and not item.indent else "l"
    for number, row in enumerate(item.rows):
        maths, shapes = _maths(item, row)
        paragraph = Paragraph((), size, align=align, indent=size * item.indent, equation=maths, aside=shapes)
        yield paragraph if number else _labelled(paragraph, item)._replace(above=gap)


def _maths(item: Item, row: Sequence[Part]) -> tuple[Row, Row]:
    """The row's formulas, and the shapes of its matrices."""
    formulas = [part.maths for part in row if part.stage != "shape"]
    shapes = tuple(node for part in row if part.stage == "shape" for node in (QUAD, QUAD, *part.maths))
    between = () if item.kind == "worked" else (QUAD, MEDIUM)
    spaced = tuple(node for formula in formulas for node in (*between, *formula))
    return spaced[len(between) :], shapes


def _labelled(first: Paragraph, item: Item) -> Paragraph:
    """An item's first row, with what stands in front of it."""
    if item.symbol:
        indent = max(0, item.indent - width(item.symbol) - SPACE)
        return first._replace(equation=item.symbol + first.equation, indent=first.size * indent)
    if item.kind == "results":
        equation = (*word(plain(item.label)), QUAD, *first.equation)
        return first._replace(equation=equation, indent=first.size * INDENT)
    if item.label:
        return first._replace(text=(Strong(item.label), " ", Formula(first.equation)), equation=(), indent=0)
    return first
