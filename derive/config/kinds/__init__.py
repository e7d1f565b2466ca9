"""Each kind of layer is a module with a function `write`, which states its formulas over arrays.

Its shape, its scalar equations, its matrix forms both ways and its code all come from those lines.
`NEEDS` lists the keys that it can't do without. To add a kind: a module here, its keys, and its words.
"""

from collections.abc import Sequence
from dataclasses import replace
from types import ModuleType

from derive.arrays.expression import Function, Named, named
from derive.arrays.nested import Shape
from derive.config.array_formulas import formula_work, work_of
from derive.config.keys import ACTIVATIONS
from derive.config.kinds import (
    attention,
    batchnorm,
    conv,
    dense,
    dropout,
    flatten,
    formulas,
    gru,
    layernorm,
    lstm,
    pool,
    rnn,
)
from derive.config.kinds.stages import Stages, free
from derive.config.model import Config, LayerConfig

KINDS: dict[str, ModuleType] = {
    "dense": dense,
    "conv": conv,
    "maxpool": pool,
    "avgpool": pool,
    "flatten": flatten,
    "rnn": rnn,
    "lstm": lstm,
    "gru": gru,
    "attention": attention,
    "layernorm": layernorm,
    "batchnorm": batchnorm,
    "dropout": dropout,
    "formulas": formulas,
}


def stages_of(
    spec: LayerConfig, earlier: Sequence[Named], samples: int, is_last: bool, unrolled: bool = True
) -> Stages:
    """`earlier` holds the input and each earlier layer's output."""
    stages = Stages(spec, earlier, samples, is_last, unrolled)
    KINDS[spec.type].write(stages)
    return stages


def layers_of(config: Config) -> list[Stages]:
    earlier, layers = [named("x", free(config.shapes[0]))], []
    for spec in config.layers:
        layers.append(stages_of(spec, earlier, len(config.input), is_last=len(earlier) == len(config.layers)))
        earlier.append(layers[-1].outputs)
    return layers


def outline(spec: LayerConfig, number: int, given: Shape, samples: int) -> Stages:
    """Enough to know a layer's shape and its work, before its biases and its skip have been checked."""
    bare = replace(spec, bias=(), recurrent_bias=(), residual=None)
    return stages_of(bare, [named("x", given)] * number, samples, is_last=False, unrolled=False)


def connections(stages: Stages) -> int:
    """About how many products a forward pass takes."""
    once = [one for one in stages.definitions if not isinstance(one.formula, Function)]
    each_step = [one for one in stages.any_step if not isinstance(one.formula, Function)]
    work = work_of(once) + (stages.sums.shape[0] * work_of(each_step) if each_step else 0)
    if stages.spec.activation not in ACTIVATIONS:
        work += stages.sums.size * formula_work(stages.spec.activation)
    return work
