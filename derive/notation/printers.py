"""One form, printed three ways: in symbols, with numbers put in, and as Python for a calculator.

Terms are printed in the order in which they stand, so numbers take the very places of their symbols.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import IntEnum
from itertools import pairwise
from typing import Generic, TypeVar

from gmpy2 import mpq
from sympy import Add, Mul, Pow, S

from derive.equations.form import POSITION, slot
from derive.equations.functions import Expr
from derive.equations.variable import Variable
from derive.maths import tree
from derive.maths.tree import Fraction, Root, Row, Scripts, Token, Value, bracketed, word
from derive.notation.symbols import FUNCTIONS
from derive.values.rounding import in_full

Printed = TypeVar("Printed")

_EXTREMES = {"larger": "max", "smaller": "min"}


class Place(IntEnum):
    """How tightly the surroundings bind."""

    ALONE = 0
    TERM = 1
    FACTOR = 2
    BASE = 3


def signed(expr: Expr) -> tuple[bool, Expr]:
    """Whether a term is subtracted, and the term without that sign."""
    first, *rest = Mul.make_args(expr)
    if not (first.is_Rational and first.p < 0):
        return False, expr
    size = Mul(-1, first)
    return True, Mul(*rest, evaluate=False) if size is S.One and rest else Mul(size, *rest, evaluate=False)


def term_count(expr: Expr) -> int:
    """Of a sum, which may have a factor before it."""
    return len(Add.make_args(Mul.make_args(expr)[-1]))


def shortened(expr: Expr, dots: int) -> Expr:
    """A long sum's first two terms and its last, with the slot `dots` for the rest."""
    *scale, last = Mul.make_args(expr)
    short = Add(*last.args[:2], slot(dots), last.args[-1], evaluate=False)
    return Mul(*scale, short, evaluate=False)


def _spelt(number: Expr) -> str:
    """½ as a fraction, and 0.01 as a decimal."""
    numeral = None if abs(number.p) == 1 and number.q in (2, 4, 8) else in_full(mpq(number.p, number.q), 40)
    return numeral.text if numeral else str(number)


def is_reciprocal(expr: Expr) -> bool:
    return bool(expr.is_Pow and expr.exp.is_Rational and expr.exp.p < 0)


class Printer(ABC, Generic[Printed]):
    """Decides the order and the brackets. A subclass spells each part."""

    def print(self, expr: Expr, place: Place = Place.ALONE) -> Printed:
        if expr.is_Symbol:
            return self.operand(POSITION[expr], place)
        if expr.is_Rational:
            return self.numeral(_spelt(expr), place)
        if expr.is_Add:
            return self._bracket_if(place > Place.TERM, self._sum(Add.make_args(expr)))
        if expr.is_Mul or is_reciprocal(expr):
            negative, size = signed(expr)
            if negative:
                return self._bracket_if(
                    place > Place.ALONE, self.sum([(True, self.print(size, Place.FACTOR))])
                )
            return self._bracket_if(place == Place.BASE, self.quotient(Mul.make_args(expr)))
        if expr.is_Pow and expr.exp is not S.Half:
            power = self.power(self.print(expr.base, Place.BASE), expr.exp)
            return self._bracket_if(place == Place.BASE, power)
        name, args = ("sqrt", [expr.base]) if expr.is_Pow else (type(expr).__name__, expr.args)
        call = self.call("Abs" if name == "magnitude" else name, [self.print(arg) for arg in args])
        return self._bracket_if(place == Place.BASE and bool(args), call)

    def _sum(self, terms: Sequence[Expr]) -> Printed:
        printed = []
        for negative, size in map(signed, terms):
            printed.append((negative, self.print(size, Place.FACTOR if negative else Place.TERM)))
        return self.sum(printed)

    def quotient(self, factors: Sequence[Expr]) -> Printed:
        under = list(filter(is_reciprocal, factors))
        if not under:
            return self.product([self.print(factor, Place.FACTOR) for factor in factors])
        over = [factor for factor in factors if factor not in under]
        flipped = [f.base if f.exp.p == -f.exp.q else Pow(f.base, -f.exp, evaluate=False) for f in under]
        return self.fraction(Mul(*over, evaluate=False), Mul(*flipped, evaluate=False))

    def _bracket_if(self, needed: bool, printed: Printed) -> Printed:
        return self.bracket(printed) if needed else printed

    @abstractmethod
    def operand(self, position: int, place: Place) -> Printed: ...
    @abstractmethod
    def numeral(self, text: str, place: Place) -> Printed: ...
    @abstractmethod
    def bracket(self, inside: Printed) -> Printed: ...
    @abstractmethod
    def sum(self, terms: list[tuple[bool, Printed]]) -> Printed:
        """Each term comes with whether it is subtracted."""

    @abstractmethod
    def product(self, factors: list[Printed]) -> Printed: ...
    @abstractmethod
    def fraction(self, top: Expr, bottom: Expr) -> Printed: ...
    @abstractmethod
    def power(self, base: Printed, exponent: Expr) -> Printed: ...
    @abstractmethod
    def call(self, name: str, args: list[Printed]) -> Printed: ...


