"""What a module computes for one sample: terms, each with a formula, a built-in layer, or both."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import prod
from typing import Any, NamedTuple

from derive.api.pytorch.running import Tensor
from derive.arrays.nested import Shape
from derive.config import keys

Keys = dict[str, Any]

# The formulas that are looked for again.
SUM, PRODUCT, QUOTIENT = "{0} + {1:product}", "{0:product} * {1:power}", "{0:product} / {1:power}"
MATMUL, TRANSPOSE = "{0:product} @ {1:power}", "{0:atom}.T"
LOG, SIGMOID, SOFTMAX = "log({0})", "sigmoid({0})", "softmax({0})"
ACTIVATIONS = {f"{name}({{0}})": name for name in keys.ACTIVATIONS}


class Part(NamedTuple):
    """Some or all of a parameter or a constant, such as one gate's rows."""

    tensor: Tensor
    places: Tensor  # of its entries, in the flattened tensor
    name: str  # PyTorch's. A constant has none.

    @property
    def values(self) -> Tensor:
        return self.tensor.detach().cpu().flatten()[self.places]

    @property
    def is_trained(self) -> bool:
        return bool(self.name and self.tensor.requires_grad)


@dataclass(eq=False)
class Term:
    shape: Shape
    samples: int = 0  # 0 if it is the same for all samples
    operands: tuple["Term", ...] = ()
    formula: str = ""  # with a field for each operand: see `formulas.Text`
    layer: Keys | None = None  # a built-in layer, whose keys hold terms as its weights
    source: "Term | None" = None  # that layer's input
    part: Part | None = None
    number: float | None = None
    kind: str = ""  # entrywise, linear, joined, causal, or last for a sequence's last row
    subject: str = ""  # the module or the call, for messages

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def is_input(self) -> bool:
        return bool(self.samples) and not self.operands

    @property
    def is_trained(self) -> bool:
        return bool(self.part and self.part.is_trained)


def terms_in(value: object) -> list[Term]:
    """The weights among a layer's keys."""
    if isinstance(value, dict | list):
        return [
            term for item in (value.values() if isinstance(value, dict) else value) for term in terms_in(item)
        ]
    return [value] if isinstance(value, Term) else []


def needed_by(term: Term, given: Iterable[Term] = ()) -> list[Term]:
    """The term and all that it is made from, in working order, back to those that are `given`."""
    order, seen, waiting = [], set(given), [(term, False)]
    while waiting:
        current, is_ready = waiting.pop()
        if is_ready:
            order.append(current)
        elif current not in seen:
            seen.add(current)
            waiting += [(current, True), *((operand, False) for operand in reversed(current.operands))]
    return order


@dataclass
class Written:
    """Keys of a config, and the part of PyTorch's parameters that each id stands for."""

    keys: Keys
    parts: list[tuple[str, Part]]  # Several heads' weights have one id, and follow one another.
