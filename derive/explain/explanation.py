"""What `derive explain` says of one quantity, without the words."""

from functools import cached_property
from typing import NamedTuple

from gmpy2 import mpq

from derive.equations.form import total
from derive.equations.variable import Variable
from derive.explain.paths import MOST, Group, Paths, product_of, sum_of
from derive.explain.plain import Plain, PlainLine
from derive.values.arithmetic import Number, Undefined
from derive.values.rounding import rounded, significant
from derive.working.as_typed import on_this_side, spelt_out
from derive.working.calculator import Operand
from derive.working.lines import Working


class Product(NamedTuple):
    route: list[str]
    paths: int
    whole: bool  # whether the route reaches the objective
    stages: list[str]


def counted(count: int) -> str:
    return f"{count:,}" if count < 10**15 else "~" + significant(mpq(count), 3).text


class Explanation:
    def __init__(self, working: Working, asked: Variable) -> None:
        self._working, self._derivation, self._plain = working, working.derivation, Plain(working)
        self.asked, self.paths = asked, Paths(working.derivation, asked)
        self.start, self.objective, self.gradient = map(
            self.paths.named, (self.paths.start, self.paths.objective, self.paths.gradient)
        )

    @property
    def line(self) -> PlainLine:
        return self._plain.line(self.asked)

    @property
    def other_names(self) -> list[str]:
        return [name.id for name in self._derivation.network.names(self.asked) if name != self.asked]

    @property
    def origin(self) -> str:
        if self.asked in self._derivation.equations:
            return "worked"
        if self.asked in self._derivation.givens:
            return "given"
        first = self.asked._replace(step=0)
        fixed = first in self._derivation.givens and first not in self._derivation.network.carried
        return "fixed" if fixed else "trained"

    @property
    def operands(self) -> list[str]:
        equation = self._derivation.equations.get(self.asked)
        return [variable.id for variable in dict.fromkeys(equation.operands if equation else ())]

    @property
    def users(self) -> list[str]:
        return [e.variable.id for e in self._derivation.network.equations if self.asked in e.operands]

    @cached_property
    def undefined(self) -> bool:
        """Nothing checks the derivatives by a target, or after the last step, so one may not exist."""
        try:
            return not self.paths.groups
        except Undefined:
            return True

    @cached_property
    def _shown(self) -> list[Group]:
        groups = self.paths.groups
        if len(groups) <= MOST:
            return groups
        # Behind ReLU and pooling, most paths carry nothing.
        return [group for group in groups[: MOST - 1] if group.product] or groups[:1]

    @property
    def rest(self) -> list[Group]:
        return self.paths.groups[len(self._shown) :]

    def _operand(self, variable: Variable) -> Operand:
        """A number from the config keeps its spelling, even as a local derivative."""
        value = self.paths.values[variable]
        if equation := self.paths.links.get(variable):
            if equation.form.expr.is_Symbol:
                return self._operand(equation.operands[0])
            return Operand(value, equation.form.is_constant)
        return Operand(value, self.paths.named(variable) in self._derivation.givens)

    @property
    def factors(self) -> list[PlainLine]:
        """Each factor of the products, once."""
        lines = []
        for factor in dict.fromkeys(factor for group in self._shown for factor in group.factors):
            equation, operand = self.paths.links.get(factor), self._operand(factor)
            stages, aside = [self._plain.stated(operand)], ""
            if equation:
                if not (equation.form.is_constant or equation.form.expr.is_Symbol):
                    operands = list(map(self._operand, equation.operands))
                    stages = self._plain.arithmetic(
                        spelt_out(on_this_side(equation.form.expr, [o.value for o in operands])),
                        operands,
                        operand.value,
                    )
                formula = self._plain.formula(equation, self.paths.named)
                stages = formula + stages
                aside = self._choice(factor) if equation.operands and not formula else ""
            lines.append(PlainLine(self.paths.named(factor).id, stages, aside))
        return lines

    def _choice(self, factor: Variable) -> str:
        """A slope of max or min has no formula to show, so the formula that it comes from is shown."""
        equation = self._derivation.equations[factor.of[0]]
        formula = self._plain.formula(equation, self.paths.named)
        return " ".join([self.paths.named(equation.variable).id, *formula]) if formula else ""

    @property
    def products(self) -> list[Product]:
        return [
            Product(
                [self.paths.named(variable).id for variable in route],
                count,
                route[-1] == self.paths.objective,
                self._plain.arithmetic(product_of(len(factors)), list(map(self._operand, factors)), product),
            )
            for route, count, factors, product in self._shown
        ]

    @cached_property
    def _terms(self) -> list[Number]:
        rest = [sum_of([group.product for group in self.rest])] if self.rest else []
        return [group.product for group in self._shown] + rest

    @property
    def remainder(self) -> list[str]:
        return [self._plain.stated(Operand(self._terms[-1]))]

    @property
    def sum(self) -> PlainLine:
        terms, value = self._terms, sum_of(self._terms)
        stages = self._plain.arithmetic(total(len(terms)).expr, list(map(Operand, terms)), value)
        return PlainLine(self.gradient.id, stages, self._working.exact(value))

    @property
    def carried(self) -> str:
        """With stepwise rounding, the handbook's gradient, if rounding on the way has made it another."""
        if not self._derivation.rounder or self.gradient not in self._derivation.values:
            return ""
        shown = self._working.shown(self.gradient)
        return "" if shown == rounded(sum_of(self._terms), self._working.config.decimals) else shown.text
