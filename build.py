"""`python build.py ARGS` is `derive build ARGS`, after installing what is missing into its own folder."""

import re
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
    return all(list(metadata.distributions(name=re.split(r"[<>=\[]", name)[0])) for name in wanted)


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
        print(f"Installing into {VENV}. This happens once.", file=sys.stderr)
        venv.create(VENV, with_pip=own_pip, clear=not installed, symlinks=sys.platform != "win32")
        pip = (
            [str(python), "-m", "pip"] if own_pip else [sys.executable, "-m", "pip", "--python", str(python)]
        )
        if subprocess.call([*pip, "install", "--quiet", "--disable-pip-version-check", *wanted]):
            sys.exit("The installation failed. Check the network, then run the same command again.")
        record.write_text("\n".join(installed.union(wanted)))
    return python


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("backprop-handbook needs Python 3.11 or later.")
    if not has(wanted := requirements()):
        try:
            return subprocess.call([own_python(wanted), __file__, *sys.argv[1:]])
        except KeyboardInterrupt:
            return 1
    from derive.commands import main as derive

    return derive(["build", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
