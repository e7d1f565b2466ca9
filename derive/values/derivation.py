"""A network, evaluated for one set of numbers and checked."""

from functools import cached_property

from gmpy2 import mpq

from derive.config.model import Config
from derive.equations.equation import Equation
from derive.equations.network import Network
from derive.equations.variable import LOSS, LR, Variable
from derive.refusal import Fault, Refusal
from derive.values.arithmetic import Number, Undefined
from derive.values.program import Program, Settle, Values, needed_for
from derive.values.rounding import rounded
from derive.values.training import Progress, Training, train
from derive.values.verify import verify


class Derivation:
    def __init__(self, config: Config, progress: Progress = iter) -> None:
        self.config = config
        self.network = network = Network(config)
        self.givens = givens(network)
        self.settle = self.settler(network)
        program = Program(network.equations)
        try:
            self.unrounded = self.givens | program(self.givens)
            self.check = verify(network, self.unrounded)
            self.values = self.givens | program(self.givens, self.settle) if self.settle else self.unrounded
        except Undefined as error:
            cure = "more 'decimals' or " * bool(self.settle) + "smaller numbers or a smaller 'lr'"
            raise Refusal(Fault(config.source, 0, f"{error}. Try {cure}.")) from None
        if config.steps > 1:
            self.training = train(network, self.givens, self.settle, progress)
            self._record(self.training)
        else:
            self.training = Training([self[LOSS], self[LOSS.after()]])

    def __getitem__(self, variable: Variable) -> Number:
        return self.values[variable]

    def settler(self, network: Network) -> Settle | None:
        """With stepwise rounding, each result is carried on as it is printed."""
        decimals = self.config.decimals
        if self.config.rounding == "exact":
            return None
        constant = {e.variable for e in network.equations if e.form.is_constant}
        return lambda variable, value: value if variable in constant else rounded(value, decimals).value

    @cached_property
    def equations(self) -> dict[Variable, Equation]:
        return {equation.variable: equation for equation in self.network.equations}

    def _record(self, training: Training) -> None:
        later = {LOSS.after(step): loss for step, loss in enumerate(training.losses)}
        for sample in self.network.samples:
            parameters = (v for layer in sample.layers for row in (*layer.weights, layer.bias) for v in row)
            for variable in (*sample.outputs, *(parameters if sample.number <= 1 else ())):
                later[variable.after(training.steps)] = training.last[variable]
        self.values = later | self.values

    def loss_after_step(self, lr: Number) -> Number | None:
        """What one step with another learning rate would give, if that can be computed."""
        try:
            return self._one_step(self.values | {LR: lr}, self.settle)[LOSS.after()]
        except Undefined:
            return None

    @cached_property
    def _one_step(self) -> Program:
        after = self.network.equations[len(self.network.forward) + len(self.network.backward) :]
        return Program(needed_for([LOSS.after()], after))


def givens(network: Network) -> Values:
    return {variable: mpq(value) for variable, value in network.givens.items()}
