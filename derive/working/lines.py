"""A worked line: the formula, the numbers put in, the products, the result."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from sympy import Piecewise

from derive.equations.equation import Equation
from derive.equations.form import POSITION, total
from derive.equations.functions import Expr
from derive.equations.variable import Variable
from derive.maths import tree
from derive.maths.tree import ABOUT, EQUAL, Row, Token, Value
from derive.notation.printers import Numbers, Python, Symbols, shortened, term_count
from derive.notation.symbols import Notation
from derive.values.arithmetic import Number, is_exact
from derive.values.arrays import ArrayDerivation
from derive.values.derivation import Derivation
from derive.values.rounding import SHORT, Numeral, as_ratio, first_digits, in_full, rounded
from derive.values.wholes import Wholes
from derive.working.as_typed import on_this_side, spelt_out
from derive.working.calculator import Calculator, Operand, Sum, worked_out
from derive.working.chain_rule import chain_rule

MOST_TERMS = 64  # a longer sum is printed with an ellipsis, unless the config asks for full detail
MOST_PATHS = 6  # The numbers of a sum over more paths say more than its symbols do.


class Stage(NamedTuple):
    relation: Token
    maths: Row
    work: str = ""  # the same in Python, for a stage in numbers

    @property
    def written(self) -> Row:
        return (self.relation, *self.maths)


class Line(NamedTuple):
    symbol: Row
    formulas: list[Stage]
    arithmetic: list[Stage]
    result: Stage
    aside: Row = ()  # in a quieter style: the exact value, or a matrix's shape
    variable: Variable | None = None

    @property
    def stages(self) -> list[Stage]:
        return [*self.formulas, *self.arithmetic, self.result]


def relation(left: Number, right: Number) -> Token:
    return EQUAL if is_exact(left) and is_exact(right) and left == right else ABOUT


def exact_digits(value: Number, whole: int = SHORT, first: int = 7) -> str:
    """Whole if it is short, else its first digits and an ellipsis."""
    if numeral := in_full(value, whole):
        return numeral.text
    mantissa, e, power = first_digits(value, first).text.partition("e")
    return f"{mantissa}…{e}{power}"


class Working:
    def __init__(self, derivation: Derivation) -> None:
        self.derivation, self.config = derivation, derivation.config
        self.notation = Notation(self.config, derivation.network.arrays)
        self.calculator = Calculator(self.config.decimals)
        self.line, self.wholes = cache(self._line), Wholes(derivation)

    @cached_property
    def arrays(self) -> ArrayDerivation:
        return ArrayDerivation(self.derivation)

    def shown(self, variable: Variable) -> Numeral:
        return rounded(self.derivation[variable], self.config.decimals)

    def operand(self, variable: Variable) -> Operand:
        equation = self.derivation.equations.get(variable)
        typed = equation.form.is_constant if equation else not variable.step
        return Operand(self.derivation[variable], typed or variable.role == "t")

    def numeral(self, variable: Variable) -> Numeral:
        """As it stands among other numbers: 0.5 as it was typed, 0.270 as it was rounded."""
        return self.calculator.numeral(self.operand(variable))

    def exact(self, value: Number) -> str:
        """The digits that follow a result in grey. None if the result says it all."""
        decimals = self.config.decimals
        if as_ratio(value) == rounded(value, decimals).value:
            return ""
        return exact_digits(value, max(SHORT, decimals + 4), decimals + 4)

    def in_force(self, equation: Equation) -> Expr:
        """The right-hand side, in the one case that holds if it has several."""
        if equation.form.is_constant:
            return equation.form.expr
        return on_this_side(equation.form.expr, [self.derivation[operand] for operand in equation.operands])

    def _line(self, variable: Variable) -> Line:
        """A number that has no equation is just stated."""
        symbol, value = self.notation.symbol(variable), self.derivation[variable]
        equation = self.derivation.equations.get(variable)
        if equation is None:
            numeral = self.numeral(variable)
            stated = Stage(relation(value, numeral.value), tree.numeral(numeral.text), numeral.text)
            return Line(symbol, [], [], stated, variable=variable)

        expr, exact = self.in_force(equation), self.exact(value)
        formulas = dict.fromkeys(formula for formula in self._formulas(equation, expr) if formula != symbol)
        operands = [self.operand(operand) for operand in equation.operands]
        if self.derivation.rounder:
            value = worked_out(equation.form.expr, [operand.value for operand in operands])
        workable = not (equation.form.is_constant or self._too_long(expr))
        typed_in = spelt_out(expr) if workable else None
        arithmetic, result = self.arithmetic(typed_in, operands, value, equation.operands)
        if workable and expr.is_Symbol:  # A copy: its number was made in another line.
            result = result._replace(maths=(Value(equation.operands[POSITION[expr]], result.maths),))
        stages = [Stage(EQUAL, formula) for formula in formulas]
        return Line(symbol, stages, arithmetic, result, tree.numeral(exact) if exact else (), variable)

    def arithmetic(
        self, expr: Expr | None, operands: list[Operand], value: Number, quantities: Sequence[Variable] = ()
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
            stages.append(Stage(sign, Numbers(texts, quantities).print(expr), Python(texts).print(expr)))
            before, quantities = now, ()
            expr, operands = _multiplied_out(expr, operands, values)
        result = Stage(relation(before, shown.value), tree.numeral(shown.text), shown.text)
        if stages and stages[-1].work == result.work:  # as in −y with y put in
            return stages[:-1], result._replace(relation=stages[-1].relation)
        return stages, result

    def _too_long(self, expr: Expr) -> bool:
        return term_count(expr) > MOST_TERMS and self.config.detail != "full"

    def _formulas(self, equation: Equation, expr: Expr) -> Iterator[Row]:
        variable, form = equation.variable, equation.form
        if variable.role == "slope":
            yield self.named(variable)
        most_paths = len(equation.via) if self.config.detail == "full" else MOST_PATHS
        if paths := chain_rule(self.derivation, equation, most_paths):
            products = (tree.joined(tree.DOT, map(self.notation.symbol, path)) for path in paths)
            yield tree.joined(tree.PLUS, (product or (tree.DOTS,) for product in products))
        if not (equation.operands or form.typed) or expr.has(Piecewise):
            return
        if len(equation.via) > most_paths or self._too_long(expr):
            expr = shortened(expr, dots=form.size)
        yield Symbols([*map(self.named, equation.operands), (tree.DOTS,)]).print(expr)

    def named(self, variable: Variable) -> Row:
        """An activation's slope goes by its name, σ′(z). Anything else, by its symbol."""
        if variable.role == "slope":
            output, z = variable.of
            form = self.derivation.equations[output].form
            activation = type(form.expr).__name__ if not form.typed else form.typed * (z.role == "z")
            if name := self.notation.function(activation):
                return (*name, tree.PRIME, *tree.bracketed(self.notation.symbol(z)))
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
