"""An expression over arrays as Python. Where NumPy and PyTorch differ, see `libraries.py`."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from enum import IntEnum
from fractions import Fraction
from typing import NamedTuple

from gmpy2 import mpq

from derive.arrays.expression import Arithmetic, Array, Constant, Function, Named, Slope, constant, names_in
from derive.arrays.grids import Pooled
from derive.arrays.parts import Diagonal, Expanded, Flattened, Masked, Picked
from derive.arrays.products import Product, as_matrices
from derive.arrays.reductions import Reduced
from derive.arrays.samples import OverSamples
from derive.arrays.squares import Determinant, Inverse
from derive.config.array_formulas import definitions_of
from derive.formats.code.names import Names
from derive.formats.code.numbers import number

KINKED = ("relu", "leaky_relu", "abs", "max", "min")
_LONG = 10**5  # A product of longer integers could pass the 64 bits that the libraries take.


class Binding(IntEnum):
    COMPARISON = 0
    SUM = 1
    MATMUL = 2  # Python binds @ as it does *, but a reader is glad of the brackets.
    PRODUCT = 3
    POWER = 4
    ATOM = 5


class Code(NamedTuple):
    text: str
    binding: Binding = Binding.ATOM

    def within(self, least: Binding) -> str:
        return self.text if self.binding >= least else f"({self.text})"


def is_formula(function: str) -> bool:
    """Whether an activation is the lecturer's formula in z, and not a name."""
    return function == "z" or not function.isidentifier()


def written_out(activation: Function | Slope) -> Array:
    """The lecturer's formula, with the layer's sums for its z."""
    (sums,) = activation.operands
    assert isinstance(sums, Named)
    return definitions_of({"activation": activation.name}, {"z": sums})[-1].formula


