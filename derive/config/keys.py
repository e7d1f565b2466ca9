"""The one definition of the config. The reader and the JSON Schema both come from it."""

from derive.config import limits
from derive.config.fields import (
    DEFINITIONS,
    Choice,
    Flag,
    Number,
    Numbers,
    OrNone,
    Schema,
    Several,
    Text,
    Whole,
)
from derive.config.formulas import ByName, Formula, NameOrFormula, Names
from derive.config.letters import Lengths
from derive.config.model import CHAPTERS, GATES
from derive.config.notes import Notes
from derive.config.sections import Key, Section, Sections, having
from derive.config.symbols import LETTERS, PRESETS, Symbol

LANGUAGES = Several(
    {"zh": ("chinese", "cn", "zh-cn", "zh-hans", "中文"), "en": ("english", "en-us", "en-gb", "英文")}
)
ACTIVATIONS = {
    "identity": ("linear", "none", "null"),
    "relu": (),
    "leaky_relu": ("lrelu",),
    "sigmoid": ("logistic",),
    "tanh": (),
    "softplus": (),
    "silu": ("swish",),
    "gelu": (),
    "softmax": (),
}
LOSSES = {
    "half_squared": ("half_squared_error",),
    "squared": ("squared_error", "sse"),
    "mse": ("mean_squared_error", "mse_loss"),
    "mae": ("mean_absolute_error", "l1", "l1_loss"),
    "bce": ("binary_cross_entropy", "bce_loss"),
    "cross_entropy": ("ce", "categorical_cross_entropy", "cross_entropy_loss"),
    "output": (),
}

_CHAPTERS = dict.fromkeys(CHAPTERS, ())
_POSITIVE = Number("a number above 0", lambda n: n > 0, {"exclusiveMinimum": 0})
_DECAY = Number("at least 0 and below 1", lambda n: 0 <= n < 1, {"minimum": 0, "exclusiveMaximum": 1})

_TYPES = {
    "dense": ("linear", "fc", "fully_connected"),
    "conv": ("conv2d", "convolution"),
    "maxpool": ("max_pool2d", "max_pooling"),
    "avgpool": ("avg_pool2d", "average_pooling"),
    "flatten": (),
    "rnn": ("recurrent",),
    "lstm": (),
    "gru": (),
    "attention": ("self_attention",),
    "layernorm": ("layer_normalization", "layer_normalisation"),
    "batchnorm": ("batch_norm1d", "batch_norm2d", "batch_normalisation"),
    "dropout": (),
    "formulas": ("formula",),
}
_NORMS, _POOLS, _HEAD = ("layernorm", "batchnorm"), ("maxpool", "avgpool"), ("attention",)
_WEIGHTED, _RECURRENT = ("dense", "conv", "rnn", *_NORMS), ("rnn", *GATES)
_NOT_NEGATIVE = Number("0 or more", lambda n: n >= 0, {"minimum": 0})
_ZERO_OR_ONE = Number("0 or 1", lambda n: n in (0, 1), {"minimum": 0, "maximum": 1})

_GATE = Section(
    "a gate",
    {
        "weights": Key(
            Numbers(2), "A row for each unit, and a column for each input.", ("w",), required=True
        ),
        "recurrent": Key(Numbers(2), "The weights on the last state.", ("u",), required=True),
        "bias": Key(OrNone(Numbers(1)), "One for each unit.", ("b",)),
        "recurrent_bias": Key(OrNone(Numbers(1)), "A second bias, added to the last state's products."),
    },
)
_GATES = {
    gate: Key(
        _GATE, "Its weights, recurrent weights and bias.", only=tuple(k for k in GATES if gate in GATES[k])
    )
    for gates in GATES.values()
    for gate in gates
}

