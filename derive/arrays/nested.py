"""Numbers in nested tuples."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from math import prod
from typing import Any

Nested = Any  # a Fraction, or a tuple of these of one shape
Shape = tuple[int, ...]


def shape(array: Nested) -> Shape:
    return (len(array), *shape(array[0])) if isinstance(array, tuple) and array else ()


def at_least(rank: int, array: Nested) -> Nested:
    """A lone number is a vector of one, and a vector is one row."""
    while len(shape(array)) < rank:
        array = (array,)
    return array


def flat(array: Nested) -> tuple[Fraction, ...]:
    return tuple(number for part in array for number in flat(part)) if isinstance(array, tuple) else (array,)


def nested(entries: Sequence[Any], form: Shape) -> Nested:
    if len(form) == 1:
        return tuple(entries)
    size = prod(form[1:])
    return tuple(nested(entries[start : start + size], form[1:]) for start in range(0, len(entries), size))


def places(form: Shape) -> Iterator[tuple[int, ...]]:
    """Each entry's indices, counted from 1, in row-major order."""
    return product(*(range(1, size + 1) for size in form))


def sized(form: Shape) -> str:
    return "×".join(map(str, form))
