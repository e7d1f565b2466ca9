"""The slides for PowerPoint: the same deck, in the same places. `pptx_text` fills in the paragraphs."""

from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import groupby
from typing import Any

from derive.deck import layout
from derive.deck.items import GAP, INDENT, SMALL, Item
from derive.deck.layout import Slide
from derive.deck.script import Table, Text
from derive.figures.drawing import Box
from derive.formats import Files, office, svg
from derive.formats.handbook import Handbook
from derive.formats.pptx_text import ACCENT, EMU, INK, QUIET, Paragraph, Typist
from derive.formats.slides import deck
from derive.typeset.markdown import inline_md, math_md, prose_md, text_md
from derive.typeset.measure import width

COVER_LAYOUT, CONTENT_LAYOUT = 0, 1
FOOTER = Box(44, 512, 916, 534)
COLOURS = {"heading": ACCENT, "note": ACCENT, "caption": QUIET, "remark": "9C2F1D"}
BAR = 10  # blocks in a full bar


def files(handbook: Handbook, stem: str, languages: Sequence[str]) -> Files:
    for language in languages:
        yield f"{stem}.{language}.pptx", Presentation(handbook, language).packed()


def _emus(box: Box) -> list[int]:
    return [round(EMU * side) for side in (box.left, box.top, box.right - box.left, box.bottom - box.top)]


def _place(shape: Any, box: Box) -> Any:
    shape.left, shape.top, shape.width, shape.height = _emus(box)
    return shape


class Presentation:
    def __init__(self, handbook: Handbook, language: str) -> None:
        self._handbook, self._file = handbook, office.extra("pptx").Presentation()
        lecture = deck(handbook, language)
        self._say, self._typist = lecture["say"], Typist(language)
        self._widen()
        self._cover()
        for slide in lecture["slides"]:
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
        config, page = self._handbook.derivation.config, self._add(COVER_LAYOUT)
        title, subtitle = config.title or self._say.title(), self._say.subtitle()
        large, small = layout.cover_sizes(title, subtitle, config.author)
        properties = self._file.core_properties
        properties.title, properties.author = title[:255], config.author[:255]  # the format's limit
        properties.last_modified_by = properties.comments = ""
        above, below = map(_place, page.placeholders, layout.COVER)
        self._typist.write(above, [Paragraph(text_md(title), large, ACCENT, bold=True)], anchor="b")
        self._typist.write(
            below, [Paragraph(prose_md(subtitle), small), Paragraph(text_md(config.author), small)]
        )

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
        footer = f"{len(self._file.slides)} · {text_md(self._say.chapter_titles[slide.chapter])}"
        self._typist.write(page.shapes.add_textbox(*_emus(FOOTER)), [Paragraph(footer, 12, QUIET)])

    def _picture(self, page: Any, slide: Slide) -> None:
        if picture := slide.picture:
            markup = svg.svg_text(self._handbook, [picture.drawing])
            lit = self._handbook.fill("pptx/picture", markup=markup, slide=slide).strip()
            png = office.png(lit, (picture.box.right - picture.box.left) * 0.6)  # enough for a projector
            shape = page.shapes.add_picture(BytesIO(png), *_emus(picture.box))
            # The file has a margin that the slide has no room for.
            wide, tall = svg.size([picture.drawing])
            shape.crop_left = shape.crop_right = svg.MARGIN / wide
            shape.crop_top = shape.crop_bottom = svg.MARGIN / tall
            shape._element.nvPicPr.cNvPr.set("descr", svg.plain(picture.caption))

    def _table(self, page: Any, item: Item, box: Box, size: float) -> None:
        assert isinstance(item.block, Table)
        heads, kinds, size = item.block.heads, item.block.kinds, size * item.size
        rows = [[_cell(head, "h") for head in heads]] * bool(heads)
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
                colour = "FFFFFF" if heads and not i else ACCENT if kind == "b" else INK
                words = Paragraph(row[j], size * (0.6 if kind == "b" and row[j][:1] != "*" else 1), colour)
                self._typist.fill(shape, cell.text_frame, [words._replace(align="r" if kind == "n" else "l")])


def _in_serif(name: str, data: bytes) -> bytes:
    """A face that suits the equations, is narrower than the one measured, and has a twin on every system."""
    return data.replace(b'typeface="Calibri"', b'typeface="Times New Roman"') if "theme" in name else data


def _cell(value: Any, kind: str) -> str:
    if kind == "b":
        return "█" * round(BAR * float(value)) or "▏" * bool(value)
    return inline_md(value) if kind in "mn" else prose_md(f"**{value}**" if kind == "h" and value else value)


def _paragraphs(item: Item, base: float) -> Iterator[Paragraph]:
    size, gap = base * item.size, base * GAP
    if isinstance(text := item.block, Text):
        words = f"{prose_md(text.words)} {text_md(text.verbatim)}"
        yield Paragraph(words, size, COLOURS.get(text.kind, INK), text.kind == "heading", above=gap)
    elif item.kind == "table" and item.label:
        yield Paragraph(prose_md(item.label), base * SMALL, QUIET, align="ctr")
    between = " " if item.kind == "work" else r" \quad\; "
    for i, row in enumerate(item.rows):
        tex = between.join(r"\qquad " * (part.stage == "shape") + part.tex for part in row)
        label, indent, words = item.label * (not i), item.indent, ""
        if not label:
            tex = "{} " + tex.removeprefix("{}") if item.kind == "work" else tex
        elif item.kind == "work":
            tex, indent = f"{label} {tex}", indent - width(label) - 0.3
        elif item.kind == "results":
            tex, indent = rf"\text{{{label}}} \quad {tex}", INDENT
        else:
            words, indent = f"**{prose_md(label)}** ${math_md(tex)}$", 0
        align = "ctr" if item.kind == "display" and not item.indent else "l"
        yield Paragraph(words or f"$${math_md(tex)}$$", size, INK, False, align, size * indent, gap * (not i))
