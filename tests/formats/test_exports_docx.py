"""Word files."""

import re
import subprocess
import sys
from functools import cache
from io import BytesIO

import pytest
from exported import AUTHOR, NOTE, TITLE, WIDE, WORDY, exported, parts, pdf_text
from support import (
    EXAMPLES,
    REFERENCE,
    config_of,
    handbook_of,
    need_module,
    need_program,
    page_of,
    refusal_of,
    run,
)

from derive.commands.init import example_text
from derive.document.nodes import Answers, Figure, Questions, Worked
from derive.document.text import plain
from derive.formats import files, office, written
from derive.formats.omml import NAMESPACE
from derive.homework.pages import Problem
from derive.maths import tree
from derive.refusal import Failure

MATH = f"{{{NAMESPACE}}}"


def word_file(source, language="en"):
    return exported("docx", source, language)[f"net.{language}.docx"]


def opened(source, language="en"):
    return need_module("docx").Document(BytesIO(word_file(source, language)))


def equations_in(document):
    found = document.element.iter(MATH + "oMathPara")
    return ["".join(text.text for text in equation.iter(MATH + "t")) for equation in found]


@cache
def homework(kind):
    """A sheet or a key, and its file as Word's library reads it."""
    problem = Problem(config_of("reference"), ["z1[1]", "h1[1]", "h1[2]", "dL/dW3[1,2]"])
    document = getattr(problem, kind)("en", 3)
    need_module("resvg_py")
    ((_, data),) = written(document, "net", ["docx"], problem.handbook.templates)
    return document, need_module("docx").Document(BytesIO(data))


@pytest.mark.parametrize("example", EXAMPLES)
def test_every_worked_line_is_an_equation(example):
    (body,) = parts(word_file(example, "zh"), "word/document.xml")
    lines = [line for worked in handbook_of(example).book("zh").every(Worked) for line in worked.lines]
    assert body.count(b"<m:oMathPara>") >= len(lines) >= len(handbook_of(example).printed)
    assert not re.search(rb"[$\\]|\*\*", body)


@pytest.mark.parametrize(("language", "named"), [("en", "(exact: %s)"), ("zh", "（精确值：%s）")])
def test_an_exact_value_is_named_so_that_it_is_no_further_term(language, named):
    blocks = handbook_of("reference").book(language).every(Worked)
    exact = [tree.plain(line.aside) for w in blocks if not w.is_matrix for line in w.lines if line.aside]
    assert any(value.startswith("−") for value in exact)
    asides = [equation.rpartition("\xa0")[2] for equation in equations_in(opened("reference", language))]
    assert [aside for aside in asides if aside.startswith(named[:4])] == [named % value for value in exact]


def test_a_sheet_has_name_lines_boxes_and_room_to_work():
    sheet, document = homework("sheet")
    (names,) = (paragraph for paragraph in document.paragraphs if paragraph.style.name == "Name Line")
    assert len(names.paragraph_format.tab_stops) == names.text.count("\t") == 2
    rows = [table.rows[0] for table in document.tables if table.style.name == "Questions"]
    assert len(rows) >= 3
    for row, questions in zip(rows, sheet.every(Questions), strict=True):
        assert round(row.height.mm) == questions.height
        boxes = [[paragraph.text for paragraph in cell.paragraphs] for cell in row.cells[1::2]]
        assert boxes == [[blank.variable.id, ""] for blank in questions.blanks]
    assert document.sections[0].footer.paragraphs[0].text.startswith("Variant 3")
    assert not document.styles["Heading 1"].paragraph_format.page_break_before


def test_a_key_has_its_answers_as_text():
    key, document = homework("key")
    cells = [cell.text for table in document.tables for row in table.rows for cell in row.cells if cell.text]
    values = [tree.plain(value) for answers in key.every(Answers) for _, value in answers.pairs]
    assert [cell.split("\t")[1] for cell in cells] == values
    assert "−0.059" in values


def test_each_figure_has_its_caption_as_a_text_alternative():
    figures = handbook_of("reference").book("en").every(Figure)
    captions = [plain(figure.caption) for figure in figures for _ in figure.panels]
    assert opened("reference").element.xpath("//wp:docPr/@descr") == captions != []


def test_it_does_not_open_in_compatibility_mode():
    (settings,) = parts(word_file(WORDY), "word/settings.xml")
    assert re.search(rb'w:name="compatibilityMode"[^>]* w:val="15"', settings)


def test_equations_are_native_and_figures_are_embedded():
    document, handbook = opened("softmax"), handbook_of("softmax")
    assert len(list(document.element.iter(MATH + "oMathPara"))) >= len(handbook.printed)
    assert len(document.inline_shapes) == page_of("softmax").count("<figure")
    assert all(100 < shape.width.pt <= 483 for shape in document.inline_shapes)
    assert "base64" not in document.element.xml


@pytest.mark.parametrize(
    "source",
    [
        WIDE + "chapters: [concepts, loss]\noptimizer: adam\nl2: 0.1",
        example_text("conv") + "chapters: [network]",
    ],
    ids=["wide", "conv"],
)
def test_libreoffice_draws_every_equation(source, tmp_path):
    """It marks one that it cannot read with ¿, and a missing part with a box."""
    (tmp_path / "net.docx").write_bytes(word_file(source, "zh"))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [need_program("soffice"), profile, "--headless", "--convert-to", "pdf", "net.docx"]
    subprocess.run(command, cwd=tmp_path, capture_output=True, check=True, timeout=180)
    text = pdf_text(tmp_path / "net.pdf")
    assert "∂" in text or "flatten" in text
    assert not set("¿❑") & set(text)


def test_the_users_text_stays_text():
    document = opened(WORDY)
    assert {TITLE, AUTHOR, f"Note. {NOTE}"} <= {paragraph.text for paragraph in document.paragraphs}
    assert not document.inline_shapes
    assert not any(link.is_external for link in document.part.rels.values())


def test_a_character_that_xml_forbids_is_refused():
    assert "control character" in refusal_of(WIDE + r'author: "a\uFFFF"')


def test_the_same_config_gives_the_same_bytes_at_another_time(monkeypatch):
    first = word_file(WORDY)
    monkeypatch.setattr("time.time", lambda: 2e9)
    assert dict(files(handbook_of(WORDY), "net", ["docx"], ["en"])) == {"net.en.docx": first}
    assert b"dcterms" not in parts(first, "docProps/core.xml")[0]  # its dates


@pytest.mark.parametrize(("form", "module"), [("docx", "resvg_py"), ("pptx", "pptx")])
def test_each_part_of_the_extra_is_asked_for(form, module, monkeypatch):
    office.png.cache_clear()
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(Failure, match="the extra 'office' is missing"):
        list(files(handbook_of("reference"), "net", [form], ["en"]))


def test_without_the_extra_the_other_formats_are_written(tmp_path):
    (tmp_path / "resvg_py.py").write_text("raise ImportError")  # Python looks in this folder first.
    (tmp_path / "net.yaml").write_text(REFERENCE, "utf-8")
    result = run(tmp_path, "build", "net.yaml", "--lang", "en", "--format", "docx,svg,json")
    assert result.returncode == 1
    assert 'pip install ".[office]"' in result.stderr
    assert "Traceback" not in result.stderr
    assert {path.suffix for path in (tmp_path / "output").glob("[!.]*")} == {".svg", ".json"}
