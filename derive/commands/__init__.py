"""The command line, and the only code that writes files.

A command's module is imported when it runs, so that `--help` and a refusal never wait for SymPy.
"""

import gc
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from derive.commands.arguments import parser
from derive.refusal import Failure, Refusal

REFUSED, FAILED = 2, 1


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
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
    except KeyboardInterrupt:
        print("Interrupted. Each earlier output is still whole.", file=sys.stderr)
        return FAILED
    return 0


def console(argv: Sequence[str] | None = None) -> int:
    """`main` as a whole process. A command makes many objects and frees few, so none are searched for."""
    gc.disable()
    status = main(argv)
    gc.freeze()  # Nor at the exit.
    return status
