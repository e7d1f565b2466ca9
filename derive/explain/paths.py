"""The paths from a value to an objective: multiply along each, add over all. They are counted, not listed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from sympy import Mul

from derive.equations.equation import Equation
from derive.equations.form import slots, total
from derive.equations.functions import Expr
from derive.equations.reverse import reverse
from derive.equations.variable import Variable, Vector, gradient
from derive.values.arithmetic import BITS, Number
from derive.values.derivation import Derivation
from derive.values.links import link, local
from derive.values.program import Program, Values, needed_for
from derive.working.calculator import worked_out

MOST = 12  # paths or groups that are worked out


class Group(NamedTuple):
    """All the paths that begin with `route`. If that reaches the objective, it is one path."""

    route: Vector
    paths: int
    factors: Vector  # each link's local derivative, then the gradient where a route stops short
    product: Number


def product_of(size: int) -> Expr:
    return Mul(*slots(size), evaluate=False)


def sum_of(numbers: Sequence[Number]) -> Number:
    return worked_out(total(len(numbers)).expr, numbers)


class Paths:
    """Takes a value or its gradient. Variables are the first step's; `named` gives them at the step asked."""

    def __init__(self, derivation: Derivation, asked: Variable) -> None:
        self._derivation, self.step = derivation, asked.step
        self.objective, self.start = derivation.network.objective, asked._replace(step=0)
        if asked.role in ("gradient", "share", "shortcut"):
            self.objective, self.start = asked.of[:2]
        forward = derivation.network.forward
        self._equations = {e.variable: e for e in needed_for([self.objective], forward)}
        self._users: dict[Variable, list[Variable]] = defaultdict(list)
        for equation in self._equations.values():
            for operand in dict.fromkeys(equation.operands):
                self._users[operand].append(equation.variable)
        self.gradient = gradient(self.start, self.objective)
        if asked.role == "share":
            self.gradient = asked._replace(step=0)
            self._keep_to(derivation.equations[self.gradient].via)
        self._counts = {self.objective: 1}
        for variable in (*reversed(self._equations), self.start):
            if variable != self.objective:
                self._counts[variable] = sum(self._counts[user] for user in self._users[variable])
        self.count = 0 if self.start == self.objective else self._counts[self.start]

    def _keep_to(self, via: Vector) -> None:
        """A share is the sum of only those paths that pass through `via`."""
        before = {equation.variable for equation in needed_for(via, list(self._equations.values()))}
        users = self._users[self.start]
        self._users[self.start] = [u for u in users if u in via] or [u for u in users if u in before]

    def named(self, variable: Variable) -> Variable:
        moved = variable.after(self.step)
        moves = variable.of or variable in self._equations
        return moved if moves or moved in self._derivation.values else variable

    def _routes(self, route: Vector, split: bool) -> Iterator[Vector]:
        """Few paths are followed to the end. Many are split at the first fork, and stop at the next."""
        while len(users := self._users[route[-1]]) == 1:
            route = (*route, users[0])
        if users and split:
            for user in users:
                yield from self._routes((*route, user), split=self.count <= MOST)
        else:
            yield route

    @cached_property
    def routes(self) -> list[Vector]:
        return list(self._routes((self.start,), split=True)) if self.count else []

    @cached_property
    def links(self) -> dict[Variable, Equation]:
        pairs = dict.fromkeys(pair for route in self.routes for pair in pairwise(route))
        names = {link(self._derivation, *pair): pair for pair in pairs}
        return {name: local(name, used, self._equations[user]) for name, (used, user) in names.items()}

    @cached_property
    def values(self) -> Values:
        """The forward pass, the gradient wherever a route stops short, and the local derivatives."""
        derivation, forward = self._derivation, list(self._equations.values())
        onward = [gradient(route[-1], self.objective) for route in self.routes if route[-1] != self.objective]
        wanted = {v: self.named(v) for v in (*derivation.givens, *self._equations, *onward)}
        known = {v: derivation[name] for v, name in wanted.items() if name in derivation.values}
        # The derivation keeps only part of a later step, and only some objectives' gradients.
        backward = () if known.keys() >= set(onward) else reverse(forward, self.objective, ())
        missing = needed_for(wanted, [e for e in (*forward, *backward) if e.variable not in known])
        known |= self._run(missing, known)
        return known | self._run(list(self.links.values()), known)

    def _run(self, equations: list[Equation], known: Values) -> Values:
        derivation = self._derivation

        def rounder(variable: Variable, value: Number) -> Number:
            has_line = variable in derivation.equations
            return derivation.rounder(variable, value) if derivation.rounder and has_line else value

        # 1 − σ(z) needs all the digits that σ(z) was worked to.
        bits = max(getattr(value, "precision", BITS) for value in known.values())
        return Program(equations)(known, rounder, max(bits, BITS))

    @cached_property
    def groups(self) -> list[Group]:
        """In the network's order, or the largest first where there are more than will be worked."""
        groups = []
        for route in self.routes:
            factors = [link(self._derivation, *pair) for pair in pairwise(route)]
            factors += [gradient(route[-1], self.objective)] * (route[-1] != self.objective)
            product = worked_out(product_of(len(factors)), [self.values[factor] for factor in factors])
            groups.append(Group(route, self._counts[route[-1]], tuple(factors), product))
        return groups if len(groups) <= MOST else sorted(groups, key=lambda group: -abs(group.product))
