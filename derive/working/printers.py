"""One form, printed three ways: in symbols, with numbers put in, and as Python for a calculator.

Terms are printed in the order in which they stand, so numbers take the very places of their symbols.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import IntEnum

from gmpy2 import mpq
from sympy import Add, Mul, Pow, S

from derive.equations.form import POSITION
from derive.equations.functions import Expr
from derive.values.rounding import in_full
from derive.working.notation import FUNCTIONS

_WORD = re.compile(r"\\mathrm\{[A-Za-z]{2,}\}([_^].*)?")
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


def tex_numeral(text: str) -> str:
    if "/" in text:
        top, bottom = text.lstrip("-").split("/")
        return "-" * text.startswith("-") + rf"\tfrac{{{top}}}{{{bottom}}}"
    mantissa, _, power = text.partition("e")
    return rf"{mantissa}{{\times}}10^{{{power}}}" if power else text


def _spelt(number: Expr) -> str:
    """½ as a fraction, and 0.01 as a decimal."""
    numeral = None if abs(number.p) == 1 and number.q in (2, 4, 8) else in_full(mpq(number.p, number.q), 40)
    return numeral.text if numeral else str(number)


class Printer(ABC):
    def __init__(self, operands: Sequence[str]) -> None:
        self.operands = operands

    def print(self, expr: Expr, place: Place = Place.ALONE) -> str:
        if expr.is_Symbol:
            return self.operand(self.operands[POSITION[expr]], place)
        if expr.is_Rational:
            return self.numeral(_spelt(expr), place)
        if expr.is_Add:
            return self._bracket_if(place > Place.TERM, self.sum(Add.make_args(expr)))
        if expr.is_Mul or (expr.is_Pow and expr.exp.is_Rational and expr.exp.p < 0):
            negative, size = signed(expr)
            if negative:
                return self._bracket_if(place > Place.ALONE, "-" + self.print(size, Place.FACTOR))
            return self._bracket_if(place == Place.BASE, self._quotient(Mul.make_args(expr)))
        if expr.is_Pow and expr.exp is not S.Half:
            return self._bracket_if(
                place == Place.BASE, self.power(self.print(expr.base, Place.BASE), expr.exp)
            )
        name, args = ("sqrt", [expr.base]) if expr.is_Pow else (type(expr).__name__, expr.args)
        name = "Abs" if name == "magnitude" else name
        return self._bracket_if(
            place == Place.BASE and bool(args), self.call(name, [self.print(arg) for arg in args])
        )

    def sum(self, terms: Sequence[Expr]) -> str:
        pieces = []
        for term in terms:
            negative, size = signed(term)
            pieces += [
                " - " if negative else " + ",
                self.print(size, Place.FACTOR if negative else Place.TERM),
            ]
        return ("-" if pieces[0] == " - " else "") + "".join(pieces[1:])

    def _quotient(self, factors: Sequence[Expr]) -> str:
        under = [f for f in factors if f.is_Pow and f.exp.is_Rational and f.exp.p < 0]
        if not under:
            return self.product([self.print(factor, Place.FACTOR) for factor in factors])
        over = [factor for factor in factors if factor not in under]
        flipped = [f.base if f.exp.p == -f.exp.q else Pow(f.base, -f.exp, evaluate=False) for f in under]
        return self.fraction(Mul(*over, evaluate=False), Mul(*flipped, evaluate=False))

    def _bracket_if(self, needed: bool, text: str) -> str:
        return self.bracket(text) if needed else text

    def operand(self, text: str, place: Place) -> str:
        return self.numeral(text, place)

    @abstractmethod
    def numeral(self, text: str, place: Place) -> str: ...
    @abstractmethod
    def bracket(self, text: str) -> str: ...
    @abstractmethod
    def product(self, factors: list[str]) -> str: ...
    @abstractmethod
    def fraction(self, top: Expr, bottom: Expr) -> str: ...
    @abstractmethod
    def power(self, base: str, exponent: Expr) -> str: ...
    @abstractmethod
    def call(self, name: str, args: list[str]) -> str: ...


class Python(Printer):
    def numeral(self, text: str, place: Place) -> str:
        return self._bracket_if(place > Place.ALONE and (text[0] == "-" or "/" in text), text)

    def bracket(self, text: str) -> str:
        return f"({text})"

    def product(self, factors: list[str]) -> str:
        return "*".join(factors)

    def fraction(self, top: Expr, bottom: Expr) -> str:
        return f"{self.print(top, Place.FACTOR)}/{self.print(bottom, Place.BASE)}"

    def power(self, base: str, exponent: Expr) -> str:
        return f"{base}**{self.print(exponent, Place.BASE)}"

    def call(self, name: str, args: list[str]) -> str:
        return {"Pi": "pi", "Exp1": "e"}.get(
            name
        ) or f"{_EXTREMES.get(name, name.lower())}({', '.join(args)})"


class Numbers(Printer):
    def numeral(self, text: str, place: Place) -> str:
        loose = (
            text[0] == "-" or ("e" in text and place > Place.TERM) or ("/" in text and place == Place.BASE)
        )
        return self._bracket_if(loose and place > Place.ALONE, tex_numeral(text))

    def bracket(self, text: str) -> str:
        return rf"\left({text}\right)" if r"\frac" in text else f"({text})"

    def product(self, factors: list[str]) -> str:
        return r" \times ".join(factors)

    def fraction(self, top: Expr, bottom: Expr) -> str:
        return rf"\frac{{{self.print(top)}}}{{{self.print(bottom)}}}"

    def power(self, base: str, exponent: Expr) -> str:
        return f"{base}^{{{self.print(exponent)}}}"

    def call(self, name: str, args: list[str]) -> str:
        inside = ", ".join(args)
        if name == "exp" and not any(tall in inside for tall in ("^", "frac{")):
            return rf"\mathrm{{e}}^{{{inside}}}"
        if drawn := {
            "Pi": r"\pi ",
            "Exp1": r"\mathrm{e}",
            "sqrt": rf"\sqrt{{{inside}}}",
            "Abs": rf"\lvert {inside}\rvert ",
        }.get(name):
            return drawn
        name = {"log": "ln", **_EXTREMES}.get(name, name)
        return FUNCTIONS.get(name, rf"\mathrm{{{name}}}") + self.bracket(inside)


def link(name: str, tex: str) -> str:
    return rf"\href{{#{name}}}{{{tex}}}"


class Linked(Numbers):
    """Each number is marked with the id of the quantity that it is the value of."""

    def __init__(self, operands: Sequence[str], names: Sequence[str]) -> None:
        super().__init__(operands)
        self._names = names

    def print(self, expr: Expr, place: Place = Place.ALONE) -> str:
        tex = super().print(expr, place)
        return link(self._names[POSITION[expr]], tex) if expr.is_Symbol else tex


class Symbols(Numbers):
    def operand(self, text: str, place: Place) -> str:
        return self._bracket_if(place == Place.BASE and ("^" in text or r"\frac" in text), text)

    def product(self, factors: list[str]) -> str:
        text = factors[0]
        for before, factor in zip(factors, factors[1:], strict=False):  # noqa: RUF007
            dotted = (
                before.startswith(r"\frac{\partial") or factor[0].isdigit() or factor.startswith(r"\tfrac")
            )
            # A name that is a word would run into its neighbour.
            dotted |= any(_WORD.fullmatch(part) for part in (before, factor))
            text += (r" \cdot " if dotted else r"\,") + factor
        return text
