"""Which engine makes a PDF, and that every machine gets a good one."""

import csv
import io
import os
import subprocess
import sys
import tempfile
from ctypes.macholib.dyld import dyld_find

import pdfplumber
import pytest
from support import REFERENCE, ROOT, need_module, page_of, run

import derive
from derive.commands import main
from derive.refusal import Refusal
from derive.typeset import pdf

QUICK = ("--lang", "en", "--set", "chapters=[loss]")
EXERCISE = ("exercise", "handbook.yaml", "--lang", "en", "--ask", "loss")
NOTICE = "Typst makes the PDFs, since the Pango library is missing."


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "handbook.yaml").write_text(REFERENCE, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def no_pango(folder):
    (folder / "weasyprint.py").write_text("open('tried', 'w').close(); raise OSError('no libpango')")
    return {"PYTHONPATH": os.pathsep.join([str(folder), str(ROOT)])}


def engine_of(path):
    with pdfplumber.open(path) as opened:
        return (opened.metadata.get("Creator") or opened.metadata["Producer"]).split()[0]


def own_template(folder, name, text):
    path = folder / "own" / name
    path.parent.mkdir(parents=True)
    path.write_text(text, encoding="utf-8")
    return "--templates", str(folder / "own")


def test_without_pango_typst_makes_the_pdfs_and_one_line_says_so(folder, no_pango):
    done = run(folder, "build", "--format", "pdf,slides", "--set", "chapters=[loss]", env=no_pango)
    assert (done.returncode, done.stderr.splitlines()) == (0, [NOTICE])
    assert [engine_of(path) for path in folder.glob("output/*.pdf")] == ["Typst"] * 4


def test_typst_gives_the_same_bytes_and_does_not_load_weasyprint(folder, no_pango):
    for out, zone in (("one", "UTC"), ("two", "Asia/Shanghai")):
        done = run(
            folder, "build", *QUICK, "--pdf-engine", "typst", "--out", out, env=no_pango | {"TZ": zone}
        )
        assert (done.returncode, done.stderr) == (0, "")
    assert (folder / "one/handbook.en.pdf").read_bytes() == (folder / "two/handbook.en.pdf").read_bytes()
    assert not (folder / "tried").exists()


def test_homework_is_by_typst_and_a_students_words_stay_words(folder, no_pango):
    assert run(folder, *EXERCISE, "--format", "pdf,typ", env=no_pango).returncode == 0
    name, answer = '#panic("x") ] $a$ *b* //', '#read("x")]'
    with (folder / "class.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["student", "name", "variant", "L"], ["S1", name, "1", answer]])
    assert run(folder, "mark", "output", "class.csv", "--format", "pdf", env=no_pango).returncode == 0
    assert [engine_of(path) for path in folder.glob("output/**/*.pdf")] == ["Typst"] * 5
    assert len(list(folder.glob("output/*/*.typ"))) == 3
    with pdfplumber.open(folder / "output/feedback/S1.en.pdf") as feedback:
        text = feedback.pages[0].extract_text()
    assert name in text and answer in text
    assert not (folder / "tried").exists()


@pytest.mark.parametrize(("flag", "engine"), [((), "WeasyPrint"), (("--pdf-engine", "typst"), "Typst")])
def test_a_style_sheet_has_sheets_printed_by_weasyprint(folder, flag, engine):
    need_module("weasyprint")
    assert main([*EXERCISE, *own_template(folder, "homework/style.css", "p { color: red }"), *flag]) == 0
    assert engine_of("output/sheets/variant-01.en.pdf") == engine


def test_a_style_sheet_that_cannot_apply_is_mentioned(folder, no_pango):
    done = run(folder, *EXERCISE, *own_template(folder, "homework/style.css", ""), env=no_pango)
    assert done.returncode == 0
    assert f"{NOTICE} Your HTML templates and style sheets do not apply" in done.stderr


def test_a_fault_in_a_typst_template_is_reported_and_the_rest_is_written(folder, capsys):
    own = own_template(folder, "typ/style.typ", "#nonsense")
    assert main(["build", *QUICK, *own, "--pdf-engine", "typst"]) == 1
    assert "unknown variable: nonsense" in capsys.readouterr().err
    assert (folder / "output/handbook.en.html").exists()


def test_an_unknown_engine_is_refused(folder, capsys):
    assert main(["build", "--pdf-engine", "latex"]) == 2
    assert "'latex' is not an engine. Choose weasyprint or typst." in capsys.readouterr().err
    with pytest.raises(Refusal, match="not an engine"):
        derive.example("circuit").write(pdf_engine="latex")


def test_workers_can_use_typst_after_their_parent_has(folder):
    script = f"""
import derive
from derive.commands import main
derive.load("handbook.yaml").changed(chapters=["loss"]).write("first", "pdf", pdf_engine="typst")
raise SystemExit(main(["build", *{QUICK}, "--pdf-engine", "typst"]))
"""
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"PYTHONPATH": str(ROOT)}, timeout=120)
    assert engine_of("first/handbook.en.pdf") == engine_of("output/handbook.en.pdf") == "Typst"


def test_homebrews_folder_is_searched(tmp_path, monkeypatch):
    library = tmp_path / "lib/libpango-1.0.dylib"
    library.parent.mkdir()
    library.touch()
    monkeypatch.setenv("HOMEBREW_PREFIX", str(tmp_path))
    monkeypatch.delenv("DYLD_FALLBACK_LIBRARY_PATH", raising=False)
    with pdf.homebrew_searched():  # On macOS, cffi ends by asking this function.
        assert dyld_find(library.name) == str(library)
    assert "DYLD_FALLBACK_LIBRARY_PATH" not in os.environ


@pytest.mark.parametrize("code_page", ["gbk", "cp1252"])
def test_weasyprint_keeps_our_fonts_under_a_temp_that_is_not_ascii(tmp_path, monkeypatch, code_page):
    monkeypatch.setattr(need_module("weasyprint").text.fonts, "PREFERRED_ENCODING", code_page)
    (tmp_path / "张三").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "张三"))
    page = page_of("reference", "chapters=[loss]", language="zh", for_paper=True)
    with pdfplumber.open(io.BytesIO(pdf.pdf_bytes(page))) as opened:
        assert all("Handbook" in c["fontname"] for c in opened.pages[0].chars)
