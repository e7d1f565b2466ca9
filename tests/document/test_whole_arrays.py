"""A whole array is an id wherever a formula or a matrix can be shown."""

import re
import subprocess
from collections import Counter

import numpy as np
import pdfplumber
import pytest
from support import EXAMPLES, handbook_of, json_of, need_program, page_of, run, text_of

import derive
from derive.formats import files
from derive.formats.terminal import array_explained
from derive.maths.tex import tex
from derive.working.whole import Whole

NORM = {
    "variables": {"W": [[0.1, 0.5], [-0.3, 0.8]], "x": [0.2, 0.4]},
    "formulas": {"q": "W @ x", "f": "sum(q^2)"},
}


def test_explain_works_a_matrix(tmp_path):
    (tmp_path / "net.yaml").write_text(derive.from_lists(**NORM).yaml, encoding="utf-8")
    said = run(tmp_path, "explain", "net.yaml", "∂f/∂W").stdout
    assert said.startswith(
        "df/dW is a matrix of shape 2 × 2.\n"
        "  df/dW = (df/dq) x^T\n"
        "        = [0.440; 0.520] [0.2, 0.4]\n"
        "        = [0.088  0.176]\n"
        "          [0.104  0.208]\n"
    )
    assert "df/dW = 2 q x^T" in said


@pytest.mark.parametrize(
    ("name", "value"), [("q[1]", 0.22), ("df/dW[1,2]", 0.176), ("W[1,2]@1", 0.4824), ("df/dx[2]", 0.636)]
)
def test_an_entry_is_explained_by_its_id(name, value):
    quantity = derive.from_lists(**NORM)[name]
    assert quantity.value == pytest.approx(value)
    assert quantity.explain().startswith(f"Working\n  {name} = ")


def test_python_gives_an_arrays_numbers_at_any_step():
    step = derive.from_lists(**NORM)
    w, x = (np.array(values) for values in NORM["variables"].values())
    for count in range(4):
        by_w, by_x = 2 * np.outer(w @ x, x), 2 * w.T @ w @ x
        for name, expected in (("W", w), ("q", w @ x), ("df/dW", by_w)):
            assert step[f"{name}@{count}"].shape == expected.shape
            assert np.allclose(step[f"{name}@{count}"].tolist(), expected)
        w, x = w - 0.1 * by_w, x - 0.1 * by_x
    assert step["W@3"].working.startswith("W@3 = W@2 - lr ⋅ (df/dW@2)")
    assert [operand.id for operand in step["df/dW"].operands] == ["df/dq", "x"]
    assert [row[0].id for row in step.table("x").rows] == ["x[1]", "x[2]"]
    with pytest.raises(derive.Refusal, match=r"Use tolist\(\), or ask for an entry, such as q\[1\]"):
        float(step["q"])


def test_a_number_and_an_array_may_differ_only_in_case():
    step = derive.from_lists(variables={"W": [1, 2], "w": 3, "V": [4, 5]}, formulas={"f": "w * dot(W, V)"})
    assert [step[name].tolist() for name in ("W", "w", "v", "df/dW", "df/dw")] == [
        [1, 2],
        3,
        [4, 5],
        [12, 15],
        14,
    ]


def test_a_part_of_a_longer_array_is_not_said_to_equal_it():
    step = derive.from_lists(
        variables={"a": [1, 2], "b": [3]}, formulas={"c": "concat(a, b)", "f": "norm(c)"}
    )
    assert "df/dc" not in step["df/da@2"].working


def test_a_masked_entry_is_none():
    step = derive.example("attention", **{"layers.1.causal": True})
    assert step["score1"].tolist()[0][1] is None
    assert "-∞" in step["score1"].working


@pytest.mark.parametrize("example", [name for name in EXAMPLES if name != "vanishing"])
def test_every_array_can_be_shown_and_names_only_ids(example):
    working = handbook_of(example, "steps=1").working
    known = working.wholes.ids.keys() | working.derivation.ids.keys()
    for variable in working.wholes.entries:
        if variable.sample <= 1:
            whole = Whole(working, variable)
            assert array_explained(whole, "zh").startswith(variable.id)
            assert {operand.id for operand in whole.operands} <= known
            assert all(tex(line.symbol) for line in whole.lines)


