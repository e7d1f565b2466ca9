"""The slides: that they fit, and how they answer the keys."""

import io
import logging
from itertools import cycle, product

import pdfplumber
import pytest
from support import EXAMPLES, REFERENCE, handbook_of, need_module, run
from test_lecture import deck_of, slide_of, words_on

from derive.deck import frame
from derive.formats import WEASYPRINT, files
from derive.typeset.fonts import missing

LANGUAGES = ["en", "zh"]
HOSTILE = "</style><script>document.title='run'</script> **b** $x$ <img src=x> {{ 1 }} &amp;"


def dense(*widths, activation="relu", **more):
    layers = [{"units": units, "activation": activation} for units in widths[1:-1]] + [{"units": widths[-1]}]
    inputs = [(7 * i % 11 - 4) / 4 for i in range(widths[0])]
    return {"input": inputs, "target": [1] * widths[-1], "layers": layers} | more


WORDY = {"title": "W" * 300, "author": "字" * 300, "notes": {"loss": "word " * 399, "z1[1]": "字" * 2000}}
AWKWARD = {
    "4-8-8-3": dense(4, 8, 8, 3),
    "long numbers": dense(3, 4, 2, activation="gelu", decimals=12, l2=0.1, optimizer="adam", **WORDY),
    "long sums": dense(60, 3, 2, activation="tanh", decimals=12),
    "deep": dense(2, *[2] * 12, 1),
    "one weight": {"input": 1, "target": 2, "layers": [{"weights": [0.5]}]},
}
SOURCES = {name: name for name in EXAMPLES} | AWKWARD


def slides_of(source, *settings, language="en"):
    return deck_of(source, *settings, language=language).slides


def page_of(source, *settings, language="en"):
    handbook = handbook_of(source, *settings)
    return dict(files(handbook, "net", ["slides"], [language]))[f"net.{language}.slides.html"].decode()


@pytest.fixture
def page(browser):
    opened = browser.new_page(viewport={"width": 1280, "height": 720})
    errors = []
    opened.on("pageerror", lambda error: errors.append(error))
    yield opened
    opened.close()
    assert not errors


def load(page, tmp_path, html, slide=1):
    path = tmp_path / "slides.html"
    path.write_text(html, encoding="utf-8")
    page.goto(f"{path.as_uri()}#{slide}")
    page.evaluate("document.fonts.ready")
    return path.as_uri()


def test_the_reference_makes_one_lecture():
    slides = slides_of("reference")
    assert 30 <= 1 + len(slides) <= 60
    assert len({slide.topic.section.chapter.name for slide in slides}) == 8


@pytest.mark.parametrize("name", AWKWARD)
def test_an_awkward_network_has_few_words_too(name):
    assert max(map(words_on, slides_of(AWKWARD[name]))) <= 50


OVERFLOWS = """() => {
  document.documentElement.classList.remove("showing");
  return document.fonts.ready.then(() => [...document.querySelectorAll("section")].flatMap((section, i) => {
    const box = (element) => element.getBoundingClientRect();
    const figure = section.querySelector("figure:not(.early)");
    const parts = section.querySelectorAll("h1, h2, .body p, .row, .part, .body .m, table");
    return [...parts].filter((element) => {
      const a = box(element), frame = box(element.closest(".body, header"));
      const covers = (b) => a.right > b.left && a.left < b.right && a.bottom > b.top + 2 && a.top < b.bottom;
      const down = !element.matches(".part, .m") && (a.bottom > frame.bottom + 2 || a.top < frame.top - 2);
      return down || a.right > frame.right + 1 || a.left < frame.left - 1 || (figure && covers(box(figure)));
    }).map((element) => `${i + 1}: ${element.textContent.slice(0, 40)}`);
  }));
}"""


@pytest.mark.parametrize(
    ("name", "language"),
    sorted({*zip(SOURCES, cycle(LANGUAGES)), *product(["reference", "long numbers"], LANGUAGES)}),
)
def test_nothing_overflows(name, language, page, tmp_path):
    html = page_of(SOURCES[name], language=language)
    load(page, tmp_path, html)
    assert page.evaluate(OVERFLOWS) == []
    assert missing(html.replace("\n", "")) == []


def test_an_overflow_would_be_seen(page, tmp_path):
    load(page, tmp_path, page_of("reference").replace("font: 24pt", "font: 27pt"))
    assert page.evaluate(OVERFLOWS)


@pytest.mark.parametrize(("name", "language"), [("reference", "zh"), ("long numbers", "en")])
def test_the_pdf_is_clean(name, language, caplog):
    need_module("weasyprint")
    slides = slides_of(SOURCES[name], language=language)
    with caplog.at_level(logging.WARNING):
        made = dict(files(handbook_of(SOURCES[name]), "net", ["slides"], [language], WEASYPRINT))
        printed = made[f"net.{language}.slides.pdf"]()
    assert not caplog.messages
    with pdfplumber.open(io.BytesIO(printed)) as pdf:
        assert [(page.width, page.height) for page in pdf.pages] == [(960, 540)] * (1 + len(slides))
        for page in pdf.pages:
            marks = [c for c in page.chars if c["text"].strip()]
            assert all("Handbook" in c["fontname"] and "cid:" not in c["text"] for c in marks)
            # Leaves out the footer, and labels that a figure's edge hides.
            body = [c for c in marks if c["size"] > 13.5 and "Math" not in c["fontname"]]
            assert max(c["bottom"] for c in body) < frame.BODY.bottom + 2, page
            assert max(c["x1"] for c in marks) < frame.WIDTH - 20, page


