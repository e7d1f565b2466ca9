"""The examiner's rule, slips named on evidence, bad habits, and what the class summary counts."""

import csv
import re
from collections import Counter
from functools import cache
from random import Random

import pytest
from habits import BAD_HABITS, is_taught, with_habit, worked_with
from students import examine_habit, examine_idle, examine_miscalculation, honest, judged, score, slipping
from support import WITH_NUMBERS, config_of, run

from derive.homework.fairness import Fairness
from derive.homework.judge import Judge
from derive.homework.pages import words
from derive.homework.questions import Questions
from derive.homework.slips import NAMES
from derive.homework.variants import model_of
from derive.values.derivation import Derivation

EVERYTHING = "forward,loss,backward,gradients,update"
SIGMOIDS = """
input: [0.6, 0.2]
target: [0.1, 0.9]
lr: 1
layers:
  - {weights: [[0.3, 0.7], [-0.8, 0.4]], activation: sigmoid}
  - {weights: [[0.9, -0.6], [0.2, 0.5]], activation: sigmoid}
"""


@cache
def exam(source, ask=EVERYTHING, *settings):
    judge = Judge(model_of(config_of(source, *settings)))
    return judge, Questions(judge.derivation).chosen(ask)


def marked(source, answers, *settings):
    judge, _ = exam(source, EVERYTHING, *settings)
    return judged(judge, {judge.derivation.find(name): text for name, text in answers.items()})


def outcomes(results):
    return ["no work" if one.no_work else one.slip.name if one.slip else one.verdict for one in results]


# Follow-through


@pytest.mark.parametrize("example", [name for name in WITH_NUMBERS if name != "transformer"])
def test_idle_papers_earn_little_and_are_told_of_no_slip(example):
    counts = examine_idle(*exam(example), seed=1)
    assert (counts["idle"], counts["idle overpaid"], counts["idle named"]) == (19, 0, 0)


def test_zeros_with_the_old_weights_earn_nothing_and_are_told_of_the_weights():
    judge, asked = exam("reference")
    givens = judge.derivation.givens
    results = judged(judge, {v: f"{float(givens.get(v.after(-1), 0)):g}" for v in asked})
    assert score(results) == sum(one.verdict == "right" for one in results) < 5
    assert {one.slip.name for one in results if one.slip} == {"not_updated"}


def test_few_places_do_not_excuse_a_backward_pass_of_zeros():
    judge, asked = exam("reference")
    derivation, forward = judge.derivation, exam("reference", "forward,loss")[1]
    idle = {v: f"{float(derivation.givens.get(v.after(-1), 0)):g}" for v in asked}
    results = judged(judge, idle | {v: f"{float(derivation[v]):.1f}" for v in forward})
    assert score(results) <= len(forward) + len(asked) / 10


def test_a_wrong_zero_earns_nothing_where_it_leaves_nothing_to_work_out():
    answers = {"dL/dz5[1]": "0", "dL/dW5[1,1]": "0", "W5[1,1]@1": "0.4"}
    assert outcomes(marked("reference", answers)) == ["wrong", "no work", "no work"]


def test_a_gradient_that_only_rounds_to_zero_follows_through():
    answers = {"dL/dh4[1]": "0.001", "dL/dW4[1,2]": "0.000", "W4[1,2]@1": "-0.200"}
    assert outcomes(marked("reference", answers, "x[2]=0.1", "b3[2]=-0.1"))[1:] == ["follow_through"] * 2


@pytest.mark.parametrize("example", ["reference", "conv", "rnn-bptt", "softmax", "xor", "weight-decay"])
def test_one_miscalculation_loses_one_mark(example):
    counts = sum((examine_miscalculation(*exam(example), seed) for seed in range(8)), Counter())
    assert counts["lost more than one"] == 0
    assert counts["made trivial"] <= 2 < counts["miscalculated"]


def test_a_loss_follows_through_whatever_is_written_for_the_other_classes():
    answers = {"yhat[1]": "-0.231", "yhat[2]": "0.731", "L": "0.313"}
    assert outcomes(marked("softmax", answers))[2] == "follow_through"


def test_the_old_weight_plus_a_change_follows_through():
    assert outcomes(marked("reference", {"change:W5[1,1]": "0.217", "W5[1,1]@1": "0.617"})) == [
        "wrong",
        "follow_through",
    ]
    uphill = {"dL/dW5[1,1]": "-0.520", "change:W5[1,1]": "-0.052", "W5[1,1]@1": "0.348"}
    assert outcomes(marked("reference", uphill))[1:] == ["sign", "follow_through"]


# Rounding


def test_what_rounding_leaves_loose_is_neither_asked_nor_credited():
    judge, asked = exam("transformer", EVERYTHING, "W5[1]=3")
    loose = [v for v in asked if judge.is_loose(v)]
    faults = "\n".join(Fairness(judge.derivation, asked).in_marking(judge))
    assert loose
    for variable in loose:
        assert f"can move {variable.id} too far" in faults
    reach = max((judge.reachable(v) for v in loose), key=lambda one: one.high - one.exact)
    variable = next(v for v in loose if judge.reachable(v) is reach)
    assert judged(judge, {variable: f"{float(reach.high) - 0.001:.3f}"})[0].verdict == "wrong"


# Slips


def test_one_digit_is_no_evidence():
    judge, _ = exam(SIGMOIDS, EVERYTHING, "decimals=2")
    small = [v for v in judge.derivation.network.parameters if v.layer == 1]
    gradients = {v: judge.derivation[v] for v in map(judge.derivation.network.gradient, small)}
    results = judged(judge, {v: f"{-float(g):.2f}" for v, g in gradients.items() if abs(g) < 0.015})
    assert "wrong" in outcomes(results)
    assert not any(one.slip for one in results)


