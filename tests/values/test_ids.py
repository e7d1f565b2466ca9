"""Every id that `explain` prints, and any id at any step, in `check`, `explain` and Python."""

import json
import re
from dataclasses import replace
from fractions import Fraction
from random import Random

import pytest
from support import EXAMPLES, REFERENCE, config_of, handbook_of, json_of
from test_explain import BATCH, DIRECT, STATES, STEPWISE

import derive
from derive.commands import main
from derive.config.settings import set_number
from derive.formats.terminal import explained
from derive.homework.claims import read_claim
from derive.homework.judge import Judge
from derive.refusal import Refusal
from derive.values.derivation import Derivation
from derive.values.reach import Reach
from derive.working.lines import Working

NAME = r"[A-Za-z_]\w*(?:\[[\d,]+\])?"
ID = re.compile(rf"(?<![\w.…]){NAME}(?:/d{NAME})?(?::{NAME})?(?:#\d+)?(?:@\d+)?(?![\w('])")
SOURCES = {name: name for name in EXAMPLES}
SOURCES |= {"batch": BATCH, "direct": DIRECT, "states": STATES, "stepwise": STEPWISE}


def explanation(reach, name):
    variable = reach.find(name)
    return explained(Working(reach.worked(variable)), variable, "zh", width=10**6)


def harvest(reach, name):
    """Each id in an explanation, with its line's result if it has one. The Chinese has no other Latin."""
    text = explanation(reach, name)
    results = re.findall(rf"(?m)^  ({ID.pattern}) [=≈](?:.*[=≈])? (-?[\d.]+)(?:   \(.*)?$", text)
    return dict.fromkeys(found for found in ID.findall(text) if found != "pi") | dict(results)


@pytest.mark.parametrize("source", SOURCES)
def test_every_id_that_explain_prints_is_taken_with_the_value_that_it_prints(source):
    base, chance = Derivation(config_of(SOURCES[source], "steps=2")), Random(0)
    reach = Reach(base)
    kinds = {(v.role, v.layer, v.step, tuple(part.role for part in v.of)): v for v in base.values}
    starts = [v.id for v in kinds.values()]
    starts += [v._replace(step=5).id for v in chance.sample(list(kinds.values()), 4)]
    printed = {}
    for name in starts:
        printed |= {
            found: value for found, value in harvest(reach, name).items() if value or found not in printed
        }
    new = sorted(printed.keys() - base.ids.keys())
    assert new
    for name in chance.sample(new, min(10, len(new))):  # and what their own explanations print
        printed = harvest(reach, name) | printed
    variables = {name: reach.find(name) for name in printed}
    derivation = reach.followed(list(variables.values()))
    unit = 10**-base.config.decimals
    for name, value in printed.items():
        true = float(derivation[variables[name]])
        assert value is None or true == pytest.approx(
            float(value), abs=unit * (3 if base.rounder else 0.51)
        ), name


@pytest.mark.parametrize("source", ["reference", "circuit", "weight-decay", "conv", "stepwise"])
@pytest.mark.parametrize("step", [2, 7])
def test_a_later_step_is_the_first_step_from_the_weights_of_then(source, step):
    config = replace(config_of(SOURCES[source]), steps=1)
    trained, restart = Derivation(replace(config, steps=step)), config
    for parameter in trained.network.parameters:
        value = trained[parameter.after(step)]
        restart = set_number(restart, parameter.id, Fraction(*map(int, value.as_integer_ratio())))
    restarted, reach = Derivation(restart), Reach(Derivation(config))
    later = {v: reach.find(v.after(step).id) for v in restarted.values}
    followed = reach.followed(list(later.values()))
    for variable, moved in later.items():
        assert float(followed[moved]) == pytest.approx(float(restarted[variable]), abs=1e-12), moved.id


def test_an_optimisers_state_is_carried_on():
    short, long = derive.example("adam", steps=1), derive.example("adam", steps=9)
    assert short["W2[1,1]@9"].value == pytest.approx(long["W2[1,1]@9"].value, abs=1e-15)
    assert short["mhat:W2[1,1]@9"].value == pytest.approx(short["m:W2[1,1]@9"].value / (1 - 0.9**9))
    assert short["t@9"].exact == 9


