"""`derive serve`: what it answers."""

import gc
import json
import os
import re
import signal
import subprocess
import sys
from contextlib import closing
from fractions import Fraction
from http.client import HTTPConnection
from pathlib import Path

import pytest
from serving import DEEPER, LARGE, serving, with_rate
from support import REFERENCE, ROOT, WITH_NUMBERS, config_of, handbook_of, run

from derive.commands import main
from derive.config.numerals import read_number
from derive.config.settings import set_number
from derive.live.numbering import Marks, former_numbers
from derive.live.panel import Panel
from derive.live.preview import FIND, Preview
from derive.live.server import MOST_BYTES, Server
from derive.live.source import Source
from derive.live.step import next_weights
from derive.live.tab import Tab
from derive.values.derivation import Derivation
from derive.values.rounding import rounded

NO_EDITS = "{}"
OWN_LAYER = """
input: [1, 2]
target: [1, 0]
layers: [{type: formulas, parameters: {g: [1, 1], c: 0.5}, formulas: {out: g * x + c}}]
"""


def test_it_answers_only_its_own_page(site):
    address, port = site.server.server_address
    assert address == "127.0.0.1"
    assert site.ask("/")[0] == site.ask("/?lang=en", Host=f"localhost:{port}")[0] == 200
    assert site.ask("/page", NO_EDITS)[0] == 200
    for path in ("/", "/saves"):
        assert site.ask(path, Host=f"other.example:{port}")[0] == 403
        assert site.ask(path, Origin="http://other.example")[0] == 403
    for origin in ("http://other.example", "null", f"http://127.0.0.1:{port + 1}", None):
        assert site.ask("/config", "", Origin=origin)[0] == 403
    for path in ("/net.yaml", "/../net.yaml", "/?lang=../en", "/page", "/templates/live/panel.js"):
        assert site.ask(path)[0] == 404


def test_a_bad_request_is_turned_away(site):
    assert site.ask("/page", "", Content_Length=str(MOST_BYTES + 1))[0] == 413
    assert site.ask("/page", "", Content_Length="-1")[0] == 411
    wrong = [
        {"language": "../en", "edits": {}},
        *({"edits": edits} for edits in ([], {"lr": [1, 2, 3]}, {"lr": "0.1"}, {"lr": ["1"]})),
        *({"layers": layers} for layers in (3, [["a"]], [["a", "b"]] * 1000)),
        {"added": "lr"},
        {"wanted": 1},
        {"other": ""},
    ]
    for body in ("", "[]", "[" * 5000, b"\xff", *map(json.dumps, wrong)):
        assert site.ask("/page", body)[0] == 400


def edit(typed, saved):
    return [typed, saved, saved]


def field_in(answer, name):
    return re.search(rf'name="{re.escape(name)}"[^>]* data-saved="([^"]*)"', answer["page"])[1]


def changed_in(answer):
    return json.loads(re.search(r'id="page-numbers"[^>]*>(.*?)</script>', answer["page"])[1])["changed"]


@pytest.mark.parametrize(("typed", "words"), [("0", "above 0"), ("1,5", "decimal comma")])
def test_a_bad_edit_gets_a_message_and_no_config_and_holds_up_no_other(site, typed, words):
    edits = {"lr": [typed, "0.1", "0.5"], "x[1]": edit("2", "1")}
    answer = site.post("/page", edits)
    assert list(answer["faults"]) == ["lr"]
    assert words in answer["faults"]["lr"]
    assert answer["edits"] == {"lr": [typed, "0.1", "0.5"], "x[1]": ["2", "1", "2"]}
    assert answer["page"] == site.post("/page", {"lr": edit("0.5", "0.1"), "x[1]": edit("2", "1")})["page"]
    assert site.post("/config", edits) == {"faults": answer["faults"], "file": ""}
    assert site.post("/step", edits)["edits"] == answer["edits"]


@pytest.mark.parametrize(("name", "words"), [("z1[1]", "can't be set here"), ("W9[1,1]", "The nearest are")])
def test_a_bad_id_gets_a_message_and_no_field(site, name, words):
    answer = site.post("/page", {}, wanted=name)
    assert (words in answer["faults"][FIND], answer["added"]) == (True, [])


LOGARITHM = "variables: {x: 2, y: 3}\nformulas: {f: log(x + y)}\n"


