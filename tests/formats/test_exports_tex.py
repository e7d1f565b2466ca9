"""LaTeX, compiled."""

import re
import shutil

import pytest
from exported import AUTHOR, LANGUAGES, NOTE, TITLE, WIDE, WORDY, exported, latex, pdf_text
from support import EXAMPLES, ROOT, WITH_NUMBERS, handbook_of, json_of, run

from derive.formats import macros as macro_file

DOCUMENTS = [
    *(("reference", language, "xelatex") for language in LANGUAGES),
    *((example, "en", "pdflatex") for example in EXAMPLES if example != "reference"),
    pytest.param(WIDE, "zh", "xelatex", id="wide"),
]


def compiled(folder, source, language, engine):
    (folder / "net.tex").write_bytes(exported("tex", source, language)[f"net.{language}.tex"])
    return latex(folder, "net.tex", engine)


def using(folder, macros, body, kind="article"):
    (folder / "macros.tex").write_bytes(macros)
    preamble = rf"\documentclass{{{kind}}}\pagestyle{{empty}}\input{{macros}}"
    (folder / "own.tex").write_text(f"{preamble}\n\\begin{{document}}\n{body}\n\\end{{document}}\n")
    return latex(folder, "own.tex", "pdflatex")


def macros_of(source):
    return exported("tex", source)["net.en.macros.tex"]


@pytest.mark.parametrize(("source", "language", "engine"), DOCUMENTS)
def test_the_document_compiles_alone_and_keeps_inside_its_margins(tmp_path, source, language, engine):
    log = compiled(tmp_path, source, language, engine)
    assert "Output written" in log, log[-1500:]
    assert "Missing character" not in log
    assert [over for over in re.findall(r"Overfull .*?\(([\d.]+)pt", log) if float(over) > 3] == []
    last_chapter = handbook_of(source).book(language).chapters[-1].title
    assert last_chapter in pdf_text(tmp_path / "net.pdf")


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_users_text_stays_text(tmp_path, language):
    (tmp_path / "secret.tex").write_text("LEAKED")
    compiled(tmp_path, WORDY, language, "xelatex")
    text = "".join(pdf_text(tmp_path / "net.pdf").split())
    for typed in (TITLE, AUTHOR, NOTE):
        assert typed.replace(" ", "") in text
    assert "LEAKED" not in text


@pytest.mark.parametrize("example", WITH_NUMBERS)
def test_every_id_has_a_value_and_a_line(tmp_path, example):
    values = json_of(example)["values"]
    # A long run's losses are all alike, so its ends stand for them.
    names = [name for name in values if not re.fullmatch(r"L@\d{2,}", name)] + list(values)[-3:]
    body = "\n".join(rf"\setbox0\hbox{{\worked{{{name}}}}}\noindent:\val{{{name}}}\par" for name in names)
    log = using(tmp_path, macros_of(example), body)
    assert "Output written" in log, log[-1500:]
    printed = "".join(pdf_text(tmp_path / "own.pdf").split()).split(":")[1:]
    assert printed == [values[name]["shown"].replace("e", "×10") for name in names]


def test_an_id_may_be_typed_loosely_in_a_frame(tmp_path):
    body = r"\begin{frame}{\val{z1[1]\#2}} \val{ z1[1]\#2 } $\worked{z1[1]\#2}$\end{frame}"
    using(tmp_path, macros_of("xor"), body, "beamer")
    assert pdf_text(tmp_path / "own.pdf").count(json_of("xor")["values"]["z1[1]#2"]["shown"]) >= 3


@pytest.mark.parametrize("command", ["val", "worked"])
def test_an_unknown_id_is_an_error(tmp_path, command):
    log = using(tmp_path, macros_of("reference"), rf"\{command}{{dL/dW9[1,2]}}")
    assert "! Package derive Error: There is no quantity 'dL/dW9[1,2]'" in log
    assert not (tmp_path / "own.pdf").exists()


def test_past_its_budget_the_file_keeps_every_value_and_the_handbooks_lines(tmp_path, monkeypatch):
    monkeypatch.setattr(macro_file, "BUDGET", 0)
    macros = dict(macro_file.export(handbook_of("reference"), "net", ["en"]))["net.en.macros.tex"]
    assert "Output written" in using(tmp_path, macros, r"\val{change:W3[1,2]} \worked{dL/dW3[1,2]}")
    assert "Error: The network is too large" in using(tmp_path, macros, r"\worked{change:W3[1,2]}")


def test_the_beamer_example_follows_a_changed_weight(tmp_path):
    setting = "W3[1,2]=0.9"
    for name in ("handbook.yaml", "docs/lecture.tex"):
        shutil.copy(ROOT / name, tmp_path)
    assert run(tmp_path, "build", "--format", "tex", "--lang", "en", "--set", setting).returncode == 0
    assert "Overfull" not in latex(tmp_path, "lecture.tex", "pdflatex")
    text = pdf_text(tmp_path / "lecture.pdf")
    for name in ("L", "dL/dW3[1,2]", "W3[1,2]@1"):
        assert json_of("reference", setting)["values"][name]["shown"] in text
        assert json_of("reference")["values"][name]["shown"] not in text
