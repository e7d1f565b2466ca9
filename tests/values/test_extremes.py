"""Extreme numbers and formulas give true values, or a refusal that states the limit."""

import mpmath
import pytest
from support import config_of, handbook_of, json_of, need_module, refusal_of

from derive.formats.torch import export
from derive.refusal import Refusal


def unit(z, activation, target=0, **keys):
    return {"input": 1, "target": target, "layers": [{"weights": z, "activation": activation}], **keys}


def graph(formula, **variables):
    return {"variables": variables or {"w": 0.7}, "formulas": {"L": formula}}


def assert_close(entry, expected):
    assert entry["exact"] is None
    assert abs(mpmath.mpf(entry["value"]) / expected - 1) < 1e-9


@pytest.mark.parametrize(
    ("z", "activation", "slope"),
    [
        (24700, "sigmoid", mpmath.exp(-24700)),
        (-24700, "sigmoid", mpmath.exp(-24700)),
        (12000, "tanh", 4 * mpmath.exp(-24000)),
        (-180, "gelu", mpmath.ncdf(-180) - 180 * mpmath.npdf(-180)),
        (-7, "gelu", mpmath.ncdf(-7) - 7 * mpmath.npdf(-7)),
    ],
)
def test_a_saturated_slope_and_its_update_are_not_zero(z, activation, slope):
    values = json_of(unit(z, activation, 0.5))["values"]
    assert_close(values["dyhat[1]/dz1[1]"], slope)
    assert_close(values["change:W1[1,1]"], -(mpmath.mpf(values["yhat[1]"]["value"]) - 0.5) * slope / 10)


def test_a_vanishing_update_is_not_zero():
    layers = [{"weights": 0.01, "activation": "sigmoid"}] * 40
    values = json_of({"input": 1, "target": 1, "layers": layers})["values"]
    assert_close(values["change:W1[1,1]"], -mpmath.mpf(values["dL/dW1[1,1]"]["value"]) / 10)


def test_a_small_term_is_not_lost_inside_a_formula():
    assert_close(json_of(graph("exp(w) - 1", w="1e-90"))["values"]["L"], mpmath.mpf("1e-90"))
    assert_close(json_of(graph("log(exp(w))", w="1e-75"))["values"]["L"], mpmath.mpf("1e-75"))


@pytest.mark.parametrize(
    ("config", "limit"),
    [
        (unit(300_000, "sigmoid"), "100,000 digits"),
        (unit(1000, "gelu"), "100,000 digits"),
        (unit(24_700, "sigmoid", steps=1000), "10,000 digits"),
        (unit([[24_700]] * 100, "sigmoid", [0] * 100), "10,000 digits"),
    ],
)
def test_more_digits_than_can_be_afforded_are_refused(config, limit):
    assert f"limit of {limit}" in refusal_of(config)


CHAIN = {"f0": "w"} | {f"f{i}": f"tanh(f{i - 1}*w) + sin(f{i - 1})" for i in range(1, 200)}
HEAVY = {f"f{i}": "gelu(gelu(gelu(gelu(w))))" for i in range(200)}
WIDE = {
    "input": 1,
    "loss": "output",
    "layers": [{"units": 1000, "activation": HEAVY["f0"].replace("w", "z")}],
}


@pytest.mark.parametrize(
    ("config", "limit"),
    [
        (graph("gelu(" * 8 + "w" + ")" * 8), "6,000"),
        (graph("silu(" * 12 + "w" + ")" * 12), "6,000"),
        (graph("gelu(" * 6 + "a*b*c*d*f" + ")" * 6, a=1, b=1, c=1, d=1, f=1), "6,000"),
        (graph("w") | {"formulas": HEAVY}, "20,000"),
        (graph("w") | {"formulas": CHAIN, "steps": 100_000}, "5,000,000"),
        (WIDE | {"steps": 1000}, "20,000,000"),
    ],
)
def test_too_much_work_is_refused_before_any_is_done(config, limit):
    with pytest.raises(Refusal, match=f"limit of {limit}"):
        config_of(config)


def test_what_is_within_the_limits_is_read():
    assert config_of(graph("gelu(" * 7 + "w" + ")" * 7)).formulas
    assert config_of(graph("(sigmoid(w*x + b) - 1)^2/2", w=1, x=1, b=1) | {"steps": 40_000}).formulas


def script_of(config):
    return next(export(handbook_of(config), "net", ["en"]))[1].decode()


@pytest.mark.parametrize(
    "config",
    [
        graph("print^2 + sum*len + None", print=1, sum=2, len=3, **{"None": 4}),
        graph("1e30*w + w/1e25 + max(w, 1e20) + 1.5e-30"),
        unit("1e100", "identity", "-1e100"),
        unit(24700, "sigmoid"),
    ],
)
def test_the_script_takes_any_name_and_any_number_that_pytorch_holds(config, capsys):
    need_module("torch")
    exec(script_of(config), {})
    assert "agrees" in capsys.readouterr().out


def test_no_script_is_written_for_numbers_that_pytorch_cannot_hold():
    with pytest.raises(Refusal, match=r"L is 5.00e399, but PyTorch's numbers end"):
        script_of(unit("1e100", "identity") | {"input": "1e100"})
