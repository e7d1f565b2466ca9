"""Jobs in other processes. None of those outlives the command, or leaves a temporary file."""

import gc
import os
import signal
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import partial
from multiprocessing import active_children, get_context, get_start_method, parent_process
from shutil import rmtree
from threading import Thread
from typing import Self, TypeVar

from derive.commands.stopping import SIGNALS, release_signals, signals_held
from derive.refusal import Failure
from derive.typeset.scratch import scratch_folder

Item = TypeVar("Item")
Result = TypeVar("Result")

ALONE_UP_TO = 2  # items
MOST_WORKERS = 61  # Windows allows no more.


class Workers:
    """Up to `count` processes. With a count of 0, each job runs in this one."""

    def __init__(self, count: int, warm_up: Callable[[], None] = gc.freeze) -> None:
        """The processes start at once and run `warm_up`, while the command goes on with its own work.

        By default that only spares them searching what has been imported for garbage.
        """
        self._count = min(count, os.cpu_count() or 1, MOST_WORKERS)
        self._warm_up = warm_up

    def __enter__(self) -> Self:
        if not self._count:
            return self
        self._others = set(active_children())
        self._scratch = scratch_folder()
        # A fork has none of the threads that Typst has started here, and would wait for them for ever.
        # A fork server needs a socket, which can't be made in a temporary folder with a long name.
        may_fork = get_start_method() == "fork" and "typst" not in sys.modules
        context = get_context("fork" if may_fork else "spawn")
        self._pool = ProcessPoolExecutor(
            self._count, context, initializer=_begin, initargs=(self._scratch.name,)
        )
        try:
            with signals_held():
                for _ in range(self._count):  # Where processes are spawned, each job starts one.
                    self._pool.submit(self._warm_up)
        except BaseException:
            self._end()
            raise
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: object) -> None:
        if self._count:
            self._end()
        if isinstance(error, BrokenExecutor):
            raise Failure("A process stopped unexpectedly. Is memory short?") from None

    def _end(self) -> None:
        with signals_held():
            for worker in set(active_children()) - self._others:
                worker.kill()
            # Otherwise the pool would wait for ever for the rest of a result that was being sent.
            self._pool._result_queue._writer.close()  # type: ignore[attr-defined]
            self._pool.shutdown()
            self._scratch.cleanup()

    def start(self, job: Callable[[], Result]) -> Callable[[], Result]:
        """Returns a function that waits for the job's result. The job must be one that can be pickled."""
        if not self._count:
            return job
        with signals_held():
            return self._pool.submit(job).result


def in_parallel(
    work: Callable[[Item], Result], items: Sequence[Item], label: str, unit: str
) -> Iterator[Result]:
    """Each item's result, in order, with a progress bar."""
    from tqdm import tqdm

    gc.enable()  # Unlike a build, this leaves much to be freed.
    pause = 0.1 if sys.stderr.isatty() else 2
    is_worthwhile = len(items) > ALONE_UP_TO and (os.cpu_count() or 1) > 1
    with Workers(len(items) if is_worthwhile else 0) as workers:
        waiting = deque(workers.start(partial(work, item)) for item in items)
        for _ in tqdm(items, label, leave=False, unit=unit, mininterval=pause, delay=1):
            yield waiting.popleft()()  # Taken off, so that results do not pile up in memory.


def _begin(scratch: str) -> None:
    for number in SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The command itself answers Ctrl+C.
    release_signals()
    tempfile.tempdir = scratch
    Thread(target=_end_with_the_command, args=[scratch], daemon=True).start()


def _end_with_the_command(scratch: str) -> None:
    """A command that is killed outright can't end its workers, so each one watches for that."""
    command = parent_process()
    assert command
    command.join()
    rmtree(scratch, ignore_errors=True)
    os._exit(1)
