"""The manual: its examples run, its links lead somewhere, and its tables name what there is."""

import ast
import csv
import json
import re
import shlex
from pathlib import Path

import pytest
from support import REFERENCE, ROOT, handbook_of, json_of, need_module, page_of

import build
from derive.commands import main
from derive.commands.arguments import COMMANDS, parser
from derive.config.keys import ACTIVATIONS, CONFIG, LAYER, LOSSES
from derive.formats import NAMES
from derive.values.reach import Reach

PATHS = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
PAGES = {path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8") for path in sorted(PATHS)}
FENCE = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def blocks(language):
    found = [
        pytest.param(text, id=page)
        for page in PAGES
        for kind, text in FENCE.findall(PAGES[page])
        if kind == language
    ]
    assert found
    return found


def section(page, heading):
    return re.split(r"\n## ", PAGES[page].split(f"{heading}\n", 1)[1])[0]


def first_column(text):
    return [name for cell in re.findall(r"(?m)^\| (`.+?) \|", text) for name in re.findall("`(.+?)`", cell)]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The reference network, with one chapter in one language, so that its PDFs are quick."""
    brief = re.sub("language: .*", "language: en\nchapters: [loss]", REFERENCE)
    (tmp_path / "handbook.yaml").write_text(brief, encoding="utf-8")
    (tmp_path / "figures.csv").write_text("id,value\nL,0.266\n", encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("text", blocks("yaml"))
def test_each_config_builds(text):
    is_whole = re.search("(?m)^(layers|formulas):", text)
    assert "<section" in page_of(text if is_whole else REFERENCE + text)


@pytest.mark.parametrize("text", blocks("python"))
def test_each_snippet_runs_and_gives_what_its_comments_say(text, folder):
    if "import torch" in text:
        need_module("torch")
    names = {}
    exec(text, names)
    for expression, result in re.findall(r"(?m)^([^=\n]+?)  # (.+)$", text):
        assert repr(eval(expression, names)) == result


def fill_in(table):
    with table.open(encoding="utf-8-sig", newline="") as file:
        heads, first, *_ = csv.reader(file)
    with table.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([heads, ["S01", *first[1:-1], "0.5"]])


@pytest.mark.parametrize("text", blocks("sh"))
def test_each_command_runs(text, folder):
    need_module("weasyprint")
    if re.search("docx|pptx", text):
        need_module("pptx")
    for words in (shlex.split(line, comments=True) for line in text.splitlines()):
        if words[0] == "python" and words[1] != "build.py":
            assert (ROOT / words[1]).is_file()
            continue
        assert words[0] in ("derive", "python"), words
        arguments = words[1:] if words[0] == "derive" else build.with_command(words[2:])
        options = parser().parse_args(arguments)
        if options.command == "serve":  # It never returns; test_live.py runs it.
            continue
        if options.command == "exercise":
            arguments += ["--variants", "1", "--format", "html"]
        if options.command == "build" and options.config != Path("handbook.yaml"):
            arguments += ["--lang", "en", "--format", "html"]
        if options.command == "mark":
            fill_in(options.answers)
        assert main(arguments) == 0, words


@pytest.mark.parametrize("text", blocks("text"))
def test_each_transcript_is_what_is_printed(text, folder, capsys):
    command, _, printed = text.removeprefix("$ derive ").partition("\n")
    assert main(shlex.split(command)) == 0
    assert capsys.readouterr().out == printed


def test_the_json_is_an_excerpt_of_the_references():
    excerpt, whole = json.loads(FENCE.search(section("docs/commands.md", "## JSON"))[2]), json_of("reference")
    assert excerpt["format"] == whole["format"]
    assert excerpt["values"].items() <= whole["values"].items()
    assert all(line in whole["lines"] for line in excerpt["lines"])


def test_each_id_in_the_table_exists():
    variants = [("l2=0.1", "optimizer=adam", "steps=50"), ("optimizer=momentum",)]
    books = [*(handbook_of("reference", *settings) for settings in variants), handbook_of("xor", "steps=1")]
    unknown = set(first_column(section("docs/commands.md", "## Ids")))
    unknown -= {name for book in books for name in book.derivation.ids}
    for name in unknown:  # Those that are worked out on demand.
        assert Reach(books[0].derivation).find(name).id == name


def anchors(text):
    headings = re.findall(r"(?m)^#+ (.+)$", FENCE.sub("", text))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_each_link_leads_somewhere(page):
    prose = re.sub("`[^`]+`", "code", FENCE.sub("", PAGES[page]))
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target.read_text(encoding="utf-8")), (name, anchor)


def test_the_readme_lists_every_page():
    assert [page for page in PAGES if f"]({page})" not in PAGES["README.md"]] == ["README.md"]


def test_every_key_name_format_and_command_is_documented():
    config = PAGES["docs/config.md"] + PAGES["docs/layers.md"]
    keys = [*CONFIG.keys, *LAYER.keys, *ACTIVATIONS, *LOSSES]
    assert [key for key in keys if not re.search(f"`{key}[`:]", config)] == []
    wanted = [*(f"`{name}`" for name in NAMES), *(f"`derive {name} " for name in COMMANDS)]
    assert [name for name in wanted if name not in PAGES["docs/commands.md"]] == []


def folders(parent):
    return {f"{path.name}/" for path in (ROOT / parent).iterdir() if path.is_dir() and path.name[0] != "_"}


def test_the_architecture_names_every_folder():
    assert set(first_column(section("docs/architecture.md", "# Architecture"))) == folders("derive") - {
        "examples/"
    }
    named = first_column(section("docs/architecture.md", "## Templates"))
    assert {name.partition("/")[0] + "/" for name in named if "/" in name} == folders("templates")


def test_imports_point_up_the_architectures_table():
    allowed = {"refusal"}
    for stage in first_column(section("docs/architecture.md", "# Architecture")):
        allowed.add(stage.removesuffix("/"))
        for path in (ROOT / "derive" / stage).rglob("*.py"):
            nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
            imports = [
                f"{getattr(node, 'module', '')}.{alias.name}".lstrip(".")
                for node in nodes
                if isinstance(node, ast.Import | ast.ImportFrom)
                for alias in node.names
            ]
            assert {name.split(".")[1] for name in imports if name.startswith("derive.")} <= allowed, path
