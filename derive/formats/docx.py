"""The handbook for Word. pandoc writes the text and the equations; what Markdown cannot say comes after."""

from collections.abc import Sequence
from functools import partial
from io import BytesIO
from typing import Any

from derive.formats import Files, office, svg
from derive.formats.handbook import Handbook

WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
BEFORE_ASIDE = "\u2001\u2001"  # what pandoc makes of \qquad
MILLIMETRE = 36_000
SHORT_TABLE = 13  # rows that stay on one page


def files(handbook: Handbook, stem: str, languages: Sequence[str]) -> Files:
    open_document = office.extra("docx").Document
    styles = handbook.fill("docx/styles").strip().encode()
    for language in languages:
        text = handbook.render("docx", language, picture=partial(office.picture, handbook), plain=svg.plain)
        draft = office.repacked(
            office.pandoc(text, "docx"), lambda name, data: styles if name == "word/styles.xml" else data
        )
        document, finished = open_document(BytesIO(draft)), BytesIO()
        _set_page(document.sections[0])
        _set_working(document.element.body)
        for table in document.tables:
            _set_table(table)
        document.save(finished)
        yield f"{stem}.{language}.docx", office.repacked(finished.getvalue())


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


def _set_working(body: Any) -> None:
    """Worked lines start at the left, and their asides are small and grey, as the text says they are."""
    for paragraph in body.xpath("w:p[starts-with(w:pPr/w:pStyle/@w:val, 'Working')]"):
        for alignment in paragraph.iter(MATH + "jc"):
            alignment.set(MATH + "val", "left")
        aside = False
        for text in list(paragraph.iter(MATH + "t")):
            if aside := aside or text.text == BEFORE_ASIDE:
                look = _add(text.getparent(), "rPr")
                _add(look, "rFonts", ascii="Cambria Math", hAnsi="Cambria Math")
                _add(look, "color", val="666666")
                _add(look, "sz", val="16")
                text.addprevious(look)


def _set_table(table: Any) -> None:
    """A short table stays whole. Any table stays with its heads."""
    rows = table._element.tr_lst
    for row in rows[: len(rows) - 1 if len(rows) <= SHORT_TABLE else 2]:
        for paragraph in row.iter(WORD + "p"):
            paragraph.get_or_add_pPr().keepNext_val = True
