"""A convolution, as the libraries have it: the kernel is not flipped."""

from derive.arrays.expression import Array
from derive.arrays.grids import Convolved
from derive.arrays.nested import sized
from derive.arrays.reductions import put_back
from derive.config.kinds.stages import LayerMisfit, Stages

NEEDS = ("weights",)


def write(layer: Stages) -> None:
    _check(layer)
    kernel, spec = layer.parameters["W"], layer.spec
    channels, filters = (("c", "oc"), "o") if kernel.rank == 4 else (("", ""), "")
    sums: Array = Convolved((layer.x, kernel), channels, filters, spec.stride, spec.padding)
    if bias := layer.parameters.get("b"):
        sums += put_back(bias, (1, 2)) if bias.size > 1 else bias
    layer.finish(sums)


def _check(layer: Stages) -> None:
    *channels, height, width = layer.parameters["W"].shape
    if len(channels) == 1:
        raise LayerMisfit(
            "weights", "'weights' has three levels. Write a kernel as [h][w] or as [out][in][h][w]."
        )
    wanted = "[C][H][W] with an [out][in][h][w] kernel." if channels else "[H][W] with an [h][w] kernel."
    layer.require((3 if channels else 2,), wanted)
    given, padding = layer.x.shape, layer.spec.padding
    if channels and channels[1] != given[0]:
        cause = f"kernels have {channels[1]} channels, but its input has {given[0]}. Match them."
        raise LayerMisfit("weights", cause)
    if height > given[-2] + 2 * padding or width > given[-1] + 2 * padding:
        cause = f"{height}×{width} kernel is larger than its {sized(given[-2:])} input. Add 'padding'."
        raise LayerMisfit("weights", cause)
