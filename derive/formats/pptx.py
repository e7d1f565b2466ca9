"""The slides for PowerPoint: the same deck, in the same places. `pptx_text` fills in the paragraphs."""

from collections.abc import Iterator
from io import BytesIO
from itertools import groupby
from typing import Any

from derive.deck import layout
from derive.deck.items import GAP, INDENT, SMALL, Item
from derive.deck.layout import Deck, Slide
from derive.deck.sections import Words
from derive.document.nodes import Cell, Document, Table
from derive.document.templates import Templates
from derive.document.text import Formula, Strong, plain
from derive.figures.drawing import Box
from derive.formats import Files, office, svg
from derive.formats.markdown import inline_md, math_md, prose_md, text_md
from derive.formats.pptx_text import ACCENT, EMU, INK, QUIET, Paragraph, Typist
from derive.typeset.measure import width

COVER_LAYOUT, CONTENT_LAYOUT = 0, 1
FOOTER = Box(44, 512, 916, 534)
COLOURS = {"heading": ACCENT, "note": ACCENT, "caption": QUIET, "remark": "9C2F1D"}
BAR = 10  # blocks in a full bar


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
        self._file, self._typist = office.extra("pptx").Presentation(), Typist(document.language)
        self._deck = Deck(document, templates)
        self._widen()
        self._cover()
        for slide in self._deck.slides:
            self._slide(slide)

    def packed(self) -> bytes:
        self._typist.finish()
        packed = BytesIO()
        self._file.save(packed)
        return office.repacked(packed.getvalue(), _in_serif)

    def _widen(self) -> None:
        """The library's master is 4:3."""
        stretch = layout.WIDTH * EMU / self._file.slide_width
        self._file.slide_width, self._file.slide_height = layout.WIDTH * EMU, layout.HEIGHT * EMU
        for page in (self._file.slide_master, *self._file.slide_layouts):
            for frame in page._element.xpath(".//p:spPr/a:xfrm"):
                frame.x, frame.cx = round(frame.x * stretch), round(frame.cx * stretch)

    def _add(self, number: int) -> Any:
        return self._file.slides.add_slide(self._file.slide_layouts[number])

    def _cover(self) -> None:
        author, page = self._document.author, self._add(COVER_LAYOUT)
        title, subtitle = self._document.title, self._deck.subtitle
        large, small = layout.cover_sizes(title, subtitle, author)
        properties = self._file.core_properties
        properties.title, properties.author = title[:255], author[:255]  # the format's limit
        properties.last_modified_by = properties.comments = ""
        above, below = map(_place, page.placeholders, layout.COVER)
        self._typist.write(above, [Paragraph(text_md(title), large, ACCENT, bold=True)], anchor="b")
        self._typist.write(below, [Paragraph(prose_md(subtitle), small), Paragraph(text_md(author), small)])

    def _slide(self, slide: Slide) -> None:
        page = self._add(CONTENT_LAYOUT)
        title, body = page.placeholders
        lines = [f"**{prose_md(slide.title)}**", prose_md(slide.head)]
        lines = lines if slide.stacks_title else ["\u2002".join(filter(None, lines))]
        heading = [Paragraph(line, slide.title_size, ACCENT) for line in lines if line]
        self._typist.write(
            _place(title, slide.title_box), heading, anchor="t" if slide.stacks_title else "ctr"
        )
        top = slide.body.top
        for is_table, run in groupby(slide.items, lambda item: item.kind == "table"):
            items = list(run)
            box = slide.body._replace(top=top, bottom=top + slide.size * (sum(i.height for i in items) - GAP))
            paragraphs = [paragraph for item in items for paragraph in _paragraphs(item, slide.size)]
            if paragraphs:
                words = box._replace(bottom=top + slide.size * items[0].indent) if is_table else box
                shape = _place(body, words) if body else page.shapes.add_textbox(*_emus(words))
                self._typist.write(shape, paragraphs)
                body = None
            if is_table:
                self._table(page, items[0], box._replace(top=top + slide.size * items[0].indent), slide.size)
            top = box.bottom + slide.size * GAP
        if body:
            body._element.getparent().remove(body._element)
        self._picture(page, slide)
        footer = f"{len(self._file.slides)} · {text_md(slide.chapter)}"
        self._typist.write(page.shapes.add_textbox(*_emus(FOOTER)), [Paragraph(footer, 12, QUIET)])

    def _picture(self, page: Any, slide: Slide) -> None:
        if picture := slide.picture:
            markup = svg.svg_text(self._templates, [picture.drawing])
            lit = self._templates.fill("pptx/picture", {"markup": markup, "slide": slide}).strip()
            png = office.png(lit, (picture.box.right - picture.box.left) * 0.6)  # enough for a projector
            shape = page.shapes.add_picture(BytesIO(png), *_emus(picture.box))
            # The file has a margin that the slide has no room for.
            wide, tall = svg.size([picture.drawing])
            shape.crop_left = shape.crop_right = svg.MARGIN / wide
            shape.crop_top = shape.crop_bottom = svg.MARGIN / tall
            shape._element.nvPicPr.cNvPr.set("descr", plain(picture.caption))

    def _table(self, page: Any, item: Item, box: Box, size: float) -> None:
        assert isinstance(item.block, Table)
        heads = [column.head for column in item.block.columns] if item.block.has_heads else []
        kinds, size = [column.kind for column in item.block.columns], size * item.size
        rows = [[_cell(head, "heading") for head in heads]] * bool(heads)
        rows += [list(map(_cell, row, kinds)) for row in item.cells]
        # The reader's fonts are not the ones measured, so spare room goes to the columns.
        em = min(1.25 * size, (box.right - box.left) / sum(item.columns))
        margin = (box.right - box.left - em * sum(item.columns)) / 2
        box = box._replace(left=box.left + margin, right=box.right - margin)
        shape = page.shapes.add_table(len(rows), len(item.columns), *_emus(box))
        table = shape.table
        table.first_row, table.horz_banding = bool(heads), True
        for j, (across, kind) in enumerate(zip(item.columns, kinds, strict=True)):
            table.columns[j].width = round(EMU * em * across)
            for i, row in enumerate(rows):
                cell = table.cell(i, j)
                cell.margin_top = cell.margin_bottom = 0
                cell.margin_left = cell.margin_right = round(EMU * size * 0.4)
                cell._tc.tcPr.set("anchor", "ctr")
                colour = "FFFFFF" if heads and not i else ACCENT if kind == "bar" else INK
                words = Paragraph(row[j], size * (0.6 if kind == "bar" and row[j][:1] != "*" else 1), colour)
                self._typist.fill(
                    shape, cell.text_frame, [words._replace(align="r" if kind == "number" else "l")]
                )


