"""Which quantities a line makes and uses, and what each of them is about."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from sympy import Piecewise

from derive.equations.equation import Equation
from derive.equations.variable import Variable
from derive.maths.tree import Row, Value, walk
from derive.working.lines import Line, Working


def subject(quantity: Variable) -> Variable:
    """The value or parameter that a derivative or an optimiser's state is about, before any update."""
    return (quantity.of[:2][-1] if quantity.of else quantity)._replace(step=0)


def printed(rows: Iterable[Row]) -> list[Variable]:
    """The quantities whose numbers stand in these formulas."""
    values = (node for row in rows for node in walk(row) if isinstance(node, Value))
    return list(dict.fromkeys(value.variable for value in values))


def put_in(line: Line) -> list[Variable]:
    """The numbers that a line takes from elsewhere. A copy has its one number as its result."""
    is_copy = isinstance(line.result.maths[0], Value)
    return printed(stage.maths for stage in (*line.arithmetic, *[line.result] * is_copy))


def _is_evident(equation: Equation) -> bool:
    is_gate = equation.variable.role == "slope" and isinstance(equation.form.expr, Piecewise)
    is_constant = equation.form.is_constant and equation.variable.role != "gradient"
    return is_gate or is_constant or equation.variable.role == "t"


class Quantities:
    def __init__(self, working: Working) -> None:
        network, self._notation = working.derivation.network, working.notation
        self.equations = {equation.variable: equation for equation in network.equations}
        self._givens, self._forward = network.givens, network.forward
        self._arrays: dict[Variable, list[Variable]] = defaultdict(list)
        for variable in (*network.givens, *self.equations):
            self._arrays[variable.whole].append(variable)

    def given(self) -> set[Variable]:
        """What needs no working: the config's numbers, constants, the count of steps, and a gate's 0 or 1."""
        return {*self._givens, *(v for v, equation in self.equations.items() if _is_evident(equation))}

    def array(self, quantity: Variable) -> list[Variable]:
        """Every entry of the vector or matrix that it belongs to, or that it names."""
        return self._arrays.get(quantity.whole, [])

    def made_by(self, line: Line) -> list[Variable]:
        """One quantity for a scalar line, and its entries for a line in matrix form."""
        if line.variable and line.variable in self.equations:
            return [line.variable]
        whole = line.variable or self._by_symbol.get(line.symbol)
        return printed([line.result.maths]) or (self.array(whole) if whole else [])

    @cached_property
    def _by_symbol(self) -> dict[Row, Variable]:
        """A line in symbols alone does not name its quantity."""
        wholes = (whole for whole in self._arrays if whole.role in ("node", "gradient") and not whole.step)
        return {self._notation.symbol(whole): whole for whole in wholes}

    def users(self, whole: Variable) -> list[Variable]:
        """The arrays, or single numbers, whose formulas use this one."""
        found = (e.variable.whole for e in self._forward if any(v.whole == whole for v in e.operands))
        return list(dict.fromkeys(user for user in found if user.sample in (0, whole.sample or 1)))

    def operands(self, quantity: Variable) -> tuple[Variable, ...]:
        return self.equations[quantity].operands if quantity in self.equations else ()

    def via(self, gradient: Variable) -> tuple[Variable, ...]:
        """Where each of its paths comes from."""
        return self.equations[gradient].via if gradient in self.equations else ()

    def sources(self, quantities: Iterable[Variable]) -> list[Variable]:
        """What they are worked from. A local slope is in no figure, so the values behind it stand in."""
        found: list[Variable] = []
        for quantity in quantities:
            for operand in self.operands(quantity):
                found += self.operands(operand) if operand.role == "slope" else [operand]
        return list(dict.fromkeys(found))
