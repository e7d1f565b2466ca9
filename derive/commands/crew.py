"""Many like jobs on all cores, with a progress bar. Each job's files are written as soon as it is done."""

import gc
import os
import signal
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from multiprocessing import active_children
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

from derive.commands.output import unwritten, write_all
from derive.formats import Files, Printable
from derive.refusal import MOST_FAULTS, Failure
from derive.typeset.pdf import NoPango, pdf_bytes

Job = TypeVar("Job")
Result = TypeVar("Result")
Made = dict[str, bytes | None]  # by file name; None for a PDF that Pango is missing for

ALONE_UP_TO = 2  # jobs


def spread(work: Callable[[Job], Result], jobs: Sequence[Job], label: str, unit: str) -> Iterator[Result]:
    """Each job's result, in order."""
    gc.enable()  # Unlike a build, this leaves much to be freed.
    pause = 0.1 if sys.stderr.isatty() else 2

    def watched(results: Iterator[Result]) -> Iterator[Result]:
        yield from tqdm(results, label, len(jobs), leave=False, unit=unit, mininterval=pause, delay=1)

    workers = min(len(jobs), os.cpu_count() or 1, 61)  # Windows allows no more.
    if workers < 2 or len(jobs) <= ALONE_UP_TO:
        yield from watched(map(work, jobs))
        return
    others = set(active_children())
    pool = ProcessPoolExecutor(workers, initializer=_start)
    try:
        yield from watched(pool.map(work, jobs))
    except BrokenExecutor:
        raise Failure("A process stopped unexpectedly. Is memory short?") from None
    finally:
        for worker in set(active_children()) - others:
            worker.terminate()
        pool.shutdown(cancel_futures=True)


def _start() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The command itself answers Ctrl+C.
    gc.freeze()  # What has been imported need not be searched for garbage again.


def page_files(name: str, html: str, formats: Sequence[str]) -> Files:
    for form, content in (("html", html.encode()), ("pdf", Printable(html))):
        if form in formats:
            yield f"{name}.{form}", content


def made(files: Files) -> Made:
    return {name: _printed(content) if isinstance(content, Printable) else content for name, content in files}


def _printed(page: Printable) -> bytes | None:
    try:
        return pdf_bytes(page.html)
    except NoPango:
        return None


class Delivery:
    """Writes what it can, and says at the end what it could not."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._problems: dict[str, None] = {}

    def add(self, files: Mapping[str, bytes | None]) -> None:
        failures = write_all({self._folder / name: data for name, data in files.items() if data is not None})
        for path in (self._folder / name for name, data in files.items() if data is None):
            self._problems[str(NoPango())] = None
            failures |= {path: "no Pango"} if path.exists() else {}
        self._problems |= dict.fromkeys(unwritten(path, reason) for path, reason in failures.items())

    def check(self) -> None:
        if self._problems:
            more = len(self._problems) - MOST_FAULTS
            raise Failure("\n".join([*self._problems][:MOST_FAULTS] + [f"... and {more} more."] * (more > 0)))
