"""`derive init`"""

import json
from argparse import Namespace
from pathlib import Path

from derive.commands.options import check_folder
from derive.commands.record import write_whole
from derive.config.document import Node
from derive.config.fields import Choice
from derive.config.keys import json_schema
from derive.refusal import Failure, Fault, Refusal, as_typed, program

_PACKAGE = Path(__file__).resolve().parents[1]
SCHEMA = "handbook.schema.json"
_MODELINE = f"# yaml-language-server: $schema={SCHEMA}\n"


def examples() -> dict[str, Path]:
    paths = sorted((_PACKAGE / "examples").glob("*.yaml"), key=lambda path: (path.stem != "reference", path))
    return {path.stem: path for path in paths}


def example_text(name: str) -> str:
    return examples()[name].read_text(encoding="utf-8")


def schema_text() -> str:
    return json.dumps(json_schema(), ensure_ascii=False) + "\n"


def run(options: Namespace) -> None:
    if options.list:
        width = 2 + max(map(len, examples()))
        for name in examples():
            print(f"{name:<{width}}{example_text(name).splitlines()[0].removeprefix('# ')}")
        return
    name = Choice(dict.fromkeys(examples(), ())).read(Node("derive init", 0, options.example), "example")
    check_folder(options.out)
    config, schema = options.out / "handbook.yaml", options.out / SCHEMA
    if not _is_free(config):
        cause = f"this file exists, and is never overwritten. Rename it, or name a new folder: --out {name}"
        raise Refusal(Fault(str(config), 0, cause))
    written = []
    # The config comes last, since it would block another try.
    for path, text in ((schema, schema_text()), (config, _MODELINE + example_text(name))):
        if _is_free(path):
            try:
                write_whole(path, text.encode())
            except OSError as error:
                raise Failure(f"{path} could not be written ({error.strerror}).") from None
            written.append(path)
    for path in reversed(written):
        print(f"Wrote {path}")
    print(f"Edit it, then run: {program()} build {as_typed(config)}")


def _is_free(path: Path) -> bool:
    """An empty file holds nothing to lose."""
    return not path.is_symlink() and (not path.exists() or (path.is_file() and not path.stat().st_size))
