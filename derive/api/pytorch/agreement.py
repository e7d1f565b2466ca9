"""Runs a PyTorch module beside its derivation. A hook can change what no option of the module shows."""

from collections.abc import Iterable
from contextlib import ExitStack
from itertools import groupby, islice
from typing import Any

import torch

from derive.api.pytorch.configs import Translation
from derive.api.pytorch.losses import Goal
from derive.api.pytorch.refusals import refusal
from derive.api.pytorch.running import Module, Tensor, first, is_pytorchs, untouched
from derive.config.model import Config
from derive.equations.variable import Variable, share
from derive.values.derivation import Derivation


class Trial:
    """Leaves the module's parameters, and their `.grad`, as they are."""

    def __init__(self, module: Module, goal: Goal, translation: Translation, derivation: Derivation) -> None:
        self._module, self._goal, self._order = module, goal, translation.order
        self._derivation, self._network = derivation, derivation.network
        self._precision = max(torch.finfo(weight.dtype).eps for weight in module.parameters())
        entries = {
            whole.id: iter(list(group))
            for whole, group in groupby(self._network.parameters, lambda one: one.whole)
        }
        self._trained = [
            (part, list(islice(entries[name], part.places.numel()))) for name, part in translation.parts
        ]

    def check(self, inputs: list[Tensor]) -> None:
        """Refuses unless both give the same outputs, loss, gradients and step."""
        try:
            with untouched(self._module), torch.enable_grad():
                self._run(inputs)
        except (RuntimeError, ValueError) as error:
            raise refusal(f"PyTorch can't take a step with this module: {error}") from None

    def _run(self, inputs: list[Tensor]) -> None:
        outputs = self._outputs(inputs)
        if self._order is not None:
            if outputs.numel() != len(self._order):
                raise refusal(
                    f"the module gives {outputs.numel()} outputs, but its layers give {len(self._order)}."
                )
            self._compare(self._predictions(), outputs.flatten()[self._order], self._noise(*inputs))
        if self._goal.criterion:
            result, upstream = self._goal.criterion(outputs, self._goal.target), torch.ones(())
            self._compare([self._network.data_loss], result, self._noise(*inputs, upstream))
        else:
            result, upstream = outputs.flatten()[self._order], self._upstream()
        gradients = self._gradients(result, upstream)
        noise = self._noise(upstream, *gradients) * max(1, *(x.abs().max().item() for x in inputs))
        for (_, entries), gradient in zip(self._trained, gradients, strict=True):
            self._compare([self._network.gradient(entry) for entry in entries], gradient, noise)
        self._compare_step(gradients, noise)

    def _outputs(self, inputs: list[Tensor]) -> Tensor:
        with ExitStack() as hooks:
            for part in filter(is_pytorchs, self._module.modules()):
                hooks.enter_context(part.register_forward_pre_hook(lambda _, x: (*map(first, x[:1]), *x[1:])))
            return first(self._module(*(x.clone() for x in inputs)))

    def _predictions(self) -> list[Variable]:
        if self._derivation.config.formulas:
            return [one.variable for one in self._network.forward if one.variable.name == "yhat"]
        return [output for sample in self._network.samples for output in sample.outputs]

    def _upstream(self) -> Tensor:
        """The loss's own slope by each output. A module has no loss, so this part is the config's."""
        if self._derivation.config.formulas:
            return self._tensor(map(self._network.gradient, self._predictions()))
        slopes = []
        for sample in self._network.samples:
            for output in sample.outputs:
                direct = share(output, sample.loss, sample.objective)  # An RNN's output has other paths too.
                slopes.append(direct if direct in self._derivation.unrounded else sample.gradient(output))
        is_mean = self._derivation.config.reduction == "mean" and self._derivation.config.separates_samples
        return self._tensor(slopes) / (len(self._network.samples) if is_mean else 1)

    def _gradients(self, outputs: Tensor, upstream: Tensor) -> list[Tensor]:
        named = {weight: name for name, weight in self._module.named_parameters() if weight.requires_grad}
        found = torch.autograd.grad(outputs, list(named), upstream.to(outputs), materialize_grads=True)
        by_weight = dict(zip(named, map(_flat, found), strict=True))
        for weight, name in named.items():
            left = by_weight[weight].clone()
            for part, _ in self._trained:
                if part.tensor is weight:
                    left[part.places] = 0
            if left.any():
                raise refusal(f"PyTorch also trains '{name}', which a config can't say. Remove it.")
        l2, penalised = float(self._derivation.config.l2), set(self._network.penalised)
        return [
            by_weight[part.tensor][part.places.flatten()]
            + l2 * (entries[0] in penalised) * _flat(part.values)
            for part, entries in self._trained
        ]

    def _compare_step(self, gradients: list[Tensor], noise: float) -> None:
        config, copies = self._derivation.config, [_flat(part.values) for part, _ in self._trained]
        for copy, gradient in zip(copies, gradients, strict=True):
            copy.grad = gradient
        _optimizer(config, copies).step()
        for (_, entries), copy in zip(self._trained, copies, strict=True):
            after = [entry.after() for entry in entries]
            # Adam and RMSprop divide by the gradient's size, and so make a whole step out of rounding error.
            is_clear = copy.grad.abs() > noise
            found = copy.where(is_clear, self._tensor(after))
            self._compare(after, found, float(config.lr) * (2 * noise + self._precision**0.5))

    def _compare(self, variables: list[Variable], found: Tensor, noise: float) -> None:
        derived, found = self._tensor(variables), _flat(found)
        allowed = self._precision**0.5 * derived.abs().max() + noise
        agrees = ((found - derived).abs() <= allowed).tolist()
        if not all(agrees):
            i = agrees.index(False)
            raise refusal(
                f"PyTorch gives {variables[i].id} = {found[i]:.6g}, but the module's layers give "
                f"{derived[i]:.6g}. A hook or a no_grad may be changing it: remove them. If it has none, "
                "rounding is the cause: try module.double(), and move any sum that lies on a kink."
            )

    def _tensor(self, variables: Iterable[Variable]) -> Tensor:
        values = [float(self._derivation.unrounded[variable]) for variable in variables]
        return torch.tensor(values, dtype=torch.float64, device="cpu")

    def _noise(self, *tensors: Tensor) -> float:
        """The rounding error that may be left where numbers of these sizes cancel."""
        return float(100 * self._precision * max(tensor.abs().max().item() for tensor in tensors))


def _flat(tensor: Tensor) -> Tensor:
    return tensor.detach().cpu().double().flatten()


def _optimizer(config: Config, weights: list[Tensor]) -> Any:
    own, lr = config.optimizer, float(config.lr)
    momentum, eps = float(own.momentum), float(own.eps)
    if own.name == "adam":
        return torch.optim.Adam(weights, lr, betas=tuple(map(float, own.betas)), eps=eps)
    if own.name == "rmsprop":
        return torch.optim.RMSprop(weights, lr, alpha=float(own.alpha), eps=eps, momentum=momentum)
    return torch.optim.SGD(weights, lr, momentum=momentum, nesterov=own.nesterov)
