"""A class's answers as they come back: a table, a platform's export, or the files that sheets save."""

from collections.abc import Iterator
from pathlib import Path

from derive.homework.answers import ClassAnswers, Student, is_class_header
from derive.homework.returns import canvas, forms, moodle
from derive.homework.returns.attempts import Expected, Returned, last_attempts
from derive.homework.returns.saved import LITTER, SavedFile, read_saved, saved_files
from derive.homework.table import AnswerTable, Row, read_tables
from derive.refusal import Fault, Refusal, quoted

PLATFORMS = (canvas, moodle, forms)  # Each has `is_export` and `attempts`.


def open_answers(path: Path, encoding: str | None = None) -> tuple[list[AnswerTable], list[SavedFile]]:
    """All that can be read, and refused, before the exercise is worked out."""
    reports = _reports_in(path)
    if not reports and (files := saved_files(path)):
        return [], files
    return [table for one in reports or [path] for table in _tables(one, encoding)], []


def _reports_in(folder: Path) -> list[Path]:
    """A folder of nothing but tables. Canvas has a quiz, and so a report, for each variant."""
    paths = sorted(folder.glob("[!.~]*")) if folder.is_dir() else []
    paths = [path for path in paths if not LITTER.search(path.name)]
    return paths if all(path.suffix.lower() in (".csv", ".xlsx") for path in paths) else []


def _tables(path: Path, encoding: str | None) -> list[AnswerTable]:
    if tables := read_tables(path, _is_header, encoding):
        return tables
    cure = "Start the table with student, variant and each id, as in the exercise's answers.csv."
    raise Refusal(Fault(str(path), 0, f"no row names the columns. {cure}"))


def read_answers(tables: list[AnswerTable], files: list[SavedFile], expected: Expected) -> Returned:
    returned = read_saved(files, expected) if files else _read_tables(tables, expected)
    source = str(files[0].within) if files else tables[0].header[0].source
    returned.remarks.extend(Fault(source, 0, said) for said in _against_roster(returned.students, expected))
    return returned


def _read_tables(tables: list[AnswerTable], expected: Expected) -> Returned:
    platforms = [next((one for one in PLATFORMS if one.is_export(table)), None) for table in tables]
    if not any(platforms):
        typed = ClassAnswers(tables, expected.asked, expected.variants, expected.find, expected.roster)
        return Returned(typed.students, typed.remarks)
    attempts, remarks = [], list[Fault]()
    for table, platform in zip(tables, platforms, strict=True):
        if not platform:
            cause = "this is a table of your own, among a platform's reports. Mark it by itself."
            raise Refusal(Fault(table.header[0].source, 0, cause))
        attempts += platform.attempts(table, expected, remarks)
    return last_attempts(attempts, expected, remarks, tables[0].header[0].source)


def _against_roster(students: list[Student], expected: Expected) -> Iterator[str]:
    for student in students:
        given = expected.roster.get(student.id)
        if given and student.variant not in (None, given):
            yield f"{quoted(student.id)} was given variant {given}, but answers variant {student.variant}."
    known = {text for student in students for text in (student.id, *student.accounts.values())}
    if absent := [who for who in expected.roster if who not in known]:
        yield f"on the roster, but not here: {', '.join(absent)}"


def _is_header(row: Row) -> bool:
    return is_class_header(row) or any(platform.is_export(AnswerTable(row, [])) for platform in PLATFORMS)
