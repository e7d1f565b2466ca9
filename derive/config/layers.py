"""From the entries of `layers` to layers that fit one another."""

from dataclasses import dataclass, field, replace
from fractions import Fraction
from random import Random
from typing import Any

from derive.arrays.nested import Shape, at_least, flat, shape, sized
from derive.config import limits
from derive.config.biases import with_biases
from derive.config.borrowed import check_layer
from derive.config.gates import gated_layer, with_starts
from derive.config.kinds import KINDS, connections, outline
from derive.config.kinds.stages import LayerMisfit, Stages
from derive.config.masks import masks_for
from derive.config.model import BIAS_KEYS, GATES, PARAMETER_KEYS, LayerConfig, Vector
from derive.config.names import check_names, in_order
from derive.config.sections import Entries
from derive.refusal import Fault, Refusal

_SETTINGS = dict.fromkeys(("l2", "beta1", "beta2"), "a setting of the training")


@dataclass
class Stack:
    """Layers for one shape of sample. None stands for a shape that a fault has left unknown."""

    shapes: list[Shape | None]  # the input's, then each output's
    samples: int
    seed: int
    layers: list[LayerConfig] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    parameters: int = 0
    work: int = 0
    stems: dict[str, str] = field(default_factory=dict)  # what each id starts with, and whose that is

    def add(self, typed: Entries) -> None:
        entries = replace(typed, faults=self.faults)
        given, result = self.shapes[-1], None
        check_layer(entries)
        if layer := self._read(entries):
            try:
                stages = outline(layer, self._number, given, self.samples) if given else None
            except LayerMisfit as misfit:
                entries.refuse(misfit.key, f"layer {self._number}'s {misfit.cause}")
                stages, result = None, misfit.result
            if stages:
                result = stages.outputs.shape
                self.work += connections(stages)
                self._check_ids(entries, stages)
            if result:
                result = tuple(map(int, result))
                layer = self._completed(layer, entries, result)
                self._check_output(entries, layer, result)
            self._count(entries, sum(len(flat(values)) for values in layer.arrays.values()))
            self.layers.append(layer)
        self._check_skip(entries, result)
        self.shapes.append(result)

    @property
    def _number(self) -> int:
        return len(self.shapes)

    def _chance(self) -> Random:
        return Random(f"{self.seed}/{self._number}")

    def _completed(self, layer: LayerConfig, entries: Entries, result: Shape) -> LayerConfig:
        """With what could not be settled before its shape was known."""
        if layer.type == "dropout":
            return replace(layer, mask=masks_for(layer, entries, result, self.samples, self._chance()))
        if layer.gates:
            return replace(layer, **with_starts(layer, entries, self._number))
        channels = 1 if len(result) == 2 else result[0]
        units = channels if layer.type in ("conv", "batchnorm") else result[-1]
        return with_biases(layer, entries, self._number, units)

    def _gated(self, entries: Entries, gates: int) -> LayerConfig | None:
        units, given = entries.get("units"), self.shapes[-1]
        if not units:
            return gated_layer(entries, self._number, None) if "units" not in entries.places else None
        if not given:
            return None
        self._count(entries, gates * units * (given[-1] + units), keep=False)
        draw = self._chance()
        return gated_layer(entries, self._number, lambda: _drawn(draw, "rnn", units, given[-1]))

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
        if kind in GATES:
            return self._gated(entries, len(GATES[kind]))
        keys: dict[str, Any] = {key: value for key, value in entries.values.items() if key != "units"}
        for key in PARAMETER_KEYS.values():
            if keys.get(key) is not None:
                keys[key] = at_least(
                    1 if key in BIAS_KEYS.values() or kind.endswith("norm") else 2, keys[key]
                )
        if units and "weights" not in entries.places and (given := self.shapes[-1]):
            self._count(entries, units * (given[-1] + units * (kind == "rnn")), keep=False)
            keys = _drawn(self._chance(), kind, units, given[-1]) | keys
        for key in KINDS[kind].NEEDS:
            if key not in entries.places and ("units" not in entries.places or "weights" in entries.places):
                drawn = ", or 'units' to have them drawn" * (key == "weights" and kind != "conv")
                entries.refuse(key, f"layer {self._number} needs '{key}'{drawn}. Add it.")
        if not all(key in keys for key in KINDS[kind].NEEDS):
            return None
        if kind == "formulas":
            return _own_layer(entries, keys)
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

    def _check_ids(self, entries: Entries, stages: Stages) -> None:
        """An id is a name with its layer's number, so g1 in layer 2 would be g in layer 12."""
        number, own = self._number, list(stages.spec.formulas)
        built_in = {"z", "a", "h", *(one.name.role for one in stages.definitions), *stages.parameters}
        owners = {role: f"layer {number}'s own {role}" for role in ({"z", "a", "h"} if own else built_in)}
        # What a layer hands on is its z and its h anyway, unless an activation or a skip follows.
        hands_on = (
            {"z"} if stages.sums != stages.outputs or entries.get("residual") is not None else {"z", "h"}
        )
        names = [*stages.spec.parameters, *own[:-1], *(name for name in own[-1:] if name not in hands_on)]
        for name, owner in (*owners.items(), *((name, f"'{name}' in layer {number}") for name in names)):
            stem = f"{name}{number}"
            if (first := (_SETTINGS | self.stems).get(stem, owner)) != owner:
                entries.refuse("formulas", f"{owner} would have the id {stem}, as {first} has. Rename it.")
            self.stems.setdefault(stem, owner)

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


def _drawn(draw: Random, kind: str, units: int, inputs: int) -> dict[str, Any]:
    keys = {
        "weights": tuple(_short(draw, inputs, inputs) for _ in range(units)),
        "bias": _short(draw, units, 50),
    }
    if kind == "rnn":
        keys["recurrent"] = tuple(_short(draw, units, 4 * units) for _ in range(units))
    return keys


def _own_layer(entries: Entries, keys: dict[str, Any]) -> LayerConfig | None:
    parameters, before = keys.get("parameters", {}), len(entries.faults)
    check_names(entries, parameters, keys["formulas"], {"x": "the layer's input"})
    keys["formulas"] = in_order(entries, keys["formulas"], "the output")
    keys["parameters"] = {name: values for name, (_, values) in parameters.items()}
    return LayerConfig(**keys) if len(entries.faults) == before else None


def _short(draw: Random, count: int, inputs: int) -> Vector:
    """Short non-zero numbers, about as spread as He initialisation."""
    scale = 10 if inputs <= 100 else 100
    most = max(1, min(9, round(scale * (6 / inputs) ** 0.5)))
    # Only random() is promised to stay the same in every Python version.
    steps = (int(draw.random() * 2 * most) - most for _ in range(count))
    return tuple(Fraction(step + (step >= 0), scale) for step in steps)