@pytest.mark.parametrize("site", [LOGARITHM], indirect=True, ids=["log"])
def test_a_failure_is_blamed_on_its_cause(site):
    answer = site.post("/page", {"x": edit("-7", "2"), "y": edit("4", "3")})
    assert (list(answer["faults"]), answer["file"]) == (["x"], "")
    assert "f can't be computed" in answer["faults"]["x"]
    assert "net.yaml" not in answer["faults"]["x"]
    # This save is sound alone, and not beside the edit.
    edits = site.post("/page", {"x": edit("-2", "2")})["edits"]
    site.save(LOGARITHM.replace("y: 3", "y: 1"))
    answer = site.post("/page", edits)
    assert (list(answer["faults"]), answer["file"], field_in(answer, "y")) == (["x"], "", "1")
    site.save(LOGARITHM.replace("y: 3", "y: -9"))
    answer = site.post("/page", {})
    assert (answer["faults"], "net.yaml" in answer["file"]) == ({}, True)


def test_an_edit_outlasts_a_save_unless_that_changes_its_number(site):
    edits = {"lr": ["0.3", "0.1", "0.3"], "W1[1,1]": ["2", "0.5", "2"]}
    assert site.post("/page", edits)["edits"] == edits
    site.save(with_rate(0.25))
    answer = site.post("/page", edits)
    assert (list(answer["edits"]), answer["dropped"]) == (["W1[1,1]"], ["lr"])
    site.save("variables: [")
    assert list(site.post("/page", edits)["edits"]) == ["W1[1,1]"]


def test_an_edit_follows_its_layer_and_goes_with_it(site):
    before = site.post("/page", {"W2[1,1]": edit("7", "0.4")})
    site.save(DEEPER)
    after = site.post("/page", before["edits"], layers=before["layers"])
    assert list(after["edits"]) == ["W3[1,1]"]
    assert after["renamed"]["dL/dW4[1,2]"] == "dL/dW5[1,2]"
    site.save(REFERENCE)
    answer = site.post("/page", after["edits"] | {"W2[1,1]": edit("8", "0.4")}, layers=after["layers"])
    assert (answer["edits"], answer["dropped"]) == (before["edits"], ["W2[1,1]"])


@pytest.mark.parametrize(
    ("old", "new", "former"),
    [
        ("a1 b2 c3", "a1 x2 c3", [1, 2, 3]),  # one is edited
        ("a1 a1", "x1 a1", [1, 2]),  # one of two twins is
        ("a1 b2 c3", "c3 b2 a1", [3, 2, 1]),
        ("a1 b2 c3", "x1 a1 b2", [None, 1, 2]),
        ("a1 b2", "a1 x3 y2", [1, None, 2]),  # The next layer is fitted to the new one.
        ("a1 b2", "a1 x2 y2", [1, None, None]),  # and can't be told from it
    ],
)
def test_a_layer_is_known_by_its_numbers_and_else_by_its_outline(old, new, former):
    found = former_numbers(*([Marks(*marks) for marks in layers.split()] for layers in (old, new)))
    assert [found.get(k) for k in range(1, len(former) + 1)] == former


@pytest.mark.parametrize(
    ("setting", "name", "held", "saved", "text"),
    [
        ("lr=0.25", "lr", "0.25", "0.3", with_rate(0.3)),
        ("W1[1,1]=2", "W1[1,1]", "2", "0.7", REFERENCE.replace("[[0.5, -0.2]", "[[0.7, -0.2]")),
        ("layers.5.bias=[4]", "b5[1]", "4", "3", REFERENCE.replace("bias: [0.0]", "bias: [3]")),
    ],
    ids=["key", "id", "path"],
)
def test_a_save_overrules_the_setting_of_that_number_and_no_other(tmp_path, setting, name, held, saved, text):
    with serving(tmp_path, REFERENCE, setting, "x[2]=9", "chapters=[loss]") as site:
        site.save(REFERENCE.replace("target: 1.0", "target: 2"))
        answer = site.post("/page", {})
        assert [field_in(answer, each) for each in (name, "x[2]", "y[1]")] == [held, "9", "2"]
        assert "taken the place" not in answer["page"]
        site.save(text)
        answer = site.post("/page", {})
        assert [field_in(answer, each) for each in (name, "x[2]")] == [saved, "9"]
        assert f"taken the place of <code>--set {setting}</code>" in answer["page"]


