"""What a layer's biases mean, once its width is known."""

from dataclasses import replace
from fractions import Fraction

from derive.config.model import LayerConfig
from derive.config.sections import Entries


def shared_by_default(lone_bias: Fraction) -> bool:
    """`bias: 0` is how people write that every bias starts at 0."""
    return lone_bias != 0


def with_biases(layer: LayerConfig, entries: Entries, number: int, units: int) -> LayerConfig:
    """The layer with a bias for each unit, unless all share one."""
    width = f"layer {number} has {units} {'filters' if layer.type == 'conv' else 'units'}"
    bias, second = entries.get("bias"), entries.get("recurrent_bias")
    shared = False
    if isinstance(bias, Fraction):
        shared = units > 1 and entries.get("shared_bias", shared_by_default(bias))
        layer = replace(layer, bias=(bias,) if shared else (bias,) * units)
    elif bias and len(bias) != units:
        cure = "Give one for each, or a lone number without brackets for all."
        entries.refuse("bias", f"{width}, but its 'bias' lists {len(bias)}. {cure}")
    elif entries.get("shared_bias") and units > 1:
        cure = "Give one, without brackets, or remove 'shared_bias'."
        entries.refuse("shared_bias", f"'shared_bias' needs a lone number as layer {number}'s 'bias'. {cure}")
    if second == 0:
        layer = replace(layer, recurrent_bias=(second,) * units)
    elif second and (given := len(layer.recurrent_bias)) != units:
        entries.refuse("recurrent_bias", f"{width}, but its 'recurrent_bias' has {given}. Give one for each.")
    return replace(layer, shared_bias=shared)
