import networks
import pytest
from oracle import by_pytorch
from support import config_of, floats_of, handbook_of, json_of, refusal_of

from derive.commands import main
from derive.equations import form
from derive.values.derivation import Derivation
from derive.values.verify import WrongGradient


@pytest.mark.parametrize(
    "config",
    [*map(networks.plain, range(25)), *map(networks.mixed, range(80)), *networks.beyond_dense(40)],
    ids=lambda _: "",
)
def test_random_network_matches_pytorch(config):
    expected, found = by_pytorch(config), floats_of(config)
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-8, abs=1e-11)


def unit(x, weight=1, **more):
    layer = {key: more.pop(key) for key in ("activation", "bias") if key in more}
    return {"input": x, "target": 0, "layers": [{"weights": weight, **layer}]} | more


def test_decimals_are_exact():
    assert json_of(unit([0.1, 0.2, -0.3], [1, 1, 1]))["values"]["z1[1]"]["exact"] == "0"


@pytest.mark.parametrize(
    ("x", "shown"),
    [
        ("0.0125", "0.013"),
        ("-0.0125", "-0.013"),
        ("0.0005", "0.001"),
        ("-0.0000123", "-1.23e-5"),
        ("0.00049999", "4.9999e-4"),
        ("12345678", "1.23e7"),
        ("-0", "0.000"),
    ],
)
def test_results_round_half_away_and_never_to_a_false_zero(x, shown):
    assert json_of(unit(x))["values"]["z1[1]"]["shown"] == shown


def test_what_cancels_to_noise_is_zero():
    layers = [{"weights": [[1], [-1]], "activation": "sigmoid"}, {"weights": [1, 1], "bias": -1}]
    assert floats_of({"input": 0.3, "target": 1, "layers": layers})["yhat[1]"] == 0


def test_saturated_slope_keeps_its_digits():
    found = floats_of(unit(40, activation="sigmoid"))
    assert found["dL/dz1[1]"] == pytest.approx(4.248354255291589e-18, rel=1e-14)


@pytest.mark.parametrize("logit", [1000, -1000])
def test_huge_logits_give_finite_values(logit):
    sigmoid = floats_of(unit(logit, activation="sigmoid", loss="bce", target=int(logit < 0), lr=1e-9))
    assert (sigmoid["L"], sigmoid["dL/dz1[1]"]) == (1000, logit / 1000)
    target = [0, 1] if logit > 0 else [1, 0]
    softmax = floats_of(unit(logit, [[1], [-1]], activation="softmax", loss="cross_entropy", target=target))
    assert (softmax["L"], softmax["dL/dz1[1]"], softmax["dL/dz1[2]"]) == (2000, logit / 1000, -logit / 1000)


def test_stepwise_carries_the_printed_value():
    values = json_of("han-kamber", "rounding=stepwise", "decimals=3")["values"]
    assert [values[name]["value"] for name in ("h1[1]", "h1[2]", "z2[1]")] == ["0.332", "0.525", "-0.105"]


def test_a_value_out_of_reach_is_refused_by_name():
    assert "yhat[1] can't be computed" in refusal_of(unit("1e9", activation="sigmoid"))


def test_a_diverging_run_stops():
    training = handbook_of(unit(10, lr=1, steps=5000)).derivation.training
    assert training.diverged
    assert training.steps < 100


def test_seeded_weights_are_short_and_repeatable():
    def drawn(seed):
        return config_of({"input": [1, 2], "target": [0] * 3, "seed": seed, "layers": [{"units": 3}]}).layers

    assert drawn(1) == drawn(1) != drawn(2)
    assert all(weight and (10 * weight).denominator == 1 for row in drawn(1)[0].weights for weight in row)


@pytest.fixture
def planted(monkeypatch):
    """Every weighted sum takes its second input's derivative from its first."""
    true = form.Form.local
    monkeypatch.setattr(form.Form, "local", lambda f, i: true(f, 0 if i == 2 and f.size > 3 else i))


LARGE = {"input": [0.5, 1], "target": 1, "layers": [{"units": 30, "activation": "tanh"}, {"units": 1}]}


@pytest.mark.parametrize("source", ["reference", LARGE], ids=["each parameter", "directions"])
def test_a_planted_wrong_gradient_is_caught(planted, source):
    with pytest.raises(WrongGradient):
        Derivation(config_of(source))


def test_a_wrong_gradient_fails_the_build(planted, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["init"]) == 0
    assert main(["build", "--format", "html,json"]) == 1
    assert "gradient check failed" in capsys.readouterr().err
    assert not (tmp_path / "output").exists()


def test_small_networks_check_each_parameter_and_large_ones_directions():
    assert len(handbook_of("reference").derivation.check.comparisons) == 27
    assert handbook_of(LARGE).derivation.check.by_direction


def test_a_kink_is_reported_and_not_failed():
    kinks = handbook_of("reference", "b3[2]=0.082").derivation.check.kinks
    assert "b3[2]" in [kink.parameter.id for kink in kinks]


@pytest.mark.parametrize(
    "config", [*map(networks.mixed, range(10)), *networks.beyond_dense(20)], ids=lambda _: ""
)
def test_no_two_quantities_share_an_id(config):
    derivation = handbook_of(config).derivation
    names = [name.id for variable in derivation.values for name in derivation.network.names(variable)]
    assert len(names) == len(set(names))


@pytest.mark.parametrize("formula", ["-log(x)", "1/x", "-sqrt(x)"])
def test_tiny_numbers_pass_the_gradient_check(formula):
    config = {"variables": {"x": "1e-45"}, "formulas": {"f": formula}}
    assert handbook_of(config).derivation.check.power == 400


def test_a_step_from_a_huge_logit_to_a_far_larger_one():
    found = json_of(unit(-1000, activation="sigmoid", loss="bce", target=1))["values"]
    assert (found["L"]["shown"], found["z1[1]@1"]["shown"]) == ("1000.000", "99000.000")
    assert found["L@1"]["shown"].endswith("e-42996")
