"""The handbook as it is printed and shown."""

import io
import logging
import re
from itertools import combinations
from unicodedata import normalize

import networks
import pdfplumber
import pytest
from support import EXAMPLES, ROOT, handbook_of, need_module, page_of, text_of

from derive.facts import Facts
from derive.figures import Figures
from derive.formats import html
from derive.typeset.fonts import missing
from derive.typeset.html import Drawn
from derive.typeset.paper import Paper
from derive.typeset.pdf import pdf_bytes

MM = 72 / 25.4


def dense(*widths, **more):
    layers = [{"units": units, "activation": "relu"} for units in widths[1:-1]] + [{"units": widths[-1]}]
    return {"input": [0.5, -1, 2, 1.5][: widths[0]], "target": [1] * widths[-1], "layers": layers} | more


def printed(source, language, caplog):
    need_module("weasyprint")
    with caplog.at_level(logging.WARNING):
        pdf = pdfplumber.open(io.BytesIO(pdf_bytes(page_of(source, language=language, for_paper=True))))
        assert not caplog.messages
    return pdf


GELU = "0.5*z*(1 + tanh(sqrt(2/pi)*(z + 0.044715*z^3)))"
PRINTED = {
    "long formula": (dense(2, 1) | {"layers": [{"weights": [0.5, 0.75], "activation": GELU}]}, "en", 24),
    "reference zh": ("reference", "zh", 24),
    "4-8-8-3": (dense(4, 8, 8, 3), "en", 40),
    "long numbers": (dense(3, 4, 2, decimals=12, l2=0.1, optimizer="adam", title="W" * 300), "en", 50),
    **{name: (name, "en", 40 if name != "reference" else 24) for name in EXAMPLES},
}


@pytest.mark.parametrize("name", PRINTED)
def test_pdf_is_clean(name, caplog):
    source, language, most_pages = PRINTED[name]
    with printed(source, language, caplog) as pdf:
        least_pages, least_headings = (4, 5) if handbook_of(source).config.in_symbols else (8, 20)
        assert least_pages < len(pdf.pages) <= most_pages
        assert len(list(pdf.doc.get_outlines())) > least_headings
        for page in pdf.pages:
            marks = [c for c in page.chars if c["text"].strip()]
            assert all("Handbook" in c["fontname"] and "cid:" not in c["text"] for c in marks)
            body = [c for c in marks if 15 * MM < c["bottom"] < page.height - 14 * MM]
            assert source != "reference" or max(c["bottom"] for c in body) > page.height / 4, (
                page
            )  # nearly empty
            assert min(c["x0"] for c in body) > 20 * MM - 1, page
            assert max(c["x1"] for c in body) < page.width - 20 * MM + 1, page
            last = max(body, key=lambda c: c["bottom"])
            assert last["non_stroking_color"][2] < 0.47 or last["non_stroking_color"][0] > 0.2, (
                page
            )  # a heading


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("name", EXAMPLES)
def test_the_fonts_have_every_character(name, language):
    page = page_of(name, language=language)
    assert missing(page.replace("\n", "")) == []


def test_the_handbook_has_its_chapters_cards_and_figures():
    page, text = page_of("reference"), text_of("reference")
    assert len(re.findall("<section", page)) == 9
    assert len(re.findall("<svg", page)) == 5
    for analogy in (
        "barista",
        "pass mark",
        "kitchen",
        "planned route",
        "gauge",
        "factory",
        "Express",
        "archery",
    ):
        assert analogy in text


NAMESAKES = "{variables: {x: 1}, formulas: {forward: 2*x, loss: forward^2}, notes: {loss: Mind this.}}"


@pytest.mark.parametrize("source", ["adam", NAMESAKES])
def test_anchors_are_unique_and_the_contents_lead_to_chapters(source):
    page = page_of(source)
    anchors = re.findall(r' id="([^"]*)"', page)
    assert len(anchors) == len(set(anchors)) > 12
    assert re.findall(r'<a href="#([^"]*)"><b>', page) == re.findall(r'<section id="([^"]*)"', page)


