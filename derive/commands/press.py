"""Makes PDFs in other processes while the build goes on."""

import os
import signal
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from multiprocessing import active_children
from pathlib import Path
from typing import Self

from derive.commands import Failure
from derive.formats.pdf import pdf_bytes, warm_up


class Press:
    def __init__(self, count: int) -> None:
        """Starts at once, so that WeasyPrint loads while SymPy does."""
        self.jobs: dict[Path, Future[bytes]] = {}
        workers = min(count, os.cpu_count() or 1)
        self._pool = ProcessPoolExecutor(workers or 1, initializer=_ignore_interrupts)
        for _ in range(workers):
            self._pool.submit(warm_up)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: object) -> None:
        for worker in active_children():
            worker.terminate()
        self._pool.shutdown()
        if isinstance(error, BrokenExecutor):
            raise Failure("The process that makes the PDF stopped unexpectedly. Is memory short?") from None

    def start(self, path: Path, html: str) -> None:
        self.jobs[path] = self._pool.submit(pdf_bytes, html)

    def finish(self) -> dict[Path, bytes]:
        return {path: job.result() for path, job in self.jobs.items()}


def _ignore_interrupts() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The build itself answers Ctrl+C.