def test_python_takes_them_and_the_json_does_not_grow():
    step = derive.example("reference")
    before = len(step)
    assert step["dz2[1]/dW2[1,1]"].exact == step["h1[1]"].exact
    assert step["∂z5[1] / ∂h4[1] @ 3"].exact == step["W5[1,1]@3"].exact
    assert step["dL/dy[1]"].exact == -step["dL/dyhat[1]"].exact
    assert step["x[1]@7"].exact == step["x[1]@0"].exact
    assert step["z1[1]@7"].working.startswith("z1[1]@7 = W1[1,1]@7 × x[1]")
    assert sum(route.value for route in step["W1[1,1]@3"].routes) == pytest.approx(
        step["dL/dW1[1,1]@3"].value
    )
    assert [q.id for q in step.table("W1[1,1]@3").rows[0]] == ["W1[1,1]@3", "dL/dW1[1,1]@3", "W1[1,1]@4"]
    assert len(step) == before
    Reach(handbook_of("reference").derivation).find("dL/dy[1]@4")
    assert "dL/dy[1]" not in json_of("reference")["values"]


@pytest.mark.parametrize(
    "name",
    ["dz1[1]/dW2[1,1]", "dL/dlr", "dL/dL", "z1[1]@-1", "z1[1]@1@1", "z9[1]@3", "dz2[1]/dh1[1]#2", "@3", ""],
)
def test_what_is_no_quantity_is_refused(name):
    with pytest.raises(Refusal, match="there is no"):
        derive.example("reference")[name]


def test_a_step_out_of_reach_is_refused():
    with pytest.raises(Refusal, match="past the limit of 100,000 steps"):
        derive.example("reference")["L@100001"]
    with pytest.raises(Refusal, match="training diverges after"):
        derive.from_lists(input=3, target=1, lr=50, layers=[{"weights": 1}])["L@90000"]


def test_check_and_explain_take_them(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "net.yaml").write_text(REFERENCE, encoding="utf-8")
    step = derive.example("reference")
    names = ["dz2[1]/dW2[1,1]", "dL/dW1[1,1]@3", "z1[1]@7", "z5[1]@40", "x[1]@2", "dL/dy[1]@2"]
    for change, verdict in ((0, "right"), (5, "wrong")):
        rows = "".join(f"{name},{float(step[name].shown) + change:.3f}\n" for name in names)
        (tmp_path / "answers.csv").write_text("id,value\n" + rows)
        assert main(["check", "net.yaml", "answers.csv", "--json"]) == 0
        found = json.loads(capsys.readouterr().out)
        assert [(one["id"], one["verdict"]) for one in found] == [(name, verdict) for name in names]
    assert main(["check", "net.yaml", "answers.csv", "--lang", "en"]) == 0
    assert "z1[1]@7 = W1[1,1]@7" in capsys.readouterr().out
    for name in names:
        assert main(["explain", "net.yaml", name]) == 0
        assert step[name].id in capsys.readouterr().out


def verdicts(source, answers):
    reach = Reach(Derivation(config_of(source)))
    claims = [(reach.find(name), read_claim(text)) for name, text in answers.items()]
    return [one.verdict for one in Judge(reach.followed([variable for variable, _ in claims]))(claims)]


def test_a_mistake_follows_through_into_a_later_step():
    step = derive.example("reference")
    wrong = round(step["b1[1]@2"].value + 0.3, 3)
    answers = {"b1[1]@2": f"{wrong:.3f}", "z1[1]@2": f"{step['z1[1]@2'].value + 0.3:.3f}"}
    assert verdicts("reference", answers) == ["wrong", "follow_through"]


def test_rounding_at_each_of_many_steps_is_allowed_for():
    exact, stepwise = (
        derive.example("adam", rounding=way)["z1[1]@30"].shown for way in ("exact", "stepwise")
    )
    assert [verdicts("adam", {"z1[1]@30": text})[0] for text in (exact, stepwise)] == ["right", "rounding"]
