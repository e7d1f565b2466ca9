"""Moodle XML: one category, with a Cloze question for each variant."""

from base64 import b64encode
from html import escape
from math import lcm

from derive.document.nodes import Blank
from derive.document.templates import Templates
from derive.homework.quiz import Parts, Quiz, decimal
from derive.homework.spans import Span
from derive.maths.tex import tex
from derive.maths.tree import Row

ENDING = "xml"


def parts(quiz: Quiz, language: str) -> Parts:
    # A field's weight must be whole. A quiz scales the question to whatever it is to be worth.
    scale = lcm(*(marks.denominator for marks in quiz.exercise.worth.values()))

    def field(blank: Blank) -> str:
        question = quiz.questions[blank.variable]
        # The first right answer is the one that Moodle shows afterwards.
        answers = [f"={decimal(question.answer)}:0", f"={_within(question.right)}"]
        for wrong, pitfall in question.slips:
            answers.append(f"%0%{_within(wrong)}#{_feedback(quiz.feedback(language, pitfall))}")
        return f"{{{question.marks * scale}:NUMERICAL:{'~'.join(answers)}}}"

    problem = quiz.problem
    sheet = problem.quiz(language, quiz.number, quiz.exercise)
    solution = problem.solution(language, quiz.number, restates=False)
    pages = {
        "statement": quiz.fill("page", sheet, _maths, field=field, folder="@@PLUGINFILE@@"),
        "solution": quiz.fill("page", solution, _maths),
        "files": {name: b64encode(data).decode() for name, data in quiz.figures(sheet).items()},
    }
    return {quiz.name: quiz.fill("cloze", sheet, _maths, **pages).encode()}


def whole(questions: Parts, title: str, templates: Templates) -> bytes:
    # A lone slash would start another category.
    category = escape(title.replace("/", "//"))
    texts = [question.decode() for question in questions.values()]
    return templates.fill("quiz/moodle", {"category": category, "questions": texts}).encode()


def _maths(row: Row) -> str:
    return rf"\({escape(tex(row))}\)"


def _within(values: Span) -> str:
    return f"{decimal((values.low + values.high) / 2)}:{decimal((values.high - values.low) / 2)}"


def _feedback(sentence: str) -> str:
    """Moodle decodes entities once it has cut the field up, and shows what is left as HTML."""
    return escape(escape(sentence, quote=False), quote=False).translate(
        {ord(sign): f"&#{ord(sign)};" for sign in "~}\\"}
    )
