"""Seeded random configs, as dicts."""

from math import prod
from random import Random

ELEMENTWISE = ["identity", "relu", "leaky_relu", "sigmoid", "tanh", "softplus", "silu", "gelu"]
OPTIMIZERS = [
    {"name": "sgd"},
    {"name": "momentum"},
    {"name": "momentum", "momentum": 0.5, "nesterov": True},
    {"name": "rmsprop", "eps": 0.001},
    {"name": "rmsprop", "alpha": 0.9, "momentum": 0.8, "eps": 0.01},
    {"name": "adam", "betas": [0.8, 0.99], "eps": 0.001},
]


def array(draw, *shape):
    """Odd hundredths and more, so that no sum lands on a kink, where floats and fractions may differ."""
    if not shape:
        return (2 * draw.randint(-500, 499) + 1) / 1000
    return [array(draw, *shape[1:]) for _ in range(shape[0])]


def _layers(draw, widths, activations):
    layers = []
    for number, units in enumerate(widths[1:], 1):
        layer = {"weights": array(draw, units, widths[number - 1]), "activation": draw.choice(activations)}
        if bias := draw.choice([array(draw, units)] * 3 + [array(draw), None]):
            layer |= {"bias": bias, "train_bias": draw.random() < 0.8}
        if (sources := [k for k in range(number) if widths[k] == units]) and draw.random() < 0.5:
            layer["residual"] = draw.choice(sources)
        layers.append(layer)
    return layers


def plain(seed):
    """ReLU or identity, skips, half squared error and one step of gradient descent."""
    draw = Random(seed)
    widths = [draw.randint(1, 3) for _ in range(draw.randint(2, 6))]
    layers = _layers(draw, widths, ["relu", "relu", "identity"])
    return {"input": array(draw, widths[0]), "target": array(draw, widths[-1]), "layers": layers}


def mixed(seed):
    """Anything that a dense network may have."""
    draw = Random(seed)
    loss = draw.choice(["half_squared", "squared", "mse", "mae", "bce", "cross_entropy", "output"])
    widths = [draw.randint(1, 3) for _ in range(draw.randint(2, 4))]
    widths[-1] += loss == "cross_entropy"
    layers = _layers(draw, widths, ELEMENTWISE)
    for layer in layers:
        if len(layer["weights"]) > 1 and draw.random() < 0.1:
            layer["activation"] = "softmax"
    samples = draw.choice([0, 0, 1, 2, 3])
    targets = array(draw, samples or 1, widths[-1])
    if loss in ("bce", "cross_entropy"):
        layers[-1].pop("residual", None)
        layers[-1]["activation"] = "sigmoid" if loss == "bce" else "softmax"
        soft = draw.random() < 0.3
        targets = [[abs(y) if soft else int(y == max(row)) for y in row] for row in targets]
    config = {
        "input": array(draw, samples, widths[0]) if samples else array(draw, widths[0]),
        "layers": layers,
    }
    if loss != "output":
        config["target"] = targets if samples else targets[0]
    return config | training(draw) | {"loss": loss}


def training(draw):
    return {
        "lr": draw.choice([0.01, 0.1, 0.25]),
        "reduction": draw.choice(["mean", "sum"]),
        "l2": draw.choice([0, 0, 0.1]),
        "l2_bias": draw.random() < 0.5,
        "optimizer": draw.choice(OPTIMIZERS),
        "steps": draw.choice([1, 1, 2, 4]),
    }


def styled(config, seed):
    """The same network, printed in some other way."""
    draw = Random(seed)
    notation = {"preset": draw.choice(["default", "nielsen", "ng", "d2l"]), "index_base": draw.randint(0, 1)}
    return config | {
        "decimals": draw.choice([1, 2, 3, 3, 3, 4, 6, 12]),
        "rounding": draw.choice(["exact", "exact", "stepwise"]),
        "notation": notation,
    }


ACTIVATION_FORMULAS = [
    "z^2",
    "z/(1 + abs(z))",
    "max(0.1*z, z)*2",
    "z*tanh(softplus(z))",
    "sin(z) - relu(z)^2",
    "3*z",
]
LOSS_FORMULAS = [
    "(yhat - y)^4/4",
    "ln(1 + (yhat - y)^2)",
    "max(0, 1 - y*yhat)",
    "-y*yhat",
    "sqrt(1 + yhat^2)",
]


def own_formulas(seed):
    draw, config = Random(seed), plain(seed)
    for layer in config["layers"]:
        layer["activation"] = draw.choice(ACTIVATION_FORMULAS)
    config["input"] = draw.choice([config["input"], [config["input"]]])
    return config | training(draw) | {"loss": draw.choice(LOSS_FORMULAS), "lr": 0.001}


