"""Collects a command's files, makes its PDFs in other processes meanwhile, and writes them all at the end."""

import os
import signal
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import active_children
from pathlib import Path
from typing import Self

from derive.commands.output import unwritten, write_all
from derive.formats import Printable
from derive.refusal import Failure
from derive.typeset.pdf import NoPango, pdf_bytes, warm_up


class Press:
    def __init__(self, count: int) -> None:
        """Starts at once, so that WeasyPrint loads while SymPy does. A `count` of 0 starts no process."""
        self._files: dict[Path, bytes] = {}
        self._jobs: dict[Path, Future[bytes]] = {}
        workers = min(count, os.cpu_count() or 1)
        self._own_processes = workers > 0
        self._pool = (
            ProcessPoolExecutor(workers, initializer=_ignore_interrupts) if workers else ThreadPoolExecutor(1)
        )
        for _ in range(workers):
            self._pool.submit(warm_up)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: object) -> None:
        for worker in active_children() if self._own_processes else ():
            worker.terminate()
        self._pool.shutdown(cancel_futures=True)
        if isinstance(error, BrokenExecutor):
            raise Failure("The process that makes the PDF stopped unexpectedly. Is memory short?") from None

    def add(self, path: Path, content: bytes | Printable) -> None:
        if isinstance(content, Printable):
            self._jobs[path] = self._pool.submit(pdf_bytes, content.html)
        else:
            self._files[path] = content

    def deliver(self) -> tuple[list[Path], list[str]]:
        """The files that were written, and a message for each problem."""
        problems = []
        try:
            self._files |= {path: job.result() for path, job in self._jobs.items()}
        except NoPango as error:
            problems = [str(error), *(unwritten(path, "no Pango") for path in self._jobs if path.exists())]
        failures = write_all(self._files)
        problems += [unwritten(path, reason) for path, reason in failures.items()]
        if failures:
            problems.append("Close any program that has it open, or choose another folder with --out.")
        return sorted(self._files.keys() - failures.keys()), problems


def _ignore_interrupts() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The build itself answers Ctrl+C.
