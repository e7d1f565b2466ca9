"""A Config as a YAML file that reads back as the same Config."""

from dataclasses import MISSING, fields, is_dataclass
from decimal import Context, Decimal, Inexact
from fractions import Fraction
from typing import Any

import yaml

from derive.arrays.nested import nested
from derive.config import limits
from derive.config.model import GATE_KEYS, GATES, Config, LayerConfig, Optimizer


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def number_text(number: Fraction) -> str:
    try:
        decimal = Context(limits.DIGITS, traps=[Inexact]).divide(
            Decimal(number.numerator), number.denominator
        )
    except Inexact:
        return str(number)
    return f"{decimal:f}" if len(f"{decimal:f}") < limits.DIGITS else f"{decimal.normalize():e}"


def _number(dumper: _Dumper, number: Fraction) -> yaml.Node:
    text = number_text(number)
    return dumper.represent_scalar(dumper.resolve(yaml.ScalarNode, text, (True, False)), text)


_Dumper.add_representer(Fraction, _number)
_Dumper.add_representer(tuple, lambda d, items: d.represent_sequence("tag:yaml.org,2002:seq", items, True))


def config_text(config: Config) -> str:
    return yaml.dump(_plain(config), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)


def _gates(layer: LayerConfig) -> dict[str, Any]:
    return {
        gate: {
            key: layer.gates[role + letter] for role, key in GATE_KEYS.items() if role + letter in layer.gates
        }
        for gate, letter in GATES[layer.type].items()
    }


def _plain(record: Any) -> dict[str, Any]:
    """The keys that differ from their defaults."""
    keys: dict[str, Any] = {}
    for field in fields(record):
        value = getattr(record, field.name)
        default = field.default if field.default_factory is MISSING else field.default_factory()
        if value != default and field.name not in ("batch", "shapes", "source"):
            keys[field.name] = _plain(value) if is_dataclass(value) else value
    if isinstance(record, LayerConfig):
        keys |= {"rate": record.rate} if record.type == "dropout" else {}
        keys |= {"bias": record.bias[0]} if len(record.bias) == 1 else {}
        keys |= _gates(record) if keys.pop("gates", None) else {}
        keys |= {"activation": record.activation} if record.type == "rnn" else {}
    if isinstance(record, Optimizer):
        keys["name"] = record.name
    if isinstance(record, Config) and record.layers:
        keys["layers"] = list(map(_plain, keys.pop("layers")))
        for layer, form in zip(keys["layers"], record.shapes, strict=False):
            if "mask" in layer:
                layer["mask"] = tuple(nested(row, form) for row in layer["mask"])
        for key, form in (("input", record.shapes[0]), ("target", record.shapes[-1])):
            samples = tuple(nested(row, form) for row in getattr(record, key))
            keys[key] = samples[0] if samples and not record.batch else samples
    if letters := keys.pop("letters", None):  # Its variables are only seeded stand-ins.
        keys = {"shapes": letters, **keys, "variables": ()}
    if keys.get("notes"):
        keys["notes"] = {note.subject: note.texts for note in record.notes}
    return {key: value for key, value in keys.items() if value != ()}
