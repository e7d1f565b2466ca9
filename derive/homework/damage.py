"""Cells that a spreadsheet has changed. What was typed in them is gone, so they are refused."""

import re

from derive.homework.table import Cell
from derive.refusal import Refusal, quoted

KEPT_DIGITS = 15  # of a number in a spreadsheet

# How the months' names begin in English, and where they differ in the other languages of western Europe.
_MONTH = (
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|jän|mär|mrz|mai|okt|dez|fév|avr|jui|aoû|déc"
    r"|ene|abr|ago|dic|gen|mag|giu|lug|set|ott|fev|out|mrt|mei|maj)[^\W\d]{0,6}\.?"
)
_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?"
_EAST_ASIAN = r"(?:\d+ ?[年년] ?)?\d{1,2} ?[月월](?: ?\d{1,2} ?[日일])?"
_DAYS = (
    rf"\d{{1,2}}[-./ ]+{_MONTH}(?:[-./ ]+\d{{2,4}})?",  # 4-Jan, 04. Jan 27
    rf"{_MONTH}[-/ ]*\d{{1,4}}(?:,? \d{{4}})?",  # Jan-04, January 4, 2027
    r"\d{4}[-./]\d{1,2}[-./]\d{1,2}",
    r"\d{1,2}[-./]\d{1,2}[-./](?:\d\d|\d{4})",
    _EAST_ASIAN,
)
_DATE = re.compile(rf"(?i)(?:{'|'.join(_DAYS)})(?:[ T]{_CLOCK})?|{_CLOCK}")
# A student number may well look like 2024-01-15 or jan.01, so only the spreadsheet's own spellings count.
_LABEL_DATE = re.compile(rf"\d{{1,2}}-(?i:{_MONTH})|(?=[A-Z][a-z]{{2}}-)(?i:{_MONTH})-\d\d|{_EAST_ASIAN}")
_ERROR = re.compile(r"#[^\s#]{2,12}[!?]|#N/[AD]|#NV|Err:\d{3}")
_AMOUNT = re.compile(r"\d{1,3}(?:[,\xa0\u202f]\d{3}){2,}(?:[.,]0+)?|\d{5,}[.,]0+")
_SHORTENED = re.compile(r"(?i)\d(?:[.,]\d+)?e\+\d+")


def check_answer(cell: Cell) -> None:
    _check_shown(cell, "answer")
    if cell.kind == "date" or _DATE.fullmatch(cell.text):
        cause = f"this has become a date or a time, {quoted(cell.text)}. A spreadsheet does that to 1/4"
        raise Refusal(cell.fault(f"{cause}: format the cell as text, and type the answer again."))


def check_label(cell: Cell, what: str) -> None:
    """For a cell that says whose answer this is, or to which question."""
    _check_shown(cell, what)
    if cell.kind == "date" or _LABEL_DATE.fullmatch(cell.text):
        cause = f"a spreadsheet has turned this {what} into a date, {quoted(cell.text)}."
    elif _SHORTENED.fullmatch(cell.text) or (cell.kind == "number" and len(cell.text) > KEPT_DIGITS):
        cause = f"a spreadsheet has rounded this {what} to {quoted(cell.text)}, and its last digits are lost."
    elif _AMOUNT.fullmatch(cell.text):
        cause = f"a spreadsheet has written this {what} as an amount, {quoted(cell.text)}."
    else:
        return
    cure = "Use the file as it was before, or format the column as text and fill it in again."
    raise Refusal(cell.fault(f"{cause} {cure}"))


def _check_shown(cell: Cell, what: str) -> None:
    if re.fullmatch("##+", cell.text):
        cause = f"{quoted(cell.text)} is what a spreadsheet shows where the {what} does not fit."
        raise Refusal(cell.fault(f"{cause} Widen the column, or format it as text, and save again."))
    if _ERROR.fullmatch(cell.text):
        cause = f"{quoted(cell.text)} is a spreadsheet's error: it took the {what} for a formula."
        raise Refusal(cell.fault(f"{cause} Format the cell as text, and type the {what} again."))
