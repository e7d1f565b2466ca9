"""From the keys of an `lstm` or a `gru` to its parameters, by the letters that their ids start with."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from derive.arrays.nested import Nested, at_least, shape, sized
from derive.config.model import GATE_KEYS, GATES, LayerConfig
from derive.config.sections import Entries

Draw = Callable[[], dict[str, Any]]  # one gate's keys


def gated_layer(entries: Entries, number: int, draw: Draw | None) -> LayerConfig | None:
    """`draw` gives the gates that are left out. None where a fault has been noted."""
    kind, before = entries.get("type"), len(entries.faults)
    gates: dict[str, Nested] = {}
    for gate, letter in GATES[kind].items():
        if gate not in entries.places and not draw:
            entries.refuse(gate, f"layer {number} needs '{gate}', or 'units' to have it drawn. Add it.")
        typed = entries.get(gate)
        keys = typed.values if typed else draw() if draw else {}
        if not {"weights", "recurrent"} <= keys.keys():
            continue
        units = entries.get("units") or len(next(iter(gates.values()), at_least(2, keys["weights"])))
        for role, key in GATE_KEYS.items():
            if keys.get(key) is not None:
                gates[role + letter] = _fitted(
                    typed or entries, f"layer {number}'s '{gate}'", key, keys[key], units
                )
    faults_inside = any(entries.get(gate) and entries.get(gate).faults for gate in GATES[kind])
    if (
        len(entries.faults) > before
        or faults_inside
        or any("U" + c not in gates for c in GATES[kind].values())
    ):
        return None
    if entries.get("activation", "identity") != "identity":
        cure = "Remove it. To apply one to the states, add a layer after this one."
        entries.refuse("activation", f"the gates of {kind} have their own activations. {cure}")
    keys = {
        key: value
        for key, value in entries.values.items()
        if key not in ("units", "activation", *GATES[kind])
    }
    return LayerConfig(**keys, gates=gates)


def with_starts(layer: LayerConfig, entries: Entries, number: int) -> dict[str, Any]:
    """The state and the cell before the first time step, where they are given."""
    keys = (key for key in ("initial_state", "initial_cell") if entries.get(key) is not None)
    return {key: _fitted(entries, f"layer {number}", key, entries.get(key), layer.units) for key in keys}


def _fitted(entries: Entries, whose: str, key: str, values: Any, units: int) -> Nested:
    """A vector has one number for each unit, and a matrix a row for each."""
    if key not in ("weights", "recurrent") and isinstance(values, Fraction) and (units == 1 or not values):
        return (values,) * units
    values = at_least(2 if key in ("weights", "recurrent") else 1, values)
    wanted = {"weights": (units, *shape(values)[1:]), "recurrent": (units, units)}.get(key, (units,))
    if shape(values) != wanted:
        entries.refuse(
            key, f"{whose} has '{key}' of size {sized(shape(values))}, but its units need {sized(wanted)}."
        )
    fitted: Nested = values
    return fitted
