"""Every command and its options."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from derive.formats import ENGINES, NAMES
from derive.refusal import program

COMMANDS = ("build", "init", "explain", "serve", "exercise", "check", "mark")
_OPTIONS: dict[str, dict[str, Any]] = {
    "--out": {"type": Path, "default": "output", "metavar": "DIR", "help": "default: output"},
    "--lang": {"metavar": "zh,en", "help": "default: the config's language"},
    "--set": {"action": "append", "default": [], "metavar": "NAME=VALUE", "help": 'lr=0.5 or "W1[1,2]=0.3"'},
    "--templates": {"type": Path, "metavar": "DIR", "help": "templates that replace the shipped ones"},
    "--pdf-engine": {
        "metavar": "NAME",
        "help": f"{' or '.join(ENGINES)}; default: typst for homework, and wherever weasyprint does not load",
    },
}


def parser() -> ArgumentParser:
    top = ArgumentParser(
        prog=program(), description="A worked handbook of one training step, from a YAML file."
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
    explain.add_argument("id", help='such as "dL/dW3[1,2]"')

    serve = command("serve", "show the handbook live, on 127.0.0.1", "--lang", "--set", "--templates")
    serve.add_argument("config", **default_config)
    serve.add_argument("--port", type=int, default=0, help="default: any that is free")

    encoding: Any = {"metavar": "NAME", "help": "of a CSV file, such as gbk; default: UTF-8"}

    exercise = command("exercise", "write fair variants, with question sheets and keys", *_OPTIONS)
    exercise.add_argument("config", type=Path)
    exercise.add_argument("--variants", metavar="N", help="default: 1, or one for each student of --roster")
    exercise.add_argument("--as-given", action="store_true", help="one variant, with the config's numbers")
    exercise.add_argument("--roster", type=Path, metavar="FILE", help="a class list, as CSV or XLSX")
    exercise.add_argument("--encoding", **encoding)
    exercise.add_argument("--marks", metavar="LIST", help='such as "forward=0.5,dL/dW3=2"; default: 1 each')
    exercise.add_argument(
        "--instructions", action="append", metavar="TEXT", help="a paragraph of yours, atop each sheet"
    )
    exercise.add_argument("--scaffold", action="store_true", help="print each formula, with blanks to fill")
    exercise.add_argument("--seed", default="0", metavar="S", help="default: 0")
    exercise.add_argument(
        "--ask",
        default="forward,loss,backward,gradients,update",
        metavar="LIST",
        help="any of the default's parts, after (the new loss), dL/dW3, ids, formulas, or formula:dL/dW3; "
        "default: %(default)s",
    )
    exercise.add_argument(
        "--format",
        metavar="LIST",
        help="html, pdf, tex, typ, docx, md, json, moodle, qti; default: html, and sheets as pdf too",
    )

    check = command("check", "judge claimed values, and name the slips", "--set", "--lang")
    check.add_argument("config", type=Path)
    check.add_argument("answers", type=Path, help="a CSV or XLSX file with the columns id,value")
    check.add_argument("--json", action="store_true", help="print the verdicts for a program")
    check.add_argument("--encoding", **encoding)

    mark = command(
        "mark",
        "mark a class against an exercise's variants",
        "--out",
        "--lang",
        "--templates",
        "--pdf-engine",
    )
    mark.add_argument("folder", type=Path, metavar="DIR", help="where `derive exercise` wrote")
    mark.add_argument(
        "answers",
        type=Path,
        help="CSV or XLSX, or a folder or ZIP of saved answers",
    )
    mark.add_argument("--format", default="html", metavar="LIST", help="html, pdf; default: html")
    mark.add_argument(
        "--follow-through",
        default="1",
        metavar="CREDIT",
        help="from 0 to 1, for an answer that only carries a mistake on; default: 1",
    )
    mark.add_argument("--encoding", **encoding)

    return top
