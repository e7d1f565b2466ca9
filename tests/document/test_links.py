"""A number leads to the line that made it, and a line lights its place in the diagram."""

import io
import json
import re
from fractions import Fraction
from unicodedata import normalize

import pdfplumber
import pytest
from support import (
    EXAMPLES,
    WITH_NUMBERS,
    as_seen,
    handbook_of,
    in_both_browsers,
    need_module,
    page_of,
    script_errors,
)

from derive.typeset.pdf import pdf_bytes

WIDE = {"input": [1, 2], "target": [1], "layers": [{"units": 12, "activation": "tanh"}, {"units": 1}]}


def places_of(source, *settings):
    page = page_of(source, *settings)
    return json.loads(re.search(r'id="page-atlas">(.*?)</script>', page)[1])["places"]


@pytest.mark.parametrize("name", WITH_NUMBERS)
def test_each_marked_number_is_the_value_of_its_quantity(name):
    handbook = handbook_of(name)
    page, derivation = page_of(name), handbook.derivation
    numbers = re.findall(r'<a data-of="([^"]*)"[^>]*>\(?(−?\d+\.?(\d*))\)?</a>', page)
    assert len(numbers) > 20
    for quantity, text, places in numbers:
        error = Fraction(text.replace("−", "-")) - Fraction(
            *derivation[derivation.ids[quantity]].as_integer_ratio()
        )
        assert abs(error) <= Fraction(1, 2 * 10 ** len(places)), quantity


@pytest.mark.parametrize("name", EXAMPLES)
def test_marks_change_nothing_that_is_printed(name):
    def printed(page):
        text = re.sub("<[^>]*>", "", as_seen(page).partition("<main>")[2])
        # Indices may stand in either order.
        return [sorted(normalize("NFKC", word)) for word in text.split()]

    assert printed(page_of(name)) == printed(page_of(name, for_paper=True))


@pytest.mark.parametrize(
    "case", [*((name,) for name in WITH_NUMBERS), ("reference", "chapters=[backward]"), (WIDE,)]
)
def test_every_link_has_a_line_and_none_reaches_the_pdf(case):
    page = page_of(*case)
    targets = set(re.findall(r'<a data-of="[^"]*" href="#([^"]*)"', page))
    assert targets
    assert targets <= set(re.findall(r'<p id="([^"]*)"', page))
    assert "<a " not in page_of(*case, for_paper=True).partition("<main>")[2]


def test_the_pdf_keeps_the_number_and_other_links():
    need_module("weasyprint")
    page = page_of("reference", "chapters=[loss]", for_paper=True)
    with pdfplumber.open(io.BytesIO(pdf_bytes(page))) as pdf:
        assert [bool(sheet.annots) for sheet in pdf.pages] == [True, False]  # the contents, and the chapter
        assert "0.270" in pdf.pages[1].extract_text()


def test_places_follow_the_equations():
    places = places_of("reference")
    assert places["z3[2]"] == places["a3[2]"] == places["dL/db3[2]"] == places["h3[2]@1"] == ["h3[2]"]
    assert places["dL/dW3[1,2]"] == places["W3[1,2]@1"] == places["change:W3[1,2]"] == ["W3[1,2]"]
    assert places["dL/dh1[1]:z2"] == ["h1[1]"]
    assert places["L"] == ["yhat[1]"]
    softmax = places_of("softmax")
    assert all(len(found) == 1 for name, found in softmax.items() if name.startswith("z") and "[" in name)
    assert softmax["z2"] == ["yhat[1]", "yhat[2]", "yhat[3]"]
    assert places_of("xor", "steps=1", "detail=full")["z1[2]#3"] == ["h1[2]#1"]


def test_a_unit_that_the_diagram_leaves_out_lights_nothing():
    places = places_of(WIDE)
    assert (places["z1[9]"], places["z1[12]"]) == ([], ["h1[12]"])


@pytest.fixture
def opened(browser, tmp_path):
    pages, errors = [], []

    def open_page(width=1366, source="reference", **options):
        path = tmp_path / "page.html"
        path.write_text(page_of(source), encoding="utf-8")
        pages.append(page := browser.new_page(viewport={"width": width, "height": 720}, **options))
        errors.append(script_errors(page))
        page.goto(path.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not any(errors)


def lit(page, kind="lit"):
    return page.eval_on_selector_all(f"#page-dock .{kind}", "paths => paths.map(path => path.dataset.name)")


@pytest.mark.parametrize("scripts", [True, False])
def test_a_number_leads_to_its_line_and_back(opened, scripts):
    page = opened(java_script_enabled=scripts)
    line = page.locator('[id="dL/dW3[1,2]"]')
    line.locator("a", has_text="0.370").click()
    assert page.locator(":target").get_attribute("id") == "h2[2]"
    assert 0 < page.locator(":target").bounding_box()["y"] < 720
    page.go_back()
    assert 0 < line.bounding_box()["y"] < 720
    page.locator("#summary td").get_by_text("−0.730").click()
    assert page.locator(":target").get_attribute("id") == "dL/db5[1]"


@in_both_browsers
def test_pointing_lights_the_diagram_beside_the_line(opened):
    page = opened()
    line = page.locator('[id="dL/dW3[1,2]"]')
    line.hover(position={"x": 2, "y": 10})
    assert (lit(page), lit(page, "near")) == (["W3[1,2]"], ["h3[1]", "h2[2]"])
    dock, box = page.locator("#page-dock").bounding_box(), line.bounding_box()
    assert box["x"] + box["width"] <= dock["x"] <= 1366 - dock["width"]
    assert 0 <= dock["y"] <= 720 - dock["height"]
    line.locator("a").last.focus()
    assert lit(page) == ["h2[2]"]


def test_on_a_phone_a_tap_shows_the_diagram_and_another_hides_it(opened):
    page = opened(375, has_touch=True)
    dock = page.locator("#page-dock")
    assert not dock.is_visible()
    page.locator('[id="z2[1]"]').tap(position={"x": 2, "y": 10})
    assert dock.is_visible()
    assert lit(page) == ["h2[1]"]
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    dock.tap()
    assert not dock.is_visible()
