"""The `derive` command with nothing to install first: what is missing goes into a folder of its own.

`python build.py ARGS` is `derive build ARGS`, and `python build.py serve ARGS` is `derive serve ARGS`.
"""

import os
import re
import signal
import subprocess
import sys
from importlib import metadata
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".handbook-venv"


def requirements(*extras: str) -> list[str]:
    import tomllib

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return [*project["dependencies"], *(r for e in extras for r in project["optional-dependencies"][e])]


def has(wanted: list[str]) -> bool:
    return all(map(_is_met, wanted))


def _is_met(requirement: str) -> bool:
    """Ours have only the bounds `>=` and `<`. Nothing is installed yet that could read them for us."""

    def numbers(version: str) -> list[int]:
        return [int(digits) for digits in re.findall(r"\d+", version)]

    try:
        installed = numbers(metadata.version(re.split(r"[<>=\[]", requirement)[0]))
    except metadata.PackageNotFoundError:
        return False
    bounds = re.findall(r"(>=|<)([\d.]+)", requirement)
    return all((installed >= numbers(bound)) == (sign == ">=") for sign, bound in bounds)


def own_python(wanted: list[str]) -> Path:
    """A virtual environment with `wanted` in it. The system's Python is never changed."""
    import venv
    from importlib.util import find_spec

    python = VENV / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    record = VENV / "installed.txt"
    installed = set(record.read_text().splitlines()) if record.exists() and python.exists() else set()
    if not installed.issuperset(wanted):
        # Debian and Ubuntu package pip and ensurepip apart from Python; either will do.
        own_pip = bool(find_spec("ensurepip"))
        if not own_pip and not find_spec("pip"):
            sys.exit("This Python has no pip. On Debian or Ubuntu, run: sudo apt install python3-venv")
        print(f"Installing {'more ' * bool(installed)}into {VENV}. This happens once.", file=sys.stderr)
        venv.create(VENV, with_pip=own_pip, clear=not installed, symlinks=sys.platform != "win32")
        pip = (
            [str(python), "-m", "pip"] if own_pip else [sys.executable, "-m", "pip", "--python", str(python)]
        )
        if subprocess.call([*pip, "install", "--quiet", "--disable-pip-version-check", *wanted]):
            sys.exit("The installation failed. Check the network, then run the same command again.")
        record.write_text("\n".join(installed.union(wanted)))
    return python


def with_command(arguments: list[str]) -> list[str]:
    """`build`, unless they open with another command. Asking for help lists them all."""
    from derive.commands.arguments import COMMANDS

    return arguments if arguments and arguments[0] in (*COMMANDS, "-h", "--help") else ["build", *arguments]


def extras(arguments: list[str]) -> list[str]:
    """Word and PowerPoint need a large download, so it waits until one of them is asked for."""
    from derive.commands.arguments import parser

    formats = getattr(parser().parse_args(arguments), "format", None) or ""
    return ["office"] if re.search("docx|pptx|word", formats, re.IGNORECASE) else []


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("backprop-handbook needs Python 3.11 or later.")
    from derive.refusal import as_typed

    # Messages then name a command that this user has.
    python = Path(sys.executable).name.removesuffix(".exe")
    os.environ.setdefault("DERIVE_COMMAND", f"{python} {as_typed(sys.argv[0])}")
    arguments = with_command(sys.argv[1:])
    if not has(requirements()):
        command = [str(own_python(requirements(*extras(arguments)))), __file__, *arguments]
        if sys.platform != "win32":
            os.execv(command[0], command)  # The same process, so that whatever ends this ends that.
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # The command itself answers Ctrl+C.
        return subprocess.call(command)
    from derive.commands import console

    return console(arguments)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit("Interrupted.")
