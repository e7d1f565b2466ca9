"""Naming the inner parts of a long formula, as a lecturer says "let u = Xw − y".

Each line is then one step of the chain rule, and its scalar formulas stay short.
"""

from collections.abc import Callable

from derive.arrays.expression import Arithmetic, Array, Definition, Entrywise, Named
from derive.arrays.nested import Shape
from derive.arrays.parts import Expanded
from derive.arrays.products import Product
from derive.arrays.reductions import Softmax
from derive.arrays.squares import Inverse, OfSquare

LONG = 40  # terms: inside a function, a longer sum would keep SymPy busy for seconds


def split(definition: Definition, new_name: Callable[[Shape], Named]) -> list[Definition]:
    """The inner parts' definitions, and last the formula itself, in their names."""
    parts: dict[Array, Named] = {}

    def simple(array: Array) -> Array:
        def operand_of(operand: Array) -> Array:
            operand = simple(operand)
            if _stands_alone(operand, array) and operand not in parts:
                parts[operand] = new_name(operand.shape)
            return parts.get(operand, operand)

        return array.mapped(operand_of)

    whole = definition._replace(formula=simple(definition.formula))
    return [*(Definition(name, part, definition.typed, is_inner=True) for part, name in parts.items()), whole]


def _stands_alone(operand: Array, user: Array) -> bool:
    if isinstance(operand, Named):
        return False
    # Their derivatives are written in their own results, so they need names for those and for their operands.
    if isinstance(operand, Softmax | Inverse) or isinstance(user, Softmax | OfSquare):
        return True
    terms = max(part.fan_in for part in operand.walk())
    if not terms or _is_transpose(user) or isinstance(user, Expanded):
        return False
    if isinstance(user, Arithmetic) and user.name == "add" and operand.shape == user.shape:
        return False
    if terms > LONG:
        return True
    if not isinstance(user, Entrywise):
        return True
    # A lone number's formula is worked once. An entry of an array is worked again wherever it is repeated.
    return bool(user.rank) and not (operand.shape == user.shape and _is_linear(user))


def _is_transpose(array: Array) -> bool:
    return isinstance(array, Product) and len(array.operands) == 1


def _is_linear(user: Entrywise) -> bool:
    """Whether it only adds arrays, or scales one by a number."""
    if user.name in ("add", "subtract", "negate"):
        return True
    first, *others = user.operands
    if user.name == "divide":
        return bool(first.rank) and not others[0].rank
    return user.name == "multiply" and sum(bool(factor.rank) for factor in user.operands) == 1
