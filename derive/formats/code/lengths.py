"""Which lengths of a formula graph are free, so that its code holds at any sizes that fit."""

from collections.abc import Sequence
from itertools import chain, count

from derive.arrays.expression import Definition, Named, named
from derive.arrays.parts import Joined
from derive.arrays.sizes import Size, letter_of, standing_for
from derive.config.array_formulas import BadFormula, definitions_of
from derive.config.kinds.stages import free
from derive.equations.network import Network


def at_any_sizes(network: Network) -> tuple[Sequence[Named], Sequence[Definition]]:
    """The variables and the formulas, with 2 for each length that only happens to be 1.

    A gradient that was derived at such a length would lack the sums and the repeats along it.
    """
    given, definitions = network.given_arrays, network.definitions
    sizes = (standing_for(size) for array in given for size in array.shape)
    grown = {id(size): 2 for size in sizes if isinstance(size, Size) and size == 1}
    if not grown:
        return given, definitions

    def length(size: int) -> int:
        return grown.get(id(standing_for(size)), int(size))

    for part in (part for one in definitions for part in one.formula.walk() if isinstance(part, Joined)):
        grown[id(standing_for(part.shape[-1]))] = sum(length(operand.shape[-1]) for operand in part.operands)
    longer = {a.name: named(a.role, free(tuple(map(length, a.shape))), name=a.name) for a in given}
    try:
        return list(longer.values()), definitions_of(network.config.formulas, longer)
    except BadFormula:  # One length is a sum in two ways, so the 1s have to stay.
        return given, definitions


def lettered(given: Sequence[Named]) -> list[str]:
    """Each shape, as "m n". Lengths that must be equal share a letter, and a 1 must stay 1."""
    taken = {letter_of(size) for array in given for size in array.shape}
    spare = (c for c in chain("mnpqrs", (f"n{number}" for number in count(1))) if c not in taken)
    letters: dict[int, str] = {}

    def letter(size: int) -> str:
        if size == 1 or letter_of(size):
            return letter_of(size) or "1"
        if id(standing_for(size)) not in letters:
            letters[id(standing_for(size))] = next(spare)
        return letters[id(standing_for(size))]

    return [" ".join(map(letter, array.shape)) for array in given]
