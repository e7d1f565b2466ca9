"""Where the templates are, and how they are read. It is light, for commands that typeset nothing."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from traceback import extract_tb
from typing import Any

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined, meta
from jinja2.bccache import Bucket
from platformdirs import user_cache_path

from derive.refusal import Fault, Refusal, suggestion

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the folder inside the package; a checkout has it at the top.
SHIPPED = next(path for path in (_PACKAGE / "templates", _PACKAGE.parent / "templates") if path.is_dir())
_LITTER = ("Thumbs.db", "desktop.ini")  # Windows leaves these in any folder.
_FILTERS = {
    "through": lambda value, function: function(value),
    "map_with": lambda values, function, others: list(map(function, values, others)),
    "after": lambda variable, steps: variable.after(steps),
}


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


class Templates:
    """The shipped templates. A file in the lecturer's `own` folder replaces the one with the same path."""

    def __init__(self, own: Path | None) -> None:
        self.own = own
        self._environment = Environment(
            loader=FileSystemLoader([own, SHIPPED] if own else SHIPPED),
            bytecode_cache=_CompiledTemplates(),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            extensions=["jinja2.ext.do"],
        )
        self._environment.filters |= _FILTERS
        self._environment.tests["passes"] = lambda value, test: test(value)
        self._environment.globals["zip"] = zip

    def fill(self, name: str, context: Mapping[str, Any]) -> str:
        with self.blaming():
            return self._environment.get_template(f"{name}.jinja").render(context)

    def macros(self, name: str, context: Mapping[str, Any]) -> Any:
        """What a template defines, as attributes."""
        with self.blaming():
            return self._environment.get_template(f"{name}.jinja").make_module(dict(context))

    def has(self, name: str) -> bool:
        return any((folder / f"{name}.jinja").is_file() for folder in (self.own, SHIPPED) if folder)

    @contextmanager
    def blaming(self) -> Iterator[None]:
        """With the lecturer's templates in play, an error is theirs to fix: it gets a file and a line."""
        try:
            yield
        except Exception as error:
            if self.own is None or isinstance(error, Refusal):
                raise
            frames = [f for f in extract_tb(error.__traceback__) if Path(f.filename).is_relative_to(self.own)]
            source, line = (frames[-1].filename, frames[-1].lineno or 0) if frames else (str(self.own), 0)
            raise Refusal(Fault(source, line, f"a template failed: {error}")) from None

    def refuse_unread(self) -> None:
        """A file that replaces nothing, and that no replacement includes, would be passed over in silence."""
        if self.own is None:
            return
        shipped, unread = _files(SHIPPED), _files(self.own)
        waiting = list(unread & shipped)
        while waiting:
            unread.discard(name := waiting.pop())
            waiting += unread.intersection(self._included_by(name)).difference(waiting)
        cause = "nothing would read this file, since no template has its path."
        if unread:
            raise Refusal(
                *(Fault(str(self.own / name), 0, f"{cause} {_cure(name, shipped)}") for name in unread)
            )

    def _included_by(self, name: str) -> Iterator[str | None]:
        assert self._environment.loader
        with self.blaming():
            source, path, _ = self._environment.loader.get_source(self._environment, name)
            return meta.find_referenced_templates(self._environment.parse(source, name, path))


def _files(folder: Path) -> set[str]:
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    visible = (path for path in paths if not any(part.startswith(".") for part in path.parts))
    return {path.as_posix() for path in visible if path.name not in _LITTER}


def _cure(name: str, shipped: set[str]) -> str:
    namesakes = [path for path in sorted(shipped) if Path(path).name == Path(name).name]
    neighbours = [path for path in sorted(shipped) if Path(path).parent == Path(name).parent]
    return (
        suggestion(name, namesakes or neighbours) if namesakes or neighbours else "Move it out of the folder."
    )


@cache
def templates_in(own: Path | None = None) -> Templates:
    return Templates(own)
