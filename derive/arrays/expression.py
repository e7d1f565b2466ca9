"""An array as an expression: named arrays and numbers, and what acts on each entry."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import combinations, product
from math import prod
from typing import Any, NamedTuple, Protocol, Self

from derive.arrays.nested import Shape
from derive.arrays.sizes import Misfit, broadcast, described

# Row by row. None is an entry that is not there: padding, a masked score, what lies off a diagonal.
Entries = list[Any]
Time = int | str  # a row counted from 1; or "t" or "t-1", in a formula for any time step


class Algebra(Protocol):
    """What entries are made of: scalar formulas, or numbers."""

    def read(self, name: Named) -> Entries: ...
    def constant(self, value: Fraction | str) -> Any: ...
    def call(self, name: str, arguments: Sequence[Any]) -> Any: ...
    def slope(self, name: str, position: int, arguments: Sequence[Any]) -> Any: ...


@dataclass(frozen=True)
class Array(ABC):
    operands: tuple[Array, ...]

    def __post_init__(self) -> None:
        self.shape  # noqa: B018  (a misfit is found where it is made)

    @cached_property
    def shape(self) -> Shape:
        return self._shape()

    @abstractmethod
    def _shape(self) -> Shape: ...

    @abstractmethod
    def _entries(self, algebra: Algebra, *operands: Entries) -> Entries: ...

    def entries(self, algebra: Algebra) -> Entries:
        return self._entries(algebra, *(operand.entries(algebra) for operand in self.operands))

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def fan_in(self) -> int:
        """How many entries of an operand go into one of its own, or 0 where it never mixes entries."""
        return 0

    @property
    def work(self) -> int:
        """About how many products its own entries take."""
        return self.size * self.fan_in

    def walk(self) -> Iterator[Array]:
        yield self
        for operand in self.operands:
            yield from operand.walk()

    def mapped(self, change: Callable[[Array], Array]) -> Self:
        """With each operand changed."""
        operands = tuple(map(change, self.operands))
        return self if operands == self.operands else replace(self, operands=operands)

    def swapped(self, swaps: dict[Array, Array]) -> Array:
        return swaps.get(self) or self.mapped(lambda operand: operand.swapped(swaps))

    def __add__(self, other: Array) -> Array:
        return Arithmetic((self, other), "add")

    def __sub__(self, other: Array) -> Array:
        return Arithmetic((self, other), "subtract")

    def __mul__(self, other: Array) -> Array:
        return Arithmetic((self, other), "multiply")

    def __truediv__(self, other: Array) -> Array:
        return Arithmetic((self, other), "divide")

    def __pow__(self, exponent: int) -> Array:
        return Arithmetic((self, constant(exponent)), "power")

    def __neg__(self) -> Array:
        return Arithmetic((self,), "negate")


@dataclass(frozen=True)
class Named(Array):
    """A parameter, an input, a stage, or the gradient by one. Its entries' ids follow from these fields."""

    role: str
    sizes: Shape
    layer: int = 0
    name: str = ""  # the lecturer's own
    at: tuple[Time, ...] = ()  # where this is one row of a sequence
    is_gradient: bool = False
    sample: int = 0  # where it is not the sample that the formula speaks of

    def _shape(self) -> Shape:
        return self.sizes[len(self.at) :]

    def _entries(self, algebra: Algebra, *operands: Entries) -> Entries:
        return algebra.read(self)

    def row(self, time: Time) -> Named:
        return replace(self, at=(time,))

    @property
    def whole(self) -> Named:
        return replace(self, at=()) if self.at else self

    @property
    def gradient(self) -> Named:
        return replace(self, is_gradient=True)

    @property
    def subject(self) -> Named:
        """What a gradient is taken by."""
        return replace(self, is_gradient=False)


class Definition(NamedTuple):
    """One line: a name, and its formula over earlier names."""

    name: Named
    formula: Array
    typed: str = ""  # the lecturer's own text, for messages
    is_inner: bool = False  # whether we named this part of their formula, to work it on its own


@dataclass(frozen=True)
class Constant(Array):
    value: Fraction | str  # or "pi" or "e"

    def _shape(self) -> Shape:
        return ()

    def _entries(self, algebra: Algebra, *operands: Entries) -> Entries:
        return [algebra.constant(self.value)]


