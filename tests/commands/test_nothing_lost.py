"""No command replaces its own input or a file that the user has edited, and none leaves a stale grade."""

import errno
import shutil
from pathlib import Path

import pytest
from support import REFERENCE

import derive
from derive.commands import main
from derive.commands.delivery import Delivery, finished
from derive.commands.record import RECORD
from derive.refusal import Failure

BUILD = ("build", "--format", "tex,json", "--lang", "en")
EXERCISE = ("exercise", "handbook.yaml", "--lang", "en", "--format", "html", "--ask", "loss", "--out", "set")
MARK = ("mark", "set", "class.csv", "--out", "marks")
AS_JSON = '{"variables": {"w": 2}, "formulas": {"J": "w^2"}, "lr": 0.1}'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "handbook.yaml").write_text(REFERENCE, encoding="utf-8")
    monkeypatch.chdir(tmp_path)


def contents(folder="."):
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def edit(name):
    data = Path(name).read_bytes() + b"\n# my own words\n"
    Path(name).write_bytes(data)
    return data


def mark(*students, options=()):
    if not Path("set").exists():
        main(EXERCISE)
    Path("class.csv").write_text("student,variant,L\n" + "".join(f"{name},1,0.5\n" for name in students))
    return main([*MARK, *options])


@pytest.mark.parametrize("out", [".", "sub/.."])
def test_a_build_spares_its_config(out, capsys):
    Path("sub").mkdir()
    Path("net.json").write_text(AS_JSON)
    before = contents()
    assert main(["build", "net.json", "--format", "html,json", "--out", out]) == 2
    assert "would write over this input" in capsys.readouterr().err
    assert contents() == before


def test_a_step_spares_its_config_from_any_folder(tmp_path, monkeypatch):
    Path("net.json").write_text(AS_JSON)
    step = derive.load("net.json", w=3).changed(lr=0.2)
    monkeypatch.chdir(tmp_path.parent)
    with pytest.raises(derive.Refusal, match="would write over this input"):
        step.write(tmp_path, "json")
    assert (tmp_path / "net.json").read_text() == AS_JSON


def test_a_rebuild_replaces_untouched_files_without_a_word(capsys):
    for rate in (0.1, 0.2, 0.3):
        assert main([*BUILD, "--set", f"lr={rate}"]) == 0
    main([*BUILD, "--set", "lr=0.3", "--out", "fresh"])
    assert contents("output") == contents("fresh")
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    "build", [lambda: main(BUILD), lambda: derive.load(language="en").write(formats="tex")]
)
def test_each_edit_of_a_built_file_is_moved_aside(build, capsys):
    build()
    fresh = contents("output")
    first = edit("output/handbook.en.tex")
    build()
    edit("output/handbook.en.tex")
    second = edit("output/handbook.en.tex")
    build()
    assert contents("output") == fresh | {"kept-1/handbook.en.tex": first, "kept-2/handbook.en.tex": second}
    assert "kept-2, in case of edits of yours: handbook.en.tex" in capsys.readouterr().err


@pytest.mark.parametrize("record", [b"", b"\xff\x00 nonsense\n\n../x"])
def test_without_a_record_only_what_differs_is_moved_aside(record):
    main(BUILD)
    edited = edit("output/handbook.en.tex")
    Path("output", RECORD).write_bytes(record)
    assert main(BUILD) == 0
    assert contents("output/kept-1") == {"handbook.en.tex": edited}


def test_files_of_a_run_that_was_cut_off_are_still_known_as_ours():
    main(BUILD)
    Delivery(Path("output")).write({"handbook.json": b"from a run that never ended"})
    assert main(BUILD) == 0
    assert not Path("output/kept-1").exists()


def test_a_job_that_fails_leaves_the_rest_written_and_its_old_file_named():
    def failing():
        raise Failure("No engine.")

    Path("old.pdf").write_bytes(b"old")
    with pytest.raises(Failure) as caught, Delivery(Path()) as delivery:
        delivery.write(finished([("old.pdf", failing), ("new.pdf", failing), ("good.pdf", lambda: b"good")]))
    assert str(caught.value) == "No engine.\nold.pdf is stale: no new one was made."
    assert {path.name: path.read_bytes() for path in Path().glob("*.pdf")} == {
        "old.pdf": b"old",
        "good.pdf": b"good",
    }


def test_what_was_edited_in_an_exercise_stays_in_place(capsys):
    main(EXERCISE)
    names = ["sheets/variant-01.en.html", "keys/variant-01.en.html", "practice.en.html"]
    edited = {name: edit(f"set/{name}") for name in [*names, "answers.csv", "variant-01.yaml"]}
    for _ in range(2):
        assert main([*EXERCISE, "--variants", "2"]) == 0
        assert edited.items() <= contents("set").items()
    assert "sheets/variant-01.en.html" in capsys.readouterr().out
    assert Path("set/sheets/variant-02.en.html").exists()


def test_an_untouched_exercise_grows_as_if_it_were_new():
    main(EXERCISE)
    main([*EXERCISE, "--variants", "2"])
    main([*EXERCISE, "--variants", "2", "--out", "fresh"])
    assert contents("set") == contents("fresh")


def test_an_exercise_with_no_record_loses_no_edit():
    main(EXERCISE)
    sheet, table = edit("set/sheets/variant-01.en.html"), edit("set/answers.csv")
    Path("set", RECORD).unlink()
    assert main(EXERCISE) == 0
    assert contents("set/kept-1") == {"sheets/variant-01.en.html": sheet}
    assert Path("set/answers.csv").read_bytes() == table


@pytest.mark.parametrize("name", ["grades.csv", "grades.en.xlsx", "summary.en.html", "feedback/ann.en.html"])
def test_edited_marks_stop_the_marking_before_it_writes(name, capsys):
    mark("ann", "bo")
    edit(f"marks/{name}")
    before = contents("marks")
    assert mark("bo", "cy") == 2
    assert f"{Path('marks', name)}: this has been edited" in capsys.readouterr().err
    assert contents("marks") == before
    Path("marks", name).rename("mine")
    assert mark("bo", "cy") == 0


def test_nothing_stale_stays_beside_new_grades():
    mark("ann", "bo", options=["--lang", "zh,en"])
    mine = {"feedback/notes.v2.pdf": b"mine", "grades.v2.xlsx": b"mine"}
    for name, data in mine.items():
        Path("marks", name).write_bytes(data)
    assert mark("bo", "cy") == 0
    again = contents("marks")
    shutil.rmtree("marks")
    mark("bo", "cy")
    assert again == contents("marks") | mine


def test_marks_with_no_record_are_moved_aside():
    mark("ann")
    edit("marks/grades.csv")
    Path("marks", RECORD).unlink()
    before = contents("marks")
    assert mark("bo", "cy") == 0
    assert contents("marks/kept-1") == before
    assert set(contents("marks/feedback")) == {"bo.en.html", "cy.en.html"}


@pytest.mark.parametrize("room", [0, 1])
def test_init_can_be_tried_again_after_a_full_disk(room, monkeypatch, capsys):
    write, calls = Path.write_bytes, []

    def filling(path, data):
        calls.append(path)
        if len(calls) <= room:
            return write(path, data)
        write(path, data[:10])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", filling)
        assert main(["init", "--out", "new"]) == 1
    assert "could not be written (No space left on device)" in capsys.readouterr().err
    assert main(["init", "--out", "new"]) == main(["init", "--out", "fresh"]) == 0
    assert contents("new") == contents("fresh")
