"""What the platforms' exports have in common: a row for each attempt, of which a student's last is marked."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from derive.config.fields import lookup, noting
from derive.homework.answers import Student, lacking, read_variant
from derive.homework.claims import Ambiguous, Claim, asks_formula, is_blank, read_claim
from derive.homework.damage import check_answer, check_label
from derive.homework.returns.times import latest
from derive.homework.table import Cell, Row
from derive.refusal import Fault, Refusal, quoted

_WORD = re.compile(r"(?:[A-Za-z0-9_∂/#@]|:(?=\w)|\[[\d, ]+\])+")


class Expected(NamedTuple):
    """What the exercise asked."""

    asked: Sequence[str]
    variants: int
    roster: Mapping[str, int]  # each listed student's variant
    find: Callable[[Cell], str]  # the asked id that a cell spells; it refuses an unknown one
    lookup: Callable[[str], str]  # the same, with nothing for an unknown one
    true_value: Callable[[int, str], float]  # by variant and id
    fingerprint: Callable[[int], str]  # of a variant's sheet

    def named_in(self, question: str) -> list[str]:
        """The asked ids in a question's text, as in `3. What is dL/dW2[1,1]?`."""
        if whole := self.lookup(question):
            return [whole]
        return list(dict.fromkeys(filter(None, map(self.lookup, _WORD.findall(question)))))


class Returned(NamedTuple):
    students: list[Student]
    remarks: list[Fault]  # what the lecturer should know, though marking goes on
    unread: Sequence[Fault] = ()  # files that were handed in, and are not marked


@dataclass
class Attempt:
    account: str  # the same for each attempt of one person; empty where only a name says who it is
    who: Cell
    name: str
    variant: Cell
    answers: dict[str, Cell]
    when: Cell  # a time, or a number that counts up
    is_finished: bool = True
    accounts: dict[str, str] = field(default_factory=dict)


def columns_of(header: Row, names: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """Where each of these stands first."""
    found = ((lookup(cell.text.strip(":：*?？ "), names), cell.column) for cell in header[:40])
    return {name: column for name, column in reversed(list(found)) if name}


def filled_in(rows: list[Row], at: Mapping[str, int], *names: str) -> int | None:
    """The first of these columns that says something in each row."""
    present = (at[name] for name in names if name in at)
    return next((c for c in present if not any(is_nobody(row[c].text) for row in rows)), None)


def is_nobody(text: str) -> bool:
    return text.casefold() in ("", "-", "anonymous", "匿名")


def last_attempts(attempts: list[Attempt], expected: Expected, remarks: list[Fault], source: str) -> Returned:
    if not attempts:
        raise Refusal(Fault(source, 0, "this holds no attempt. Export it again once students have answered."))
    by_person = defaultdict(list)
    for attempt in attempts:
        by_person[attempt.account or attempt.who.text].append(attempt)
    faults: list[Fault] = []
    students, first = list[Student](), dict[str, Cell]()
    for own in by_person.values():
        with noting(faults):
            attempt = _last(own, remarks)
            who = attempt.who
            if (other := first.setdefault(who.text, who)) is not who:
                cause = f"{quoted(who.text)} is in row {other.row} too, from another account"
                raise Refusal(who.fault(f"{cause}. Correct one of the two."))
            students.append(_student(attempt, expected, remarks))
    if faults:
        raise Refusal(*faults)
    if met := {name for attempt in attempts for name in attempt.answers}:
        remarks += lacking(expected.asked, met, source)
    return Returned(sorted(students, key=lambda student: student.id), remarks)


def _last(attempts: list[Attempt], remarks: list[Fault]) -> Attempt:
    who = attempts[-1].who
    if len(attempts) > 1 and not attempts[0].account:
        cause = f"{quoted(who.text)} is in row {attempts[0].who.row} too, and may be a namesake"
        raise Refusal(who.fault(f"{cause}. A column 'Student ID' or 'Email address' is needed."))
    finished = [attempt for attempt in attempts if attempt.is_finished] or attempts
    last = finished[latest([attempt.when for attempt in finished])]
    if len(attempts) > 1:
        which = "last" if len(finished) == len(attempts) else "last that was finished"
        said = f"{quoted(last.who.text)} made {len(attempts)} attempts. This one, the {which}, is marked."
        remarks.append(Fault(last.who.source, last.who.row, said))
    return last


def _student(attempt: Attempt, expected: Expected, remarks: list[Fault]) -> Student:
    who = attempt.who
    if is_nobody(who.text):
        raise Refusal(who.fault("this row names no student. Fill it in, or remove the row."))
    check_label(who, "student number")
    student = Student(who.text, attempt.name, None, accounts=attempt.accounts)
    answers = {name: cell for name, cell in attempt.answers.items() if not is_blank(cell.text)}
    if not answers:
        remarks.append(who.fault(f"{quoted(who.text)} has no answers, and is listed with a score of 0."))
        return student
    if not attempt.is_finished:
        remarks.append(who.fault(f"{quoted(who.text)} did not finish. What was saved is marked."))
    student.variant = read_variant(attempt.variant, who.text, expected.variants, expected.roster)
    for name, cell in answers.items():
        if cell.kind != "typed":
            check_answer(cell)
            if not asks_formula(name):
                _check_sign(cell)
        claim = student.claims[name] = typed_claim(cell.text, student.variant, name, expected)
        if claim.value is None and not asks_formula(name):
            remarks.append(cell.fault(f"{quoted(cell.text)} is not a number, so it counts as wrong."))
    return student


def _check_sign(cell: Cell) -> None:
    """A spreadsheet may have written −0.5 as (0.5)."""
    try:
        read_claim(cell.text)
    except Ambiguous as error:
        if len(error.readings) == 1:
            raise Refusal(cell.fault(str(error))) from None


def typed_claim(text: str, variant: int, name: str, expected: Expected) -> Claim:
    """Nobody can ask a student what 1,234 meant, so it is read in their favour."""
    if asks_formula(name):
        return Claim(text, None)
    try:
        return read_claim(text)
    except Ambiguous as error:
        true = expected.true_value(variant, name)
        return min(error.readings, key=lambda claim: abs((claim.value or 0) - true))
