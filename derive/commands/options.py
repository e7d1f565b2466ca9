"""Options are read by the config's own fields, so they are as forgiving and as strict as it is."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from derive.config import load_config
from derive.config.document import Node
from derive.config.fields import Several, noting
from derive.config.keys import LANGUAGES
from derive.config.model import Config
from derive.formats import ENGINES, NAMES, PLATFORMS
from derive.refusal import Fault, Refusal, quoted

_SYNONYMS = {
    "md": ("markdown",),
    "tex": ("latex",),
    "typ": ("typst",),
    "docx": ("word",),
    "torch": ("pytorch",),
    "qti": ("canvas",),
}
FORMATS = Several({name: _SYNONYMS.get(name, ()) for name in NAMES})
_EXERCISE_FORMATS = Several({name: _SYNONYMS.get(name, ()) for name in (*NAMES, *PLATFORMS)})


def read_options(options: Namespace) -> tuple[Config, tuple[str, ...]]:
    """The config, with `--set` and `--lang` applied, and the formats. A command may lack any option."""
    faults: list[Fault] = []
    with noting(faults):
        config = load_config(options.config, getattr(options, "set", None) or ())
    with noting(faults):
        chosen = read_choices(options)
    if faults:
        raise Refusal(*faults)
    return replace(config, language=chosen.get("lang", config.language)), chosen.get("format", ())


def read_choices(options: Namespace) -> dict[str, tuple[str, ...]]:
    """`--format` and `--lang`, where they are given. The folders are checked too."""
    faults: list[Fault] = []
    given = {name: value for name, value in vars(options).items() if value is not None}
    chosen = {}
    formats = _EXERCISE_FORMATS if given.get("command") == "exercise" else FORMATS
    for name, field in (("format", formats), ("lang", LANGUAGES)):
        if name in given:
            with noting(faults):
                chosen[name] = field.read(Node(f"--{name}", 0, given[name]), name)
    with noting(faults):
        check_engine(given.get("pdf_engine"), "--pdf-engine")
    if "templates" in given:
        with noting(faults):
            check_templates(options.templates)
    if "out" in given:
        with noting(faults):
            check_folder(options.out)
    if faults:
        raise Refusal(*faults)
    return chosen


def only_formats(formats: tuple[str, ...], offered: tuple[str, ...]) -> None:
    if others := [name for name in formats if name not in offered]:
        message = f"this command does not write {quoted(others[0])}. Choose from: {', '.join(offered)}."
        raise Refusal(Fault("--format", 0, message))


def check_engine(name: str | None, option: str) -> None:
    if name is not None and name not in ENGINES:
        raise Refusal(
            Fault(option, 0, f"{quoted(str(name))} is not an engine. Choose {' or '.join(ENGINES)}.")
        )


def check_templates(folder: Path) -> None:
    if not folder.is_dir():
        raise Refusal(Fault("--templates", 0, f"{quoted(str(folder))} is not a folder. Check the name."))
    from derive.document.templates import templates_in  # Only now, since Jinja takes a while to load.

    templates_in(folder).refuse_unread()


def check_folder(out: Path) -> None:
    existing = next(path for path in (out, *out.absolute().parents) if path.exists())
    if not existing.is_dir():
        message = f"{quoted(existing.name)} is a file, not a folder. Choose another name."
        raise Refusal(Fault("--out", 0, message))
