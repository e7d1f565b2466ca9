"""What PyTorch finds inside a network, to check remarks by. It shares no code with the engine."""

from copy import deepcopy
from functools import cached_property
from types import SimpleNamespace

from oracle import LETTERS, _activated, _formula, _layer, by_pytorch
from support import need_module

NUDGE = 1e-6


class Witness:
    def __init__(self, config):
        self.config, self.found = config, by_pytorch(config)
        self.layers = config.get("layers", [])
        self.objective = list(config.get("formulas", ["L"]))[-1]
        self.is_batch = any("#" in name for name in self.found)
        self.loss = self.found[self.objective]
        start = f"d{self.objective}/d"
        slopes = {name.removeprefix(start): g for name, g in self.found.items() if name.startswith(start)}
        self.gradients = {name: slopes[name] for name in config.get("train", slopes)}

    def but(self, **changes):
        return Witness(self.config | changes)

    @cached_property
    def loss_after(self):
        return self.found["L@1"] if self.layers else self.updated.loss

    @cached_property
    def updated(self):
        return self.moved({name: self.found[f"{name}@1"] - self.found[name] for name in self.gradients})

    def moved(self, changes):
        """With some parameters, named by their ids, changed by so much."""
        config = deepcopy(self.config)
        for name, change in changes.items():
            holder, key = config.get("variables"), name
            if self.layers:
                stem, indices = name.removesuffix("]").split("[")
                holder = config["layers"][int(stem[-1]) - 1]
                key = next(key for key, letter in LETTERS.items() if letter == stem[:-1])
                for index in indices.split(",") if isinstance(holder[key], list) else ():
                    holder, key = holder[key], int(index) - 1
            holder[key] += change
        return Witness(config)

    def sides(self, name):
        """The objective's slopes to the left and right of a parameter, from the forward pass alone."""
        return [(self.moved({name: nudge}).loss - self.loss) / nudge for nudge in (-NUDGE, NUDGE)]

    def is_on_kink(self, name):
        return any(abs(side - self.gradients[name]) > 1e-3 for side in self.sides(name))

    def _row(self, key, sample):
        rows = self.config.get(key, [0])
        torch = need_module("torch")
        return torch.tensor(
            rows[sample - 1] if self.is_batch and key in self.config else rows, dtype=torch.float64
        )

    def loss_of(self, yhat, sample=1):
        """One sample's own loss, for any prediction."""
        yhat, y = yhat.flatten(), self._row("target", sample).flatten()
        name = self.config.get("loss", "half_squared")
        term = {
            "half_squared": "(yhat - y)^2/2",
            "squared": "(yhat - y)^2",
            "mse": f"(yhat - y)^2/{len(y)}",
            "mae": f"abs(yhat - y)/{len(y)}",
            "bce": "-y*ln(yhat) - (1 - y)*ln(1 - yhat)",
            "cross_entropy": "-y*ln(yhat)",
            "output": "yhat",
        }.get(name, name)
        return _formula(need_module("torch"), term, yhat=yhat, y=y).sum()

    def trace(self, sample=1, last_step_only=0):
        """Each layer's input x, sums z, activations a and output h, with the gradients of a sample's loss.

        In layer `last_step_only`, only the last state is handed a gradient by what follows.
        """
        torch = need_module("torch")
        stages = [SimpleNamespace(h=self._row("input", sample).requires_grad_())]
        for number, layer in enumerate(self.layers, 1):
            own = {key: torch.tensor(layer[key], dtype=torch.float64) for key in LETTERS if key in layer}
            own = {key: torch.atleast_1d(tensor) for key, tensor in own.items()}
            x = stages[-1].h.clone()  # Its gradient is what this layer alone passes back.
            if layer.get("type") == "rnn":
                z, states = _recurrence(torch, layer | own, x)
                earlier = [state.detach() if number == last_step_only else state for state in states[:-1]]
                a = torch.stack([*earlier, states[-1]]) if layer.get("output") == "all" else states[-1]
            else:
                z = [_layer(torch, layer | own | {"activation": "identity"}, x)]
                a = _activated(torch, layer.get("activation", "identity"), z[0]).clone()
            h = a + stages[layer["residual"]].h if "residual" in layer else a
            for tensor in (x, *z, a, h):
                tensor.retain_grad()
            stages.append(SimpleNamespace(x=x, steps=z, a=a, h=h, spec=layer))
        self.loss_of(stages[-1].h, sample).backward()
        for stage in stages[1:]:
            stage.z = torch.cat([z.detach().flatten() for z in stage.steps])
            stage.deltas = [z.grad if z.grad is not None else 0 * z for z in stage.steps]
            stage.delta = torch.cat([delta.flatten() for delta in stage.deltas])
        stages[-1].target = self._row("target", sample)
        return stages


def _recurrence(torch, layer, x):
    sums, states = [], [torch.zeros(len(layer["weights"]), dtype=torch.float64)]
    for row in x:
        bias = layer.get("bias", 0) + layer.get("recurrent_bias", 0)
        sums.append(layer["weights"] @ row + layer["recurrent"] @ states[-1] + bias)
        states.append(_activated(torch, layer.get("activation", "tanh"), sums[-1]))
    return sums, states[1:]
