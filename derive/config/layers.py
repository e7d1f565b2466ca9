"""From the entries of `layers` to layers that fit one another."""

from dataclasses import dataclass, field, replace
from fractions import Fraction
from random import Random
from typing import Any

from derive.config import limits
from derive.config.arrays import Shape, at_least, flat, shape, sized
from derive.config.biases import with_biases
from derive.config.borrowed import check_layer
from derive.config.kinds import Misfit, connections, output_shape
from derive.config.model import BIAS_KEYS, PARAMETER_KEYS, LayerConfig, Vector
from derive.config.sections import Entries
from derive.refusal import Fault, Refusal

_NEEDS = {
    "dense": ("weights",),
    "conv": ("weights",),
    "rnn": ("weights", "recurrent"),
    "attention": ("query", "key", "value"),
    "maxpool": ("size",),
    "avgpool": ("size",),
}


@dataclass
class Stack:
    """Layers for one shape of sample. None stands for a shape that a fault has left unknown."""

    shapes: list[Shape | None]  # the input's, then each output's
    seed: int
    layers: list[LayerConfig] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    parameters: int = 0
    work: int = 0

    def add(self, typed: Entries) -> None:
        entries = replace(typed, faults=self.faults)
        given, result = self.shapes[-1], None
        check_layer(entries)
        if layer := self._read(entries):
            try:
                result = output_shape(layer, given) if given else None
            except Misfit as misfit:
                entries.refuse(misfit.key, f"layer {self._number}'s {misfit.cause}")
                result = misfit.result
            if given and result:
                units = layer.units if layer.type == "conv" else result[-1]
                layer = with_biases(layer, entries, self._number, units)
                self.work += connections(layer, given, result)
                self._check_output(entries, layer, result)
            self._count(entries, sum(len(flat(getattr(layer, key))) for key in PARAMETER_KEYS.values()))
            self.layers.append(layer)
        self._check_skip(entries, result)
        self.shapes.append(result)

    @property
    def _number(self) -> int:
        return len(self.shapes)

    def _count(self, entries: Entries, more: int, keep: bool = True) -> None:
        if self.parameters + more > limits.PARAMETERS:
            message = f"past the limit of {limits.PARAMETERS:,} parameters. Use fewer units."
            raise Refusal(entries.node.fault(f"layer {self._number} takes the network {message}"))
        self.parameters += more * keep

    def _read(self, entries: Entries) -> LayerConfig | None:
        """None where a fault, which has been noted, leaves too little to go on."""
        kind, units = entries.get("type", "dense"), entries.get("units")
        if kind is None or not entries.node.is_mapping:
            return None
        keys: dict[str, Any] = {key: value for key, value in entries.values.items() if key != "units"}
        for key in PARAMETER_KEYS.values():
            if keys.get(key) is not None:
                keys[key] = at_least(1 if key in BIAS_KEYS.values() or kind == "layernorm" else 2, keys[key])
        if units and "weights" not in entries.places and (given := self.shapes[-1]):
            self._count(entries, units * (given[-1] + units * (kind == "rnn")), keep=False)
            keys = self._drawn(kind, units, given[-1]) | keys
        for key in _NEEDS.get(kind, ()):
            if key not in entries.places and ("units" not in entries.places or "weights" in entries.places):
                drawn = ", or 'units' to have them drawn" * (key == "weights" and kind != "conv")
                entries.refuse(key, f"layer {self._number} needs '{key}'{drawn}. Add it.")
        if not all(key in keys for key in _NEEDS.get(kind, ())):
            return None
        if kind != "conv" and len(shape(keys.get("weights"))) > 2:
            entries.refuse(
                "weights", "'weights' has too many levels of brackets. A kernel needs `type: conv`."
            )
            return None
        if units and units != (rows := len(keys.get("weights", ()))):
            entries.refuse(
                "units", f"'units' is {units}, but 'weights' has {rows} rows. Keep one of the two."
            )
        defaults: dict[str, Any] = {"activation": "tanh"} if kind == "rnn" else {}
        keys |= {key: keys.get(key) or () for key in BIAS_KEYS.values()}
        return LayerConfig(**defaults | keys)

    def _drawn(self, kind: str, units: int, inputs: int) -> dict[str, Any]:
        draw = Random(f"{self.seed}/{self._number}")
        keys = {
            "weights": tuple(_short(draw, inputs, inputs) for _ in range(units)),
            "bias": _short(draw, units, 50),
        }
        return keys | (
            {"recurrent": tuple(_short(draw, units, 4 * units) for _ in range(units))}
            if kind == "rnn"
            else {}
        )

    def _check_output(self, entries: Entries, layer: LayerConfig, result: Shape) -> None:
        if result[-1] == 1 and layer.activation == "softmax":
            entries.refuse("activation", "'softmax' of one unit is always 1. Use 'sigmoid', or more units.")

    def _check_skip(self, entries: Entries, result: Shape | None) -> None:
        number, source = self._number, entries.get("residual")
        if source is not None and source >= number:
            entries.refuse(
                "residual",
                f"layer {number}'s 'residual' names layer {source}, but a skip comes from an earlier layer. "
                f"Give a number below {number}; 0 is the input.",
            )
        elif source is not None and result and (skipped := self.shapes[source]) and skipped != result:
            word = "width" if len(result) == len(skipped) == 1 else "shape"
            entries.refuse(
                "residual",
                f"'residual' adds layer {source}'s output, of {word} {sized(skipped)}, to layer {number}'s, "
                f"of {word} {sized(result)}. Make them equal, or skip from another layer.",
            )


def _short(draw: Random, count: int, inputs: int) -> Vector:
    """Short non-zero numbers, about as spread as He initialisation."""
    scale = 10 if inputs <= 100 else 100
    most = max(1, min(9, round(scale * (6 / inputs) ** 0.5)))
    # Only random() is promised to stay the same in every Python version.
    steps = (int(draw.random() * 2 * most) - most for _ in range(count))
    return tuple(Fraction(step + (step >= 0), scale) for step in steps)
