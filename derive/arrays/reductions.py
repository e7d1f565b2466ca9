"""What is worked out along axes: sums, means, norms and softmax."""

from dataclasses import dataclass
from fractions import Fraction
from math import prod
from typing import Any

from derive.arrays.expression import Algebra, Array, Entries, offsets, strides, sum_of
from derive.arrays.nested import Shape
from derive.arrays.parts import Expanded

SYMPY_WORK = (
    10  # a norm's or logsumexp's derivatives each hold the whole sum, and take SymPy this much longer
)


def lines_along(shape: Shape, axes: tuple[int, ...]) -> list[list[int]]:
    """The places of the entries that are taken together."""
    steps, others = strides(shape), [axis for axis in range(len(shape)) if axis not in axes]
    starts, inside = (offsets([shape[a] for a in part], [steps[a] for a in part]) for part in (others, axes))
    return [[start + offset for offset in inside] for start in starts]


@dataclass(frozen=True)
class Along(Array):
    axes: tuple[int, ...]

    @property
    def fan_in(self) -> int:
        return prod(self.operands[0].shape[axis] for axis in self.axes)

    @property
    def lines(self) -> list[list[int]]:
        return lines_along(self.operands[0].shape, self.axes)


@dataclass(frozen=True)
class Reduced(Along):
    name: str  # sum, mean, norm or logsumexp

    def _shape(self) -> Shape:
        return tuple(size for axis, size in enumerate(self.operands[0].shape) if axis not in self.axes)

    @property
    def work(self) -> int:
        return super().work + SYMPY_WORK * self.fan_in**2 * (self.name in ("norm", "logsumexp"))

    def _entries(self, algebra: Algebra, *operands: Entries) -> Entries:
        return [self._entry(algebra, [operands[0][place] for place in line]) for line in self.lines]

    def _entry(self, algebra: Algebra, terms: Entries) -> Any:
        if self.name == "sum":
            return sum_of(algebra, terms)
        terms = [algebra.constant(Fraction(0)) if term is None else term for term in terms]
        if self.name == "mean":
            return algebra.call("mean", terms)
        if self.name == "norm":
            squares = [algebra.call("power", (term, algebra.constant(Fraction(2)))) for term in terms]
            return algebra.call("sqrt", [sum_of(algebra, squares)])
        return algebra.call("log", [sum_of(algebra, [algebra.call("exp", [term]) for term in terms])])


class Softmax(Along):
    """A masked entry takes no part."""

    def _shape(self) -> Shape:
        return self.operands[0].shape

    def _entries(self, algebra: Algebra, *operands: Entries) -> Entries:
        entries: Entries = [None] * self.size
        for line in self.lines:
            scores = {place: operands[0][place] for place in line if operands[0][place] is not None}
            powers = {place: algebra.call("exp", [score]) for place, score in scores.items()}
            total = sum_of(algebra, list(powers.values()))
            for place, power in powers.items():
                entries[place] = algebra.call("divide", (power, total))
        return entries


@dataclass(frozen=True)
class Count(Array):
    """How many entries a mean is taken over."""

    like: Array
    axes: tuple[int, ...]

    def _shape(self) -> Shape:
        return ()

    def _entries(self, algebra: Algebra, *operands: Entries) -> Entries:
        return [algebra.constant(Fraction(prod(self.like.shape[axis] for axis in self.axes)))]


def axes_of(array: Array, axis: int | None) -> tuple[int, ...]:
    return tuple(range(array.rank)) if axis is None else (axis % array.rank,)


def reduced(name: str, array: Array, axes: tuple[int, ...]) -> Array:
    if name != "norm" and not axes:
        return array
    if name == "sum" and isinstance(array, Expanded) and array.axis in axes:
        others = tuple(axis - (axis > array.axis) for axis in axes if axis != array.axis)
        return reduced(name, array.operands[0], others)
    if name == "sum" and isinstance(array, Reduced) and array.name == "sum":
        left = [axis for axis in range(array.operands[0].rank) if axis not in array.axes]
        return Reduced(array.operands, tuple(sorted([*array.axes, *(left[axis] for axis in axes)])), name)
    return Reduced((array,), axes, name)


def total(array: Array, axis: int | None = None) -> Array:
    return reduced("sum", array, axes_of(array, axis))


def mean(array: Array, axis: int | None = None) -> Array:
    return reduced("mean", array, axes_of(array, axis))


def softmax(array: Array, axis: int = -1) -> Array:
    return Softmax((array,), axes_of(array, axis))


def put_back(array: Array, axes: tuple[int, ...]) -> Array:
    """With the axes that a reduction took away, so that it broadcasts against what was reduced.

    Broadcasting adds leading axes by itself.
    """
    if axes != tuple(range(len(axes))):
        for axis in axes:
            array = Expanded((array,), axis)
    return array
