"""Worked lines for a terminal. Each quantity goes by its id, so that it can be asked about in turn."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sympy import Piecewise

from derive.equations.equation import Equation
from derive.equations.form import slot
from derive.equations.functions import Expr
from derive.equations.variable import Variable
from derive.maths.tree import EQUAL
from derive.notation.printers import Python, shortened, term_count
from derive.notation.symbols import FUNCTIONS
from derive.values.arithmetic import Number
from derive.working.calculator import Operand
from derive.working.chain_rule import chain_rule
from derive.working.lines import MOST_TERMS, Stage, Working, relation


class PlainLine(NamedTuple):
    name: str
    stages: list[str]  # each opens with = or ≈
    exact: str = ""


def readable(python: str) -> str:
    return python.replace("**", "^").replace("*", " × ").replace("log(", "ln(")


def _in_numbers(stages: Sequence[Stage]) -> list[str]:
    return [f"{stage.relation.text} {readable(stage.work)}" for stage in stages]


class Plain:
    def __init__(self, working: Working) -> None:
        self._working, self._derivation = working, working.derivation

    def stated(self, operand: Operand) -> str:
        numeral = self._working.calculator.numeral(operand)
        return f"{relation(operand.value, numeral.value).text} {numeral.text}"

    def line(self, variable: Variable) -> PlainLine:
        line, exact = self._working.line(variable), self._working.exact(self._derivation[variable])
        in_numbers = _in_numbers([*line.arithmetic, line.result])
        equation = self._derivation.equations.get(variable)
        if equation is None:
            return PlainLine(variable.id, in_numbers, "" if line.result.relation == EQUAL else exact)
        formulas = dict.fromkeys([*self._in_partials(equation), *self.formula(equation)])
        formulas.pop(f"= {variable.id}", None)
        return PlainLine(variable.id, [*formulas, *in_numbers], exact)

    def arithmetic(self, expr: Expr, operands: list[Operand], value: Number) -> list[str]:
        stages, result = self._working.arithmetic(expr, operands, value)
        return _in_numbers([*stages, result])

    def _in_partials(self, equation: Equation) -> list[str]:
        paths = chain_rule(self._derivation, equation, MOST_TERMS)
        if len(paths) == 1 and len(paths[0]) == 1:
            return [f"= {paths[0][0].id}"]
        products = [" × ".join(f"({factor.id})" for factor in path) or "…" for path in paths]
        return ["= " + " + ".join(products)] if paths else []

    def formula(self, equation: Equation, named: Callable[[Variable], Variable] = lambda v: v) -> list[str]:
        """The right-hand side in ids, unless it is a bare number."""
        expr = equation.form.expr
        if expr.has(Piecewise):
            return self._by_name(equation.variable, named)
        if not equation.operands:
            return []
        if term_count(expr) > MOST_TERMS:
            expr = shortened(expr, dots=equation.form.size)
        return ["= " + readable(Python([*(named(v).id for v in equation.operands), "…"]).print(expr))]

    def _by_name(self, variable: Variable, named: Callable[[Variable], Variable]) -> list[str]:
        """A slope that is a matter of cases goes by its function's name: relu'(z)."""
        if variable.role != "slope":
            return []
        output, z = variable.of
        function = self._derivation.equations[output].form.expr
        if (name := type(function).__name__) not in FUNCTIONS or function.args != (slot(0),):
            return []
        return [f"= {name}'({named(z.after(variable.step)).id})"]
