"""Which entries a dropout layer keeps."""

from fractions import Fraction
from math import prod
from random import Random

from derive.arrays.nested import Shape, flat, nested, shape, sized
from derive.config.model import LayerConfig, Matrix
from derive.config.sections import Entries


def masks_for(layer: LayerConfig, entries: Entries, given: Shape, samples: int, draw: Random) -> Matrix:
    """A flat row for each sample."""
    if entries.get("mask") is None:
        numbers = tuple(Fraction(draw.random() >= layer.rate) for _ in range(samples * prod(given)))
    else:
        found, numbers = shape(layer.mask), flat(layer.mask)
        if found == given:
            numbers *= samples
        elif found != (samples, *given):
            cure = f"Give {sized(given)} for all samples, or {sized((samples, *given))} for one each."
            entries.refuse("mask", f"'mask' has the size {sized(found)}. {cure}")
            return ()
    return tuple(nested(numbers, (samples, prod(given))))
