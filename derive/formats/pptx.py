"""The slides for PowerPoint: the same deck, in the same places. `pptx_text` fills in the paragraphs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import count
from typing import Any
from zipfile import ZipFile

from derive.deck import frame
from derive.deck.frame import SIZE
from derive.deck.items import GAP, INDENT, SPACE, Item, tall
from derive.deck.layout import Deck
from derive.deck.measure import height
from derive.deck.sections import Words
from derive.deck.slide import Slide
from derive.deck.topic import View
from derive.document.nodes import Cell, Document, Table
from derive.document.templates import Templates
from derive.document.text import Formula, Strong, Text, plain
from derive.figures.drawing import Box
from derive.formats import Files, office, svg
from derive.formats.office import EMU, LONGEST_PROPERTY
from derive.formats.pptx_text import ACCENT, INK, QUIET, Paragraph, fill, fill_notes
from derive.maths.tree import MEDIUM, QUAD, Row, word
from derive.typeset.breaks import Part
from derive.typeset.measure import width

COVER_LAYOUT, TITLE_ONLY_LAYOUT = 0, 5
FOOTER = Box(44, 512, 916, 534)
NOTES_SIZE = 14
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
        stretch = frame.WIDTH * EMU / self._file.slide_width
        self._file.slide_width, self._file.slide_height = frame.WIDTH * EMU, frame.HEIGHT * EMU
        del self._file.element.sldSz.attrib["type"]
        for page in (self._file.slide_master, *self._file.slide_layouts):
            for box in page._element.xpath(".//p:spPr/a:xfrm"):
                box.x, box.cx = round(box.x * stretch), round(box.cx * stretch)

    def _drop_stale_parts(self) -> None:
        for owner in (self._file.part, self._file.part.package):
            for name, link in list(owner._rels.items()):
                if link.reltype.endswith(STALE):
                    owner.drop_rel(name)

    def _write(self, shape: Any, paragraphs: Sequence[Paragraph], anchor: str = "t") -> None:
        text = shape.text_frame
        text.margin_left = text.margin_right = text.margin_top = text.margin_bottom = 0
        text.word_wrap, text.auto_size = True, office.extra("pptx.enum.text").MSO_AUTO_SIZE.NONE
        text._txBody.bodyPr.set("anchor", anchor)
        fill(shape, [paragraphs], self._language)

    def _add(self, number: int) -> Any:
        return self._file.slides.add_slide(self._file.slide_layouts[number])

    def _cover(self) -> None:
        author, page = self._document.author, self._add(COVER_LAYOUT)
        title, subtitle = self._document.title, self._deck.subtitle
        large, small = self._deck.cover_sizes
        properties = self._file.core_properties
        properties.title, properties.author = title[:LONGEST_PROPERTY], author[:LONGEST_PROPERTY]
        properties.last_modified_by = properties.comments = ""
        above, below = map(_place, page.placeholders, frame.COVER)
        self._write(above, [Paragraph((title,), large, ACCENT, bold=True)], anchor="b")
        self._write(below, [Paragraph(subtitle, small), Paragraph((author,), small)])
        self._notes(page, self._deck.opening)

    def _notes(self, page: Any, notes: Sequence[Text]) -> None:
        if notes:
            paragraphs = [Paragraph(text, NOTES_SIZE, above=NOTES_SIZE / 2) for text in notes]
            fill_notes(page.notes_slide.notes_placeholder, paragraphs, self._language)

    def _slide(self, slide: Slide) -> None:
        page = self._add(TITLE_ONLY_LAYOUT)
        title = Paragraph(slide.topic.title, slide.title_size, ACCENT, bold=True)
        self._write(_place(page.shapes.title, frame.TITLE), [title], anchor="ctr")
        clicks: dict[int, list[int]] = defaultdict(list)  # the shapes that each step reveals
        for step, view in slide.frames:
            clicks[step].append(self._picture(page, slide, view))
        top = slide.body.top
        for item in slide.items:
            box = slide.body._replace(top=top, bottom=top + SIZE * (item.height - GAP))
            for step, shape in self._item(page, item, box):
                clicks[step].append(shape)
            top += SIZE * item.height
        footer = (f"{len(self._file.slides)} · ", *slide.place)
        self._text_box(page, FOOTER, Paragraph(footer, 13, QUIET))
        self._notes(page, slide.topic.notes)
        if later := [clicks[step] for step in sorted(clicks) if step]:
            timing = self._templates.fill("pptx/timing", {"clicks": later, "ids": count(3)})
            page._element.append(office.extra("pptx.oxml").parse_xml(timing.strip()))

    def _text_box(self, page: Any, box: Box, paragraph: Paragraph, covers: bool = False) -> int:
        shape = page.shapes.add_textbox(*_emus(box))
        if covers:
            shape.fill.solid()
            shape.fill.fore_color.rgb = office.extra("pptx.dml.color").RGBColor(255, 255, 255)
        self._write(shape, [paragraph], anchor="ctr")
        return int(shape.shape_id)

    def _item(self, page: Any, item: Item, box: Box) -> Iterator[tuple[int, int]]:
        """Adds its shapes, and gives the step and the id of each."""
        size = SIZE * item.size
        if isinstance(words := item.block, Words):
            colour, align = ACCENT if words.kind == "note" else INK, "ctr" if words.kind == "point" else "l"
            yield item.step, self._text_box(page, box, Paragraph(words.text, size, colour, align=align))
        elif item.kind == "table":
            above = box._replace(bottom=box.top + SIZE * item.indent)
            if item.label:
                yield item.step, self._text_box(page, above, Paragraph(item.label, SIZE, QUIET, align="ctr"))
            yield item.step, self._table(page, item, box._replace(top=above.bottom), SIZE)
        for number, row in enumerate(item.rows):
            down = max(tall(row), height(item.symbol) if number == 0 else 0)
            box = box._replace(bottom=box.top + size * down)
            for place, (step, paragraph) in enumerate(_growing(item, number)):
                yield step, self._text_box(page, box, paragraph, covers=place > 0)
            box = box._replace(top=box.bottom)

    def _picture(self, page: Any, slide: Slide, view: View) -> int:
        box, markup = slide.picture_box, svg.svg_text(self._templates, [view.drawing])
        lit = self._templates.fill("pptx/picture", {"markup": markup, "view": view}).strip()
        png = office.png(lit, round(DOTS * (box.right - box.left)))
        shape = page.shapes.add_picture(BytesIO(png), *_emus(box))
        # The file has a margin that the slide has no room for.
        wide, high = svg.size([view.drawing])
        shape.crop_left = shape.crop_right = svg.MARGIN / wide
        shape.crop_top = shape.crop_bottom = svg.MARGIN / high
        shape._element.nvPicPr.cNvPr.set("descr", f"{plain(slide.caption)} {view.drawing.alternative}")
        return int(shape.shape_id)

    def _table(self, page: Any, item: Item, box: Box, size: float) -> int:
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
        return int(shape.shape_id)


def _in_serif(name: str, data: bytes) -> bytes:
    """A face that suits the equations, is narrower than the one measured, and has a twin on every system."""
    return data.replace(b'typeface="Calibri"', b'typeface="Times New Roman"') if "theme" in name else data


def _cell(value: Cell, kind: str, size: float) -> Paragraph:
    if isinstance(value, float):
        return Paragraph((office.bar(value),), BAR_SIZE * size, ACCENT)
    text = (value,) if isinstance(value, Formula) else value
    return Paragraph(text, size, bold=kind == "heading", align="r" if kind == "number" else "l")


def _growing(item: Item, number: int) -> Iterator[tuple[int, Paragraph]]:
    """A row as it stands after each of its steps. PowerPoint cannot reveal a part of an equation, and sets
    it in a font that we cannot measure, so each longer version covers the one before."""
    size, row, steps = SIZE * item.size, item.rows[number], item.steps[number]
    align = "ctr" if item.kind == "display" and not item.indent else "l"
    opening = [item.step] if item.symbol and not number else []
    for step in sorted({*opening, *steps}):
        parts = [part for part, due in zip(row, steps, strict=True) if due <= step]
        paragraph = Paragraph((), size, align=align, indent=size * item.indent, equation=_maths(item, parts))
        yield step, paragraph if number else _labelled(paragraph, item)


def _maths(item: Item, row: Sequence[Part]) -> Row:
    between = () if item.kind == "worked" else (QUAD, MEDIUM)
    return tuple(node for part in row for node in (*between, *part.maths))[len(between) :]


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
