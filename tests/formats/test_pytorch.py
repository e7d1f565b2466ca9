"""To PyTorch and back: the `torch` format, and `derive.from_torch`."""

import subprocess
import sys

import networks
import pytest
from support import EXAMPLES, handbook_of, need_module, run
from test_numpy import CLASHING, MIXED_SAMPLES, OWN_LAYER

from derive.formats.torch import export

HUGE = {
    "input": 1000,
    "target": 0,
    "loss": "bce",
    "lr": 1e-9,
    "layers": [{"weights": 1, "activation": "sigmoid"}],
}
KEYWORDS = {
    "variables": {"lambda": 1, "torch": 2},
    "formulas": {"F": "max(lambda, 1, log(2))*torch", "c": "3", "if": "F*c"},
}
SOURCES = [
    *EXAMPLES,
    HUGE,
    KEYWORDS,
    CLASHING,
    OWN_LAYER,
    MIXED_SAMPLES,
    *map(networks.mixed, range(30)),
    *networks.beyond_dense(15),
]


def script_of(source, *settings):
    need_module("torch")
    ((_, script),) = export(handbook_of(source, *settings), "net", ["en"])
    return script.decode()


@pytest.mark.parametrize("source", SOURCES, ids=lambda s: s if s in EXAMPLES else "")
def test_the_script_agrees(source, capsys):
    exec(script_of(source), {})
    assert "agrees" in capsys.readouterr().out


@pytest.mark.parametrize("setting", ["b3[2]=0.082", "rounding=stepwise", 'title="""; import os #'])
def test_the_script_agrees_on_a_kink_with_rounding_and_with_any_title(setting, capsys):
    exec(script_of("reference", setting), {})
    assert "agrees" in capsys.readouterr().out


def test_the_script_runs_alone_and_fails_on_a_wrong_gradient(tmp_path):
    need_module("torch")
    run(tmp_path, "init")
    run(tmp_path, "build", "--format", "torch")
    path = tmp_path / "output/handbook.torch.py"
    assert len(path.read_text().splitlines()) < 70
    assert subprocess.run([sys.executable, path], capture_output=True).returncode == 0
    with pytest.raises(AssertionError):
        exec(path.read_text().replace("-0.059391068", "-0.0594"), {})
