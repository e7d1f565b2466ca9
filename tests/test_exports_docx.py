"""Word files, and pandoc behind them."""

import re
import subprocess
import sys
from io import BytesIO

import pytest
from exported import AUTHOR, NOTE, TITLE, WIDE, WORDY, exported, parts, pdf_text
from PIL import Image
from support import EXAMPLES, REFERENCE, handbook_of, need_module, need_program, page_of, refusal_of, run

from derive.commands.init import example_text
from derive.document.templates import templates_in
from derive.formats import files, md, office
from derive.formats.omml import MATH
from derive.formats.walk import rendered
from derive.refusal import Failure


def word_file(source, language="en"):
    return exported("docx", source, language)[f"net.{language}.docx"]


def opened(source, language="en"):
    return need_module("docx").Document(BytesIO(word_file(source, language)))


@pytest.mark.parametrize("example", EXAMPLES)
def test_pandoc_reads_every_equation(example):
    need_module("pypandoc")
    text = rendered(
        handbook_of(example).book("zh"),
        templates_in(),
        "docx",
        picture=lambda *_: "",
        plain=lambda _: "",
        **md.HELPERS,
    )
    (body,) = parts(office.pandoc(text, "docx"), "word/document.xml")
    assert body.count(b"<m:oMathPara>") == text.count("$$") // 2 >= len(handbook_of(example).printed)
    assert not re.search(rb"[$\\]|\*\*|:::", body)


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


def test_pandoc_reads_no_file_even_if_the_text_names_one(tmp_path, monkeypatch):
    need_module("pypandoc")
    monkeypatch.chdir(tmp_path)
    Image.new("L", (4, 4)).save("secret.png")
    with pytest.raises(Failure, match=r"Could not fetch resource secret\.png"):
        office.pandoc("![](secret.png)", "docx")


def test_the_same_config_gives_the_same_bytes_at_another_time(monkeypatch):
    first = word_file(WORDY)
    monkeypatch.setattr("time.time", lambda: 2e9)
    assert dict(files(handbook_of(WORDY), "net", ["docx"], ["en"])) == {"net.en.docx": first}
    assert b"1970-01-01" in parts(first, "docProps/core.xml")[0]


@pytest.mark.parametrize("module", ["pypandoc", "docx", "resvg_py"])
def test_each_part_of_the_extra_is_asked_for(module, monkeypatch):
    office.png.cache_clear()
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(Failure, match="the extra 'office' is missing"):
        list(files(handbook_of("reference"), "net", ["docx"], ["en"]))


def test_without_the_extra_the_other_formats_are_written(tmp_path):
    (tmp_path / "docx.py").write_text("raise ImportError")  # Python looks in this folder first.
    (tmp_path / "net.yaml").write_text(REFERENCE, "utf-8")
    result = run(tmp_path, "build", "net.yaml", "--lang", "en", "--format", "docx,svg,json")
    assert result.returncode == 1
    assert 'pip install ".[office]"' in result.stderr
    assert "Traceback" not in result.stderr
    assert {path.suffix for path in (tmp_path / "output").glob("[!.]*")} == {".svg", ".json"}
