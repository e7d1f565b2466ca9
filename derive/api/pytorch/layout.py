"""How PyTorch's tensors lie over the terms.

A view, a transpose or an index only moves numbers. It is run on their places, and so needs no rule of its
own. Only when something is computed from it must the arrangement be one that a config can say.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from math import prod

import torch

from derive.api.pytorch.refusals import Unsupported
from derive.api.pytorch.running import Tensor
from derive.api.pytorch.terms import TRANSPOSE, Part, Term
from derive.arrays.nested import Shape, sized

MIXES_SAMPLES = "mixes the samples of a batch, which is not supported"


def counted(shape: Shape) -> Tensor:
    return torch.arange(prod(shape), device="cpu").reshape(shape)


@dataclass(frozen=True, eq=False)
class Value:
    """One of PyTorch's tensors."""

    term: Term
    places: Tensor  # of each entry among the term's, sample after sample; -1 if the term lacks it
    moved_by: str = ""  # the last call that moved it, for messages

    @classmethod
    def of(cls, term: Term, shape: Shape) -> "Value":
        """A tensor of this shape that holds the term's entries in order."""
        if prod(shape) != term.size * (term.samples or 1):
            raise Unsupported(MIXES_SAMPLES)
        return cls(term, counted(shape))

    def moved(self, move: Callable[[Tensor], Tensor]) -> "Value":
        return replace(self, places=move(self.places))

    @property
    def is_whole(self) -> bool:
        """Whether it has each of the term's entries once."""
        every = counted((self.term.size * (self.term.samples or 1),))
        return bool(torch.equal(self.places.flatten().sort().values, every))

    def keeps_axis(self, dim: int, axis: int) -> bool:
        """Whether it is whole, and its axis `dim` runs along the term's `axis`. Both count from the end."""
        length, *later = self.term.shape[axis:]
        if not self.is_whole or self.places.shape[dim] != length:
            return False
        lines, stride = self.places.movedim(dim, -1), prod(later)
        starts = lines[..., :1] - lines[..., :1] // stride % length * stride
        return bool((lines == starts + stride * counted((length,))).all())

    @property
    def keeps_rows(self) -> bool:
        return bool(self.term.rank and self.places.dim()) and self.keeps_axis(-1, -1)

    @property
    def constant(self) -> Tensor | None:
        """Its numbers, if neither the input nor training changes them."""
        part = self.term.part
        return part.values.flatten()[self.places] if part and not part.is_trained else None


class Layout:
    """Makes each term once, so that what is used twice is seen to be shared."""

    def __init__(self, names: dict[Tensor, str]) -> None:
        self._names = names
        self._given: dict[Tensor, Term] = {}
        self._parts: dict[tuple[Term, str], Term] = {}
        self._arrangements = cache(lambda term: list(_arrangements(term)))
        self._columns = cache(self._make_columns)

    def given(self, tensor: Tensor) -> Value:
        """A parameter or a constant."""
        if tensor not in self._given:
            part = Part(tensor, counted(tensor.shape), self._names.get(tensor, ""))
            self._given[tensor] = Term(tuple(tensor.shape), part=part)
        return Value(self._given[tensor], counted(tensor.shape))

    def settled(self, value: Value, rank: int = 0) -> Term:
        """A term with the tensor's last axes, and at least `rank` of them. Those before hold the samples."""
        term, places = value.term, value.places
        if (places < 0).any():
            raise Unsupported("reads a cell state, or a lower layer's last state, which no layer hands on")
        samples = term.samples or 1
        if places.numel() % samples:
            raise Unsupported(MIXES_SAMPLES)
        by_sample = places.reshape(samples, -1) - term.size * counted((samples, 1))
        if (by_sample != by_sample[0]).any():
            raise Unsupported(MIXES_SAMPLES)
        if term.part and not (value.is_whole and places.dim() <= 2):
            return self._part(term.part, term.part.places.flatten()[places])
        for arranged, order in self._arrangements(term):
            fits = arranged.rank >= rank and places.shape[places.dim() - arranged.rank :] == arranged.shape
            if fits and torch.equal(order.flatten(), by_sample[0]):
                arranged.subject = arranged.subject or value.moved_by
                return arranged
        if term.part:
            return self._part(term.part, term.part.places.flatten()[places])
        width = term.shape[-1] if term.rank else 1
        columns, column_of = (places % width).unique(return_inverse=True)
        if len(columns) < width and (some := self._columns(term, tuple(columns.tolist()))):
            return self.settled(Value(some, places // width * len(columns) + column_of, value.moved_by), rank)
        found = f"takes {sized(term.shape)} numbers of a sample as {sized(tuple(places.shape))}"
        cause = f", as {value.moved_by} leaves them" if value.moved_by else ""
        raise Unsupported(f"{found}{cause}. A config can only flatten a sample, transpose it or pick one row")

    def _part(self, part: Part, places: Tensor) -> Term:
        whole = self._given[part.tensor]
        if torch.equal(places, counted(whole.shape)):
            return whole
        new = Term(tuple(places.shape), part=part._replace(places=places))
        return self._parts.setdefault((whole, str(places.tolist())), new)

    def _make_columns(self, term: Term, columns: tuple[int, ...]) -> Term | None:
        """Some columns of a term, such as one head's, if they can be worked out without the others."""
        shape = (*term.shape[:-1], len(columns))
        if not term.rank or term.shape[-1] == 1:
            return term
        if term.part:
            return self._part(term.part, term.part.places[..., list(columns)])
        if term.kind == "joined":
            start = 0
            for operand in term.operands:
                if columns == tuple(range(start, start := start + operand.shape[-1])):
                    return operand
        if term.kind == "entrywise":
            operands = [some for one in term.operands if (some := self._columns(one, columns))]
            if len(operands) == len(term.operands):
                return replace(term, shape=shape, operands=tuple(operands))
        if term.kind == "linear" and all(one.part for one in term.operands[1:]):
            source, *whole = term.operands
            parts = [one.part for one in whole if one.part]
            rows = [self._part(part, part.places[list(columns)]) for part in parts]
            layer = term.layer and dict(zip(term.layer, rows, strict=True))
            return replace(term, shape=shape, operands=(source, *rows), layer=layer)
        return None

    def narrowed(self, term: Term, rank: int) -> Term:
        """A parameter or a constant, without the leading axes of length 1 that reach past `rank`."""
        if not term.part or term.rank <= rank or prod(term.shape[: term.rank - rank]) > 1:
            return term
        places = term.part.places.reshape(term.shape[term.rank - rank :])
        return self._part(term.part, places)


def _arrangements(term: Term) -> Iterator[tuple[Term, Tensor]]:
    """What a config can make of a term by moving its entries, and the order that each leaves them in."""
    order = counted(term.shape)
    yield term, order
    if term.rank == 2:
        yield Term(term.shape[::-1], term.samples, (term,), TRANSPOSE), order.T
    if term.part:
        return
    is_sequence = bool(term.layer and "output" in term.layer)
    if term.rank > 1 and not (is_sequence and term.shape[0] == 1):
        yield Term((term.size,), term.samples, (term,), layer={"type": "flatten"}, source=term), order
    for axis, length in enumerate(term.shape):
        for i in range(length):
            indices = ",".join(str(i + 1) if other == axis else ":" for other in range(term.rank))
            picked = order.select(axis, i)
            kind = "last" if is_sequence and (axis, i) == (0, length - 1) else ""
            yield (
                Term(tuple(picked.shape), term.samples, (term,), f"{{0:atom}}[{indices}]", kind=kind),
                picked,
            )
