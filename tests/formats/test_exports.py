"""The same numbers in every format; equations that fit; figures that stand alone."""

import html
import re
from collections import Counter
from decimal import ROUND_HALF_UP, Decimal
from io import BytesIO
from xml.etree import ElementTree

import pytest
from exported import LANGUAGES, WIDE, exported, parts, untagged
from PIL import Image
from support import EXAMPLES, handbook_of, json_of, need_module, page_of

from derive.formats import NAMES, svg
from derive.maths.read import read
from derive.maths.tex import tex
from derive.typeset.breaks import INDENT, aligned, wrapped
from derive.typeset.measure import width

SPECIMEN = """
input: [0.83, -0.37]
target: 0.91
decimals: 5
layers:
  - {weights: [[0.53, -0.29], [0.31, 0.87]], bias: [0.13, -0.17], activation: tanh}
  - {weights: [0.47, -0.61], bias: 0.07}
"""
SPECIMEN_IDS = [
    "L",
    *(f"dL/dW{place}" for place in ("1[1,1]", "1[1,2]", "1[2,1]", "1[2,2]", "2[1,1]", "2[1,2]")),
]


def readable(name, data):
    """A file's text, without the numbers that only lay it out."""
    if name.endswith(("docx", "pptx")):
        markup = b"".join(parts(data, r"word/document.xml|ppt/slides/slide\d+.xml")).decode()
        return re.sub(r"− +(?=\d)", "−", untagged(markup))  # A sign is a run of its own.
    text = data.decode()
    if name.endswith("svg"):
        return html.unescape(" ".join(re.findall(r'aria-label="([^"]*)"', text)))
    if name.endswith(("html", "pdf")):
        return re.sub(r"− (?=\d)", "−", untagged(text))  # Typst's source has a space after a sign.
    if name.endswith("md"):
        return re.sub(r"(?m)^!\[.*", "", text)
    layout = r"(?s)\A.*\\tableofcontents|\\begin\{panel\}.*?\\end\{panel\}|\{[\d.]+em\}|\\sizebar\{.*?\}"
    return re.sub(layout, "", text) if name.endswith("tex") else text


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("form", [name for name in NAMES if name != "numpy"])  # That script states no result.
def test_the_specimen_has_the_same_numbers_in_every_format(form, language):
    values = json_of(SPECIMEN)["values"]
    expected = {Decimal(values[name]["shown"]) for name in SPECIMEN_IDS}
    assert len(expected) == len(SPECIMEN_IDS)
    texts = {name: readable(name, data) for name, data in exported(form, SPECIMEN, language).items()}
    figures = " ".join(texts.pop(name) for name in list(texts) if name.endswith("svg"))
    for name, text in (texts or {"the figures": figures}).items():
        numbers = map(Decimal, re.findall(r"-?\d+\.\d{5,}", text.replace("−", "-")))
        assert expected <= {n.quantize(Decimal("1e-5"), ROUND_HALF_UP) for n in numbers}, name


@pytest.mark.parametrize(
    ("form", "example"),
    [*((form, example) for form in ("md", "tex") for example in EXAMPLES), ("docx", "softmax")],
)
def test_a_document_prints_each_number_as_often_as_the_html_does(form, example):
    def decimals(form):
        name = f"net.en.{form}"
        return Counter(re.findall(r"\d+\.\d+", readable(name, exported(form, example)[name])))

    assert decimals(form) == decimals("html")


@pytest.mark.parametrize("room", [20, 26, 38])
def test_broken_lines_fit_and_keep_their_numbers(room):
    lines = list(handbook_of(WIDE).printed.values())
    overruns = 0
    for line in lines:
        (rows,) = aligned([line], room)
        overruns += sum(row.indented for row in rows)
        assert (
            max(width(row.maths) + INDENT * row.indented for row in rows) + width(line.symbol) <= room + 0.5
        )
        whole = " ".join(tex(stage.maths) for stage in line.stages)
        assert re.findall(r"\d+\.\d+", " ".join(tex(row.maths) for row in rows)) == re.findall(
            r"\d+\.\d+", whole
        )
    assert overruns > 10


@pytest.mark.parametrize(
    ("shape", "flat"),
    [
        (r"\frac{a + b}{%s}", "(a + b)/(%s)"),
        (r"\sqrt{%s}", "(%s)^{1/2}"),
        (r"2 \times \left(%s\right)", r"2 \times (%s)"),
    ],
)
def test_a_long_sum_is_broken_inside_whatever_holds_it(shape, flat):
    terms = " + ".join(["0.123"] * 20)
    rows = wrapped(read(shape % terms), 20)
    assert max(map(width, rows)) <= 20
    assert tex(sum(rows, ())).replace(" ", "") == (flat % terms).replace(" ", "")


@pytest.mark.parametrize("room", range(12, 24))
def test_a_sum_is_broken_between_its_brackets(room):
    rows = wrapped(read(r"2 \times (" + " + ".join(["(0.123 - 1)^{2}"] * 8) + ")"), room)
    assert all(tex(row).startswith("{} + (") for row in rows[1:])


@pytest.mark.parametrize("example", EXAMPLES)
def test_each_printed_figure_is_a_file_that_needs_nothing_else(example):
    figures = exported("svg", example, "zh")
    assert len(figures) == page_of(example, language="zh").count("<figcaption")
    for data in figures.values():
        elements = list(ElementTree.fromstring(data).iter())
        tags = {element.tag.partition("}")[2] for element in elements}
        assert tags == {"svg", "title", "rect", "path", "g", "use", "defs"}
        drawn = {f"#{element.get('id')}" for element in elements if element.get("d")}
        assert {element.get("{http://www.w3.org/1999/xlink}href") for element in elements} - {None} <= drawn


def test_only_the_chosen_chapters_give_figures():
    assert list(exported("svg", SPECIMEN + "chapters: [update]")) == ["net.en.rate.svg"]


def test_every_label_has_ink_in_its_place_with_no_font_at_hand():
    handbook = handbook_of("reference")
    panel = handbook.figures.weights.panels[0]
    labels_only = type(panel)(panel.width, panel.height, panel.top, [], panel.labels)
    png = need_module("resvg_py").svg_to_bytes(
        svg.svg_text(handbook.templates, [labels_only]), dpi=72, zoom=2, skip_system_fonts=True
    )
    image = Image.open(BytesIO(png)).convert("L")
    for label in panel.labels:
        left, top, right, bottom = label.box
        box = [2 * (svg.MARGIN + edge) for edge in (left, top - panel.top, right, bottom - panel.top)]
        assert image.crop(box).getextrema()[0] < 160, label.maths
