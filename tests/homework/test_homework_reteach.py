"""The picture that the class summary opens with."""

from fractions import Fraction

import pytest
from support import EXAMPLES, config_of

from derive.document.nodes import Figure
from derive.homework.answers import Student
from derive.homework.claims import read_claim
from derive.homework.grades import Grade, Mark, Summary
from derive.homework.pages import Problem
from derive.homework.questions import Questions
from derive.homework.variants import model_of


def coloured(config, asked, papers):
    """Each figure's shaded places, for papers that are right but for the marks given."""
    grades = []
    for paper in papers:
        marks = {name: Mark(paper.get(name, "right")) for name in asked}
        grades.append(Grade(Student("S", "", 1, {asked[0]: read_claim("1")}), "S", marks, Fraction(1)))
    figures = Problem(config, asked).summary("en", Summary(grades)).every(Figure)
    return {
        figure.name: {
            s.name: s.style for p in figure.panels for s in p.shapes if s.name and "lost" in s.style
        }
        for figure in figures
    }


def test_a_place_is_shaded_by_the_students_who_lost_a_mark_there():
    asked = ["z1[2]", "h1[2]", "dL/dh1[1]", "dL/dW3[1,2]", "W3[1,2]@1"]
    carried = {"dL/dW3[1,2]": "wrong", "W3[1,2]@1": "follow_through"}
    papers = [{"z1[2]": "wrong", "h1[2]": "wrong"}, *[carried] * 6, *[{"dL/dh1[1]": "blank"}] * 2, {}]
    found = coloured(config_of("reference"), asked, papers)
    assert list(found.items()) == [
        ("backward", {"h1[1]": "lost2", "W3[1,2]": "lost4_edge"}),
        ("forward", {"h1[2]": "lost1"}),
    ]
    assert coloured(config_of("reference"), asked, [{}]) == {}


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_kind_of_network_shows_a_lost_mark(name):
    config = config_of(name, "steps=1")
    questions = Questions(model_of(config))
    parts = ["formulas"] if config.in_symbols else ["loss", "gradients", "update"]
    asked = [questions.chosen(part)[0].id for part in parts]
    found = coloured(config, asked, [dict.fromkeys(asked, "wrong")])
    assert len(found) == len(parts)
    assert all(found.values())