class Printer(ABC):
    module: str
    axis: str  # the keyword
    keepdims: str

    def __init__(self, names: Names, on_kink: bool, of_each: Collection[Named] = ()) -> None:
        """Where a layer mixes samples, the arrays `of_each` are held for all of them, and `i` picks one."""
        self.names, self._on_kink, self._of_each = names, on_kink, of_each

    def is_of_each(self, name: Named) -> bool:
        return name.whole.subject in self._of_each

    def __call__(self, array: Array) -> str:
        return self.code(array).text

    def value(self, array: Array) -> str:
        """As what a name is given, or a function takes."""
        return self(array)

    def atom(self, array: Array) -> str:
        return self.code(array).within(Binding.ATOM)

    def at_kink(self, array: Array) -> Code:
        """An argument that is compared with something."""
        if self._on_kink and names_in(array):
            return Code(f"snap({self(array)})")
        return Code(self.value(array), self.code(array).binding)

    def code(self, array: Array) -> Code:
        match array:
            case Named():
                return Code(self.names(array, "[i]" * self.is_of_each(array)))
            case Constant(_, value):
                return Code(f"{self.module}.{value}") if isinstance(value, str) else _numeral(value)
            case Arithmetic():
                return self._arithmetic(array)
            case Function(_, name) if is_formula(name):
                return self.code(written_out(array))
            case Function(arguments, name):
                texts = [self.at_kink(one).text if name in KINKED else self.value(one) for one in arguments]
                return Code(self.function(name, texts))
            case Product():
                return self._product(array)
            case Reduced() | Expanded():
                return self._reduction(array)
            case Picked((whole,), indices):
                places = ", ".join(str(index - 1) if index else ":" for index in indices)
                return Code(f"{self.atom(whole)}[{places}]")
            case Flattened((grid,)):
                return Code(f"{self.atom(grid)}.flatten()")
            case Masked((scores,)):
                return Code(f"masked({self(scores)})")
            case Pooled((grid,), window, name):
                return Code(
                    self.pooled(name, self.at_kink(grid) if name == "max" else self.code(grid), window)
                )
            case OverSamples((term,), name):
                return Code(f"{self.module}.stack([{self(term)} for i in batch]).{name}({self.axis}=0)")
            case Diagonal((operand,)):
                return Code(f"{self.module}.diag({self(operand)})")
            case Inverse((square,)):
                return Code(f"{self.module}.linalg.inv({self(square)})")
            case Determinant((square,)):
                return Code(f"{self.module}.linalg.det({self(square)})")
        return self.own(array)

    @abstractmethod
    def own(self, array: Array) -> Code:
        """What each library spells in its own way."""

    @abstractmethod
    def function(self, name: str, arguments: Sequence[str]) -> str: ...
    @abstractmethod
    def pooled(self, name: str, grid: Code, window: int) -> str: ...
    @abstractmethod
    def logsumexp(self, array: Array, options: list[str]) -> str: ...

    def _arithmetic(self, array: Arithmetic) -> Code:
        match array.name, array.operands:
            case "add", (first, *others):
                terms = (self._term(*_signed(term)) for term in others)
                return Code(self.code(first).within(Binding.SUM) + "".join(terms), Binding.SUM)
            case "subtract", (first, second):
                return Code(self.code(first).within(Binding.SUM) + self._term(True, second), Binding.SUM)
            case "power", (base, exponent) if not _reciprocal(array):
                if exponent == constant(Fraction(1, 2)):
                    return self.code(Arithmetic((base,), "sqrt"))
                is_whole = isinstance(base, Constant) and self(base).isdigit()
                return Code(f"{self.atom(base)}{'.0' * is_whole}**{self.atom(exponent)}", Binding.POWER)
            case "multiply" | "divide" | "negate" | "power", _:
                return self._quotient(array)
            case "sqrt", (Constant() as square,):
                return Code(f"{self.atom(square)}**0.5", Binding.POWER)
        return Code(f"{self.module}.{array.name}({self.value(array.operands[0])})")

    def _term(self, is_subtracted: bool, term: Array) -> str:
        return f" {'-' if is_subtracted else '+'} {self.code(term).within(Binding.MATMUL)}"

    def _quotient(self, array: Array) -> Code:
        is_negative, size = _signed(array)
        over, under = _factors(size)
        first, *others = over or [constant(1)]
        if not (others or under or is_negative):
            return self.code(first)
        text = self.code(first).within(Binding.PRODUCT)
        text += "".join(f" * {self.factor(factor)}" for factor in others)
        text += "".join(f" / {self.code(factor).within(Binding.POWER)}" for factor in under)
        return Code("-" * is_negative + text, Binding.PRODUCT)

    def factor(self, array: Array) -> str:
        """One that is not the first."""
        return self.code(array).within(Binding.POWER)

    def _product(self, array: Product) -> Code:
        operands, order = array.operands, as_matrices(array.axes, array.result)
        if order is None:
            return self._on_stacks(array)
        if len(operands) == 1:
            return Code(f"{self.atom(operands[0])}.T")
        if not array.summed:
            return Code(f"{self.module}.outer({', '.join(self(operands[i]) for i, _ in order)})")
        if order[0] == (1, True) and [operand.rank for operand in operands] == [1, 2]:
            order = [(0, False), (1, False)]  # x @ W, as it was written
        left, right = (
            Code(f"{self.atom(operands[i])}.T") if turned and operands[i].rank > 1 else self.code(operands[i])
            for i, turned in order
        )
        first = left.text if left.binding == Binding.MATMUL else left.within(Binding.POWER)
        return Code(f"{first} @ {right.within(Binding.POWER)}", Binding.MATMUL)

    def _on_stacks(self, array: Product) -> Code:
        pattern = f"{','.join(array.axes)}->{array.result}"
        return Code(f'{self.module}.einsum("{pattern}", {", ".join(map(self, array.operands))})')

    def _reduction(self, array: Reduced | Expanded) -> Code:
        inner: Array = array
        added: tuple[int, ...] = ()
        while isinstance(inner, Expanded):
            added = (inner.axis, *added)
            inner = inner.operands[0]
        if isinstance(array, Expanded) and not (isinstance(inner, Reduced) and added == inner.axes):
            return Code(self.expanded(array.operands[0], array.axis))
        assert isinstance(inner, Reduced)
        operand = inner.operands[0]
        if inner.name == "norm":
            return Code(f"{self.module}.linalg.norm({self.value(operand)}{', keepdims=True' * bool(added)})")
        if inner.name == "sum" and isinstance(operand, Diagonal) and operand.rank == 1 and not added:
            return Code(f"{self.module}.trace({self(operand.operands[0])})")
        options = [self.along(inner.axes)] if inner.rank or added else []
        options += [f"{self.keepdims}=True"] if added else []
        if inner.name == "logsumexp":
            return Code(self.logsumexp(operand, options))
        return Code(f"{self.atom(operand)}.{inner.name}({', '.join(options)})")

    def along(self, axes: tuple[int, ...]) -> str:
        return f"{self.axis}={axes[0] if len(axes) == 1 else axes}"

    def expanded(self, array: Array, axis: int) -> str:
        if not array.rank:
            return f"{self.module}.atleast_1d({self.value(array)})"
        return f"{self.atom(array)}[{':, ' * axis}None]"


def _numeral(value: Fraction) -> Code:
    text = str(value) if value.denominator == 1 and abs(value) < _LONG else number(mpq(value))
    return Code(text, Binding.PRODUCT if value < 0 or "/" in text else Binding.ATOM)


def _signed(array: Array) -> tuple[bool, Array]:
    """Whether it starts with a minus sign, and the rest of it."""
    match array:
        case Constant(_, Fraction() as value) if value < 0:
            return True, constant(-value)
        case Arithmetic((size,), "negate"):
            return True, size
        case Arithmetic((first, *others), "multiply" | "divide" as name):
            is_negative, size = _signed(first)
            return is_negative, Arithmetic((size, *others), name)
    return False, array


def _reciprocal(array: Array) -> Array | None:
    """What a negative power divides by."""
    match array:
        case Arithmetic((base, Constant(_, Fraction() as exponent)), "power") if exponent < 0:
            return base if exponent == -1 else Arithmetic((base, constant(-exponent)), "power")
    return None


def _factors(array: Array) -> tuple[list[Array], list[Array]]:
    """Those above the line, and those below it."""
    match array:
        case Arithmetic(factors, "multiply"):
            parts = list(map(_factors, factors))
            return [one for over, _ in parts for one in over], [one for _, under in parts for one in under]
        case Arithmetic((top, bottom), "divide"):
            over, under = _factors(top)
            return over, [*under, bottom]
    if divisor := _reciprocal(array):
        return [], [divisor]
    return [] if array == constant(1) else [array], []
