"""A config's dict, trained by PyTorch. It shares no code with the engine."""

from itertools import product

from support import need_module


def by_pytorch(config):
    """Each id that PyTorch can speak for, with its value."""
    torch = need_module("torch")
    F = torch.nn.functional
    named = {}
    for k, layer in enumerate(config["layers"], 1):
        for key, letter in (("weights", "W"), ("bias", "b")):
            if key in layer:
                trained = key != "bias" or layer.get("train_bias", True)
                values = torch.atleast_1d(torch.tensor(layer[key], dtype=torch.float64))
                named[f"{letter}{k}"] = values.requires_grad_(trained)
    trained = {name: tensor for name, tensor in named.items() if tensor.requires_grad}
    inputs = torch.tensor(config["input"], dtype=torch.float64)
    batch = inputs.dim() == 2
    inputs = inputs if batch else inputs[None]
    targets = torch.tensor(config.get("target", [0] * len(inputs)), dtype=torch.float64).reshape(
        len(inputs), -1
    )

    def predict(x):
        outputs = [x]
        for k, layer in enumerate(config["layers"], 1):
            h = outputs[-1] @ named[f"W{k}"].T + named.get(f"b{k}", 0)
            name = layer.get("activation", "identity")
            h = h if name == "identity" else h.softmax(-1) if name == "softmax" else getattr(F, name)(h)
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
    }[config.get("loss", "half_squared")]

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
        (total := objective()).backward()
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


def entries(pattern, tensor):
    places = product(*map(range, tensor.shape))
    return {pattern.format(f"[{','.join(str(i + 1) for i in at)}]"): tensor[at].item() for at in places}
