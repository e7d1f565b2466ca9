"""Symbols and numbers for running text and tables. The language files get each of them as TeX."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Any

from gmpy2 import mpq

from derive.document.columns import digits_wide
from derive.equations.layers import Layer
from derive.equations.variable import Variable, rows
from derive.maths import tree
from derive.maths.tex import tex
from derive.maths.tree import COMMA, LOW_DOTS, Row, Value, bracketed, joined, mark, numeral
from derive.values.arithmetic import Number
from derive.values.rounding import in_full, rounded, significant
from derive.working.calculator import Operand
from derive.working.lines import Working, exact_digits, relation

VECTOR = 48  # digits: a longer list of numbers has dots in it


class Phrases:
    def __init__(self, working: Working) -> None:
        self._working, self._derivation, self._notation = working, working.derivation, working.notation

    def as_tex(self) -> dict[str, Callable[..., str]]:
        def written(phrase: Callable[..., Row]) -> Callable[..., str]:
            def write(*arguments: Any) -> str:
                return tex(phrase(*arguments))

            return write

        names = (name for name in vars(Phrases) if not name.startswith("_") and name != "as_tex")
        return {name: written(getattr(self, name)) for name in names}

    def sym(self, variable: Variable) -> Row:
        return self._notation.inline(variable)

    def stacked(self, variable: Variable) -> Row:
        return self._notation.symbol(variable)

    def num(self, variable: Variable) -> Row:
        return (Value(variable, numeral(self._working.numeral(variable).text)),)

    def shown(self, variable: Variable) -> Row:
        """Always to the same places, for a column of a table."""
        return (Value(variable, numeral(self._working.shown(variable).text)),)

    def stated(self, variable: Variable) -> Row:
        sign = relation(self._derivation[variable], self._working.numeral(variable).value)
        return (*self.sym(variable), sign, *self.num(variable))

    def equals(self, value: Number) -> Row:
        """A relation sign and a number that follows from the config's own."""
        value = mpq(value) if isinstance(value, Fraction) else value
        printed = self._working.calculator.numeral(Operand(value, typed=True))
        return (relation(value, printed.value), *numeral(printed.text))

    def size(self, variable: Variable) -> Row:
        return numeral(self._working.shown(variable).text.removeprefix("-"))

    def unrounded(self, variable: Variable) -> Row:
        return numeral(exact_digits(self._derivation.unrounded[variable], whole=24, first=20))

    def figure(self, value: Number) -> Row:
        return numeral(rounded(value, self._derivation.config.decimals).text)

    def about(self, value: Number, digits: int = 3) -> Row:
        """To a few significant digits."""
        near = significant(value, digits).value if value else mpq(0)
        printed = in_full(near, digits)
        assert printed
        if near != value and 1 <= abs(near) < 10:  # 1.00, since a bare 1 would read as exact
            printed = rounded(near, digits - 1)
        return numeral(printed.text)

    def digits(self, value: Number) -> Row:
        """For comparing two results by eye."""
        return numeral(rounded(value, 9).text) if abs(value) > 1e-4 or not value else self.about(value, 7)

    def percent(self, part: Number) -> Row:
        printed = rounded(100 * part, 1)
        if printed.value == 100 and part != 1:
            number = (mark(">"), *numeral("99.9" if part < 1 else "100"))
        elif part and 2000 * part < 1:
            number = self.about(100 * part, 2)
        else:
            number = numeral(printed.text.removesuffix(".0"))
        return (*number, mark("%"))

    def vector(self, variables: Iterable[Variable]) -> Row:
        entries = tuple(variables)
        if entries and len(entries[0].indices) > 2:  # Channels: the first one stands for all.
            grid = [v for v in entries if v.indices[:1] == entries[0].indices[:1]]
            return _list(
                [self._listed(grid), (LOW_DOTS,)] if len(grid) < len(entries) else [self._listed(grid)]
            )
        return self._listed(entries)

    def _listed(self, variables: Iterable[Variable]) -> Row:
        first, *others = table = rows(tuple(variables)) or ((),)
        if others:
            whole = _list(map(self._listed, table[:VECTOR]))
            return whole if digits_wide(whole) <= VECTOR else _list([self._listed(first), (LOW_DOTS,)])
        numbers = [numeral(self._working.numeral(variable).text) for variable in first]
        if len(numbers) == 1:
            return self.num(first[0])
        room = max(2, min(6, VECTOR // (max(map(digits_wide, numbers), default=0) + 1)))
        if len(numbers) > room:
            numbers = [*numbers[: min(3, room - 1)], (LOW_DOTS,), numbers[-1]]
        return _list(numbers)

    def function(self, layer: Layer) -> Row:
        return self._notation.function(layer.spec.activation)

    def function_named(self, activation: str) -> Row:
        return self._notation.function(activation)

    def place(self, variable: Variable) -> Row:
        """An entry's indices."""
        indices = joined(COMMA, (numeral(self._notation.unit(index)) for index in variable.indices))
        return bracketed(indices) if len(variable.indices) > 1 else indices

    def nudged(self, side: str) -> Row:
        """The objective, with one parameter raised (+) or lowered (−)."""
        objective = self._notation.letters["L"]
        is_crowded = isinstance(objective[-1], tree.Scripts)
        return tree.scripted(bracketed(objective) if is_crowded else objective, below=(mark(side),))

    def extent(self, entries: Sequence[Variable]) -> Row:
        return joined(tree.BY, map(numeral, entries[-1].indices))


def _list(items: Iterable[Row]) -> Row:
    return bracketed(joined(COMMA, items), "[]")
