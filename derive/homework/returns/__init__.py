"""A class's answers as they come back: a table, a platform's export, or the files that sheets save."""

from pathlib import Path

from derive.homework.answers import ClassAnswers, is_class_header
from derive.homework.returns import canvas, forms, moodle
from derive.homework.returns.attempts import Expected, Returned, last_attempts
from derive.homework.returns.saved import SavedFile, read_saved, saved_files
from derive.homework.table import Row, Table, read_tables
from derive.refusal import Fault, Refusal

PLATFORMS = (canvas, moodle, forms)  # Each has `is_export` and `attempts`.


def open_answers(path: Path, encoding: str | None = None) -> tuple[list[Table], list[SavedFile]]:
    """All that can be read, and refused, before the exercise is worked out."""
    if files := saved_files(path):
        return [], files
    if tables := read_tables(path, _is_header, encoding):
        return tables, []
    cure = "Start the table with student, variant and each id, as in the exercise's answers.csv."
    raise Refusal(Fault(str(path), 0, f"no row names the columns. {cure}"))


def read_answers(tables: list[Table], files: list[SavedFile], expected: Expected) -> Returned:
    if files:
        return read_saved(files, expected)
    for platform in PLATFORMS:
        if exports := [table for table in tables if platform.is_export(table)]:
            remarks: list[Fault] = []
            attempts = [one for table in exports for one in platform.attempts(table, expected, remarks)]
            return last_attempts(attempts, expected, remarks, exports[0].header[0].source)
    typed = ClassAnswers(tables, expected.asked, expected.variants, expected.find)
    return Returned(typed.students, typed.remarks)


def _is_header(row: Row) -> bool:
    return is_class_header(row) or any(platform.is_export(Table(row, [])) for platform in PLATFORMS)
