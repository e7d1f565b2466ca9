"""Formulas as answers. The right ones here were derived by hand."""

import csv
import json
from functools import cache

import pytest
from support import EXAMPLES, config_of, html_of

from derive.commands import main
from derive.commands.init import example_text
from derive.document.templates import templates_in
from derive.homework.claims import Claim
from derive.homework.formula_questions.judge import FormulaJudge
from derive.homework.formula_questions.pages import sentence
from derive.homework.pages import Problem
from derive.homework.questions import Questions
from derive.homework.variants import model_of
from derive.values.derivation import Derivation

NETWORKS = {
    "square": "variables: {A: [[1, 2], [3, 5]], x: [1, 2]}\nformulas: {f: x @ A @ x}",
    "mean": "shapes: {X: [n, d], w: [d], y: [n]}\nformulas: {r: X @ w - y, f: mean(r^2)}",
    "logs": "shapes: {A: [n, n], p: [n]}\nformulas: {f: log(det(A)) + trace(A) + sum(log(p))}",
    "classes": "shapes: {W: [k, d], x: [d], y: [k]}\nformulas: {p: softmax(W @ x), f: '-dot(y, log(p))'}",
    "thirds": "variables: {x: [1, 2, 4]}\nformulas: {f: mean(x^2)}",
    "wide": example_text("reference") + "\ndetail: symbols\n",
}
ATTENTION = "P * (dL/dP - sum(dL/dP * P, axis=1, keepdims=True))"


@cache
def judge_of(name):
    return FormulaJudge(Derivation(config_of(NETWORKS.get(name, name))))


def judged(network, gradient, text):
    judge = judge_of(network)
    return judge(judge.names.subject(gradient), Claim(text, None))


@pytest.mark.parametrize(
    ("network", "gradient", "forms"),
    [
        ("least-squares", "df/dw", ["2 * X.T @ (X @ w - y)", "2*(X@w - y) @ X", "2*Xᵀ@X@w − 2*X^T@y"]),
        ("word2vec", "dJ/dU", ["outer(yhat - y, v)", "∂J/∂U = np.outer(ŷ − y, v)", "outer(dJ/dz, v)"]),
        ("reference", "dL/dW3", ["delta3 @ h2.T", "dL/dh3 * relu'(z3) @ h2^T"]),
        ("softmax", "dL/dW2", ["outer(yhat - y, h1)", "outer(softmax(W2 @ h1 + b2) * sum(y) - y, relu(z1))"]),
        ("softmax", "dL/db1", ["(W2.T @ δ2) ⊙ relu′(z1)", "(z1 > 0) * (delta2 @ W2)", "dL/dh1 * h1 / z1"]),
        ("reference", "dL/dW5", ["outer(yhat - y, h4)", "(z5 - y) * h4"]),
        ("reference", "dL/dh1", ["W2.T @ dL/dz2 + dL/dh3"]),
        ("circuit", "dJ/dw", ["(p - 1) * p * (1 - p) * x + 0.2*w", "(p - 1) * σ'(w*x + b) * x + w/5"]),
        ("attention-symbols", "dL/dW_Q", [f"c * X.T @ ({ATTENTION}) @ K"]),
        ("rnn-bptt", "dL/dW1", ["dL/dz1.T @ x"]),
        ("xor", "dL/dW2", ["outer(dL/dz2, h1)"]),
        ("square", "df/dx", ["(A + A.T) @ x", "A @ x + x @ A"]),
        ("mean", "df/dw", ["2/n * X.T @ r", "2 * mean(X.T * r, axis=1)"]),
        ("logs", "df/dA", ["inv(A).T + I"]),
        ("logs", "df/dp", ["1/p"]),
        ("classes", "df/dW", ["outer(p - y, x)"]),
        ("thirds", "df/dx", ["2*x/3"]),
        ("wide", "dL/dW2", ["outer((W3.T @ delta3) * relu'(z2), h1)"]),
    ],
)
def test_any_equivalent_form_is_right(network, gradient, forms):
    assert [judged(network, gradient, text).verdict for text in forms] == ["right"] * len(forms)