def number_of(name):
    """The reference's slide that works a quantity, counting the cover."""
    slides = slides_of("reference")
    return 2 + next(i for i, slide in enumerate(slides) if slide is slide_of(slides, name))


def shown(page):
    return [part.get_attribute("class").split()[1] for part in page.locator(".work .part:visible").all()]


def lit(page, kind="targets"):
    lights = page.locator(f".current figure:visible .{kind}")
    return {light.get_attribute("data-name") for light in lights.all()}


def test_keys_reveal_formula_numbers_and_result_in_turn(page, tmp_path):
    number = number_of("z1[1]")
    load(page, tmp_path, page_of("reference"), number)
    assert (shown(page), lit(page), lit(page, "others")) == ([], {"h1[1]"}, set())
    stages = ["formula", "numbers", "numbers", "result"]
    for count, key in enumerate(["ArrowRight", "PageDown", "Space", "Enter"], 1):
        assert page.locator(".result:visible, .results:visible").count() == 0
        page.keyboard.press(key)
        assert shown(page) == stages[:count]
    assert "0.500" in page.locator(".result:visible").inner_text()
    page.mouse.click(900, 400)
    assert lit(page, "others") == {"h1[2]"} and page.locator(".results:visible").count() == 1
    page.keyboard.press("PageUp")
    page.keyboard.press("ArrowLeft")
    assert (shown(page), lit(page, "others")) == (stages[:3], set())
    page.keyboard.press("Shift+ArrowRight")
    assert f"#{number + 1}." in page.url
    assert page.locator(".current .waiting").count() == 0
    page.keyboard.press("b")
    assert page.locator("section:visible").count() == 0


def test_a_reload_keeps_the_step(page, tmp_path):
    load(page, tmp_path, page_of("reference"), number_of("z1[1]"))
    for _ in range(2):
        page.keyboard.press("ArrowRight")
    page.reload()
    assert shown(page) == ["formula", "numbers"]


def test_the_presenters_view_has_the_notes_and_keeps_in_step(page, tmp_path):
    number = number_of("z1[1]")
    load(page, tmp_path, page_of("reference"), number)
    with page.expect_popup() as opened:
        page.keyboard.press("p")
    speaker = opened.value
    speaker.wait_for_selector(".presenting .current")
    assert "Each unit multiplies the inputs" in speaker.locator("aside:visible").inner_text()
    assert speaker.locator("section:visible").count() == 2
    assert page.locator("aside:visible").count() == 0
    speaker.keyboard.press("ArrowRight")
    page.wait_for_url(f"**#{number}.1")
    page.reload()
    page.wait_for_function("partner !== null")
    page.keyboard.press("ArrowRight")
    speaker.wait_for_url(f"**#{number}.2")
    speaker.keyboard.press("b")
    page.wait_for_selector(".blank", state="attached")
    assert (page.locator("section:visible").count(), speaker.locator("section:visible").count()) == (0, 2)
    speaker.close()


def test_the_show_runs_offline_from_end_to_end_on_any_screen(page, tmp_path):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    address = load(page, tmp_path, page_of("reference"), "nonsense")
    page.keyboard.press("ArrowLeft")
    assert page.url.endswith("#1")
    page.evaluate(
        "for (let i = 0; i < 400; i++) dispatchEvent(new KeyboardEvent('keydown', {key: 'PageDown'}))"
    )
    assert page.url.endswith(f"#{1 + len(slides_of('reference'))}")
    assert page.locator(".part.waiting, .item.waiting").count() == 0
    page.set_viewport_size({"width": 1024, "height": 768})
    page.wait_for_function(
        "Math.round(document.querySelector('.current').getBoundingClientRect().width) == 1024"
    )
    assert [url for url in requests if not url.startswith("data:")] == [address]


def test_without_javascript_every_slide_is_whole(browser, tmp_path):
    page = browser.new_page(java_script_enabled=False)
    (tmp_path / "slides.html").write_text(page_of("reference"), encoding="utf-8")
    page.goto((tmp_path / "slides.html").as_uri())
    assert page.locator("section:visible").count() == 1 + len(slides_of("reference"))
    assert page.locator(".part:visible").count() == page.locator(".part").count() > 100
    assert page.locator("figure:visible").count() == sum(bool(s.frames) for s in slides_of("reference"))


def test_the_users_text_stays_text(page, tmp_path):
    # On a chapter that is left out, on a quantity that is passed over, and on one that has no line.
    notes = dict.fromkeys(["appendix", "W4[1,1]@1", "dL/dW2[2,2]", "x[1]"], HOSTILE)
    load(page, tmp_path, page_of(dense(2, 2, 2, 2, 2, 1, title=HOSTILE, author=HOSTILE, notes=notes)))
    assert page.title() == page.locator("h1").text_content() == HOSTILE
    assert [note.endswith(HOSTILE) for note in page.locator(".note").all_text_contents()] == [True] * 4
    assert page.locator("body script, img").count() == 1


def test_the_command_writes_both_files_for_chosen_chapters(tmp_path):
    need_module("weasyprint")
    (tmp_path / "net.yaml").write_text(REFERENCE + "chapters: [loss]\n", encoding="utf-8")
    assert run(tmp_path, "build", "net.yaml", "--format", "slides", "--lang", "en").returncode == 0
    assert sorted(p.name for p in (tmp_path / "output").glob("[!.]*")) == [
        "net.en.slides.html",
        "net.en.slides.pdf",
    ]
    html = (tmp_path / "output" / "net.en.slides.html").read_text(encoding="utf-8")
    assert html == page_of(REFERENCE + "chapters: [loss]\n")
    assert 3 <= html.count("<section") <= 6
