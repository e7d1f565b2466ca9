"""To PyTorch and back: the `torch` format, and `derive.from_torch`."""

import subprocess
import sys

import networks
import pytest
from support import EXAMPLES, handbook_of, need_module, run

import derive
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
SOURCES = [*EXAMPLES, HUGE, KEYWORDS, *map(networks.mixed, range(30)), *networks.beyond_dense(15)]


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


@pytest.fixture
def torch():
    module = need_module("torch")
    module.set_default_dtype(module.float32)
    module.manual_seed(0)
    return module


MODULES = [
    ("Linear(3, 4), ReLU(), Dropout(0), Sequential(Linear(4, 2, bias=False), Softmax(-1))", (3,)),
    ("Linear(3, 4), GELU(), LayerNorm(4), Linear(4, 1)", (2, 3)),
    ("Conv2d(2, 3, 3, padding='same'), Tanh(), MaxPool2d(2), Flatten(), Linear(12, 2)", (2, 2, 4, 4)),
    ("Conv2d(1, 2, 2, stride=2), SiLU(), AvgPool2d(2), Flatten(0), Linear(2, 1)", (1, 4, 4)),
]


@pytest.mark.parametrize(("layers", "shape"), MODULES)
def test_a_sequential_gives_pytorchs_gradients(torch, layers, shape):
    module, x = eval(f"Sequential({layers})", vars(torch.nn).copy()), torch.randn(shape)
    y = torch.rand_like(module(x))
    step = derive.from_torch(module, x, y, loss="squared", reduction="sum")
    (total := ((module(x) - y) ** 2).sum()).backward()
    first = module[0].weight
    assert float(step["L"]) == pytest.approx(total.item(), rel=1e-5)
    assert float(step[f"dL/dW1[{','.join('1' * first.dim())}]"]) == pytest.approx(
        first.grad.flatten()[0].item(), rel=1e-3
    )


def test_an_rnn_and_short_numbers(torch):
    rnn, x = torch.nn.RNN(2, 3), torch.tensor([[0.1, 0.2], [0.3, -0.7]])
    step = derive.from_torch(torch.nn.Sequential(rnn), x, loss="output")
    rnn(x)[0].sum().backward()
    assert str(step["x[1,1]"].exact) == "1/10"
    assert float(step["dL/dU1[2,1]"]) == pytest.approx(rnn.weight_hh_l0.grad[1, 0].item(), rel=1e-4)


@pytest.mark.parametrize(
    ("layers", "words"),
    [
        ("BatchNorm2d(1)", "module 0, BatchNorm2d, is not supported"),
        ("Conv2d(1, 1, 2, dilation=2)", "dilation=2"),
        ("Conv2d(1, 1, 2), MaxPool2d(2, stride=1)", "module 1, MaxPool2d, has stride=1"),
        ("Conv2d(1, 1, 2), LeakyReLU(0.2)", "negative_slope=0.2"),
        ("Conv2d(1, 1, 2), Dropout(0.5)", "Dropout"),
        ("Conv2d(1, 2, 2), Flatten()", "Flatten"),
        ("Conv2d(3, 1, 2)", "does not fit"),
    ],
)
def test_what_is_unsupported_is_refused_by_name(torch, layers, words):
    module = eval(f"Sequential({layers})", vars(torch.nn).copy())
    with pytest.raises(derive.Refusal, match=words):
        derive.from_torch(module, torch.ones(1, 4, 4), loss="output")
