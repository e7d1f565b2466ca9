"""One quantity of a training step, in each of its forms."""

from fractions import Fraction
from itertools import chain
from typing import Any, NamedTuple

from sympy import Symbol

from derive.equations.equation import Equation
from derive.equations.functions import Expr, NamedFunction
from derive.equations.variable import Variable
from derive.explain.paths import Paths
from derive.explain.plain import Plain
from derive.formats.terminal import explained, laid_out
from derive.maths.tex import tex
from derive.typeset.breaks import aligned
from derive.values.arithmetic import Number, is_exact
from derive.working.lines import Line, Working

ROOM = 42  # ems across a notebook's cell


def _fraction(value: Number) -> Fraction | None:
    return Fraction(int(value.numerator), int(value.denominator)) if is_exact(value) else None


class Route(NamedTuple):
    """All the paths that begin with `ids`: one, if they end at the loss. `value` sums their products."""

    ids: tuple[str, ...]
    paths: int
    value: float
    exact: Fraction | None


class Quantity:
    """What `step[id]` gives. In Jupyter it displays its worked line."""

    def __init__(self, working: Working, variable: Variable) -> None:
        self._working, self._variable = working, variable

    @property
    def _number(self) -> Variable:
        """For whatever only one number has."""
        return self._variable

    @property
    def _value(self) -> Number:
        return self._working.derivation[self._number]

    @property
    def _equation(self) -> Equation | None:
        return self._working.derivation.equations.get(self._number)

    @property
    def _lines(self) -> list[Line]:
        return [self._working.line(self._number)]

    @property
    def id(self) -> str:
        return self._variable.id

    @property
    def exact(self) -> Fraction | None:
        """None where the value is irrational, or too long a fraction to keep."""
        return _fraction(self._value)

    @property
    def value(self) -> float:
        return float(self._value)

    def __float__(self) -> float:
        return self.value

    @property
    def shape(self) -> tuple[int | str, ...]:
        """An array's lengths. In symbols they may be letters."""
        return ()

    @property
    def entries(self) -> list["Quantity"]:
        """An array's, row by row."""
        return [self]

    def tolist(self) -> Any:
        """As in NumPy: nested lists of floats, or one float."""
        return self.value

    @property
    def shown(self) -> str:
        """As the handbook prints it, in ASCII."""
        return self._working.shown(self._number).text

    @property
    def symbol(self) -> Expr:
        """The SymPy symbol that stands for this quantity in the `expr` of others."""
        return Symbol(self.id, real=True)

    @property
    def expr(self) -> Expr:
        """Its formula over its `operands`, in SymPy's own functions. Without a formula, its symbol."""
        expr = self._equation.expr if self._equation else self.symbol
        while expr.has(NamedFunction):
            expr = expr.replace(lambda e: isinstance(e, NamedFunction), lambda e: e.formula(*e.args))
        return expr

    @property
    def operands(self) -> list["Quantity"]:
        operands = self._equation.operands if self._equation else ()
        return [Quantity(self._working, operand) for operand in dict.fromkeys(operands)]

    @property
    def latex_symbol(self) -> str:
        return tex(self._working.notation.symbol(self._variable))

    @property
    def latex(self) -> str:
        """The worked line, without dollars: formula, numbers put in, result."""
        rows = (line.symbol + tuple(chain(*(stage.written for stage in line.stages))) for line in self._lines)
        return r", \quad ".join(map(tex, rows)) or self.latex_symbol

    @property
    def working(self) -> str:
        """The worked line as plain text, in ids."""
        return laid_out(Plain(self._working).line(self._variable))

    @property
    def routes(self) -> list[Route]:
        """The paths to the loss, grouped where they are many. Their values add up to the gradient."""
        paths = Paths(self._working.derivation, self._number)
        return [
            Route(tuple(paths.named(v).id for v in route), count, float(product), _fraction(product))
            for route, count, _, product in paths.groups
        ]

    def explain(self) -> str:
        """What `derive explain` prints."""
        return explained(self._working, self._variable, self._working.config.language[0])

    def __repr__(self) -> str:
        return self.working

    def _repr_latex_(self) -> str:
        rows = []
        for row in chain(*aligned(self._lines, ROOM)):
            indent = r"\qquad " if row.indented else ""
            aside = rf" \quad {{\color{{gray}}{{\scriptstyle {tex(row.aside)}}}}}" if row.aside else ""
            rows.append(f"{tex(row.symbol)} & {indent}{tex(row.maths)}{aside}")
        body = r" \\ ".join(rows) or self.latex_symbol
        return r"$\displaystyle \begin{aligned}" + body + r"\end{aligned}$"
