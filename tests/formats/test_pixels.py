"""Rules that are drawn, not typed: seen as a viewer shows them."""

import io
import re
import subprocess
from dataclasses import replace
from itertools import pairwise

import pytest
from PIL import Image
from support import handbook_of, need_module, need_program

from derive.document.nodes import Display
from derive.formats import html
from derive.maths.read import read
from derive.typeset.html import Drawn
from derive.typeset.pdf import pdf_bytes

INK = 150  # darker than this, of 255


def page_with(formulas, style, for_paper):
    handbook = handbook_of("reference", "chapters=[loss]")
    blocks = [Display([read(formula)]) for formula in formulas]
    document = replace(handbook.book("en"), cover=None, chapters=[], opening=blocks)
    page = html.page(document, handbook.templates, for_paper=for_paper)
    bare = "header { display: none } @page :first { @bottom-center { content: none } }"
    return page.replace("</head>", f"<style>{bare} {style}</style></head>")


def printed(formulas, style, dots):
    need_module("weasyprint")
    pdf = pdf_bytes(page_with(formulas, style, for_paper=True))
    command = [need_program("pdftoppm"), "-r", str(dots), "-gray", "-singlefile", "-"]
    return Image.open(io.BytesIO(subprocess.run(command, input=pdf, capture_output=True, check=True).stdout))


def ink(image):
    return image.convert("L").point(lambda level: 255 * (level < INK))


def bands(inked):
    """Each stretch of rows with ink, cut to its ink."""
    found, top = [], None
    for y, has_ink in enumerate([*inked.getprojection()[1], 0]):
        if has_ink and top is None:
            top = y
        elif not has_ink and top is not None:
            band = inked.crop((0, top, inked.width, y))
            found.append(band.crop(band.getbbox()))
            top = None
    return found


SHIFTS = 20  # places across one pixel
SHIFTED = "".join(
    f".display:nth-of-type({n + 1}) {{ padding: {1 / SHIFTS}px 0 0 {2 * n / SHIFTS}px }}"
    for n in range(SHIFTS)
)


@pytest.mark.parametrize("dots", [72, 96, 110])
def test_a_matrix_keeps_both_brackets_wherever_it_falls(dots):
    style = SHIFTED + ".column { color: #fff }"
    image = printed([r"\begin{bmatrix} 1 & 2 \\ 3 & 4 \end{bmatrix}"] * SHIFTS, style, dots)
    marked = [0, *image.point(lambda level: 255 * (level < 255)).getprojection()[1]]
    tops = [y for y, (above, here) in enumerate(pairwise(marked)) if here and not above]
    assert len(tops) == SHIFTS
    for top in tops:
        across = [255 - image.getpixel((x, top + dots // 8)) for x in range(image.width)]
        middle = image.width // 2
        assert min(sum(across[:middle]), sum(across[middle:])) > 100  # of 255, for a black pixel


ROOTS = [
    r"\sqrt{v^{(2)}_{2} + \epsilon}",
    r"\sqrt{x^{2} + 1}",
    r"\sqrt{0.5 + 1\times 10^{-5}}",
    r"\sqrt{\tfrac{1}{3} + b}",
    r"\sqrt{\hat{b} + (d)}",
    r"\sqrt{2}",
]


@pytest.mark.parametrize("medium", ["paper", "screen"])
def test_a_roots_bar_clears_what_is_under_it_and_meets_its_sign(medium, request):
    def seen(style):
        style += ".display { margin: 1.5em 0 }"
        if medium == "paper":
            return ink(printed(ROOTS, style, 300))
        page = request.getfixturevalue("browser").new_page(device_scale_factor=3)
        page.set_content(page_with(ROOTS, style, for_paper=False))
        page.evaluate("document.fonts.ready")
        return ink(Image.open(io.BytesIO(page.screenshot())))

    # Without the sign, white must part each bar from what it covers. With it, the two must be one shape.
    assert len(bands(seen(".surd { color: #fff }"))) == 2 * len(ROOTS)
    signs = bands(seen(".root { color: #fff; border-color: #000 }"))
    assert len(signs) == len(ROOTS)
    for sign in signs:
        assert all(sign.getprojection()[0])
        bar_top = sign.crop((sign.width - 3, 0, sign.width, sign.height)).getbbox()[1]
        assert bar_top <= 3  # A browser sets a border on a whole pixel, which is three here.


@pytest.mark.parametrize("inside", [r"e^{x^{2}}", r"\frac{a}{b}", r"1 + \sqrt{x}", r"x^{\tfrac{1}{3}}"])
def test_what_no_bar_would_clear_is_put_in_brackets(inside):
    assert re.sub("<[^>]*>", "", Drawn().row(read(rf"\sqrt{{{inside}}}"))).startswith("√(")
