"""`derive build` and `derive init`, as a user runs them."""

import json
import os
from pathlib import Path

import pytest
from support import EXAMPLES, REFERENCE, ROOT, need_module, page_of, run

from derive.commands import main
from derive.commands.record import RECORD

FILES = ["handbook.en.html", "handbook.en.pdf", "handbook.json", "handbook.zh.html", "handbook.zh.pdf"]
QUICK = ("build", "--format", "html,json", "--lang", "en")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "handbook.yaml").write_text(REFERENCE, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def contents(folder):
    paths = (path for path in sorted(folder.iterdir()) if path.is_file() and path.name != RECORD)
    return {path.name: path.read_bytes() for path in paths}


def test_the_default_build_gives_the_same_bytes_each_time(folder):
    need_module("weasyprint")
    done = run(folder, "build", env={"PYTHONHASHSEED": "1"})
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines() == [
        "Loss: 0.266 before the step, 0.155 after it",
        *(f"Wrote output{os.sep}{name}" for name in FILES),
    ]
    run(folder, "build", "--out", "again", env={"PYTHONHASHSEED": "2"})
    assert contents(folder / "output") == contents(folder / "again")


def test_json_alone_is_the_same_json(folder):
    main([*QUICK])
    main(["build", "--format", "JSON", "--out", "alone"])
    assert contents(folder / "alone") == {"handbook.json": contents(folder / "output")["handbook.json"]}


def test_set_reaches_the_files(folder):
    main([*QUICK, "--set", "lr=0.5", "--set", "W1[1,2]=0.3"])
    values = json.loads((folder / "output/handbook.json").read_text())["values"]
    assert (values["lr"]["value"], values["W1[1,2]"]["value"]) == ("0.5", "0.3")


def test_own_templates_replace_single_ones(folder, capsys):
    (own := folder / "mine/chapters/appendix.jinja").parent.mkdir(parents=True)
    own.write_text("{{ put.paragraph('My own appendix.') }}")
    main([*QUICK, "--templates", "mine"])
    page = (folder / "output/handbook.en.html").read_text(encoding="utf-8")
    assert "My own appendix." in page
    assert "barista" in page
    for broken in ("\n{{ nothing.here }}", "\n{% if %}"):
        own.write_text(broken)
        done = run(folder, *QUICK, "--templates", "mine")
        assert done.returncode == 2
        assert "appendix.jinja:2: a template failed" in done.stderr


@pytest.mark.parametrize(
    "option", [("--lang", "fr"), ("--format", "pfd"), ("--templates", "none"), ("--out", "handbook.yaml/x")]
)
def test_bad_options_are_refused(folder, option, capsys):
    assert main(["build", *option]) == 2
    assert capsys.readouterr().err.startswith(option[0])


def test_a_bad_config_leaves_earlier_outputs(folder):
    main([*QUICK])
    (folder / "output/mine.txt").write_text("mine")
    before = contents(folder / "output")
    (folder / "handbook.yaml").write_text(REFERENCE.replace("lr:", "lrr:"), encoding="utf-8")
    done = run(folder, *QUICK)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == "handbook.yaml:10: unknown key 'lrr' in the config. Did you mean 'lr'?\n"
    assert contents(folder / "output") == before


def test_an_interrupted_write_leaves_earlier_outputs(folder, monkeypatch):
    main([*QUICK])
    before = contents(folder / "output")

    def half(path, data):
        path.write_text("half")
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "write_bytes", half)
    with pytest.raises(KeyboardInterrupt):
        main([*QUICK, "--set", "lr=1"])
    assert contents(folder / "output") == before


def test_an_output_that_cannot_be_replaced_is_named_stale(folder, capsys):
    (folder / "output/handbook.en.html").mkdir(parents=True)
    assert main([*QUICK]) == 1
    assert "handbook.en.html is stale" in capsys.readouterr().err
    assert list(contents(folder / "output")) == ["handbook.json"]


def test_if_weasyprint_is_asked_for_without_pango_the_rest_is_written(folder):
    (folder / "weasyprint.py").write_text("raise OSError('cannot load library libpango')")
    done = run(
        folder,
        "build",
        "--pdf-engine",
        "weasyprint",
        env={"PYTHONPATH": os.pathsep.join([str(folder), str(ROOT)])},
    )
    assert done.returncode == 1
    assert "Pango library is missing. To install it" in done.stderr
    assert list(contents(folder / "output")) == [name for name in FILES if "pdf" not in name]


def test_a_pdf_process_that_dies_does_not_hang_the_build(folder):
    (folder / "weasyprint.py").write_text("import os; os._exit(9)")
    done = run(folder, "build", env={"PYTHONPATH": os.pathsep.join([str(folder), str(ROOT)])})
    assert done.returncode == 1
    assert "stopped unexpectedly" in done.stderr


def test_the_users_text_stays_text(browser):
    text = '<script>x()</script> {{ 7*7 }} $a$ 5% **b** \\input{f} <img src=f> &amp; "</title>'
    page = browser.new_page()
    page.set_content(page_of("reference", f"title={text}", f"author={text}"))
    assert [page.title(), page.inner_text(".title"), page.inner_text(".author")] == [text] * 3
    assert page.get_attribute("meta[name=author]", "content") == text


def test_a_character_that_the_fonts_lack_is_reported(folder, capsys):
    assert main([*QUICK, "--set", "title=Week 4 🦀"]) == 0
    assert "U+1F980" in capsys.readouterr().err


def test_a_long_run_shows_progress(folder, capsys):
    main(["build", "--format", "json", "--set", "steps=300"])
    shown = capsys.readouterr()
    assert "Training" in shown.err
    assert "after 300 steps" in shown.out


def test_init_lists_writes_and_never_overwrites(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["init", "--list"]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == EXAMPLES
    assert main(["init", "Mazur"]) == 0
    before = contents(tmp_path)
    assert b"$schema=handbook.schema.json" in before["handbook.yaml"]
    assert "properties" in json.loads(before["handbook.schema.json"])
    assert main(["init", "xor"]) == 2
    assert contents(tmp_path) == before