@dataclass(frozen=True)
class Ones(Array):
    like: Array  # Code that is written from this works at any size.

    def _shape(self) -> Shape:
        return self.like.shape

    def _entries(self, algebra: Algebra, *operands: Entries) -> Entries:
        return [algebra.constant(Fraction(1))] * self.size


@dataclass(frozen=True)
class Entrywise(Array):
    name: str

    def _shape(self) -> Shape:
        shapes = [operand.shape for operand in self.operands]
        shape = broadcast(shapes)
        if shape is None:
            raise Misfit(_entrywise_misfit(self.name, shapes))
        return shape

    def _entries(self, algebra: Algebra, *operands: Entries) -> Entries:
        pairs = zip(self.operands, operands, strict=True)
        repeated = [stretched(entries, operand.shape, self.shape) for operand, entries in pairs]
        return [self._entry(algebra, arguments) for arguments in zip(*repeated, strict=True)]

    def _entry(self, algebra: Algebra, arguments: Sequence[Any]) -> Any:
        return algebra.call(self.name, _with_zeros(algebra, arguments))


class Arithmetic(Entrywise):
    """add, subtract, multiply, divide, negate, power, exp, log, sqrt, sin or cos."""

    def _entry(self, algebra: Algebra, arguments: Sequence[Any]) -> Any:
        if self.name == "add":
            return sum_of(algebra, arguments)
        if self.name == "multiply" and any(argument is None for argument in arguments):
            return None
        return super()._entry(algebra, arguments)


class Function(Entrywise):
    """An activation, by its name or the lecturer's formula in z; or abs, max or min."""


@dataclass(frozen=True)
class Slope(Entrywise):
    """The derivative of a `Function` by one of its arguments."""

    position: int = 0

    def _entry(self, algebra: Algebra, arguments: Sequence[Any]) -> Any:
        return algebra.slope(self.name, self.position, _with_zeros(algebra, arguments))


def named(role: str, shape: Shape, layer: int = 0, name: str = "") -> Named:
    return Named((), role, shape, layer, name)


def constant(value: Fraction | int | str) -> Constant:
    return Constant((), value if isinstance(value, str) else Fraction(value))


def sqrt(array: Array) -> Array:
    return Arithmetic((array,), "sqrt")


def added(terms: Sequence[Array]) -> Array:
    return terms[0] if len(terms) == 1 else Arithmetic(tuple(terms), "add")


def names_in(formula: Array) -> list[Named]:
    return list(dict.fromkeys(part for part in formula.walk() if isinstance(part, Named)))


def sum_of(algebra: Algebra, terms: Sequence[Any]) -> Any:
    present = [term for term in terms if term is not None]
    return algebra.call("add", present) if len(present) > 1 else present[0] if present else None


def _with_zeros(algebra: Algebra, entries: Sequence[Any]) -> list[Any]:
    return [algebra.constant(Fraction(0)) if entry is None else entry for entry in entries]


def strides(shape: Shape) -> list[int]:
    """How far apart neighbours along each axis lie among the entries."""
    return [prod(shape[axis + 1 :]) for axis in range(len(shape))]


def offsets(shape: Sequence[int], steps: Sequence[int]) -> list[int]:
    """For each place in `shape`, row by row, the sum of its indices times `steps`."""
    axes = ([index * step for index in range(size)] for size, step in zip(shape, steps, strict=True))
    return list(map(sum, product(*axes)))


def stretched(entries: Entries, shape: Shape, to: Shape) -> Entries:
    """Repeated along the axes that broadcasting adds or lengthens."""
    if shape == to:
        return entries
    steps = [step * (size > 1) for size, step in zip(shape, strides(shape), strict=True)]
    return [entries[offset] for offset in offsets(to, [0] * (len(to) - len(shape)) + steps)]


def _entrywise_misfit(name: str, shapes: list[Shape]) -> str:
    first, second = next((pair for pair in combinations(shapes, 2) if broadcast(pair) is None), shapes[:2])
    cure = "Give them one shape, or a length of 1 where one is to be repeated."
    if name == "multiply" and first and second and first[-1] == second[0]:
        cure = "For the matrix product, write @ in place of *."
    elif len(first) == 2 and first[::-1] == second:
        cure = "One of them transposed, with .T, would fit."
    elif {len(first), len(second)} == {1, 2} and first[0] == second[0]:
        cure = "A vector is repeated for each row. For a number for each row, keep a column: keepdims=True."
    return f"one operand is {described(first)} and the other is {described(second)}, entry by entry. {cure}"
