"""Dropout in training mode. What is kept is scaled up, so that nothing changes at test time."""

from derive.arrays.expression import constant
from derive.config.kinds.stages import Stages

NEEDS = ("rate",)


def write(layer: Stages) -> None:
    mask = layer.given("mask", layer.x.shape, layer.spec.mask)
    rate = layer.stage("rate", constant(layer.spec.rate))
    layer.finish(mask * layer.x / (constant(1) - rate))
