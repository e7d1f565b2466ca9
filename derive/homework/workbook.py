"""Tables as CSV and XLSX, in which text stays text and the same rows give the same bytes."""

import csv
import io
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple
from unicodedata import east_asian_width
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.writer.excel import ExcelWriter

EPOCH = datetime(2000, 1, 1)
WIDEST = 40  # characters


class Shaded(NamedTuple):
    text: str
    colour: str


Rows = Sequence[Sequence[str | float | Shaded]]


def csv_bytes(rows: Rows) -> bytes:
    file = io.StringIO()
    csv.writer(file).writerows(
        [_inert(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return file.getvalue().encode("utf-8-sig")  # Without the mark, Excel misreads Chinese.


def _inert(text: str) -> str:
    """A spreadsheet would run these as formulas, and CSV has no other way to say that they are text."""
    return "'" + text if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def xlsx_bytes(sheets: Mapping[str, Rows], frozen: int) -> bytes:
    """The first row and the first `frozen` columns stay in view."""
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.freeze_panes = f"{get_column_letter(frozen + 1)}2"
        for column, cells in enumerate(zip(*rows, strict=True), 1):
            values = [cell.text if isinstance(cell, Shaded) else cell for cell in cells]
            dimension = sheet.column_dimensions[get_column_letter(column)]
            dimension.width = min(WIDEST, max(10, 2 + max(map(_width, set(values)))))
            dimension.number_format = "@"  # What is typed in keeps its zeros, and 1/3 is no date.
            for row, (content, value) in enumerate(zip(cells, values, strict=True), 1):
                cell = sheet.cell(row, column)
                if isinstance(value, str):
                    cell.value = ILLEGAL_CHARACTERS_RE.sub("\ufffd", value) or None
                    cell.data_type, cell.number_format = "s", "@"
                else:
                    cell.value = value
                if isinstance(content, Shaded):
                    cell.fill = PatternFill("solid", fgColor=content.colour)
            sheet.cell(1, column).font = Font(name="Calibri", size=11, bold=True)
    return _saved(book)


def _width(value: str | float) -> int:
    return sum(1 + (east_asian_width(character) in "WF") for character in str(value))


def _saved(book: Workbook) -> bytes:
    """`Workbook.save` would stamp the time on the workbook and on each file inside it."""
    book.properties.created = book.properties.modified = EPOCH
    stamped, plain = io.BytesIO(), io.BytesIO()
    ExcelWriter(book, ZipFile(stamped, "w")).save()
    with ZipFile(stamped) as source, ZipFile(plain, "w") as target:
        for name in source.namelist():
            target.writestr(ZipInfo(name), source.read(name), ZIP_DEFLATED)
    return plain.getvalue()
