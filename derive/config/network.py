"""From `input`, `target` and `layers` to a network whose shapes fit."""

from collections.abc import Iterator
from dataclasses import replace
from math import prod
from typing import Any

from derive.arrays.nested import Shape, at_least, flat, nested, shape, sized
from derive.config import limits
from derive.config.array_formulas import formula_work
from derive.config.borrowed import meant_loss
from derive.config.formulas import names_in
from derive.config.keys import LOSSES
from derive.config.layers import Stack
from derive.config.model import BIAS_ROLES, Config, Matrix
from derive.config.sections import Entries


def read_network(entries: Entries) -> dict[str, Any]:
    for key, meaning in (("input", "one sample, or a list of samples"), ("layers", "the layers, in order")):
        if key not in entries.places:
            entries.refuse(key, f"the config needs '{key}'. Add it: {meaning}.")
    typed = at_least(1, entries.values["input"]) if "input" in entries.values else None
    readings = [_reading(entries, typed, batch) for batch in _may_be_batch(entries, len(shape(typed)))]
    faults, keys = min(readings, key=lambda reading: bool(reading[0]))
    entries.faults += faults
    _check_probabilities(entries, keys["loss"])
    return keys


def _may_be_batch(entries: Entries, rank: int) -> list[bool]:
    """A batch has one more level than the first layer takes. If that leaves a choice, shapes decide."""
    first = entries.get("layers")[0] if entries.get("layers") else Entries(entries.node)
    kind = first.get("type", "dense")
    if rank in (1, 4):
        return [rank == 4]
    if kind == "flatten" or (kind in ("maxpool", "avgpool") and rank == 3):
        return [False, True]
    if kind in ("formulas", "batchnorm", "dropout"):
        return [True, False]
    if kind == "conv":
        return [rank == 3 and len(shape(first.get("weights"))) < 4]
    return [rank > (1 if kind in ("dense", "layernorm") else 2)]


def _reading(typed_entries: Entries, typed: Any, batch: bool) -> tuple[list[Any], dict[str, Any]]:
    samples = (typed if batch else (typed,)) if typed else ()
    stack = Stack([shape(samples[0]) if samples else None], len(samples), typed_entries.get("seed") or 0)
    entries = replace(typed_entries, faults=stack.faults)
    for layer in entries.get("layers") or ():
        stack.add(layer)
    if batch and stack.faults and shape(typed)[1:] == (1,):
        entries.refuse("input", "'input' is a column, which reads as a batch. Its transpose is a flat list.")
    output = stack.shapes[-1] if stack.layers else None
    target = _target(entries, len(samples), output, batch)
    if cause := target_fault(entries.get("loss"), target):
        entries.refuse("target", cause)
    if output and not any(_trained(stack)):
        entries.refuse("layers", "these layers have nothing to train. Add a layer with 'weights'.")
    if (
        entries.get("detail") == "symbols"
        and len(samples) > 1
        and any(k.type == "batchnorm" for k in stack.layers)
    ):
        cure = "Write it as a formula graph, with a row for each sample and mean(X, axis=0)."
        entries.refuse(
            "detail", f"`detail: symbols` derives one sample, but batchnorm needs them all. {cure}"
        )
    loss = meant_loss(entries, output)
    if output and loss and loss not in LOSSES:
        stack.work += prod(output) * formula_work(loss)
    _check_work(entries, stack.work * len(samples), len(samples))
    keys = {"input": tuple(map(flat, samples)), "target": target, "layers": tuple(stack.layers)}
    return stack.faults, keys | {"loss": loss, "batch": batch, "shapes": tuple(stack.shapes)}


def _trained(stack: Stack) -> Iterator[str]:
    for layer in stack.layers:
        yield from (name for name in layer.arrays if layer.train_bias or name not in BIAS_ROLES)


def _target(entries: Entries, samples: int, output: Shape | None, batch: bool) -> Matrix:
    loss, typed = entries.get("loss", Config.loss), entries.get("target")
    if loss == "output" and "target" in entries.places:
        entries.refuse("target", "the loss 'output' takes no 'target'. Remove it.")
    needed = loss and (loss != "output" if loss in LOSSES else "y" in names_in(loss))
    if needed and "target" not in entries.places:
        entries.refuse("target", "the config needs 'target'. Add it: the wanted output for each sample.")
    if typed is None or not samples or not output:
        return ()
    found, wanted = shape(at_least(1, typed)), (samples,) * batch + output
    if _sides(found) in (_sides(wanted), _sides((samples, prod(output)))):
        return tuple(nested(flat(typed), (samples, prod(output))))
    cure = "Give one for each sample." if batch else "Give one number for each output."
    if found[::-1] == wanted:
        cure = "The transpose would fit."
    elif loss == "cross_entropy":
        cure += " Write a class as a one-hot list, such as [0, 1, 0]."
    whose = "samples × outputs is" if batch else "the output has the size"
    entries.refuse("target", f"'target' has the size {sized(found)}, but {whose} {sized(wanted)}. {cure}")
    return ()


def _sides(form: Shape) -> Shape:
    return tuple(side for side in form if side > 1)


def target_fault(loss: str, target: Matrix) -> str | None:
    if loss in ("bce", "cross_entropy") and not all(0 <= y <= 1 for row in target for y in row):
        return f"the loss '{loss}' needs a 'target' of probabilities. Give numbers from 0 to 1."
    return None


def _check_probabilities(entries: Entries, loss: str | None) -> None:
    layers = entries.get("layers")
    if loss not in ("bce", "cross_entropy") or not layers:
        return
    activation = layers[-1].get("activation", "identity")
    if activation not in ("sigmoid", "softmax", None) or layers[-1].get("residual") is not None:
        usual = "sigmoid" if loss == "bce" else "softmax"
        entries.refuse(
            "loss",
            f"the loss '{loss}' needs outputs that are probabilities. End the last layer with "
            f"`activation: {usual}` and no 'residual'.",
        )


def check_cross_entropy(entries: Entries) -> None:
    """Sigmoid outputs need not add up to 1, so all of them could be 1 at no cost."""
    layers = entries.get("layers")
    if entries.get("loss") == "cross_entropy" and layers and layers[-1].get("activation") == "sigmoid":
        entries.refuse(
            "loss",
            "'cross_entropy' after a sigmoid ignores each output whose target is 0, so a wrong answer can "
            "have a loss of 0. Write `loss: bce`, or end the last layer with `activation: softmax`.",
        )


def _check_work(entries: Entries, work: int, samples: int) -> None:
    steps = entries.get("steps") or 1
    size = f"connections × samples is {work:,}"
    if samples > limits.SAMPLES:
        entries.refuse("input", f"'input' is past the limit of {limits.SAMPLES:,} samples. Use fewer.")
    elif work > limits.STEP_WORK:
        entries.refuse("layers", f"{size}, past the limit of {limits.STEP_WORK:,}. Use fewer of either.")
    elif work * steps > limits.TOTAL_WORK:
        entries.refuse(
            "steps",
            f"connections × samples × 'steps' is {work * steps:,}, past the total work limit of "
            f"{limits.TOTAL_WORK:,}. Use at most {limits.TOTAL_WORK // work:,} steps.",
        )
    elif entries.get("detail") == "full" and work > limits.FULL_DETAIL_WORK:
        entries.refuse(
            "detail", f"{size}, past the limit of {limits.FULL_DETAIL_WORK:,} for `detail: full`. Use 'auto'."
        )
