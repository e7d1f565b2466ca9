"""Sheets, keys, the practice page, feedback and the summary, as documents."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

from derive.config.model import Config
from derive.document import nodes
from derive.document.handbook import Handbook
from derive.document.nodes import Document
from derive.document.phrases import Phrases
from derive.document.templates import templates_in
from derive.document.text import text_of
from derive.equations.variable import DERIVATIVES, Variable
from derive.formats import html
from derive.homework.grades import Grade, Summary
from derive.homework.judge import Judge, Judgement
from derive.homework.questions import Questions
from derive.homework.reports import Feedback, hardest_table, slips_table
from derive.homework.reteach import pictures
from derive.homework.returns.saved import blank_record
from derive.homework.rules import Rules
from derive.maths.tex import tex
from derive.maths.tree import LOW_DOTS, walk
from derive.values.derivation import Derivation
from derive.values.program import needed_for

MOST_REVEALED = 8  # lines of working behind one answer
LEAST_ROOM, ROW, MOST_ROOM = 12, 8, 200  # millimetres
ACROSS = 6  # numbers that are written in one row


@cache
def words(language: str, templates: Path | None = None) -> Any:
    return templates_in(templates).macros(f"locales/{language}/homework", {})


class Problem:
    """One variant, with what is asked about it."""

    def __init__(self, config: Config, asked: Sequence[str], templates: Path | None = None) -> None:
        # In full, since a sheet must state every number.
        self.derivation = Derivation(replace(config, detail="full", notes=()))
        self.asked = {name: self.derivation.find(name, config.source) for name in asked}
        self.questions = Questions(self.derivation)
        self.handbook, self._templates = Handbook(self.derivation, templates), templates
        self._phrases = Phrases(self.handbook.working)

    @cached_property
    def judge(self) -> Judge:
        return Judge(self.derivation)

    def _words(self, language: str) -> Any:
        return words(language, self._templates)

    def _document(self, template: str, language: str, label: str, **more: Any) -> Document:
        say = self._words(language)
        title = self.derivation.config.title or str(say.title())
        parts = self.questions.by_part(self.asked.values())
        shared = {"words": say, "asked": self.asked, "parts": parts, "behind": self._behind}
        return self.handbook.compose(
            f"homework/{template}", language, title, str(label), None, **shared, **more
        )

    def sheet(self, language: str, number: int) -> Document:
        say = self._words(language)
        signature = nodes.Signature([say.columns["name"], say.columns["student"]])
        more = {"signature": signature, "rules": self._rules, "questions": self._rows}
        sheet = self._document("sheet", language, say.variant_name(number), **more)
        return self._with_fields(sheet, number)

    def key(self, language: str, number: int) -> Document:
        label = self._words(language).key_name(number)
        return self._document(
            "key", language, label, working=self._working, answers=self._answers, runs=_runs
        )

    def _answers(self, variables: list[Variable], title: str) -> nodes.Answers:
        return nodes.Answers(
            [(self._phrases.sym(v), self._phrases.shown(v)) for v in variables], text_of(title)
        )

    def _blank(self, variable: Variable) -> nodes.Blank:
        return nodes.Blank(variable, self._phrases.sym(variable))

    @cached_property
    def _working(self) -> dict[str, list[Variable]]:
        return self.questions.working(self.asked.values())

    @cached_property
    def _rules(self) -> Rules:
        def is_cut(entries: Sequence[Variable]) -> bool:
            return LOW_DOTS in walk(self._phrases.vector(entries))

        return Rules(self.derivation.network, list(self.asked.values()), self._working, is_cut)

    @cached_property
    def _lengths(self) -> dict[Variable, int]:
        """How many numbers each answer takes, with whatever is not asked on the way to it."""
        equations, lengths = self.derivation.equations, {}
        done: set[Variable] = set()
        for variable in self.asked.values():
            fresh = needed_for([variable], [e for e in equations.values() if e.variable not in done])
            done.update(equation.variable for equation in fresh)
            lengths[variable] = sum(len(e.operands) for e in fresh if not e.form.is_constant)
        return lengths

    def _rows(self, variables: list[Variable]) -> list[nodes.Questions]:
        """Each has room for its working. Short questions stand two abreast."""
        rows, lengths = [], self._lengths
        for (short, _), run in groupby(variables, lambda v: (lengths[v] <= ACROSS // 2, v.whole)):
            members, abreast = list(run), 2 if short else 1
            rows += [members[i : i + abreast] for i in range(0, len(members), abreast)]
        heights = (min(MOST_ROOM, LEAST_ROOM + ROW * (lengths[row[0]] // (ACROSS + 1))) for row in rows)
        return [
            nodes.Questions([*map(self._blank, row)], room) for row, room in zip(rows, heights, strict=True)
        ]

    def _behind(self, variable: Variable) -> list[Variable]:
        """A quantity, after the last of the lines that lead to it from the other answers."""
        parts = self.questions.working([variable], set(self.asked.values()) - {variable})
        earlier = [v for members in parts.values() for v in members if v != variable]
        return [*earlier[-MOST_REVEALED:], variable]

    def practice(self, language: str) -> str:
        """As HTML, since it needs its script."""
        judge, asked, say = self.judge, list(self.asked.values()), self._words(language)
        sentences: dict[str, int] = {}
        entries = {}
        for variable, pitfalls in judge.pitfalls(asked).items():
            allowed, true = (
                judge.allowed(variable),
                (self.derivation[variable], self.derivation.unrounded[variable]),
            )
            slips = [
                (
                    float(one.low),
                    float(one.high),
                    sentences.setdefault(say.slip_sentence(slip), len(sentences)),
                )
                for slip, one in pitfalls
            ]
            entries[variable.id] = {
                "true": list(map(float, true)),
                "allowed": [float(allowed.low), float(allowed.high)],
                "slips": list(dict.fromkeys(slips)),
            }
        exercise = {
            "decimals": judge.decimals,
            "entries": entries,
            "sentences": list(sentences),
            "phrases": say.practice_phrases,
        }
        document = self._document(
            "practice", language, say.practice_name(), rules=self._rules, blank=self._blank
        )
        later_text = "".join(
            [*sentences, *say.practice_phrases.values(), "-+/.e"]
        )  # which the script may show
        script = {"exercise": exercise, "later_text": later_text, "no_script": say.no_script()}
        return html.page(document, self.handbook.templates, "html/practice", False, **script)

    def _with_fields(self, sheet: Document, number: int) -> Document:
        say = self.handbook.templates.macros(f"locales/{sheet.language}/marking", {})
        record = blank_record(self.derivation.config, list(self.asked), number)
        return replace(sheet, answer_file={"record": record, "words": say.fields})

    def feedback(self, language: str, grade: Grade, judgements: dict[str, Judgement]) -> Document:
        say = self._words(language)
        feedback = Feedback(grade, judgements, self.asked, self._phrases, say)
        return self._document(
            "feedback", language, say.feedback_name(grade.student.variant), grade=grade, feedback=feedback
        )

    def summary(self, language: str, summary: Summary) -> Document:
        say = self._words(language)
        parts = self.questions.by_part(self.asked.values())
        tables = {
            "slips_table": slips_table(summary, say),
            "hardest_table": hardest_table(summary, self.asked, self._phrases, say),
            "pictures": pictures(summary, self.asked, parts, self.handbook.figures),
            "hardest_symbol": summary.hardest and tex(self._phrases.sym(self.asked[summary.hardest[0].id])),
        }
        return self._document("summary", language, say.summary_name(), summary=summary, **tables)


def _runs(variables: Iterable[Variable]) -> list[list[Variable]]:
    """Neighbours that belong to one layer and one sample."""

    def place(variable: Variable) -> tuple[int, int]:
        subject = variable.of[variable.role in DERIVATIVES] if variable.of else variable
        return subject.layer, variable.sample

    return [list(run) for _, run in groupby(variables, place)]
