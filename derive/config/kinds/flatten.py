"""Flattening, row by row."""

from derive.arrays.parts import Flattened
from derive.config.kinds.stages import Stages

NEEDS = ()


def write(layer: Stages) -> None:
    layer.finish(Flattened((layer.x,)))
