"""What most tests start from: a config, a handbook, its text, and the command line."""

import html
import json
import os
import re
import subprocess
import sys
import unicodedata
from functools import cache
from importlib import import_module
from pathlib import Path
from shutil import which

import pytest

from derive.commands.init import example_text, examples
from derive.config import read_config
from derive.document.handbook import Handbook
from derive.document.templates import templates_in
from derive.formats.html import page
from derive.formats.json import json_text
from derive.refusal import Refusal
from derive.values.derivation import Derivation

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = list(examples())
WITH_NUMBERS = [name for name in EXAMPLES if not read_config(example_text(name), "net.yaml").in_symbols]
REFERENCE = example_text("reference")

in_both_browsers = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)


def config_of(source, *settings):
    """`source` is an example's name, YAML text, or a dict."""
    text = json.dumps(source) if isinstance(source, dict) else source
    return read_config(example_text(text) if text in EXAMPLES else text, "net.yaml", settings)


def handbook_of(source, *settings):
    return _handbook(json.dumps(source) if isinstance(source, dict) else source, settings)


@cache
def _handbook(text, settings):
    return Handbook(Derivation(config_of(text, *settings)))


def json_of(source, *settings):
    return json.loads(json_text(handbook_of(source, *settings)))


def floats_of(source, *settings):
    return {name: float(entry["value"]) for name, entry in json_of(source, *settings)["values"].items()}


def refusal_of(source, *settings):
    with pytest.raises(Refusal) as caught:
        Derivation(config_of(source, *settings))
    return str(caught.value)


def page_of(source, *settings, language="en", for_paper=False):
    return _page(handbook_of(source, *settings), language, for_paper)


@cache
def _page(handbook, language, for_paper):
    return page(handbook.book(language), handbook.templates, for_paper=for_paper)


def html_of(document):
    return page(document, templates_in())


def as_seen(page):
    """Without the MathML, which says each formula again for a screen reader."""
    return re.sub(r'<span class="spoken">.*?</span>', "", page)


def text_of(source, *settings, language="en"):
    """The page as plain text, with ordinary letters and spaces."""
    body = as_seen(page_of(source, *settings, language=language)).partition("<body>")[2]
    text = html.unescape(re.sub(r"<[^>]*>", "", re.sub(r"<t[dh]", " <", body)))
    letters = (c if "\uff00" <= c <= "\uffef" else unicodedata.normalize("NFKC", c) for c in text)
    return " ".join("".join(letters).replace("−", "-").replace("’", "'").split())


def run(folder, *args, env=None):
    """`derive ARGS`, as a user runs it."""
    return subprocess.run(
        [sys.executable, "-m", "derive", *map(str, args)],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(ROOT), "PYTHONIOENCODING": "utf-8"} | (env or {}),
        capture_output=True,
        encoding="utf-8",
    )


def script_errors(page):
    """A list that fills as the page runs. Firefox also reports MathML that it meets half loaded."""
    errors = []
    page.on("pageerror", lambda error: "number of children" in error.message or errors.append(error))
    return errors


def lacking(what):
    """A user's machine may lack something optional. CI may not."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def need_module(name):
    try:
        return import_module(name)
    except (ImportError, OSError):
        return lacking(name)


def need_program(*names):
    return next(filter(None, map(which, names)), None) or lacking(names[0])
