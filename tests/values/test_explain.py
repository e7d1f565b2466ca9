import re
from fractions import Fraction
from itertools import pairwise
from math import prod
from random import Random

import networks
import pytest
from pocket import calculate, rounds_to
from support import EXAMPLES, REFERENCE, config_of, handbook_of, run
from sympy import sqrt

from derive.equations.equation import Equation
from derive.equations.form import Form
from derive.equations.variable import LOSS, Variable, gradient
from derive.explain import paths as paths_module
from derive.explain.paths import MOST, Paths
from derive.formats.terminal import explained
from derive.values.arithmetic import is_exact, precisely
from derive.values.derivation import Derivation
from derive.values.program import Program
from derive.working.lines import Working

WIDE = {"input": [0.1, -0.2, 0.3], "target": [1, 0], "l2": 0.1, "steps": 3}
WIDE["layers"] = [{"units": n, "activation": "tanh"} for n in (2, 15, 4, 2)]
BATCH = WIDE | {"input": [[0.1, -0.2, 0.3], [0.5, 0.4, -0.1]], "target": [[1, 0], [0, 1]]}
DEEP = {"input": [1, -1], "target": 1, "layers": [{"units": n, "activation": "tanh"} for n in [2] * 99 + [1]]}
FLAT = {"input": 200, "target": 0, "layers": [{"weights": 1, "activation": "sigmoid"}]}
STEPWISE = {"input": [0.1, -0.2, 0.3], "target": 1, "rounding": "stepwise", "steps": 3}
STEPWISE["layers"] = [{"units": n, "activation": "tanh"} for n in (3, 3, 1)]
DIRECT = {"variables": {"w": 2, "x": -1}, "formulas": {"z": "w*x", "p": "max(z, w)", "J": "z^2 + 3*w^2 + p"}}
STATES = {"input": [[[1], [2]], [[2], [-1]]], "target": [[1, 0], [0, 1]]}
STATES["layers"] = [{"type": "rnn", "units": 1, "output": "all"}]
SOURCES = [
    *EXAMPLES,
    DIRECT,
    STATES,
    WIDE,
    BATCH,
    FLAT,
    *map(networks.plain, range(10)),
    *map(networks.mixed, range(25)),
]


def label(source):
    return source if isinstance(source, str) else ""


def explain(source, name, *settings, language="en"):
    working = handbook_of(source, *settings).working
    return explained(working, working.derivation.find(name), language)


def some(variables, count):
    variables = list(variables)
    return Random(0).sample(variables, min(count, len(variables)))


def assert_adds_up(paths, wanted):
    products = [group.product for group in paths.groups]
    error = precisely(lambda: abs(sum(products) - wanted))
    exact = all(map(is_exact, (*products, wanted)))
    assert error == 0 if exact else error <= max(map(abs, (*products, wanted))) / 10**40
    assert sum(group.paths for group in paths.groups) == paths.count


@pytest.mark.parametrize("most", [1, MOST])
@pytest.mark.parametrize("source", SOURCES, ids=label)
def test_paths_and_groups_add_up_to_the_gradient(source, most, monkeypatch):
    monkeypatch.setattr(paths_module, "MOST", most)
    derivation = handbook_of(source).derivation
    for role in ("gradient", "share", "shortcut"):
        for asked in some((v for v in derivation.values if v.role == role), 25):
            assert_adds_up(Paths(derivation, asked), derivation[asked])


@pytest.mark.parametrize("source", [WIDE, BATCH, *map(networks.mixed, range(25))], ids=label)
def test_paths_after_the_last_step_add_up_to_the_gradient_there(source):
    derivation = handbook_of(source).derivation
    network, steps = derivation.network, derivation.training.steps
    reached = {p: derivation[p.after(steps)] for p in network.parameters}
    there = Program([*network.forward, *network.backward])(derivation.givens | reached)
    for parameter in some(network.parameters, 5):
        assert_adds_up(
            Paths(derivation, parameter.after(steps)),
            there[gradient(parameter, derivation.network.objective)],
        )


