"""Word and PowerPoint files against the schemas of ECMA-376, as the Open XML SDK holds them."""

import re
from dataclasses import replace
from io import BytesIO
from zipfile import ZipFile

import pytest
from exported import WIDE, WORDY, exported
from support import config_of, need_module

from derive.commands.init import example_text
from derive.document.nodes import Callout, Display, Paragraph, Table
from derive.formats import OFFICE, office, written
from derive.homework.pages import Problem
from derive.maths.read import read

SOURCES = {
    "wordy": WORDY,
    "wide": WIDE + "chapters: [concepts, loss]\noptimizer: adam\nl2: 0.1",
    "tables": example_text("reference") + "chapters: [network, summary]",
}
# The standard lets a document do without these parts. The validator asks for them as Word's habit.
OPTIONAL = re.compile(r"required relationship type '.*/(theme|fontTable)'")
# In PowerPoint's extension, an equation's run has DrawingML's properties where Word's has its own.
DRAWN_RUN = re.compile(rb"<a:rPr (?:(?!<a:rPr ).)*?</a:rPr>(?=<m:t)")
WORD_RUN = b'<w:rPr xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"/>'


def edited(package, edit):
    with ZipFile(BytesIO(package)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    return office.packed({name: edit(data) if name.endswith("xml") else data for name, data in parts.items()})


def faults(package, path):
    path.write_bytes(edited(package, lambda data: DRAWN_RUN.sub(WORD_RUN, data)))
    errors = need_module("openxml_audit").OpenXmlValidator().validate(path).errors
    return {f"{e.part_uri}: {e.description}" for e in errors if not OPTIONAL.search(e.description)}


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("form", OFFICE)
def test_a_handbook_follows_the_schemas(form, source, tmp_path):
    ((name, package),) = exported(form, SOURCES[source], "zh").items()
    assert faults(package, tmp_path / name) == set()


def test_the_other_blocks_and_formulas_follow_the_schemas(tmp_path):
    need_module("resvg_py")
    problem = Problem(config_of("reference"), ["z1[1]", "dL/dW3[1,2]"])
    sheet, key = problem.sheet("en", 1), problem.key("en", 1)
    table = next(problem.handbook.book("en").every(Table))
    formulas = (
        r"\sum x + \sum_{i}^{n} \hat{\boldsymbol{y}}_{i} < \sum",
        r"\lVert \sqrt{\tfrac{1}{2}} \rVert^{+}",
    )
    marked = replace(table, verdicts=["wrong"] * len(table.rows))
    callout = Callout([Paragraph(("a",), "remark"), Display(list(map(read, formulas))), marked])
    document = replace(sheet, opening=[*sheet.opening, callout], chapters=[*sheet.chapters, *key.chapters])
    ((name, package),) = written(document, "net", ["docx"], problem.handbook.templates)
    assert faults(package, tmp_path / name) == set()


@pytest.mark.parametrize(
    ("form", "right", "wrong"),
    [
        ("docx", b"<m:nor/>", b'<m:nor/><m:sty m:val="p"/>'),
        ("docx", b"<w:keepNext/><w:pageBreakBefore/>", b"<w:pageBreakBefore/><w:keepNext/>"),
        ("pptx", b"<m:nor/>", b'<m:nor/><m:sty m:val="p"/>'),
        ("pptx", b"</a:spcBef><a:buNone/>", b"</a:spcBef><a:buNone/><a:buNone/>"),
    ],
)
def test_a_planted_fault_is_found(form, right, wrong, tmp_path):
    ((name, package),) = exported(form, SOURCES["wide"], "zh").items()
    assert faults(edited(package, lambda data: data.replace(right, wrong)), tmp_path / name)
