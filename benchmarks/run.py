"""`python benchmarks/run.py [WORD...]`: whole processes, side by side. Words choose jobs by name."""

import json
import os
import subprocess
import sys
import time
from argparse import ArgumentParser
from collections import defaultdict
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from baselines import PLAIN_SYMPY, handcalcs_script  # noqa: E402

from derive.commands.init import example_text, examples  # noqa: E402

# Python keeps compiled modules, for the baselines too, as it does for a user.
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": ""}
H, SYMPY = "handcalcs (H)", "plain SymPy, 4-8-8-3"


def dense(*widths, activation="tanh", samples=0, **more):
    def row(width, n=0):
        return [((7 * i + 3 * n) % 19 - 9) / 10 for i in range(width)]

    layers = [{"units": units, "activation": activation} for units in widths[1:-1]] + [{"units": widths[-1]}]
    data = [[row(w, n) for n in range(samples)] if samples else row(w) for w in (widths[0], widths[-1])]
    return {"input": data[0], "target": data[1], "layers": layers, "lr": 0.01} | more


def grid(height, width):
    return [[((5 * i + 3 * j) % 11 - 5) / 10 for j in range(width)] for i in range(height)]


IMAGE = [
    {"type": "conv", "weights": grid(3, 3), "activation": "relu"},
    {"type": "maxpool", "size": 2},
    "flatten",
]
HEAD = {"type": "attention", "query": grid(8, 8), "key": grid(8, 8), "value": grid(8, 8), "residual": 0}
CONFIGS = {
    "4-8-8-3": dense(4, 8, 8, 3, activation="relu"),
    "wide": dense(32, 48, 48, 16),
    "wider": dense(101, 156, 156, 46),
    "batch": dense(4, 8, 8, 3, samples=50),
    "larger-batch": dense(4, 8, 8, 3, samples=500),
    "steps": dense(4, 8, 8, 3, steps=500),
    "more-steps": dense(4, 8, 8, 3, steps=5000),
    "image": {"input": grid(28, 28), "target": [0] * 10, "layers": [*IMAGE, {"units": 10}]},
    "long-rnn": {"input": grid(50, 8), "loss": "output", "layers": [{"type": "rnn", "units": 16}]},
    "tokens": {"input": grid(16, 8), "target": grid(16, 8), "layers": [HEAD, "layernorm"]},
}
API = "import sys, derive; step = derive.load(sys.argv[1]).changed({'W1[1,1]': sys.argv[2]}); "


def build(config, formats, *more, weight="W1[1,1]"):
    return ["-m", "derive", "build", f"{config}.yaml", "--format", formats, "--set", weight + "={w}", *more]