def test_a_slip_is_not_named_in_a_line_that_a_right_answer_rests_on():
    judge, asked = exam("reference", "gradients")
    first, second = (judge.derivation.find(f"dL/dW1[1,{j}]") for j in (1, 2))
    slipped = slipping(judge.derivation, asked, "skip_lost", None, False)
    right = honest(judge.derivation, asked, "every digit", Random(0))
    assert outcomes(judged(judge, {first: slipped[first]})) == ["skip_lost"]
    assert outcomes(judged(judge, {first: slipped[first], second: right[second]})) == ["wrong", "right"]


TAUGHT = [name for name in WITH_NUMBERS if is_taught(config_of(name))]


@pytest.mark.parametrize("example", TAUGHT)
def test_the_student_with_no_bad_habit_is_right(example):
    judge, asked = exam(example, EVERYTHING + ",after")
    values, names = worked_with(judge.derivation.config), judge.derivation.network.names
    for variable in asked:
        own = next(values[name.id] for name in names(variable) if name.id in values)
        assert own == pytest.approx(float(judge.derivation[variable]), abs=1e-9), variable.id


HABITS_SHOW_IN = {
    "one place fewer": ["reference", "mazur"],
    "half dropped": ["reference", "circuit", "weight-decay"],
    "gradient transposed": ["reference", "rnn-bptt"],
    "weights transposed": ["mazur", "rnn-bptt"],
    "weights transposed forward only": ["mazur"],
    "z(1 - z)": ["han-kamber", "rnn-bptt"],
    "slope at the output": ["mazur", "own-formulas"],
    "no exp": ["softmax"],
    "base 10": ["softmax", "xor", "own-formulas"],
    "n - 1": ["transformer"],
    "kernel flipped": ["conv"],
    "every cell": ["conv"],
    "not updated": ["reference", "adam"],
}


@pytest.mark.parametrize(("habit", "example"), [(h, name) for h in BAD_HABITS for name in HABITS_SHOW_IN[h]])
def test_a_habit_is_named_and_costs_once(habit, example):
    # Without exp, only positive scores give a loss.
    settings = ["b2[2]=0.9", "b2[3]=0.4"] * (habit == "no exp")
    counts = examine_habit(*exam(example, EVERYTHING, *settings), habit)
    assert (counts["habit named"], counts["habit cost as due"]) == (1, 1)


@pytest.mark.parametrize("habit", ["one place fewer", "half dropped", "gradient transposed", "z(1 - z)"])
def test_a_habit_costs_once_in_working_that_is_not_shown(habit):
    judge, asked = exam("mazur", "loss,gradients")
    results = judged(judge, with_habit(judge.derivation, asked, habit))
    assert score(results) == len(asked) - 1
    assert {one.slip.name for one in results if one.slip} == {BAD_HABITS[habit]}


def test_weights_left_unchanged_earn_nothing():
    judge, asked = exam("mazur")
    assert score(judged(judge, with_habit(judge.derivation, asked, "not updated"))) == len(asked) - 8


@pytest.mark.parametrize("language", ["en", "zh"])
def test_each_slip_has_its_words(language):
    say = words(language)
    assert set(say.slip_names) == set(say.slip_advice) == set(NAMES)


# A class


@pytest.fixture(scope="module")
def a_class(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    (folder / "net.yaml").write_text(SIGMOIDS, encoding="utf-8")
    assert (
        run(folder, "exercise", "net.yaml", "--variants", 3, "--format", "json", "--out", "set").returncode
        == 0
    )
    first, second = (
        Derivation(config_of((folder / f"set/variant-0{n}.yaml").read_text(encoding="utf-8"))) for n in (1, 2)
    )
    asked = Questions(first).chosen(EVERYTHING)
    loss = first.ids["L"]
    right = with_habit(first, asked, None)
    papers = {
        "copier": with_habit(second, asked, None),
        "copier of a slip": with_habit(second, asked, "z(1 - z)"),
        "halves": with_habit(first, asked, "half dropped"),
        "miscounts": right | {loss: "7.311"},
        "miscounts too": right | {loss: "5.919"},
        "skips": right | {loss: "", asked[-1]: ""},
    }
    with (folder / "class.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["student", "variant", *(v.id for v in asked)])
        table.writerows([name, 1, *paper.values()] for name, paper in papers.items())
    done = run(folder, "mark", "set", "class.csv", "--lang", "en,zh")
    assert done.returncode == 0, done.stderr
    return folder / "output", done.stdout


def text_of(path):
    body = path.read_text(encoding="utf-8").partition("<body")[2]
    return " ".join(re.sub(r"<math.*?</math>|<[^>]*>", " ", body).split())


def test_a_paper_that_fits_another_variant_is_pointed_out_and_does_not_follow_through(a_class):
    out, printed = a_class
    assert re.findall(r"'(.*)' fit variant 2, not variant 1", printed) == ["copier", "copier of a slip"]
    assert "copier fit variant 2, not variant 1" in text_of(out / "summary.en.html")
    assert "与第 2 卷相符" in text_of(out / "summary.zh.html")
    assert "fit another variant" in text_of(out / "feedback/copier.en.html")
    with (out / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        copier = next(csv.DictReader(file))
    assert (copier["follow_through"], copier["repeated"], copier["slips"]) == ("0", "0", "")


def test_the_summary_counts_a_slip_apart_from_the_wrong_answers_and_counts_blanks(a_class):
    summary = text_of(a_class[0] / "summary.en.html")
    assert "1 student left 2 answers blank." in summary
    assert "Wrong factor (1) 5 1" in summary
