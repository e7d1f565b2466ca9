"""Where the templates are, and how they are read. It is light, for commands that typeset nothing."""

from contextlib import suppress
from pathlib import Path

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket
from platformdirs import user_cache_path

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the folder inside the package; a checkout has it at the top.
TEMPLATES = next(path for path in (_PACKAGE / "templates", _PACKAGE.parent / "templates") if path.is_dir())


class _CompiledTemplates(FileSystemBytecodeCache):
    """Compiling takes longer than rendering. Where the user's cache can't be used, we do without."""

    def __init__(self) -> None:
        super().__init__(str(user_cache_path("backprop-handbook", appauthor=False)))

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(mode=0o700, parents=True, exist_ok=True)
            super().dump_bytecode(bucket)


def bare_environment(own: Path | None = None) -> Environment:
    return Environment(
        loader=FileSystemLoader([own, TEMPLATES] if own else TEMPLATES),
        bytecode_cache=_CompiledTemplates(),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        extensions=["jinja2.ext.do"],
    )
