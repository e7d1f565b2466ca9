"""Any id at any step. A derivation holds what the handbook prints; the rest is worked out when asked for."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from functools import cached_property

from derive.config import limits
from derive.equations.equation import Equation
from derive.equations.variable import Variable
from derive.refusal import Fault, Refusal, quoted
from derive.values.arithmetic import Number, Undefined
from derive.values.derivation import Derivation, compact
from derive.values.links import Links
from derive.values.program import Program, Rounder, Values, needed_for
from derive.values.training import Trainer

FOLLOWED = 3  # updates that somebody may work by hand, so that marking follows each of their equations
BY_HAND = 1_000  # equations in a step: nobody works a larger one twice

_AT_STEP = re.compile(r"(.+?)(?:@([0-9]{1,18}))?")
_DERIVATIVE = re.compile(r"(?i)d([^/#]+)/d([^/#]+)(#[0-9]+)?")


class Reach:
    def __init__(self, derivation: Derivation) -> None:
        self.derivation, self._network = derivation, derivation.network
        self._links = Links(derivation)

    def find(self, text: str, source: str = "id", others: Iterable[str] = ()) -> Variable:
        """As `Derivation.find`, among all quantities. It computes no value."""
        typed = compact(text)
        found = self.derivation.lookup(typed) or self._parsed(typed)
        variable = found or self.derivation.find(text, source, others=others)
        if variable.step > self._most_steps:
            cause = f"{quoted(text)} is past the limit of {self._most_steps:,} steps for this network."
            raise Refusal(Fault(source, 0, f"{cause} Ask about an earlier step."))
        return variable

    def _parsed(self, typed: str) -> Variable | None:
        if not (match := _AT_STEP.fullmatch(typed)):
            return None
        stem, step = match[1], int(match[2] or 0)
        if (first := self.derivation.lookup(stem) or self._derivative(stem)) and not first.step:
            return first.after(step)
        # Some quantities, such as Adam's corrected moments, begin with the first update.
        updated = self.derivation.lookup(stem + "@1")
        return updated.after(step - 1) if updated and step else None

    def _derivative(self, stem: str) -> Variable | None:
        if not (match := _DERIVATIVE.fullmatch(stem)):
            return None
        lookup, sample = self.derivation.lookup, match[3] or ""
        top, bottom = (lookup(name + sample) or lookup(name) for name in match.group(1, 2))
        if not (top and bottom) or (sample and not (top.sample or bottom.sample)):
            return None
        return self._links.derivative(top, bottom)

    @cached_property
    def _most_steps(self) -> int:
        """About what the config could ask for: a connection is two operands."""
        connections = 1 + sum(len(equation.operands) for equation in self._network.forward) // 2
        return max(2, self._network.config.steps, min(limits.STEPS, limits.TOTAL_WORK // connections))

    def worked(self, *variables: Variable) -> Derivation:
        """A derivation that has a quantity or an array's entries, and the working since the last update."""
        if all(variable in self.derivation.values for variable in variables):
            return self.derivation
        with self._refusing():
            equations, values = self._alone(*variables)
        return Extended(self, variables, equations, values)

    def followed(self, variables: Sequence[Variable]) -> Derivation:
        """A derivation to mark these by. It has equations from the start for the early steps' quantities."""
        base = self.derivation
        wanted = [v for v in variables if v not in base.equations and v not in base.givens]
        if not wanted:
            return base
        last = FOLLOWED if len(self._network.step) <= BY_HAND else 0
        early = [v for v in wanted if v.step <= last and not self._is_fixed(v)]
        with self._refusing():
            equations = self._from_the_start(early)
            program = Program(equations)
            unrounded = program(base.unrounded)
            values = program(base.values, self._rounder) if base.rounder else dict(unrounded)
            for variable in sorted(set(wanted) - values.keys() - base.values.keys(), key=self._pass_of):
                values[variable] = self._alone(variable)[1][variable]
        return Extended(self, variables, equations, values, unrounded)

    def _alone(self, *variables: Variable) -> tuple[list[Equation], Values]:
        """Their equations and values, from the parameters that training has reached by then."""
        variable = variables[0]  # The entries of an array are all alike in this.
        if self._is_fixed(variable):
            kept = {one: self.derivation[one._replace(step=0)] for one in variables}
            return [], self._start(variable.step) | kept
        count = self._pass_of(variable)
        equations = needed_for(variables, self._pass(count, self._all))
        start = self.derivation.givens | self._start(count)
        values = Program(equations)(start, self._rounder)
        return equations, start | values | self._start(variable.step)

    def _from_the_start(self, variables: Sequence[Variable]) -> list[Equation]:
        """Whole passes, since a slip may reach for any of a step's quantities. The last may stop halfway."""
        network, last = self._network, max(map(self._pass_of, variables), default=0)
        forward = {equation.variable.after(last) for equation in network.forward}
        goes_back = any(self._pass_of(v) == last and v not in forward for v in variables)
        equations = []
        for count in range(last + 1):
            equations += self._pass(count, network.step if count < last or goes_back else network.forward)
            equations += needed_for(variables, self._pass(count, list(self._links.equations.values())))
        return [equation for equation in equations if equation.variable not in self.derivation.equations]

    # A pass is one step's equations. Pass 0 leads from the givens to the first update.

    @property
    def _all(self) -> list[Equation]:
        return [*self._network.step, *self._links.equations.values()]

    def _pass(self, count: int, equations: list[Equation]) -> list[Equation]:
        return [equation.next_step(self._fixed, count) for equation in equations] if count else equations

    def _pass_of(self, variable: Variable) -> int:
        """The pass that works it out. A new weight belongs to the pass before its step."""
        return variable.step - (variable._replace(step=1) in self._updated)

    @cached_property
    def _updated(self) -> set[Variable]:
        return {equation.variable for equation in self._network.update}

    @cached_property
    def _fixed(self) -> set[Variable]:
        return self._network.givens.keys() - set(self._network.carried)

    def _is_fixed(self, variable: Variable) -> bool:
        return variable._replace(step=0) in self._fixed

    def _start(self, count: int) -> Values:
        return {variable.after(count): value for variable, value in self._trainer.after(count).items()}

    @cached_property
    def _trainer(self) -> Trainer:
        return Trainer(self._network, self.derivation.givens, self.derivation.rounder)

    @property
    def _rounder(self) -> Rounder | None:
        """Stepwise rounding rounds the handbook's lines, in any step, and nothing else."""
        rounder, unprinted = self.derivation.rounder, self._links.equations
        if not rounder:
            return None

        def replaced(variable: Variable, value: Number) -> Number:
            first = variable.after(-self._pass_of(variable))
            return value if first in unprinted else rounder(first, value)

        return replaced

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except Undefined as error:
            message = f"{error}. Ask about an earlier step, or try other numbers."
            raise Refusal(Fault(self.derivation.config.source, 0, message)) from None


class Extended(Derivation):
    """A derivation with further equations and values. The one that it extends is left as it was."""

    def __init__(
        self,
        reach: Reach,
        asked: Sequence[Variable],
        equations: list[Equation],
        values: Values,
        unrounded: Values | None = None,
    ) -> None:
        self._base, self._asked = (base := reach.derivation), asked
        self.config, self.givens, self.rounder = base.config, base.givens, base.rounder
        self.check, self.training = base.check, base.training
        self.network = copy(base.network)
        fresh = [equation for equation in equations if equation.variable not in base.equations]
        self.network.equations = [*base.network.equations, *fresh]
        self.values, self.unrounded = values | base.values, (unrounded or {}) | base.unrounded

    def rounded_otherwise(self) -> Derivation:
        other = Reach(self._base.rounded_otherwise())
        return other.followed([other.find(variable.id) for variable in self._asked])
