"""Verdicts and slips, on published figures and on simulated classes."""

from collections import Counter
from fractions import Fraction
from functools import cache
from random import Random

import pytest
from gmpy2 import mpq
from students import HABITS, SLIPS, by_hand, examine, honest, judged, slipping
from support import WITH_NUMBERS, config_of

from derive.homework.claims import read_claim
from derive.homework.judge import Judge
from derive.homework.questions import Questions
from derive.homework.spans import hand_arithmetic, span
from derive.homework.variants import VariantMaker, model_of
from derive.values.derivation import Derivation

EVERYTHING = "forward,loss,backward,gradients,update"


@cache
def judge_of(source, *settings):
    return Judge(Derivation(config_of(source, *settings)))


def verdicts(source, answers, *settings):
    judge = judge_of(source, *settings)
    results = judge([(judge.derivation.find(name), read_claim(text)) for name, text in answers.items()])
    return [" ".join(filter(None, (one.verdict, one.slip and one.slip.name))) for one in results]


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ({"dL/dh1[1]": "-0.013", "dL/dW1[1,1]": "-0.013"}, ["wrong skip_lost", "follow_through"]),
        ({"dL/dW1[1,1]": "-0.013", "dL/dh1[1]": "-0.013"}, ["follow_through", "wrong skip_lost"]),
        ({"dL/dW1[1,1]": "-0.013"}, ["wrong skip_lost"]),
        ({"dL/dW3[1,2]": "-0.059"}, ["right"]),
        ({"dL/dW3[1,2]": "-0.059391068"}, ["right"]),
        ({"dL/dW3[1,2]": "-0.05899999999999999"}, ["right"]),  # −0.059, from a program
        ({"dL/dW3[1,2]": "-0.059391068000000005"}, ["right"]),
        ({"dL/dW3[1,2]": "-5.94e-2"}, ["right"]),
        ({"dL/dW3[1,2]": "-0.060"}, ["rounding"]),
        ({"dL/dW3[1,2]": "-0.05957"}, ["rounding"]),  # −0.161 × 0.370, in full
        ({"dL/dW3[1,2]": "-0.200"}, ["wrong"]),
        ({"dL/dW3[1,2]": "-0.1"}, ["wrong"]),
        ({"dL/dW3[1,2]": "0.059"}, ["wrong sign"]),
        ({"yhat[1]": "0.27", "z1[1]": "1/2"}, ["right", "right"]),
        ({"yhat[1]": "0.3"}, ["wrong"]),
        ({"z1[1]": "0.501"}, ["wrong"]),  # There is nothing to round.
        ({"z1[1]": "0.5", "h1[1]": "0.501"}, ["right", "wrong"]),
        ({"z1[1]": "0.4", "h1[1]": "0.4"}, ["wrong bias_lost", "follow_through"]),
        ({"z1[1]": "-0.7", "h1[1]": "0", "dL/dW1[1,1]": "0"}, ["wrong", "follow_through", "wrong"]),
        ({"h3[1]": "0.491"}, ["wrong skip_lost"]),
        ({"L": "0.532"}, ["wrong factor"]),
        ({"b5[1]@1": "-0.073"}, ["wrong sign"]),
        ({"b5[1]@1": "0.730"}, ["wrong factor"]),
        ({"W1[1,1]": "0.7", "z1[1]": "0.7"}, ["wrong", "follow_through"]),
        ({"error[1]": "-0.6", "L": "0.18", "dL/dyhat[1]": "-0.6"}, ["wrong", *["follow_through"] * 2]),
        # Copied out wrongly, while the work on paper went on unharmed.
        ({"z1[1]": "0.7", "h1[1]": "0.07", "z2[1]": "0.84"}, ["wrong", "wrong factor", "follow_through"]),
    ],
)
def test_the_reference_network(answers, expected):
    assert verdicts("reference", answers) == expected


@pytest.mark.parametrize("decimals", [3, 6, 9])
def test_mazurs_published_loss_used_the_new_weights(decimals):
    published = {"W1[1,1]@1": "0.149780716", "W2[1,1]@1": "0.35891648", "L@1": "0.291027924"}
    setting = f"decimals={decimals}"
    assert verdicts("mazur", published, setting) == ["right", "right", "wrong updated_weights"]
    assert verdicts("mazur", {"L@1": "0.291027924"}, setting) == ["wrong updated_weights"]


def test_a_long_figure_is_not_blamed_on_a_slip_that_fits_by_chance():
    judge = judge_of("reference")
    loss = judge.derivation.ids["L@1"]
    results = (judge.slipped(slip).result(loss) for slip in judge.slips.all)
    close = [r.exact for r in results if r and 2e-5 < abs(r.exact - judge.derivation[loss]) < 4e-4]
    assert close
    assert {verdicts("reference", {"L@1": f"{float(value):.7f}"})[0] for value in close} == {"rounding"}


def test_a_tiny_value_is_judged_by_its_first_digits():
    tiny = ("vanishing", {"dL/dW1[1,1]": "0"}, "decimals=2")
    true = float(judge_of("vanishing").derivation[judge_of("vanishing").derivation.ids["dL/dW1[1,1]"]])
    assert verdicts(*tiny) == ["right"]
    assert verdicts("vanishing", {"dL/dW1[1,1]": f"{true:.2e}"}) == ["right"]
    assert verdicts("vanishing", {"dL/dW1[1,1]": f"{true / 10:.2e}"})[0].startswith("wrong")


