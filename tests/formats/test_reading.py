"""Pages for those who listen to them, copy from them, or have no mouse."""

import re
from xml.etree import ElementTree

import pytest
from axe_playwright_python.sync_playwright import Axe
from listener import COPY, heard
from support import EXAMPLES, REFERENCE, as_seen, config_of, handbook_of, page_of

from derive.commands import main
from derive.document.nodes import Figure
from derive.formats import files
from derive.live.preview import Preview
from derive.live.source import Source
from derive.live.tab import Tab
from derive.maths.read import read
from derive.maths.tree import plain
from derive.typeset.mathml import mathml
from derive.values.derivation import Derivation

SMALL = """
input: [1, 0.5]
target: [1]
layers: [{weights: [[0.5, -0.2], [0.3, 0.8]], activation: sigmoid}, {weights: [0.4, 0.2]}]
"""
PAGES = {
    "handbook": "net.en.html",
    "handbook in Chinese": "net.zh.html",
    "live": "live.html",
    "slides": "net.en.slides.html",
    "sheet": "set/sheets/variant-01.en.html",
    "key": "set/keys/variant-01.en.html",
    "practice": "set/practice.en.html",
    "feedback": "marks/feedback/ann.en.html",
    "summary": "marks/summary.en.html",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """One page of each kind."""
    folder = tmp_path_factory.mktemp("pages")
    (config := folder / "net.yaml").write_text(SMALL, encoding="utf-8")
    for name, content in files(handbook_of(SMALL), "net", ["html", "slides"], ["en", "zh"]):
        if name.endswith(".html"):
            (folder / name).write_bytes(content)
    source = Source(config, (), lambda _: config_of(SMALL, "chapters=[forward]"))
    live = Preview(source, Derivation, None).page(Tab("en"))["page"]
    (folder / "live.html").write_text(live, encoding="utf-8")
    as_html = ["--lang", "en", "--format", "html", "--out"]
    assert main(["exercise", str(config), "--variants", "1", *as_html, str(folder / "set")]) == 0
    answers = "id,variant,z1[1],z1[2],L\nann,1,9,,7\n"
    (folder / "class.csv").write_text(answers, encoding="utf-8")
    assert (
        main(["mark", str(folder / "set"), str(folder / "class.csv"), *as_html, str(folder / "marks")]) == 0
    )
    return folder


@pytest.fixture
def opened(browser, folder):
    page = browser.new_page()

    def open_page(kind, width=1366):
        page.set_viewport_size({"width": width, "height": 720})
        page.goto((folder / PAGES[kind]).as_uri())
        page.evaluate("document.fonts.ready")
        return page

    yield open_page
    page.close()


def serious_faults(page):
    found = Axe().run(page).response["violations"]
    return [(f["id"], f["nodes"][0]["html"]) for f in found if f["impact"] in ("serious", "critical")]


@pytest.mark.parametrize("kind", PAGES)
def test_axe_finds_no_serious_fault(kind, opened):
    page = opened(kind, 1366 if kind in ("handbook", "live", "slides") else 375)
    # Without its script's class, the page shows every slide at once.
    page.evaluate("document.documentElement.classList.remove('showing')")
    page.evaluate("document.querySelector('details')?.setAttribute('open', ''), window.fitPage?.()")
    assert page.locator("math").count() > 0
    assert serious_faults(page) == []


def test_axe_would_see_a_fault(opened):
    page = opened("summary")
    page.evaluate("document.body.insertAdjacentHTML('beforeend', '<p aria-hidden=true><a href=#a>1</a>')")
    assert [name for name, _ in serious_faults(page)] == ["aria-hidden-focus"]


def test_a_screen_reader_gets_fractions_and_rows_and_nothing_twice(opened):
    page = opened("handbook")
    loss = heard(page, 'p[id="L"]')
    assert loss.count("Fraction(1 2)") == 2
    assert loss.count("L") == 1
    assert re.fullmatch(r"[^a-z]*(?:Fraction|y|[^a-z])* link\(yhat\[1\]\)", loss), loss
    matrices = heard(page, "#forward .matrices .working p")
    assert "TableRow(0.5 − 0.2) TableRow(0.3 0.8)" in matrices
    assert matrices.count("0.8") == 1


def test_the_keyboard_follows_a_link_inside_a_formula(opened):
    page = opened("handbook")
    page.locator('[id="h1[1]"] a[href]').first.focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.locator(":target").get_attribute("id") == "z1[2]"


def test_a_copy_makes_sense(opened):
    page = opened("handbook")
    assert (
        page.locator('p[id="L"]')
        .evaluate(COPY)
        .startswith("L = (1/2) (ŷ − y)^2 ≈ 1/2 × (".replace("ŷ", "y\u0302"))
    )
    assert "[0.5, −0.2; 0.3, 0.8]" in page.locator("#forward .matrices").first.evaluate(COPY)
    assert re.search(r"\nW\^\(1\)_11\t.*\t−0\.\d+", page.locator("#summary").evaluate(COPY))
    assert page.locator(".title").evaluate(COPY) == ""  # left to the browser


def test_a_triple_click_takes_a_whole_paragraph_with_its_formulas(opened):
    page = opened("handbook")
    paragraph = page.locator("#concepts .card p:has(math)").first
    paragraph.click(click_count=3, position={"x": 5, "y": 10})
    assert page.evaluate("getSelection().getRangeAt(0).toString()") == paragraph.text_content()


@pytest.mark.parametrize(
    ("formula", "copied"),
    [
        (r"\frac{1}{2N}", "1/(2N)"),
        (r"\tfrac{1}{2}x", "(1/2)x"),
        (r"\frac{\frac{a}{b}}{c}", "(a/b)/c"),
        (r"e^{2x}", "e^(2x)"),
        (r"x^{2}y", "x^2 y"),
        (r"\frac{\partial L}{\partial w}", "∂L/∂w"),
    ],
)
def test_a_copied_formula_has_one_meaning(formula, copied):
    assert plain(read(formula)) == copied


def test_scripts_and_accents_are_mathmls_own():
    assert mathml(read(r"\hat{y}^{2}_{1} < \sqrt{x}")).partition(">")[2] == (
        '<msubsup><mover accent="true"><mi>y</mi><mo>^</mo></mover><mn>1</mn><mn>2</mn></msubsup>'
        "<mo>&lt;</mo><msqrt><mi>x</mi></msqrt></math>"
    )


CHILDREN = {"mfrac": 2, "msub": 2, "msup": 2, "msubsup": 3, "mover": 2}


@pytest.mark.parametrize("name", EXAMPLES)
def test_mathml_is_well_formed_and_never_on_paper(name):
    page = page_of(name).partition("<body>")[2]
    formulas = ElementTree.fromstring(f"<all>{''.join(re.findall('<math.*?</math>', page))}</all>")
    assert len(formulas) > 50
    assert all(len(node) == CHILDREN.get(node.tag, len(node)) for node in formulas.iter())
    assert len(re.findall(r'<p (?:id|data-line)=[^>]*><span class="spoken">', page)) == len(
        re.findall("<p (?:id|data-line)=", page)
    )
    assert "<math" not in page_of(name, for_paper=True) + as_seen(page)


def test_a_figures_alternative_gives_its_numbers():
    figures = {f.name: f.panels[0].alternative for f in handbook_of(REFERENCE).book("en").every(Figure)}
    assert "W^(1)_12: −0.2" in figures["weights"]
    assert "∂L/∂W^(3)_12: −0.059" in figures["gradients"]
    assert figures["rate"].startswith("η = 0, L^+ ≈ 2.66×10^−1; η = ")
    assert f'aria-label="Figure 1.1: {figures["weights"]}"' in page_of(REFERENCE)
