"""PyTorch's losses and class indices, as a config's `loss`, `reduction` and `target`."""

import re
from fractions import Fraction
from typing import Any, NamedTuple

import torch
from torch import nn

from derive.api.pytorch.layout import Layout, Value
from derive.api.pytorch.operations import Operations
from derive.api.pytorch.refusals import Unsupported, refusal, require
from derive.api.pytorch.running import Module, Tensor, as_tensor, numbers
from derive.api.pytorch.terms import LOG, SIGMOID, SOFTMAX
from derive.arrays.nested import sized
from derive.config.fields import lookup
from derive.config.keys import LOSSES
from derive.refusal import Refusal

_FUNCTIONS = {
    "mse_loss": nn.MSELoss,
    "l1_loss": nn.L1Loss,
    "huber_loss": nn.HuberLoss,
    "smooth_l1_loss": nn.SmoothL1Loss,
    "binary_cross_entropy": nn.BCELoss,
    "binary_cross_entropy_with_logits": nn.BCEWithLogitsLoss,
    "cross_entropy": nn.CrossEntropyLoss,
    "nll_loss": nn.NLLLoss,
}
_OVER_CLASSES = (nn.CrossEntropyLoss, nn.NLLLoss)
# One output's part of each named loss, and the two that take the mean of those parts.
_TERMS = {
    "half_squared": "(yhat - y)^2 / 2",
    "squared": "(yhat - y)^2",
    "mse": "(yhat - y)^2",
    "mae": "abs(yhat - y)",
    "bce": "-(y * ln(yhat) + (1 - y) * ln(1 - yhat))",
    "cross_entropy": "-y * ln(yhat)",
    "output": "yhat",
}
_MEANS = {"squared": "mse", "abs(yhat - y)": "mae"}
_NEEDS = {"bce": SIGMOID, "cross_entropy": SOFTMAX}


def criterion_of(loss: object) -> Module | None:
    """PyTorch's loss module, or None if the loss is the config's own."""
    if not callable(loss):
        return None
    name = getattr(loss, "__name__", type(loss).__name__)
    if name in _FUNCTIONS and loss is getattr(nn.functional, name):
        return _FUNCTIONS[name]()
    if loss in _FUNCTIONS.values():
        raise refusal(f"'loss' is the class {name}. Give one of them: nn.{name}().")
    if type(loss) not in _FUNCTIONS.values():
        known = ", ".join(kind.__name__ for kind in _FUNCTIONS.values())
        raise refusal(f"the loss {name} is not supported. Give a formula in yhat and y, or one of: {known}.")
    try:
        for option in ("weight", "pos_weight"):
            require(option, numbers(getattr(loss, option, None)), getattr(loss, option, None) is None)
        reduction = vars(loss)["reduction"]
        require("reduction", reduction, reduction in ("mean", "sum"))
    except Unsupported as cause:
        raise refusal(f"the loss {name} {cause}.") from None
    return loss