def _formula(draw, names, depth):
    if not depth:
        return draw.choice(names)
    a, b = _formula(draw, names, depth - 1), _formula(draw, names, draw.randrange(depth))
    return draw.choice(
        [
            *(
                f"{a} + {b}",
                f"{a} - ({b})",
                f"({a})*({b})",
                f"-({a})/(2 + ({b})^2)",
                f"0.3*({a})**2",
                f"2^-({a})",
            ),
            *(
                f"max({a}, {b} + 0.1)",
                f"min({a}, 0.25)",
                f"abs({a} - 1/7)",
                f"sqrt(1 + ({a})^2)",
                f"cos(pi*({a}))",
            ),
            *(f"log(2 + sin({a}))", f"exp(-({a})^2)", f"(1 + ({a})^2)^({b})", f"relu({a} + 0.1)*({b})"),
            f"{draw.choice(ELEMENTWISE[2:])}({a} + 0.1)",
        ]
    )


def graph(seed):
    draw = Random(seed)
    variables = {name: array(draw) for name in draw.sample(["w", "x", "y", "theta", "w_1", "cost", "t"], 3)}
    formulas = {}
    for name in draw.sample(["L", "f", "q2", "yhat", "F"], draw.randint(1, 4)):
        formulas[name] = _formula(draw, [*variables, *formulas, *formulas], draw.randint(1, 2))
    return {
        "variables": variables,
        "formulas": formulas,
        "train": list(variables)[: draw.randint(1, 3)],
        "lr": 0.01,
    }


def _extras(draw, units):
    bias = draw.choice(
        [{"bias": array(draw, units)}, {"bias": array(draw, units)}, {"bias": array(draw)}, {}]
    )
    return bias | {"activation": draw.choice([*ELEMENTWISE, "identity", "relu", "z^2"])}


def _finished(draw, shapes, layers):
    """With skips where they fit, and perhaps as a batch."""
    for number, layer in enumerate(layers, 1):
        if (sources := [k for k in range(number) if shapes[k] == shapes[number]]) and draw.random() < 0.5:
            layer["residual"] = draw.choice(sources)
    samples = (
        draw.choice([(), (), (2,)]) if layers[0].get("type", "dense") not in ("dense", "layernorm") else (1,)
    )
    data = {"input": array(draw, *samples, *shapes[0]), "target": array(draw, *samples, *shapes[-1])}
    return data | {"layers": layers} | training(draw) | {"lr": 0.01}


def convolutional(seed):
    draw = Random(seed)
    channels = draw.choice([(), (1,), (2,)])
    shapes, layers = [(*channels, draw.randint(3, 5), draw.randint(3, 5))], []
    for kind in ["conv", *draw.sample(["conv", "maxpool", "avgpool"], draw.randint(0, 2))]:
        *channels, height, width = shapes[-1]
        if kind == "conv":
            stride, padding = draw.choice([1, 1, 2]), draw.choice([0, 1])
            kernel = [draw.randint(1, min(3, side + 2 * padding)) for side in (height, width)]
            filters = [draw.randint(1, 2) for _ in channels]
            weights = array(draw, *filters, *channels, *kernel)
            layers.append({"type": kind, "weights": weights, "stride": stride, "padding": padding})
            layers[-1] |= _extras(draw, filters[0] if filters else 1)
            sides = [
                (s + 2 * padding - k) // stride + 1 for s, k in zip((height, width), kernel, strict=True)
            ]
            shapes.append((*filters, *sides))
        else:
            size = min(draw.choice([2, 2, 3]), height, width)
            layers.append({"type": kind, "size": size})
            shapes.append((*channels, height // size, width // size))
    if draw.random() < 0.7:
        layers += [{"type": "flatten"}, {"weights": array(draw, 2, prod(shapes[-1]))} | _extras(draw, 2)]
        shapes += [(prod(shapes[-1]),), (2,)]
    return _finished(draw, shapes, layers)


def sequential(seed):
    """Recurrent, attention, normalisation and dense layers, in any order."""
    draw = Random(seed)
    shapes, layers = [(draw.randint(1, 4), draw.randint(2, 3))], []
    for kind in [
        draw.choice(["rnn", "attention"]),
        *draw.choices(["rnn", "attention", "layernorm", "dense"], k=draw.randint(0, 3)),
    ]:
        *steps, width = shapes[-1]
        kind, units = kind if steps or kind == "layernorm" else "dense", draw.randint(2, 3)
        layer = {"type": kind, "weights": array(draw, units, width)} | _extras(draw, units)
        if kind == "rnn":
            layer |= {"recurrent": array(draw, units, units), "output": draw.choice(["last", "all"])}
            layer |= {"recurrent_bias": array(Random(seed), units)} if seed % 2 else {}
            steps = steps if layer["output"] == "all" else []
        elif kind == "attention":
            size = draw.randint(1, 3)
            layer = {"type": kind, "query": array(draw, size, width), "key": array(draw, size, width)}
            layer |= {"value": array(draw, units, width), "causal": draw.random() < 0.5}
            layer |= draw.choice([{}, {"scale": 0.5}])
        elif kind == "layernorm":
            units = width
            layer = (
                {"type": kind, "eps": 0.01}
                | draw.choice([{}, {"weights": array(draw, width)}])
                | _extras(draw, width)
            )
        if draw.random() < 0.15:
            layer["activation"] = "softmax"
        layers.append(layer)
        shapes.append((*steps, units))
    return _finished(draw, shapes, layers)


def beyond_dense(count):
    return [make(seed) for make in (own_formulas, graph, convolutional, sequential) for seed in range(count)]