class Python(Printer[str]):
    def __init__(self, operands: Sequence[str]) -> None:
        self.operands = operands

    def operand(self, position: int, place: Place) -> str:
        return self.numeral(self.operands[position], place)

    def numeral(self, text: str, place: Place) -> str:
        return self._bracket_if(place > Place.ALONE and (text[0] == "-" or "/" in text), text)

    def bracket(self, inside: str) -> str:
        return f"({inside})"

    def sum(self, terms: list[tuple[bool, str]]) -> str:
        (is_negative, first), *rest = terms
        return "-" * is_negative + first + "".join(f" {'-' if minus else '+'} {term}" for minus, term in rest)

    def product(self, factors: list[str]) -> str:
        return "*".join(factors)

    def fraction(self, top: Expr, bottom: Expr) -> str:
        return f"{self.print(top, Place.FACTOR)}/{self.print(bottom, Place.BASE)}"

    def power(self, base: str, exponent: Expr) -> str:
        return f"{base}**{self.print(exponent, Place.BASE)}"

    def call(self, name: str, args: list[str]) -> str:
        constant = {"Pi": "pi", "Exp1": "e"}.get(name)
        return constant or f"{_EXTREMES.get(name, name.lower())}({', '.join(args)})"


class _Maths(Printer[Row]):
    def numeral(self, text: str, place: Place) -> Row:
        is_loose = (
            text[0] == "-" or ("e" in text and place > Place.TERM) or ("/" in text and place == Place.BASE)
        )
        return self._bracket_if(is_loose and place > Place.ALONE, tree.numeral(text))

    def bracket(self, inside: Row) -> Row:
        return bracketed(inside)

    def sum(self, terms: list[tuple[bool, Row]]) -> Row:
        (is_negative, first), *rest = terms
        nodes = [tree.NEGATIVE, *first] if is_negative else list(first)
        for minus, term in rest:
            nodes += (tree.MINUS if minus else tree.PLUS, *term)
        return tuple(nodes)

    def fraction(self, top: Expr, bottom: Expr) -> Row:
        return (Fraction(self.print(top), self.print(bottom)),)

    def power(self, base: Row, exponent: Expr) -> Row:
        return tree.scripted(base, self.print(exponent))

    def call(self, name: str, args: list[Row]) -> Row:
        inside = tree.joined(tree.COMMA, args)
        match name:
            case "Pi":
                return (Token("letter", "π"),)
            case "Exp1":
                return word("e")
            case "sqrt":
                return (Root(inside),)
            case "Abs":
                return bracketed(inside, "||")
            case "exp" if _is_flat(inside):
                return tree.scripted(word("e"), inside)
        name = {"log": "ln", **_EXTREMES}.get(name, name)
        return FUNCTIONS.get(name, word(name)) + bracketed(inside)


def _is_flat(row: Row) -> bool:
    return not tree.is_raised(row) and not any(isinstance(node, Fraction) for node in tree.walk(row))


class Numbers(_Maths):
    """Given the `quantities`, each number is marked as the value of its own."""

    def __init__(self, numerals: Sequence[str], quantities: Sequence[Variable] = ()) -> None:
        self._numerals, self._quantities = numerals, quantities

    def operand(self, position: int, place: Place) -> Row:
        number = self.numeral(self._numerals[position], place)
        return (Value(self._quantities[position], number),) if self._quantities else number

    def product(self, factors: list[Row]) -> Row:
        return tree.joined(tree.TIMES, factors)


class Symbols(_Maths):
    def __init__(self, operands: Sequence[Row]) -> None:
        self._operands = operands

    def operand(self, position: int, place: Place) -> Row:
        symbol = self._operands[position]
        return self._bracket_if(place == Place.BASE and not _is_flat(symbol), symbol)

    def product(self, factors: list[Row]) -> Row:
        nodes = list(factors[0])
        for before, factor in pairwise(factors):
            nodes += (tree.DOT if _would_run_together(before, factor) else tree.THIN, *factor)
        return tuple(nodes)


def _would_run_together(before: Row, after: Row) -> bool:
    is_derivative = isinstance(before[0], Fraction) and before[0].top[0] == tree.PARTIAL
    first = _base(after[0])
    is_number = tree.is_kind(first, "number") or (isinstance(first, Fraction) and first.small)
    return is_derivative or is_number or _is_word(before) or _is_word(after)


def _base(node: tree.Node) -> tree.Node:
    return node.base if isinstance(node, Scripts) else node


def _is_word(factor: Row) -> bool:
    base = _base(factor[0])
    return len(factor) == 1 and isinstance(base, Token) and base.kind == "word" and len(base.text) > 1
