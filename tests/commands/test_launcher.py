"""build.py, for somebody who has no `derive` command. `.ci/installs` tries its installing."""

import re
import shlex
import subprocess
import sys

import pytest
from support import ROOT

import build
from derive.commands.arguments import COMMANDS, parser


def launch(folder, *args):
    command = [sys.executable, ROOT / "build.py", *args]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_every_command_is_known_to_it():
    assert tuple(re.findall(r"^    (\w+) ", parser().format_help(), re.MULTILINE)) == COMMANDS


@pytest.mark.parametrize(
    ("typed", "command", "extras"),
    [
        ("", "build", []),
        ("serve.yaml --set title=docx", "build", []),
        ("serve", "serve", []),
        ("exercise word.yaml", "exercise", []),
        ("--format pdf,Word", "build", ["office"]),
        ("build --form=pptx", "build", ["office"]),
    ],
)
def test_it_finds_the_command_and_what_that_needs(typed, command, extras):
    arguments = build.with_command(shlex.split(typed))
    assert (arguments[0], build.extras(arguments)) == (command, extras)


def test_its_messages_name_a_command_that_the_user_has(tmp_path):
    assert "build.py init`" in launch(tmp_path).stderr
    assert "exercise" in launch(tmp_path, "--help").stdout
    advice = launch(tmp_path, "init", "circuit").stdout.rpartition("build.py ")[2]
    assert launch(tmp_path, *advice.split(), "--format", "json").returncode == 0
    assert (tmp_path / "output" / "handbook.json").exists()


def test_a_version_outside_our_bounds_does_not_count():
    assert build.has(build.requirements())
    assert not any(build.has([wanted]) for wanted in ("sympy>=1.14,<1.14", "sympy>=99", "no-such-package"))
