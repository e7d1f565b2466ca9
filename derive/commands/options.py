"""Options are read by the config's own fields, so they are as forgiving and as strict as it is."""

from argparse import Namespace
from pathlib import Path

from derive.config import load_config
from derive.config.document import Node
from derive.config.fields import Several, noting
from derive.config.keys import LANGUAGES
from derive.config.model import Config
from derive.refusal import Fault, Refusal, quoted

FORMATS = Several({"html": (), "pdf": (), "json": ()})


def read_options(options: Namespace) -> tuple[Config, tuple[str, ...], tuple[str, ...]]:
    """The config, the languages and the formats."""
    faults: list[Fault] = []
    languages = ()
    with noting(faults):
        config = load_config(options.config, options.set)
    with noting(faults):
        formats = FORMATS.read(Node("--format", 0, options.format), "format")
    if options.lang is not None:
        with noting(faults):
            languages = LANGUAGES.read(Node("--lang", 0, options.lang), "language")  # type: ignore[assignment]
    if options.templates and not options.templates.is_dir():
        faults.append(
            Fault("--templates", 0, f"{quoted(str(options.templates))} is not a folder. Check the name.")
        )
    with noting(faults):
        check_folder(options.out)
    if faults:
        raise Refusal(*faults)
    return config, languages or config.language, formats


def check_folder(out: Path) -> None:
    existing = next(path for path in (out, *out.absolute().parents) if path.exists())
    if not existing.is_dir():
        raise Refusal(
            Fault("--out", 0, f"{quoted(existing.name)} is a file, not a folder. Choose another name.")
        )
