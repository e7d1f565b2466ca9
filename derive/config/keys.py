"""The one definition of the config. The reader and the JSON Schema both come from it."""

from derive.config import limits
from derive.config.fields import Array, Choice, Flag, Number, OrNone, Schema, Several, Text, Whole
from derive.config.model import CHAPTERS
from derive.config.notes import Notes
from derive.config.sections import Key, Section, Sections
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

_CHAPTERS = {name: (number,) for name, number in CHAPTERS.items()}
_POSITIVE = Number("a number above 0", lambda n: n > 0, {"exclusiveMinimum": 0})
_DECAY = Number("at least 0 and below 1", lambda n: 0 <= n < 1, {"minimum": 0, "exclusiveMaximum": 1})

LAYER = Section(
    "a layer",
    {
        "type": Key(Choice({"dense": ("linear", "fc", "fully_connected")}), "The kind of layer."),
        "weights": Key(Array(2), "One row for each unit, one column for each input.", ("weight", "w")),
        "units": Key(Whole(1, limits.PARAMETERS), "Draw weights for this many units.", ("neurons",)),
        "bias": Key(OrNone(Array(1)), "One for each unit, or a lone number that all share.", ("biases", "b")),
        "train_bias": Key(Flag(), "false keeps the bias fixed."),
        "activation": Key(Choice(ACTIVATIONS), "Applied to the weighted sum. Default: identity.", ("act",)),
        "residual": Key(
            OrNone(Whole(0, limits.LAYERS)),
            "Adds this earlier layer's output after the activation. 0 is the input.",
            ("skip",),
        ),
    },
    kind="type",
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
        "betas": Key(Array(1, _DECAY), "The decay of both moments. Default: [0.9, 0.999].", only=("adam",)),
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
        "input": Key(
            Array(2), "One sample, or a list of samples for a batch.", ("inputs", "x"), required=True
        ),
        "target": Key(Array(2), "The wanted output for each sample.", ("targets", "y", "label", "labels")),
        "layers": Key(Sections(LAYER, limits.LAYERS), "The layers, from the input on.", required=True),
        "lr": Key(_POSITIVE, "The learning rate. Default: 0.1.", ("learning_rate", "eta")),
        "loss": Key(Choice(LOSSES), "The loss of one sample. Default: half_squared.", ("loss_function",)),
        "reduction": Key(Choice({"mean": ("average",), "sum": ()}), "Over a batch's samples. Default: mean."),
        "l2": Key(
            Number("0 or more", lambda n: n >= 0, {"minimum": 0}),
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
        "detail": Key(Choice({"auto": (), "full": ("all",)}), "full works every line of a larger network."),
        "notation": Key(NOTATION, "A preset's name, or a mapping. Changes no value and no id."),
        "chapters": Key(Several(_CHAPTERS), "The chapters to print. Default: all."),
        "notes": Key(Notes(_CHAPTERS, LANGUAGES), "Your own text, on a chapter or on a quantity's id."),
        "seed": Key(Whole(0, 2**32 - 1), "For layers that give units in place of weights. Default: 0."),
    },
)


def json_schema() -> Schema:
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "backprop-handbook",
    } | CONFIG.schema()
