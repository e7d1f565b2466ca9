"""A config's dict, trained by PyTorch. It shares no code with the engine."""

from itertools import product

from support import need_module

LETTERS = {"weights": "W", "recurrent": "U", "query": "Wq", "key": "Wk", "value": "Wv", "bias": "b"}
LETTERS["recurrent_bias"] = "bh"


def by_pytorch(config):
    """Each id that PyTorch can speak for, with its value."""
    torch = need_module("torch")
    F = torch.nn.functional
    if "formulas" in config:
        return _graph(torch, config)
    named = {}
    for k, layer in enumerate(config["layers"], 1):
        for key, letter in LETTERS.items():
            if key in layer:
                trained = not key.endswith("bias") or layer.get("train_bias", True)
                values = torch.atleast_1d(torch.tensor(layer[key], dtype=torch.float64))
                named[f"{letter}{k}"] = values.requires_grad_(trained)
    trained = {name: tensor for name, tensor in named.items() if tensor.requires_grad}
    inputs, first = torch.tensor(config["input"], dtype=torch.float64), config["layers"][0]
    kind = first.get("type", "dense")
    batch = inputs.dim() > (
        1 if kind in ("dense", "layernorm") else 3 if kind == "conv" and named["W1"].dim() == 4 else 2
    )
    inputs = inputs if batch else inputs[None]
    targets = torch.tensor(config.get("target", [0] * len(inputs)), dtype=torch.float64).reshape(
        len(inputs), -1
    )

    def predict(x):
        outputs = [x]
        for k, layer in enumerate(config["layers"], 1):
            own = {key: named[f"{letter}{k}"] for key, letter in LETTERS.items() if key in layer}
            h = _layer(torch, layer | own, outputs[-1])
            outputs.append(h + outputs[layer["residual"]] if "residual" in layer else h)
        return outputs[-1]

    loss = {
        "half_squared": lambda yhat, y: F.mse_loss(yhat, y, reduction="sum") / 2,
        "squared": lambda yhat, y: F.mse_loss(yhat, y, reduction="sum"),
        "mse": F.mse_loss,
        "mae": F.l1_loss,
        "bce": lambda yhat, y: F.binary_cross_entropy(yhat, y, reduction="sum"),
        "cross_entropy": lambda yhat, y: -(y * yhat.log()).sum(),
        "output": lambda yhat, _: yhat.sum(),
    }.get(
        config.get("loss", "half_squared"),
        lambda yhat, y: _formula(torch, config["loss"], yhat=yhat, y=y).sum(),
    )

    def objective():
        losses = torch.stack([loss(predict(x).flatten(), y) for x, y in zip(inputs, targets, strict=True)])
        counted = [t for name, t in trained.items() if config.get("l2_bias", True) or name[0] != "b"]
        penalty = config.get("l2", 0) / 2 * sum((tensor**2).sum() for tensor in counted)
        return getattr(losses, config.get("reduction", "mean"))() + penalty

    options = dict(config.get("optimizer", {"name": "sgd"}))
    name = options.pop("name")
    kind = {"rmsprop": torch.optim.RMSprop, "adam": torch.optim.Adam}.get(name, torch.optim.SGD)
    options = ({"momentum": 0.9} if name == "momentum" else {}) | options
    optimizer = kind(trained.values(), lr=config.get("lr", 0.1), **options)

    found, steps = {}, config.get("steps", 1)
    for step in range(steps + 1):
        at = f"@{step}" if step else ""
        optimizer.zero_grad()
        total = objective() + 0 * sum(tensor.sum() for tensor in trained.values())  # Some may be unused.
        total.backward()
        found[f"L{at}"] = total.item()
        if step in (0, 1, steps):
            for n, x in enumerate(inputs, 1):
                found |= entries("yhat{}" + f"#{n}" * batch + at, predict(x))
            for name, tensor in named.items():
                found |= entries(name + "{}" + at, tensor) if name in trained or step in (0, steps) else {}
        for name, tensor in trained.items() if not step else ():
            found |= entries(f"dL/d{name}{{}}", tensor.grad)
        optimizer.step()
    return found


def _formula(torch, text, **names):
    def tensors(function):
        return lambda *args: function(*(torch.as_tensor(a, dtype=torch.float64) for a in args))

    known = {
        name: getattr(torch, name) for name in ("exp", "log", "sqrt", "sin", "cos", "abs", "tanh", "sigmoid")
    }
    known |= {
        name: getattr(torch.nn.functional, name)
        for name in ("relu", "leaky_relu", "softplus", "silu", "gelu")
    }
    known |= {"ln": torch.log, "max": torch.maximum, "min": torch.minimum}
    return eval(
        text.replace("^", "**"), {name: tensors(f) for name, f in known.items()} | {"pi": torch.pi}, names
    )


def _activated(torch, name, z):
    if name in ("identity", "softmax"):
        return z if name == "identity" else z.softmax(-1)
    return _formula(torch, name + "(z)" * name.isidentifier(), z=z)


def _layer(torch, layer, x):
    F, kind = torch.nn.functional, layer.get("type", "dense")
    W, b = layer.get("weights"), layer.get("bias", torch.zeros(1))
    if kind == "rnn":
        states, b = [torch.zeros(len(W), dtype=torch.float64)], b + layer.get("recurrent_bias", 0)
        for row in x:
            states.append(
                _activated(
                    torch, layer.get("activation", "tanh"), W @ row + layer["recurrent"] @ states[-1] + b
                )
            )
        return torch.stack(states[1:]) if layer.get("output") == "all" else states[-1]
    if kind == "conv":
        options = {key: layer[key] for key in ("stride", "padding") if key in layer}
        z = (
            F.conv2d(x, W, **options) + b[:, None, None]
            if W.dim() == 4
            else F.conv2d(x[None], W[None, None], **options)[0] + b
        )
    elif kind in ("maxpool", "avgpool"):
        z = (F.max_pool2d if kind == "maxpool" else F.avg_pool2d)(x[None], layer["size"])[0]
    elif kind == "attention":
        parts = (x[None] @ layer[key].T for key in ("query", "key", "value"))
        z = F.scaled_dot_product_attention(
            *parts, is_causal=layer.get("causal", False), scale=layer.get("scale")
        )[0]
    elif kind == "layernorm":
        z = F.layer_norm(x, x.shape[-1:], W, eps=layer.get("eps", 1e-5)) + b
    else:
        z = x.flatten() if kind == "flatten" else x @ W.T + b
    return _activated(torch, layer.get("activation", "identity"), z)


def _graph(torch, config):
    named = {
        n: torch.tensor(v, dtype=torch.float64, requires_grad=True) for n, v in config["variables"].items()
    }
    for name, text in config["formulas"].items():
        named[name] = _formula(torch, text, **named) + 0
    *others, objective = named
    gradients = torch.autograd.grad(named[objective], [named[n] for n in others], materialize_grads=True)
    found = {name: tensor.item() for name, tensor in named.items()}
    found |= {f"d{objective}/d{name}": g.item() for name, g in zip(others, gradients, strict=True)}
    rate = config.get("lr", 0.1)
    return found | {f"{n}@1": found[n] - rate * found[f"d{objective}/d{n}"] for n in config["train"]}


def entries(pattern, tensor):
    places = product(*map(range, tensor.shape))
    return {pattern.format(f"[{','.join(str(i + 1) for i in at)}]"): tensor[at].item() for at in places}
