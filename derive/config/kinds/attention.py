"""One head of self-attention."""

from derive.arrays.expression import constant, sqrt
from derive.arrays.parts import Masked
from derive.arrays.products import matmul, transposed, weighted
from derive.arrays.reductions import softmax
from derive.config.kinds.stages import LayerMisfit, Stages

NEEDS = ("query", "key", "value")


def write(layer: Stages) -> None:
    layer.require((2,), "a sequence, with a row for each token.")
    queries = layer.stage("query", weighted(layer.weights("Wq"), layer.x))
    keys = layer.stage("key", weighted(layer.weights("Wk"), layer.x))
    values = layer.stage("value", weighted(layer.weights("Wv"), layer.x))
    if queries.shape != keys.shape:
        cause = f"'query' has {queries.shape[1]} rows and its 'key' has {keys.shape[1]}. Make them equal."
        raise LayerMisfit("key", cause, values.shape)

    given = layer.spec.scale
    scale = layer.stage(
        "scale", constant(given) if given else constant(1) / sqrt(constant(int(keys.shape[1])))
    )
    products = scale * matmul(queries, transposed(keys))
    scores = layer.stage("score", Masked((products,)) if layer.spec.causal else products)
    layer.finish(matmul(layer.stage("attention", softmax(scores)), values))
