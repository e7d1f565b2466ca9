"""The same deck for PowerPoint."""

import io
import re
import subprocess
from functools import cache
from xml.etree import ElementTree
from zipfile import ZipFile

import pdfplumber
import pytest
from support import EXAMPLES, handbook_of, need_module, need_program
from test_lecture import slide_of
from test_slides import AWKWARD, HOSTILE, dense, slides_of

from derive.formats import files
from derive.formats.omml import NAMESPACE
from derive.formats.pptx_linear import ABOVE, BELOW, pieces
from derive.formats.pptx_text import COMPATIBILITY, DRAWING
from derive.maths.read import read
from derive.maths.tex import tex

A, M = f"{{{DRAWING}}}", f"{{{NAMESPACE}}}"


def made(handbook, language="en"):
    for module in ("pptx", "resvg_py"):
        need_module(module)
    ((name, data),) = files(handbook, "net", ["pptx"], [language])
    assert name == f"net.{language}.pptx"
    return data


@cache
def reference(language):
    return made(handbook_of("reference"), language)


def pages_of(data):
    with ZipFile(io.BytesIO(data)) as package:
        assert not any(b"External" in package.read(name) for name in package.namelist() if ".rels" in name)
        count = sum(name.startswith("ppt/slides/slide") for name in package.namelist())
        return [ElementTree.fromstring(package.read(f"ppt/slides/slide{n + 1}.xml")) for n in range(count)]


def text_in(element, kind=A):
    return "".join(text.text or "" for text in element.iter(kind + "t"))


@pytest.mark.parametrize("name", [*EXAMPLES, "long numbers"])
def test_it_is_the_same_deck_with_native_equations(name):
    source = AWKWARD.get(name, name)
    slides = slides_of(source)
    _, *pages = pages_of(reference("en") if name == "reference" else made(handbook_of(source)))
    for slide, page in zip(slides, pages, strict=True):
        assert len(page.findall(".//{*}pic")) == len(slide.frames)
        assert "$" not in text_in(page) and "\\" not in text_in(page) + text_in(page, M)
        assert len(page.findall(f".//{M}oMath")) >= sum(len(item.rows) for item in slide.items)
        assert all(
            branch.find(f".//{M}oMath") is None for branch in page.iter(f"{{{COMPATIBILITY}}}Fallback")
        )
        for part in (part for item in slide.items for row in item.rows for part in row):
            if (
                part.stage == "result"
                and "\\" not in (number := tex(part.maths).split()[-1])
                and "{" not in number
            ):
                assert number.replace("-", "−") in text_in(page, M)


def test_the_same_config_gives_the_same_bytes():
    assert made(handbook_of("reference")) == reference("en")


def test_nothing_calls_the_deck_four_by_three():
    with ZipFile(io.BytesIO(reference("en"))) as package:
        size = ElementTree.fromstring(package.read("ppt/presentation.xml")).find("{*}sldSz")
        markup = b"".join(package.read(name) for name in package.namelist() if name.endswith("xml"))
    assert size.attrib == {"cx": "12192000", "cy": "6858000"}
    assert b"4:3" not in markup and b"screen4x3" not in markup


def test_each_picture_has_a_text_alternative():
    pictures = [picture for page in pages_of(reference("en")) for picture in page.iterfind(".//{*}pic")]
    assert pictures
    assert all(len(picture.find(".//{*}cNvPr").get("descr")) > 10 for picture in pictures)


@pytest.mark.parametrize(
    ("formula", "line"),
    [
        (r"\tfrac{1}{2}(a - b)^{2}", "(1/2)(a − b)↑2"),
        (r"\frac{a + b}{2 c} - 1", "(a + b)/(2c) − 1"),
        (r"\frac{\partial L}{\partial z_{1}} \cdot x", "∂L/∂z↓1 ⋅ x"),
        (r"\frac{1}{\frac{a}{b}}", "1/(a/b)"),
        (r"e^{x^{2}}", "e↑x↑^↑2"),
        (r"\sqrt{v} + \begin{bmatrix}1 & -2 \\ 3 & 4\end{bmatrix}", "√(v) + [1\u2002−2; 3\u20024]"),
    ],
)
def test_a_formula_keeps_its_meaning_along_the_line(formula, line):
    arrows = {ABOVE: "↑", BELOW: "↓", 0: ""}
    assert "".join(arrows[piece.baseline] + piece.text for piece in pieces(read(formula))) == line


