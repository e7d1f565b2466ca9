"""The config's file, and the `--set` options over it. Each holds until a save changes what it sets."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, NamedTuple

from derive.config.model import Config
from derive.refusal import Refusal

Leaf = tuple[tuple[Any, ...], Any]  # the way to one value of a config, and that value


def stamp(path: Path) -> str:
    """Changes with each save. It goes by the path, so an editor may save by renaming another file to it."""
    try:
        status = path.stat()
    except OSError:
        return "missing"
    return f"{status.st_ino}-{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"


class Reading(NamedTuple):
    config: Config
    settings: Sequence[str]  # those that hold
    without: dict[str, Config]  # each of them, where the file can do without it


class Source(NamedTuple):
    path: Path
    settings: Sequence[str]
    read: Callable[[Sequence[str]], Config]  # the file as it is now, with some settings

    def first(self) -> Reading:
        return self._reading(self.settings)

    def after(self, before: Reading) -> Reading:
        """The file as it is now saved."""
        without = self._without_each(before.settings)
        try:
            config = self.read(before.settings)
        except Refusal:
            # The save may have taken away what a setting sets.
            if not without:
                raise
            return self._reading(_others(before.settings, next(iter(without))))
        holding = list(before.settings)
        for setting in without.keys() & before.without.keys():
            if _changes(before.without[setting], without[setting]) - _changes(before.config, config):
                holding = _others(holding, setting)
        return (
            Reading(config, holding, without) if holding == list(before.settings) else self._reading(holding)
        )

    def _reading(self, settings: Sequence[str]) -> Reading:
        return Reading(self.read(settings), settings, self._without_each(settings))

    def _without_each(self, settings: Sequence[str]) -> dict[str, Config]:
        configs = {}
        for setting in settings:
            with suppress(Refusal):
                configs[setting] = self.read(_others(settings, setting))
        return configs


def _others(settings: Sequence[str], one: str) -> list[str]:
    return [setting for setting in settings if setting != one]


def _changes(old: Config, new: Config) -> set[tuple[Any, ...]]:
    return {way for way, _ in set(_leaves(old)) ^ set(_leaves(new))}


def _leaves(value: Any, way: tuple[Any, ...] = ()) -> Iterator[Leaf]:
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value) if field.compare}
    if isinstance(value, dict | tuple):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(part, (*way, key))
    else:
        yield way, value
