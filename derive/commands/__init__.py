"""The command line, and the only code that writes files.

A command's module is imported when it runs, so that `--help` and a refusal never wait for SymPy.
"""

import gc
import io
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from derive.refusal import Refusal

REFUSED, FAILED = 2, 1


class Failure(Exception):
    """Something other than the input went wrong, and the message says what."""


def parser() -> ArgumentParser:
    top = ArgumentParser(
        prog="derive", description="A worked handbook of one training step, from a YAML file."
    )
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    build = commands.add_parser("build", help="write the handbook")
    build.add_argument("config", nargs="?", type=Path, default="handbook.yaml", help="default: handbook.yaml")
    build.add_argument("--out", type=Path, default="output", metavar="DIR", help="default: output")
    build.add_argument("--lang", metavar="zh,en", help="default: the config's language")
    build.add_argument("--format", default="html,pdf,json", metavar="LIST", help="default: html,pdf,json")
    build.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="such as lr=0.5 or 'W1[1,2]=0.3'"
    )
    build.add_argument(
        "--templates", type=Path, metavar="DIR", help="templates that replace the shipped ones"
    )

    init = commands.add_parser("init", help="write a commented handbook.yaml to start from")
    init.add_argument("example", nargs="?", default="reference", help="default: reference")
    init.add_argument("--list", action="store_true", help="name the examples")
    init.add_argument("--out", type=Path, default=".", metavar="DIR", help="default: this folder")
    return top


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # A console may lack a character of a message.
    options = parser().parse_args(argv)
    gc.disable()  # A build makes many objects and frees few.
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
    finally:
        gc.enable()
    return 0