def test_values_after_many_steps_are_judged():
    runs = [judge_of("adam", f"rounding={policy}").derivation for policy in ("exact", "stepwise")]
    exact, stepwise = (f"{float(run[run.ids['W2[1,1]@30']]):.3f}" for run in runs)
    found = [verdicts("adam", {"W2[1,1]@30": text}) for text in (exact, stepwise, "5")]
    assert found == [["right"], ["rounding"], ["wrong"]]


def test_with_stepwise_rounding_both_the_printed_and_the_true_value_are_right():
    for text in ("-0.059", "-0.060"):
        assert verdicts("reference", {"dL/dW3[1,2]": text}, "rounding=stepwise") == ["right"]


def test_answers_that_cannot_be_worked_on_from_are_just_wrong():
    for name, text in (("yhat[2]", "-1"), ("yhat[2]", "0"), ("z2[1]", "1e99"), ("z2[1]", "-99999")):
        assert verdicts("softmax", {name: text, "L": "7.777"}) == ["wrong", "wrong"]


def test_a_slope_may_be_lost_behind_a_unit_that_is_off():
    assert verdicts("reference", {"dL/dz3[2]": "-0.015"}, "W3[2,1]=-0.5") == ["wrong slope_lost"]


def test_a_batch_may_be_summed_in_place_of_averaged():
    summed = judge_of("xor", "steps=1", "reduction=sum").derivation
    answers = {name: f"{float(summed[summed.ids[name]]):.3f}" for name in ("L", "dL/dW2[1,1]")}
    assert verdicts("xor", answers, "steps=1") == ["wrong factor"] * 2


def true_values(source, *settings):
    derivation = judge_of(source, *settings).derivation
    return {name: float(derivation[variable]) for name, variable in derivation.ids.items()}


def test_slips_carry_over_to_other_kinds_of_network():
    def verdict(example, name, value):
        return verdicts(example, {name: f"{value:.3f}"})[0]

    v = true_values("rnn-bptt")
    by_row = v["dL/dz1[3,1]"] * v["U1[1,1]"] + v["dL/dz1[3,2]"] * v["U1[1,2]"]
    assert verdict("rnn-bptt", "dL/dh1[2,1]", by_row) == "wrong no_transpose"
    assert verdict("rnn-bptt", "dL/dW1[1,1]", v["dL/dz1[3,1]"] * v["x[3,1]"]) == "wrong one_path"
    v = true_values("circuit")
    assert verdict("circuit", "dJ/dw", v["dJ/dz"] * v["x"]) == "wrong one_path"
    assert verdict("circuit", "dJ/dz", v["dJ/dp"]) == "wrong slope_lost"
    assert verdict("circuit", "z", v["w"] * v["x"]) == "wrong bias_lost"
    v = true_values("transformer")
    assert verdict("transformer", "h1[1,1]", v["h1[1,1]"] - v["x[1,1]"]) == "wrong skip_lost"
    # A kernel is square, but is no matrix to transpose.
    assert "no_transpose" not in {slip.name for slip in judge_of("conv").slips.all}


def test_a_hidden_slip_is_placed_and_costs_once():
    judge = judge_of("reference")
    asked = Questions(judge.derivation).chosen("gradients")
    wrong = [
        one for one in judged(judge, slipping(judge.derivation, asked, "skip_lost", None, True)) if one.slip
    ]
    assert [(one.origin.id, one.repeated) for one in wrong[:2]] == [("dL/dh1", False), ("dL/dh1", True)]


@pytest.mark.parametrize(
    "number", ["0.16046", "-0.1605", "0.0004", "0.00016", "-0.000004", "2.5", "12345678"]
)
def test_a_span_holds_every_finer_rounding(number):
    allowed = hand_arithmetic(3, True, True).rounded(span(mpq(number)))
    for places in range(3, 9):
        assert allowed.low <= mpq(round(Fraction(number), places)) <= allowed.high


@pytest.mark.parametrize("example", WITH_NUMBERS)
def test_no_honest_student_is_marked_wrong(example):
    judge = Judge(model_of(config_of(example)))
    asked = Questions(judge.derivation).chosen(EVERYTHING + ",after")
    for habit in HABITS:
        for some in (asked, asked[::5]):
            results = judged(judge, honest(judge.derivation, some, habit, Random(1)))
            assert [
                (habit, one.variable.id) for one in results if one.verdict not in ("right", "rounding")
            ] == []


@pytest.mark.parametrize("example", WITH_NUMBERS)
def test_rounding_never_excuses_much(example):
    judge = Judge(model_of(config_of(example)))
    for variable in Questions(judge.derivation).chosen(EVERYTHING + ",after"):
        allowed = judge.allowed(variable)
        assert allowed.high - allowed.low < 100 * judge.unit, variable.id


def test_the_simulated_student_can_backpropagate():
    derivation = judge_of("reference").derivation
    values = by_hand(derivation.config)
    known = {name: float(derivation[derivation.ids[name]]) for name in values if name in derivation.ids}
    assert len(known) > 90
    assert known == pytest.approx({name: values[name] for name in known})
    assert all(by_hand(config_of("reference", "W3[2,1]=-0.5"), slip) != values for slip in SLIPS)


@pytest.mark.parametrize("ask", [EVERYTHING, "gradients"])
def test_a_small_class(ask):
    counts = Counter()
    for example in ("reference", "mazur", "han-kamber"):
        model = model_of(config_of(example))
        asked = Questions(model).chosen(ask)
        for index in range(2):
            variant = VariantMaker(model, asked, seed=7).draw(index)
            counts += examine(Judge(Derivation(config_of(variant.text))), asked, index)
    assert counts["honest"] == 6 * len(HABITS)
    assert counts["honest marked wrong"] == 0
    assert counts["named"] >= 0.95 * counts["planted"] > 30
    assert counts["random credited"] <= 0.02 * counts["random"]
