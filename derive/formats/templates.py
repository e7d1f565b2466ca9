"""Where the templates are, and how they are read. It is light, for commands that typeset nothing."""

from pathlib import Path

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the folder inside the package; a checkout has it at the top.
TEMPLATES = next(path for path in (_PACKAGE / "templates", _PACKAGE.parent / "templates") if path.is_dir())


def bare_environment(own: Path | None = None) -> Environment:
    return Environment(
        loader=FileSystemLoader([own, TEMPLATES] if own else TEMPLATES),
        bytecode_cache=FileSystemBytecodeCache(),  # Compiling takes longer than rendering.
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        extensions=["jinja2.ext.do"],
    )
