"""Many steps: the same equations, run again on their own results."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from derive.equations.network import Network
from derive.values.arithmetic import Number, Undefined
from derive.values.program import Program, Rounder, Values, needed_for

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


class Trainer:
    """Runs the step again and again. Its inputs are kept as a list, since a dict would slow the loop."""

    def __init__(self, network: Network, givens: Values, rounder: Rounder | None) -> None:
        self._carried, self._rounder = network.carried, rounder
        wanted = [network.objective, *(variable.after() for variable in network.carried)]
        self.step = step = Program(needed_for(wanted, network.step), runs=network.config.steps)
        self._loss = step.place[network.objective]
        self._handed_on = [(step.place[v], step.place[v.after()]) for v in network.carried]
        self.first = [givens[variable] for variable in step.inputs]
        self._reached = {0: self.first}  # the inputs after each number of updates that was asked for

    def advance(self, inputs: list[Number]) -> tuple[Number, list[Number]]:
        """One step's loss, and the next step's inputs."""
        values, following = self.step.run(inputs, self._rounder), inputs.copy()
        for old, new in self._handed_on:
            following[old] = values[new]
        return values[self._loss], following

    def has_diverged(self, loss: Number) -> bool:
        return bool(abs(loss) > self._bound)

    @cached_property
    def _bound(self) -> Number:
        return (1 + abs(self.advance(self.first)[0])) * 10**DIVERGED

    def after(self, updates: int) -> Values:
        """The parameters and the optimiser's state."""
        nearest = max(count for count in self._reached if count <= updates)
        inputs = self._reached[nearest]
        for count in range(nearest, updates):
            try:
                loss, inputs = self.advance(inputs)
            except Undefined:
                raise Undefined(f"training breaks down after {count:,} updates") from None
            if self.has_diverged(loss):
                raise Undefined(f"training diverges after {count:,} updates")
        self._reached[updates] = inputs
        return {variable: inputs[self.step.place[variable]] for variable in self._carried}


def train(network: Network, givens: Values, rounder: Rounder | None, progress: Progress) -> Training:
    trainer, training = Trainer(network, givens, rounder), Training()
    step, inputs = trainer.step, trainer.first
    reached = inputs
    for _ in progress(range(network.config.steps + 1)):
        try:
            loss, following = trainer.advance(inputs)
        except Undefined:
            training.diverged = True
            break
        reached, inputs = inputs, following
        training.losses.append(loss)
        if trainer.has_diverged(loss):
            training.diverged = True
            break
    end = givens | dict(zip(step.inputs, reached, strict=True))
    training.last = end | Program(network.forward)(end, rounder)
    return training
