"""The Typst writer: the same book as WeasyPrint's, and users' text stays text."""

import io
import json
import re
from dataclasses import replace
from functools import cache
from typing import get_args

import pdfplumber
import pytest
import typst
from hypothesis import given, settings
from hypothesis import strategies as st
from support import handbook_of, need_module

from derive.document import nodes
from derive.document.templates import SHIPPED, templates_in
from derive.formats import typ, written
from derive.formats.typst_markup import formula, quoted, verbatim
from derive.maths.read import read
from derive.maths.tree import is_kind, walk
from derive.typeset.typst import pdf_bytes

HOSTILE = '#panic("x") $a$ *b* _c_ `d` <e> @f ] [ \\ // g /* h -- i... ~j -1 "k" http://l'


def printed(document, engine="typst", form="pdf"):
    (_, job), *_ = written(document, "net", [form], templates_in(), engine)
    return pdfplumber.open(io.BytesIO(job()))


@cache
def book(name, language, engine):
    return printed(handbook_of(name).book(language), engine)


def bookmarks(pdf):
    return [(level, "".join(title.split())) for level, title, *_ in pdf.doc.get_outlines()]


def letters(pdf):
    return "".join(c["text"] for page in pdf.pages for c in page.chars).replace(" ", "")


def test_there_is_a_macro_for_every_block():
    macros = re.findall(r"{% macro (\w+)", (SHIPPED / "typ/blocks.jinja").read_text(encoding="utf-8"))
    assert {kind.__name__.lower() for kind in get_args(nodes.Block)} <= set(macros)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_both_engines_give_the_same_book(language):
    need_module("weasyprint")
    ours, theirs = (book("circuit", language, engine) for engine in ("typst", "weasyprint"))
    assert abs(len(ours.pages) - len(theirs.pages)) <= 1
    assert bookmarks(ours) == bookmarks(theirs)
    assert ours.metadata["Title"] == theirs.metadata["Title"]
    heads = [pdf.pages[-1].crop((0, 0, 595, 50)).extract_text().replace(" ", "") for pdf in (ours, theirs)]
    assert heads[0] == heads[1] != ""


def test_the_contents_give_each_chapters_page():
    pdf = book("circuit", "en", "typst")
    entries = re.findall(r"(?m)^\w (.+?)[ .]+(\d+)$", pdf.pages[0].extract_text())
    assert [title for title, _ in entries] == [c.title for c in handbook_of("circuit").book("en").chapters]
    for title, page in entries:
        assert pdf.pages[int(page) - 1].extract_text().splitlines()[2] == title


def test_it_is_tagged_and_has_only_our_fonts():
    pdf = book("circuit", "zh", "typst")
    assert "StructTreeRoot" in pdf.doc.catalog
    fonts = {c["fontname"].partition("+")[2].partition("-")[0] for page in pdf.pages for c in page.chars}
    assert fonts == {"SourceSerif4Roman", "STIXTwoMath", "NotoSerifSC", "NotoSansSC"}


@pytest.mark.parametrize("name", ["transformer", "conv"])
def test_nothing_runs_into_a_margin(name):
    chosen = handbook_of(name, "chapters=[forward, update]").book("en")
    for page in printed(chosen).pages:
        assert max(c["x1"] for c in page.chars) < page.width - 55, page.page_number


def test_a_block_that_is_taller_than_a_page_is_broken():
    lines = [nodes.Paragraph((f"line{number};",)) for number in range(90)]
    blocks = [nodes.Callout(lines), nodes.Card(("card",), [], lines)]
    pdf = printed(replace(handbook_of("circuit").book("en"), cover=None, opening=blocks, chapters=[]))
    assert letters(pdf).count("line") == 180
    assert all(c["bottom"] < page.height for page in pdf.pages for c in page.chars)


