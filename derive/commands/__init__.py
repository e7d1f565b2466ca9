"""The command line, and the only code that writes files.

A command's module is imported when it runs, so that `--help` and a refusal never wait for SymPy.
"""

import errno
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from derive.commands import stopping
from derive.refusal import Failure, Refusal

REFUSED, FAILED = 2, 1
CLOSED_PIPE = errno.EINVAL if sys.platform == "win32" else errno.EPIPE


def main(argv: Sequence[str] | None = None) -> int:
    from derive.commands.arguments import parser

    for stream in _streams():
        stream.reconfigure(errors="backslashreplace")  # A console may lack a character of a message.
    options = parser().parse_args(argv)
    try:
        import_module(f"derive.commands.{options.command}").run(options)
    except Refusal as refusal:
        print(refusal, file=sys.stderr)
        return REFUSED
    except Failure as failure:
        print(failure, file=sys.stderr)
        return FAILED
    return 0


def console(argv: Sequence[str] | None = None) -> int:
    """`main` as a whole process. A command makes many objects and frees few, so none are searched for."""
    gc.disable()
    try:
        try:
            stopping.listen()
            return main(argv)
        finally:
            stopping.stop_listening()
            gc.freeze()  # Nor at the exit.
            for stream in _streams():
                stream.flush()
    except BaseException as error:
        if stopping.was_interrupted():  # A library may have turned the interrupt into an error of its own.
            print("Interrupted. Each earlier output is still whole.", file=sys.stderr)
        elif isinstance(error, OSError):
            _give_up(error)
        else:
            raise
        return FAILED


def _give_up(error: OSError) -> None:
    """The system said no. If only the reader of our output has gone, as `head` does, nothing need be said."""
    if error.errno != CLOSED_PIPE or error.filename:
        print(f"{error.filename or 'Stopped'}: {error.strerror or error}.", file=sys.stderr)
    for stream in _streams():  # Python would try once more to write what is left.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _streams() -> list[io.TextIOWrapper]:
    return [stream for stream in (sys.stdout, sys.stderr) if isinstance(stream, io.TextIOWrapper)]