class Goal:
    """A loss and its target. `loss` is PyTorch's module, or the config's key."""

    def __init__(self, module: Module, shape: tuple[int, ...], target: Any, loss: Any) -> None:
        self.criterion, self._loss, self._typed = criterion_of(loss), loss, target
        self._over_classes = isinstance(self.criterion, _OVER_CLASSES)
        self.target: Tensor = None  # as PyTorch's loss takes it
        self._wanted: Tensor = None  # with a number for each output
        if target is None:
            if self.criterion:
                raise refusal(f"the loss {type(self.criterion).__name__} needs a target. Give one.")
            return
        try:
            self.target = given = as_tensor(module, target, "target")
        except Refusal:
            if self.criterion:
                raise
            return  # The config reads more than PyTorch does, such as "1/3".
        self._class_axis = min(1, len(shape) - 1) if self.criterion else len(shape) - 1
        takes_classes = self._over_classes or lookup(str(loss), LOSSES) == "cross_entropy"
        if (
            takes_classes
            and shape
            and shape[self._class_axis] > 1
            and given.numel() < torch.Size(shape).numel()
        ):
            self._read_classes(given, shape)
        elif _sides(given.shape) == _sides(shape):
            if self.criterion and torch.is_tensor(target) and target.dim() and given.shape != shape:
                raise refusal(_misfit(given, shape) + " PyTorch would broadcast them. Reshape the target.")
            self.target = self._wanted = given.reshape(shape)
        elif self.criterion:
            raise refusal(_misfit(given, shape) + " Give one number for each output.")

    def _read_classes(self, given: Tensor, shape: tuple[int, ...]) -> None:
        rows = list(shape)
        classes = rows.pop(self._class_axis)
        if _sides(given.shape) != _sides(rows):
            raise refusal(_misfit(given, shape) + " Give one class for each row of scores.")
        for index in given.flatten().tolist():
            if index not in range(classes) or index == getattr(self.criterion, "ignore_index", None):
                cure = f"Give whole numbers from 0 to {classes - 1}; none can be left out by ignore_index."
                raise refusal(f"the target has the class {index:g}. {cure}")
        self.target = given.long().reshape(rows)
        self._wanted = nn.functional.one_hot(self.target, classes).movedim(-1, self._class_axis)

    def applied(self, output: Value, layout: Layout) -> "Ending":
        """A loss on raw scores begins with a sigmoid or a softmax, which becomes the last activation."""
        operations, criterion = Operations(layout, "the loss"), self.criterion
        wanted, given, count = self._wanted, output, output.places.numel()
        if self._over_classes:
            count //= output.places.shape[self._class_axis]
            output = output.moved(lambda places: places.movedim(self._class_axis, -1))
            wanted = self._wanted.movedim(self._class_axis, -1)
        if isinstance(criterion, nn.CrossEntropyLoss):
            output = operations.softmax(output, -1)
        elif isinstance(criterion, nn.BCEWithLogitsLoss):
            output = operations.entrywise(SIGMOID, output)
        loss = self._summed_loss()
        if isinstance(criterion, nn.NLLLoss) and output.term.formula == LOG:
            output, loss = Value(output.term.operands[0], output.places), "cross_entropy"
        is_modules = output.term is given.term and not self._over_classes
        if not output.is_whole:
            output = Value.of(layout.settled(output), output.places.shape)
        order = output.places.flatten().argsort()
        shape = (output.term.samples, *output.term.shape)
        target = self._typed if wanted is None else wanted.cpu().flatten()[order].reshape(shape)
        if wanted is not None and not criterion and not torch.is_tensor(self._typed):
            target = self._typed if wanted.is_floating_point() and order.diff().eq(1).all() else target
        if smoothing := Fraction(str(getattr(criterion, "label_smoothing", 0))):
            target = _smoothed(numbers(target), smoothing, output.places.shape[-1])
        if criterion:
            loss = _scaled(
                loss, count // max(1, output.term.samples), criterion.reduction, output.term.formula
            )
        return Ending(output, order if is_modules else None, target, loss)

    def _summed_loss(self) -> Any:
        criterion = self.criterion
        if isinstance(criterion, nn.HuberLoss):
            return _huber(criterion.delta)
        if isinstance(criterion, nn.SmoothL1Loss) and criterion.beta:
            return _huber(criterion.beta) + f" / {criterion.beta}" * (criterion.beta != 1)
        by_kind = {
            nn.MSELoss: "squared",
            nn.L1Loss: _TERMS["mae"],
            nn.SmoothL1Loss: _TERMS["mae"],
            nn.BCELoss: "bce",
            nn.BCEWithLogitsLoss: "bce",
            nn.CrossEntropyLoss: "cross_entropy",
            nn.NLLLoss: "-y * yhat",
        }
        return by_kind.get(type(criterion), self._loss)


class Ending(NamedTuple):
    output: Value  # what the config calls yhat
    order: Tensor | None  # where each entry of that is in the module's output, if it is the module's output
    target: Any
    loss: Any  # of one sample


def as_formula(loss: str, samples: int, reduction: object) -> str:
    """A formula graph's objective, where yhat holds all the samples."""
    name = lookup(loss, LOSSES) or ""
    if name not in _TERMS and not re.search(r"\byhat\b", loss):
        raise Unsupported(
            f"this module needs a formula graph, which has no loss '{loss}'. Give it as a formula."
        )
    is_mean = lookup(str(reduction), {"mean": ("average",)}) is not None
    if name in _MEANS.values():
        return f"mean({_TERMS[name]})" + f" * {samples}" * (samples > 1 and not is_mean)
    return f"sum({_TERMS.get(name, loss)})" + f" / {samples}" * (samples > 1 and is_mean)


def _scaled(loss: str, count: int, reduction: str, last_formula: str) -> str:
    """PyTorch's mean is also over the `count` parts of one sample. A named loss is kept where it fits."""
    if reduction == "mean" and loss in _MEANS:
        return _MEANS[loss]
    if reduction == "mean" and count > 1:
        return f"{_TERMS.get(loss, loss)} / {count}"
    return loss if _NEEDS.get(loss, last_formula) == last_formula else _TERMS[loss]


def _huber(delta: float) -> str:
    near = f"min(abs(yhat - y), {delta:g})"
    return f"{near} * (abs(yhat - y) - {near} / 2)"


def _smoothed(target: Any, share: Fraction, classes: int) -> Any:
    if isinstance(target, list):
        return [_smoothed(item, share, classes) for item in target]
    return Fraction(str(target)) * (1 - share) + share / classes


def _sides(shape: Any) -> list[int]:
    return [side for side in shape if side > 1]


def _misfit(given: Tensor, shape: tuple[int, ...]) -> str:
    found, wanted = (sized(tuple(sides) or (1,)) for sides in (given.shape, shape))
    return f"the target has the size {found}, but the output has {wanted}."
