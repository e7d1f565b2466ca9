"""An `nn.Sequential` as the keys of a config. What a config can't say is refused by name."""

import struct
from collections.abc import Callable, Iterator
from typing import Any

from derive.refusal import Fault, Refusal

NAME = "derive.from_torch"
_ACTIVATIONS = {
    **{"ReLU": "relu", "LeakyReLU": "leaky_relu", "Sigmoid": "sigmoid", "Tanh": "tanh"},
    **{"Softplus": "softplus", "SiLU": "silu", "GELU": "gelu", "Softmax": "softmax"},
}
_PARAMETERS = ("weight", "bias", "weight_ih_l0", "weight_hh_l0", "bias_ih_l0", "bias_hh_l0")
_POOL = {"padding": 0, "ceil_mode": False}
_USUAL: dict[str, dict[str, object]] = {  # options that must have these values
    "Conv2d": {"dilation": 1, "groups": 1, "padding_mode": "zeros"},
    "MaxPool2d": _POOL | {"dilation": 1, "return_indices": False},
    "AvgPool2d": _POOL | {"divisor_override": None},
    "RNN": {"num_layers": 1, "bidirectional": False},
    "LeakyReLU": {"negative_slope": 0.01},
    "Softplus": {"beta": 1, "threshold": 20},
    "GELU": {"approximate": "none"},
}

Keys = dict[str, Any]


class _Unsupported(Exception):
    pass


def refusal(message: str) -> Refusal:
    return Refusal(Fault(NAME, 0, message))


def as_input(module: Any, sample: Any) -> Any:
    """A copy of the sample, of the same type as the module's parameters."""
    import torch

    like = next(module.parameters(), torch.zeros(0, dtype=torch.float32))
    return torch.as_tensor(numbers(sample), dtype=like.dtype, device=like.device).detach().clone()


def numbers(value: Any) -> Any:
    """A float32 has its shortest spelling, so that 0.1 stays 0.1. Anything but a tensor is left alone."""
    if not hasattr(value, "requires_grad"):
        return value

    def shortest(item: Any) -> Any:
        if isinstance(item, list):
            return list(map(shortest, item))
        spellings = (float(f"{item:.{digits}g}") for digits in range(1, 10))
        return next(s for s in spellings if struct.pack("f", s) == struct.pack("f", item))

    return shortest(value.tolist()) if str(value.dtype) == "torch.float32" else value.tolist()


def layers_of(module: Any, sample: Any) -> tuple[list[Keys], tuple[int, ...]]:
    """The layers, which hold the module's own tensors, and the shape of its output for the sample."""
    import torch

    if type(module) is not torch.nn.Sequential:
        raise refusal(f"{type(module).__name__} is not an nn.Sequential. Wrap its layers in one.")
    weights = [weight for _, weight in module.named_parameters(remove_duplicate=False)]
    if len(set(weights)) < len(weights):
        raise refusal("two modules share a parameter, which a config can't say. Untie them.")
    layers: list[Keys] = []
    values = as_input(module, sample)
    for place, part in _parts(module, torch.nn.Sequential):
        kind = type(part).__name__
        try:
            if type(part) is not getattr(torch.nn, kind, None):
                raise _Unsupported("is not supported")
            _add(layers, kind, part, values.dim())
            with torch.no_grad():
                values = part(values)[0] if kind == "RNN" else part(values)
        except _Unsupported as cause:
            raise refusal(f"module {place}, {kind}, {cause}.") from None
        except RuntimeError as error:
            raise refusal(f"module {place}, {kind}, does not fit its input: {error}") from None
    return layers, tuple(values.shape)


