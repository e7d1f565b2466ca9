"""From the traced graph to terms, for one choice of what the samples are."""

import inspect
from collections.abc import Iterator
from typing import Any

import torch
from torch import fx

from derive.api.pytorch.layout import Layout, Value, counted
from derive.api.pytorch.operations import ENTRYWISE, OTHER_NAMES
from derive.api.pytorch.refusals import Unsupported, require
from derive.api.pytorch.running import Tensor, is_pytorchs
from derive.api.pytorch.sequences import Sequences
from derive.api.pytorch.terms import Term
from derive.api.pytorch.tracing import Call, Node, call_of

# Calls that only move entries, that change nothing, and that read nothing but a shape.
_MOVES = (
    *("view", "reshape", "view_as", "reshape_as", "flatten", "unflatten", "squeeze", "unsqueeze", "getitem"),
    *(
        "t",
        "T",
        "mT",
        "transpose",
        "permute",
        "swapaxes",
        "movedim",
        "select",
        "narrow",
        "expand",
        "expand_as",
    ),
    *("chunk", "split", "unbind"),
)
_COPIES = ("contiguous", "clone", "to", "float", "double", "long", "type", "type_as", "cpu", "pos")
_MAKERS = ("zeros_like", "ones_like", "full_like", "rand_like", "randn_like", "new_zeros", "new_ones")
_FOR_HEADS = ("matmul", "softmax", "masked_fill", "scaled_dot_product_attention")
_NUMPY = {"axis": "dim", "keepdims": "keepdim", "correction": "unbiased"}  # PyTorch takes both spellings.


class Stuck(Exception):
    """A refusal of one reading. Of several, that which got furthest says most."""

    def __init__(self, message: str, progress: int) -> None:
        self.message, self.progress = message, progress


def choices_of_samples(nodes: list[Node]) -> Iterator[tuple[Tensor, bool]]:
    """The input's places, with an axis for the samples first, and whether PyTorch has that axis too.

    The input may be taken as it is given, or as `forward` first rearranges it.
    """
    node, places = nodes[0], counted(call_of(nodes[0]).result.shape)
    arrangements = [places]
    while len(users := [user for user in node.users if user in nodes]) == 1:
        before, node, call = node, users[0], call_of(users[0])
        if call.name in _MOVES and node.all_input_nodes == [before] and torch.is_tensor(call.result):
            places = call.function(places.contiguous(), *node.args[1:], **node.kwargs)
        elif call.name not in _COPIES:
            break
        arrangements += [places] * (places.numel() == arrangements[0].numel())
    for places in arrangements:
        if places.dim() > 1:
            yield places, True
        if places.dim() == 3:  # Recurrent modules have time first.
            yield places.transpose(0, 1), True
    for places in arrangements:
        yield places[None], False


def input_value(samples: Tensor, shape: tuple[int, ...]) -> Value:
    return Value(Term(tuple(samples.shape[1:]), len(samples)), samples.flatten().argsort().reshape(shape))


def read(nodes: list[Node], inputs: list[Value], layout: Layout) -> Value:
    """The module's output."""
    values: dict[Node, Any] = dict(zip(nodes, inputs, strict=False))
    for progress, node in enumerate(nodes):
        if node not in values:
            args, kwargs = fx.node.map_arg((node.args, node.kwargs), values.get)
            try:
                values[node] = _value(call_of(node), args, kwargs, layout)
            except Unsupported as cause:
                raise Stuck(f"{call_of(node).subject} {cause}.", progress) from None
    output: Value = values[nodes[-1]]
    return output


def _value(call: Call, args: Any, kwargs: Any, layout: Layout) -> Any:
    if call.name == "part":
        if args[0][args[1]] is None:
            raise Unsupported("hands on only its output, and its other results can't be used")
        return args[0][args[1]]
    if call.name in ("get_attr", *_MAKERS):
        return layout.given(call.result)
    if call.name in _COPIES:
        return args[0]
    if call.name in _MOVES and not isinstance(call.module, torch.nn.Flatten):
        return _moved(call, args, kwargs)
    if call.name == "embedding" and (rows := args[0].constant) is not None:
        return args[1].moved(lambda places: places[rows])
    operations, name = Sequences(layout, call), OTHER_NAMES.get(call.name, call.name)
    if name in ENTRYWISE:
        for option, setting in kwargs.items():
            require(option, setting, setting is None)
        return operations.entrywise(ENTRYWISE[name], *args)
    if name in ("rsub", "rtruediv", "rdiv", "rpow"):
        return operations.entrywise(ENTRYWISE[name[1:]], *args[::-1])
    if name == "pad":
        require("padding_mode", getattr(call.module, "padding_mode", ""), not is_pytorchs(call.module))
    if not (method := getattr(operations, name, None)):
        raise Unsupported(
            f"uses {name}, which is not supported" if is_pytorchs(call.module) else "is not supported"
        )
    options = {_NUMPY.get(option, option): setting for option, setting in kwargs.items()}
    try:
        inspect.signature(method).bind(*args, **options)
    except TypeError as error:
        raise Unsupported(f"is called in a way that is not supported: {error}") from None
    try:
        return method(*args, **options)
    except Unsupported:
        if name not in _FOR_HEADS or call.result.dim() != 4:
            raise
        return operations.for_each_head(method, args, options)


def _moved(call: Call, args: Any, kwargs: Any) -> Any:
    def plain(argument: Any) -> Any:
        if not isinstance(argument, Value):
            return argument
        if call.name.endswith("_as"):
            return argument.places
        if (indices := argument.constant) is None:
            raise Unsupported("takes its indices from the input, which only nn.Embedding may do")
        return indices

    value, *others = args
    given = value.places.clone(memory_format=torch.contiguous_format)
    moved = call.function(given, *fx.node.map_aggregate(tuple(others), plain), **kwargs)
    if torch.is_tensor(moved):
        return Value(value.term, moved, call.subject)
    return [Value(value.term, places, call.subject) for places in moved]
