"""A recurrent layer."""

from derive.arrays.nested import sized
from derive.arrays.products import weighted
from derive.config.kinds.stages import LayerMisfit, Stages

NEEDS = ("weights", "recurrent")


def write(layer: Stages) -> None:
    layer.require((2,), "a sequence, with a row for each time step.")
    x, weights, recurrent = layer.x, layer.weights("W"), layer.parameters["U"]
    steps, units = x.shape[0], weights.shape[0]
    if recurrent.shape != (units, units):
        cause = f"'recurrent' is {sized(recurrent.shape)}, but its units need {units}×{units}."
        raise LayerMisfit("recurrent", cause)

    hands_on_all = layer.spec.output == "all"
    layer.name_last_stages((steps, units), (steps, units) if hands_on_all else (units,))
    states = layer.activations
    for now, before in layer.time_steps():
        sums = weighted(weights, x.row(now))
        if before:  # The first state is 0, so the first step has no recurrent products.
            sums += weighted(recurrent, states.row(before))
        sums = layer.biased(sums)
        if second_bias := layer.parameters.get("bh"):
            sums += second_bias
        layer.activate(layer.define(layer.sums.row(now), sums), states.row(now))
    layer.hand_on(states if hands_on_all else states.row(int(steps)))
