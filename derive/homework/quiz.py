"""What Moodle's and Canvas's files share: a variant's questions, and HTML that needs no style sheet."""

from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, partial
from html import escape
from typing import Any, NamedTuple

from derive.document.nodes import Document
from derive.document.text import Formula, Text, in_book, plain
from derive.equations.variable import Variable
from derive.formats.svg import figure_files
from derive.formats.walk import rendered
from derive.homework.folder import Exercise
from derive.homework.pages import Problem, setting_words, words
from derive.homework.ranges import Pitfall, accepted, as_typed
from derive.homework.spans import Span
from derive.maths.tree import Row
from derive.typeset.breaks import broken, wrapped
from derive.values.arithmetic import Number
from derive.values.rounding import rounded

MOST_SLIPS = 6  # with feedback of their own, for one question

Parts = dict[str, bytes]  # of a platform's file, by name


class Question(NamedTuple):
    marks: Fraction
    answer: Number  # as the key prints it
    right: Span
    slips: list[tuple[Span, Pitfall]]  # No two overlap, and none overlaps what is right.


class Quiz:
    """One variant, for a platform."""

    def __init__(self, problem: Problem, exercise: Exercise, number: int) -> None:
        self.problem, self.exercise, self.number = problem, exercise, number
        self.name = exercise.stem(number)
        # `derive mark` finds this in the platform's report.
        self.tag = f"[variant {number:0{exercise.digits}}]"

    @cached_property
    def questions(self) -> dict[Variable, Question]:
        judge, worth, questions = self.problem.judge, self.exercise.worth, {}
        for variable, found in self.problem.pitfalls.items():
            right, slips = accepted(judge, variable), list[tuple[Span, Pitfall]]()
            for pitfall in found:
                wrong = as_typed(pitfall.result, judge.decimals)
                if not any(map(wrong.meets, [right, *(taken for taken, _ in slips)])):
                    slips.append((wrong, pitfall))
            answer = rounded(judge.derivation[variable], judge.decimals).value
            questions[variable] = Question(worth[variable.id], answer, right, slips[:MOST_SLIPS])
        return questions

    def feedback(self, language: str, pitfall: Pitfall) -> str:
        templates = self.problem.handbook.templates.own
        sentence = words(language, templates).slip_sentence(pitfall.slip)
        return str(sentence if pitfall.is_sure else setting_words(language, templates).perhaps(sentence))

    def figures(self, document: Document) -> Parts:
        drawn = figure_files(document, self.problem.handbook.templates)
        return {self._picture(document, name): text.encode() for name, text in drawn.items()}

    def _picture(self, document: Document, figure: str) -> str:
        return f"{self.name}-{document.language}-{figure}.svg"

    def fill(self, template: str, document: Document, maths: Callable[[Row], str], **more: Any) -> str:
        helpers = {
            "quiz": self,
            "maths": maths,
            "text": partial(_text, maths),
            "picture": partial(self._picture, document),
            **{"verbatim": verbatim, "escape": escape, "decimal": decimal},
            **{"plain": plain, "broken": broken, "wrapped": wrapped},
        }
        templates = self.problem.handbook.templates
        return rendered(document, templates, "quiz", f"quiz/{template}", **helpers, **more).strip()


def verbatim(words: str) -> str:
    """Moodle would take braces for an answer's field, and MathJax would take \\( and $$ for mathematics."""
    escaped = escape(words).replace("{", "&#123;").replace("@@", "@&#64;")
    return escaped.replace("\\", "<span>\\</span>").replace("$", "<span>$</span>")


def _text(maths: Callable[[Row], str], text: Text) -> str:
    html = []
    for span in in_book(text):
        if isinstance(span, str):
            html.append(verbatim(span))
        elif isinstance(span, Formula):
            html.append(maths(span.maths))
        else:
            html.append(f"<strong>{_text(maths, span.text)}</strong>")
    return "".join(html)


def decimal(number: Number | Fraction) -> str:
    """In full, with no exponent. The number's decimals must end."""
    top, bottom, places = int(number.numerator), int(number.denominator), 0
    while top % bottom:
        top, places = 10 * top, places + 1
    return f"{Decimal(f'{top // bottom}e-{places}'):f}"
