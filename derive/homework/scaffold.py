"""A line with its numbers left out: for a worksheet to fill in, and as a hint."""

from sympy import Piecewise, sign

from derive.equations.variable import Variable
from derive.maths.tree import BLANK, EQUAL, Row, bracketed, word
from derive.notation.printers import Numbers, Place
from derive.working.as_typed import spelt_out
from derive.working.lines import Line, Stage, Working

TO_FILL_IN = Stage(EQUAL, (BLANK,))


class _Blanks(Numbers):
    def operand(self, position: int, place: Place) -> Row:
        return self._bracket_if(place == Place.BASE, (BLANK,))

    def call(self, name: str, args: list[Row]) -> Row:
        """Nobody could write in an exponent."""
        return word(name) + bracketed(args[0]) if name == "exp" else super().call(name, args)


def unworked(working: Working, variable: Variable) -> Line:
    """The formulas, the last of them again with a blank for each number, and a blank for the result."""
    line, equation = working.line(variable), working.derivation.equations[variable]
    expr = equation.form.expr
    if equation.form.is_constant or expr.has(Piecewise, sign):
        # Its last formula is the answer, or the case that holds. Only a name or the chain rule may stay.
        keeps_first = variable.role == "slope" or bool(equation.via)
        formulas = line.formulas[:1] if keeps_first and len(line.formulas) > 1 else []
        return Line(line.symbol, formulas, [], TO_FILL_IN, variable=variable)
    blanks = [] if expr.is_Symbol else [Stage(EQUAL, _Blanks(()).print(spelt_out(expr)))]
    return Line(line.symbol, line.formulas, blanks, TO_FILL_IN, variable=variable)


def without_result(line: Line) -> Line | None:
    """None if nothing else is left."""
    *before, _ = line.stages
    return Line(line.symbol, before[:-1], [], before[-1], variable=line.variable) if before else None
