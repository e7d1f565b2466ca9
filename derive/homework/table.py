"""A CSV or XLSX file as rows of cells that know where they are."""

import csv
import io
import re
import warnings
from collections.abc import Callable, Iterator
from datetime import date, time, timedelta
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from derive.config.document import decode
from derive.refusal import Fault, Refusal, quoted

T = TypeVar("T")

FILE_BYTES = 20_000_000
MOST_CELLS = 2_000_000
DELIMITERS = ",;\t|"
VARIANT_MARK = re.compile(r"(?i)\[variant\s+(\d{1,6})\]")  # in the text of a platform's question


class Cell(NamedTuple):
    source: str
    row: int
    column: int
    text: str = ""
    kind: str = "text"  # or `number`, `date` or `formula`, as a spreadsheet says; `typed` if none had it

    @property
    def name(self) -> str:
        letters, rest = "", self.column + 1
        while rest:
            rest, letter = divmod(rest - 1, 26)
            letters = chr(ord("A") + letter) + letters
        return f"{letters}{self.row}"

    def fault(self, message: str) -> Fault:
        return Fault(self.source, self.row, f"cell {self.name}: {message}")

    def found(self, find: Callable[[str], T]) -> T:
        """What `find` makes of the text. If it refuses, this cell gets the blame."""
        try:
            return find(self.text)
        except Refusal as refusal:
            raise Refusal(*(self.fault(fault.message) for fault in refusal.faults)) from None


Row = list[Cell]


class AnswerTable(NamedTuple):
    header: Row
    rows: list[Row]  # none is empty, and none is shorter than the header
    delimiter: str = ""


def read_tables(
    path: Path, is_header: Callable[[Row], bool], encoding: str | None = None
) -> list[AnswerTable]:
    """The table in a CSV file, or in each sheet of a workbook. A title above it is passed over."""
    data = _read(path)
    if data.startswith(b"PK\3\4"):
        return [table for rows in _sheets(data, str(path)) for table in _table(rows, is_header)]
    text = _text(data, str(path), encoding)
    readings = (_table(_records(text, str(path), sign), is_header, sign) for sign in DELIMITERS)
    return next(filter(None, readings), [])


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(FILE_BYTES + 1)
    except OSError as error:
        raise _refusal(
            str(path), f"this can't be read ({error.strerror}). Give a CSV or XLSX file."
        ) from None
    if len(data) > FILE_BYTES:
        raise _refusal(str(path), f"the file is past the limit of {FILE_BYTES:,} bytes. Split it.")
    return data


def _text(data: bytes, source: str, encoding: str | None) -> str:
    try:
        return data.decode(encoding).removeprefix("\ufeff") if encoding else decode(data, source)
    except LookupError:
        raise _refusal("--encoding", f"{quoted(encoding or '')} is not known. Try gbk or cp1252.") from None
    except (Refusal, UnicodeError):
        cure = "Save it as XLSX or as 'CSV UTF-8', or name its encoding, as in --encoding gbk."
        raise _refusal(
            source, f"this is neither XLSX nor plain text in {encoding or 'UTF-8'}. {cure}"
        ) from None


def _refusal(source: str, message: str) -> Refusal:
    return Refusal(Fault(source, 0, message))


def _table(rows: Iterator[Row], is_header: Callable[[Row], bool], delimiter: str = "") -> list[AnswerTable]:
    filled = (row for row in rows if any(cell.text.strip("`-=_") for cell in row))
    header = next(filter(is_header, filled), None)
    if not header:
        return []
    body = [
        row + [Cell(row[0].source, row[0].row, column) for column in range(len(row), len(header))]
        for row in filled
        if [cell.text for cell in row] != [cell.text for cell in header]
    ]
    return [AnswerTable(header, body, delimiter)]


def _records(text: str, source: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        for number, record in enumerate(reader, 1):
            texts = _rejoined(record) if delimiter == "," else record
            row = [Cell(source, number, column, text.strip()) for column, text in enumerate(texts)]
            # A quotation mark that is never closed would swallow the students below it.
            for cell in (cell for cell in row if "\n" in cell.text and not VARIANT_MARK.search(cell.text)):
                if sum(line.count(delimiter) >= max(1, len(row) - 1) for line in cell.text.split("\n")[1:]):
                    raise Refusal(
                        cell.fault("a quotation mark opens here, and takes in later rows. Remove it.")
                    )
            yield row
    except csv.Error as error:
        message = f"this can't be read as CSV ({error}). Look for a quotation mark that is never closed."
        raise Refusal(Fault(source, reader.line_num, message)) from None


def _rejoined(record: list[str]) -> list[str]:
    """People type W3[1,2] without the quotes that CSV wants around it."""
    texts: list[str] = []
    for text in record:
        if texts and re.search(r"\[[\d, ]+$", texts[-1]) and re.match(r"\d+ *(\]|$)", text):
            texts[-1] += "," + text
        else:
            texts.append(text)
    return texts


def _sheets(data: bytes, source: str) -> list[Iterator[Row]]:
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions, which are not read
            values, formulas = (
                load_workbook(io.BytesIO(data), read_only=True, data_only=only).worksheets
                for only in (True, False)
            )
            return [
                iter(list(_rows(sheet, typed, f"{source}[{sheet.title}]" if len(values) > 1 else source)))
                for sheet, typed in zip(values, formulas, strict=True)
            ]
    except Refusal:
        raise
    except Exception:  # A damaged workbook fails in the ZIP reader, the XML parser or anywhere after them.
        raise _refusal(source, "this can't be read as a workbook. Save it again as XLSX or CSV.") from None


def _rows(sheet: Any, formulas: Any, source: str) -> Iterator[Row]:
    for one in (sheet, formulas):
        one.reset_dimensions()  # Some programs state too small a size, which would hide rows.
    count = 0
    for number, (cells, typed) in enumerate(zip(sheet.rows, formulas.rows, strict=True), 1):
        if (count := count + len(cells)) > MOST_CELLS:
            raise _refusal(source, f"the sheet is past the limit of {MOST_CELLS:,} cells. Split it.")
        # A formula that was never calculated has no value, and must not pass for a blank.
        chosen = (
            c if c.value is not None or c.data_type == "str" else f for c, f in zip(cells, typed, strict=True)
        )
        yield [Cell(source, number, column, *_content(cell)) for column, cell in enumerate(chosen)]


def _content(cell: Any) -> tuple[str, str]:
    value = cell.value
    if cell.data_type == "f":
        return str(getattr(value, "text", value)), "formula"
    if isinstance(value, date | time | timedelta):
        return str(value), "date"
    if isinstance(value, int | float) and not isinstance(value, bool):
        zeros = len(cell.number_format) if re.fullmatch("0+", cell.number_format or "") else 0
        digits = str(value) if isinstance(value, int) else f"{value:.15g}"  # A spreadsheet shows no more.
        return digits.zfill(zeros), "number"
    return "" if value is None else str(value).strip(), "text"