def test_the_numbers_that_changed_are_listed_with_what_they_were(site):
    first = site.post("/page", {})
    assert changed_in(first) == {}
    changed = changed_in(site.post("/page", {"W5[1,1]": edit("0.9", "0.4")}))
    assert (changed["W5[1,1]"], changed["yhat[1]"]) == ("0.4", "0.270")
    assert not changed.keys() & {"h4[1]", "W5[1,2]", "lr"}
    site.save(with_rate(0.5))
    second = site.post("/page", {}, version=first["version"])
    assert {"lr", "L@1"} <= changed_in(second).keys() - {"L"} == changed_in(second).keys()
    assert changed_in(site.post("/page", {}, version=second["version"])) == {}


@pytest.mark.parametrize(
    "name", ["reference", "mazur", "softmax", "circuit", "word2vec", "rnn-bptt", "vanishing"]
)
@pytest.mark.parametrize("lr", ["0.3", "0.0001"])
def test_a_step_starts_with_the_loss_and_the_weights_that_the_last_one_gave(name, lr):
    config = config_of(name, f"lr={lr}", "steps=1")
    before = Derivation(config)
    for theta, numeral in next_weights(before).items():
        config = set_number(config, theta.id, read_number(numeral.text))
    after, loss = Derivation(config), before.network.objective
    assert rounded(after[loss], config.decimals) == rounded(before[loss.after()], config.decimals)
    for theta in before.network.parameters:
        change = before[theta.after()] - before[theta]
        assert abs(after[theta] - before[theta.after()]) <= max(abs(change) / 20, 1e-12)


@pytest.mark.parametrize("site", [LARGE], indirect=True, ids=["large"])
def test_a_step_adds_no_field(site):
    answer = site.post("/step", {})
    assert len(answer["edits"]) > 100
    assert (answer["added"], answer["faults"]) == ([], {})


@pytest.mark.parametrize("name", [*WITH_NUMBERS, OWN_LAYER], ids=[*WITH_NUMBERS, "own layer"])
def test_the_panel_offers_each_number_of_each_example(name):
    handbook = handbook_of(name)
    network = handbook.derivation.network
    panel = Panel(network)
    offered = {variable for grid in panel.grids for variable in (*grid.variables, *grid.left_out)}
    assert {
        *network.parameters,
        *(v for v in network.givens if v.name or v.role in ("x", "y", "lr")),
    } <= offered
    for grid in panel.grids:
        variable = grid.variables[-1]
        assert Fraction(panel.text(variable)) == network.givens[variable]
        changed = set_number(network.config, variable.id, Fraction(1, 3))
        assert type(network)(changed).givens[variable] == Fraction(1, 3)
    source = Source(Path("net.yaml"), (), lambda _: network.config)
    page = Preview(source, lambda _: handbook.derivation, None).page(Tab("zh"))["page"]
    assert len(re.findall("<input name=", page)) == len(panel.shown)


def test_the_command_serves_until_it_is_interrupted(tmp_path):
    (tmp_path / "handbook.yaml").write_text(REFERENCE, encoding="utf-8")
    command = [sys.executable, "-m", "derive", "serve", "--lang", "en", "--set", "lr=0.25"]
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, env=env, **pipes) as process:
        try:
            port = re.search(r"http://127.0.0.1:(\d+)/", process.stdout.readline())[1]
            with closing(HTTPConnection("127.0.0.1", int(port))) as connection:
                connection.request("GET", "/")
                page = connection.getresponse().read().decode()
            second = run(tmp_path, "serve", "--port", port)
            process.send_signal(signal.SIGINT)
            assert (process.wait(20), process.stderr.read()) == (0, "")
        finally:
            process.kill()
    assert '<html lang="en' in page
    assert re.search(r'name="lr"[^>]* value="0.25"', page)
    assert (second.returncode, "--port" in second.stderr) == (1, True)
    assert [path.name for path in tmp_path.iterdir() if path.suffix] == ["handbook.yaml"]


def test_the_command_refuses_a_bad_start(tmp_path, capsys):
    assert main(["serve", str(tmp_path / "none.yaml")]) == main(["serve", "--port", "70000"]) == 2
    assert re.search("no such file.*\n--port", capsys.readouterr().err)


def test_the_collector_runs_while_it_serves(tmp_path, monkeypatch):
    (tmp_path / "net.yaml").write_text(REFERENCE, encoding="utf-8")
    seen = []
    monkeypatch.setattr(Server, "serve_forever", lambda _: seen.append(gc.isenabled()))
    assert main(["serve", str(tmp_path / "net.yaml")]) == 0
    gc.unfreeze()
    assert seen == [True]
