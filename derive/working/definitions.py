"""Formulas that are stated without numbers: an activation's, a loss's, and the rule behind a line."""

from sympy import Mul, Piecewise

from derive.equations.activations import elementwise
from derive.equations.form import slot, tidy
from derive.equations.network import Sample
from derive.equations.variable import Variable, gradient
from derive.maths.tree import EQUAL, PRIME, Row, bracketed, joined
from derive.notation.printers import Place, Symbols
from derive.working.as_typed import spelt_out
from derive.working.lines import Working

LONGEST_SLOPE = 8  # operations, in the slope of the lecturer's own activation


class Definitions:
    def __init__(self, working: Working) -> None:
        self._working, self._derivation, self._notation = working, working.derivation, working.notation

    def activation(self, activation: str) -> list[Row]:
        """An activation's formula, then its slope's, unless that is a matter of cases."""
        form, name = elementwise(activation), self._notation.function(activation)
        z = self._notation.letters["z"]
        applied, formulas = name + bracketed(z), []
        written = form.expr if form.typed else spelt_out(form.expr)
        if form.typed or written != form.expr:
            formulas.append((*applied, EQUAL, *Symbols([z]).print(written)))
        local, picks = form.local(0)
        if not local.expr.has(Piecewise) and not (form.typed and local.expr.count_ops() > LONGEST_SLOPE):
            slope = Symbols([(z, applied)[pick] for pick in picks]).print(local.expr)
            formulas.append((*name, PRIME, *bracketed(z), EQUAL, *slope))
        return formulas

    def formula(self, variable: Variable) -> Row:
        line = self._working.line(variable)
        return (*line.symbol, EQUAL, *(line.formulas or [line.result])[-1].maths)

    def by_chain_rule(self, variable: Variable) -> Row:
        """This gives away no local derivative."""
        line = self._working.line(variable)
        return line.symbol + line.formulas[0].written if line.formulas else line.symbol

    def power_rule(self, sample: Sample, derivative: Variable) -> Row:
        """A squared loss's derivative by the first output, before its constants are multiplied together."""
        equation = self._derivation.equations[sample.loss]
        scale, square = equation.form.part_with(0).doit().as_coeff_Mul()
        inner = tidy(square.diff(slot(0)).factor())
        operands = [self._notation.inline(operand) for operand in equation.operands]
        local, picks = equation.form.local(0)
        subject = derivative if derivative.role == "share" else gradient(sample.outputs[0], sample.loss)
        stages = [
            self._notation.symbol(subject),
            Symbols(operands).print(inner if scale == 1 else Mul(scale, inner, evaluate=False), Place.TERM),
            Symbols([operands[pick] for pick in picks]).print(local.expr),
        ]
        return joined(EQUAL, dict.fromkeys(stages))
