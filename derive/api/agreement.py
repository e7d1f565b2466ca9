"""Runs a PyTorch module beside its derivation. A hook can change what no option of the module shows."""

from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

from derive.api.pytorch import Keys, as_input, refusal
from derive.config.model import PARAMETER_KEYS, Config
from derive.equations.variable import Variable, Vector, share
from derive.values.derivation import Derivation

Tensor = Any  # PyTorch is imported only when it is used.


def check_agreement(module: Any, sample: Any, layers: list[Keys], derivation: Derivation) -> None:
    """Refuses unless both give the same outputs (and so the same loss), gradients and step."""
    import torch

    with torch.inference_mode(False), torch.enable_grad():
        try:
            _Trial(module, as_input(module, sample), layers, derivation).run()
        except RuntimeError as error:
            raise refusal(f"PyTorch can't take a step with this module: {error}") from None


class _Trial:
    """Leaves the module's parameters, and their `.grad`, as they are."""

    def __init__(self, module: Any, inputs: Tensor, layers: list[Keys], derivation: Derivation) -> None:
        import torch

        self._torch, self._module, self._inputs = torch, module, inputs
        self._derivation, self._network = derivation, derivation.network
        self._precision = torch.finfo(inputs.dtype).eps
        self._trained: dict[Tensor, Vector] = {
            keys[PARAMETER_KEYS[role]]: entries
            for keys, layer in zip(layers, self._network.layers, strict=True)
            for role, entries in layer.parameters.items()
            if keys[PARAMETER_KEYS[role]].requires_grad
        }

    def run(self) -> None:
        outputs = self._outputs().flatten()
        predictions = [output for sample in self._network.samples for output in sample.outputs]
        self._compare(predictions, outputs, self._noise(self._inputs))
        upstream = self._upstream()
        gradients = self._gradients(outputs, upstream)
        noise = self._noise(upstream, *gradients) * max(1, self._inputs.abs().max().item())
        for entries, gradient in zip(self._trained.values(), gradients, strict=True):
            self._compare([self._network.gradient(entry) for entry in entries], gradient, noise)
        self._compare_step(gradients, noise)

    def _outputs(self) -> Tensor:
        with ExitStack() as hooks:
            for part in self._module.modules():
                if isinstance(part, self._torch.nn.RNN):  # It returns a pair, which no layer takes.
                    hooks.enter_context(part.register_forward_hook(lambda _, __, pair: pair[0]))
            return self._module(self._inputs.clone())

    def _upstream(self) -> Tensor:
        """The loss's own slope by each output. A module has no loss, so this part is the config's."""
        slopes = []
        for sample in self._network.samples:
            for output in sample.outputs:
                direct = share(output, sample.loss, sample.objective)  # An RNN's output has other paths too.
                slopes.append(direct if direct in self._derivation.unrounded else sample.gradient(output))
        is_mean = self._derivation.config.reduction == "mean"
        return self._tensor(slopes) / (len(self._network.samples) if is_mean else 1)

    def _gradients(self, outputs: Tensor, upstream: Tensor) -> list[Tensor]:
        named = {weight: name for name, weight in self._module.named_parameters() if weight.requires_grad}
        found = self._torch.autograd.grad(outputs, list(named), upstream.to(outputs), materialize_grads=True)
        by_weight = dict(zip(named, found, strict=True))
        for weight, name in named.items():
            if weight not in self._trained and by_weight[weight].any():
                raise refusal(f"PyTorch also trains '{name}', which a config can't say. Remove it.")
        l2, penalised = float(self._derivation.config.l2), set(self._network.penalised)
        return [
            _flat(by_weight[weight]) + (l2 * _flat(weight) if entries[0] in penalised else 0)
            for weight, entries in self._trained.items()
        ]

    def _compare_step(self, gradients: list[Tensor], noise: float) -> None:
        config, copies = self._derivation.config, [_flat(weight).clone() for weight in self._trained]
        for copy, gradient in zip(copies, gradients, strict=True):
            copy.grad = gradient
        _optimizer(self._torch.optim, config, copies).step()
        for entries, copy in zip(self._trained.values(), copies, strict=True):
            after = [entry.after() for entry in entries]
            # Adam and RMSprop divide by the gradient's size, and so make a whole step out of rounding error.
            is_clear = copy.grad.abs() > noise
            found = copy.where(is_clear, self._tensor(after))
            self._compare(after, found, float(config.lr) * (2 * noise + self._precision**0.5))

    def _compare(self, variables: list[Variable], found: Tensor, noise: float) -> None:
        derived, found = self._tensor(variables), _flat(found)
        if len(found) != len(derived):
            raise refusal(f"the module gives {len(found)} outputs, but its layers give {len(derived)}.")
        allowed = self._precision**0.5 * derived.abs().max() + noise
        agrees = ((found - derived).abs() <= allowed).tolist()
        if not all(agrees):
            i = agrees.index(False)
            raise refusal(
                f"PyTorch gives {variables[i].id} = {found[i]:.6g}, but the module's layers give "
                f"{derived[i]:.6g}. A hook may be changing it: remove the module's hooks. If it has none, "
                "rounding is the cause: try module.double(), and move any sum that lies on a kink."
            )

    def _tensor(self, variables: Iterable[Variable]) -> Tensor:
        values = [float(self._derivation.unrounded[variable]) for variable in variables]
        return self._torch.tensor(values, dtype=self._torch.float64, device="cpu")

    def _noise(self, *tensors: Tensor) -> float:
        """The rounding error that may be left where numbers of these sizes cancel."""
        return float(100 * self._precision * max(tensor.abs().max().item() for tensor in tensors))


def _flat(tensor: Tensor) -> Tensor:
    return tensor.detach().cpu().double().flatten()


def _optimizer(optim: Any, config: Config, weights: list[Tensor]) -> Any:
    own, lr = config.optimizer, float(config.lr)
    momentum, eps = float(own.momentum), float(own.eps)
    if own.name == "adam":
        return optim.Adam(weights, lr, betas=tuple(map(float, own.betas)), eps=eps)
    if own.name == "rmsprop":
        return optim.RMSprop(weights, lr, alpha=float(own.alpha), eps=eps, momentum=momentum)
    return optim.SGD(weights, lr, momentum=momentum, nesterov=own.nesterov)
