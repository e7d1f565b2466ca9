"""Numbers into PyTorch and out of it, and running a module without changing it."""

import inspect
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from derive.api.pytorch.refusals import refusal

Tensor = Any  # PyTorch's own types are not checked.
Module = Any


def numbers(value: Any) -> Any:
    """Tensors become lists. A float32 has its shortest spelling, so that 0.1 stays 0.1."""
    if isinstance(value, dict):
        return {key: numbers(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(numbers, value))
    if not hasattr(value, "tolist"):
        return value
    return (
        _shortest(value.tolist())
        if torch.is_tensor(value) and value.dtype == torch.float32
        else value.tolist()
    )


def _shortest(item: Any) -> Any:
    if isinstance(item, list):
        return list(map(_shortest, item))
    spellings = (float(f"{item:.{digits}g}") for digits in range(1, 10))
    return next((s for s in spellings if struct.pack("f", s) == struct.pack("f", item)), item)


def as_tensor(module: Module, given: Any, key: str) -> Tensor:
    """A copy, of the same type as the module's parameters."""
    like = next(module.parameters(), torch.zeros(0, dtype=torch.float32))
    try:
        return torch.as_tensor(numbers(given), dtype=like.dtype, device=like.device).detach().clone()
    except (TypeError, ValueError, RuntimeError):
        raise refusal(f"'{key}' must be a tensor, or numbers in lists of equal length.") from None


def arguments(module: Module, given: Any) -> list[Any]:
    """What `forward` is given. If it takes several arguments, a tuple of tensors holds them."""
    takes_several = len(inspect.signature(module.forward).parameters) > 1
    if takes_several and isinstance(given, tuple) and any(map(torch.is_tensor, given)):
        return list(given)
    return [given]


def as_input(module: Module, given: Any) -> Tensor:
    tensor = as_tensor(module, given, "input")
    looks_up = any(isinstance(part, torch.nn.Embedding) for part in module.modules())
    are_tokens = looks_up and not torch.as_tensor(given).is_floating_point()
    return tensor.long() if are_tokens else torch.atleast_1d(tensor)


def is_pytorchs(module: Module) -> bool:
    """Whether this is one of PyTorch's own modules, and more than a container."""
    return type(module).__module__.startswith("torch.nn.") and not isinstance(module, torch.nn.Sequential)


def first(result: Any) -> Any:
    """A recurrent module also returns its last state, which the next in a Sequential can't take."""
    return result[0] if isinstance(result, tuple | list) and result else result


@contextmanager
def untouched(module: Module) -> Iterator[None]:
    """Puts back attributes, running statistics and the random state, so that each run is like the first."""
    attributes = [(vars(part), dict(vars(part))) for part in module.modules()]
    attributes += [(part._buffers, dict(part._buffers)) for part in module.modules()]
    buffers = [(buffer, buffer.clone()) for buffer in module.buffers()]
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        for now, before in attributes:
            now.clear()
            now.update(before)
        for buffer, values in buffers:
            buffer.data.copy_(values)
