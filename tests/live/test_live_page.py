"""The live page, in a browser."""

import re

import pytest
from listener import COPY, heard
from playwright.sync_api import expect
from serving import DEEPER, LARGE, with_rate
from support import REFERENCE, config_of, handbook_of, in_both_browsers, script_errors

from derive.commands.init import example_text
from derive.config import read_config
from derive.maths.tree import plain


@pytest.fixture
def page(browser, site):
    errors = script_errors(page := browser.new_page(viewport={"width": 1366, "height": 768}))
    page.set_default_timeout(60_000)
    expect.set_options(timeout=60_000)
    with page.expect_response("**/page"):
        page.goto(f"{site.server.url}?lang=en")
    yield page
    page.close()
    assert not errors


def field(page, name):
    return page.locator(f'input[name="{name}"]')


def button(page, words):
    return page.get_by_role("button", name=words, exact=True)


def expect_loss(page, source, *settings):
    """The page's line for the loss after the step ends as a build's does."""
    handbook = handbook_of(source, *settings)
    line = handbook.working.line(handbook.derivation.ids["L@1"])
    expect(page.locator('[id="L@1"]')).to_contain_text(re.match(r"[\d.]+", plain(line.aside))[0])


def top(page, name):
    return page.locator(f'[id="{name}"]').bounding_box()["y"]


@in_both_browsers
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


@in_both_browsers
def test_what_if_is_worked_and_undone(site, page):
    settings = ["W3[2,1]=-1/3", "x[2]=0.25", "y[1]=0", "lr=0.5"]
    for name, number in (setting.split("=") for setting in settings):
        field(page, name).fill(number)
    expect_loss(page, "reference", *settings)
    expect(field(page, "lr")).to_be_focused()
    assert site.path.read_text(encoding="utf-8") == REFERENCE

    field(page, "lr").fill("0.5x")
    expect(page.get_by_role("alert")).to_contain_text("'0.5x' is not a number")
    expect(field(page, "lr")).to_have_attribute("aria-invalid", "true")
    expect_loss(page, "reference", *settings)
    button(page, "Undo all").click()
    expect_loss(page, "reference")
    expect(field(page, "lr")).to_have_value("0.1")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_what_if_is_downloaded(page):
    settings = ["W3[2,1]=-1/3", "x[2]=0.25", "y[1]=0", "lr=0.5"]
    for name, number in (setting.split("=") for setting in settings):
        field(page, name).fill(number)
    with page.expect_download() as download:
        button(page, "Download").click()
    assert download.value.suggested_filename == "net-what-if.yaml"
    text = download.value.path().read_text(encoding="utf-8")
    assert read_config(text, "net.yaml") == config_of("reference", *settings)


@in_both_browsers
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


@pytest.mark.parametrize("browser", ["chromium with a screen reader"], indirect=True)
def test_what_is_heard_and_copied_follows_an_edit(page):
    field(page, "W1[1,1]").fill("0.625")
    expect(page.locator('[id="z1[1]"] math')).to_have_attribute("alttext", re.compile("0.625"))
    assert "= 0.625 × 1 +" in page.locator('[id="z1[1]"]').evaluate(COPY)
    assert heard(page, '[id="z1[1]"]').count("0.625") == page.locator('[id="z1[1]"]').evaluate(COPY).count(
        "0.625"
    )
    expect(page.locator("#appendix math").last).to_be_attached()
    assert "TableRow(0.625 − 0.2)" in heard(page, "#forward .matrices .working p")


def settled(page):
    expect(page.locator("html")).not_to_have_class(re.compile("waiting"))


@in_both_browsers
def test_the_place_is_kept_among_sections_that_look_alike(site, page):
    def lead(layer):
        return page.locator(f'p.lead:has(+ .working > [id="dL/dz{layer}[1]"])')

    def put_at_top(block):
        block.evaluate("block => scrollBy(0, block.getBoundingClientRect().top)")

    put_at_top(lead(1))
    field(page, "W1[1,1]").fill("-0.9")
    expect_loss(page, "reference", "W1[1,1]=-0.9")
    settled(page)
    assert lead(1).bounding_box()["y"] == pytest.approx(0, abs=2)

    field(page, "W4[1,1]").fill("0.75")
    expect_loss(page, "reference", "W1[1,1]=-0.9", "W4[1,1]=0.75")
    settled(page)
    put_at_top(lead(2))
    site.save(DEEPER)
    expect_loss(page, DEEPER, "W1[1,1]=-0.9", "W5[1,1]=0.75")
    settled(page)
    assert lead(3).bounding_box()["y"] == pytest.approx(0, abs=2)
    expect(field(page, "W5[1,1]")).to_be_focused()
    assert [field(page, name).input_value() for name in ("W4[1,1]", "W5[1,1]")] == ["0.5", "0.75"]