LAYER = Section(
    "a layer",
    {
        "type": Key(Choice(_TYPES), "The kind of layer. Default: dense."),
        "weights": Key(
            Numbers(4),
            "A row for each unit; or a kernel; or a normalisation's gains.",
            ("weight", "w", "kernel"),
            only=_WEIGHTED,
        ),
        "units": Key(
            Whole(1, limits.PARAMETERS),
            "Draw weights for this many units.",
            ("neurons",),
            only=("dense", *_RECURRENT),
        ),
        "bias": Key(
            OrNone(Numbers(1)),
            "One for each unit, or a lone number for all.",
            ("biases", "b"),
            only=_WEIGHTED,
        ),
        "shared_bias": Key(
            Flag(), "Whether a lone bias is one parameter. Default: true, unless it is 0.", only=_WEIGHTED
        ),
        "recurrent_bias": Key(
            OrNone(Numbers(1)), "A second bias for each unit, as PyTorch has. Default: none.", only=("rnn",)
        ),
        "train_bias": Key(Flag(), "false keeps the biases fixed.", only=(*_WEIGHTED, *GATES)),
        "stride": Key(Whole(1, limits.WINDOW), "How far the window moves. Default: 1.", only=("conv",)),
        "padding": Key(Whole(0, limits.WINDOW), "Zeros on each side. Default: 0.", only=("conv",)),
        "size": Key(
            Whole(1, limits.WINDOW), "The window's side, and its stride.", ("kernel_size",), only=_POOLS
        ),
        "recurrent": Key(Numbers(2), "The weights on the last state.", ("u",), only=("rnn",)),
        "output": Key(
            Choice({"last": (), "all": ()}), "The states handed on. Default: last.", only=_RECURRENT
        ),
        **_GATES,
        "initial_state": Key(Numbers(1), "The state before the first step. Default: 0.", only=tuple(GATES)),
        "initial_cell": Key(Numbers(1), "The cell before the first step. Default: 0.", only=("lstm",)),
        "reset": Key(
            Choice({"after": (), "before": ()}),
            "Whether the reset gate acts after the recurrent weights, as in PyTorch, or before them.",
            only=("gru",),
        ),
        "rate": Key(_DECAY, "The chance that an entry is dropped.", ("p",), only=("dropout",)),
        "mask": Key(
            Numbers(4, _ZERO_OR_ONE), "1 where an entry is kept. Default: drawn from seed.", only=("dropout",)
        ),
        "query": Key(Numbers(2), "The weights that make the queries.", ("wq",), only=_HEAD),
        "key": Key(Numbers(2), "The weights that make the keys.", ("wk",), only=_HEAD),
        "value": Key(Numbers(2), "The weights that make the values.", ("wv",), only=_HEAD),
        "scale": Key(_POSITIVE, "Multiplies the scores. Default: 1/√d of the keys.", only=_HEAD),
        "causal": Key(Flag(), "true hides later tokens from each token.", only=_HEAD),
        "eps": Key(_NOT_NEGATIVE, "Added to the variance. Default: 1e-5.", ("epsilon",), only=_NORMS),
        "parameters": Key(
            ByName(Numbers(4)), "Your own layer's parameters, each with its numbers.", only=("formulas",)
        ),
        "formulas": Key(
            ByName(Formula()), "Your own layer's formulas in x. It hands on the last.", only=("formulas",)
        ),
        "activation": Key(
            NameOrFormula(ACTIVATIONS, ("z",)), "A name, or a formula in z. Default: identity.", ("act",)
        ),
        "residual": Key(
            OrNone(Whole(0, limits.LAYERS)),
            "Adds this earlier layer's output after the activation. 0 is the input.",
            ("skip",),
        ),
    },
    kind="type",
    usual="dense",
    brief=True,
)

OPTIMIZER = Section(
    "the optimizer",
    {
        "name": Key(
            Choice(
                {"sgd": ("gd", "gradient_descent"), "momentum": (), "nesterov": (), "rmsprop": (), "adam": ()}
            ),
            "sgd, momentum, nesterov, rmsprop or adam.",
            ("type",),
            required=True,
        ),
        "momentum": Key(
            _DECAY, "The share of the velocity that is kept.", only=("sgd", "momentum", "nesterov", "rmsprop")
        ),
        "nesterov": Key(Flag(), "Look ahead along the velocity.", only=("sgd", "momentum", "nesterov")),
        "alpha": Key(_DECAY, "The decay of the mean square. Default: 0.99.", only=("rmsprop",)),
        "betas": Key(Numbers(1, _DECAY), "The decay of both moments. Default: [0.9, 0.999].", only=("adam",)),
        "eps": Key(_POSITIVE, "Added to the root. Default: 1e-8.", ("epsilon",), only=("rmsprop", "adam")),
    },
    kind="name",
    brief=True,
)

