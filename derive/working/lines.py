"""A worked line: the formula, the numbers put in, the products, the result."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from sympy import Add, Mul, Piecewise

from derive.equations.equation import Equation
from derive.equations.form import POSITION, slot, total
from derive.equations.functions import Expr
from derive.equations.variable import Variable, gradient, share, slope
from derive.values.arithmetic import Number, is_exact
from derive.values.derivation import Derivation
from derive.values.rounding import SHORT, Numeral, as_ratio, first_digits, in_full, rounded
from derive.working.calculator import Calculator, Operand, Sum, worked_out
from derive.working.keyed import on_this_side, opened
from derive.working.notation import Notation
from derive.working.printers import Linked, Numbers, Python, Symbols, link, tex_numeral

MOST_TERMS = 64  # a longer sum is printed with an ellipsis, unless the config asks for full detail
MOST_PATHS = 6
EQUAL, ABOUT = "=", r"\approx"


class Stage(NamedTuple):
    relation: str
    tex: str
    work: str = ""  # the same in Python, for a stage of arithmetic
    linked: str = ""  # the same with \href around each number that comes from elsewhere, if any does


class Quoted(str):
    """A quantity's number as TeX. It remembers the quantity, so that a table's cell can lead to its line."""

    variable: Variable

    @classmethod
    def of(cls, variable: Variable, numeral: Numeral) -> "Quoted":
        quoted = cls(tex_numeral(numeral.text))
        quoted.variable = variable
        return quoted


class Line(NamedTuple):
    symbol: str
    formulas: list[Stage]
    arithmetic: list[Stage]
    result: Stage
    aside: str = ""  # in a quieter style: the exact value, or a matrix's shape
    variable: Variable | None = None


def relation(left: Number, right: Number) -> str:
    return EQUAL if is_exact(left) and is_exact(right) and left == right else ABOUT


def exact_tex(value: Number, whole: int = SHORT, first: int = 7) -> str:
    """Whole if it is short, else its first digits and an ellipsis."""
    if numeral := in_full(value, whole):
        return tex_numeral(numeral.text)
    mantissa, e, power = first_digits(value, first).text.partition("e")
    return tex_numeral(mantissa + "…" + e + power).replace("…", r"\ldots ")


class Working:
    def __init__(self, derivation: Derivation) -> None:
        self.derivation, self.config = derivation, derivation.config
        self.notation = Notation(self.config)
        self.calculator = Calculator(self.config.decimals)
        self.line = cache(self._line)

    def shown(self, variable: Variable) -> Numeral:
        return rounded(self.derivation[variable], self.config.decimals)

    def operand(self, variable: Variable) -> Operand:
        equation = self.derivation.equations.get(variable)
        typed = equation.form.is_constant if equation else not variable.step
        return Operand(self.derivation[variable], typed or variable.role == "t")

    def numeral(self, variable: Variable) -> Numeral:
        """As it stands among other numbers: 0.5 as it was typed, 0.270 as it was rounded."""
        return self.calculator.numeral(self.operand(variable))

    def aside(self, value: Number) -> str:
        decimals = self.config.decimals
        if as_ratio(value) == rounded(value, decimals).value:
            return ""
        return exact_tex(value, max(SHORT, decimals + 4), decimals + 4)

    def in_force(self, equation: Equation) -> Expr:
        """The right-hand side, in the one case that holds if it has several."""
        form = equation.form
        return (
            form.expr
            if form.is_constant
            else on_this_side(form.expr, [*map(self.derivation.__getitem__, equation.operands)])
        )

    def _line(self, variable: Variable) -> Line:
        equation = self.derivation.equations[variable]
        symbol = self.notation.symbol(variable)
        expr = self.in_force(equation)
        formulas = dict.fromkeys([symbol, *self._formulas(equation, expr)])
        operands = [self.operand(operand) for operand in equation.operands]
        value = self.derivation[variable]
        if self.derivation.settle:
            value = worked_out(equation.form.expr, [operand.value for operand in operands])
        workable = not (equation.form.is_constant or self._too_long(expr))
        names = [operand.id for operand in equation.operands] if workable else []
        arithmetic, result = self.arithmetic(opened(expr) if workable else None, operands, value, names)
        if workable and expr.is_Symbol:  # A copy: its number was made in another line.
            result = result._replace(linked=link(names[POSITION[expr]], result.tex))
        stages = [Stage(EQUAL, tex) for tex in formulas][1:]
        return Line(symbol, stages, arithmetic, result, self.aside(self.derivation[variable]), variable)

    def arithmetic(
        self, expr: Expr | None, operands: list[Operand], value: Number, names: Sequence[str] = ()
    ) -> tuple[list[Stage], Stage]:
        """From the numbers put in to the result. A stage that no calculator could follow is left out."""
        shown = rounded(value, self.config.decimals)
        stages: list[Stage] = []
        before = value
        while expr is not None and not expr.is_Atom:
            numerals = self.calculator.fit(operands, [Sum(expr, range(len(operands)), shown)])
            if numerals is None:
                break
            texts, values = [numeral.text for numeral in numerals], [numeral.value for numeral in numerals]
            now = worked_out(expr, values)
            whole = all(relation(o.value, v) == EQUAL for o, v in zip(operands, values, strict=True))
            sign = EQUAL if whole else relation(before, now)
            linked = Linked(texts, names).print(expr) if names and not stages else ""
            stages.append(Stage(sign, Numbers(texts).print(expr), Python(texts).print(expr), linked))
            before = now
            expr, operands = _multiplied_out(expr, operands, values)
        result = Stage(relation(before, shown.value), tex_numeral(shown.text))
        if stages and stages[-1].tex == result.tex:  # as in −y with y put in
            return stages[:-1], result._replace(relation=stages[-1].relation)
        return stages, result

    def _too_long(self, expr: Expr) -> bool:
        return len(Add.make_args(Mul.make_args(expr)[-1])) > MOST_TERMS and self.config.detail != "full"

    def _formulas(self, equation: Equation, expr: Expr) -> Iterator[str]:
        variable, form = equation.variable, equation.form
        if variable.role == "slope":
            yield self.named(variable)
        # The numbers of a sum over many paths say more than its symbols do.
        many = len(equation.via) > MOST_PATHS and self.config.detail != "full"
        if equation.via:
            links = [
                self._link(variable, via)
                for via in (equation.via[:2] + equation.via[-1:] if many else equation.via)
            ]
            yield " + ".join([*links[:2], r"\cdots ", links[2]] if many else links)
        if not (equation.operands or form.typed) or expr.has(Piecewise):
            return
        printer = Symbols([self.named(operand) for operand in equation.operands])
        if many or self._too_long(expr):
            *scale, last = Mul.make_args(expr)
            printer.operands = [*printer.operands, r"\cdots "]
            short = Add(*last.args[:2], slot(form.size), last.args[-1], evaluate=False)
            yield printer.print(Mul(*scale, short, evaluate=False))
        else:
            yield printer.print(expr)

    def _link(self, variable: Variable, via: Variable) -> str:
        """One path of the chain rule, in partials."""
        objective, bottom = variable.of[:2]
        if via == objective and (direct := share(bottom, via, objective)) in self.derivation.equations:
            return self.notation.symbol(direct)
        local = self.notation.symbol(slope(via, bottom))
        return (
            local if via == objective else rf"{self.notation.symbol(gradient(via, objective))} \cdot {local}"
        )

    def named(self, variable: Variable) -> str:
        """An activation's slope goes by its name, σ′(z). Anything else, by its symbol."""
        if variable.role == "slope":
            output, z = variable.of
            form = self.derivation.equations[output].form
            activation = type(form.expr).__name__ if not form.typed else form.typed * (z.role == "z")
            if name := self.notation.function(activation):
                return f"{name}'({self.notation.symbol(z)})"
        return self.notation.symbol(variable)


def _multiplied_out(
    expr: Expr, operands: Sequence[Operand], values: Sequence[Number]
) -> tuple[Expr | None, list[Operand]]:
    """A sum of several products as the sum of their values, worked from the printed operands."""
    terms = expr.args if expr.is_Add else ()
    if sum(term.is_Mul and term.args[0].is_Symbol for term in terms) < 2:
        return None, []
    products = [
        Operand(worked_out(term, values), term.is_Symbol and operands[POSITION[term]].typed) for term in terms
    ]
    return total(len(terms)).expr, products
