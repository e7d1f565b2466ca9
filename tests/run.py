"""`python tests/run.py ARGS` is `pytest ARGS`, and first installs what is missing as build.py does."""

import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from build import ROOT, has, own_python, requirements

if __name__ == "__main__":
    wanted = requirements("test")
    python = sys.executable if has(wanted) else own_python(wanted)
    sys.exit(subprocess.call([python, "-m", "pytest", "-n", "auto", *sys.argv[1:]], cwd=ROOT))
