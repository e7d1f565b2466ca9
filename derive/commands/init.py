"""`derive init`"""

import json
from argparse import Namespace
from pathlib import Path

from derive.commands.options import check_folder
from derive.config.document import Node
from derive.config.fields import Choice
from derive.config.keys import json_schema
from derive.refusal import Failure, Fault, Refusal, program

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
        for name in examples():
            print(f"{name:<14}{example_text(name).splitlines()[0].removeprefix('# ')}")
        return
    name = Choice(dict.fromkeys(examples(), ())).read(Node("derive init", 0, options.example), "example")
    check_folder(options.out)
    config, schema = options.out / "handbook.yaml", options.out / SCHEMA
    if config.exists():
        cause = f"this file exists, and is never overwritten. Rename it, or name a new folder: --out {name}"
        raise Refusal(Fault(str(config), 0, cause))
    try:
        options.out.mkdir(parents=True, exist_ok=True)
        for path, text in ((config, _MODELINE + example_text(name)), (schema, schema_text())):
            if not path.exists():
                with path.open("x", encoding="utf-8") as file:
                    file.write(text)
                print(f"Wrote {path}")
    except OSError as error:
        raise Failure(f"{error.filename} could not be written ({error.strerror}).") from None
    print(f"Edit it, then run: {program()} build {config}")
