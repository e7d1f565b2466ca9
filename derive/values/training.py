"""Many steps: the same equations, run again on their own results."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from derive.equations.network import Network
from derive.values.arithmetic import Number, Undefined
from derive.values.program import Program, Settle, Values, needed_for

Progress = Callable[[range], Iterable[int]]

DIVERGED = 100  # a loss that has grown by this power of ten has diverged


@dataclass
class Training:
    losses: list[Number] = field(default_factory=list)  # after 0, 1, 2, … updates
    last: Values = field(default_factory=dict)  # the parameters and the forward pass at the end
    diverged: bool = False

    @property
    def steps(self) -> int:
        return len(self.losses) - 1


def train(network: Network, givens: Values, settle: Settle | None, progress: Progress) -> Training:
    step = Program(needed_for([network.objective, *(v.after() for v in network.carried)], network.step))
    handed_on = [(step.place[v], step.place[v.after()]) for v in network.carried]
    inputs = reached = [givens[variable] for variable in step.inputs]
    training = Training()
    for count in progress(range(network.config.steps + 1)):
        try:
            values = step.run(inputs, settle)
        except Undefined:
            training.diverged = True
            break
        reached, inputs = inputs, inputs.copy()
        training.losses.append(loss := values[step.place[network.objective]])
        if count and abs(loss) > (1 + abs(training.losses[0])) * 10**DIVERGED:
            training.diverged = True
            break
        for old, new in handed_on:
            inputs[old] = values[new]
    end = givens | dict(zip(step.inputs, reached, strict=True))
    training.last = end | Program(network.forward)(end, settle)
    return training