NOTATION = Section(
    "the notation",
    {
        "preset": Key(Choice(dict.fromkeys(PRESETS, ())), "A textbook's symbols.", ("name",)),
        "index_base": Key(Whole(0, 1), "The number of the first unit. Default: 1.", ("base",)),
        "symbols": Key(
            Section("the symbols", {role: Key(Symbol(), f"Default: {s}") for role, s in LETTERS.items()}),
            "Your own letters, such as {W: theta, L: E}.",
        ),
    },
    kind="preset",
    brief=True,
)

CONFIG = Section(
    "the config",
    {
        "title": Key(Text(), "The handbook's title, as plain text."),
        "author": Key(Text(), "The name under the title."),
        "language": Key(LANGUAGES, "zh, en, or a list. Default: en.", ("languages", "lang")),
        "input": Key(Numbers(4), "One sample, or a list of samples for a batch.", ("inputs", "x")),
        "target": Key(Numbers(4), "The wanted output for each sample.", ("targets", "y", "label", "labels")),
        "layers": Key(Sections(LAYER, limits.LAYERS), "The layers, from the input on."),
        "variables": Key(ByName(Numbers(4)), "A formula graph's variables: numbers, vectors or matrices."),
        "shapes": Key(
            ByName(Lengths()), "In place of variables, for a derivation with no numbers: {W: [m, n]}."
        ),
        "formulas": Key(ByName(Formula()), "A formula graph's formulas. The last is the objective."),
        "train": Key(Names(), "The variables to update. Default: all."),
        "lr": Key(_POSITIVE, "The learning rate. Default: 0.1.", ("learning_rate", "eta")),
        "loss": Key(
            NameOrFormula(LOSSES, ("yhat", "y")),
            "The loss of one sample: a name, or a formula in yhat and y. Default: half_squared.",
            ("loss_function",),
        ),
        "reduction": Key(Choice({"mean": ("average",), "sum": ()}), "Over a batch's samples. Default: mean."),
        "l2": Key(
            _NOT_NEGATIVE,
            "λ of the penalty (λ/2)Σθ². Default: 0.",
            ("weight_decay", "lambda"),
        ),
        "l2_bias": Key(Flag(), "false leaves biases out of the penalty."),
        "optimizer": Key(OPTIMIZER, "A name, or a mapping with its settings. Default: sgd.", ("optimiser",)),
        "steps": Key(Whole(1, limits.STEPS), "Full-batch updates. Default: 1.", ("epochs", "iterations")),
        "decimals": Key(Whole(1, 12), "Printed places. Default: 3.", ("decimal_places",)),
        "rounding": Key(
            Choice({"exact": (), "stepwise": ()}),
            "stepwise carries each result on as printed. Default: exact.",
        ),
        "detail": Key(
            Choice({"auto": (), "full": ("all",), "symbols": ("symbolic",)}),
            "full works every line of a larger network; symbols leaves out all numbers.",
        ),
        "notation": Key(NOTATION, "A preset's name, or a mapping. Changes no value and no id."),
        "chapters": Key(Several(_CHAPTERS), "The chapters to print. Default: all."),
        "notes": Key(Notes(_CHAPTERS, LANGUAGES), "Your own text, on a chapter or on a quantity's id."),
        "seed": Key(Whole(0, 2**32 - 1), "For layers that give units in place of weights. Default: 0."),
    },
)


def json_schema() -> Schema:
    heading = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "backprop-handbook"}
    return heading | CONFIG.schema() | having("layers", "formulas") | {"definitions": DEFINITIONS}
