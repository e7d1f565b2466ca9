"""Every command and its options."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from derive.formats import NAMES

_OPTIONS: dict[str, dict[str, Any]] = {
    "--out": {"type": Path, "default": "output", "metavar": "DIR", "help": "default: output"},
    "--lang": {"metavar": "zh,en", "help": "default: the config's language"},
    "--set": {"action": "append", "default": [], "metavar": "NAME=VALUE", "help": "lr=0.5 or 'W1[1,2]=0.3'"},
    "--templates": {"type": Path, "metavar": "DIR", "help": "templates that replace the shipped ones"},
}


def parser() -> ArgumentParser:
    top = ArgumentParser(
        prog="derive", description="A worked handbook of one training step, from a YAML file."
    )
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, *options: str) -> ArgumentParser:
        one = commands.add_parser(name, help=purpose, description=purpose)
        for option in options:
            one.add_argument(option, **_OPTIONS[option])
        return one

    default_config: Any = {
        "nargs": "?",
        "type": Path,
        "default": "handbook.yaml",
        "help": "default: handbook.yaml",
    }

    build = command("build", "write the handbook", *_OPTIONS)
    build.add_argument("config", **default_config)
    build.add_argument(
        "--format",
        default="html,pdf,json",
        metavar="LIST",
        help=f"{', '.join(NAMES)}; default: the first three",
    )

    init = command("init", "write a commented handbook.yaml to start from")
    init.add_argument("example", nargs="?", default="reference", help="default: reference")
    init.add_argument("--list", action="store_true", help="name the examples")
    init.add_argument("--out", type=Path, default=".", metavar="DIR", help="default: this folder")

    explain = command("explain", "print one quantity's working and its paths to the loss", "--set", "--lang")
    explain.add_argument("config", type=Path)
    explain.add_argument("id", help="such as 'dL/dW3[1,2]'")

    serve = command("serve", "show the handbook live, on 127.0.0.1", "--lang", "--set", "--templates")
    serve.add_argument("config", **default_config)
    serve.add_argument("--port", type=int, default=0, help="default: any that is free")

    return top