EN = ("--lang", "en")
LIVE, MARK = "a saved edit to the live page", "marking 300 students"
EXERCISE = ["-m", "derive", "exercise", "reference.yaml", "--set", "W1[1,1]={w}", "--out"]
# Each job: its arguments to Python, then the job that it is measured against and its target, if it has one.
JOBS = {
    H: (["handcalcs_step.py", "{w}"],),
    SYMPY: (["plain_sympy.py", "{w}"],),
    "reference to HTML": (build("reference", "html", *EN), H, 0.5),
    "reference to PDF": (build("reference", "pdf", *EN), H, 2.4),
    "default build": (build("reference", "html,pdf,json"), "reference to PDF", 1.25),
    "4-8-8-3 to JSON": (build("4-8-8-3", "json"), SYMPY, 1 / 15),
    "32-48-48-16 to JSON": (build("wide", "json"), H, 3),
    "ten times the parameters": (build("wider", "json"), "32-48-48-16 to JSON", 10),
    "50 samples": (build("batch", "json"),),
    "ten times the samples": (build("larger-batch", "json"), "50 samples", 10),
    "500 steps": (build("steps", "json"),),
    "ten times the steps": (build("more-steps", "json"), "500 steps", 10),
    "explain": (["-m", "derive", "explain", "reference.yaml", "dL/dW1[1,1]", "--set", "W1[1,1]={w}"], H, 0.4),
    "--help": (["-m", "derive", "--help"], H, 0.2),
    "refusing a misspelt key": (build("misspelt", "html"), H, 0.2),
    LIVE: (None, H, 0.15),
    MARK: (["-m", "derive", "mark", "class", "class/class.csv", "--out", "marks-{w}"], H, 10),
    "30 variants, as HTML": ([*EXERCISE, "many-{w}", "--variants", "30", "--format", "html"],),
    "one variant, with PDFs": ([*EXERCISE, "one-{w}"],),
    "check": (["-m", "derive", "check", "reference.yaml", "claims.csv", "--set", "W1[1,1]={w}"],),
    "init": (["-m", "derive", "init", "--out", "new-{w}"],),
    **{
        f"reference to {name}": (build("reference", name, *EN),)
        for name in ("json", "slides", "md", "tex", "docx", "pptx", "svg", "torch")
    },
    "32-48-48-16 to HTML": (build("wide", "html"),),
    "4-8-8-3 to PDF": (build("4-8-8-3", "pdf"),),
    "10,000 steps of mazur to HTML": (build("mazur", "html", *EN, "--set", "steps=10000"),),
    "circuit to HTML": (build("circuit", "html", *EN, weight="w"),),
    "conv to HTML": (build("conv", "html", *EN),),
    "rnn-bptt to HTML": (build("rnn-bptt", "html", *EN),),
    "transformer to HTML": (build("transformer", "html", *EN, weight="Wq1[1,1]"),),
    "28×28 image to HTML": (build("image", "html"),),
    "50 time steps of 16 units to HTML": (build("long-rnn", "html"),),
    "16 tokens of 8 to HTML": (build("tokens", "html", weight="Wq1[1,1]"),),
    "API: a gradient's working": (["-c", API + "step['dL/dW1[1,1]'].latex", "reference.yaml", "{w}"],),
    "API: the same in 32-48-48-16": (["-c", API + "step['dL/dW1[1,1]'].latex", "wide.yaml", "{w}"],),
    "API: reference to HTML": (["-c", API + "step.write('out', 'html')", "reference.yaml", "{w}"],),
}


def prepare(folder):
    texts = {f"{name}.yaml": example_text(name) for name in examples()}
    texts |= {f"{name}.yaml": json.dumps(config) for name, config in CONFIGS.items()}
    texts["claims.csv"] = 'id,value\ndL/dh1[1],-0.013\n"dL/dW1[1,1]",-0.013\nL@1,0.2\n'
    texts["misspelt.yaml"] = example_text("reference").replace("lr:", "lrr:")
    for name, text in (
        texts | {"handcalcs_step.py": handcalcs_script(), "plain_sympy.py": PLAIN_SYMPY}
    ).items():
        (folder / name).write_text(text, encoding="utf-8")


def aside(module, call):
    """In a process of its own: a child's peak memory is counted from its parent's."""
    code = f"import {module}; print({module}.{call})"
    return subprocess.check_output([sys.executable, "-c", code], cwd=ROOT / "benchmarks", env=ENVIRONMENT)


def timed(name, folder, weight):
    """Seconds, and the largest process's megabytes."""
    if name == LIVE:
        return float(aside("live", "seconds_to_paint()")), 0
    parts = (part.replace("{w}", weight) for part in JOBS[name][0])
    command = [sys.executable, *parts]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == (2 if "misspelt" in name else 0), command
    return time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    chosen = [name for name in JOBS if any(word in name for word in options.words or [""])]
    needed = {H, *chosen, *(JOBS[name][1] for name in chosen if len(JOBS[name]) > 1)}
    runs = defaultdict(list)
    with TemporaryDirectory() as scratch:
        prepare(folder := Path(scratch))
        if MARK in needed:
            aside("classes", f"write_class(300, {str(folder / 'class')!r})")
        for run in range(options.runs):  # in turn, so that a slow spell falls on all alike
            for name in filter(needed.__contains__, JOBS):
                runs[name].append(timed(name, folder, f"0.{411 + 10 * run}"))
    medians = {name: [median(column) for column in zip(*rows, strict=True)] for name, rows in runs.items()}
    print("| Job | Seconds | MB | Ratio | To | Target |\n|---|---|---|---|---|---|")
    for name, (seconds, megabytes) in medians.items():
        _, baseline, target = (*JOBS[name], H, None)[:3]
        against = "H" if baseline == H else baseline
        cells = [
            name,
            f"{seconds:.2f}",
            f"{megabytes:.0f}" if megabytes else "",
            f"{seconds / medians[baseline][0]:.3g}",
            against,
        ]
        print("|", " | ".join([*cells, f"{target:.3g}" if target else ""]), "|")


if __name__ == "__main__":
    main()
