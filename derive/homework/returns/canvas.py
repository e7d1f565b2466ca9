"""Canvas's student analysis of a quiz. A question has two columns: the answer, and its points."""

import re
from collections import defaultdict

from derive.homework.returns.attempts import Attempt, Expected, columns_of
from derive.homework.returns.forms import Questions
from derive.homework.table import VARIANT_MARK, AnswerTable, Cell, Row
from derive.refusal import Fault, Refusal, quoted

_COLUMNS = {
    "name": ("名称", "姓名"),
    "id": (),
    "sis_id": (),
    "section": ("班级",),
    "submitted": ("已提交",),
    "attempt": ("尝试",),
}
_QUESTION = re.compile(r"(?s)\d+: ?(.*)")


def is_export(table: AnswerTable) -> bool:
    return "submitted" in columns_of(table.header, _COLUMNS) and bool(_questions(table.header))


def attempts(table: AnswerTable, expected: Expected, remarks: list[Fault]) -> list[Attempt]:
    header, at = table.header, columns_of(table.header, _COLUMNS)
    if "id" not in at:
        cause = "the column 'id' is needed, to tell students apart. An anonymous survey has none"
        raise Refusal(Fault(header[0].source, header[0].row, f"{cause}: set a graded quiz."))
    headings = _questions(header)
    ours = _by_variant(headings, expected)
    questions = None if ours else Questions(headings, expected, remarks)
    found = []
    # The newest stands first, and two may have one time.
    for row in sorted(
        table.rows, key=lambda row: row[at["attempt"]].text.zfill(6) if "attempt" in at else ""
    ):
        known = {name: row[column] for name, column in at.items()}
        texts = {name: cell.text for name, cell in known.items()}
        variant, answers = questions.answered(row) if questions else _answered(row, ours)
        attempt = Attempt(
            account=texts["id"],
            who=known["sis_id"] if texts.get("sis_id") else known["id"],
            name=texts.get("name", ""),
            variant=variant,
            answers=answers,
            when=known["submitted"],
            accounts={"canvas": texts["id"], "id number": texts.get("sis_id", "")},
        )
        found.append(attempt)
    return found


def _questions(header: Row) -> list[Cell]:
    """Each without the number that Canvas gives it."""
    return [cell._replace(text=match[1]) for cell in header if (match := _QUESTION.fullmatch(cell.text))]


def _by_variant(headings: list[Cell], expected: Expected) -> dict[str, dict[str, int]]:
    """The columns of the questions that we wrote. Each opens with its variant and its id."""
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for cell in headings:
        if mark := VARIANT_MARK.search(cell.text):
            name = expected.lookup("".join(cell.text[mark.end() :].split()[:1]))
            if not name:
                cause = f"{quoted(cell.text)} is not a question of this exercise"
                raise Refusal(cell.fault(f"{cause}. Give the folder that the quiz was made from."))
            if found[mark[1]].setdefault(name, cell.column) != cell.column:
                raise Refusal(cell.fault(f"{name} is asked twice. Keep one of the two columns."))
    return found


def _answered(row: Row, ours: dict[str, dict[str, int]]) -> tuple[Cell, dict[str, Cell]]:
    """Where a quiz has several variants, the others' columns are empty."""
    taken = [variant for variant, columns in ours.items() if any(row[c].text for c in columns.values())]
    if len(taken) > 1:
        cause = f"this attempt answers variants {' and '.join(taken[:2])}, and only one can be marked"
        raise Refusal(row[0].fault(f"{cause}. Empty the other's cells."))
    variant = taken[0] if taken else next(iter(ours))
    return row[0]._replace(text=variant, kind="text"), {name: row[c] for name, c in ours[variant].items()}
