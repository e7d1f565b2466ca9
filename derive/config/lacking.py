"""Names from the field for what is not offered. The nearest known name would be another algorithm."""

_OWN_LAYER = "A layer of `type: formulas` may be able to state it."
_OWN_FORMULA = "It can be written as a formula."
_ONE_HOT = "Give each token as a one-hot row, and use a dense layer with no bias."

# By the key that they are given for, or "" for keys themselves: the names, and what to do in their place.
_LACKING = {
    "type": {
        "embedding": _ONE_HOT,
        "positional positionalencoding rmsnorm groupnorm instancenorm": _OWN_LAYER,
        "multiheadattention conv1d conv3d convtranspose2d": "",
    },
    "name": {"adamw adagrad adadelta adamax nadam radam lbfgs lion": ""},
    "activation": {"elu selu celu prelu relu6 mish softsign hardtanh hardsigmoid hardswish": _OWN_FORMULA},
    "loss": {
        "softmaxcrossentropy": "Write `activation: softmax` and `loss: cross_entropy`.",
        "bcewithlogits bcewithlogitsloss": "Write `activation: sigmoid` and `loss: bce`.",
        "hinge huber huberloss smoothl1 smoothl1loss kldiv kldivloss": _OWN_FORMULA,
    },
    "": {
        "batchsize shuffle": "Every update uses all the samples in 'input'.",
        "vocabulary classes": "Write each token or class as a one-hot list.",
        "orientation": "A row of 'weights' is one unit, so type the transpose.",
        "heads numheads projection bidirectional dilation groups clip init compare upstream threshold": "",
    },
}


def lacking(folded_name: str, key: str = "") -> str | None:
    """What to say, if it is one of them."""
    for names, instead in _LACKING.get(key, {}).items():
        if folded_name in names.split():
            return f"is not something that this version offers. {instead}".strip()
    return None
