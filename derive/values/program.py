"""The one evaluator. Each form becomes a function once; a list of equations is then one loop."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache, partial
from math import prod
from operator import itemgetter
from typing import Any

from gmpy2 import mpq
from sympy import Piecewise

from derive.equations.equation import Equation
from derive.equations.form import POSITION, slots
from derive.equations.functions import Expr, NamedFunction
from derive.equations.variable import Variable
from derive.values.arithmetic import (
    BITS,
    MOST_DIGITS,
    TRUE,
    Arithmetic,
    Number,
    Undefined,
    granted,
    kept,
    precisely,
    spread,
)

Values = dict[Variable, Number]
Function = Callable[[Sequence[Number]], Any]
Rounder = Callable[[Variable, Number], Number]

USUAL_DIGITS = 10_000  # the most for the working, unless the program is so small that it can afford more
AFFORDED = 8_000_000  # digits × operands × runs
USUAL_SPREAD = 80  # bits. Even a product of two such values survives being added to a large one.


@lru_cache(maxsize=4096)
def compiled(expr: Expr, arithmetic: Arithmetic = TRUE) -> Function:
    """A function from the slots' values to the expression's. Closures, so no text is ever run as code."""
    if expr.is_Symbol:
        return itemgetter(POSITION[expr])
    if expr.is_Rational:
        constant = mpq(expr.p, expr.q)
        return lambda _: constant
    if isinstance(expr, Piecewise):
        (chosen, test), (otherwise, _) = expr.args
        then, else_, holds = (compiled(part, arithmetic) for part in (chosen, otherwise, test))
        return lambda v: then(v) if holds(v) else else_(v)
    if expr.is_Relational:
        more, less = compiled(expr.gts, arithmetic), compiled(expr.lts, arithmetic)
        return lambda v: arithmetic.compare(more(v), less(v)) > 0
    parts = [compiled(part, arithmetic) for part in expr.args]
    if expr.is_Mul and len(parts) == 2:
        left, right = parts
        return lambda v: left(v) * right(v)
    combine: Function
    if expr.is_Add or expr.is_Mul:
        combine = arithmetic.total if expr.is_Add else prod  # type: ignore[assignment]
    elif isinstance(expr, NamedFunction):
        combine = compiled(expr.formula(*slots(len(parts))), arithmetic)
    else:
        function = arithmetic.power if expr.is_Pow else getattr(arithmetic, type(expr).__name__, _unreal)
        return lambda v: function(*[part(v) for part in parts])
    return lambda v: combine([part(v) for part in parts])


def _unreal(*_: Number) -> Number:
    raise Undefined("it is not a real number")


class Program:
    def __init__(self, equations: Sequence[Equation], arithmetic: Arithmetic = TRUE, runs: int = 1) -> None:
        self.results = [equation.variable for equation in equations]
        computed = set(self.results)
        used = dict.fromkeys(operand for equation in equations for operand in equation.operands)
        self.inputs = [variable for variable in used if variable not in computed]
        self.place = {variable: i for i, variable in enumerate([*self.inputs, *self.results])}
        functions = {form: compiled(form.expr, arithmetic) for form in {e.form for e in equations}}
        self._steps = [
            (e.variable, functions[e.form], [self.place[v] for v in e.operands]) for e in equations
        ]
        work = runs * sum(len(equation.operands) for equation in equations)
        self._most_digits = min(MOST_DIGITS, max(USUAL_DIGITS, round(AFFORDED // (work or 1), -3)))

    def __call__(
        self, givens: Mapping[Variable, Number], rounder: Rounder | None = None, bits: int = BITS
    ) -> Values:
        """Every value. `rounder` may replace each result before it is carried on, as rounding does."""
        return dict(zip(self.place, self.run([givens[v] for v in self.inputs], rounder, bits), strict=True))

    def lossless(self, givens: Mapping[Variable, Number]) -> Values:
        """Every value, with digits enough that a small one is never lost beside a large one."""
        bits = BITS
        while True:
            values = self(givens, bits=bits)
            apart = spread(values.values())
            if (needed := BITS + apart - USUAL_SPREAD) <= bits:
                return values
            bits = granted(needed, BITS + 2 * apart, self._most_digits)

    def run(self, inputs: list[Number], rounder: Rounder | None = None, bits: int = BITS) -> list[Number]:
        """The same, by position in `place`, for loops that can't afford a dict."""
        return precisely(partial(self.once, inputs, rounder), bits, self._most_digits)

    def once(self, inputs: list[Number], rounder: Rounder | None = None) -> list[Number]:
        values = inputs.copy()
        for variable, function, places in self._steps:
            try:
                value = kept(function([values[place] for place in places]))
            except Undefined as error:
                raise Undefined(f"{variable.id} can't be computed: {error}", variable) from None
            values.append(rounder(variable, value) if rounder else value)
        return values


def needed_for(wanted: Iterable[Variable], equations: Sequence[Equation]) -> list[Equation]:
    needed, chosen = set(wanted), []
    for equation in reversed(equations):
        if equation.variable in needed:
            needed.update(equation.operands)
            chosen.append(equation)
    return chosen[::-1]
