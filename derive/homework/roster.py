"""A class list, and the variant that each student on it gets."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from derive.config.document import Node
from derive.config.fields import Text, lookup, noting
from derive.homework.damage import check_label
from derive.homework.folder import MOST_VARIANTS, Seat
from derive.homework.table import AnswerTable, Cell, Row, read_tables
from derive.refusal import Fault, Refusal, quoted

COLUMNS = {
    "number": ("student id", "student number", "student no", "student no.", "id number", "学号"),
    "sis user id": (),
    "id": (),
    "username": ("用户名",),
    "email": ("email address", "e-mail", "邮箱", "电子邮件地址"),
    "student": ("学生",),  # In Canvas's gradebook this is the name, and the number has a column of its own.
    "name": ("student name", "full name", "姓名"),
    "first name": ("given name", "名"),
    "last name": ("surname", "family name", "姓"),
}
IDS = ("number", "sis user id", "id", "username", "email", "student")  # the best first
NOT_STUDENTS = ("Points Possible", "Student, Test")  # rows that Canvas adds
LONGEST = 100  # characters of a name or a number

Names = dict[str, str]  # by each student's number


def read_roster(path: Path, encoding: str | None = None) -> Names:
    tables = read_tables(path, lambda row: bool(_columns(row)), encoding)
    if not tables:
        raise Refusal(Fault(str(path), 0, "no row names the columns. Start the list with: student,name"))
    faults: list[Fault] = []
    names: Names = {}
    for table in tables:
        for who, name in _people(table):
            with noting(faults):
                if not who.text:
                    raise Refusal(who.fault(f"{quoted(name.text)} has no number. Fill it in."))
                check_label(who, "student number")
                student = who.found(_printable)
                if student in names:
                    cure = "Keep one of the rows, or tell them apart in a column 'student'."
                    raise Refusal(who.fault(f"{quoted(student)} is listed twice. {cure}"))
                names[student] = name.found(_printable)
    if not faults and not 0 < len(names) <= MOST_VARIANTS:
        message = (
            f"this lists {len(names):,} students. List at least 1, up to the limit of {MOST_VARIANTS:,}."
        )
        faults.append(Fault(str(path), 0, message))
    if faults:
        raise Refusal(*faults)
    return names


def _columns(header: Row) -> dict[str, int]:
    named = ((lookup(cell.text.strip(":：* "), COLUMNS), cell) for cell in reversed(header))
    return {name: cell.column for name, cell in named if name}


def _people(table: AnswerTable) -> list[tuple[Cell, Cell]]:
    """Each student's number and name. Without numbers, the name stands for both."""
    rows = [row for row in table.rows if row[0].text not in NOT_STUDENTS]
    at = {name: i for name, i in _columns(table.header).items() if any(row[i].text for row in rows)}
    ids = [name for name in IDS if name in at]
    if "student" in at and "name" in at:  # our own answer table
        ids.sort(key=lambda name: name not in ("number", "student"))
    whole: list[str] = [name for name in ("name", "student") if name in at and name not in ids[:1]]
    parts = whole[:1] or [name for name in ("first name", "last name") if name in at]

    people = []
    for row in rows:
        name = _name([row[at[part]] for part in parts]) if parts else row[0]._replace(text="")
        who = row[at[ids[0]]] if ids else name
        if who.text or name.text:
            people.append((who, name))
    return people


def _name(parts: list[Cell]) -> Cell:
    """In Chinese the family name comes first, with no space."""
    texts = [cell.text for cell in parts if cell.text]
    is_chinese = all("\u4e00" <= letter <= "\u9fff" for text in texts for letter in text)
    return parts[0]._replace(text="".join(reversed(texts)) if is_chinese else " ".join(texts))


def _printable(text: str) -> str:
    return Text(LONGEST).read(Node("--roster", 0, text), "student")


def seated(names: Names, earlier: Sequence[Seat], variants: int | None) -> list[Seat]:
    """Whoever has a variant keeps it. A newcomer gets one of their own, or the least used of `variants`."""
    seats = {seat.student: seat for seat in earlier}
    holders = Counter(seat.variant for seat in earlier)
    numbers = range(1, (variants or len(seats.keys() | names.keys())) + 1)
    for student, name in names.items():
        if student in seats:
            seats[student] = seats[student]._replace(name=name)
        else:
            variant = min(numbers, key=holders.__getitem__)
            seats[student] = Seat(student, name, variant)
            holders[variant] += 1
    return list(seats.values())
