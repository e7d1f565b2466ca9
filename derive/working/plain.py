"""Worked lines for a terminal. Each quantity goes by its id, so that it can be asked about in turn."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from sympy import Add, Mul, Piecewise

from derive.equations.equation import Equation
from derive.equations.form import slot
from derive.equations.functions import Expr
from derive.equations.variable import Variable, gradient
from derive.values.arithmetic import Number
from derive.values.links import link
from derive.values.rounding import SHORT, first_digits, in_full, rounded
from derive.working.calculator import Operand
from derive.working.lines import EQUAL, MOST_TERMS, Stage, Working, relation
from derive.working.notation import FUNCTIONS
from derive.working.printers import Python


class Worked(NamedTuple):
    name: str
    stages: list[str]  # each opens with = or ≈
    exact: str = ""


def readable(python: str) -> str:
    return python.replace("**", "^").replace("*", " × ").replace("log(", "ln(")


def _sign(tex: str) -> str:
    return "=" if tex == EQUAL else "≈"


class Plain:
    def __init__(self, working: Working) -> None:
        self._working, self._derivation = working, working.derivation
        self._decimals = working.config.decimals

    def stated(self, operand: Operand) -> str:
        numeral = self._working.calculator.numeral(operand)
        return f"{_sign(relation(operand.value, numeral.value))} {numeral.text}"

    def exact(self, value: Number) -> str:
        """Whole if it is short, else its first digits. Nothing if the rounded result says it all."""
        if relation(value, rounded(value, self._decimals).value) == EQUAL:
            return ""
        if numeral := in_full(value, max(SHORT, self._decimals + 4)):
            return numeral.text
        mantissa, e, power = first_digits(value, self._decimals + 4).text.partition("e")
        return f"{mantissa}…{e}{power}"

    def line(self, variable: Variable) -> Worked:
        equation, value = self._derivation.equations.get(variable), self._derivation[variable]
        if equation is None:
            stage = self.stated(self._working.operand(variable))
            return Worked(variable.id, [stage], "" if stage.startswith("=") else self.exact(value))
        line = self._working.line(variable)
        formulas = dict.fromkeys([*self._chain_rule(equation), *self.formula(equation)])
        formulas.pop(f"= {variable.id}", None)
        stages = [*formulas, *self._stages(line.arithmetic, line.result, value)]
        return Worked(variable.id, stages, self.exact(value))

    def arithmetic(self, expr: Expr, operands: list[Operand], value: Number) -> list[str]:
        return self._stages(*self._working.arithmetic(expr, operands, value), value)

    def _stages(self, stages: Sequence[Stage], result: Stage, value: Number) -> list[str]:
        return [
            *(f"{_sign(stage.relation)} {readable(stage.work)}" for stage in stages),
            f"{_sign(result.relation)} {rounded(value, self._decimals).text}",
        ]

    def _chain_rule(self, equation: Equation) -> Iterator[str]:
        variable, terms = equation.variable, []
        for via in equation.via:
            objective, bottom = variable.of[:2]
            via = via._replace(step=0)
            factors = [gradient(via, objective)] * (via != objective) + [link(self._derivation, bottom, via)]
            ids = [factor.after(variable.step).id for factor in factors]
            is_alone = len(ids) == len(equation.via) == 1
            terms.append(ids[0] if is_alone else " × ".join(f"({name})" for name in ids))
        if terms:
            yield "= " + " + ".join([*terms[:2], "…", terms[-1]] if len(terms) > MOST_TERMS else terms)

    def formula(self, equation: Equation, named: Callable[[Variable], Variable] = lambda v: v) -> list[str]:
        """The right-hand side in ids, unless it is a bare number."""
        expr = equation.form.expr
        if expr.has(Piecewise):
            return self._by_name(equation.variable, named)
        if not equation.operands:
            return []
        *scale, last = Mul.make_args(expr)
        if len(terms := Add.make_args(last)) > MOST_TERMS:
            short = Add(*terms[:2], slot(equation.form.size), terms[-1], evaluate=False)
            expr = Mul(*scale, short, evaluate=False)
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