def test_the_json_keeps_arrays_apart_from_what_earlier_readers_read():
    record = json_of("reference")
    assert all(line["id"] in record["values"] for line in record["lines"])
    assert record["arrays"]["dL/dW3"]["formulas"] == ["dL/dW3 = (dL/dz3) h2^T"]
    assert record["arrays"]["dL/dW3"]["shape"] == record["arrays"]["W3"]["shape"]
    assert record["arrays"]["yhat"] == record["arrays"]["z5"]


@pytest.mark.parametrize(("example", "subject"), [("reference", "dL/dW3"), ("word2vec", "dJ/dU")])
def test_a_note_follows_its_matrix(example, subject):
    text = text_of(example, f"notes={{{subject}: Mine., {subject[4:]}: Given.}}")
    assert text.count("Mine.") == text.count("Given.") == 1
    assert text.index("Mine.") < text.rindex("The gradients at a glance")


@pytest.mark.parametrize("example", ["reference", "conv", "xor", "word2vec"])
def test_no_two_lines_share_an_anchor(example):
    anchors = Counter(re.findall(r'<p id="([^"]*)"', page_of(example, "steps=1")))
    assert set(anchors.values()) == {1}
    assert anchors.keys() & handbook_of(example, "steps=1").working.wholes.ids.keys()


def test_an_entry_with_no_line_leads_to_its_arrays():
    assert 'data-of="dJ/dz[3]" href="#dJ/dz"' in page_of("word2vec")


def typeset(folder, example, body):
    for name, content in files(handbook_of(example), "net", ["tex"], ["en"]):
        (folder / name).write_bytes(content)
    source = rf"\documentclass{{article}}\input{{net.en.macros.tex}}\begin{{document}}{body}\end{{document}}"
    (folder / "talk.tex").write_text(source, encoding="utf-8")
    command = [need_program("pdflatex"), "-interaction=nonstopmode", "talk.tex"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=120)


def test_latex_takes_a_whole_matrix(tmp_path):
    assert not typeset(tmp_path, "word2vec", r"\val{U} \worked{dJ/dU} \worked{U@1}").returncode
    with pdfplumber.open(tmp_path / "talk.pdf") as pdf:
        text = pdf.pages[0].extract_text()
    assert all(number in text for number in ("0.900", "0.284", "0.432", "0.358"))


def test_latex_works_a_formula_in_symbols_and_has_no_value_for_it(tmp_path):
    done = typeset(tmp_path, "attention-symbols", r"\worked{dL/dS} \worked{L} \val{L} \worked{X}")
    errors = re.findall(r"^! Package derive Error: '(.*?)' has no (\w+)", done.stdout, re.MULTILINE)
    assert errors == [("L", "value"), ("X", "line")]
    assert done.stdout.count("\n! ") == 2


@pytest.mark.parametrize("language", ["en", "zh"])
def test_channels_and_long_rows_are_explained(language):
    variables = {"T": [[[1, 2]], [[3, 4]]], "x": list(range(20))}
    step = derive.from_lists(variables=variables, formulas={"f": "sum(T^2) + sum(x)"}, language=language)
    assert "2 × 1 × 2" in step["df/dT"].explain()
    assert "df/dT[2,:,:] = [6.000  8.000]" in step["df/dT"].explain()
    assert "T[2,:,:]@1 = " in step["T@1"].working
    assert step["x"].working.endswith("[11]\n    [ …]")


def test_check_takes_entries(tmp_path):
    (tmp_path / "net.yaml").write_text(derive.from_lists(**NORM).yaml, encoding="utf-8")
    answers = 'id,value\nq[1],0.22\n"df/dW[1,2]",0.176\n"W[1,2]@1",0.482\n'
    (tmp_path / "mine.csv").write_text(answers, encoding="utf-8")
    done = run(tmp_path, "check", "net.yaml", "mine.csv")
    assert "3 right" in done.stdout, done.stdout + done.stderr


def test_the_gradient_by_an_unused_array_is_plainly_0():
    step = derive.from_lists(variables={"u": [1, 2], "x": [3, 4]}, formulas={"f": "sum(x)"})
    assert step["df/du"].working.split() == ["df/du", "=", "0", "=", "[0.000]", "[0.000]"]
    assert r"= \boldsymbol{0} =" in step["df/du"].latex
