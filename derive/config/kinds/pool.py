"""Max pooling and average pooling."""

from derive.arrays.grids import Pooled
from derive.arrays.nested import sized
from derive.config.kinds.stages import LayerMisfit, Stages

NEEDS = ("size",)


def write(layer: Stages) -> None:
    layer.require((2, 3), "a grid, [H][W] or [C][H][W].")
    size, grid = layer.spec.size, layer.x.shape[-2:]
    if size > min(grid):
        raise LayerMisfit("size", f"'size' is {size}, but its input is only {sized(grid)}. Reduce it.")
    layer.finish(Pooled((layer.x,), size, "max" if layer.spec.type == "maxpool" else "mean"))