def test_a_note_reaches_a_node_named_loss():
    assert "Note on loss. Mind this." in text_of(NAMESAKES)


def test_both_catalogues_have_the_same_entries():
    def entries(language):
        paths = (ROOT / "templates/locales" / language).rglob("*.jinja")
        text = "".join(path.read_text(encoding="utf-8") for path in paths)
        return set(re.findall(r"(?m)^{% macro (\w+)", text))

    assert entries("en") ^ entries("zh") == {"count", "noun_for", "are", "listed"}  # English grammar


PLAIN = ("dense", "rows", "flatten", "formulas", "graph")  # kinds of layer with no figure of their own
DEEP = dense(2, *[2] * 12, 1)
DEEP["layers"][8]["residual"], DEEP["layers"][3]["residual"] = 1, 0


@pytest.mark.parametrize(
    "source",
    [
        *EXAMPLES,
        DEEP,
        dense(3, 4, 4, 2, decimals=12),
        dense(4, 8, 8, 3),
        dense(4, 30, 12, 9, l2=0.1),
        *networks.beyond_dense(10),
    ],
)
def test_labels_never_overlap(source):
    handbook = handbook_of(source)
    figures = Figures(handbook.working, Facts(handbook.derivation))
    layers = handbook.derivation.network.layers
    own = [f"layer{k.number}{side}" for k in layers if k.kind not in PLAIN for side in ("", "-back")]
    for name in (
        "weights",
        "values",
        "gradients",
        "rate",
        "training",
        *own,
        "graph",
    ):
        for panel in figures[name].panels:
            assert panel.width < 600, name
            assert panel.height < 660, name
            boxes = [label.box for label in panel.labels]
            assert all(box.left >= 0 and box.right <= panel.width + 0.5 for box in boxes), name
            for a, b in combinations(boxes, 2):
                assert a.right <= b.left or b.right <= a.left or a.bottom <= b.top or b.bottom <= a.top, name


def test_html_works_offline_on_a_phone(browser, tmp_path):
    path = tmp_path / "page.html"
    path.write_text(page_of("reference", language="zh"), encoding="utf-8")
    page = browser.new_page(viewport={"width": 375, "height": 667})
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_indices_stand_on_paper_where_the_style_sheet_puts_them(monkeypatch):
    def drawn():
        need_module("weasyprint")
        handbook = handbook_of("reference", "chapters=backward")
        page = html.page(handbook.book("en"), handbook.templates, for_paper=True)
        with pdfplumber.open(io.BytesIO(pdf_bytes(page))) as pdf:
            return [(c["text"], c["x0"]) for c in pdf.pages[2].chars if c["top"] > 18 * MM]

    characters = drawn()
    monkeypatch.setattr(Paper, "piece", Drawn.piece)
    elements = drawn()
    assert not any(text in "₁₂⁽⁾" for text, _ in elements)
    assert sum(text in "₁₂⁽⁾" for text, _ in characters) > 100
    assert len(characters) == len(elements)
    for (text, x), (plain, expected) in zip(characters, elements, strict=True):
        assert normalize("NFKC", text) == normalize("NFKC", plain)
        assert x == pytest.approx(expected, abs=2)


def test_the_lecturers_own_index_does_not_unstack_ours():
    need_module("weasyprint")
    page = page_of("reference", "chapters=forward", "author=H₂O", for_paper=True)
    with pdfplumber.open(io.BytesIO(pdf_bytes(page))) as pdf:
        assert "H₂O" in pdf.pages[0].extract_text().replace(" ", "")
        fonts = {c["fontname"] for sheet in pdf.pages for c in sheet.chars if c["text"] in "₁₂⁽⁾"}
    assert len(fonts) == 1 and "Indices" in fonts.pop()