@pytest.mark.parametrize(
    ("network", "gradient", "text", "slip", "said"),
    [
        ("least-squares", "df/dw", "2 * X @ (X @ w - y)", "no_transpose", "X.T in place of X"),
        ("reference", "dL/dh2", "W3 @ delta3", "no_transpose", "W3.T in place of W3"),
        ("least-squares", "df/dw", "2 * X.T @ (X.T @ w - y)", None, "one transpose too many"),
        ("word2vec", "dJ/dU", "outer(v, yhat - y)", "transposed_gradient", "the transpose of the gradient"),
        ("word2vec", "dJ/dU", "(yhat - y) @ v", "shape", "a vector of 3 and the right is a vector of 2"),
        ("mean", "df/dw", "2 * r / n", "shape", "a vector of n, but the gradient is a vector of d"),
        ("reference", "dL/dW3", "delta3 * h2", "shape", "write outer(a, b)"),
        ("reference", "dL/dh1", "W2.T @ delta2", "one_path", "comes through h3"),
        ("reference", "dL/dW1", "outer(W2.T @ delta2 * relu'(z1), x)", "one_path", "comes through h3"),
        ("autoencoder", "dL/dW", "outer(h, xhat - x)", "one_path", "A term is lost"),
        ("square", "df/dx", "A @ x", "one_path", "A term is lost"),
        ("circuit", "dJ/dw", "(p - 1) * p * (1 - p) * x", "one_path", "A term is lost"),
        ("reference", "dL/dW1", "outer(dL/dh1, x)", "slope_lost", "slope at z1"),
        ("word2vec", "dJ/dU", "outer(y - yhat, v)", "sign", "sign is reversed"),
        ("least-squares", "df/dw", "X.T @ (X @ w - y)", "factor", "0.5 times"),
        ("mean", "df/dw", "X.T @ r", None, "at some sizes only"),
        ("square", "df/dx", "2 * A @ x", None, "values are not the gradient's"),
        ("reference", "dL/dW1", "0 * W1", None, "values are not the gradient's"),
        ("reference", "dL/dW1", "dL/dW1", None, "uses dL/dW1, which is not known yet"),
        ("reference", "dL/dz1", "dL/db1", None, "not known yet"),
        ("square", "df/dx", "2Ax", None, "could not be read"),
        ("square", "df/dx", "2 * Ax", None, "nothing called Ax"),
        ("square", "df/dx", "x / (x - x)", None, "no value"),
        ("square", "df/dx", "exp(exp(exp(exp(exp(9 + x^2)))))", None, "no value"),
        ("square", "df/dx", "open('ran', 'w')", None, "could not be read"),
        ("square", "df/dx", "x^9^9^9", None, "could not be read"),
        ("square", "df/dx", "x + " * 200 + "x", None, "past the limit"),
        ("square", "df/dx", "relu'(x", None, "never closed"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_wrong_formula_is_told_what_is_the_matter(network, gradient, text, slip, said):
    one = judged(network, gradient, text)
    assert (one.verdict, one.slip and one.slip.name) == ("wrong", slip)
    assert said in sentence(one, "en", templates_in())
    assert sentence(one, "zh", templates_in()).endswith("。")


def test_a_constant_may_be_rounded_but_not_guessed():
    verdicts = [judged("thirds", "df/dx", f"{number} * x").verdict for number in ("0.667", "0.7")]
    assert verdicts == ["rounding", "wrong"]


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_can_ask_for_its_formulas(name):
    config = config_of(name, "steps=1")
    asked = [variable.id for variable in Questions(model_of(config)).chosen("formulas")]
    problem = Problem(config, asked)
    assert all(question in html_of(problem.sheet("zh", 1)) for question in asked)
    assert "Working backwards" in html_of(problem.key("en", 1))
    for subject in problem.formulas.subjects.values():
        assert problem.formulas.judge(subject, Claim("0", None)).verdict == "wrong"


@pytest.fixture
def derive(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in ("softmax", "attention-symbols"):
        (tmp_path / f"{name}.yaml").write_text(example_text(name), encoding="utf-8")
    return lambda *arguments: (main(list(arguments)), *capsys.readouterr())


def test_check_takes_formulas_among_numbers(derive, tmp_path):
    table = 'id,value\ndL/dW2,"outer(yhat - y, h1)"\nz1[1],0.9\ndL/dh1,W2 @ (yhat - y)\n'
    (tmp_path / "mine.csv").write_text(table)
    assert json.loads(derive("check", "softmax.yaml", "mine.csv", "--json")[1]) == [
        {"id": "dL/dW2", "verdict": "right", "slip": None},
        {"id": "z1[1]", "verdict": "right", "slip": None},
        {"id": "dL/dh1", "verdict": "wrong", "slip": "no_transpose"},
    ]
    assert "A transpose is missing" in derive("check", "softmax.yaml", "mine.csv")[1]
    (tmp_path / "mine.csv").write_text("id,value\nL,0.5\n")
    assert "cell A2: this config has no numbers" in derive("check", "attention-symbols.yaml", "mine.csv")[2]


@pytest.mark.parametrize(
    ("config", "options", "answers", "marks"),
    [
        (
            "softmax.yaml",
            ("--ask", "formula:dL/dW2,z1[1],formula:dL/db1", "--marks", "formulas=2", "--as-given"),
            {"z1[1]": "0.9", "formula:dL/dW2": "outer(yhat - y, h1)", "dL/db1": "W2.T @ (yhat - y) <b>"},
            ["3", "5", "right", "right", "wrong"],
        ),
        (
            "attention-symbols.yaml",
            (),
            {"dL/dW_Q": "X @ dL/dQ", "dL/dW_K": "", "dL/dW_V": "X.T @ P.T @ (O - Y)"},
            ["1", "3", "wrong:no_transpose", "blank", "right"],
        ),
    ],
)
def test_formulas_are_set_and_marked(derive, tmp_path, config, options, answers, marks):
    assert derive("exercise", config, *options, "--out", "set", "--format", "html,pdf")[0] == 0
    with (tmp_path / "class.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["student", "variant", *answers], ["S01", 1, *answers.values()]])
    status, _, err = derive("mark", "set", "class.csv", "--format", "html,pdf")
    assert (status, err) == (0, "")
    row = (tmp_path / "output/grades.csv").read_text(encoding="utf-8").splitlines()[1].split(",")
    assert [*row[3:5], *row[-3:]] == marks
    feedback = (tmp_path / "output/feedback/S01.en.html").read_text(encoding="utf-8")
    assert "y) &lt;b&gt;" in feedback or "X.T in place of X" in feedback


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("softmax.yaml", "--ask", "formula:dL/dW2[1,1]"), "is not a whole gradient"),
        (("softmax.yaml", "--ask", "formulas", "--variants", "3"), "there is one variant"),
        (("softmax.yaml", "--ask", "L,formulas", "--format", "moodle"), "numbers only"),
        (("attention-symbols.yaml", "--ask", "Q[1,1]"), "this config has no numbers"),
    ],
)
def test_what_cannot_be_asked_is_refused(derive, arguments, message):
    status, _, err = derive("exercise", *arguments)
    assert (status, message in err) == (2, True), err
