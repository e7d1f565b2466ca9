"""Ctrl+C, and a request to end, both become a KeyboardInterrupt, so that a command tidies up as it stops."""

import _thread
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event
from typing import Any

SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
REPEAT_AFTER = 0.1  # seconds

_received: list[int] = []
_held = Event()


def listen() -> None:
    for number in SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _interrupt)
    sys.unraisablehook = _unraisable


def stop_listening() -> None:
    for number in SIGNALS:
        signal.signal(number, lambda *_: None)


def was_interrupted() -> bool:
    return bool(_received)


def _interrupt(number: int, frame: object) -> None:
    if not _received:
        _received.append(number)
        _thread.start_new_thread(_repeat, (number,))  # `threading` takes locks, which a handler must not.
    is_tidying_up = isinstance(sys.exception(), KeyboardInterrupt)
    if not is_tidying_up and not _held.is_set():
        raise KeyboardInterrupt


def _repeat(number: int) -> None:
    """Python drops an exception that is raised in a finaliser or a callback, and imports run many."""
    while True:
        time.sleep(REPEAT_AFTER)
        _thread.interrupt_main(signal.Signals(number))


def _unraisable(dropped: Any) -> None:
    if not was_interrupted():
        sys.__unraisablehook__(dropped)


@contextmanager
def signals_held() -> Iterator[None]:
    """They arrive afterwards. A process that is started meanwhile holds them until it releases them."""
    _held.set()
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)
    try:
        yield
    finally:
        release_signals()


def release_signals() -> None:
    _held.clear()
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, SIGNALS)
