"""`derive mark`"""

import sys
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from derive.commands.delivery import Delivery, Finished, finished
from derive.commands.engine import for_homework
from derive.commands.options import only_formats, read_choices
from derive.commands.workers import in_parallel
from derive.config import load_variant
from derive.config.document import Node
from derive.config.fields import Number, noting
from derive.config.keys import LANGUAGES
from derive.formats import written
from derive.homework.answers import Student
from derive.homework.folder import MANIFEST, Seat, read_exercise, variant_path
from derive.homework.returns import open_answers, read_answers
from derive.homework.returns.attempts import Expected, Returned
from derive.homework.returns.saved import fingerprint
from derive.homework.table import Cell
from derive.refusal import MOST_FAULTS, Fault, Refusal, quoted

if TYPE_CHECKING:
    from derive.document.nodes import Document
    from derive.homework.copies import Key
    from derive.homework.grades import Grade
    from derive.homework.pages import Problem

_PAGES = [f"{language}.{form}" for language in LANGUAGES.names for form in ("html", "pdf")]
FEEDBACK = [f"feedback/*.{page}" for page in _PAGES]
GRADES = [
    "grades.csv",
    "gradebook.moodle.csv",
    "gradebook.canvas.csv",
    *(f"grades.{language}.xlsx" for language in LANGUAGES.names),
    *(f"summary.{page}" for page in _PAGES),
]
_CREDIT = Number("a number from 0 to 1", lambda number: 0 <= number <= 1)


@dataclass(frozen=True)
class Scheme:
    """What is the same for each student."""

    folder: Path
    variants: int
    asked: tuple[str, ...]
    languages: Sequence[str]
    formats: Sequence[str]
    credit: Fraction
    templates: Path | None
    engine: str
    worth: Mapping[str, Fraction] = field(compare=False)  # each question's marks


def run(options: Namespace) -> None:
    chosen = read_choices(options)
    only_formats(chosen["format"], ("html", "pdf"))
    credit = _CREDIT.read(Node("--follow-through", 0, options.follow_through), "follow-through")
    exercise = read_exercise(options.folder)
    recorded = Node(str(options.folder / MANIFEST), 0, ",".join(exercise.language))
    languages = chosen.get("lang") or LANGUAGES.read(recorded, "language")
    tables, saved = open_answers(options.answers, options.encoding)
    # Imported only now, so that a refusal does not wait for SymPy.
    from derive.homework.gradebooks import gradebooks
    from derive.homework.grades import Summary, file_names, plain_table, worded_tables
    from derive.homework.pages import words
    from derive.homework.workbook import csv_bytes, xlsx_bytes

    _problem.cache_clear()
    _key.cache_clear()
    scheme = Scheme(
        options.folder,
        exercise.variants,
        tuple(exercise.asked),
        languages,
        chosen["format"],
        credit,
        options.templates,
        for_homework(options.pdf_engine, chosen["format"], options.templates),
        exercise.worth,
    )
    numbers = range(1, exercise.variants + 1)
    first = _problem(scheme, next((n for n in numbers if variant_path(options.folder, n).exists()), 1))
    returned = read_answers(tables, saved, _expected(scheme, first, exercise.roster))
    _check_variants(options.folder, returned.students)
    delivery = Delivery(options.out, [options.answers])
    delivery.claim([*FEEDBACK, *GRADES])
    _tell(returned)

    grades = []
    jobs = list(zip(returned.students, file_names(student.id for student in returned.students), strict=True))
    with delivery:
        for grade, files in in_parallel(partial(_marked, scheme), jobs, "Marking", "student"):
            grades.append(grade)
            delivery.write(files)
        delivery.remove_stale(FEEDBACK)
        summary = Summary(grades, returned.unread)
        delivery.write({"grades.csv": csv_bytes(plain_table(grades, scheme.asked))})
        for name, rows in gradebooks(grades, options.folder.resolve().name, summary.out_of).items():
            delivery.write({name: csv_bytes(rows)})
        for language in languages:
            sheets = worded_tables(grades, scheme.asked, words(language, scheme.templates))
            delivery.write({f"grades.{language}.xlsx": xlsx_bytes(sheets, frozen=2)})
            delivery.write(_files(scheme, first.summary(language, summary), "summary"))
        delivery.remove_stale(GRADES)

    mean = f", with a mean of {summary.mean:.1f} out of {summary.out_of}" if summary.present else ""
    print(f"Marked {len(summary.present):,} student{'s' * (len(summary.present) != 1)}{mean}")
    if summary.absent:
        print(f"Listed with no answers: {len(summary.absent):,}")
    if summary.unread:
        print(f"Files that could not be marked: {len(summary.unread):,}")
    if summary.blanks:
        print(f"Answers left blank by those who handed in: {summary.blanks:,}")
    if summary.idle:
        print(f"Many answers that show no work, so worth a look: {len(summary.idle):,}")
    for grade in summary.misfits:
        student = grade.student
        print(f"The answers of {quoted(student.id)} fit variant {grade.fits}, not variant {student.variant}")
    if summary.slips:
        print("Students with each slip:", ", ".join(f"{name} {count}" for name, count in summary.slips))
    print(f"Wrote grades.*, gradebook.*, summary.* and feedback to {options.out}")


