"""A Config as a YAML file that reads back as the same Config."""

from dataclasses import MISSING, fields, is_dataclass
from decimal import Context, Decimal, Inexact
from fractions import Fraction
from typing import Any

import yaml

from derive.config import limits
from derive.config.model import Config, Dense, Optimizer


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


def _plain(record: Any) -> dict[str, Any]:
    """The keys that differ from their defaults."""
    keys: dict[str, Any] = {}
    for field in fields(record):
        value = getattr(record, field.name)
        default = field.default if field.default_factory is MISSING else field.default_factory()
        if value != default and field.name not in ("batch", "source"):
            keys[field.name] = _plain(value) if is_dataclass(value) else value
    if isinstance(record, Dense) and record.shared_bias:
        keys["bias"] = record.bias[0]
    if isinstance(record, Optimizer):
        keys["name"] = record.name
    if isinstance(record, Config):
        keys["layers"] = list(map(_plain, keys.pop("layers")))
        for key in ("input", "target"):
            keys[key] = keys[key] if record.batch else keys[key] and keys[key][0]
        if record.notes:
            keys["notes"] = {note.subject: note.texts for note in record.notes}
    return {key: value for key, value in keys.items() if value != ()}
