"""The `numpy` format: the derived backward pass as code."""

import subprocess
import sys

import networks
import pytest
from support import EXAMPLES, handbook_of, need_module, run

from derive.equations.expansion import entries_of
from derive.formats.code.names import id_of
from derive.formats.numpy import export

SATURATED = {"input": 1000, "target": 0, "loss": "bce", "layers": [{"weights": 1, "activation": "sigmoid"}]}
CLASHING = {
    "variables": {"lambda": [1, 2], "np": 2, "dnp": 3, "variables": [0.5, 1], "softmax": [1, 3], "len": 2},
    "formulas": {
        "dlambda": "softmax(softmax) * lambda * np",
        "unpack": "concat(dlambda, variables) * dnp",
        "if": "unpack[2] * mean(unpack) * len",
    },
}
OWN_LAYER = {
    "input": [[0.5, -1], [2, 0.25]],
    "target": [[1, 0], [0, 1]],
    "l2": 0.1,
    "layers": [
        {"weights": [[0.3, 0.2], [-0.4, 0.9]], "activation": "gelu"},
        {
            "type": "formulas",
            "parameters": {"g": [1, 2], "unused": 3},
            "formulas": {"r": "sqrt(mean(x^2) + 1e-5)", "out": "g * x / r"},
        },
    ],
}
GATE = {"weights": [[0.3, -0.2], [0.5, 0.1]], "recurrent": [[0.2, 0.4], [-0.3, 0.6]], "bias": [0.1, -0.1]}
MIXED_SAMPLES = {
    "input": [[[0.5, -1], [2, 0.25], [1, 1]], [[0.1, 0.3], [-1, 0.5], [0, 2]]],
    "target": [[1, 0], [0, 1]],
    "loss": "cross_entropy",
    "l2": 0.1,
    "layers": [
        {"type": "gru", "reset_gate": GATE, "update_gate": GATE, "candidate": GATE, "output": "all"},
        {"type": "batchnorm", "weights": [1.5], "bias": [0.2]},
        {"type": "dropout", "rate": 0.25},
        {"type": "lstm", "units": 2, "initial_state": [0.5, -0.5], "initial_cell": [1, 2]},
        {"weights": [[0.3, 0.2], [-0.4, 0.9]], "activation": "softmax"},
    ],
}
SOURCES = [
    *EXAMPLES,
    SATURATED,
    CLASHING,
    OWN_LAYER,
    MIXED_SAMPLES,
    *map(networks.mixed, range(20)),
    *networks.beyond_dense(10),
]


def script_of(source, *settings):
    need_module("numpy")
    ((_, script),) = export(handbook_of(source, *settings), "net", ["en"])
    return script.decode()


def assert_agrees(source, *settings):
    """With finite differences, and with the handbook's own numbers."""
    np, text, script = need_module("numpy"), script_of(source, *settings), {}
    exec(text, script)
    objective, found = script["gradients"](**script["variables"])
    derivation = handbook_of(source, *settings).derivation
    network, values = derivation.network, derivation.unrounded
    assert objective == pytest.approx(float(values[network.objective]))
    trained = [array for array in network.given_arrays if entries_of(array)[0] in network.parameters]
    assert list(found) == list(map(id_of, trained))
    for array in trained:
        expected = [float(values[network.gradient(entry)]) for entry in entries_of(array)]
        assert np.shape(found[id_of(array)]) == array.shape
        assert list(np.ravel(found[id_of(array)])) == pytest.approx(expected, abs=1e-9)
    exec(text, {"__name__": "__main__"})


@pytest.mark.parametrize("source", SOURCES, ids=lambda s: s if s in EXAMPLES else "")
def test_the_script_agrees(source):
    assert_agrees(source)


@pytest.mark.parametrize(
    "setting", ["b3[2]=0.082", "rounding=stepwise", "detail=symbols", 'title="""; import os #']
)
def test_the_script_agrees_on_a_kink_with_rounding_in_symbols_and_with_any_title(setting):
    assert_agrees("reference", setting)


def test_the_script_runs_alone_and_its_check_catches_a_wrong_gradient(tmp_path):
    need_module("numpy")
    run(tmp_path, "init", "least-squares")
    run(tmp_path, "build", "--format", "numpy")
    path = tmp_path / "output/handbook.numpy.py"
    assert "agree" in subprocess.run([sys.executable, path], capture_output=True, text=True).stdout
    assert "    du = 2 * u\n    dw = X.T @ du\n" in path.read_text()
    with pytest.raises(AssertionError):
        exec(path.read_text().replace("du = 2 * u", "du = 2.001 * u"), {"__name__": "__main__"})


def test_a_recurrence_is_a_loop_that_takes_any_number_of_steps():
    script = {}
    exec(script_of("rnn-bptt"), script)
    script["check"](script["variables"] | {"x": [[0.1 * t, 1 - 0.2 * t] for t in range(7)]})
