"""Operations that only move entries about."""

from dataclasses import dataclass
from fractions import Fraction

from derive.arrays.expression import Algebra, Array, Entries, offsets, strides
from derive.arrays.nested import Shape, places
from derive.arrays.sizes import Misfit, agree, described, end_to_end


class Reshaping(Array):
    def _entries(self, algebra: Algebra, *operands: Entries) -> Entries:
        return operands[0]


@dataclass(frozen=True)
class Expanded(Reshaping):
    """With a new axis of length 1."""

    axis: int

    def _shape(self) -> Shape:
        shape = self.operands[0].shape
        return (*shape[: self.axis], 1, *shape[self.axis :])


class Flattened(Reshaping):
    def _shape(self) -> Shape:
        return (self.operands[0].size,)


@dataclass(frozen=True)
class Reshaped(Reshaping):
    like: Array

    def _shape(self) -> Shape:
        return self.like.shape


@dataclass(frozen=True)
class Picked(Array):
    indices: tuple[int | None, ...]  # one for each axis, counted from 1; None takes the whole axis

    def _shape(self) -> Shape:
        pairs = zip(self.operands[0].shape, self.indices, strict=True)
        return tuple(size for size, index in pairs if index is None)

    def _entries(self, algebra: Algebra, *operands: Entries) -> Entries:
        pairs = list(zip(strides(self.operands[0].shape), self.indices, strict=True))
        start = sum(step * (index - 1) for step, index in pairs if index)
        kept = [step for step, index in pairs if index is None]
        return [operands[0][start + offset] for offset in offsets(self.shape, kept)]


def picked(array: Array, indices: tuple[int | None, ...]) -> Array:
    found = f"what is indexed is {described(array.shape)}"
    if len(indices) > array.rank:
        raise Misfit(
            f"{found}, but it is given {len(indices)} {'index' if len(indices) == 1 else 'indices'}."
        )
    for index, size in zip(indices, array.shape, strict=False):
        if index is not None and not 1 <= index <= size:
            raise Misfit(f"{found}, which has no index {index}. Indices count from 1.")
    padded = (*indices, *[None] * (array.rank - len(indices)))
    return Picked((array,), padded) if any(padded) else array


@dataclass(frozen=True)
class Unit(Array):
    """A vector of zeros with a 1 at `index`, as long as one axis of `like`."""

    like: Array
    axis: int
    index: int

    def _shape(self) -> Shape:
        return (self.like.shape[self.axis],)

    def _entries(self, algebra: Algebra, *operands: Entries) -> Entries:
        return [algebra.constant(Fraction(1)) if i == self.index else None for i in range(1, self.size + 1)]


class Joined(Array):
    """Along the last axis."""

    def _shape(self) -> Shape:
        first = self.operands[0].shape
        for other in (operand.shape for operand in self.operands):
            if not other or len(other) != len(first) or not all(map(agree, first[:-1], other[:-1])):
                second = self.operands[-1].shape if other is first else other
                found = f"{described(first)} and {described(second)}"
                raise Misfit(f"concat can't join {found}. Give arrays that differ in their last axis alone.")
        return (*first[:-1], end_to_end([operand.shape[-1] for operand in self.operands]))

    def _entries(self, algebra: Algebra, *operands: Entries) -> Entries:
        joined = []
        for row in range(self.size // self.shape[-1]):
            for operand, entries in zip(self.operands, operands, strict=True):
                joined += entries[row * operand.shape[-1] : (row + 1) * operand.shape[-1]]
        return joined


@dataclass(frozen=True)
class Sliced(Array):
    """The part that `like` made of a joined array, after the parts `before` it."""

    before: tuple[Array, ...]
    like: Array

    def _shape(self) -> Shape:
        return self.like.shape

    def _entries(self, algebra: Algebra, *operands: Entries) -> Entries:
        start = sum(part.shape[-1] for part in self.before)
        return [
            operands[0][start + offset] for offset in offsets(self.shape, strides(self.operands[0].shape))
        ]


class Masked(Array):
    """Without the entries above the diagonal, so that no token sees a later one."""

    def _shape(self) -> Shape:
        return self.operands[0].shape

    def _entries(self, algebra: Algebra, *operands: Entries) -> Entries:
        pairs = zip(places(self.shape), operands[0], strict=True)
        return [entry if place[-1] <= place[-2] else None for place, entry in pairs]


class Diagonal(Array):
    """As NumPy's diag: a square matrix's diagonal, or the matrix with a vector on its diagonal."""

    def _shape(self) -> Shape:
        shape = self.operands[0].shape
        if len(shape) == 1:
            return shape * 2
        if len(shape) != 2 or not agree(*shape):
            raise Misfit(f"diag and trace take a square matrix, or diag a vector, not {described(shape)}.")
        return shape[:1]

    def _entries(self, algebra: Algebra, *operands: Entries) -> Entries:
        if self.rank == 1:
            return operands[0][:: self.size + 1]
        return [operands[0][row - 1] if row == column else None for row, column in places(self.shape)]
