"""The scores as Moodle's and Canvas's gradebooks import them."""

import re
from collections.abc import Sequence

from derive.homework.answers import Student
from derive.homework.grades import Grade
from derive.homework.workbook import Rows

_MOODLE_HEADS = {"id number": "ID number", "username": "Username", "email address": "Email address"}


def gradebooks(grades: Sequence[Grade], title: str, out_of: float) -> dict[str, Rows]:
    """By file name. `title` heads the scores."""
    title = re.sub(r"[()]", "", title)  # Canvas would take "(2)" for the number of an assignment.
    return {
        "gradebook.moodle.csv": _moodle(grades, title),
        "gradebook.canvas.csv": _canvas(grades, title, out_of),
    }


def _accounts(student: Student) -> dict[str, str]:
    """What the platform said. Without that, the student's own id is a number, or else an address."""
    known = {kind: text for kind, text in student.accounts.items() if text}
    if student.id in known.values():
        return known
    return {"email address" if "@" in student.id else "id number": student.id} | known


def _moodle(grades: Sequence[Grade], title: str) -> Rows:
    """The lecturer picks the column to go by, so one that everybody has stands first."""
    accounts = [_accounts(grade.student) for grade in grades]
    counts = {kind: sum(kind in own for own in accounts) for kind in _MOODLE_HEADS}
    kinds = sorted(filter(counts.get, counts), key=lambda kind: -counts[kind]) or ["id number"]
    return [[*map(_MOODLE_HEADS.__getitem__, kinds), "Name", title]] + [
        [*(own.get(kind, "") for kind in kinds), grade.student.name, grade.score]
        for own, grade in zip(accounts, grades, strict=True)
    ]


def _canvas(grades: Sequence[Grade], title: str, out_of: float) -> Rows:
    """Canvas wants just these columns, and tries them in turn: ID, SIS User ID, SIS Login ID, the name."""
    rows: list[list[str | float]] = [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", title],
        ["Points Possible", "", "", "", "", out_of],
    ]
    for grade in grades:
        own, name = _accounts(grade.student), grade.student.name or grade.student.id
        login = own.get("username") or own.get("email address", "")
        rows.append([name, own.get("canvas", ""), own.get("id number", ""), login, "", grade.score])
    return rows
