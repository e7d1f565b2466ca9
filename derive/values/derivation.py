"""A network, evaluated for one set of numbers and checked."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches
from functools import cached_property
from itertools import chain
from operator import eq
from unicodedata import normalize

from gmpy2 import mpq

from derive.config.model import Config
from derive.config.stand_ins import stand_ins
from derive.equations.equation import Equation
from derive.equations.network import Network
from derive.equations.variable import LR, Variable
from derive.refusal import Fault, Refusal, quoted
from derive.values.arithmetic import Number, Undefined
from derive.values.program import Program, Rounder, Values, needed_for
from derive.values.rounding import rounded
from derive.values.training import Progress, Training, train
from derive.values.verify import verify


class Derivation:
    def __init__(self, config: Config, progress: Progress = iter) -> None:
        for self.config in stand_ins(config):
            try:
                self._work_out()
                break
            except Undefined as error:
                refusal = Refusal(Fault(config.source, 0, self._undefined(error)))
        else:
            raise refusal
        config, network = self.config, self.network
        if config.steps > 1:
            self.training = train(network, self.givens, self.rounder, progress)
        else:
            self.training = Training([self[network.objective], self[network.objective.after()]])
        self._record(self.training)

    def _work_out(self) -> None:
        self.network = network = Network(self.config)
        self.givens = givens(network)
        self.rounder = self.stepwise_rounder(network)
        program = Program(network.equations, runs=self.config.steps)
        self.unrounded = self.givens | program.lossless(self.givens)
        self.check = verify(network, self.unrounded)
        self.values = self.givens | program(self.givens, self.rounder) if self.rounder else self.unrounded

    def _undefined(self, error: Undefined) -> str:
        culprit = error.variable
        if culprit and culprit.role in ("slope", "gradient"):
            culprit = culprit.of[0]
        typed = next((e.form.typed for e in self.network.equations if e.variable == culprit), "")
        if self.config.letters:
            where = typed and f" The last fault was in {quoted(typed)}."
            cure = "Give 'variables' that do, with `detail: symbols`."
            return f"no seeded numbers give every formula a value.{where} {cure}"
        cure = "a smaller 'lr'" if error.variable and error.variable.step else "other numbers"
        where = typed and f"in the formula {quoted(typed)}, "
        return f"{where}{error}. Try {cure}" + ", or more 'decimals'" * bool(self.rounder) + "."

    def __getitem__(self, variable: Variable) -> Number:
        return self.values[variable]

    @cached_property
    def ids(self) -> dict[str, Variable]:
        return {name.id: variable for variable in self.values for name in self.network.names(variable)}

    def find(self, text: str, source: str = "id", line: int = 0, others: Iterable[str] = ()) -> Variable:
        """The quantity with this id, in any letter case and spacing. `others` may be suggested too."""
        typed = compact(text)
        if variable := self.lookup(typed):
            return variable
        # Comparing with every id of a large network would take seconds.
        fewer = sorted(self.ids, key=lambda name: -sum(map(eq, name, typed)))[:3000]
        nearest = ", ".join(get_close_matches(typed[:40], [*others, *fewer], n=4, cutoff=0))
        raise Refusal(Fault(source, line, f"there is no {quoted(text)}. The nearest are: {nearest}"))

    def lookup(self, typed: str) -> Variable | None:
        if typed in self.ids:
            return self.ids[typed]
        alike = self._caseless.get(typed.casefold(), set())
        return next(iter(alike)) if len(alike) == 1 else None

    @cached_property
    def _caseless(self) -> dict[str, set[Variable]]:
        spellings = defaultdict(set)
        for name, variable in self.ids.items():
            spellings[name.casefold()].add(variable)
        return spellings

    def stepwise_rounder(self, network: Network) -> Rounder | None:
        """With stepwise rounding, each result is carried on as it is printed."""
        decimals = self.config.decimals
        if self.config.rounding == "exact":
            return None
        constant = {e.variable for e in network.equations if e.form.is_constant}
        return lambda variable, value: value if variable in constant else rounded(value, decimals).value

    def rounded_otherwise(self) -> "Derivation":
        """With stepwise rounding if this is exact, and the other way round."""
        return Derivation(replace(self.config, rounding="exact" if self.rounder else "stepwise"))

    @cached_property
    def equations(self) -> dict[Variable, Equation]:
        return {equation.variable: equation for equation in self.network.equations}

    def _record(self, training: Training) -> None:
        later = {self.network.objective.after(step): loss for step, loss in enumerate(training.losses)}
        frozen = [b for layer in self.network.layers if not layer.spec.train_bias for b in layer.biases]
        later |= {bias.after(step): self[bias] for bias in frozen for step in (1, training.steps)}
        if training.last:
            for variable in chain(self.network.parameters, *(s.outputs for s in self.network.samples)):
                later[variable.after(training.steps)] = training.last[variable]
        self.values = self.values | {v: value for v, value in later.items() if v not in self.values}

    def loss_after_step(self, lr: Number) -> Number | None:
        """What one step with another learning rate would give, if that can be computed."""
        program, inputs = self._one_step
        if LR in program.place:  # A formula graph's objective may use no parameter.
            inputs[program.place[LR]] = lr
        try:
            return program.run(inputs, self.rounder)[-1]
        except Undefined:
            return None

    @cached_property
    def _one_step(self) -> tuple[Program, list[Number]]:
        after = self.network.equations[len(self.network.forward) + len(self.network.backward) :]
        program = Program(needed_for([self.network.objective.after()], after))
        return program, [self.values[variable] for variable in program.inputs]


def compact(text: str) -> str:
    """An id as it was typed or pasted, in ASCII and without spaces."""
    return "".join(normalize("NFKC", text).replace("∂", "d").split())


def givens(network: Network) -> Values:
    return {variable: mpq(value) for variable, value in network.givens.items()}
