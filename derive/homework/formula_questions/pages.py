"""One variant's formula questions, and the blocks that sheets, keys and feedback have for them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from derive.arrays.expression import Named, names_in
from derive.arrays.sizes import written
from derive.document import nodes
from derive.document.handbook import Handbook
from derive.document.tables import MATHS, NUMBER, TEXT, table
from derive.document.templates import Templates
from derive.document.text import Strong, text_of
from derive.homework.formula_questions.judge import FormulaJudge, FormulaJudgement
from derive.homework.grades import Grade
from derive.maths.tex import tex
from derive.maths.tree import Row
from derive.refusal import Fault, Refusal, printable, quoted
from derive.working.array_steps import ArraySteps
from derive.working.lines import Line
from derive.working.matrix_forms import MOST_SLABS, MatrixForms

ROOM = 24  # millimetres, for each
MOST_SHOWN = 8  # gradients on the way to one, in feedback
QUOTED, TABULATED = 120, 40  # characters of an answer


class FormulaQuestions:
    def __init__(self, handbook: Handbook, asked: Sequence[str]) -> None:
        self._handbook, self._working = handbook, handbook.working
        self.judge = FormulaJudge(handbook.working.derivation)
        self._names = self.judge.names
        self.subjects = {name: self._subject(name) for name in asked}
        self.variables = {name: self._names.question(subject) for name, subject in self.subjects.items()}

    def __bool__(self) -> bool:
        return bool(self.subjects)

    def _subject(self, name: str) -> Named:
        if subject := self._names.subject(name):
            return subject
        raise Refusal(Fault(self._handbook.config.source, 0, f"there is no {quoted(name)}, which is asked."))

    def lookup(self, text: str) -> str:
        """The question that a column's heading names, with `formula:` or without, or nothing."""
        subject = self._names.subject(text)
        return next((name for name, one in self.subjects.items() if one == subject), "")

    @cached_property
    def _forms(self) -> MatrixForms:
        return MatrixForms(self._working, self._names.network.samples[0])

    def words(self, language: str) -> Any:
        return _words(language, self._handbook.templates)

    def symbol(self, subject: Named) -> Row:
        return self._forms.symbols.name(subject.gradient, inline=True)

    # The sheet

    @cached_property
    def definitions(self) -> list[Line]:
        constants = (one for one in self._names.definitions if not one.typed and not names_in(one.formula))
        lines = [self._forms.in_symbols(one.name, one.formula) for one in constants]
        return [*lines, *ArraySteps(self._working).in_symbols]

    def names_table(self, language: str) -> nodes.Table:
        say = self.words(language)
        rows = [
            [self._forms.symbols.name(array), name, say.shape(list(map(written, array.shape)))]
            for name, array in self._names.arrays.items()
        ]
        return table(say.name_heads, [MATHS, MATHS, TEXT], rows)

    def conventions(self, language: str) -> list[str]:
        names, say = self._names, self.words(language)
        later = [array for array in names.arrays.values() if array in self._on_the_way]
        return [
            say.how_to_type(),
            say.may_use(later and names.gradient_id(later[-1]), list(names.letters)),
            *map(say.sums_to_one, self.judge.distributions),
        ]

    @cached_property
    def _on_the_way(self) -> set[Named]:
        return set().union(*map(self._names.made_from, self.subjects.values()))

    def blanks(self, worth: Mapping[str, str]) -> list[nodes.Questions]:
        return [
            nodes.Questions([nodes.Blank(self.variables[name], self.symbol(one), worth.get(name, ""))], ROOM)
            for name, one in self.subjects.items()
        ]

    # The key

    def _lines(self, wanted: set[Named]) -> list[Line]:
        """In the order of working. Each is given more briefly too, if it can be."""
        arrays, lines = self._working.arrays, []
        for subject in dict.fromkeys(one.whole for one in arrays.gradients if one.whole in wanted):
            for gradient in arrays.gradients_by(subject)[:MOST_SLABS]:
                is_asked = subject in self.subjects.values()
                piece = arrays.short_forms.in_one_piece(gradient.subject) if is_asked else None
                brief = piece or arrays.short_forms.of(gradient.subject) or gradient
                lines.append(self._forms.in_symbols(gradient.name, gradient.formula, brief.formula))
        return lines

    @property
    def solution(self) -> list[Line]:
        return self._lines(self._on_the_way | set(self.subjects.values()))

    # Feedback

    def working(self, mistake: FormulaJudgement) -> list[Line]:
        return self._lines(self._names.made_from(mistake.subject) | {mistake.subject})[-MOST_SHOWN:]

    def explained(self, mistake: FormulaJudgement, language: str, words: Any) -> nodes.Paragraph:
        """What the student typed, and a sentence that may quote it, stay plain text."""
        given = text_of(words.you_gave(tex(self.symbol(mistake.subject))))
        answer = Strong((_short(mistake.claim.text, QUOTED),))
        cause = sentence(mistake, language, self._handbook.templates)
        return nodes.Paragraph((*given, " ", answer, words.full_stop, cause))

    def marks(self, grade: Grade, words: Any) -> nodes.Table:
        typed = {name: _short(claim.text, TABULATED) for name, claim in grade.student.claims.items()}
        rows = [
            [self.symbol(subject), typed.get(name), words.verdict(grade.marks[name])]
            for name, subject in self.subjects.items()
        ]
        made = table([*words.mark_heads[:2], words.mark_heads[-1]], [MATHS, NUMBER, TEXT], rows)
        return replace(made, verdicts=[grade.marks[name].outcome for name in self.subjects])


def _words(language: str, templates: Templates) -> Any:
    return templates.macros(f"locales/{language}/formula_questions", {})


def sentence(mistake: FormulaJudgement, language: str, templates: Templates) -> str:
    say = getattr(_words(language, templates), mistake.cause)
    return " ".join(str(say(*mistake.details)).split())


def _short(text: str, most: int) -> str:
    text = printable(" ".join(text.split()))
    return text if len(text) <= most else text[: most - 1] + "…"
