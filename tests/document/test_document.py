"""The document and its mathematics: what the nodes say, and that any of them goes through any writer."""

import networks
import pytest
from exported import parts, untagged
from support import EXAMPLES, REFERENCE, config_of, handbook_of, need_module, run

from derive.document.nodes import Paragraph, Worked
from derive.document.text import BookOnly, Formula, StepHeading, off_book, plain, text_of
from derive.formats import OFFICE, WRITERS, written
from derive.homework.pages import Problem
from derive.maths import tree
from derive.maths.read import read
from derive.maths.tex import tex
from derive.typeset.html import Drawn


@pytest.mark.parametrize("source", [*EXAMPLES, *(networks.styled(networks.mixed(n), n) for n in range(6))])
def test_a_line_written_as_tex_reads_back_as_it_was(source):
    lines = [line for worked in handbook_of(source).book("en").every(Worked) for line in worked.lines]
    assert len(lines) > 10
    for row in (row for line in lines for row in (line.symbol, line.aside, *(s.maths for s in line.stages))):
        assert Drawn().row(read(tex(row))) == Drawn().row(row), tex(row)


@pytest.mark.parametrize(
    ("written_as", "along_the_line"),
    [
        (r"\tfrac{1}{2}(a - b)^{2}", "(1/2)(a − b)^2"),
        (r"\frac{a + b}{\sqrt{c}}", "(a + b)/√(c)"),
        (r"-x_{1} \times 3{\times}3", "−x_1 × 3×3"),
        (r"\begin{bmatrix}1 & 2 \\ 3 & 4\end{bmatrix}", "[1, 2; 3, 4]"),
    ],
)
def test_mathematics_along_the_line(written_as, along_the_line):
    assert tree.plain(read(written_as)) == along_the_line
    assert tex(read(written_as)) == written_as


@pytest.mark.parametrize("bad", [r"\input{x}", "{a", "a}", r"\frac{a}", "x^", r"\begin{bmatrix}1 & 2 \\ 3"])
def test_tex_outside_the_subset_is_refused(bad):
    with pytest.raises(ValueError):
        read(bad)


def test_markup_says_what_words_are_for():
    text = text_of("<step>Back.</step> Take $x$.\n<book>The table has the rest.</book>")
    assert [type(span) for span in text] == [StepHeading, str, Formula, str, BookOnly]
    assert plain(off_book(text)) == "Back. Take x."
    assert text_of("<book>\n</book>") == ()


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("name", EXAMPLES)
def test_words_that_end_in_a_colon_are_marked_as_leading_in(name, language):
    paragraphs = handbook_of(name).book(language).every(Paragraph)
    leading = [paragraph for paragraph in paragraphs if plain(paragraph.text).endswith((":", "："))]
    assert leading
    assert [plain(p.text) for p in leading if p.role not in ("lead", "example")] == []


@pytest.mark.parametrize("form", WRITERS)
def test_a_sheet_and_a_key_go_through_every_writer(form):
    if form in OFFICE:
        need_module(form)
    problem = Problem(config_of("reference"), ["z1[1]", "dL/dW3[1,2]"])
    for document, number in ((problem.sheet("en", 1), "0.7"), (problem.key("en", 1), "0.059")):
        files = dict(written(document, "net", [form], problem.handbook.templates))
        if form in OFFICE:
            assert number in untagged(b"".join(parts(*files.values(), r"(word|ppt/slides)/.*xml")).decode())
        elif form != "pdf" and files:
            assert any(number.encode() in data for data in files.values() if isinstance(data, bytes))
        else:
            assert list(files) == ["net.en.pdf"] * (form == "pdf")  # A key has no figure.


def build_with(folder, overrides):
    (folder / "net.yaml").write_text(REFERENCE + "chapters: [loss]\n", encoding="utf-8")
    for name, text in overrides.items():
        (folder / "mine" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "mine" / name).write_text(text, encoding="utf-8")
    return run(folder, "build", "net.yaml", "--format", "html", "--lang", "en", "--templates", "mine")


def test_a_template_that_nothing_would_read_is_refused_by_name(tmp_path):
    done = build_with(tmp_path, {"style.css": "", "html/macros.jinja": "", "html/math.css": ""})
    assert done.returncode == 2
    assert "style.css: nothing would read this file" in done.stderr and "html/style.css" in done.stderr
    assert "macros.jinja: nothing would read" in done.stderr and "math.css: nothing" not in done.stderr


def test_a_template_may_include_one_of_its_own_and_litter_is_passed_over(tmp_path):
    overrides = {"html/style.css": '{% include "school.css" %}', "school.css": "/* ours */", ".DS_Store": ""}
    assert build_with(tmp_path, overrides).returncode == 0
    assert "/* ours */" in (tmp_path / "output/net.en.html").read_text(encoding="utf-8")


def test_words_that_a_chapter_only_prints_are_not_lost_in_silence(tmp_path):
    done = build_with(tmp_path, {"chapters/loss.jinja": "Bring a calculator."})
    assert (done.returncode, "'Bring a calculator.' would be lost" in done.stderr) == (2, True)
