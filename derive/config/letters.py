"""`shapes`: arrays whose lengths are letters. Small lengths and seeded numbers stand in for them."""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import chain, count, cycle
from random import Random

from derive.arrays.expression import Definition, Named
from derive.arrays.grids import Convolved, Pooled
from derive.arrays.nested import Nested, Shape, nested, places
from derive.arrays.parts import Flattened, Joined
from derive.arrays.sizes import Size, end_to_end, give_letters
from derive.arrays.squares import LARGEST
from derive.config import limits
from derive.config.document import Node
from derive.config.fields import Field, Schema, Whole, each, scalar
from derive.config.formulas import largest_index
from derive.refusal import quoted

Letters = dict[str, tuple[int | str, ...]]  # each variable's lengths, as they were typed
_LENGTH = r"[A-Za-z][A-Za-z0-9_]{0,9}"
# Hundredths, tried in turn until every formula has a value: ln(p) needs p > 0, and ln(1 − p) p < 1.
RANGES = ((10, 90), (1, 9), (150, 400), (-90, 90), (-90, -10))
DRAWS = 4 * len(RANGES)


class Lengths(Field):
    """[m, n], [3], or [] for a number. A length may be a sum, m+n, to fit what `concat` makes."""

    def read(self, node: Node, key: str) -> tuple[int | str, ...]:
        items = node.items if node.is_list else [node]
        if len(items or ()) > 4:
            raise node.refusal(f"'{key}' has more than 4 axes.")
        return each(items or (), lambda item: self._length(item, key))

    def _length(self, node: Node, key: str) -> int | str:
        text = "".join(scalar(node, key, "its lengths, such as [m, n], or [] for a number").split())
        if re.fullmatch(rf"{_LENGTH}(\+{_LENGTH}){{0,3}}", text):
            return text
        if not text.isdecimal():
            cure = "Give letters or whole numbers, such as [m, n], or [] for a lone number."
            raise node.refusal(f"in '{key}', {quoted(text)} is not a length. {cure}")
        return Whole(1, limits.PARAMETERS).read(node, key)

    def schema(self) -> Schema:
        length = {"type": ["string", "integer", "boolean"]}
        return {"anyOf": [length, {"type": "array", "items": length, "maxItems": 4}]}


def lengths_for(letters: Letters, formulas: Mapping[str, str]) -> dict[str, Shape]:
    """Neighbouring letters get different lengths, so that a wrong transpose can't go unseen."""
    least = max([2, *map(largest_index, formulas.values())]) if letters else 2
    lengths = range(least, least + 3)
    if any(re.search(r"\b(inv|det)\s*\(", text, re.IGNORECASE) for text in formulas.values()):
        lengths = lengths[: max(1, LARGEST + 1 - least)]
    spare, sizes = cycle(lengths), dict[str, int]()

    def size_of(length: int | str) -> int:
        if isinstance(length, int):
            return length
        for letter in length.split("+"):
            if letter not in sizes:
                sizes[letter] = Size(next(spare), letter)
        return end_to_end([sizes[letter] for letter in length.split("+")])

    return {name: tuple(map(size_of, lengths)) for name, lengths in letters.items()}


def name_lengths(given: Sequence[Named], definitions: Sequence[Definition]) -> None:
    """For `detail: symbols`. Where a length follows from others, as in a convolution, all stay numbers."""
    parts = [part for one in definitions for part in (one.name, *one.formula.walk())]
    if any(
        isinstance(part, Convolved | Pooled | Flattened | Joined) or getattr(part, "at", ()) for part in parts
    ):
        return
    taken = {part.name for part in (*given, *parts) if isinstance(part, Named)}
    numbered = (f"n_{number}" for number in count())
    letters = chain("mnpd" if any(one.typed and not one.name.layer for one in definitions) else "", numbered)
    give_letters(
        (array.shape[::-1] if array.layer else array.shape for array in given),
        (c for c in letters if c not in taken),
    )


def seeded(letters: Letters, formulas: Mapping[str, str], draw: int = 0) -> dict[str, Nested]:
    """In later draws a square matrix has a large diagonal, and so a positive determinant."""
    chance, (low, high) = Random(draw).random, RANGES[draw % len(RANGES)]
    variables = {}
    for name, shape in lengths_for(letters, formulas).items():
        numbers = [Fraction(low + int(chance() * (high - low)) or 1, 100) for _ in places(shape)]
        if draw >= len(RANGES) and len(shape) == 2 and shape[0] == shape[1]:
            numbers[:: shape[0] + 1] = [abs(number) + shape[0] for number in numbers[:: shape[0] + 1]]
        variables[name] = nested(numbers, shape) if shape else numbers[0]
    return variables
