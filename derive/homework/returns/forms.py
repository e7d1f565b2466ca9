"""The responses to a Google or Microsoft form, whose questions name the ids."""

import re

from derive.homework.answers import COLUMNS
from derive.homework.returns.attempts import Attempt, Expected, columns_of, filled_in, is_nobody
from derive.homework.table import AnswerTable, Cell, Row
from derive.refusal import Fault, Refusal, quoted

_COLUMNS = {
    "id": (),
    "timestamp": ("时间戳记", "时间戳"),
    "start time": ("开始时间",),
    "email": ("email address", "username", "电子邮件", "电子邮件地址", "用户名"),
    "name": ("名称", *COLUMNS["name"]),
}
_OWN = {  # Columns that are neither a student's nor a question's.
    "completion time": ("完成时间", "last modified time", "上次修改时间"),
    "score": (
        "total score",
        "total points",
        "quiz feedback",
        "grade posted time",
        "分数",
        "总分",
        "测验反馈",
    ),
}
_MARKING = re.compile(r"(?is)(?:points|feedback|分数|得分|反馈) - .*|.*\[(?:score|feedback|分数|得分|反馈)\]")
_VARIANT = re.compile(r"(?i)\bvariant\b|^version$|卷号|变式")
_STUDENT = re.compile(r"(?i)^student$|\bstudent[ _-]?(?:id|number|no)\b|\bid number\b|学号|^学生$")
_NAME = re.compile(r"(?i)(?:your |full |student )*name\d?|姓名\d?")


def is_export(table: AnswerTable) -> bool:
    at, own = columns_of(table.header, _COLUMNS), columns_of(table.header, COLUMNS)
    if {"id", "value"} <= own.keys():  # a table of the lecturer's own, with a row for each answer
        return False
    return "timestamp" in at or _counter(table, at) is not None


def _counter(table: AnswerTable, at: dict[str, int]) -> int | None:
    """Microsoft's column ID. With the times deleted, or in another language, it is known by counting up."""
    if "id" not in at or "timestamp" in at:
        return None
    numbers = {row[at["id"]].text.removesuffix(".0") for row in table.rows}
    counts_up = bool(numbers) and numbers == {str(n + 1) for n in range(len(table.rows))}
    return at["id"] if "start time" in at or (counts_up and "email" in at) else None


class Questions:
    """Which column holds which answer, by headings that the lecturer wrote."""

    def __init__(self, headings: list[Cell], expected: Expected, remarks: list[Fault]) -> None:
        self._columns: dict[str, Cell] = {}
        self._variant: int | None = None
        for cell in headings:
            named = expected.named_in(cell.text)
            if len(named) > 1:
                cause = f"this question names both {named[0]} and {named[1]}"
                raise Refusal(cell.fault(f"{cause}. Head the column with the one id that it asks for."))
            if named and (other := self._columns.setdefault(named[0], cell)) is not cell:
                raise Refusal(cell.fault(f"{named[0]} is asked in {other.name} too. Keep one of the two."))
            if not named and self._variant is None and _VARIANT.search(cell.text):
                self._variant = cell.column
            elif not named:
                remarks.append(
                    cell.fault(f"{quoted(cell.text)} names no id that was asked, so it is not marked.")
                )
        source, line = headings[0].source, headings[0].row
        if not self._columns:
            cure = f"Head a column with each id, such as {expected.asked[0]}."
            raise Refusal(Fault(source, line, f"no column answers a question of this exercise. {cure}"))
        if self._variant is None and expected.variants > 1 and not expected.roster:
            raise Refusal(
                Fault(source, line, "a column 'Variant' is needed, with each student's number of it.")
            )

    def answered(self, row: Row) -> tuple[Cell, dict[str, Cell]]:
        """The variant, and each id's answer."""
        variant = row[0]._replace(text="") if self._variant is None else row[self._variant]
        return variant, {name: row[heading.column] for name, heading in self._columns.items()}


def attempts(table: AnswerTable, expected: Expected, remarks: list[Fault]) -> list[Attempt]:
    header, at = table.header, columns_of(table.header, _COLUMNS)
    asked = [cell for cell in header if cell.text and not _MARKING.fullmatch(cell.text)]
    number = next((cell.column for cell in asked if _STUDENT.search(cell.text)), None)
    counter = _counter(table, at)
    if number is None and counter is None:
        number = at.get("id")
    names = [cell.column for cell in asked if _NAME.fullmatch(cell.text) or cell.column == at.get("name")]
    email = filled_in(table.rows, at, "email")
    name = next((c for c in reversed(names) if not all(is_nobody(row[c].text) for row in table.rows)), None)
    who = next((column for column in (number, email, name) if column is not None), None)
    if who is None:
        cause = "a column 'Student ID' or 'Email' is needed, and filled in, to tell students apart"
        raise Refusal(Fault(header[0].source, header[0].row, f"{cause}. Add it to the form or to this file."))

    others = {number, *names, *at.values(), *(cell.column for cell in asked if columns_of([cell], _OWN))}
    headings = [cell for cell in asked if cell.column not in others]
    questions = Questions(headings or header[:1], expected, remarks)
    account = number if email is None else email
    found = []
    for row in table.rows:
        variant, answers = questions.answered(row)
        address = "" if email is None else row[email].text
        typed = "" if number is None else row[number].text
        attempt = Attempt(
            account="" if account is None else row[account].text.casefold(),
            who=row[who] if row[who].text or email is None else row[email],
            name="" if name is None else row[name].text,
            variant=variant,
            answers=answers,
            when=row[at["timestamp"] if counter is None else counter],
            accounts={"email address": address, "id number": typed},
        )
        found.append(attempt)
    return found
