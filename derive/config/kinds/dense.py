"""A dense layer, on a vector or on each row of a sequence."""

from derive.arrays.products import weighted
from derive.config.kinds.stages import Stages

NEEDS = ("weights",)


def write(layer: Stages) -> None:
    layer.require((1, 2), "a vector or a sequence. Put `- type: flatten` before it.")
    layer.finish(layer.biased(weighted(layer.weights("W"), layer.x)))