@pytest.mark.parametrize("source", [*map(networks.mixed, range(12))], ids=label)
def test_the_count_is_that_of_a_plain_search(source):
    derivation = handbook_of(source).derivation

    def search(variable):
        users = [e.variable for e in derivation.network.forward if variable in e.operands]
        return 1 if variable == LOSS else sum(map(search, users))

    for parameter in some(derivation.network.parameters, 3):
        assert Paths(derivation, parameter).count == search(parameter)


def test_an_operand_that_is_used_twice_has_both_slopes():
    derivation = Derivation(config_of("reference"))
    w = Variable("W", 1, (1, 1))
    derivation.network.forward = [Equation(LOSS, Form.written(2, lambda a, b: a**2 * b), (w, w))]
    assert [group.product for group in Paths(derivation, w).groups] == [3 * derivation[w] ** 2]


def test_a_slope_that_does_not_exist_is_said_not_to():
    derivation = Derivation(config_of("reference", "W1[1,1]=0"))
    w = derivation.find("W1[1,1]")
    derivation.network.forward = [Equation(LOSS, Form.written(1, sqrt), (w,))]
    assert "can't be computed, so there is no sum" in explained(Working(derivation), w, "en")


def typed_in(text):
    """Asserts the calculator rule and the use of = on each line. Returns how many stages were typed in."""
    count = 0
    for line in re.sub(r"\n +(?=[-+×=≈] )", " ", text).splitlines():
        _, *parts = re.split(" ([=≈]) ", re.sub(r"   \(.+\)$", "", line))
        pairs = zip(parts[::2], parts[1::2], strict=True)
        stages = [
            (sign, calculate(stage.replace("×", "*").replace("^", "**").replace("ln(", "log(")))
            for sign, stage in pairs
            if not re.search("[A-Za-z…]", re.sub(r"[a-z]+\(|\de|\bpi\b", "", stage))
        ]
        assert all(rounds_to(value, parts[-1]) for _, value in stages[:-1]), line
        assert all(sign == "≈" or before == after for (_, before), (sign, after) in pairwise(stages)), line
        count += len(stages[1:])
    return count


STYLED = [networks.styled(networks.mixed(seed), seed) for seed in range(20)]


@pytest.mark.parametrize("source", [*EXAMPLES, WIDE, BATCH, FLAT, STEPWISE, *STYLED], ids=label)
def test_every_kind_of_id_is_explained_in_lines_that_survive_a_calculator(source):
    working = handbook_of(source).working
    kinds = {(v.role, min(v.step, 2), bool(v.sample)): v for v in reversed(working.derivation.values)}
    texts = [explained(working, v, language) for v in kinds.values() for language in ("en", "zh")]
    assert sum(map(typed_in, texts[::2])) > 3
    assert not any("\\" in text or "{" in text for text in texts)


@pytest.mark.parametrize(("true", "false"), [("0.1605", "0.161"), ("≈ -0.059", "= -0.059")])
def test_the_calculator_notices_a_bad_line(true, false):
    with pytest.raises(AssertionError):
        typed_in(explain("reference", "dL/dW3[1,2]").replace(true, false))


def test_a_value_and_its_gradient_have_the_same_paths():
    value, slope = (explain("reference", name).partition("paths lead") for name in ("h1[1]", "dL/dh1[1]"))
    assert value[0].endswith("10 ") and value[2] == slope[2]
    assert "h1[1] → h3[1] → z4[1] → h4[1] → yhat[1] → L" in value[2]


def test_each_product_is_made_of_the_local_derivatives_listed():
    text = explain("reference", "W3[1,2]")
    local = dict(re.findall(r"(?m)^  (d\S+) .*[=≈] (\S+)$", text))
    found = re.findall(r"(?m)^  (.* → L)\n  product .* (\S+)$", text)
    assert len(found) == 2
    for route, product in found:
        factors = [Fraction(local[f"d{b}/d{a}"]) for a, b in pairwise(route.split(" → "))]
        assert abs(prod(factors) - Fraction(product)) < 0.001


