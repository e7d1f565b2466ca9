"""One person's pass through the equations: from the numbers they start with, by the rules they use."""

from collections.abc import Mapping
from typing import NamedTuple

from sympy import Mul, S

from derive.equations.form import slot
from derive.equations.functions import Expr
from derive.equations.variable import Variable, Vector
from derive.homework.drift import Drift
from derive.homework.spans import Span
from derive.values.arithmetic import Undefined


class Rule(NamedTuple):
    """How one quantity is worked out, rightly or not."""

    expr: Expr
    operands: Vector


Rules = Mapping[Variable, Rule]


class Work:
    """Works out only what it is asked for, so that a slip costs no more than the quantities it reaches."""

    def __init__(
        self,
        rules: Rules,
        known: Mapping[Variable, Span],
        drift: Drift,
        to_zero: bool = True,
        changed: Rules | None = None,
        unchanged: "Work | None" = None,
    ) -> None:
        self.rules, self.known = rules, known
        self._drift, self._to_zero = drift, to_zero
        self._changed, self._unchanged = changed or {}, unchanged
        self._results: dict[Variable, Span | None] = {}
        # Many slips make the same change to one line, and it is worked once for them all.
        self._lines: dict[tuple[object, ...], Span | None] = unchanged._lines if unchanged else {}

    def but(self, changed: Rules) -> "Work":
        return Work(self.rules, self.known, self._drift, self._to_zero, changed, self)

    def rule(self, variable: Variable) -> Rule:
        return self._changed.get(variable) or self.rules[variable]

    def carried(self, variable: Variable) -> Span | None:
        return self.known.get(variable) or self.result(variable)

    def result(self, wanted: Variable) -> Span | None:
        """What its own rule gives, even if it is known. None if it can't be worked out, or needs itself."""
        results, known = self._results, self.known
        if wanted in results or wanted not in self.rules:
            return results.get(wanted)
        # A stack of our own, since a deep network would overflow Python's.
        stack, opened = [wanted], set()
        while stack:
            variable = stack[-1]
            rule = self.rule(variable)
            if variable not in opened:
                opened.add(variable)
                stack += [v for v in rule.operands if v not in known and v not in results and v not in opened]
            elif stack.pop() not in results:
                results[variable] = self._apply(variable, rule)
        return results[wanted]

    def _apply(self, variable: Variable, rule: Rule) -> Span | None:
        operands = [self.known.get(v) or self._results.get(v) for v in rule.operands]
        plain = self._unchanged
        if plain and variable not in self._changed and operands == list(map(plain.carried, rule.operands)):
            return plain.result(variable)
        spans = [operand for operand in operands if operand]
        if len(spans) < len(operands):
            return None
        # Drift is measured on the right formulas, and intervals overstate it only over several lines.
        drifts = variable not in self._changed and not all(v in self.known for v in rule.operands)
        line = (variable, rule.expr, drifts, *spans)
        if line not in self._lines:
            result = self._evaluate(variable, rule.expr, spans)
            self._lines[line] = self._drift.narrowed(variable, result) if result and drifts else result
        return self._lines[line]

    def _evaluate(self, variable: Variable, expr: Expr, operands: list[Span]) -> Span | None:
        try:
            return self._drift.hand_arithmetic(variable, self._to_zero).evaluate(expr, operands)
        except Undefined:
            # Nobody takes the logarithm in 0 × log ŷ, so it need not exist.
            zeros = {slot(i) for i, operand in enumerate(operands) if operand.low == operand.high == 0}
            void = {product: S.Zero for product in expr.atoms(Mul) if zeros.intersection(product.args)}
            return self._evaluate(variable, expr.xreplace(void), operands) if void else None
