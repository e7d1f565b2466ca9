"""A class's marks: scores, the grade table, and what went wrong most often."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple
from unicodedata import normalize

from derive.homework.answers import Student
from derive.homework.formula_questions.judge import FormulaJudgement
from derive.homework.judge import FOLLOW_THROUGH, RIGHT, ROUNDING, VERDICTS, WRONG, Judgement
from derive.homework.slips import NAMES
from derive.homework.workbook import Rows, Shaded
from derive.refusal import Fault

REPEATED, BLANK = "repeated", "blank"
OUTCOMES = (*VERDICTS[:3], REPEATED, WRONG, BLANK)
COLUMNS = ("student", "name", "variant", "score", "out_of", "percent", *OUTCOMES, "slips", "feedback")
_SHADES = {FOLLOW_THROUGH: "FFF2CC", REPEATED: "FFF2CC", WRONG: "F8CBAD"}
_DEVICES = re.compile(r"(?i)con|prn|aux|nul|com\d|lpt\d")  # Windows has no such files.


class Mark(NamedTuple):
    outcome: str
    slip: str | None = None
    no_work: bool = False  # wrong, though it agrees with the earlier answers

    @property
    def is_mistake(self) -> bool:
        """Whether a mistake was made here, and not just carried here."""
        return self.outcome == WRONG and not self.no_work

    @property
    def text(self) -> str:
        return f"{self.outcome}:{self.slip}" if self.slip else self.outcome


def mark_of(judgement: Judgement | FormulaJudgement | None) -> Mark:
    if not judgement:
        return Mark(BLANK)
    outcome = REPEATED if judgement.repeated else judgement.verdict
    return Mark(outcome, judgement.slip and judgement.slip.name, judgement.no_work)


@dataclass
class Grade:
    student: Student
    file: str  # the feedback's name, without its endings
    marks: dict[str, Mark]  # by id
    credit: Fraction  # for an answer that only carries an earlier mistake on
    fits: int | None = None  # another variant, if the answers are that one's
    worth: Mapping[str, Fraction] = field(default_factory=dict)  # by id; 1 for any that is not here

    @property
    def counts(self) -> Counter[str]:
        return Counter(mark.outcome for mark in self.marks.values())

    @property
    def score(self) -> float:
        full = Fraction(1)
        earned = {RIGHT: full, ROUNDING: full, FOLLOW_THROUGH: self.credit, REPEATED: self.credit}
        return _sum(
            self.worth.get(name, 1) * earned.get(mark.outcome, 0) for name, mark in self.marks.items()
        )

    @property
    def out_of(self) -> float:
        return _sum(self.worth.get(name, 1) for name in self.marks)

    @property
    def slips(self) -> list[str]:
        return list(dict.fromkeys(mark.slip for mark in self.marks.values() if mark.slip))

    @property
    def mistakes(self) -> int:
        return sum(mark.is_mistake for mark in self.marks.values())

    @property
    def no_work(self) -> int:
        return sum(mark.no_work for mark in self.marks.values())

    def row(self, slips: str) -> list[str | float]:
        student, counts, out_of = self.student, self.counts, self.out_of
        scores = [
            self.score,
            out_of,
            round(100 * self.score / out_of, 1),
            *(counts[name] for name in OUTCOMES),
        ]
        return [student.id, student.name, student.variant or "", *scores, slips, self.file]


def _sum(marks: Iterable[Fraction | int]) -> float:
    total = sum(marks, Fraction(0))
    return int(total) if total.denominator == 1 else round(float(total), 2)


def file_names(ids: Iterable[str]) -> list[str]:
    """Safe on every system, and different even where letter case does not count."""
    taken: dict[str, str] = {}
    for text in ids:
        name = base = re.sub(r"[^\w-]+", "_", normalize("NFKC", text))[:50].strip("-_") or "student"
        count = 1
        while name.casefold() in taken or _DEVICES.fullmatch(name):
            count += 1
            name = f"{base}-{count}"
        taken[name.casefold()] = name
    return list(taken.values())


def plain_table(grades: Sequence[Grade], asked: Sequence[str]) -> Rows:
    """For programs and gradebooks: the same in every language."""
    return [[*COLUMNS, *asked]] + [
        [*grade.row(" ".join(grade.slips)), *(mark.text for mark in grade.marks.values())] for grade in grades
    ]


def worded_tables(grades: Sequence[Grade], asked: Sequence[str], words: Any) -> dict[str, Rows]:
    """The scores, and each answer as it was typed, shaded by its verdict."""
    heads = [words.columns[name] for name in COLUMNS]
    scores = [grade.row(words.separator.join(words.slip_names[s] for s in grade.slips)) for grade in grades]
    answers = [
        [*row[:3], *(_typed(grade, name) for name in asked)]
        for row, grade in zip(scores, grades, strict=True)
    ]
    return {words.grades_word(): [heads, *scores], words.answers_word(): [[*heads[:3], *asked], *answers]}


def _typed(grade: Grade, name: str) -> str | Shaded:
    claim, shade = grade.student.claims.get(name), _SHADES.get(grade.marks[name].outcome)
    text = claim.text if claim else ""
    return Shaded(text, shade) if shade else text


class LostMarks(NamedTuple):
    """How many students lost one question, and how."""

    id: str
    wrong: int
    blank: int
    slip: str | None  # the commonest that was named
    slipped: int  # those with that slip


def _lost_marks(name: str, marks: list[Mark]) -> LostMarks:
    mistakes = [mark for mark in marks if mark.is_mistake]
    slips = Counter(mark.slip for mark in mistakes if mark.slip)
    slip, slipped = slips.most_common(1)[0] if slips else (None, 0)
    return LostMarks(name, len(mistakes), marks.count(Mark(BLANK)), slip, slipped)


class Summary:
    def __init__(self, grades: Sequence[Grade], unread: Sequence[Fault] = ()) -> None:
        self.unread = unread
        self.present = [grade for grade in grades if grade.student.claims]
        self.absent = [grade.student for grade in grades if not grade.student.claims]
        self.misfits = [grade for grade in grades if grade.fits]
        self.idle = [
            grade.student for grade in grades if not grade.fits and 4 * grade.no_work > len(grade.marks)
        ]
        self.out_of = grades[0].out_of if grades else 0
        self.scores = sorted(grade.score for grade in self.present)
        counts = Counter(slip for grade in self.present for slip in grade.slips)
        self.slips = sorted(counts.items(), key=lambda item: (-item[1], NAMES.index(item[0])))
        self.unexplained = sum(Mark(WRONG) in grade.marks.values() for grade in self.present)
        self.blanks = sum(grade.counts[BLANK] for grade in self.present)
        self.unfinished = sum(BLANK in grade.counts for grade in self.present)
        asked = grades[0].marks if grades else ()
        lost = (_lost_marks(name, [grade.marks[name] for grade in self.present]) for name in asked)
        self.hardest = sorted((t for t in lost if t.wrong or t.blank), key=lambda t: -t.wrong - t.blank)

    @property
    def mean(self) -> float:
        return sum(self.scores) / len(self.scores)

    @property
    def median(self) -> float:
        return (self.scores[len(self.scores) // 2] + self.scores[(len(self.scores) - 1) // 2]) / 2
