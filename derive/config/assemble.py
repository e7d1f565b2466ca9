"""From entries to a Config, with the checks that involve more than one key."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

from derive.config import limits
from derive.config.fields import shape
from derive.config.layers import as_matrix, read_layers
from derive.config.model import Config, Dense, Matrix, Optimizer, Style
from derive.config.sections import Entries
from derive.config.symbols import LETTERS, PRESETS
from derive.refusal import Fault, Refusal


def assemble(entries: Entries) -> Config:
    values = dict(entries.values)
    samples = as_matrix(values["input"]) if "input" in values else None
    batch = len(shape(values.get("input"))) == 2
    layers, outputs = read_layers(values.get("layers", ()), shape(samples) or None, values.pop("seed", 0))
    if not values.get("layers"):
        outputs = None
    values |= {"input": samples, "batch": batch, "layers": tuple(layers), "source": entries.node.source}
    values["target"] = _target(entries, len(samples) if samples else None, outputs, batch)
    if "optimizer" in values:
        values["optimizer"] = _optimizer(values["optimizer"])
    if "notation" in values:
        values["notation"] = _style(values["notation"])
    if cause := target_fault(entries.get("loss"), values["target"]):
        entries.refuse("target", cause)
    _check_probabilities(entries)
    _check_work(entries, layers, len(samples or ()))
    if faults := list(_faults(entries)):
        raise Refusal(*faults)
    return Config(**values)


def _faults(value: Any) -> Iterator[Fault]:
    if isinstance(value, Entries):
        yield from value.faults
        for inner in value.values.values():
            yield from _faults(inner)
    elif isinstance(value, tuple) and value and isinstance(value[0], Entries):
        for inner in value:
            yield from _faults(inner)


def _target(entries: Entries, samples: int | None, outputs: int | None, batch: bool) -> Matrix:
    loss, typed = entries.get("loss", Config.loss), entries.get("target")
    if loss == "output" and "target" in entries.places:
        entries.refuse("target", "the loss 'output' takes no 'target'. Remove it.")
    elif loss not in ("output", None) and "target" not in entries.places:
        entries.refuse("target", "the config needs 'target'. Add it: the wanted output for each sample.")
    if typed is None or not samples or not outputs:
        return ()
    if batch and outputs == 1 and shape(typed) == (samples,):
        return tuple((value,) for value in typed)
    target = as_matrix(typed)
    rows, columns = shape(target)
    if (rows, columns) != (samples, outputs):
        cure = "Give a row for each sample." if batch else "Give one number for each output."
        if (columns, rows) == (samples, outputs):
            cure = "The transpose would fit."
        elif loss == "cross_entropy":
            cure += " Write a class as a one-hot list, such as [0, 1, 0]."
        entries.refuse(
            "target", f"'target' is {rows}×{columns}, but samples × outputs is {samples}×{outputs}. {cure}"
        )
    return target


def target_fault(loss: str, target: Matrix) -> str | None:
    if loss in ("bce", "cross_entropy") and not all(0 <= y <= 1 for row in target for y in row):
        return f"the loss '{loss}' needs a 'target' of probabilities. Give numbers from 0 to 1."
    return None


def _check_probabilities(entries: Entries) -> None:
    loss, layers = entries.get("loss"), entries.get("layers")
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


def _optimizer(entries: Entries) -> Optimizer:
    options = dict(entries.values)
    name = options.pop("name", "sgd")
    if name in ("momentum", "nesterov"):
        options = {"momentum": Fraction(9, 10), "nesterov": name == "nesterov"} | options
    if name in ("sgd", "momentum", "nesterov"):
        name = "momentum" if options.get("momentum") else "sgd"
        if options.get("nesterov") and name == "sgd":
            entries.refuse("nesterov", "'nesterov' needs a 'momentum' above 0. Add one, such as 0.9.")
    if shape(options.get("betas", Optimizer.betas)) != (2,):
        entries.refuse("betas", "'betas' takes two numbers, such as [0.9, 0.999].")
    return Optimizer(name, **options)


def _style(entries: Entries) -> Style:
    symbols = entries.get("symbols")
    style = replace(Style(**entries.values), symbols=symbols.values if symbols else {})
    letters = LETTERS | PRESETS[style.preset].letters | style.symbols
    for role, letter in style.symbols.items():
        if twin := next((other for other in letters if other != role and letters[other] == letter), None):
            symbols.refuse(role, f"'{role}' and '{twin}' would both print as {letter}. Change one of them.")
    return style


def _check_work(entries: Entries, layers: list[Dense], samples: int) -> None:
    # A softmax joins each of its units to each other.
    work = samples * sum(
        layer.units * (layer.inputs + 1 + layer.units * (layer.activation == "softmax")) for layer in layers
    )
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