@pytest.mark.parametrize(
    ("source", "name", "direct"),
    [(DIRECT, "dJ/dw", "dJ/dw:J"), (STATES, "dloss/dyhat[1,1]#2", "dloss/dyhat[1,1]:loss#2")],
)
def test_a_direct_path_is_not_named_like_the_whole_gradient(source, name, direct):
    factors = explain(source, name).partition("Local derivatives")[2].partition("Path 1")[0]
    names = re.findall(r"(?m)^  (d\S+)", factors)
    assert direct in names and name not in names


def test_many_paths_are_grouped():
    text = explain(WIDE, "h1[1]")
    assert "120 paths lead" in text and "The other 4 groups (32 paths)" in text
    assert len(re.findall(r"Group \d+: 8 paths", text)) == 11
    assert "W1[1,1] → penalty → L" in explain(WIDE, "W1[1,1]")


def test_a_hundred_layers_are_counted_and_not_listed():
    derivation = handbook_of(DEEP).derivation
    asked = derivation.find("dL/dW1[1,1]")
    paths = Paths(derivation, asked)
    assert paths.count == 2**98
    assert_adds_up(paths, derivation[asked])
    assert "~3.17e29 paths" in explain(DEEP, "W1[1,1]")


@pytest.mark.parametrize(
    ("source", "name", "said"),
    [
        ("reference", "lr", "It is used in W1[1,1]@1"),
        ("reference", "L", "L is where the paths end"),
        ("reference", "error[1]", "reaches L without using error[1]"),
        ("reference", "dh1[1]/dz1[1]", "the link z1[1] → h1[1]"),
        ("reference", "z5[1]", "It also goes by h5[1], z5[1]"),
        ("reference", "y[1]", "dL/dy[1] ≈ 0.730"),
        ("reference", "dL/dh1[1]:h3", "2 paths lead from h1[1] to L by this route"),
        (DIRECT, "dJ/dw", "(dJ/dp) × (dp/dw) + (dJ/dw:J)"),
        (DIRECT, "dJ/dw", "dp/dz = 0   (p = max(z, w))"),
        ("conv", "dL/dW1[1,1]", "The other 12 paths"),
        (WIDE, "L@2", "After 2 updates"),
        (WIDE, "W4[1,1]@3", "W4[1,1]@3 → z4[1]@3 → yhat[1]@3 → data_loss@3 → L@3"),
        (BATCH, "dloss/db4[1]#2", "b4[1] → z4[1]#2 → yhat[1]#2 → loss#2"),
    ],
    ids=label,
)
def test_what_is_said(source, name, said):
    assert said in explain(source, name)


def test_stepwise_rounding_is_named_just_where_the_sum_differs():
    working = handbook_of(STEPWISE).working
    named = []
    for parameter in working.derivation.network.parameters:
        text = explained(working, parameter, "en")
        total = re.findall(r"[=≈] (\S+)(?:   \(\S+\))?(?:\nThe handbook.*)?$", text)[-1]
        named.append("stepwise" in text)
        assert named[-1] == (total != working.shown(gradient(parameter)).text)
    assert any(named) and not all(named)


def test_the_command(tmp_path):
    (tmp_path / "net.yaml").write_text(REFERENCE, encoding="utf-8")
    done = run(tmp_path, "explain", "net.yaml", "W5[1,2]@1", "--set", "lr=0.5", "--lang", "en,zh")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count("0.2 - 0.5 × (-0.442)") == 2
    assert done.stdout.index("Path 1") < done.stdout.index("路径 1")
    assert [path.name for path in tmp_path.iterdir()] == ["net.yaml"]


def test_an_unknown_id_gets_the_nearest(tmp_path):
    (tmp_path / "net.yaml").write_text(REFERENCE, encoding="utf-8")
    done = run(tmp_path, "explain", "net.yaml", "dL/dW3[1,3]")
    assert (done.returncode, done.stdout) == (2, "")
    assert "dL/dW3[1,2]" in done.stderr


def test_the_command_trains_only_for_a_later_step(tmp_path):
    (tmp_path / "net.yaml").write_text(REFERENCE, encoding="utf-8")
    first, last = (
        run(tmp_path, "explain", "net.yaml", name, "--set", "steps=200") for name in ("L", "L@200")
    )
    assert (first.returncode, last.returncode) == (0, 0)
    assert "Training" not in first.stderr and "Training" in last.stderr
