"""Sheets, keys, the practice page, feedback and the summary, as documents."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import filterfalse, groupby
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
from derive.homework.claims import asks_formula
from derive.homework.folder import Exercise, Seat
from derive.homework.formula_questions.judge import FormulaJudgement
from derive.homework.formula_questions.pages import FormulaQuestions
from derive.homework.grades import Grade, Summary
from derive.homework.judge import WRONG, Judge, Judgement
from derive.homework.questions import Questions
from derive.homework.ranges import Pitfall, pitfalls
from derive.homework.reports import Feedback, hardest_table, slips_table
from derive.homework.reteach import pictures
from derive.homework.returns.saved import blank_record
from derive.homework.rules import Rules
from derive.homework.scaffold import unworked, without_result
from derive.maths.tex import tex
from derive.maths.tree import LOW_DOTS, walk
from derive.typeset.measure import width
from derive.values.derivation import Derivation
from derive.values.program import needed_for
from derive.working.lines import Line

MOST_REVEALED = 8  # lines of working behind one answer
LEAST_ROOM, ROW, MOST_ROOM = 12, 8, 200  # millimetres
ACROSS = 6  # numbers that are written in one row
BESIDE_BOX = 31  # ems of a formula

Blanks = Callable[[Variable], nodes.Blank]


@cache
def words(language: str, templates: Path | None = None) -> Any:
    return templates_in(templates).macros(f"locales/{language}/homework", {})


@cache
def setting_words(language: str, templates: Path | None = None) -> Any:
    return templates_in(templates).macros(f"locales/{language}/setting", {})


class Problem:
    """One variant, with what is asked about it."""

    def __init__(self, config: Config, asked: Sequence[str], templates: Path | None = None) -> None:
        # In full, since a sheet must state every number.
        detail = config.detail if config.in_symbols else "full"
        self.derivation = Derivation(replace(config, detail=detail, notes=()))
        self._ids, numbers = list(asked), filterfalse(asks_formula, asked)
        self.asked = {name: self.derivation.find(name, config.source) for name in numbers}
        self.questions = Questions(self.derivation)
        self.handbook, self._templates = Handbook(self.derivation, templates), templates
        self._phrases = Phrases(self.handbook.working)
        self.formulas = FormulaQuestions(self.handbook, list(filter(asks_formula, asked)))

    @cached_property
    def judge(self) -> Judge:
        return Judge(self.derivation)

    @cached_property
    def pitfalls(self) -> dict[Variable, list[Pitfall]]:
        return pitfalls(self.judge, list(self.asked.values()))

    def _words(self, language: str) -> Any:
        return words(language, self._templates)

    def _document(self, template: str, language: str, label: str, **more: Any) -> Document:
        say = self._words(language)
        title = self.derivation.config.title or str(say.title())
        parts = self.questions.by_part(self.asked.values())
        shared = {"words": say, "asked": self.asked, "parts": parts, "behind": self._behind}
        shared["formula_questions"] = self.formulas
        shared["setting"] = setting_words(language, self._templates)
        return self.handbook.compose(
            f"homework/{template}", language, title, str(label), None, **shared, **more
        )

    def sheet(
        self,
        language: str,
        number: int,
        exercise: Exercise | None = None,
        seat: Seat | None = None,
        scaffold: bool = False,
    ) -> Document:
        """The `exercise` has the lecturer's instructions and marks. With a `seat`, it bears their name."""
        say = self._words(language)
        entries = [seat.name, seat.student if seat.student != seat.name else ""] if seat else []
        blank = self._blanks(language, exercise)
        sheet = self._document(
            "sheet",
            language,
            say.variant_name(number),
            signature=nodes.Signature([say.columns["name"], say.columns["student"]], entries),
            rules=self._rules,
            formula_blanks=self.formulas.blanks(self._worth(language, exercise)),
            scaffold=self._working if scaffold else None,
            questions=partial(self._scaffold if scaffold else self._rows, blank),
            **_set_by_lecturer(exercise, language),
        )
        return self._with_fields(sheet, number)

    def solution(self, language: str, number: int, restates: bool = True) -> Document:
        label = setting_words(language, self._templates).solution_name(number)
        more = {"working": self._working, "answers": self._answers, "runs": _runs, "rules": self._rules}
        return self._document("solution", language, label, restates=restates, **more)

    def key(self, language: str, number: int) -> Document:
        label = self._words(language).key_name(number)
        return self._document(
            "key", language, label, working=self._working, answers=self._answers, runs=_runs
        )

    def _answers(self, variables: list[Variable], title: str) -> nodes.Answers:
        return nodes.Answers(
            [(self._phrases.sym(v), self._phrases.shown(v)) for v in variables], text_of(title)
        )

    def _worth(self, language: str, exercise: Exercise | None) -> dict[str, str]:
        """Each question shows its marks, unless all are worth 1."""
        say = setting_words(language, self._templates)
        worth = exercise.worth if exercise and exercise.marks else {}
        return {name: f"[{say.marks(marks)}]" for name, marks in worth.items()}

    def _blanks(self, language: str, exercise: Exercise | None = None) -> Blanks:
        worth = self._worth(language, exercise)
        return lambda variable: nodes.Blank(variable, self._phrases.sym(variable), worth.get(variable.id, ""))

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

    def _rows(self, blank: Blanks, variables: list[Variable]) -> list[nodes.Questions]:
        """Each has room for its working. Short questions stand two abreast."""
        rows, lengths = [], self._lengths
        for (short, _), run in groupby(variables, lambda v: (lengths[v] <= ACROSS // 2, v.whole)):
            members, abreast = list(run), 2 if short else 1
            rows += [members[i : i + abreast] for i in range(0, len(members), abreast)]
        heights = (min(MOST_ROOM, LEAST_ROOM + ROW * (lengths[row[0]] // (ACROSS + 1))) for row in rows)
        return [nodes.Questions([*map(blank, row)], room) for row, room in zip(rows, heights, strict=True)]

    def _scaffold(self, blank: Blanks, variables: list[Variable]) -> Iterator[nodes.Block]:
        """Every line on the way. One that is asked ends in its box, and stands above it if it is too long."""
        for variable in variables:
            line = unworked(self.handbook.working, variable)
            if variable.id not in self.asked:
                yield nodes.Worked([line])
                continue
            question = blank(variable)
            whole = (*line.symbol, *(node for stage in line.stages[:-1] for node in stage.written))
            if width(whole) <= BESIDE_BOX:
                question = question._replace(symbol=whole)
            elif opening := without_result(line):
                yield nodes.Worked([opening])
            yield nodes.Questions([question], LEAST_ROOM)

    def _behind(self, variable: Variable) -> list[Variable]:
        """A quantity, after the last of the lines that lead to it from the other answers."""
        parts = self.questions.working([variable], set(self.asked.values()) - {variable})
        earlier = [v for members in parts.values() for v in members if v != variable]
        return [*earlier[-MOST_REVEALED:], variable]

    def practice(self, language: str) -> Document:
        more = {"rules": self._rules, "blank": self._blanks(language), "hint": self._hint}
        return self._document("practice", language, self._words(language).practice_name(), **more)

    def _hint(self, variable: Variable) -> list[Line]:
        """The formulas of the lines that lead to it, with no number."""
        lines = (unworked(self.handbook.working, v)._replace(arithmetic=[]) for v in self._behind(variable))
        return list(filter(None, map(without_result, lines)))

    def quiz(self, language: str, number: int, exercise: Exercise) -> Document:
        more = {"rules": self._rules, "blank": self._blanks(language, exercise)}
        label = self._words(language).variant_name(number)
        return self._document("quiz", language, label, **more, **_set_by_lecturer(exercise, language))

    def _with_fields(self, sheet: Document, number: int) -> Document:
        say = self.handbook.templates.macros(f"locales/{sheet.language}/marking", {})
        record = blank_record(self.derivation.config, self._ids, number)
        return replace(sheet, answer_file={"record": record, "words": say.fields})

    def feedback(
        self,
        language: str,
        grade: Grade,
        judgements: dict[str, Judgement],
        formulas: Iterable[FormulaJudgement] = (),
    ) -> Document:
        say = self._words(language)
        wrong = [one for one in formulas if one.verdict == WRONG]
        feedback = Feedback(grade, judgements, self.asked, self._phrases, say)
        return self._document(
            "feedback",
            language,
            say.feedback_name(grade.student.variant),
            grade=grade,
            feedback=feedback,
            wrong_formulas=wrong,
        )

    def summary(self, language: str, summary: Summary) -> Document:
        say = self._words(language)
        asked, formulas = self.asked | self.formulas.variables, self.formulas.variables.values()
        parts = self.questions.by_part(self.asked.values()) | {"formulas": list(formulas)}
        symbols = {name: self._phrases.sym(variable) for name, variable in self.asked.items()}
        symbols |= {name: self.formulas.symbol(one) for name, one in self.formulas.subjects.items()}
        tables = {
            "slips_table": slips_table(summary, say),
            "hardest_table": hardest_table(summary, symbols, say),
            "pictures": pictures(summary, asked, parts, self.handbook.figures),
            "hardest_symbol": summary.hardest and tex(symbols[summary.hardest[0].id]),
        }
        return self._document("summary", language, say.summary_name(), summary=summary, **tables)


def _set_by_lecturer(exercise: Exercise | None, language: str) -> dict[str, Any]:
    return {
        "instructions": exercise.instructions.get(language, []) if exercise else [],
        "total": sum(exercise.worth.values()) if exercise and exercise.marks else 0,
    }


def _runs(variables: Iterable[Variable]) -> list[list[Variable]]:
    """Neighbours that belong to one layer and one sample."""

    def place(variable: Variable) -> tuple[int, int]:
        subject = variable.of[variable.role in DERIVATIVES] if variable.of else variable
        return subject.layer, variable.sample

    return [list(run) for _, run in groupby(variables, place)]
