"""The slides: what they keep of the book, that it fits, and how they answer the keys."""

import io
import logging
import re
from itertools import chain, cycle, product

import pdfplumber
import pytest
from support import EXAMPLES, REFERENCE, handbook_of, need_module, run

from derive.deck import layout
from derive.deck.pictures import Map
from derive.deck.sections import Results, Words
from derive.document.nodes import Worked
from derive.document.text import plain
from derive.formats import WEASYPRINT, files
from derive.maths.tex import tex
from derive.maths.tree import EQUAL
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
    handbook = handbook_of(source, *settings)
    return layout.Deck(handbook.book(language), handbook.templates).slides


def page_of(source, *settings, language="en"):
    handbook = handbook_of(source, *settings)
    return dict(files(handbook, "net", ["slides"], [language]))[f"net.{language}.slides.html"].decode()


def blocks_of(slides, kind):
    return [item.block for slide in slides for item in slide.items if isinstance(item.block, kind)]


def words_of(source, *settings, language="en"):
    return " ".join(
        plain(text.text) for text in blocks_of(slides_of(source, *settings, language=language), Words)
    )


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


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_reference_makes_one_legible_lecture(language):
    slides = slides_of("reference", language=language)
    assert 30 <= 1 + len(slides) <= 45
    assert len({slide.chapter for slide in slides}) == 8
    for slide in slides:
        assert all(slide.size * item.size >= 18 for item in slide.items if item.kind != "words")


