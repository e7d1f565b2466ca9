"""The practice page, in a browser."""

import json
import re

import pytest
from support import ROOT, config_of

from derive.homework.claims import Ambiguous, is_blank, read_claim
from derive.homework.pages import Problem
from derive.homework.practice import practice_page
from derive.homework.questions import Questions
from derive.values.derivation import Derivation

TYPED = [
    *("0.25", "−0,25", "- .5", "+3.", "1/4", "-1 / 3", "2.5e-1", "2.5×10⁻¹", "2.5 x 10^(-1)", "3*10**2"),
    *(
        "０．２５",
        "0。25",
        "= 0.25",
        "≈0.250",
        "'0.25",
        "0.25-",
        "(-0.25)",
        "(0.25)",
        "1,234",
        "1.234",
        "0,234",
    ),
    *("1,234.5", "1.234,5", "1 234", "12,345,678", "0.8129999999999999", "\u200b0.5", "1⁄2", "10²", "1/0"),
    *("", " ", "-", "?", "N/A", "half", "1.2.3", "1/2/3", "0x10", "1e", "Infinity", "5%", "1+1"),
]
NO_STORAGE = "Object.defineProperty(window, 'localStorage', {get() { throw new Error('denied') }})"


def script(name):
    return (ROOT / "templates/homework" / name).read_text(encoding="utf-8")


def problem_of(example, ask, *settings):
    config = config_of(example, *settings)
    return Problem(config, [variable.id for variable in Questions(Derivation(config)).chosen(ask)])


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    ask = "z1,h1[1],yhat[1],L,dL/dyhat[1],dL/dW5,W5[1,1]@1"
    goes = [problem_of("reference", ask), problem_of("reference", ask, "W1[1,1]=1.5")]
    path = tmp_path_factory.mktemp("practice") / "page.html"
    path.write_text(practice_page(goes, "en"), encoding="utf-8")
    return path.as_uri()


@pytest.fixture
def page(browser, address):
    errors = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        yield page
    assert errors == []


def row(page, name):
    return page.locator(f'.entry:has(input[name="{name}"])')


def state(page, name):
    entry = row(page, name)
    return entry.locator("input").input_value(), entry.get_attribute("data-verdict")


def enter(page, name, text):
    row(page, name).locator("input").fill(text)
    row(page, name).locator("input").press("Enter")
    return state(page, name)[1], row(page, name).locator("output").inner_text()


@pytest.mark.parametrize("has_storage", [True, False])
def test_entries_outlast_a_reload_and_back(page, has_storage):
    if not has_storage:
        page.add_init_script(NO_STORAGE)
        page.reload()
    enter(page, "z1[1]", "0.5")
    row(page, "L").locator("input").fill("0.2")  # never checked
    page.reload()
    page.goto("about:blank")
    page.go_back()
    assert (state(page, "z1[1]"), state(page, "L")) == (("0.5", "right"), ("0.2", "wrong"))


def test_other_numbers_are_another_go_and_each_go_keeps_its_entries(page):
    enter(page, "z1[1]", "0.5")
    page.get_by_role("button", name="Other numbers").click()
    page.reload()
    assert (state(page, "z1[1]"), page.locator("footer span").inner_text()) == (
        ("", ""),
        "Set 2 of 2: 0 of 9 right",
    )
    assert enter(page, "z1[1]", "0.5")[0] == "wrong"
    page.get_by_role("button", name="Other numbers").click()
    assert state(page, "z1[1]") == ("0.5", "right")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Clear").click()
    page.reload()
    assert state(page, "z1[1]") == ("", "")


def test_a_blank_gets_an_answer(page):
    assert enter(page, "L", "") == ("blank", "Type your result first, or open the hint.")


def test_a_mistake_is_followed_through_to_where_it_began(page):
    assert enter(page, "yhat[1]", "0.400")[0] == "wrong"
    for name, text in (("L", "0.180"), ("dL/dyhat[1]", "-0.600")):
        assert enter(page, name, text)[0] == "follow_through"
        assert (
            row(page, name).locator("output .m").inner_html()
            == row(page, "yhat[1]").locator("label > .m").inner_html()
        )
    assert "wrong sign" in enter(page, "dL/dyhat[1]", "0.600")[1]  # a slip on top of their own number
    assert enter(page, "L", "0.190")[0] == "wrong"
    enter(page, "L", "0.180")
    enter(page, "yhat[1]", "0.270")
    assert state(page, "L") == ("0.180", "wrong")


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [("L", "0.532", "½"), ("z1[1]", "0.400", "bias was left out"), ("dL/dyhat[1]", "0.730", "sign")],
)
def test_a_common_slip_is_named(page, name, text, words):
    assert words in enter(page, name, text)[1]


def test_the_hint_is_a_formula_and_comes_before_the_working(page):
    entry = row(page, "L")
    assert not entry.get_by_text("Working").is_visible()
    entry.get_by_text("Hint").click()
    hint, working = entry.locator(".working").all()
    assert (hint.is_visible(), working.is_visible()) == (True, False)
    assert "=" in hint.inner_text() and not re.search(r"\d\.\d", hint.inner_text())
    entry.get_by_text("Working").click()
    assert "0.266" in working.inner_text()


@pytest.mark.parametrize("comma", [False, True])
def test_numbers_are_read_as_marking_reads_them(page, comma):
    def ours(text):
        try:
            claim = None if is_blank(text) else read_claim(text, comma)
        except Ambiguous:
            return "ambiguous"
        return claim and (
            "unread" if claim.value is None else {"value": float(claim.value), "places": claim.places}
        )

    read = "return texts.map((text) => (isBlank(text) ? null : readClaim(text, comma)))"
    theirs = page.evaluate(f"([texts, comma]) => {{ {script('claims.js')} {read} }}", [TYPED, comma])
    assert dict(zip(TYPED, theirs, strict=True)) == {text: ours(text) for text in TYPED}


GRAPH = {
    "variables": {"a": 0.7, "b": -1.2},
    "formulas": {
        "p": "gelu(a) + leaky_relu(b) + softplus(b)",
        "f": "sin(p) * cos(a) + abs(b) + min(a, b) * pi",
    },
}


@pytest.mark.parametrize(
    "example", ["reference", "adam", "softmax", "attention", "word2vec", GRAPH], ids=lambda one: str(one)[:9]
)
def test_the_script_s_equations_give_the_true_values(page, example):
    names = list(problem_of(example, "gradients,update").asked)
    problem = Problem(config_of(example), [names[0], names[-1]])
    exercise = json.loads(re.search(r'id="exercise">(.*?)</script>', practice_page([problem], "en"))[1])
    exercise["ids"] = list(problem.asked)
    work = "const known = new Map(Object.entries(goes[0].givens));"
    work += "return ids.map((id) => workOut(id, forms, lines, known).value)"
    values = page.evaluate(
        f"({{goes, forms, lines, ids}}) => {{ {script('equations.js')} {work} }}", exercise
    )
    true = [float(problem.derivation.unrounded[variable]) for variable in problem.asked.values()]
    assert values == pytest.approx(true, rel=1e-9, abs=1e-12)
