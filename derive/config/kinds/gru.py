"""A gated recurrent unit, as PyTorch has it; or, with `reset: before`, as Cho and others first wrote it."""

from derive.arrays.expression import constant
from derive.config.kinds.stages import Stages
from derive.config.kinds.time_steps import Gated

NEEDS = ("reset_gate", "update_gate", "candidate")


def write(layer: Stages) -> None:
    gated = Gated(layer)
    for step in gated.steps():
        reset = step.gate("reset_gate", "sigmoid")
        kept = step.gate("update_gate", "sigmoid")
        if layer.spec.reset == "before":
            recalled = step.from_state("candidate", step.stage("recalled", reset * step.old_state))
        else:
            recalled = reset * step.stage("recalled", step.from_state("candidate", step.old_state))
        candidate = step.gate("candidate", "tanh", recalled)
        step.finish((constant(1) - kept) * candidate + kept * step.old_state)
    gated.hand_on()