def test_what_is_typed_beside_a_bad_field_is_kept_through_a_save(site, page):
    field(page, "x[1]").fill("one")
    expect(page.get_by_role("alert")).to_contain_text("x[1]: 'one' is not a number")
    site.save(with_rate(0.2))
    expect(field(page, "lr")).to_have_value("0.2")
    field(page, "lr").fill("0.5")
    expect_loss(page, "reference", "lr=0.5")
    expect(page.get_by_text("The saved file has a fault")).to_be_hidden()
    field(page, "x[1]").fill("2")
    expect_loss(page, "reference", "lr=0.5", "x[1]=2")
    site.save(with_rate(0.3))
    expect(page.get_by_text("The save changed or removed lr")).to_be_visible()


def test_a_number_on_its_way_gets_no_message_until_it_is_entered(page):
    for text in ("0", "0.0"):
        with page.expect_response("**/page"):
            field(page, "lr").fill(text)
        settled(page)
        assert page.get_by_role("alert").is_hidden()
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("above 0")
    page.keyboard.type("00012345")
    expect(page.get_by_role("alert")).to_be_hidden()
    assert field(page, "lr").evaluate("field => field.scrollWidth <= field.clientWidth")


@in_both_browsers
def test_a_number_is_stepped_and_dragged_and_what_changes_is_shaded(page):
    field(page, "W5[1,1]").press("ArrowUp")
    button(page, "Increase").click()
    expect_loss(page, "reference", "W5[1,1]=0.6")
    expect(page.locator('[id="yhat[1]"] .result.changed')).to_have_attribute("title", "was 0.270")
    assert page.locator('[id="h4[1]"] .changed').count() == 0
    box = page.get_by_role("slider").bounding_box()
    page.mouse.move(box["x"] + 0.65 * box["width"], box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"], box["y"] + box["height"] / 2, steps=3)
    page.mouse.up()
    expect_loss(page, "reference", "W5[1,1]=-2")
    field(page, "lr").press("ArrowDown")
    expect(field(page, "lr")).to_have_value("0.079")
    button(page, "Undo all").click()
    expect(page.locator(".changed")).to_have_count(0)


@in_both_browsers
def test_a_step_carries_the_new_weights_into_the_next(page):
    losses = handbook_of("reference", "steps=2").derivation.training.losses
    for count in (1, 2):
        button(page, "Take this step").click()
        expect(page.locator("#page-steps")).to_have_text(f"Steps taken: {count}.")
        expect(page.locator('[id="L"] .result')).to_contain_text(f"{float(losses[count]):.3f}")
    button(page, "Undo all").click()
    expect(page.locator("#page-steps")).to_be_hidden()
    expect_loss(page, "reference")


@pytest.mark.parametrize("site", [LARGE], indirect=True, ids=["large"])
def test_a_click_on_a_given_outside_the_grids_gives_it_a_field(page):
    page.locator('a[data-of="W3[1,12]"]').first.click()
    expect(field(page, "W3[1,12]")).to_be_focused()


def test_on_a_projector_the_panel_covers_no_text(page):
    page.set_viewport_size({"width": 1024, "height": 768})
    panel, text = (page.locator(name).bounding_box() for name in ("#page-panel", "main"))
    assert text["x"] + text["width"] <= panel["x"]
    assert panel["width"] < 0.3 * 1024
    assert page.locator("#page-panel").evaluate("panel => panel.scrollWidth <= panel.clientWidth")


@pytest.mark.parametrize("site", [example_text("least-squares")], indirect=True, ids=["arrays"])
def test_an_entry_of_a_matrix_is_edited_and_a_derivation_in_symbols_has_no_numbers(site, page):
    page.locator('a[data-of="X[3,2]"]').first.click()
    page.keyboard.type("5")
    expect(page.locator('a.changed[data-of="X[3,2]"]').first).to_have_text("5")
    site.save(example_text("attention-symbols"))
    expect(page.get_by_text("This derivation is in symbols")).to_be_visible()
    assert page.locator("#page-panel :is(input, math, .spoken)").count() == 0
    site.save(REFERENCE)
    field(page, "lr").press("ArrowUp")
    expect_loss(page, "reference", "lr=0.13")
