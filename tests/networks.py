"""Seeded random configs, as dicts."""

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
