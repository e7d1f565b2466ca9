"""A document for Word. pandoc writes the text and the equations; what Markdown cannot say comes after."""

from functools import partial
from io import BytesIO
from typing import Any

from derive.document.columns import column_widths
from derive.document.nodes import Document, Table
from derive.document.templates import Templates
from derive.document.text import plain
from derive.formats import Files, md, office
from derive.formats.omml import BEFORE_ASIDE, MATH, WORD, mend
from derive.formats.walk import rendered

MILLIMETRE, POINT = 36_000, 12_700
TABLE_ROOM = 50  # ems, in a table's smaller type
TABLE_EM = 9.5 * POINT
LONGEST_PROPERTY = 255
SHORT_TABLE = 13  # rows that stay on one page


def write(document: Document, name: str, templates: Templates) -> Files:
    _document(document, templates).save(saved := BytesIO())
    yield f"{name}.docx", office.repacked(saved.getvalue())


def _document(source: Document, templates: Templates) -> Any:
    open_document = office.extra("docx").Document
    widths = [column_widths(table, TABLE_ROOM) for table in source.every(Table)]
    text = rendered(
        source, templates, "docx", picture=partial(office.picture, templates), plain=plain, **md.HELPERS
    )
    styles = templates.fill("docx/styles", {"language": source.language}).strip().encode()
    draft = office.repacked(
        office.pandoc(text, "docx"), lambda name, data: styles if name == "word/styles.xml" else data
    )
    document = open_document(BytesIO(draft))
    document.core_properties.title = document.paragraphs[0].text[:LONGEST_PROPERTY]
    document.core_properties.author = source.author[:LONGEST_PROPERTY]
    _set_page(document.sections[0])
    _set_pictures(document)
    for equation in document.element.iter(MATH + "oMath"):
        mend(equation)
    _set_working(document.element.body)
    for table, ems in zip(document.tables, widths, strict=True):
        _set_table(table, ems)
    return document


def _add(parent: Any, tag: str, **attributes: str) -> Any:
    child = parent.makeelement(WORD + tag, {WORD + name: value for name, value in attributes.items()})
    parent.append(child)
    return child


def _set_page(section: Any) -> None:
    """A4, with numbered pages."""
    section.page_width, section.page_height = 210 * MILLIMETRE, 297 * MILLIMETRE
    for side in ("top", "bottom", "left", "right"):
        setattr(section, f"{side}_margin", 20 * MILLIMETRE)
    section.header_distance = section.footer_distance = 10 * MILLIMETRE
    section.gutter = 0
    _add(section.footer.paragraphs[0]._element, "fldSimple", instr="PAGE")


def _set_pictures(document: Any) -> None:
    """Back to the size that they were drawn for. pandoc has fitted them to a narrower page."""
    for shape, name in zip(document.inline_shapes, document.element.xpath("//a:blip/@r:embed"), strict=True):
        image = document.part.related_parts[name].image
        shape.width, shape.height = (
            72 * POINT * dots // office.DPI for dots in (image.px_width, image.px_height)
        )


def _set_working(body: Any) -> None:
    """Lines start at the left and stay with their lead-in. Asides are small and grey, as the text says."""
    for paragraph in body.xpath("w:p[starts-with(w:pPr/w:pStyle/@w:val, 'Working')]"):
        for alignment in paragraph.iter(MATH + "jc"):
            alignment.set(MATH + "val", "left")
        before = paragraph.getprevious()
        starts_line = paragraph.style == "Working" and (getattr(before, "style", "") or "").startswith(
            "Working"
        )
        if before.tag == paragraph.tag and not starts_line:
            before.get_or_add_pPr().keepNext_val = True
        aside = False
        for text in list(paragraph.iter(MATH + "t")):
            if aside := aside or text.text == BEFORE_ASIDE:
                look = _add(text.getparent(), "rPr")
                _add(look, "rFonts", ascii="Cambria Math", hAnsi="Cambria Math")
                _add(look, "color", val="666666")
                _add(look, "sz", val="16")
                text.addprevious(look)


def _set_table(table: Any, ems: list[float]) -> None:
    rows = table.rows
    table.alignment = office.extra("docx.enum.table").WD_TABLE_ALIGNMENT.CENTER
    if not any(cell.text or cell._element.findall(f".//{MATH}t") for cell in rows[0].cells):
        table._element.remove(rows[0]._element)  # Markdown has no table without heads.
        table._element.tblPr.find(WORD + "tblLook").attrib.update(
            {WORD + "firstRow": "0", WORD + "val": "0000"}
        )
    for column, width in zip(table.columns, ems, strict=True):
        column.width = round(width * TABLE_EM)
    for number, row in enumerate(rows, 1):
        _add(row._element.get_or_add_trPr(), "cantSplit")
        for cell, width in zip(row.cells, ems, strict=True):
            cell.width = round(width * TABLE_EM)
            _add(cell._element.tcPr, "vAlign", val="center")
            if number < (len(rows) if len(rows) <= SHORT_TABLE else 3):
                cell.paragraphs[0].paragraph_format.keep_with_next = True
