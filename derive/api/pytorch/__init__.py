"""From a PyTorch module to a step: trace it, read its calls as terms, write a config, and compare."""

from typing import Any

import torch

from derive.api.pytorch.agreement import Trial
from derive.api.pytorch.configs import Translator
from derive.api.pytorch.losses import Goal
from derive.api.pytorch.refusals import refusal
from derive.api.pytorch.running import arguments, as_input
from derive.api.pytorch.terms import Keys
from derive.api.pytorch.tracing import call_of, trace
from derive.api.step import Step


def step_of(module: Any, input: object, target: object, keys: Keys) -> Step:
    if not isinstance(module, torch.nn.Module):
        raise refusal(f"{type(module).__name__} is not an nn.Module. Give the network itself, such as Net().")
    for key in keys.keys() & {"layers", "formulas", "variables"}:
        raise refusal(f"the {key} are the module's. Leave out '{key}', or use derive.from_lists.")
    with torch.inference_mode(False):
        typed = arguments(module, input)
        inputs = [as_input(module, given) for given in typed]
        nodes = trace(module, inputs)
        goal = Goal(module, tuple(call_of(nodes[-1]).result.shape), target, keys.pop("loss", None))
        if (
            goal.criterion
            and keys.setdefault("reduction", goal.criterion.reduction) != goal.criterion.reduction
        ):
            raise refusal("PyTorch's loss has its own reduction. Set it there, and leave out 'reduction'.")
        translation = Translator(module, nodes, typed, goal, keys).translation()
        step = Step(translation.source)
        Trial(module, goal, translation, step._derivation).check(inputs)
    return step