def test_the_unit_in_hand_is_lit_in_the_picture():
    from PIL import Image

    def middle_of_the_light(slide):
        picture, *_ = (shape for shape in slide.shapes if hasattr(shape, "image"))
        image = Image.open(io.BytesIO(picture.image.blob)).convert("RGB")
        left, _, right, _ = image.getchannel("B").point(lambda blue: 255 * (blue < 20)).getbbox()
        return (left + right) / 2 / image.width

    pages = need_module("pptx").Presentation(io.BytesIO(reference("en"))).slides
    slides = enumerate(slides_of("reference"), 1)
    forward = [pages[i] for i, s in slides if s.topic.section.chapter.name == "forward" and s.items]
    places = [round(middle_of_the_light(page), 1) for page in forward]
    assert places == sorted(places) and len(set(places)) >= 4


def test_clicks_reveal_formula_numbers_and_result_in_turn():
    slides = slides_of("reference")
    _, *pages = pages_of(reference("en"))
    for slide, page in zip(slides, pages, strict=True):
        assert len(page.findall(".//{*}cTn[@nodeType='clickEffect']")) == slide.steps
        shapes = {shape.get("id") for shape in page.iterfind(".//{*}cNvPr")}
        assert {target.get("spid") for target in page.iterfind(".//{*}spTgt")} <= shapes
        if slide is slide_of(slides, "z1[1]"):
            boxes = page.iterfind(".//{*}Fallback/{*}sp")
            texts = {box.find(".//{*}cNvPr").get("id"): text_in(box).replace(" ", "") for box in boxes}
            revealed = [texts.get(target.get("spid")) for target in page.iterfind(".//{*}spTgt")]
    formula, numbers, products, result, *_ = revealed
    assert formula.endswith("+b1(1)") and numbers == "=0.5×1+(−0.2)×0.5+0.1"
    assert products == numbers + "=0.500+(−0.100)+0.1" and result == products + "=0.500"


@pytest.mark.parametrize(("language", "words"), [("en", "Each unit multiplies"), ("zh", "每个神经元")])
def test_the_books_prose_is_in_the_notes(language, words):
    _, *pages = need_module("pptx").Presentation(io.BytesIO(reference(language))).slides
    slides = slides_of("reference", language=language)
    for slide, page in zip(slides, pages, strict=True):
        assert page.has_notes_slide == bool(slide.topic.notes)
        if slide is slide_of(slides, "z1[1]"):
            assert words in page.notes_slide.notes_text_frame.text


def test_libreoffice_reads_every_click(tmp_path):
    handbook = handbook_of("reference", "chapters=[loss]")
    (tmp_path / "net.pptx").write_bytes(made(handbook))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [need_program("soffice"), profile, "--headless", "--convert-to", "fodp", "net.pptx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    saved = (tmp_path / "net.fodp").read_text(encoding="utf-8")
    steps = sum(slide.steps for slide in slides_of("reference", "chapters=[loss]"))
    assert saved.count('node-type="on-click"') == steps > 5
    targets = re.findall(r'targetElement="(\w+)"', saved)
    assert len(targets) >= steps and all(f'xml:id="{target}"' in saved for target in targets)


def test_the_users_text_stays_text():
    text = f"# {HOSTILE} ![x](net.yaml) [y](z) `c` \\frac"
    source = dense(1, 1, title=text, author="1. " + text, notes={"loss": text})
    cover, *pages = pages_of(made(handbook_of(source)))
    assert [text_in(paragraph) for paragraph in cover.iter(A + "p")][::2] == [text, "1. " + text]
    assert any(text in text_in(page) for page in pages)


def test_libreoffice_draws_every_slide_with_its_numbers(tmp_path):
    (tmp_path / "net.pptx").write_bytes(reference("en"))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [need_program("soffice"), profile, "--headless", "--convert-to", "pdf", "net.pptx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    with pdfplumber.open(tmp_path / "net.pdf") as pdf:
        assert len(pdf.pages) == 1 + len(slides_of("reference"))
        assert round(pdf.pages[0].width / pdf.pages[0].height, 2) == 1.78
        text = "".join(c["text"] for page in pdf.pages for c in page.chars).replace(" ", "")
        assert all(c["bottom"] < page.height for page in pdf.pages for c in page.chars)
    assert "=0.5×1+(−0.2)×0.5+0.1" in text
    assert "L=(1/2)(" in text
