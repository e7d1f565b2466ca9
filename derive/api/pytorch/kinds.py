"""PyTorch's layers as built-in layers. Each public method takes the arguments of the function of its name."""

from typing import Any

import torch

from derive.api.pytorch.layout import Layout, Value
from derive.api.pytorch.operations import Operations
from derive.api.pytorch.refusals import Unsupported, require
from derive.api.pytorch.terms import Keys, Term, terms_in
from derive.api.pytorch.tracing import Call
from derive.arrays.nested import Shape


class Kinds(Operations):
    def __init__(self, layout: Layout, call: Call) -> None:
        super().__init__(layout, call.subject)
        self._call = call

    def _sample(self, value: Value, rank: int) -> Term:
        """What a layer takes: just these last axes of the tensor."""
        term = self._layout.settled(value, rank)
        if term.rank != rank:
            raise Unsupported(f"is given samples of {term.rank} axes, but takes {rank}")
        return term

    def _layer(self, shape: Shape, given: Term, keys: Keys) -> Term:
        return self._term(shape, [given, *terms_in(keys)], layer=keys)

    def _on_grids(self, input: Value, keys: Keys) -> Value:
        shape = self._call.result.shape
        given = self._layout.settled(input, 2) if "size" in keys else self._sample(input, 3)
        if given.rank > 3:
            raise Unsupported("is given several grids as one sample, which is not supported")
        return Value.of(self._layer(shape[-given.rank :], given, keys), shape)

    def linear(self, input: Value, weight: Value, bias: Value | None = None) -> Value:
        rows, keys = self._by_rows(input), self._weights(weights=weight, bias=bias)
        product = "{1:product} @ {0:power}" if rows.term.rank == 1 else "{0:product} @ {1:atom}.T"
        formula = product + " + {2:product}" * (bias is not None)
        layer = keys if rows.term.rank <= 2 else None
        width = weight.places.shape[0]
        return self._each_row(rows, width, terms_in(keys), formula, layer=layer, kind="linear")

    def conv2d(
        self,
        input: Value,
        weight: Value,
        bias: Value | None = None,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
    ) -> Value:
        require("dilation", _one("dilation", dilation), _one("dilation", dilation) == 1)
        require("groups", groups, groups == 1)
        if padding == "same":
            side = _one("kernel_size", weight.places.shape[2:])
            require("padding", padding, side % 2 == 1)
            padding = side // 2
        padding = 0 if padding == "valid" else _one("padding", padding)
        options = {"stride": _one("stride", stride), "padding": padding}
        return self._on_grids(input, {"type": "conv", **self._weights(weights=weight, bias=bias), **options})

    def _pool(self, kind: str, input: Value, size: Any, stride: Any, **unset: Any) -> Value:
        for option, setting in unset.items():
            require(option, setting, not _one(option, setting))
        side = _one("kernel_size", size)
        require("stride", stride, not stride or _one("stride", stride) == side)
        return self._on_grids(input, {"type": kind, "size": side})

    def max_pool2d(
        self,
        input: Value,
        kernel_size: Any,
        stride: Any = None,
        padding: Any = 0,
        dilation: Any = 1,
        **unset: Any,
    ) -> Value:
        require("dilation", dilation, _one("dilation", dilation) == 1)
        return self._pool("maxpool", input, kernel_size, stride, padding=padding, **unset)

    def avg_pool2d(
        self,
        input: Value,
        kernel_size: Any,
        stride: Any = None,
        padding: Any = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> Value:
        unset = {"padding": padding, "ceil_mode": ceil_mode, "divisor_override": divisor_override}
        return self._pool("avgpool", input, kernel_size, stride, **unset)

    def adaptive_avg_pool2d(self, input: Value, output_size: Any) -> Value:
        before, after = input.places.shape[-2:], self._call.result.shape[-2:]
        side = before[0] // after[0]
        require("output_size", output_size, before == (side * after[0], side * after[1]))
        return self._pool("avgpool", input, side, side)

    def flatten(self, input: Value, start_dim: int = 0, end_dim: int = -1) -> Value:
        """nn.Flatten is a layer even where it moves nothing, so that the layers keep its numbering."""
        flat = Value(input.term, input.places.flatten(start_dim, end_dim), self._subject)
        if not isinstance(self._call.module, torch.nn.Flatten) or end_dim not in (-1, input.places.dim() - 1):
            return flat
        term = self._layout.settled(input)
        if flat.places.shape[-1] != term.size:
            raise Unsupported(
                "must join all of a sample's axes: give the input a batch axis, or use Flatten(0)"
            )
        return Value.of(self._layer((term.size,), term, {"type": "flatten"}), flat.places.shape)

    def layer_norm(
        self, input: Value, normalized_shape: Any, weight: Any = None, bias: Any = None, eps: float = 1e-5
    ) -> Value:
        require("normalized_shape", normalized_shape, len(normalized_shape) == 1)
        rows, weights = self._by_rows(input), self._weights(weights=weight, bias=bias)
        centred = "({0} - mean({0}, axis=-1, keepdims=True))"
        formula = f"{centred} / sqrt(mean({centred}^2, axis=-1, keepdims=True) + {eps})"
        for i, key in enumerate(weights, 1):
            formula += f" {'*' if key == 'weights' else '+'} {{{i}:power}}"
        layer = {"type": "layernorm", **weights, "eps": eps} if rows.term.rank <= 2 else None
        return self._each_row(rows, rows.term.shape[-1], terms_in(weights), formula, layer=layer)

    def rms_norm(self, input: Value, normalized_shape: Any, weight: Any = None, eps: Any = None) -> Value:
        require("normalized_shape", normalized_shape, len(normalized_shape) == 1)
        eps = torch.finfo(self._call.result.dtype).eps if eps is None else eps
        mean_square = self.mean(self.entrywise("{0:atom}^2", input), -1, keepdim=True)
        normal = self.entrywise("{0:product} / sqrt({1} + {2:product})", input, mean_square, eps)
        return normal if weight is None else self.mul(weight, normal)

    def batch_norm(
        self,
        input: Value,
        running_mean: Value,
        running_var: Value,
        weight: Value | None = None,
        bias: Value | None = None,
        training: bool = False,
        momentum: float = 0.1,
        eps: float = 1e-5,
    ) -> Value:
        shape = input.places.shape
        if not training:
            raise Unsupported("is supported only in training mode. Call its train()")
        if len(shape) not in (2, 4):
            raise Unsupported("is supported only on [sample][feature] and [sample][C][H][W]")
        require("momentum", momentum, momentum == 0.1)
        term = self._sample(input, len(shape) - 1)
        keys = {"type": "batchnorm", **self._weights(weights=weight, bias=bias), "eps": eps}
        return Value.of(self._layer(term.shape, term, keys), shape)

    def dropout(self, input: Value, p: float = 0.5, training: bool = True, inplace: bool = False) -> Value:
        if not (training and p):
            return input
        with torch.random.fork_rng(devices=[]):  # The same draw again, on ones, shows the mask.
            torch.set_rng_state(self._call.random_state)
            kept = self._call.function(torch.ones_like(self._call.result), p, True).cpu() != 0
        if not input.is_whole:
            input = Value.of(self._layout.settled(input), input.places.shape)
        source = input.term
        masks = kept.flatten()[input.places.flatten().argsort()].reshape(-1, *source.shape).long()
        # A formula graph has one sample, and holds the mask as a constant.
        operands = [source, self._layout.given(masks[0]).term]
        layer = {"type": "dropout", "rate": p, "mask": masks if len(masks) > 1 else masks[0]}
        term = self._term(source.shape, operands, f"{{1}} * {{0:power}} / (1 - {p})", layer=layer)
        return Value(term, input.places, input.moved_by)

    dropout1d = dropout2d = dropout


def _one(option: str, value: Any) -> Any:
    """An option that may differ between height and width, which here it must not."""
    if isinstance(value, tuple | list):
        require(option, tuple(value), len(set(value)) == 1)
        return value[0]
    return value