def _in_serif(name: str, data: bytes) -> bytes:
    """A face that suits the equations, is narrower than the one measured, and has a twin on every system."""
    return data.replace(b'typeface="Calibri"', b'typeface="Times New Roman"') if "theme" in name else data


def _cell(value: Cell, kind: str) -> str:
    if isinstance(value, float):
        return "█" * round(BAR * value) or "▏" * bool(value)
    if isinstance(value, Formula):
        return inline_md(value.maths)
    return prose_md((Strong(value),) if kind == "heading" and value else value)


def _paragraphs(item: Item, base: float) -> Iterator[Paragraph]:
    size, gap = base * item.size, base * GAP
    if isinstance(words := item.block, Words):
        yield Paragraph(
            prose_md(words.text), size, COLOURS.get(words.kind, INK), words.kind == "heading", above=gap
        )
    elif item.kind == "table" and item.label:
        yield Paragraph(prose_md(item.label), base * SMALL, QUIET, align="ctr")
    between = " " if item.kind == "worked" else r" \quad\  "
    for i, row in enumerate(item.rows):
        tex = between.join(r"\qquad " * (part.stage == "shape") + math_md(part.maths) for part in row)
        indent, line = item.indent, ""
        if item.symbol and not i:
            tex, indent = f"{math_md(item.symbol)} {tex}", indent - width(item.symbol) - 0.3
        elif i or not item.label:
            tex = "{} " + tex.removeprefix("{}") if item.kind == "worked" else tex
        elif item.kind == "results":
            tex, indent = rf"\text{{{plain(item.label)}}} \quad {tex}", INDENT
        else:
            line, indent = f"**{prose_md(item.label)}** ${tex}$", 0
        align = "ctr" if item.kind == "display" and not item.indent else "l"
        yield Paragraph(line or f"$${tex}$$", size, INK, False, align, size * indent, gap * (not i))