def test_the_slides_are_the_same_slides():
    need_module("weasyprint")
    document = handbook_of("reference", "chapters=[loss]").book("en")
    ours, theirs = (printed(document, engine, "slides") for engine in ("typst", "weasyprint"))
    assert len(ours.pages) == len(theirs.pages)
    assert bookmarks(ours) == bookmarks(theirs)


def test_a_full_slide_stays_clear_of_its_footer():
    document = handbook_of("transformer", "chapters=[backward]").book("en")
    for page in printed(document, form="slides").pages:
        baselines = [page.height - c["matrix"][5] for c in page.chars if "STIX" in c["fontname"]]
        assert max(baselines, default=0) < 514, page.page_number


def test_every_worked_number_is_printed():
    document = handbook_of("adam", "chapters=[update]").book("en")
    rows = [
        stage.maths for block in document.every(nodes.Worked) for line in block.lines for stage in line.stages
    ]
    numbers = {node.text for row in rows for node in walk(row) if is_kind(node, "number")}
    page = letters(printed(document))
    assert len(numbers) > 30
    assert [number for number in numbers if number not in page] == []


def test_the_file_compiles_alone_without_our_fonts(tmp_path):
    source = typ.source(handbook_of("reference", "chapters=[forward]").book("en"), templates_in())
    assert not re.search(r"\b(import|include|read)\b[ (]\"", source)
    (tmp_path / "net.typ").write_text(source, encoding="utf-8")
    pdf = pdfplumber.open(io.BytesIO(typst.compile(tmp_path / "net.typ", ignore_system_fonts=True)))
    assert "0.760" in letters(pdf)


@pytest.mark.parametrize("form", ["pdf", "slides"])
def test_the_lecturers_words_stay_words(form):
    notes = json.dumps({"L": HOSTILE})
    changes = (f"title={HOSTILE}", f"author={HOSTILE}", f"notes={notes}", "chapters=[loss]")
    pdf = printed(handbook_of("reference", *changes).book("en"), form=form)
    assert letters(pdf).count(HOSTILE.replace(" ", "")) == 3
    assert pdf.metadata["Title"] == pdf.metadata["Author"] == HOSTILE


def test_a_long_word_is_broken():
    pdf = printed(handbook_of("reference", f"title={'W' * 150}", "chapters=[loss]").book("en"))
    assert "W" * 150 in letters(pdf)
    assert all(c["x1"] < page.width - 55 for page in pdf.pages for c in page.chars)


SPELL = """#let spell(it) = {
  if it == [ ] { " " } else if it.has("children") { it.children.map(spell).sum(default: "") }
  else if it.func() == box { spell(it.body) }
  else { assert(repr(it.func()) in ("text", "symbol"), message: repr(it)); it.text }
}
#let breakable(word) = word
#set smartquote(enabled: false)
"""


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"\\#$*_`<>@[](){}~/=+-.:;?!1a中 \n\t\u2028", "http://", "1. ", "x" * 24])))
def test_any_text_is_read_back_as_it_was_typed(pieces):
    text = "".join(pieces)
    source = f"{SPELL}#metadata((spell[{verbatim(text)}], {quoted(text)}))<it>"
    compiler = typst.Compiler(source.encode(), font_paths=typst.Fonts(False, False))
    for found in json.loads(compiler.query("<it>", field="value", one=True)):
        assert found.split() == text.split()


@pytest.mark.parametrize(
    ("tex", "expected"),
    [
        (r"W^{(3)}_{12}", "$W^((3))_(12)$"),
        (r"\hat{y} - \frac{a, b}{2}", r"#tall($hat(y) − dfrac(a \, b, 2)$);"),
        (r"\sqrt{a / b}", r"$sqrt(a \/ b)$"),
    ],
)
def test_mathematics(tex, expected):
    assert formula(read(tex)) == expected


def test_one_document_does_not_change_the_next():
    first, second = (typ.source(handbook_of("circuit").book(one), templates_in()) for one in ("en", "zh"))
    before = pdf_bytes(first)
    assert pdf_bytes(second) != before == pdf_bytes(first)
