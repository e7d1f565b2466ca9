"""LSTM, GRU, batch normalisation and dropout, against PyTorch's own modules."""

from random import Random

import pytest
from oracle import entries
from pocket import check_page
from support import config_of, floats_of, need_module, page_of

from derive.config.write import config_text
from derive.refusal import Refusal

GATES = {
    "lstm": {"input_gate": "i", "forget_gate": "f", "candidate": "g", "output_gate": "o"},
    "gru": {"reset_gate": "r", "update_gate": "z", "candidate": "n"},
}
PARTS = {"weights": ("W", "weight_ih"), "recurrent": ("U", "weight_hh")}
PARTS |= {"bias": ("b", "bias_ih"), "recurrent_bias": ("bh", "bias_hh")}


def numbers(draw, *shape):
    return [numbers(draw, *shape[1:]) for _ in range(shape[0])] if shape else draw.randint(-9, 9) / 10


def tensor(values):
    torch = need_module("torch")
    return torch.tensor(values, dtype=torch.float64)


def assert_agrees(config, expected):
    found = floats_of(config)
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-9)
    assert check_page(page_of(config)) > 10
    assert config_of(config_text(config_of(config))) == config_of(config)


@pytest.mark.parametrize("seed", range(6))
def test_a_gated_layer_matches_pytorch(seed):
    torch, draw, kind = need_module("torch"), Random(seed), ("lstm", "gru")[seed % 2]
    steps, width, units = 1 + seed % 3, draw.randint(1, 2), 1 + seed // 3
    sizes = {
        "weights": (units, width),
        "recurrent": (units, units),
        "bias": (units,),
        "recurrent_bias": (units,),
    }
    layer = {gate: {key: numbers(draw, *size) for key, size in sizes.items()} for gate in GATES[kind]}
    starts = {key: numbers(draw, units) for key in ("initial_state", "initial_cell")[: 2 - seed % 2]}
    x, target = numbers(draw, steps, width), numbers(draw, steps, units)

    module = getattr(torch.nn, kind.upper())(width, units).double()
    stacked = {key: getattr(module, f"{name}_l0") for key, (_, name) in PARTS.items()}
    for key, parameter in stacked.items():
        parameter.data = torch.cat([tensor(gate[key]) for gate in layer.values()])
    first = [tensor([values]) for values in starts.values()]
    states, _ = module(tensor(x), tuple(first) if kind == "lstm" else first[0])
    (((states - tensor(target)) ** 2).sum() / 2).backward()
    expected = entries("yhat{}", states)
    for key, parameter in stacked.items():
        for letter, gradient in zip(GATES[kind].values(), parameter.grad.split(units), strict=True):
            expected |= entries(f"dL/d{PARTS[key][0]}{letter}1{{}}", gradient)

    layers = [{"type": kind, "output": "all", **layer, **starts}]
    assert_agrees({"input": x, "target": target, "layers": layers}, expected)


def test_reset_before_meets_the_state_before_its_weights():
    torch, draw = need_module("torch"), Random(0)
    gates = {
        gate: {"weights": numbers(draw, 2, 1), "recurrent": numbers(draw, 2, 2)} for gate in GATES["gru"]
    }
    layer = {"type": "gru", "reset": "before", "initial_state": [0.5, -0.4], **gates}
    (Wr, Ur), (Wz, Uz), (Wn, Un) = ([tensor(matrix) for matrix in gate.values()] for gate in gates.values())
    x, h = tensor([1.0]), tensor([0.5, -0.4])
    reset, kept = torch.sigmoid(Wr @ x + Ur @ h), torch.sigmoid(Wz @ x + Uz @ h)
    state = (1 - kept) * torch.tanh(Wn @ x + Un @ (reset * h)) + kept * h
    assert_agrees({"input": [[1]], "target": [0, 0], "layers": [layer]}, entries("yhat{}", state))


@pytest.mark.parametrize("shape", [(3, 2), (2, 2, 2, 2)])
def test_batch_normalisation_and_dropout_match_pytorch(shape):
    torch, draw = need_module("torch"), Random(1)
    x, target, gains, bias = numbers(draw, *shape), numbers(draw, *shape), [1.5, 0.5], [0.1, -0.2]
    mask = (tensor(numbers(draw, *shape)) > -0.5).double()
    module = (torch.nn.BatchNorm1d if len(shape) == 2 else torch.nn.BatchNorm2d)(2).double()
    module.weight.data, module.bias.data = tensor(gains), tensor(bias)
    inputs = tensor(x).requires_grad_()
    outputs = torch.tanh(module(inputs)) * mask / 0.75
    penalty = 0.1 / 2 * sum((parameter**2).sum() for parameter in module.parameters())
    (((outputs - tensor(target)) ** 2).sum() / 2 / len(x) + penalty).backward()
    expected = entries("dL/dW1{}", module.weight.grad) | entries("dL/db1{}", module.bias.grad)
    expected |= entries("dL/dx{}#2", inputs.grad[1]) | entries("yhat{}#1", outputs[0])
    expected |= entries("running_mean1{}@1", module.running_mean)
    expected |= entries("running_variance1{}@1", module.running_var)

    layers = [
        {"type": "batchnorm", "weights": gains, "bias": bias, "activation": "tanh"},
        {"type": "dropout", "rate": 0.25, "mask": mask.int().tolist()},
    ]
    assert_agrees({"input": x, "target": target, "l2": 0.1, "layers": layers}, expected)


def test_a_bias_before_batch_normalisation_gets_no_gradient():
    found = floats_of("batchnorm", "layers.1.bias=[0.3, -0.1]")
    assert [found[f"dL/db1[{unit}]"] for unit in (1, 2)] == pytest.approx([0, 0], abs=1e-30)
    assert found["dL/dW1[1,1]"]


def test_a_drawn_mask_follows_the_seed_and_the_rate():
    config = {
        "input": [1] * 400,
        "loss": "output",
        "layers": [{"type": "dropout", "rate": 0.25}, {"units": 1}],
    }
    first, again, other = (config_of(config | {"seed": seed}).layers[0].mask for seed in (1, 1, 2))
    assert first == again != other
    assert 270 < sum(first[0]) < 330


@pytest.mark.parametrize(
    ("example", "setting", "said"),
    [
        ("lstm", "layers.1.forget_gate.recurrent=[[1, 2]]", "need 1×1"),
        ("lstm", "layers.1.candidate.weights=[[1, 2]]", "width of 1"),
        ("lstm", "layers.1.activation=relu", "their own activations"),
        ("lstm", "layers=[{type: gru}]", "needs 'reset_gate'"),
        ("batchnorm", "layers.3.mask=[1, 0, 1]", "3×2 for one each"),
        ("batchnorm", "layers.3.mask=[1, 2]", "0 or 1"),
        ("batchnorm", "layers.2.weights=[1]", "flat list of 2"),
        ("batchnorm", "input=[1, 2]", "several samples"),
        ("batchnorm", "detail=symbols", "formula graph"),
    ],
)
def test_what_does_not_fit_is_refused(example, setting, said):
    with pytest.raises(Refusal, match=said):
        config_of(example, setting)
