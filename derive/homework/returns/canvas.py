"""Canvas's student analysis of a quiz. A question has two columns: the answer, and its points."""

import re
from collections import defaultdict
from itertools import pairwise

from derive.homework.returns.attempts import Attempt, Expected, columns_of
from derive.homework.returns.forms import Questions
from derive.homework.table import VARIANT_MARK, Cell, Row, Table
from derive.refusal import Fault, Refusal

_COLUMNS = {
    "name": ("名称", "姓名"),
    "id": (),
    "sis_id": (),
    "section": ("班级",),
    "submitted": ("已提交",),
    "attempt": ("尝试",),
}
_QUESTION = re.compile(r"(?s)\d+: ?(.*)")
_POINTS = re.compile(r"(?:\d+(?:[.,]\d+)?)?")


def is_export(table: Table) -> bool:
    return "submitted" in columns_of(table.header, _COLUMNS) and bool(_questions(table.header))


def attempts(table: Table, expected: Expected, remarks: list[Fault]) -> list[Attempt]:
    header, at = table.header, columns_of(table.header, _COLUMNS)
    if "id" not in at:
        cause = "the column 'id' is needed, to tell students apart. An anonymous survey has none"
        raise Refusal(Fault(header[0].source, header[0].row, f"{cause}: set a graded quiz."))
    headings = _questions(header)
    ours = _by_variant(table, headings)
    questions = None if ours else Questions(headings, expected, remarks)
    found = []
    for row in table.rows:
        known = {name: row[column] for name, column in at.items()}
        texts = {name: cell.text for name, cell in known.items()}
        variant, answers = questions.answered(row) if questions else _answered(row, ours, expected)
        attempt = Attempt(
            account=texts["id"],
            who=known["sis_id"] if texts.get("sis_id") else known["id"],
            name=texts.get("name", ""),
            variant=variant,
            answers=answers,
            when=known.get("attempt", known["submitted"]),
            accounts={"canvas": texts["id"], "id number": texts.get("sis_id", "")},
        )
        found.append(attempt)
    return found


def _questions(header: Row) -> list[Cell]:
    """Each without the number that Canvas gives it."""
    found = []
    for cell, points in pairwise(header):
        if (match := _QUESTION.fullmatch(cell.text)) and _POINTS.fullmatch(points.text):
            found.append(cell._replace(text=match[1]))
    return found


def _by_variant(table: Table, headings: list[Cell]) -> dict[str, list[Cell]]:
    """The questions that we wrote. One that only states the problem is worth nothing, and has no answers."""
    found = defaultdict(list)
    for cell in headings:
        is_worth_points = table.header[cell.column + 1].text.strip("0.,")
        mark = VARIANT_MARK.search(cell.text)
        if mark and (is_worth_points or any(row[cell.column].text for row in table.rows)):
            found[mark[1]].append(cell)
    return found


def _answered(row: Row, ours: dict[str, list[Cell]], expected: Expected) -> tuple[Cell, dict[str, Cell]]:
    """Each row has every variant's columns, and those of the others are empty."""
    taken = [name for name, headings in ours.items() if any(row[h.column].text.strip(",") for h in headings)]
    if not taken:
        return row[0]._replace(text=""), {}
    if len(taken) > 1:
        cause = f"this attempt answers variants {' and '.join(taken[:2])}, and only one can be marked"
        raise Refusal(row[ours[taken[1]][0].column].fault(f"{cause}. Empty the other's cells."))
    cells = [row[heading.column] for heading in ours[taken[0]]]
    if len(cells) == 1 < len(expected.asked):  # one question with several blanks
        blanks = (text.replace("\\,", ",").strip() for text in re.split(r"(?<!\\),", cells[0].text))
        cells = [cells[0]._replace(text=text, kind="typed") for text in blanks]
    if len(cells) != len(expected.asked):
        cause = f"variant {taken[0]} has {len(cells)} answers, but the sheet has {len(expected.asked)}"
        raise Refusal(cells[0].fault(f"{cause}. Give the folder that this quiz was made from."))
    return cells[0]._replace(text=taken[0], kind="text"), dict(zip(expected.asked, cells, strict=True))
