"""`derive serve`: what it answers, and the page in a browser."""

import gc
import json
import os
import re
import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from fractions import Fraction
from http.client import HTTPConnection
from threading import Thread
from typing import NamedTuple

import pytest
from listener import COPY, heard
from playwright.sync_api import expect
from support import EXAMPLES, REFERENCE, ROOT, config_of, handbook_of, run

from derive.commands import main
from derive.config import load_config, read_config
from derive.config.settings import set_number
from derive.document.phrases import Phrases
from derive.formats import html
from derive.live.panel import Panel
from derive.live.preview import Preview
from derive.live.server import MOST_BYTES, Server
from derive.maths.tree import plain
from derive.values.derivation import Derivation

LARGE = "input: [1, 2]\ntarget: [1]\nlayers: [{units: 20, activation: relu}, {units: 12}, {units: 1}]\n"
NO_EDITS = json.dumps({"language": None, "edits": {}})


class Site(NamedTuple):
    server: Server
    path: object

    def ask(self, path, body=None, **headers):
        own = {"Origin": self.server.url.rstrip("/")} if body is not None else {}
        headers = {name.replace("_", "-"): value for name, value in (own | headers).items() if value}
        with closing(HTTPConnection(*self.server.server_address)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def post(self, path, edits):
        return json.loads(self.ask(path, json.dumps({"language": "en", "edits": edits}))[1])

    def save(self, text, by_rename=False):
        draft = self.path.with_suffix(".swp") if by_rename else self.path
        draft.write_text(text, encoding="utf-8")
        draft.replace(self.path)


@contextmanager
def serving(folder, text):
    path = folder / "net.yaml"
    path.write_text(text, encoding="utf-8")
    with Server(Preview(path, lambda: load_config(path), Derivation, None), 0) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield Site(server, path)
        server.shutdown()


@pytest.fixture
def site(tmp_path, request):
    with serving(tmp_path, getattr(request, "param", REFERENCE)) as site:
        yield site


def with_rate(rate):
    return re.sub(r"(?m)^lr: [\d.]+", f"lr: {rate}", REFERENCE)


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
        *({"language": None, "edits": e} for e in ([], {"lr": [1, 2]})),
    ]
    for body in ("", "[]", "[" * 5000, b"\xff", *map(json.dumps, wrong)):
        assert site.ask("/page", body)[0] == 400


@pytest.mark.parametrize(
    ("edits", "words"),
    [
        ({"lr": ["0", "0.1"]}, "above 0"),
        ({"lr": ["1,5", "0.1"]}, "decimal comma"),
        ({"z1[1]": ["", ""]}, "can't be set here"),
        ({"W9[1,1]": ["", ""]}, "The nearest are"),
    ],
)
def test_a_bad_edit_gets_a_message_and_no_page_or_config(site, edits, words):
    for path in ("/page", "/config"):
        answer = site.post(path, edits)
        assert words in answer["message"]
        assert not answer.keys() & {"page", "config"}


def test_an_edit_outlasts_a_save_unless_that_changes_its_number(site):
    edits = {"lr": ["0.3", "0.1"], "W1[1,1]": ["2", "0.5"]}
    assert site.post("/page", edits)["edits"] == edits
    site.save(with_rate(0.25))
    assert list(site.post("/page", edits)["edits"]) == ["W1[1,1]"]
    site.save("variables: [")
    assert list(site.post("/page", edits)["edits"]) == ["W1[1,1]"]


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_panel_offers_each_number_of_each_example(name):
    handbook = handbook_of(name)
    network = handbook.derivation.network
    panel = Panel(network)
    offered = {variable for grid in panel.grids for variable in (*grid.variables, *grid.left_out)}
    assert {*network.parameters, *(v for v in network.givens if v.role in ("x", "y", "lr"))} <= offered
    for grid in panel.grids:
        variable = grid.variables[-1]
        assert Fraction(panel.text(variable)) == network.givens[variable]
        changed = set_number(network.config, variable.id, Fraction(1, 3))
        assert type(network)(changed).givens[variable] == Fraction(1, 3)
    page = html.page(
        handbook.book("zh"),
        handbook.templates,
        "live/page",
        panel=panel,
        edited={},
        phrases=Phrases(handbook.working),
    )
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


@pytest.fixture
def page(browser, site):
    page, errors = browser.new_page(viewport={"width": 1366, "height": 768}), []
    page.on("pageerror", lambda error: errors.append(error))
    page.set_default_timeout(20_000)
    expect.set_options(timeout=20_000)
    with page.expect_response("**/page"):
        page.goto(f"{site.server.url}?lang=en")
    yield page
    page.close()
    assert not errors


def field(page, name):
    return page.locator(f'input[name="{name}"]')


def expect_loss(page, source, *settings):
    """The page's line for the loss after the step ends as a build's does."""
    handbook = handbook_of(source, *settings)
    line = handbook.working.line(handbook.derivation.ids["L@1"])
    expect(page.locator('[id="L@1"]')).to_contain_text(re.match(r"[\d.]+", plain(line.aside))[0])


