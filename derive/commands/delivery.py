"""Writing a command's files so that nothing is lost, and saying which could not be written.

A file's content is bytes, or a job: a function that makes them, can be pickled, and may raise `Failure`.
"""

import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Self

from derive.commands.record import Record, checksum, write_whole
from derive.refusal import MOST_FAULTS, Failure, Fault, Refusal

Content = bytes | Callable[[], bytes]
Finished = dict[str, bytes | Failure]  # by file name

MOST_NAMED = 5  # files in one line


def finished(files: Iterable[tuple[str, Content]]) -> Finished:
    """Runs the jobs. One that fails does not stop the others."""
    results: Finished = {}
    for name, content in files:
        try:
            results[name] = content if isinstance(content, bytes) else content()
        except Failure as failure:
            results[name] = failure
    return results


def some_of(names: list[str]) -> str:
    more = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def _exists(path: Path) -> bool:
    with suppress(OSError):  # A name may be too long, or its folder closed to us.
        return path.exists()
    return False


class Delivery:
    """Writes what it can into one folder, and at the end raises `Failure` for what it could not.

    Only a file that is just as we wrote it is replaced or removed. Any other is first moved to `kept-N/`.
    """

    def __init__(self, folder: Path, inputs: Iterable[Path] = ()) -> None:
        self.record = Record(folder)
        self._folder, self._inputs = folder, [path for path in inputs if path.exists()]
        self._written: dict[str, str] = {}  # each file's checksum
        self._unwritten: set[str] = set()
        self._moved: list[str] = []
        self._problems: list[str] = []
        self._is_blocked = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: object) -> None:
        if self._written:
            with suppress(OSError):  # The longer record is as true.
                self.record.shorten(self._written)
        if self._moved:
            moved = some_of(sorted(self._moved))
            print(f"Moved to {self._kept}, in case of edits of yours: {moved}", file=sys.stderr)
        if error is None:
            self.check()

    @property
    def written(self) -> list[Path]:
        return sorted(self._folder / name for name in self._written)

    def write(self, files: Mapping[str, bytes | Failure]) -> None:
        self._refuse_inputs(files)
        for name, data in files.items():
            if isinstance(data, Failure):
                self.report(data)
                self._unwritten.add(name)
                if _exists(self._folder / name):
                    self._problems.append(f"{self._folder / name} is stale: no new one was made.")
                continue
            try:
                self._replace(name, data)
            except OSError as error:
                self._blocked(name, "replaced", error)

    def _replace(self, name: str, data: bytes) -> None:
        path = self._folder / name
        if path.is_file() and not self.record.is_untouched(name) and path.read_bytes() != data:
            self._move_aside(name)
        self.record.add(name, data)
        write_whole(path, data)
        self._written[name] = checksum(data)

    def claim(self, patterns: Iterable[str]) -> None:
        """Refuses now, while nothing is written, if a file that matches is an input or has been edited."""
        names = self._matching(patterns)
        self._refuse_inputs(names)
        cause = "this has been edited, so it is not replaced. Move it away, or choose another --out."
        if edited := [name for name in names if self.record.is_edited(name)]:
            raise Refusal(*(Fault(str(self._folder / name), 0, cause) for name in edited))

    def remove_stale(self, patterns: Iterable[str]) -> None:
        """Takes away each file that matches and is left from an earlier run."""
        for name in self._matching(patterns):
            if name in self._written or name in self._unwritten:
                continue
            try:
                if self.record.is_untouched(name):
                    (self._folder / name).unlink()
                else:
                    self._move_aside(name)
            except OSError as error:
                self._blocked(name, "removed", error)

    def report(self, failure: Failure) -> None:
        """Something could not be made. The rest is still written."""
        self._problems.append(str(failure))

    def check(self) -> None:
        problems = list(dict.fromkeys(self._problems))
        lines = problems[:MOST_FAULTS]
        if len(problems) > MOST_FAULTS:
            lines.append(f"... and {len(problems) - MOST_FAULTS} more.")
        if self._is_blocked:
            lines.append("Close any program that has it open, or choose another folder with --out.")
        if lines:
            raise Failure("\n".join(lines))

    def _matching(self, patterns: Iterable[str]) -> list[str]:
        paths = (path for pattern in patterns for path in self._folder.glob(pattern) if path.is_file())
        return sorted(path.relative_to(self._folder).as_posix() for path in paths)

    def _refuse_inputs(self, names: Iterable[str]) -> None:
        for path in (self._folder / name for name in names):
            if _exists(path) and any(map(path.samefile, self._inputs)):
                cause = "an output would write over this input. Rename it, or choose another --out."
                raise Refusal(Fault(str(path), 0, cause))

    @cached_property
    def _kept(self) -> Path:
        """A new folder for each run, so that nothing in an earlier one is replaced."""
        folders = (self._folder / f"kept-{number}" for number in count(1))
        folder = next(folder for folder in folders if not folder.exists())
        folder.mkdir()
        return folder

    def _move_aside(self, name: str) -> None:
        target = self._kept / name
        target.parent.mkdir(exist_ok=True)
        (self._folder / name).rename(target)
        self._moved.append(name)

    def _blocked(self, name: str, action: str, error: OSError) -> None:
        path, reason = self._folder / name, error.strerror or str(error)
        self._unwritten.add(name)
        self._is_blocked = True
        if _exists(path):
            self._problems.append(f"{path} is stale: it could not be {action} ({reason}).")
        else:
            self._problems.append(f"{path} could not be written ({reason}).")
