"""The commands that we show use double quotes, since cmd.exe takes a single one as part of the word."""

import ast
import re

import pytest
from support import ROOT

from derive.commands import main
from derive.commands.arguments import COMMANDS

COMMAND = rf"(?:derive (?:{'|'.join(COMMANDS)})|build\.py|pip install|uv (?:run|tool)|--set|--ask)"
IN_A_COMMAND = re.compile(rf"{COMMAND}(?: [\w./=,-]*[\w/])* '[^'\n]+'")
ALONE = re.compile(r"`'[^'`]*[=[][^'`]*'`")  # an id, a setting or an extra


def single_quoted(text):
    return IN_A_COMMAND.findall(text) + ALONE.findall(text)


@pytest.mark.parametrize("text", ["derive explain net.yaml 'L@1'", "--set 'x[1]=2'", "Install `'.[office]'`"])
def test_single_quotes_are_noticed(text):
    assert single_quoted(text)
    assert not single_quoted(text.replace("'", '"'))


def test_the_docs_and_examples():
    patterns = (
        "README.md",
        "*.yaml",
        "docs/*.md",
        "docs/*.tex",
        "derive/examples/*.yaml",
        "templates/**/*.jinja",
    )
    paths = [path for pattern in patterns for path in ROOT.glob(pattern)]
    assert [found for path in paths for found in single_quoted(path.read_text(encoding="utf-8"))] == []


def test_the_messages():
    trees = [ast.parse(path.read_bytes()) for path in [ROOT / "build.py", *ROOT.glob("derive/**/*.py")]]
    texts = [str(node.value) for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    assert single_quoted("\n".join(texts)) == []


@pytest.mark.parametrize("command", COMMANDS)
def test_the_help(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    assert re.findall(r"\s'\S+", capsys.readouterr().out) == []


def test_a_suggested_path_with_a_space_is_quoted(tmp_path, capsys):
    main(["init", "--out", str(tmp_path / "week 4")])
    assert f'build "{tmp_path / "week 4" / "handbook.yaml"}"' in capsys.readouterr().out
