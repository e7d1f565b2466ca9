"""Python values become YAML, so that the one reader checks them just as it checks a file."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from numbers import Number
from pathlib import Path
from typing import Any, Self

import yaml

from derive.config import limits, read_config
from derive.config.keys import CONFIG
from derive.config.model import Config
from derive.config.write import config_text
from derive.refusal import Fault, Refusal, quoted


def as_yaml(value: object, name: str) -> str:
    plain = _plain(value, name, limits.NESTING)
    return yaml.dump(plain, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True)


def _plain(value: Any, name: str, depth: int) -> Any:
    """Lists, dicts and text. A float's text is its shortest spelling, so 0.1 is read as one tenth."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, str | Number):
        return str(value).lower() if isinstance(value, bool) else str(value)
    if not depth:
        raise Refusal(Fault(name, 0, f"past the nesting limit of {limits.NESTING} levels. Remove brackets."))
    if isinstance(value, Mapping):
        return {str(key): _plain(item, name, depth - 1) for key, item in value.items() if item is not None}
    if isinstance(value, Sequence) and not isinstance(value, bytes | bytearray):
        return [_plain(item, name, depth - 1) for item in value]
    cause = f"{quoted(repr(value))} can't stand in a config. Give a number, text, a list, an array or a dict."
    raise Refusal(Fault(name, 0, cause))


def _is_key(name: str) -> bool:
    """Such as `lr` or `layers.3.activation`, and not one number's id."""
    return bool(CONFIG.name_of(str(name).partition(".")[0]))


@dataclass(frozen=True)
class Source:
    """A config as it was given, and what has been changed since."""

    text: str
    name: str
    stem: str  # of the files that are written
    is_file: bool = False
    settings: Mapping[str, str] = field(default_factory=dict)
    files: Sequence[Path] = ()  # that it was read from, and that no output may replace

    def read(self) -> Config:
        return read_config(self.text, self.name, [f"{key}={value}" for key, value in self.settings.items()])

    def changed(self, changes: Mapping[str, object]) -> Self:
        if any(map(_is_key, changes)) and not all(map(_is_key, self.settings)):
            # The reader sets keys before single numbers, but a later change must win.
            return replace(self, text=config_text(self.read()), is_file=False, settings={}).changed(changes)
        settings = {key: value for key, value in self.settings.items() if key not in changes}
        for key, value in changes.items():
            is_text = CONFIG.name_of(str(key)) in ("title", "author") and isinstance(value, str | Number)
            settings[key] = str(value) if is_text else as_yaml(value, self.name)
        return replace(self, settings=settings)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """A refusal names no line or option that the caller never typed."""
        try:
            yield
        except Refusal as refusal:
            faults = (
                fault if self.is_file and fault.source == self.name else Fault(self.name, 0, fault.message)
                for fault in refusal.faults
            )
            raise Refusal(*faults) from None
