"""However a command ends, it leaves no process, temporary folder or traceback."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest
from support import REFERENCE, ROOT, need_module

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and process groups")

INTERRUPTED = "Interrupted. Each earlier output is still whole.\n"
BUILD = ("build", "--lang", "en", "--set", "chapters=[loss]")
EXERCISE = ("exercise", "handbook.yaml", "--ask", "loss", "--lang", "en", "--variants")
CONSOLE = "import sys; from derive.commands import console; sys.exit(console())"


@pytest.fixture
def start(tmp_path):
    """Starts `derive ARGS` in a process group of its own, after the lines `before`."""
    (tmp_path / "handbook.yaml").write_text(REFERENCE, encoding="utf-8")
    (tmp_path / "temp").mkdir()
    started = []

    def start(*args, before="", method="fork", stdout=subprocess.PIPE, **variables):
        code = f"import multiprocessing; multiprocessing.set_start_method({method!r})\n{before}\n{CONSOLE}"
        command = subprocess.Popen(
            [sys.executable, "-c", code, *args],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(ROOT), "TMPDIR": str(tmp_path / "temp"), **variables},
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A shell's `&` ignores it.
        )
        started.append(command)
        return command

    yield start
    for command in started:
        if not command.stderr.closed:
            with command, suppress(ProcessLookupError):
                os.killpg(command.pid, signal.SIGKILL)


def ended(command):
    """Each worker holds the command's pipes, so this returns only when all of them are gone."""
    complaint = command.communicate(timeout=90)[1]
    return command.returncode, complaint


def wait_for(folder, pattern, command):
    while not any(folder.glob(pattern)):
        assert command.poll() is None
        time.sleep(0.01)


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_build_leaves_no_temporary_folder(start, tmp_path, method):
    need_module("weasyprint")
    assert ended(start(*BUILD, method=method)) == (0, "")
    assert (tmp_path / "output/handbook.en.pdf").read_bytes().startswith(b"%PDF")
    assert list((tmp_path / "temp").iterdir()) == []


def test_nor_does_a_pdf_that_is_made_without_workers(start, tmp_path):
    need_module("weasyprint")
    assert ended(start(*EXERCISE, "1", "--pdf-engine", "weasyprint"))[0] == 0
    assert list((tmp_path / "temp").iterdir()) == []


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_the_workers_load_weasyprint_without_waiting_for_sympy(start, tmp_path, method):
    (tmp_path / "weasyprint.py").write_text("open('loaded', 'w').close(); raise OSError")
    before = """
import os, sys, time
def on_import(event, details):
    while event == "import" and details[0] == "sympy" and not os.path.exists("loaded"):
        time.sleep(0.01)
sys.addaudithook(on_import)
"""
    assert "Pango library is missing" in ended(start(*BUILD, before=before, method=method))[1]


def test_a_cache_that_cannot_be_written_is_done_without(start, tmp_path):
    a_file = str(tmp_path / "handbook.yaml")
    assert ended(start(*BUILD, "--format", "html", XDG_CACHE_HOME=a_file)) == (0, "")


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_ends_the_workers_too(start, tmp_path, name, method):
    need_module("weasyprint")
    command = start("build", "--set", "steps=3000", "--format", "pdf,slides", method=method)
    wait_for(tmp_path / "temp", "derive-*/*" if name == "SIGKILL" else "derive-*", command)
    send = os.killpg if name == "SIGINT" else os.kill  # A terminal sends Ctrl+C to the whole group.
    send(command.pid, getattr(signal, name))
    status, complaint = ended(command)
    assert name == "SIGKILL" or (status, complaint) == (1, INTERRUPTED)
    assert list((tmp_path / "temp").iterdir()) == []
    assert not (tmp_path / "output").exists()


def test_an_exercise_stops_in_the_middle(start, tmp_path):
    command = start(*EXERCISE, "30", "--format", "html")
    wait_for(tmp_path, "output/practice.*", command)
    command.terminate()
    status, complaint = ended(command)
    assert status == 1
    assert complaint.endswith(INTERRUPTED)
    assert "Traceback" not in complaint
    assert [*tmp_path.glob("temp/*"), *tmp_path.rglob("*.part")] == []


@pytest.mark.parametrize("fate", ["pass", "raise RuntimeError"])
def test_ctrl_c_counts_though_an_import_swallows_it(start, tmp_path, fate):
    before = f"""
import signal, sys
def on_import(event, details):
    if event == "import" and details[0] == "sympy":
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            {fate}
sys.addaudithook(on_import)
"""
    assert ended(start("build", "--format", "html", before=before)) == (1, INTERRUPTED)
    assert not (tmp_path / "output").exists()


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("args", [("init", "--list"), (*BUILD, "--format", "json")])
def test_a_closed_pipe_is_passed_over_in_silence(start, tmp_path, args, unbuffered):
    reader, writer = os.pipe()
    os.close(reader)
    command = start(*args, stdout=writer, PYTHONUNBUFFERED=unbuffered)
    os.close(writer)
    assert ended(command) == (1, "")
    assert (tmp_path / "output/handbook.json").exists() == ("build" in args)
