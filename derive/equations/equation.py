"""The one record of the engine, and the system that layers, losses and optimisers add theirs to."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from sympy import Symbol

from derive.equations.form import Form, slot
from derive.equations.functions import Expr
from derive.equations.variable import Variable, Vector


class Equation(NamedTuple):
    variable: Variable
    form: Form
    operands: Vector
    peers: Vector = ()  # results that its derivatives may be written in, as softmax's are
    via: Vector = ()  # for a gradient: where each of its paths comes from

    @property
    def expr(self) -> Expr:
        """The right-hand side, over symbols named by id."""
        symbols = {slot(i): Symbol(operand.id, real=True) for i, operand in enumerate(self.operands)}
        return self.form.expr.xreplace(symbols).doit()

    def next_step(self, constants: Container[Variable], steps: int = 1) -> "Equation":
        operands = tuple(v if v in constants else v.after(steps) for v in self.operands)
        via = tuple(v.after(steps) for v in self.via)
        return Equation(self.variable.after(steps), self.form, operands, via=via)


@dataclass
class System:
    equations: list[Equation] = field(default_factory=list)
    givens: dict[Variable, Fraction] = field(default_factory=dict)
    aliases: dict[Variable, list[Variable]] = field(default_factory=dict)

    def give(self, variables: Iterable[Variable], values: Iterable[Fraction]) -> None:
        self.givens.update(zip(variables, values, strict=True))

    def write(self, variable: Variable, form: Form, *operands: Variable, peers: Vector = ()) -> Variable:
        self.equations.append(Equation(variable, form, operands, peers))
        return variable