def _parts(module: Any, sequential: type, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for i, part in enumerate(module):
        yield from (
            _parts(part, sequential, f"{prefix}{i}.")
            if type(part) is sequential
            else [(f"{prefix}{i}", part)]
        )


def _add(layers: list[Keys], kind: str, part: Any, rank: int) -> None:
    for option, usual in _USUAL.get(kind, {}).items():
        _require(option, _one(part, option), _one(part, option) == usual)
    for name in _PARAMETERS:
        if hasattr(vars(part).get(name), "requires_grad"):  # A true parameter is not a plain attribute.
            raise _Unsupported(
                f"computes its '{name}' from other tensors, as pruning does, and so takes another step. "
                "Make it a parameter again, as torch.nn.utils.prune.remove does"
            )
    if kind == "Identity" or (kind == "Dropout" and not (part.training and part.p)):
        return
    if kind == "Softmax":
        _require("dim", part.dim, part.dim in (-1, rank - 1))
    if kind == "Flatten":
        _require("end_dim", part.end_dim, part.end_dim in (-1, rank - 1))
    if kind == "RNN":
        _require("batch_first", part.batch_first, part.batch_first or rank == 2)
    if kind in _ACTIVATIONS:
        if not layers or "activation" in layers[-1]:
            raise _Unsupported("must follow a layer that has no activation yet")
        layers[-1]["activation"] = _ACTIVATIONS[kind]
    elif kind in _LAYERS:
        layers.append(_LAYERS[kind](part))
    else:
        raise _Unsupported(f"is not supported. These are: {', '.join([*_LAYERS, *_ACTIVATIONS])}")


def _require(option: str, value: object, holds: bool) -> None:
    if not holds:
        raise _Unsupported(f"has {option}={value!r}, which is not supported")


def _one(part: Any, option: str) -> Any:
    """An option that may differ between height and width, which here it must not."""
    value = getattr(part, option)
    if isinstance(value, tuple):
        _require(option, value, len(set(value)) == 1)
        return value[0]
    return value


def _trained(weight: Any) -> Any:
    _require("requires_grad", False, weight is None or weight.requires_grad)
    return weight


def _weighted(weight: Any, bias: Any) -> Keys:
    frozen = {"train_bias": False} if bias is not None and not bias.requires_grad else {}
    return {"weights": _trained(weight), "bias": bias, **frozen}


def _conv(part: Any) -> Keys:
    padding = _one(part, "padding")
    if padding == "same":
        side = _one(part, "kernel_size")
        _require("padding", padding, side % 2 == 1)
        padding = side // 2
    options = {"stride": _one(part, "stride"), "padding": 0 if padding == "valid" else padding}
    return {"type": "conv", **_weighted(part.weight, part.bias), **options}


def _pool(kind: str, part: Any) -> Keys:
    _require("stride", part.stride, _one(part, "stride") == _one(part, "kernel_size"))
    return {"type": kind, "size": _one(part, "kernel_size")}


def _rnn(part: Any) -> Keys:
    bias, second = (part.bias_ih_l0, part.bias_hh_l0) if part.bias else (None, None)
    if part.bias and part.bias_ih_l0.requires_grad != part.bias_hh_l0.requires_grad:
        raise _Unsupported("trains only one of its two biases. Train both, or neither")
    return {
        "type": "rnn",
        **_weighted(part.weight_ih_l0, bias),
        "recurrent": _trained(part.weight_hh_l0),
        "recurrent_bias": second,
        "activation": part.nonlinearity,
        "output": "all",
    }


def _layernorm(part: Any) -> Keys:
    _require("normalized_shape", part.normalized_shape, len(part.normalized_shape) == 1)
    return {"type": "layernorm", **_weighted(part.weight, part.bias), "eps": part.eps}


_LAYERS: dict[str, Callable[[Any], Keys]] = {
    "Linear": lambda part: _weighted(part.weight, part.bias),
    "Conv2d": _conv,
    "MaxPool2d": lambda part: _pool("maxpool", part),
    "AvgPool2d": lambda part: _pool("avgpool", part),
    "Flatten": lambda _: {"type": "flatten"},
    "RNN": _rnn,
    "LayerNorm": _layernorm,
}
