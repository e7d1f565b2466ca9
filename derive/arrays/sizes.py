"""The lengths of axes, which may stand for letters, and whether two of them fit."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import zip_longest

from derive.arrays.nested import Shape


class Misfit(Exception):
    """Shapes that do not fit. The message gives them, and the likely cure."""


class Size(int):
    """A length that a derivation in symbols prints as a letter. Lengths that must be equal share theirs."""

    letter: str
    _same: int | None

    def __new__(cls, length: int, letter: str = "") -> Size:
        size = super().__new__(cls, length)
        size.letter, size._same = letter, None
        return size


def standing_for(size: int) -> int:
    """The one that stands for all those which it has had to equal. A plain `int` is fixed."""
    while isinstance(size, Size) and size._same is not None:
        size = size._same
    return size


def letter_of(size: int) -> str:
    size = standing_for(size)
    return size.letter if isinstance(size, Size) else ""


def written(size: int) -> str:
    return letter_of(size) or str(int(size))


def described(shape: Shape) -> str:
    if len(shape) < 2:
        return f"a vector of {written(shape[0])}" if shape else "a number"
    return "×".join(map(written, shape))


def equal(one: int, other: int) -> bool:
    """Two different letters are never equal, whatever lengths stand in for them."""
    return one == other and letter_of(one) == letter_of(other)


def agree(one: int, other: int) -> bool:
    """Whether they are equal. If so, they share a letter from now on."""
    if not equal(one, other):
        return False
    one, other = standing_for(one), standing_for(other)
    if isinstance(other, Size) and other is not one:
        other._same = one
    elif isinstance(one, Size) and other is not one:
        one._same = other
    return True


def end_to_end(sizes: Sequence[int]) -> int:
    if not any(map(letter_of, sizes)):
        return Size(sum(sizes))
    terms = [term for size in sizes for term in written(size).split("+")]
    letters = sorted(term for term in terms if term[0].isalpha())
    number = sum(int(term) for term in terms if term not in letters)
    return Size(sum(sizes), "+".join([*letters, str(number)] if number else letters))


def broadcast(shapes: Iterable[Shape]) -> Shape | None:
    """By NumPy's rule. None if they do not fit."""
    result = []
    for sizes in zip_longest(*(shape[::-1] for shape in shapes)):
        # A fixed 1, as keepdims leaves, fits any length, and so does not tie a free length that is 1.
        present = [size for size in sizes if size is not None and (isinstance(size, Size) or size > 1)]
        longest = max(present, default=1)
        if not all(agree(longest, size) or agree(1, size) for size in present):
            return None
        result.append(longest)
    return tuple(result[::-1])


def give_letters(shapes: Iterable[Shape], letters: Iterable[str]) -> None:
    """A letter for each length that is free to change, while there are letters."""
    spare = iter(letters)
    for size in (standing_for(size) for shape in shapes for size in shape):
        if isinstance(size, Size) and size > 1 and not size.letter:
            size.letter = next(spare, "")
