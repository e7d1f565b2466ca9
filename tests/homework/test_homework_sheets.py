"""A sheet states all that its questions depend on, and asks them in the order of working."""

import html
import re
import unicodedata

import pytest
from gmpy2 import mpq
from support import WITH_NUMBERS, config_of, html_of
from sympy import Function

from derive.homework.pages import Problem
from derive.homework.questions import Questions
from derive.values.derivation import Derivation
from derive.values.program import needed_for

USUAL = "forward,loss,backward,gradients,update"
GRID = [[(3 * i + 5 * j) % 7 for j in range(5)] for i in range(5)]
KERNEL = [[0.1, 0.2], [-0.3, 0.4]]
OUT = {"units": 1}
ODD = {
    "wide": {"input": [1, 2, 3, 4, 5, 6, 7, 8], "target": [1] * 7, "layers": [{"units": 7}]},
    "wide batch": {"input": [[1] * 7, [2] * 7], "target": [[1], [0]], "layers": [OUT], "l2": 0.3},
    "many sequences": {
        "input": [[[n], [1]] for n in range(14)],
        "target": [[1]] * 14,
        "layers": [{"type": "rnn", "units": 1}],
    },
    "silu": {"input": [1], "target": [1], "layers": [OUT | {"activation": "silu"}], "optimizer": "rmsprop"},
    "own": {
        "input": [1],
        "target": [1],
        "layers": [OUT | {"activation": "z * softplus(z)"}],
        "loss": "sigmoid(yhat - y)",
    },
    "graph": {
        "variables": {"a": 1, "b": 2},
        "formulas": {"p": "gelu(a) + leaky_relu(b)", "f": "sin(p) * relu(a) + abs(b) + max(a, b)"},
    },
}
SOURCES = {name: name for name in WITH_NUMBERS} | ODD
DEFINITIONS = {
    **{"sigmoid": r"σ\(.\)=", "relu": r"ReLU\(.\)=max", "leaky_relu": r"LReLU\(.\)=max"},
    **{"softplus": r"softplus\(.\)=", "silu": r"SiLU\(.\)=.*σ\(.\)=|σ\(.\)=.*SiLU\(.\)="},
    **{"gelu": r"GELU\(.\)=.*(errorfunction|误差函数)", "sin": "radians|弧度", "log": "natural|自然对数"},
    **{"larger": "tie|并列", "Abs": "absolute|绝对值", "magnitude": "absolute|绝对值"},
    **{"exp": "", "tanh": ""},  # Keys of any calculator.
}


def problem_of(source, ask=USUAL, *settings):
    config = config_of(source, *settings)
    return Problem(config, [variable.id for variable in Questions(Derivation(config)).chosen(ask)])


def statement(problem, language="en"):
    """What is printed before the first question, without the figure or any space."""
    page = html_of(problem.sheet(language, 1)).partition("<body>")[2].partition('<div class="questions">')[0]
    text = html.unescape(re.sub(r"(?s)<svg.*?</svg>|<math.*?</math>|<[^>]*>", "", page))
    return "".join(unicodedata.normalize("NFKC", text).split())


@pytest.mark.parametrize("name", SOURCES)
def test_every_given_and_function_that_an_answer_needs_is_printed(name):
    problem = problem_of(SOURCES[name], "gradients,update")
    derivation, network = problem.derivation, problem.derivation.network
    needed = needed_for([*problem.asked.values(), network.objective], network.equations)
    givens = {operand for equation in needed for operand in equation.operands} & network.givens.keys()
    states = givens & set(network.carried) - set(network.parameters)
    # Each given gets a number that nothing else on the sheet has.
    marks = {variable: f"0.7{n:03}3" for n, variable in enumerate(sorted(givens - states))}
    derivation.values = derivation.values | {variable: mpq(mark) for variable, mark in marks.items()}
    calls = {type(call).__name__ for e in network.forward for call in e.form.expr.atoms(Function)}
    for language, start in (("en", "startat0"), ("zh", "从0开始")):
        text = statement(problem, language)
        assert [variable.id for variable, mark in marks.items() if mark not in text] == []
        assert [call for call in calls if not re.search(DEFINITIONS[call], text)] == []
        assert not states or start in text


@pytest.mark.parametrize("name", SOURCES)
def test_no_question_needs_a_later_one(name):
    derivation = Derivation(config_of(SOURCES[name]))
    parts = Questions(derivation).by_part(derivation.equations)
    known = set(derivation.givens)
    for variable in (variable for part in parts.values() for variable in part):
        assert known.issuperset(derivation.equations[variable].operands), variable.id
        known.add(variable)


def test_a_grid_is_asked_row_by_row_and_a_stage_at_a_time():
    asked = [name for name in problem_of("conv").asked if name.startswith("dL/dh1")]
    assert asked == sorted(asked)
    stages = [name.partition("[")[0] for name in problem_of("transformer", "forward").asked]
    assert [s for s in stages if s.endswith("2")] == [
        *["mean2"] * 2 + ["centred2"] * 6 + ["variance2"] * 2 + ["normal2"] * 6 + ["h2"] * 6
    ]


@pytest.mark.parametrize(
    ("language", "phrases"),
    [("en", ["notflipped", "rowbyrow", "largestentry"]), ("zh", ["不翻转", "逐行排列", "取最大值"])],
)
def test_how_a_grid_is_read_is_stated(language, phrases):
    text = statement(problem_of("conv"), language)
    assert [phrase for phrase in phrases if phrase not in text] == []
    assert "h2(3)=h12(2)" in text


def test_a_gradient_alone_still_has_its_loss():
    text = statement(problem_of("weight-decay", "dL/dyhat[1]"))
    assert "l=12(ŷ−y)2" in text
    assert "L=l+s" in text
    assert "λ=" not in statement(problem_of("weight-decay", "forward"))


def test_a_setting_that_returns_is_stated_again():
    convs = [{"type": "conv", "weights": KERNEL, "padding": padding} for padding in (0, 1, 0)]
    source = {"input": GRID, "target": [1], "layers": [*convs, {"type": "flatten"}, OUT]}
    assert re.search(r"Layer3\.[^.]*nopadding", statement(problem_of(source, "loss")))


def test_symbols_outside_the_usual_questions_are_explained():
    share = next(v.id for v in Derivation(config_of("reference")).equations if v.role == "share")
    assert re.search(r"singlepaths[pq].*=∂L", statement(problem_of("reference", share)))
    assert "newvalueminustheold" in statement(problem_of("reference", "change:W1[1,1]"))
    assert "t=2" in statement(problem_of("adam", "W1[1,1]@2"))