OVERFLOWS = """() => {
  document.documentElement.classList.remove("showing");
  return document.fonts.ready.then(() => [...document.querySelectorAll("section")].flatMap((section, i) => {
    const box = (element) => element.getBoundingClientRect();
    const figure = section.querySelector("figure");
    return [...section.querySelectorAll("h1, h2, .body p, .row, .part, .m, table")].filter((element) => {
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
    load(page, tmp_path, page_of("reference").replace("font-size:22pt", "font-size:25pt"))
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
            body = [c for c in marks if c["size"] > 12.5 and "Math" not in c["fontname"]]
            assert max(c["bottom"] for c in body) < layout.BODY.bottom + 2, page
            assert max(c["x1"] for c in marks) < layout.WIDTH - 20, page


def number_of(slides, name):
    """The slide that works a quantity, counting the cover."""
    return next(
        number
        for number, slide in enumerate(slides, 2)
        if slide.lit and name in (w.lines[0].variable.id for w in blocks_of([slide], Worked))
    )


def test_keys_reveal_formula_numbers_and_result_in_turn(page, tmp_path):
    number = number_of(slides_of("reference"), "z2[1]")
    load(page, tmp_path, page_of("reference"), number)

    def shown():
        return [p.get_attribute("class").split()[1] for p in page.locator(".work .part:visible").all()]

    def lit():
        return [light.get_attribute("data-unit") for light in page.locator(".light:visible").all()]

    assert (shown(), lit()) == ([], ["h2[1]"])
    stages = ["formula", "numbers", "numbers", "result"]
    for count, key in enumerate(["ArrowRight", "PageDown", "Space", "Enter"], 1):
        assert "0.760" not in page.locator(".current").inner_text()
        page.keyboard.press(key)
        assert shown() == stages[:count]
    assert "0.760" in page.locator(".result:visible").inner_text()
    page.mouse.click(900, 400)
    assert lit() == ["h2[2]"]
    page.keyboard.press("PageUp")
    page.keyboard.press("ArrowLeft")
    assert (shown(), lit()) == (stages[:3], ["h2[1]"])
    page.keyboard.press("Shift+ArrowRight")
    assert page.url.endswith(f"#{number + 1}")
    assert page.locator(".current .part.waiting").count() == 0
    page.keyboard.press("b")
    assert page.locator("section:visible").count() == 0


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


def test_the_users_text_stays_text(page, tmp_path):
    # On a chapter that is left out, on a quantity that is passed over, and on one that has no line.
    notes = dict.fromkeys(["appendix", "W4[1,1]@1", "dL/dW2[2,2]", "x[1]"], HOSTILE)
    load(page, tmp_path, page_of(dense(2, 2, 2, 2, 2, 1, title=HOSTILE, author=HOSTILE, notes=notes)))
    assert page.title() == page.locator("h1").text_content() == HOSTILE
    assert [note.endswith(HOSTILE) for note in page.locator(".note").all_text_contents()] == [True] * 4
    assert page.locator("body script, img").count() == 1


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_line_is_the_handbooks(name):
    handbook, worked = handbook_of(name), []
    for slide in slides_of(name):
        assert not any(item.runs_on for item in slide.items[:1]), "a line is split between slides"
        for item in slide.items:
            if item.runs_on:
                worked[-1][1].extend(item.rows)
            elif item.kind == "worked":
                worked.append((*item.block.lines, list(item.rows)))
    worked = [(line, rows) for line, rows in worked if line.variable]
    assert len(worked) > 15
    for line, rows in worked:
        assert line == handbook.printed[line.variable.id]
        stages = sum((stage.written for stage in line.stages), ())
        assert tex(sum((part.maths for part in chain(*rows)), ())) == tex(stages)


@pytest.mark.parametrize("name", ["conv", "rnn-bptt", "transformer"])
def test_each_kind_of_layer_has_its_card_and_its_figure(name):
    handbook, slides = handbook_of(name), slides_of(name)
    say = handbook.context("en")["say"]
    pictures = [[label.maths for label in slide.picture.drawing.labels] for slide in slides if slide.picture]
    layers = {layer.kind: layer for layer in reversed(handbook.derivation.network.layers)}
    for kind in layers.keys() - {"dense", "rows", "flatten"}:
        assert say.of(layers[kind]).card_title().strip() in [
            plain(slide.title) for slide in slides if slide.is_card
        ]
        panels = handbook.figures[f"layer{layers[kind].number}"].panels
        assert [label.maths for panel in panels for label in panel.labels] in pictures, kind


def test_attention_goes_back_stage_by_stage_under_true_headings():
    slides = [
        s
        for s in slides_of("transformer")
        if s.chapter == "Backpropagation" and "attention" in plain(s.title)
    ]
    heads = {w.lines[0].variable: plain(s.head) for s in slides for w in blocks_of([s], Worked)}
    roles = {variable.of[1].role: head for variable, head in heads.items() if variable}
    assert (roles["key"], roles["Wk"]) == ("The keys", "The weights")
    assert "matrix" not in plain(slides[0].head)


def test_no_node_of_a_graph_is_passed_off_as_like_another():
    graph = {"variables": {"x": 2, "y": 3}, "formulas": {"p": "x^2", "q": "y^3", "J": "p*q"}}
    forward = [slide for slide in slides_of(graph) if slide.chapter == "The forward pass"]
    assert [work.lines[0].variable.id for work in blocks_of(forward, Worked)] == ["p", "q", "J"]


def test_a_result_without_its_working_is_equal_only_if_it_is_exact():
    handbook, signs = handbook_of("reference"), set()
    for item in (item for slide in slides_of("reference") for item in slide.items if item.kind == "results"):
        for line, part in zip(item.block.lines, chain(*item.rows), strict=True):
            exact = handbook.derivation[line.variable] == handbook.working.shown(line.variable).value
            assert (EQUAL in part.maths) == exact, part
            signs.add(exact)
    assert signs == {True, False}


def test_each_kind_of_line_is_worked_and_the_others_give_results():
    slides = [slide for slide in slides_of("reference") if not slide.is_card]
    worked, stated = (
        {line.variable.id for block in blocks_of(slides, kind) for line in block.lines if line.variable}
        for kind in (Worked, Results)
    )
    assert {"z1[1]", "h3[1]", "L", "dL/dW5[1,1]", "dL/dh1[1]:z2", "dL/dh1[1]", "W1[1,1]@1", "L@1"} <= worked
    assert {"z1[2]", "dL/dW5[1,2]", "dL/dh1[2]"} <= stated - worked


@pytest.mark.parametrize(
    ("source", "name", "units"),
    [
        ("reference", "z3[2]", ["h3[2]"]),
        ("reference", "dL/dW3[1,2]", ["h3[1]"]),
        ("reference", "dL/dh1[2]:z2", ["h1[2]"]),
        ("reference", "b5[1]@1", ["yhat[1]"]),
        ("reference", "L", ["yhat[1]"]),
        ("softmax", "z2[2]", ["yhat[2]"]),
        (
            {"input": 1, "target": 1, "layers": [{"weights": [[1], [2]], "bias": 1}, {"units": 1}]},
            "b1[1]",
            ["h1[1]", "h1[2]"],
        ),
        ("xor", "z1[2]#3", ["h1[2]#1"]),
        (dense(2, 12, 2), "z1[9]", []),  # not drawn
    ],
)
def test_the_unit_in_hand(source, name, units):
    handbook = handbook_of(source)
    found = Map(handbook.derivation.network, handbook.figures.values.panels)
    assert found.units(handbook.derivation.find(name)) == units


def test_remarks_outlive_the_working_that_is_left_out():
    assert "The skip still carries" in words_of("reference", "W3[2,1]=-0.5")
    assert "The step was too long" in words_of("reference", "lr=10")


@pytest.mark.parametrize("name", SOURCES)
def test_no_sentence_dangles(name):
    for language, pointer in (
        ("en", r"\b(table|figure|Chapter|handbook)"),
        ("zh", "见表|下表|下图|表中|手册"),
    ):
        assert not re.search(pointer, words_of(SOURCES[name], language=language))
        for slide in slides_of(SOURCES[name], language=language):
            said = [item.block for item in slide.items if getattr(item.block, "kind", "") != "caption"]
            assert not (said and getattr(said[-1], "kind", "") == "heading"), said[-1]
            last = slide.items[-1].block if slide.items else None
            assert not (isinstance(last, Words) and last.leads), last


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
