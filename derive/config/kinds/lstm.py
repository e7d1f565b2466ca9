"""Long short-term memory, as PyTorch has it."""

from derive.arrays.expression import Function
from derive.config.kinds.stages import Stages
from derive.config.kinds.time_steps import Gated

NEEDS = ("input_gate", "forget_gate", "candidate", "output_gate")


def write(layer: Stages) -> None:
    gated = Gated(layer)
    cells = gated.sequence("cell")
    first_cell = gated.start("first_cell", "initial_cell")
    for step in gated.steps():
        taken = step.gate("input_gate", "sigmoid")
        kept = step.gate("forget_gate", "sigmoid")
        candidate = step.gate("candidate", "tanh")
        shown = step.gate("output_gate", "sigmoid")
        old_cell = cells.row(step.before) if step.before else first_cell
        cell = layer.define(cells.row(step.now), kept * old_cell + taken * candidate)
        step.finish(shown * Function((cell,), "tanh"))
    gated.hand_on()
