"""PyTorch's recurrent and attention modules. Each public method takes what that module's `forward` does."""

from collections.abc import Callable
from typing import Any

import torch

from derive.api.pytorch.kinds import Kinds
from derive.api.pytorch.layout import Value, counted
from derive.api.pytorch.refusals import Unsupported, require
from derive.api.pytorch.running import Tensor
from derive.api.pytorch.terms import QUOTIENT, Keys, Term
from derive.config.model import GATES


class Sequences(Kinds):
    def _batch_first(self, value: Value) -> Value:
        """Swaps the first two axes, if the module has time first. So it also swaps them back."""
        if self._call.module.batch_first or value.places.dim() == 2:
            return value
        return value.moved(lambda places: places.transpose(0, 1))

    def _rows(self, tensor: Tensor, count: int) -> list[Any]:
        """A parameter in equal parts, as for its gates or its heads. Each is None if it is."""
        if tensor is None:
            return [None] * count
        whole = self._layout.given(tensor)
        return [Value(whole.term, places) for places in whole.places.chunk(count)]

    def _gates(self, level: int, count: int) -> list[Keys]:
        names = {
            "weights": "weight_ih",
            "bias": "bias_ih",
            "recurrent": "weight_hh",
            "recurrent_bias": "bias_hh",
        }
        module = self._call.module
        parts = {
            key: self._rows(getattr(module, f"{name}_l{level}", None), count) for key, name in names.items()
        }
        return [self._weights(**{key: rows[i] for key, rows in parts.items()}) for i in range(count)]

    def _recurrent(self, input: Value, levels: list[Keys], **starts: Value | None) -> tuple[Value, Value]:
        """All states of the top layer, and each layer's last."""
        module = self._call.module
        require("bidirectional", True, not module.bidirectional)
        require("proj_size", module.proj_size, not module.proj_size)
        require("dropout", module.dropout, not (module.dropout and module.training and levels[1:]))
        given = self._batch_first(input)
        term = self._sample(given, 2)
        for level, keys in enumerate(levels):
            initial = {key: _initial(start, level) for key, start in starts.items()}
            term = self._layer((term.shape[0], module.hidden_size), term, keys | initial | {"output": "all"})
        states = Value.of(term, (*given.places.shape[:-1], module.hidden_size))
        top = states.places[..., -1, :]
        last = torch.stack([*[torch.full_like(top, -1)] * (len(levels) - 1), top])
        return self._batch_first(states), Value(term, last)

    def RNN(self, input: Value, hx: Value | None = None) -> tuple[Value, Value]:
        module = self._call.module
        levels = [
            {"type": "rnn", **self._gates(level, 1)[0], "activation": module.nonlinearity}
            for level in range(module.num_layers)
        ]
        if any(_initial(hx, level) is not None for level in range(module.num_layers)):
            raise Unsupported("starts from a state other than 0, which is not supported")
        return self._recurrent(input, levels)

    def _gated(self, kind: str) -> list[Keys]:
        """PyTorch stacks the gates' rows in the order that a config lists them."""
        gates, levels = GATES[kind], range(self._call.module.num_layers)
        return [{"type": kind, **dict(zip(gates, self._gates(i, len(gates)), strict=True))} for i in levels]

    def GRU(self, input: Value, hx: Value | None = None) -> tuple[Value, Value]:
        return self._recurrent(input, self._gated("gru"), initial_state=hx)

    def LSTM(self, input: Value, hx: tuple[Value, Value] | None = None) -> tuple[Value, tuple[Value, Value]]:
        state, cell = hx or (None, None)
        states, last = self._recurrent(input, self._gated("lstm"), initial_state=state, initial_cell=cell)
        return states, (last, last.moved(lambda places: torch.full_like(places, -1)))

    def for_each_head(self, method: Callable[..., Value], args: Any, options: Keys) -> Value:
        """A call on [sample][head][token][entry], made for each head, with the results side by side."""
        if method == self.softmax:
            require("dim", dim := options.get("dim", (*args, None)[1]), dim in (-1, 3))
            args, options = args[:1], {"dim": -1}

        def of_head(given: Any, head: int) -> Any:
            if not isinstance(given, Value) or given.places.dim() < 4:
                return given
            return given.moved(lambda places: places[:, head % places.shape[1]])

        heads = self._call.result.shape[1]
        results = [
            method(*(of_head(one, i) for one in args), **{k: of_head(one, i) for k, one in options.items()})
            for i in range(heads)
        ]
        return self.cat(results, -1).moved(lambda places: places.unflatten(-1, (heads, -1)).transpose(1, 2))

    def masked_fill(self, input: Value, mask: Value, value: float) -> Value:
        require("value", value, isinstance(value, int | float) and value <= -1e4)
        return self._causal(input, mask.constant)

    def _causal(self, scores: Value, hidden: Tensor | None) -> Value:
        if hidden is None or (hidden != _later(scores)).any():
            raise Unsupported("has a mask that does not hide just the later tokens, which is not supported")
        term = self._layout.settled(scores, 2)
        return Value.of(self._term(term.shape, [term], kind="causal"), scores.places.shape)

    def scaled_dot_product_attention(
        self,
        query: Value,
        key: Value,
        value: Value,
        attn_mask: Value | None = None,
        dropout_p: float = 0,
        is_causal: bool = False,
        scale: float | None = None,
    ) -> Value:
        require("dropout_p", dropout_p, not dropout_p)
        return self._attended(query, key, value, _hidden(attn_mask, by=False), is_causal, scale)

    def _attended(
        self, query: Value, key: Value, value: Value, hidden: Tensor, is_causal: bool, scale: float | None
    ) -> Value:
        scores, width = self.matmul(query, key.moved(lambda places: places.mT)), query.places.shape[-1]
        root = Value(Term((), formula=f"sqrt({width})", number=width**0.5), counted(()))
        scores = self.entrywise(QUOTIENT, scores, root) if scale is None else self.mul(scale, scores)
        if is_causal or hidden is not None:
            scores = self._causal(scores, _later(scores) if hidden is None else hidden)
        return self.matmul(self.softmax(scores, -1), value)

    def MultiheadAttention(
        self,
        query: Value,
        key: Value,
        value: Value,
        key_padding_mask: Value | None = None,
        need_weights: bool = True,
        attn_mask: Value | None = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> tuple[Value, None]:
        module, heads = self._call.module, self._call.module.num_heads
        require("key_padding_mask", "a tensor", key_padding_mask is None)
        require("dropout", module.dropout, not (module.dropout and module.training))
        require("add_bias_kv", True, module.bias_k is None)
        require("add_zero_attn", True, not module.add_zero_attn)
        require("kdim", module.kdim, module.in_proj_weight is not None)
        inputs = [self._batch_first(one) for one in (query, key, value) for _ in range(heads)]
        weights, biases = (self._rows(one, 3 * heads) for one in (module.in_proj_weight, module.in_proj_bias))
        projected = [self.linear(*given) for given in zip(inputs, weights, biases, strict=True)]
        hidden = _hidden(attn_mask, by=True)
        each_head = zip(projected[:heads], projected[heads:-heads], projected[-heads:], strict=True)
        joined = self.cat([self._attended(q, k, v, hidden, is_causal, None) for q, k, v in each_head], -1)
        (weight,), (bias,) = self._rows(module.out_proj.weight, 1), self._rows(module.out_proj.bias, 1)
        return self._batch_first(self.linear(joined, weight, bias)), None


def _later(scores: Value) -> Tensor:
    return torch.ones(scores.places.shape[-2:], dtype=torch.bool, device="cpu").triu(1)


def _hidden(mask: Value | None, by: bool) -> Tensor | None:
    """A mask hides a score by adding minus infinity to it, or `by` this truth value."""
    if mask is None:
        return None
    if (given := mask.constant) is None:
        raise Unsupported("has a mask that is worked out from the input, which is not supported")
    return given == by if given.dtype == torch.bool else given != 0


def _initial(start: Value | None, level: int) -> Tensor | None:
    """None where it is 0."""
    if start is None:
        return None
    if (states := start.constant) is None:
        raise Unsupported("starts from a state that is worked out or trained, which is not supported")
    rows = states[level].reshape(-1, states.shape[-1])
    if (rows != rows[0]).any():
        raise Unsupported("starts each sample from a state of its own, which is not supported")
    return rows[0] if rows.any() else None
