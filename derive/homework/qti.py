"""A QTI 1.2 package for Canvas, with a quiz for each variant.

A question there takes one number, and a group draws each question by itself, so only a whole quiz
keeps a student to one variant.
"""

import re
from collections.abc import Iterator
from hashlib import sha256
from html import escape

from gmpy2 import mpq

from derive.config.write import config_text
from derive.document.nodes import Block, Document, Questions, Worked
from derive.document.templates import Templates
from derive.formats import CANVAS_PLACES
from derive.formats.office import packed
from derive.homework.pages import setting_words
from derive.homework.quiz import Parts, Quiz, decimal
from derive.homework.ranges import is_habit
from derive.homework.spans import Span
from derive.maths.tree import Row
from derive.typeset.mathml import mathml
from derive.values.rounding import rounded

ENDING = "zip"
LONGEST_COMMENT = 5_000  # characters. Canvas takes a longer one in, but then can't save its question.
IMAGES = "images"


def parts(quiz: Quiz, language: str) -> Parts:
    sheet = quiz.problem.quiz(language, quiz.number, quiz.exercise)
    # Canvas replaces a quiz that has the same identifier, so each exercise needs its own.
    content = "\n".join([config_text(quiz.problem.derivation.config), *quiz.exercise.asked])
    ident = f"{quiz.name}-{language}-{sha256(content.encode()).hexdigest()[:16]}"
    more = {"ident": ident, "folder": f"%24IMS-CC-FILEBASE%24/{IMAGES}"}
    return {
        f"{ident}/{ident}.xml": quiz.fill(
            "assessment", sheet, _maths, items=list(_items(quiz, sheet)), **more
        ).encode(),
        f"{ident}/assessment_meta.xml": quiz.fill("assessment_meta", sheet, _maths, **more).encode(),
        **{f"{IMAGES}/{name}": data for name, data in quiz.figures(sheet).items()},
    }


def whole(files: Parts, title: str, templates: Templates) -> bytes:
    images = [name for name in files if name.startswith(f"{IMAGES}/")]
    quizzes = list(dict.fromkeys(name.partition("/")[0] for name in files if name not in images))
    manifest = templates.fill("quiz/imsmanifest", {"quizzes": quizzes, "images": images})
    return packed({"imsmanifest.xml": manifest.encode(), **files})


def _items(quiz: Quiz, sheet: Document) -> Iterator[dict[str, object]]:
    say = setting_words(sheet.language, quiz.problem.handbook.templates.own)
    decimals = quiz.problem.judge.decimals
    for node in sheet.every(Questions):
        (blank,) = node.blanks
        question = quiz.questions[blank.variable]
        # Canvas's importer gives full marks for any answer that it is told of, so slips are only listed.
        slips = [
            say.if_you_got(rounded(wrong.exact, decimals).text.replace("-", "−"))
            + quiz.feedback(sheet.language, pitfall)
            for wrong, pitfall in question.slips
            if is_habit(pitfall.slip)
        ]
        workings = (quiz.fill("blocks_alone", sheet, _maths, nodes=nodes) for nodes in _shorter(node))
        yield {
            "blank": blank,
            "marks": question.marks,
            "bounds": _bounds(question.right),
            "working": next((html for html in workings if len(html) <= LONGEST_COMMENT), ""),
            "slips": "".join(f"<p>{escape(sentence)}</p>" for sentence in slips),
        }


def _shorter(node: Questions) -> Iterator[list[Block]]:
    """The working, with less and less of it."""
    yield list(node.solution)
    lines = [line for block in node.solution if isinstance(block, Worked) for line in block.lines]
    for start in range(1, len(lines)):
        yield [Worked(lines[start:])]
    own = lines[-1]
    yield [Worked([own._replace(formulas=own.formulas[-1:], arithmetic=own.arithmetic[:1])])]
    yield [Worked([own._replace(formulas=[], arithmetic=[])])]


def _bounds(right: Span) -> tuple[str, str]:
    """The least and the greatest that can be typed."""
    scale = 10**CANVAS_PLACES
    return decimal(mpq(-(-right.low * scale // 1), scale)), decimal(mpq(right.high * scale // 1, scale))


def _maths(row: Row) -> str:
    """Canvas strips a space of its width."""
    return re.sub(r"<mspace[^>]*></mspace>", "<mtext>\u2009</mtext>", mathml(row))
