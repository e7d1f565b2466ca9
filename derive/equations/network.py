"""A whole training step as equations: forward, backward, update."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, product

from derive.arrays.expression import Named
from derive.config.kinds.stages import Stages
from derive.config.letters import name_lengths
from derive.config.model import Config
from derive.equations.equation import Equation, System
from derive.equations.form import COPY, DIFFERENCE, total
from derive.equations.layers import Graph, Layer, Layers
from derive.equations.losses import PARTNERS, loss_form, penalty_form, reduction_form
from derive.equations.optimizers import update
from derive.equations.reverse import Path, reverse
from derive.equations.statistics import update_statistics
from derive.equations.variable import (
    DATA_LOSS,
    L2,
    LOSS,
    LR,
    PENALTY,
    Variable,
    Vector,
    gradient,
    rows,
    tensor,
)


@dataclass(frozen=True, eq=False)
class Sample:
    number: int  # 0 unless it is one of a batch
    inputs: Vector
    targets: Vector
    layers: list[Layer]
    errors: Vector
    loss: Variable
    equations: list[Equation]  # those that lead to its loss
    objective: Variable  # what this sample's backward pass differentiates

    @property
    def outputs(self) -> Vector:
        return self.layers[-1].outputs

    def gradient(self, variable: Variable) -> Variable:
        return gradient(variable, self.objective)

    def shortcut(self, variable: Variable) -> Variable:
        return self.gradient(variable)._replace(role="shortcut")


class Network:
    def __init__(self, config: Config) -> None:
        self.config = config
        system = System(givens={LR: config.lr})
        self.givens, self.aliases = system.givens, system.aliases
        if config.formulas:
            formulas = Graph(system, config)
            graph, self.definitions = formulas.layer, formulas.definitions
            self.stages: list[Stages] = []
            self.given_arrays = list(formulas.variables.values())
            self.objective = self.data_loss = graph.outputs[0]
            self.samples = [
                Sample(0, graph.inputs, (), [graph], (), self.objective, system.equations, self.objective)
            ]
        else:
            self.objective, self.data_loss = LOSS, DATA_LOSS if config.l2 else LOSS
            layers = Layers(system, config)
            self.stages, self.definitions = layers.stages, layers.definitions
            self.given_arrays = [self.stages[0].x, *(p for k in self.stages for p in k.parameters.values())]
            self.samples = [self._sample(system, layers, row) for row in range(len(config.input))]
            if config.mixes_samples:
                system.equations = layers.in_turn(system.equations)
        if config.in_symbols and not config.letters:
            name_lengths(self.given_arrays, self.definitions)
        self.layers = self.samples[0].layers
        self.parameters = tuple(chain(*(layer.trained for layer in self.layers)))
        self.penalised = tuple(p for p in self.parameters if config.l2 and (config.l2_bias or not p.is_bias))
        closing = self._objective(system)
        self.forward, system.equations = system.equations, []
        self.backward = list(self._batch_backward(closing) if config.separates_samples else self._backward())
        self.backward += self._shortcuts()
        self.updated = update(system, config.optimizer, self.parameters, self.objective)
        self.statistics = update_statistics(system, self.layers, len(self.samples))
        self.update = system.equations

    @property
    def arrays(self) -> list[Named]:
        """Those that are given, and then those that are worked out."""
        return list(dict.fromkeys([*self.given_arrays, *(one.name.whole for one in self.definitions)]))

    def gradient(self, variable: Variable, objective: Variable | None = None) -> Variable:
        return gradient(variable, objective or self.objective)

    def _sample(self, system: System, writer: Layers, row: int) -> Sample:
        config, first = self.config, len(system.equations)
        number = row + 1 if config.batch else 0
        inputs = tensor("x", config.shapes[0], sample=number)
        system.give(inputs, config.input[row])
        layers = writer.write(number)
        outputs, equations = layers[-1].outputs, system.equations[first:]
        targets, errors = (
            tensor(role, config.shapes[-1], sample=number) if config.target else () for role in ("y", "error")
        )
        system.give(targets, config.target[row] if targets else ())
        for error, output, target in zip(errors, outputs, targets, strict=False):
            system.write(error, DIFFERENCE, output, target)
        loss = Variable("loss", sample=number) if number else self.data_loss
        system.write(loss, loss_form(config.loss, len(outputs), bool(targets)), *outputs, *targets)
        equations.append(system.equations[-1])
        objective = loss if config.separates_samples else LOSS
        return Sample(number, inputs, targets, layers, errors, loss, equations, objective)

    def _objective(self, system: System) -> list[Equation]:
        config, first = self.config, len(system.equations)
        if config.batch:
            losses = [sample.loss for sample in self.samples]
            system.write(self.data_loss, reduction_form(config.reduction, len(losses)), *losses)
        if config.l2:
            system.givens[L2] = config.l2
            system.write(PENALTY, penalty_form(len(self.penalised)), L2, *self.penalised)
            system.write(LOSS, total(2), DATA_LOSS, PENALTY)
        return system.equations[first:]

    def _backward(self) -> Iterator[Equation]:
        """One pass, through all the samples that there are."""
        errors = {error for sample in self.samples for error in sample.errors}
        inputs = (entry for sample in self.samples for entry in sample.inputs)
        used = [equation for equation in self.forward if equation.variable not in errors]
        return reverse(used, self.objective, (*self.parameters, *inputs))

    def _batch_backward(self, closing: list[Equation]) -> Iterator[Equation]:
        """Each sample's own gradient first. The reduction is linear, so it combines these too."""
        known = {}
        for sample in self.samples:
            for equation in reverse(sample.equations, sample.loss, (*self.parameters, *sample.inputs)):
                yield equation
                if equation.variable.role == "gradient" and (inner := equation.variable.of[1]).sample:
                    known[inner] = Path(sample.loss, COPY, (equation.variable,))
        for theta in self.parameters:
            reduced = gradient(theta, self.data_loss)
            yield Equation(reduced, closing[0].form, tuple(sample.gradient(theta) for sample in self.samples))
            if self.config.l2:
                known[theta] = Path(DATA_LOSS, COPY, (reduced,))
        yield from reverse(closing, LOSS, (*(sample.loss for sample in self.samples), *known), known)

    def _shortcuts(self) -> Iterator[Equation]:
        if self.has_shortcut:
            for sample in self.samples:
                for z, output, target in zip(
                    sample.layers[-1].sums, sample.outputs, sample.targets, strict=True
                ):
                    yield Equation(sample.shortcut(z), DIFFERENCE, (output, target))

    @cached_property
    def has_shortcut(self) -> bool:
        """Whether the last layer's gradient collapses to ŷ − y. For softmax, each target must add up to 1."""
        config = self.config
        if not config.layers or PARTNERS.get(config.loss) != config.layers[-1].activation:
            return False
        # A recurrent layer's sums also reach the loss through later states, and mixed samples have a mean.
        if config.layers[-1].is_recurrent or config.mixes_samples:
            return False
        targets = (row for sample in self.samples for row in rows(sample.targets))
        return config.loss == "bce" or all(sum(map(self.givens.__getitem__, row)) == 1 for row in targets)

    @cached_property
    def step(self) -> list[Equation]:
        return [*self.forward, *self.backward, *self.update]

    @cached_property
    def carried(self) -> Vector:
        """The parameters and the optimiser's state: what one step hands to the next."""
        starts = (equation.variable.after(-1) for equation in self.update)
        return tuple(variable for variable in starts if variable in self.givens)

    @cached_property
    def works_second_step(self) -> bool:
        return self.config.steps > 1 and self.config.optimizer.name != "sgd"

    @cached_property
    def equations(self) -> list[Equation]:
        """All that the handbook works: one step, then the next one's forward pass or all of it."""
        constants = self.givens.keys() - set(self.carried)
        again = self.step if self.works_second_step else self.forward
        return [*self.step, *(equation.next_step(constants) for equation in again)]

    def names(self, variable: Variable) -> list[Variable]:
        """The variable under each of its names: where stages coincide, yhat[1] is also h5[1] and z5[1]."""
        if variable.of:
            if not any(part in self.aliases for part in variable.of):
                return [variable]
            return [variable._replace(of=of) for of in product(*map(self.names, variable.of))]
        start = variable._replace(step=0) if variable.step else variable
        return [variable, *(alias.after(variable.step) for alias in self.aliases.get(start, ()))]
