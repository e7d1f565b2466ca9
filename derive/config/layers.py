"""From the entries of `layers` to layers that fit one another."""

from fractions import Fraction
from random import Random
from typing import Any

from derive.config import limits
from derive.config.fields import shape
from derive.config.model import Dense, Matrix, Vector
from derive.config.sections import Entries
from derive.refusal import Refusal


def as_matrix(array: Any) -> Matrix:
    """A lone number is a vector of one, and a vector is one row."""
    while len(shape(array)) < 2:
        array = (array,)
    return tuple(array)


def read_layers(
    layers: tuple[Entries, ...], sample: tuple[int, ...] | None, seed: int
) -> tuple[list[Dense], int | None]:
    """The layers and the output's width. `sample` is the input's shape; None stands for what is unknown."""
    widths = [sample[1] if sample else None]
    built, count = [], 0
    for number, entries in enumerate(layers, 1):
        inputs = widths[-1]
        weights = as_matrix(entries.values["weights"]) if "weights" in entries.values else None
        units = len(weights) if weights else entries.get("units")
        _check_size(entries, number, weights)
        if weights and inputs and len(weights[0]) != inputs:
            entries.refuse("weights", _misfit(weights, number, inputs, sample))
            units = None if len(weights) == inputs else units
        elif units and inputs:
            draw = Random(f"{seed}/{number}")
            bias = entries.get("bias")
            drawn_bias = not weights and "bias" not in entries.places
            count += units * inputs + (units if drawn_bias else len(as_matrix(bias)[0]) if bias else 0)
            if count > limits.PARAMETERS:
                message = f"past the limit of {limits.PARAMETERS:,} parameters. Use fewer units."
                raise Refusal(entries.node.fault(f"layer {number} takes the network {message}"))
            weights = weights or tuple(_drawn(draw, inputs, inputs) for _ in range(units))
            bias = _drawn(draw, units, 50) if drawn_bias else _bias(entries, number, units)
            options = {
                k: entries.values[k] for k in ("train_bias", "activation", "residual") if k in entries.values
            }
            built.append(Dense(weights, bias, **options))
        if units == 1 and entries.get("activation") == "softmax":
            entries.refuse("activation", "'softmax' of one unit is always 1. Use 'sigmoid', or more units.")
        _check_skip(entries, number, units, widths)
        widths.append(units)
    return built, widths[-1]


def _check_size(entries: Entries, number: int, weights: Matrix | None) -> None:
    units = entries.get("units")
    if entries.node.is_mapping and not {"weights", "units"} & entries.places.keys():
        entries.refuse("weights", f"layer {number} needs 'weights', or 'units' to have them drawn. Add one.")
    if weights and units and units != len(weights):
        entries.refuse(
            "units", f"'units' is {units}, but layer {number}'s 'weights' have {len(weights)} rows. Keep one."
        )


def _misfit(weights: Matrix, number: int, inputs: int, sample: tuple[int, ...] | None) -> str:
    rows, columns = shape(weights)
    giver = "the input" if number == 1 else f"layer {number - 1}"
    if number == 1 and sample == (columns, 1):
        cure = "The input is a column, which reads as a batch. Write it as a flat list, its transpose."
    elif rows == inputs:
        cure = "The transpose would fit: write one row for each unit, and one column for each input."
    else:
        cure = f"Give each row {inputs}."
    return f"layer {number}'s 'weights' are {rows}×{columns}, but {giver} has a width of {inputs}. {cure}"


def _bias(entries: Entries, number: int, units: int) -> Vector:
    bias = entries.get("bias")
    if isinstance(bias, tuple) and len(bias) != units:
        entries.refuse(
            "bias",
            f"layer {number} has a width of {units}, but its 'bias' lists {len(bias)}. Give one for each row "
            "of 'weights', or a lone number without brackets for a shared bias.",
        )
    return () if bias is None else as_matrix(bias)[0]


def _check_skip(entries: Entries, number: int, units: int | None, widths: list[int | None]) -> None:
    source = entries.get("residual")
    if source is None:
        return
    if source >= number:
        entries.refuse(
            "residual",
            f"layer {number}'s 'residual' names layer {source}, but a skip comes from an earlier layer. "
            f"Give a number below {number}; 0 is the input.",
        )
    elif units and widths[source] not in (units, None):
        entries.refuse(
            "residual",
            f"'residual' adds layer {source}'s output, of width {widths[source]}, to layer {number}'s, of "
            f"width {units}. Make the widths equal, or skip from another layer.",
        )


def _drawn(draw: Random, count: int, inputs: int) -> Vector:
    """Short non-zero numbers, about as spread as He initialisation."""
    scale = 10 if inputs <= 100 else 100
    most = max(1, min(9, round(scale * (6 / inputs) ** 0.5)))
    # Only random() is promised to stay the same in every Python version.
    steps = (int(draw.random() * 2 * most) - most for _ in range(count))
    return tuple(Fraction(step + (step >= 0), scale) for step in steps)
