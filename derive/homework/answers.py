"""One person's or a whole class's answers, from a table as it was really saved."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from derive.config.fields import lookup, noting
from derive.homework.claims import Ambiguous, Claim, asks_formula, decimal_marks, is_blank, read_claim
from derive.homework.damage import check_answer, check_label
from derive.homework.table import AnswerTable, Cell, Row, read_tables
from derive.refusal import Fault, Refusal, quoted

COLUMNS = {
    "student": ("student id", "student number", "student no", "student no.", "学号", "学生"),
    "name": ("student name", "full name", "姓名"),
    "variant": ("version", "卷号", "变式"),
    "id": ("quantity", "question", "编号"),
    "value": ("answer", "答案", "数值"),
}
_WHOLE_GRADIENT = re.compile(r"[^\[]+/ *[dD∂][^\[]+")  # which may be answered with a formula


@dataclass
class Student:
    id: str
    name: str
    variant: int | None  # None for somebody who handed nothing in
    claims: dict[str, Claim] = field(default_factory=dict)  # by the id that was asked
    accounts: dict[str, str] = field(default_factory=dict)  # what a learning platform knows them by


def read_claims(path: Path, encoding: str | None = None) -> list[tuple[Cell, Claim | None]]:
    """Each id with its answer, or with None where that is blank."""
    tables = read_tables(path, lambda row: {"id", "value"} <= _columns(row).keys(), encoding)
    if not tables:
        raise Refusal(Fault(str(path), 0, "no row names the columns. Start the table with: id,value"))
    faults: list[Fault] = []
    claims: list[tuple[Cell, Claim | None]] = []
    for table in tables:
        at = _columns(table.header)
        faults += _untidy(table)
        marks = _marks(row[at["value"]] for row in table.rows) or _usual_marks(table)
        for name, cell in ((row[at["id"]], row[at["value"]]) for row in table.rows):
            with noting(faults):
                check_label(name, "id")
                claim = _claim(cell, marks)
                if claim and claim.value is None and not _WHOLE_GRADIENT.fullmatch(name.text):
                    raise Refusal(cell.fault(f"{quoted(cell.text)} is not a number. Write 0.5, 1e-3 or 1/3."))
                if claim or name.text:
                    claims.append((name, claim))
    if faults or not claims:
        raise Refusal(
            *faults or [Fault(str(path), 0, "there are no rows under the header. Add the answers.")]
        )
    return claims


def is_class_header(row: Row) -> bool:
    named = _columns(row).keys()
    who = named & {"student", "name"} or ("id" in named and "value" not in named)
    return bool(who) and (
        "variant" in named or "value" in named or any(_looks_like_id(cell.text) for cell in row)
    )


def read_variant(cell: Cell, who: str, variants: int, roster: Mapping[str, int]) -> int:
    if not cell.text and (who in roster or variants == 1):
        return roster.get(who, 1)
    check_label(cell, "variant")
    match = re.fullmatch(r"(?i)'?(?:variant|v|第)?[-_ ]*(\d{1,6})(?:[.,]0+|\.yaml| ?卷)?", cell.text)
    if match and 1 <= int(match[1]) <= variants:
        return int(match[1])
    cause = f"there is no variant {quoted(cell.text)}" if cell.text else f"{quoted(who)} has no variant"
    raise Refusal(cell.fault(f"{cause}. Give a number from 1 to {variants} in the column 'variant'."))


def lacking(asked: Sequence[str], met: Collection[str], source: str) -> list[Fault]:
    """A remark on the questions that a table does not have. If it has none, it is refused."""
    missing = [name for name in asked if name not in met]
    listed = ", ".join(missing[:6]) + ", ..." * (len(missing) > 6)
    if len(missing) == len(asked):
        cure = f"Head a column with each id, as in the exercise's answers.csv: {listed}"
        raise Refusal(Fault(source, 0, f"no column answers a question of this exercise. {cure}"))
    return [Fault(source, 0, f"not in the table, so counted as blank: {listed}")] if missing else []


class ClassAnswers:
    """The students in some tables: a row each with a column for each id, or a row for each answer."""

    def __init__(
        self,
        tables: list[AnswerTable],
        asked: Sequence[str],
        variants: int,
        find: Callable[[Cell], str],
        roster: Mapping[str, int] | None = None,
    ) -> None:
        """`find` gives the usual spelling of the id in a cell, or refuses."""
        self._asked, self._variants, self._find = set(asked), variants, find
        self._roster = roster or {}
        self._faults: list[Fault] = []
        self._first: dict[tuple[str, str], Cell] = {}
        self._students: dict[str, Student] = {}
        self.remarks: list[Fault] = []  # what the lecturer should know, though marking goes on
        for table in tables:
            self._read(table)
        source = tables[0].header[0].source
        if self._faults:
            raise Refusal(*self._faults)
        self.students = list(self._students.values())
        if not self.students:
            raise Refusal(Fault(source, 0, "the table names no student. Fill in the 'student' column."))
        for student in self.students:
            if not student.claims:
                remark = f"{quoted(student.id)} has no answers, and is listed with a score of 0."
                self.remarks.append(self._first[student.id, ""].fault(remark))
        self.remarks += lacking(asked, {name for _, name in self._first}, source)

    def _read(self, table: AnswerTable) -> None:
        at = _columns(table.header)
        self._faults += _untidy(table)
        by_answer = {"id", "value"} <= at.keys()
        who = next(at[name] for name in ("student", "name" if by_answer else "id", "name") if name in at)
        heads = [] if by_answer else [cell for cell in table.header if cell.column not in at.values()]
        ids = {cell.column: self._id(cell) for cell in heads if cell.text}
        rows: dict[str, list[tuple[str, Cell]]] = {}
        for row in table.rows:
            with noting(self._faults):
                if by_answer and not row[at["id"]].text and not is_blank(row[at["value"]].text):
                    raise Refusal(row[at["id"]].fault("this answer has no id. Fill it in."))
                if by_answer:
                    check_label(row[at["id"]], "id")
                    ids = {at["value"]: self._id(row[at["id"]]) if row[at["id"]].text else ""}
                cells = [(name, row[column]) for column, name in ids.items() if name]
                answered = any(not is_blank(cell.text) for _, cell in cells)
                name = row[at["name"]].text if at.get("name", who) != who else ""
                if row[who].text or name or answered:
                    variant = row[at["variant"]] if "variant" in at else row[who]._replace(text="")
                    student = self._enrol(row[who], name, variant, answered, once=not by_answer)
                    rows.setdefault(student.id, []).extend(cells)
        usual = _marks(cell for cells in rows.values() for _, cell in cells) or _usual_marks(table)
        for key, cells in rows.items():
            marks = _marks(cell for _, cell in cells) or usual  # Each student has a habit of their own.
            for name, cell in cells:
                with noting(self._faults):
                    self._record(self._students[key], name, cell, marks)

    def _id(self, cell: Cell) -> str:
        """The id that was asked, or nothing for a column that is not marked."""
        try:
            name = self._find(cell)
        except Refusal as refusal:
            if _looks_like_id(cell.text):
                self._faults += refusal.faults
            name = ""
        if name in self._asked:
            return name
        self.remarks.append(cell.fault(f"{quoted(cell.text)} was not asked, so it is not marked."))
        return ""

    def _enrol(self, who: Cell, name: str, variant: Cell, answered: bool, once: bool) -> Student:
        if not who.text:
            raise Refusal(who.fault("this row names no student. Fill it in, or remove the row."))
        check_label(who, "student number")
        if once and who.text in self._students:
            earlier = self._first[who.text, ""]
            raise Refusal(who.fault(f"{quoted(who.text)} is in row {earlier.row} too. Keep one of the rows."))
        self._first.setdefault((who.text, ""), who)
        student = self._students.setdefault(who.text, Student(who.text, name, None))
        if variant.text or (answered and not student.variant):
            number = read_variant(variant, who.text, self._variants, self._roster)
            if student.variant not in (None, number):
                raise Refusal(
                    variant.fault(f"{quoted(who.text)} has variant {student.variant} above. Keep one.")
                )
            student.variant = number
        return student

    def _record(self, student: Student, name: str, cell: Cell, marks: set[str]) -> None:
        if (earlier := self._first.setdefault((student.id, name), cell)) is not cell:
            raise Refusal(cell.fault(f"{name} is answered in {earlier.name} too. Keep one of the two."))
        if claim := _claim(cell, marks):
            student.claims[name] = claim
            if claim.value is None and not asks_formula(name):
                self.remarks.append(
                    cell.fault(f"{quoted(cell.text)} is not a number, so it counts as wrong.")
                )


def _columns(header: Row) -> dict[str, int]:
    return {name: cell.column for cell in reversed(header) if (name := _column(cell))}


def _column(cell: Cell) -> str | None:
    return lookup(cell.text.strip(":：* "), COLUMNS) if len(cell.text) < 30 else None


def _looks_like_id(text: str) -> bool:
    return bool(re.fullmatch(r"(?i)L|\S*(\[[\d, ]+\]|/[d∂]|@\d)\S*", text))


def _untidy(table: AnswerTable) -> Iterator[Fault]:
    """Columns named twice, and cells under no name, which mean that a row has slipped."""
    at = _columns(table.header)
    for cell in table.header:
        if (name := _column(cell)) and at[name] != cell.column:
            yield cell.fault(f"this is a second '{name}' column. Rename one of the two.")
    width = max(cell.column for cell in table.header if cell.text) + 1
    for row in table.rows if table.delimiter else ():
        if stray := next((cell for cell in row[width:] if cell.text), None):
            cure = "Name its column, or put quotes around a number with a decimal comma."
            yield stray.fault(f"{quoted(stray.text)} stands past the last column. {cure}")


def _marks(cells: Iterable[Cell]) -> set[str]:
    return decimal_marks(cell.text for cell in cells if cell.kind == "text")


def _usual_marks(table: AnswerTable) -> set[str]:
    return {","} if table.delimiter == ";" else set()


def _claim(cell: Cell, marks: set[str]) -> Claim | None:
    check_answer(cell)
    if cell.kind == "formula":
        return Claim(cell.text, None)
    try:
        return None if is_blank(cell.text) else read_claim(cell.text, cell.kind == "text" and marks == {","})
    except Ambiguous as error:
        raise Refusal(cell.fault(str(error))) from None
