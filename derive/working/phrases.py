"""Symbols and numbers for running text and tables, as TeX."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from gmpy2 import mpq
from sympy import Mul, Piecewise

from derive.equations.activations import elementwise
from derive.equations.form import Form, slot, tidy
from derive.equations.layers import Layer
from derive.equations.losses import loss_form
from derive.equations.network import Sample
from derive.equations.variable import Variable, gradient, rows
from derive.values.arithmetic import Number, Undefined
from derive.values.program import Program
from derive.values.rounding import in_full, rounded, significant
from derive.working.calculator import Operand, worked_out
from derive.working.keyed import opened
from derive.working.lines import Line, Quoted, Working, exact_tex, relation
from derive.working.printers import Place, Symbols, tex_numeral
from derive.working.tables import digits_wide

VECTOR = 48  # digits: a longer list of numbers has dots in it
PROBE = mpq(1, 1000)
_CENTRAL = Form.written(3, lambda up, down, nudge: (up - down) / (2 * nudge))


class Phrases:
    NAMES = (
        *(
            "sym",
            "stacked",
            "num",
            "shown",
            "stated",
            "size",
            "equals",
            "unrounded",
            "figure",
            "about",
            "digits",
        ),
        *("percent", "vector", "function", "definition", "formula", "power_rule", "probe", "unit", "level"),
        *("loss_term", "place", "extent"),
    )

    def __init__(self, working: Working) -> None:
        self._working, self._derivation = working, working.derivation
        self._notation = notation = working.notation
        self._objective = self._derivation.network.objective
        self.sym, self.stacked = notation.inline, notation.symbol
        self.unit, self.level = notation.unit, notation.layer

    def num(self, variable: Variable) -> str:
        return Quoted.of(variable, self._working.numeral(variable))

    def shown(self, variable: Variable) -> str:
        """Always to the same places, for a column of a table."""
        return Quoted.of(variable, self._working.shown(variable))

    def stated(self, variable: Variable) -> str:
        sign = relation(self._derivation[variable], self._working.numeral(variable).value)
        return f"{self.sym(variable)} {sign} {self.num(variable)}"

    def equals(self, value: Number) -> str:
        """A relation sign and a number that follows from the config's own."""
        value = mpq(value) if isinstance(value, Fraction) else value
        numeral = self._working.calculator.numeral(Operand(value, typed=True))
        return f"{relation(value, numeral.value)} {tex_numeral(numeral.text)}"

    def size(self, variable: Variable) -> str:
        return self.shown(variable).removeprefix("-")

    def unrounded(self, variable: Variable) -> str:
        return exact_tex(self._derivation.unrounded[variable], whole=24, first=20)

    def figure(self, value: Number) -> str:
        return tex_numeral(rounded(value, self._derivation.config.decimals).text)

    def about(self, value: Number, digits: int = 3) -> str:
        """To a few significant digits."""
        near = significant(value, digits).value if value else mpq(0)
        numeral = in_full(near, digits)
        assert numeral
        if near != value and 1 <= abs(near) < 10:  # 1.00, since a bare 1 would read as exact
            numeral = rounded(near, digits - 1)
        return tex_numeral(numeral.text)

    def digits(self, value: Number) -> str:
        """For comparing two results by eye."""
        return tex_numeral(rounded(value, 9).text) if abs(value) > 1e-4 or not value else self.about(value, 7)

    def percent(self, part: Number) -> str:
        numeral = rounded(100 * part, 1)
        if numeral.value == 100 and part != 1:
            return r"{>}99.9\%" if part < 1 else r"{>}100\%"
        if part and 2000 * part < 1:
            return self.about(100 * part, 2) + r"\%"
        return tex_numeral(numeral.text.removesuffix(".0")) + r"\%"

    def vector(self, variables: Iterable[Variable]) -> str:
        entries = tuple(variables)
        if entries and len(entries[0].indices) > 2:  # Channels: the first one stands for all.
            grid = [v for v in entries if v.indices[0] == entries[0].indices[0]]
            return f"[{self._listed(grid)}" + r", \ldots " * (len(grid) < len(entries)) + "]"
        return self._listed(entries)

    def _listed(self, variables: Iterable[Variable]) -> str:
        first, *others = table = rows(tuple(variables)) or ((),)
        if others:
            whole = "[" + ", ".join(map(self._listed, table[:VECTOR])) + "]"
            return whole if digits_wide(whole) <= VECTOR else rf"[{self._listed(first)}, \ldots ]"
        numerals = list(map(self.num, first))
        room = max(2, min(6, VECTOR // int(max(map(digits_wide, numerals), default=0) + 1)))
        if len(numerals) > room:
            numerals = [*numerals[: min(3, room - 1)], r"\ldots ", numerals[-1]]
        listed = ", ".join(numerals)
        return listed if len(numerals) == 1 else f"[{listed}]"

    def function(self, layer: Layer) -> str:
        return self._notation.function(layer.spec.activation)

    def definition(self, activation: str) -> list[str]:
        """An activation's formula, then its slope's, unless that is a matter of cases."""
        form, name, z = (
            elementwise(activation),
            self._notation.function(activation),
            self._notation.letters["z"],
        )
        local, picks = form.local(0)
        written = form.expr if form.typed else opened(form.expr)
        formulas = (
            [f"{name}({z}) = {Symbols([z]).print(written)}"] if form.typed or written != form.expr else []
        )
        if not local.expr.has(Piecewise) and not (form.typed and local.expr.count_ops() > 8):
            operands = [(z, f"{name}({z})")[pick] for pick in picks]
            formulas.append(f"{name}'({z}) = {Symbols(operands).print(local.expr)}")
        return formulas

    def formula(self, variable: Variable) -> str:
        line = self._working.line(variable)
        return f"{line.symbol} = {(line.formulas or [line.result])[-1].tex}"

    def loss_term(self, yhat: str, y: str) -> str:
        """One term of a loss that is the user's own formula."""
        return Symbols([yhat, y]).print(
            loss_form(self._derivation.config.loss, 1).expr, Place.FACTOR if "_" in y else Place.ALONE
        )

    def place(self, variable: Variable) -> str:
        """An entry's indices, for running text."""
        indices = ", ".join(str(self.unit(index)) for index in variable.indices)
        return f"({indices})" if len(variable.indices) > 1 else indices

    def extent(self, entries: Sequence[Variable]) -> str:
        return r"{\times}".join(map(str, entries[-1].indices))

    def power_rule(self, sample: Sample, derivative: Variable) -> str:
        """A squared loss's derivative by the first output, before its constants are multiplied together."""
        equation = self._derivation.equations[sample.loss]
        scale, square = equation.form.part_with(0).doit().as_coeff_Mul()
        inner = tidy(square.diff(slot(0)).factor())
        printer = Symbols([self.sym(operand) for operand in equation.operands])
        local, picks = equation.form.local(0)
        stages = [
            self.stacked(
                derivative if derivative.role == "share" else gradient(sample.outputs[0], sample.loss)
            ),
            printer.print(inner if scale == 1 else Mul(scale, inner, evaluate=False), Place.TERM),
            Symbols([printer.operands[pick] for pick in picks]).print(local.expr),
        ]
        return " = ".join(dict.fromkeys(stages))

    def probe(self, parameter: Variable) -> Line | None:
        """A finite difference coarse enough to repeat on a calculator, if a formula's domain allows."""
        try:
            return self._probe(parameter)
        except Undefined:
            return None

    def _probe(self, parameter: Variable) -> Line:
        derivation = self._derivation
        forward, given = Program(derivation.network.forward), derivation.givens
        losses = [
            forward(given | {parameter: given[parameter] + nudge})[self._objective]
            for nudge in (PROBE, -PROBE)
        ]
        operands = [*map(Operand, losses), Operand(PROBE, typed=True)]
        arithmetic, result = self._working.arithmetic(
            _CENTRAL.expr, operands, worked_out(_CENTRAL.expr, [*losses, PROBE])
        )
        loss = self.sym(self._objective)
        loss = f"({loss})" if "_" in loss else loss
        symbol = Symbols([loss + "_{+}", loss + "_{-}", r"\varepsilon "]).print(_CENTRAL.expr)
        return Line(symbol, [], arithmetic, result)