def top(page, name):
    return page.locator(f'[id="{name}"]').bounding_box()["y"]


def test_a_save_updates_the_page_and_keeps_the_place(site, page):
    page.evaluate("document.getElementById('dL/dW1[1,2]').scrollIntoView()")
    place, scrolled = top(page, "dL/dW1[1,2]"), page.evaluate("scrollY")
    site.save(with_rate(0.5))
    expect_loss(page, "reference", "lr=0.5")
    expect(field(page, "lr")).to_have_value("0.5")
    site.save(with_rate(0.2) + f"notes: {{backward: {'Mind the signs. ' * 60}}}\n", by_rename=True)
    expect_loss(page, "reference", "lr=0.2")
    assert page.evaluate("scrollY") > scrolled + 100
    assert top(page, "dL/dW1[1,2]") == pytest.approx(place, abs=3)


def test_a_bad_save_shows_its_message_over_the_last_good_page(site, page):
    message = page.get_by_role("alert")
    site.save(with_rate("<b>fast</b>"))
    expect(message).to_contain_text(re.compile(r"net.yaml:\d+: .*'<b>fast</b>' is not a number"))
    expect_loss(page, "reference")
    page.reload()
    expect(message).to_contain_text("is not a number")
    site.path.unlink()
    expect(message).to_contain_text("no such file")
    site.save(with_rate(0.5))
    expect_loss(page, "reference", "lr=0.5")
    expect(message).to_be_hidden()


def test_the_page_says_when_the_server_is_gone(page):
    page.route("**/page", lambda route: route.abort())
    field(page, "lr").fill("0.5")
    expect(page.get_by_text("Is it still running?")).to_be_visible()


def test_what_if_is_worked_downloaded_and_undone(site, page):
    settings = ["W3[2,1]=-1/3", "x[2]=0.25", "y[1]=0", "lr=0.5"]
    for name, number in (setting.split("=") for setting in settings):
        field(page, name).fill(number)
    expect_loss(page, "reference", *settings)
    expect(field(page, "lr")).to_be_focused()
    with page.expect_download() as download:
        page.get_by_text("Download as a config").click()
    assert download.value.suggested_filename == "net-what-if.yaml"
    text = download.value.path().read_text(encoding="utf-8")
    assert read_config(text, "net.yaml") == config_of("reference", *settings)
    assert site.path.read_text(encoding="utf-8") == REFERENCE

    field(page, "lr").fill("0.5x")
    expect(page.get_by_role("alert")).to_contain_text("'0.5x' is not a number")
    expect(field(page, "lr")).to_have_attribute("aria-invalid", "true")
    expect_loss(page, "reference", *settings)
    page.get_by_text("Undo all changes").click()
    expect_loss(page, "reference")
    expect(field(page, "lr")).to_have_value("0.1")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_the_language_changes_and_edits_links_and_place_stay(page):
    field(page, "lr").fill("0.5")
    expect_loss(page, "reference", "lr=0.5")
    page.evaluate("document.getElementById('dL/dW3[1,2]').scrollIntoView(); scrollBy(0, 200)")
    place = top(page, "dL/dW3[1,2]")
    page.get_by_text("中文").click()
    expect(page.get_by_text("全部还原")).to_be_visible()
    expect(page.locator("html")).not_to_have_class(re.compile("waiting"))
    expect_loss(page, "reference", "lr=0.5")
    assert top(page, "dL/dW3[1,2]") == pytest.approx(place, abs=5)
    page.locator('[id="z3[1]"] [data-of="W3[1,2]"]').click()
    expect(page.locator("#page-dock .lit")).to_have_attribute("data-name", "W3[1,2]")
    expect(field(page, "W3[1,2]")).to_be_focused()


@pytest.mark.parametrize("site", [LARGE], indirect=True, ids=["large"])
def test_a_large_network_is_edited_by_id(page):
    assert page.locator("input[name]").count() < 150
    page.locator("#page-find input").fill("w2[12, 20]")
    page.keyboard.press("Enter")
    expect(field(page, "W2[12,20]")).to_be_focused()
    page.keyboard.type("0.75")
    page.locator("summary").last.click()
    field(page, "b3[1]").fill("4")
    expect_loss(page, LARGE, "W2[12,20]=0.75", "b3[1]=4")
    expect(page.locator("details[open]")).to_have_count(1)


def test_what_is_heard_and_copied_follows_an_edit(page):
    field(page, "W1[1,1]").fill("0.625")
    expect(page.locator('[id="z1[1]"] math')).to_have_attribute("alttext", re.compile("0.625"))
    assert "= 0.625 × 1 +" in page.locator('[id="z1[1]"]').evaluate(COPY)
    assert heard(page, '[id="z1[1]"]').count("0.625") == page.locator('[id="z1[1]"]').evaluate(COPY).count(
        "0.625"
    )
    expect(page.locator("#appendix math").last).to_be_attached()
    assert "TableRow(0.625 − 0.2)" in heard(page, "#forward .matrices .working p")
