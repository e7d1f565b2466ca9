"""The handbook and homework on a phone and on a laptop."""

import pytest
from playwright.sync_api import expect
from support import EXAMPLES, in_both_browsers, page_of, script_errors

from derive.commands import main
from derive.commands.init import example_text
from derive.figures.drawing import SIZE

PHONE, LAPTOP = 390, 1280
FAULTS = """async (phone) => {
  await document.fonts.ready;
  fitPage();
  const faults = [], all = (selector) => [...document.querySelectorAll(selector)];
  const note = (what, element) => faults.push(`${what}: ${element.innerText.slice(0, 80)}`);
  const root = document.documentElement;
  if (root.scrollWidth > root.clientWidth) faults.push("the page scrolls sideways");
  for (const box of all(".working, .display, .panel, .table")) {
    if (box.scrollWidth <= box.clientWidth + 1) continue;
    // A phone can't hold a table of many columns, but it must show that there are more.
    const isLong = box.querySelector("tr")?.children.length > 6;
    if (!(innerWidth === phone && isLong && box.matches(".more-right[tabindex]"))) note("cut off", box);
  }
  for (const link of all("a[href]")) {
    if (!document.getElementById(link.getAttribute("href").slice(1))) note("leads nowhere", link);
  }
  for (const fraction of all(".frac")) {
    const sign = fraction.previousSibling;
    if (!/[−+=≈]\\s?$/.test(sign?.textContent ?? "")) continue;
    const range = document.createRange();
    range.selectNodeContents(sign);
    const end = [...range.getClientRects()].at(-1), start = fraction.getBoundingClientRect();
    if (end && start.left < end.right - 2) note("parted from its sign", fraction.closest("p, div"));
  }
  return faults;
}"""


@pytest.fixture
def opened(browser, tmp_path):
    errors = script_errors(page := browser.new_page())

    def open_page(html, width):
        (path := tmp_path / "page.html").write_text(html, encoding="utf-8")
        resize(page, width)
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert not errors


def resize(page, width):
    page.set_viewport_size({"width": width, "height": 760})


def faults_at_each_width(page):
    found = {}
    for width in (PHONE, LAPTOP):
        resize(page, width)
        found[width] = page.evaluate(FAULTS, PHONE)
    return {width: faults for width, faults in found.items() if faults}


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_fits_and_its_links_lead_somewhere(opened, name):
    language = ("en", "zh")[EXAMPLES.index(name) % 2]
    assert faults_at_each_width(opened(page_of(name, language=language), PHONE)) == {}


@pytest.mark.parametrize("browser", ["firefox"], indirect=True)
@pytest.mark.parametrize("name", ["reference", "transformer"])
def test_firefox_fits_the_page_too(opened, name):
    assert faults_at_each_width(opened(page_of(name), PHONE)) == {}


def test_each_fault_would_be_seen(opened):
    spoilt = "<style>svg { min-width: 500px } header { width: 200vw }"
    spoilt += ".held { white-space: normal !important } .working p { margin-right: 11em }"
    spoilt += "</style><a href='#gone'>1</a></main>"
    faults = opened(page_of("adam").replace("</main>", spoilt), PHONE).evaluate(FAULTS, PHONE)
    kinds = {"the page scrolls sideways", "cut off", "leads nowhere", "parted from its sign"}
    assert kinds <= {fault.partition(":")[0] for fault in faults}


def test_homework_fits(opened, tmp_path):
    (config := tmp_path / "net.yaml").write_text(example_text("mazur"), encoding="utf-8")
    (answers := tmp_path / "class.csv").write_text("id,variant,dL/dh1[1],L\nann,1,9,7\n", encoding="utf-8")
    folder, as_html = tmp_path / "homework", ["--lang", "en", "--format", "html", "--out"]
    assert main(["exercise", str(config), "--variants", "1", *as_html, str(folder / "set")]) == 0
    assert main(["mark", str(folder / "set"), str(answers), *as_html, str(folder / "marks")]) == 0
    pages = list(folder.rglob("*.html"))
    assert {"sheets", "keys", "feedback"} <= {path.parent.name for path in pages}
    for path in pages:
        assert faults_at_each_width(opened(path.read_text(encoding="utf-8"), PHONE)) == {}, path


@in_both_browsers
def test_a_line_breaks_at_an_equals_sign_before_it_breaks_a_sum(opened):
    page = opened(page_of("reference", "chapters=[forward]"), PHONE)
    first, second = (
        page.locator(f'[id="z2[1]"] [data-of="{name}"]').bounding_box() for name in ("W2[1,1]", "b2[1]")
    )
    line = page.locator('[id="z2[1]"]').bounding_box()
    assert line["y"] + first["height"] < first["y"] == pytest.approx(second["y"], abs=1)


@in_both_browsers
def test_a_tap_enlarges_a_figure_and_another_fits_it_again(opened):
    page = opened(page_of("reference", "chapters=[network]"), PHONE)
    panel = page.get_by_role("button", name="Enlarge: Figure 1.1")
    label = panel.locator("text", has_text="0.8")
    small = label.bounding_box()["width"]
    panel.click(position={"x": 300, "y": 50})
    assert label.bounding_box()["width"] > 1.8 * small
    assert panel.evaluate("panel => panel.scrollLeft") > 100
    expect(panel).to_contain_class("more-left")
    panel.press("Enter")
    assert label.bounding_box()["width"] == pytest.approx(small)
    resize(page, LAPTOP)
    expect(panel).to_have_count(0)


@in_both_browsers
def test_the_side_diagram_is_large_enough_to_read_and_shows_what_is_lit(opened):
    page = opened(page_of("reference"), LAPTOP)
    for name in ("dL/dW5[1,2]", "dL/dW1[1,1]"):
        page.locator(f'[id="{name}"]').hover(position={"x": 2, "y": 10})
        frame, lit = (page.locator(f"#page-dock {part}").bounding_box() for part in ("> div", ".lit"))
        assert frame["x"] <= lit["x"] <= frame["x"] + frame["width"] - lit["width"]
    svg = page.locator("#page-dock svg")
    assert svg.evaluate("svg => svg.getBoundingClientRect().width / svg.viewBox.baseVal.width") * SIZE > 11.9


@in_both_browsers
def test_the_contents_stay_at_hand(opened):
    page = opened(page_of("reference"), PHONE)
    bar = page.locator("#page-contents")
    assert bar.is_hidden()
    page.locator('[id="dL/dW3[1,2]"]').evaluate("line => line.scrollIntoView()")
    expect(bar.locator("summary")).to_contain_text("4.3 Layer 3")
    bar.locator("summary").click()
    expect(bar.get_by_role("link")).to_have_count(page.locator("h1, h2").count())
    assert page.evaluate(FAULTS, PHONE) == []
    bar.get_by_role("link", name="2.2").click()
    expect(bar.locator("summary")).to_contain_text("2.2")
    assert bar.bounding_box()["height"] <= page.locator(":target").bounding_box()["y"] < 60
