"""Batch normalisation in training mode: each feature over the batch, and a channel over its grid too."""

from derive.arrays.expression import Array, constant, sqrt
from derive.arrays.nested import sized
from derive.arrays.reductions import put_back, reduced
from derive.arrays.samples import over_samples
from derive.config.kinds.stages import LayerMisfit, Stages

NEEDS = ()


def write(layer: Stages) -> None:
    x, gains, bias = layer.x, layer.parameters.get("W"), layer.parameters.get("b")
    grid = tuple(range(x.rank)[-2:]) if x.rank > 1 else ()
    features = 1 if x.rank == 2 else x.shape[0]
    if gains and gains.shape != (features,):
        raise LayerMisfit(
            "weights", f"'weights' is {sized(gains.shape)}. Give a flat list of {features}.", x.shape
        )
    if layer.samples * x.size == features:
        cause = "batchnorm would turn each feature's one value into 0. Give 'input' several samples."
        raise LayerMisfit("type", cause, x.shape)

    def mean_of(array: Array) -> Array:
        return over_samples("mean", reduced("mean", array, grid), layer.samples)

    def for_each_entry(of_features: Array) -> Array:
        return put_back(of_features, (1, 2)) if x.rank == 3 and of_features.size == features else of_features

    eps = layer.stage("epsilon", constant(layer.spec.eps))
    centred = layer.stage("centred", x - for_each_entry(layer.stage("batch_mean", mean_of(x))))
    variances = layer.stage("batch_variance", mean_of(centred**2))
    sums = centred / sqrt(for_each_entry(variances) + eps)
    if layer.parameters:
        sums = layer.stage("normal", sums)
    if gains:
        sums = for_each_entry(gains) * sums
    layer.finish(sums + for_each_entry(bias) if bias else sums)
