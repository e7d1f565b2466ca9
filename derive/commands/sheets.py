"""The files of an exercise: each variant's pages, and those that gather the whole class's."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from derive.commands.delivery import Finished, finished
from derive.config import read_config
from derive.document.templates import templates_in
from derive.formats import WRITERS, Files, written
from derive.formats.json import json_text
from derive.homework import moodle, qti
from derive.homework.folder import Exercise, Seat
from derive.homework.grades import file_names
from derive.homework.pages import Problem, words
from derive.homework.practice import practice_page
from derive.homework.quiz import Parts, Quiz
from derive.homework.workbook import csv_bytes, xlsx_bytes

PLATFORMS = {"moodle": moodle, "qti": qti}


class Job(NamedTuple):
    """A variant; or as number 0, the practice page's."""

    number: int
    texts: Sequence[str]  # configs
    seats: dict[str, Seat | None]  # by the name of the sheet's files


class Made(NamedTuple):
    files: Finished
    parts: dict[tuple[str, str], Parts]  # by platform and language


@dataclass(frozen=True)
class Order:
    """What each variant's pages are made from."""

    exercise: Exercise
    languages: Sequence[str]
    sheets: Sequence[str]  # formats
    keys: Sequence[str]  # and solutions
    scaffold: bool
    templates: Path | None
    engine: str

    def make(self, job: Job) -> Made:
        problems = [Problem(read_config(text), self.exercise.asked, self.templates) for text in job.texts]
        if not job.number:
            pages = {f"practice.{one}.html": practice_page(problems, one).encode() for one in self.languages}
            return Made({**pages}, {})
        quiz = Quiz(problems[0], self.exercise, job.number)
        platforms = [name for name in PLATFORMS if name in self.sheets]
        parts = {
            (name, one): PLATFORMS[name].parts(quiz, one) for name in platforms for one in self.languages
        }
        return Made(finished(self._files(problems[0], job)), parts)

    def _files(self, problem: Problem, job: Job) -> Files:
        name, templates = self.exercise.stem(job.number), problem.handbook.templates
        for language in self.languages if set(self.sheets) & set(WRITERS) else ():
            for sheet_name, seat in job.seats.items():
                sheet = problem.sheet(language, job.number, self.exercise, seat, self.scaffold)
                yield from written(sheet, sheet_name, self.sheets, templates, self.engine)
            key, solution = problem.key(language, job.number), problem.solution(language, job.number)
            yield from written(key, f"keys/{name}", self.keys, templates, self.engine)
            yield from written(solution, f"solutions/{name}", self.keys, templates, self.engine)
        if "json" in self.keys:
            yield f"keys/{name}.json", json_text(problem.handbook).encode()


def sheet_names(exercise: Exercise) -> dict[Seat, str]:
    """A variant's first student has its plain name, and any other has their number added."""
    names: dict[Seat, str] = {}
    taken: set[int] = set()
    for seat, own in zip(exercise.roster, file_names(seat.student for seat in exercise.roster), strict=True):
        names[seat] = f"sheets/{exercise.stem(seat.variant)}" + f"-{own}" * (seat.variant in taken)
        taken.add(seat.variant)
    return names


def jobs(exercise: Exercise, texts: Sequence[str], practice: Sequence[str]) -> list[Job]:
    seats = defaultdict[int, dict[str, Seat | None]](dict)
    for seat, name in sheet_names(exercise).items():
        seats[seat.variant][name] = seat
    return [Job(0, practice, {})] * bool(practice) + [
        Job(number, [text], seats[number] or {f"sheets/{exercise.stem(number)}": None})
        for number, text in enumerate(texts, 1)
    ]


@dataclass
class Gathered:
    """The files for the whole class: one for each platform, and with a roster one for the printer."""

    order: Order
    title: str
    _parts: dict[tuple[str, str], Parts] = field(default_factory=lambda: defaultdict(dict))
    _pdfs: dict[str, bytes] = field(default_factory=dict)

    @cached_property
    def _sheets(self) -> dict[Seat, str]:
        return sheet_names(self.order.exercise)

    def add(self, made: Made) -> None:
        for key, parts in made.parts.items():
            self._parts[key] |= parts
        for name, data in made.files.items():
            if self._sheets and name.startswith("sheets/") and name.endswith(".pdf"):
                self._pdfs |= {name: data} if isinstance(data, bytes) else {}

    def files(self) -> dict[str, bytes]:
        files, templates = {}, self.order.templates
        for (name, language), parts in self._parts.items():
            platform, title = PLATFORMS[name], self.title or str(words(language, templates).title())
            files[f"{name}.{language}.{platform.ENDING}"] = platform.whole(
                parts, title, templates_in(templates)
            )
        for language in self.order.languages:
            names = {seat: f"{name}.{language}.pdf" for seat, name in self._sheets.items()}
            if names and self._pdfs.keys() >= set(names.values()):  # Nobody may be left out.
                from derive.homework.printer import one_pdf  # Only now, since pypdf takes a while to load.

                sheets = ((seat.name or seat.student, self._pdfs[name]) for seat, name in names.items())
                files[f"print.{language}.pdf"] = one_pdf(sheets)
        return files


def answer_tables(exercise: Exercise, templates: Path | None) -> dict[str, bytes]:
    heads = ("student", "name", "variant")
    seats = exercise.roster or [Seat("", "", number) for number in range(1, exercise.variants + 1)]
    rows = [[*map(str, seat), *[""] * len(exercise.asked)] for seat in seats]
    tables = {"answers.csv": csv_bytes([[*heads, *exercise.asked], *rows])}
    for language in exercise.language:
        say = words(language, templates)
        header = [*(say.columns[head] for head in heads), *exercise.asked]
        tables[f"answers.{language}.xlsx"] = xlsx_bytes({say.answers_word(): [header, *rows]}, len(heads))
    return tables
