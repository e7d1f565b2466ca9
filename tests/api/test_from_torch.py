"""`from_torch` gives the module's own step, or refuses."""

from contextlib import nullcontext

import pytest
from oracle import entries
from support import need_module

import derive


@pytest.fixture
def torch():
    module = need_module("torch")
    module.set_default_dtype(module.float32)
    module.manual_seed(0)
    return module


def sequential(torch, layers):
    return eval(f"Sequential({layers})", vars(torch.nn).copy())


MODULES = [
    ("Linear(3, 4), ReLU(), Dropout(0), Sequential(Linear(4, 2, bias=False), Softmax(-1))", (3,)),
    ("Linear(3, 4), GELU(), LayerNorm(4), Linear(4, 1)", (2, 3)),
    ("Conv2d(2, 3, 3, padding='same'), Tanh(), MaxPool2d(2), Flatten(), Linear(12, 2)", (2, 2, 4, 4)),
    ("Conv2d(1, 2, 2, stride=2), SiLU(), AvgPool2d(2), Flatten(0), Linear(2, 1)", (1, 4, 4)),
]


@pytest.mark.parametrize(("layers", "shape"), MODULES)
def test_a_sequential_gives_pytorchs_gradients(torch, layers, shape):
    module, x = sequential(torch, layers), torch.randn(shape)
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
        ("InstanceNorm2d(1)", "module 0, InstanceNorm2d, uses instance_norm, which is not supported"),
        ("BatchNorm2d(1)", "module 0, BatchNorm2d, does not fit"),
        ("Conv2d(1, 1, 2, dilation=2)", "dilation=2"),
        ("Conv2d(1, 1, 2), MaxPool2d(2, stride=1)", "module 1, MaxPool2d, has stride=1"),
        ("Conv2d(1, 1, 2), LeakyReLU(2)", "negative_slope=2"),
        ("Conv2d(1, 1, 2), AlphaDropout(0.5)", "module 1, AlphaDropout"),
        ("Conv2d(1, 2, 2), Flatten()", "Flatten"),
        ("Conv2d(3, 1, 2)", "does not fit"),
    ],
)
def test_what_is_unsupported_is_refused_by_name(torch, layers, words):
    module = sequential(torch, layers)
    with pytest.raises(derive.Refusal, match=words):
        derive.from_torch(module, torch.ones(1, 4, 4), loss="output")


@pytest.mark.parametrize("mode", ["", "no_grad", "inference_mode"])
def test_an_rnn_takes_pytorchs_step(torch, mode):
    rnn, x = torch.nn.RNN(2, 3), torch.randn(4, 2)
    with getattr(torch, mode, nullcontext)():
        step = derive.from_torch(torch.nn.Sequential(rnn), x, loss="output", lr=0.5)
    assert all(weight.grad is None for weight in rnn.parameters())
    rnn(x)[0].sum().backward()
    torch.optim.SGD(rnn.parameters(), 0.5).step()
    expected = {"L@1": rnn(x)[0].sum().item()}
    expected |= entries("b1{}@1", rnn.bias_ih_l0) | entries("bh1{}@1", rnn.bias_hh_l0)
    assert {name: float(step[name]) for name in expected} == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    "keys",
    [
        {"optimizer": "adam", "l2": 0.1, "l2_bias": False},
        {"optimizer": "adam", "lr": 1},
        {"optimizer": {"name": "rmsprop", "momentum": 0.5}, "reduction": "sum"},
        {"optimizer": "nesterov", "loss": "mae", "rounding": "stepwise", "steps": 2},
    ],
)
@pytest.mark.parametrize(
    ("layers", "shape"),
    [
        ("RNN(2, 3, batch_first=True), Linear(3, 2), Softmax(-1)", (2, 3, 2)),
        ("RNN(2, 2, batch_first=True)", (2, 3, 2)),
        ("Linear(2, 3), Softplus(), LayerNorm(3), Linear(3, 2), Sigmoid()", (3, 2)),
        ("Conv2d(1, 1, 2), Flatten(0), LayerNorm(4, bias=False)", (1, 3, 3)),  # Its bias has a gradient of 0.
    ],
)
def test_rounding_alone_is_no_difference(torch, layers, shape, keys, dtype):
    module, x = sequential(torch, layers).to(getattr(torch, dtype)), 5 * torch.randn(shape)
    outputs = x.to(getattr(torch, dtype))
    for part in module:
        outputs = part(outputs)[0] if isinstance(part, torch.nn.RNN) else part(outputs)
    step = derive.from_torch(module, x, torch.rand(outputs.shape), **keys)
    assert len(step.parameters) == sum(weight.numel() for weight in module.parameters())


def _pruned(module):
    need_module("torch.nn.utils.prune").l1_unstructured(module[0], "weight", 0.5)


def _with_a_hidden_parameter(module):
    module.gain = type(module[0].weight)(module[0].weight.new_ones(1))
    module.register_forward_hook(lambda _, __, output: output * module.gain)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda m: m[0].register_forward_hook(lambda _, __, z: 2 * z), r"gives yhat\[1\] ="),
        (lambda m: m.register_forward_pre_hook(lambda _, x: x[0] + 1), r"gives yhat\[1\] ="),
        (lambda m: m[1].register_forward_hook(lambda _, __, h: h.detach()), r"gives dL/dW1\[1,1\] = 0,"),
        (lambda m: m[2].register_full_backward_hook(lambda _, g, __: (-g[0],)), "gives dL/dW1"),
        (lambda m: m[2].bias.register_hook(lambda g: 1.01 * g), r"gives dL/db2\[1\]"),
        (lambda m: m.register_forward_hook(lambda _, __, y: y.detach()), "can't take a step"),
        (_pruned, "module 0, Linear, computes its 'weight'"),
        (_with_a_hidden_parameter, "also trains 'gain'"),
    ],
)
def test_what_changes_the_step_is_refused(torch, change, words):
    module = sequential(torch, "Linear(2, 3), Tanh(), Linear(3, 1)")
    change(module)
    with pytest.raises(derive.Refusal, match=words):
        derive.from_torch(module, [1, 0.5], 2)


def test_a_hook_that_only_watches_is_no_difference(torch):
    module, seen = sequential(torch, "Linear(2, 1)"), []
    module[0].weight.register_hook(seen.append)
    step = derive.from_torch(module, [1, 0.5], 2)
    assert float(step["dL/dW1[1,2]"]) == pytest.approx(seen[0][0, 1].item())


def test_one_frozen_bias_of_two_is_refused(torch):
    module = sequential(torch, "RNN(1, 1)")
    module[0].bias_hh_l0.requires_grad_(False)
    with pytest.raises(derive.Refusal, match="only one of its two biases"):
        derive.from_torch(module, [[1], [2]], loss="output")
