"""Products and transposes: each is a sum over the axes that its result lacks, as in Einstein's notation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from math import prod

from derive.arrays.expression import Algebra, Array, Entries, offsets, strides, sum_of
from derive.arrays.nested import Shape
from derive.arrays.sizes import Misfit, agree, described, equal

_LEADING = "abcdef"


@dataclass(frozen=True)
class Contraction(Array):
    axes: tuple[str, ...]  # a letter for each axis of each operand
    result: str

    @cached_property
    def lengths(self) -> dict[str, int]:
        lengths: dict[str, int] = {}
        for letters, operand in zip(self.axes, self.operands, strict=True):
            for letter, size in zip(letters, operand.shape, strict=False):
                if not agree(lengths.setdefault(letter, size), size):
                    raise Misfit(" and ".join(described(one.shape) for one in self.operands) + " do not fit.")
        return lengths

    @property
    def summed(self) -> str:
        return "".join(letter for letter in self.lengths if letter not in self.result)

    def _offsets(self, letters: str) -> list[list[int]]:
        """For each operand, where its entries lie as `letters` run through their values."""
        found = []
        for axes, operand in zip(self.axes, self.operands, strict=True):
            steps = dict(zip(axes, strides(operand.shape), strict=False))
            found.append(offsets([self.lengths[c] for c in letters], [steps.get(c, 0) for c in letters]))
        return found


class Product(Contraction):
    """Of two arrays. With one, it is a transpose."""

    def _shape(self) -> Shape:
        lengths = self.lengths
        return tuple(lengths[letter] for letter in self.result)

    @property
    def fan_in(self) -> int:
        return prod(self.lengths[letter] for letter in self.summed) if len(self.operands) > 1 else 0

    def _entries(self, algebra: Algebra, *operands: Entries) -> Entries:
        starts = self._offsets(self.result)
        if len(operands) == 1:
            return [operands[0][start] for start in starts[0]]
        (left, right), steps = operands, list(zip(*self._offsets(self.summed), strict=True))
        entries = []
        for i, j in zip(*starts, strict=True):
            pairs = [(left[i + down], right[j + across]) for down, across in steps]
            products = [
                algebra.call("multiply", pair)
                for pair in pairs
                if pair[0] is not None and pair[1] is not None
            ]
            entries.append(sum_of(algebra, products))
        return entries


def contracted(operands: tuple[Array, ...], axes: tuple[str, ...], result: str) -> Array:
    """A `Product`, with its operands' transposes taken into it."""
    pairs = []
    for operand, letters in zip(operands, axes, strict=True):
        while isinstance(operand, Product) and len(operand.operands) == 1:
            letters = "".join(letters[operand.result.index(letter)] for letter in operand.axes[0])
            operand = operand.operands[0]
        pairs.append((operand, letters))
    inner, letters_of_each = zip(*pairs, strict=True)
    return inner[0] if letters_of_each == (result,) else Product(inner, letters_of_each, result)


def as_matrices(axes: Sequence[str], result: str) -> list[tuple[int, bool]] | None:
    """In matrix notation, if it has one: the operands in order, and whether each is transposed."""
    summed = "".join(sorted(set("".join(axes)) - set(result)))
    if len(result) > 2 or len(summed) > 1:
        return None
    wanted = [result] if len(axes) == 1 else [result[:1] + summed, summed + result[1:]]
    for order in permutations(range(len(axes))):
        if all(
            sorted(axes[position]) == sorted(letters) for position, letters in zip(order, wanted, strict=True)
        ):
            # A vector is a column, so it is transposed where its one axis has to run across.
            rows = [result[:1], summed][: len(axes)]
            return [(position, axes[position][:1] != row) for position, row in zip(order, rows, strict=True)]
    return None


def transposed(array: Array) -> Array:
    letters = _LEADING[: array.rank]
    return contracted((array,), (letters,), letters[::-1])


def matmul(left: Array, right: Array) -> Array:
    """NumPy's @: any axes before the last two are a stack of matrices."""
    both = f"the left of @ is {described(left.shape)} and the right is {described(right.shape)}"
    if not (left.rank and right.rank):
        raise Misfit(f"{both}. To scale by a number, write * in place of @.")
    inner = right.shape[-2:][0]
    if not equal(left.shape[-1], inner):
        raise Misfit(f"{both}, so the inner lengths differ. {_cure(left.shape, right.shape)}")
    stack = _LEADING[: max(left.rank, right.rank, 2) - 2]
    first = (stack + "ij")[-left.rank :]
    second = (stack + "jk")[-right.rank :] if right.rank > 1 else "j"
    return contracted((left, right), (first, second), stack + "i" * (left.rank > 1) + "k" * (right.rank > 1))


def _cure(left: Shape, right: Shape) -> str:
    if len(left) == 2 and equal(left[0], right[-2:][0]):
        return "The left one transposed, with .T, would fit."
    if len(right) == 2 and equal(left[-1], right[1]):
        return "The right one transposed, with .T, would fit."
    if equal(right[-1], left[-2:][0]):
        return "They would fit in the other order."
    if len(left) == len(right) == 1:
        return "For a matrix of all their products, write outer(a, b)."
    return "The left needs as many columns as the right has rows."


def outer(left: Array, right: Array) -> Array:
    if left.rank != 1 or right.rank != 1:
        found = f"{described(left.shape)} and {described(right.shape)}"
        raise Misfit(f"outer takes two vectors, not {found}. For matrices, write A @ B.T.")
    return Product((left, right), ("i", "j"), "ij")


def weighted(weights: Array, inputs: Array) -> Array:
    """Each unit's weighted sum of a vector, or of each row of a sequence: W x, or X Wᵀ."""
    rows = "t" * (inputs.rank - 1)
    return Product((weights, inputs), ("ij", rows + "j"), rows + "i")