def _expected(scheme: Scheme, first: "Problem", roster: Sequence[Seat]) -> Expected:
    from derive.values.derivation import compact

    derivation = first.derivation
    names = {variable: name for name, variable in first.asked.items()}

    def find(cell: Cell) -> str:
        return lookup(cell.text) or names.get(cell.found(derivation.find), "")

    def lookup(text: str) -> str:
        variable = derivation.lookup(compact(text))
        return names[variable] if variable and variable in names else first.formulas.lookup(text)

    def true_value(variant: int, name: str) -> float:
        return _key(scheme.folder, variant).values[first.asked[name]]

    @cache
    def fingerprint_of(variant: int) -> str:
        return fingerprint(load_variant(variant_path(scheme.folder, variant)), scheme.asked)

    given = {seat.student: seat.variant for seat in roster}
    return Expected(scheme.asked, scheme.variants, given, find, lookup, true_value, fingerprint_of)


def _tell(returned: Returned) -> None:
    """Each file that was left out is named, however many there are."""
    remarks = list(dict.fromkeys(returned.remarks))
    more = [f"... and {len(remarks) - MOST_FAULTS:,} more."] if len(remarks) > MOST_FAULTS else []
    for line in (*remarks[:MOST_FAULTS], *more, *returned.unread):
        print(line, file=sys.stderr)


def _check_variants(folder: Path, students: list[Student]) -> None:
    """Before anything is written."""
    faults: list[Fault] = []
    for number in {student.variant for student in students if student.variant}:
        with noting(faults):
            load_variant(variant_path(folder, number))
    if faults:
        raise Refusal(*faults)


@lru_cache(maxsize=32)
def _problem(scheme: Scheme, number: int) -> "Problem":
    from derive.homework.pages import Problem

    return Problem(load_variant(variant_path(scheme.folder, number)), scheme.asked, scheme.templates)


@cache
def _key(folder: Path, number: int) -> "Key":
    from derive.homework.copies import key_of

    return key_of(number, load_variant(variant_path(folder, number)))


def _other_keys(scheme: Scheme, own: int) -> Iterator["Key"]:
    for number in range(1, scheme.variants + 1):
        with suppress(Refusal, ArithmeticError):  # A variant that nobody was set may be gone, or spoilt.
            if number != own:
                yield _key(scheme.folder, number)


def _marked(scheme: Scheme, job: tuple[Student, str]) -> tuple["Grade", Finished]:
    from derive.homework.copies import disown, other_variant
    from derive.homework.grades import Grade, mark_of

    student, file = job
    if not student.variant:
        blanks = dict.fromkeys(scheme.asked, mark_of(None))
        return Grade(student, "", blanks, scheme.credit, worth=scheme.worth), {}
    problem = _problem(scheme, student.variant)
    answered = [name for name in problem.asked if name in student.claims]
    claims = [(problem.asked[name], student.claims[name]) for name in answered]
    judged, keys = problem.judge(claims), _other_keys(scheme, student.variant)
    fits = other_variant(judged, float(problem.judge.unit), keys, lambda n: _problem(scheme, n).judge)
    if fits:
        disown(judged)
    judgements = dict(zip(answered, judged, strict=True))
    subjects = {name: one for name, one in problem.formulas.subjects.items() if name in student.claims}
    formulas = {name: problem.formulas.judge(one, student.claims[name]) for name, one in subjects.items()}
    marks = {name: mark_of(judgements.get(name) or formulas.get(name)) for name in scheme.asked}
    grade = Grade(student, file, marks, scheme.credit, fits, scheme.worth)
    files: Finished = {}
    for language in scheme.languages:
        page = problem.feedback(language, grade, judgements, formulas.values())
        files |= _files(scheme, page, f"feedback/{file}")
    return grade, files


def _files(scheme: Scheme, page: "Document", stem: str) -> Finished:
    from derive.document.templates import templates_in

    return finished(written(page, stem, scheme.formats, templates_in(scheme.templates), scheme.engine))
