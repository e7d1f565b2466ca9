"""Layer normalisation, of a vector or of each row."""

from derive.arrays.expression import Array, constant, sqrt
from derive.arrays.nested import sized
from derive.arrays.reductions import mean, put_back
from derive.config.kinds.stages import LayerMisfit, Stages

NEEDS = ()


def write(layer: Stages) -> None:
    layer.require((1, 2), "a vector or a sequence. Put `- type: flatten` before it.")
    x, gains = layer.x, layer.parameters.get("W")
    if gains and gains.shape != x.shape[-1:]:
        raise LayerMisfit(
            "weights", f"'weights' is {sized(gains.shape)}. Give a flat list of {x.shape[-1]}.", x.shape
        )

    def for_each_entry(of_rows: Array) -> Array:
        return put_back(of_rows, (x.rank - 1,))

    eps = layer.stage("epsilon", constant(layer.spec.eps))
    means = layer.stage("mean", mean(x, -1))
    centred = layer.stage("centred", x - for_each_entry(means))
    variances = layer.stage("variance", mean(centred**2, -1))
    normal = centred / sqrt(for_each_entry(variances) + eps)
    if layer.parameters:
        normal = layer.stage("normal", normal)
    layer.finish(layer.biased(gains * normal if gains else normal))
