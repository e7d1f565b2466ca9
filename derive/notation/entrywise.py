"""Arithmetic on each entry of arrays, in print: lone numbers come first, and arrays are joined by ⊙."""

from collections.abc import Sequence

from sympy import Add, Mul

from derive.equations.form import POSITION
from derive.equations.functions import Expr
from derive.maths import tree
from derive.maths.tree import Row, bracketed
from derive.notation.pieces import Binding, Piece
from derive.notation.printers import Place, Symbols, is_reciprocal, signed


class Entrywise(Symbols):
    def __init__(self, pieces: Sequence[Piece]) -> None:
        super().__init__([piece.row for piece in pieces])
        self._pieces = pieces

    def piece(self, expr: Expr) -> Piece:
        if expr.is_Symbol:
            return self._pieces[POSITION[expr]]
        if expr.is_Add or signed(expr)[0]:
            binding = Binding.SUM
        elif expr.is_Mul:
            factors = self._without_ones(expr.args)
            is_loose = sum(map(self._is_array, factors)) > 1 or self._binding(factors[-1]) == Binding.LOOSE
            binding = Binding.LOOSE if is_loose else Binding.PRODUCT
        else:
            binding = Binding.PRODUCT if expr.is_Pow else Binding.WHOLE
        return Piece(self.print(expr), binding, self._is_array(expr))

    def _is_array(self, expr: Expr) -> bool:
        return any(self._pieces[POSITION[symbol]].is_array for symbol in expr.free_symbols)

    def _binding(self, expr: Expr) -> Binding:
        return self._pieces[POSITION[expr]].binding if expr.is_Symbol else Binding.WHOLE

    def _is_long(self, expr: Expr) -> bool:
        return any(self._binding(term) < Binding.WHOLE for term in Add.make_args(expr))

    def operand(self, position: int, place: Place) -> Row:
        piece = self._pieces[position]
        if place == Place.BASE:
            return (
                super().operand(position, place) if piece.binding == Binding.WHOLE else bracketed(piece.row)
            )
        return piece.within(Binding.LOOSE if place == Place.FACTOR else Binding.SUM)

    def _without_ones(self, factors: Sequence[Expr]) -> list[Expr]:
        """Ones only give a product its shape, which another factor may do."""
        ones = [factor for factor in factors if factor.is_Symbol and self._pieces[POSITION[factor]].is_ones]
        others = [factor for factor in factors if factor not in ones]
        has_shape = any(map(self._is_array, others)) or not any(map(self._is_array, ones))
        return others if others and has_shape else list(factors)

    def _factor(self, expr: Expr, least: Binding) -> Row:
        return (
            self._pieces[POSITION[expr]].within(least) if expr.is_Symbol else self.print(expr, Place.FACTOR)
        )

    def quotient(self, factors: Sequence[Expr]) -> Row:
        factors = self._without_ones([inner for factor in factors for inner in _opened(factor)])
        arrays = [factor for factor in factors if self._is_array(factor)]
        numbers = [factor for factor in factors if factor not in arrays]
        over = [factor for factor in numbers if not is_reciprocal(factor)]
        if not arrays and over != numbers and over and self._is_long(over[-1]):  # ½‖u‖², and not ‖u‖² over 2
            scale = super().quotient([factor for factor in numbers if factor is not over[-1]])
            return self.product([scale, self._factor(over[-1], Binding.LOOSE)])
        if any(map(is_reciprocal, arrays or numbers)):
            return super().quotient(factors)
        if any(map(is_reciprocal, numbers)):
            # A gradient is a fraction already, and stands beside the other.
            tall = [n for n in over if n.is_Symbol and tree.is_tall(self._pieces[POSITION[n]].row)]
            rows = [super().quotient([n for n in numbers if n not in tall])]
            rows += [self._factor(n, Binding.PRODUCT) for n in tall]
        else:
            last = numbers[-1] if numbers and not arrays else None
            rows = [self._factor(n, Binding.LOOSE if n is last else Binding.PRODUCT) for n in numbers]
        if arrays:
            least = Binding.WHOLE if len(arrays) > 1 else Binding.PRODUCT
            rows.append(tree.joined(tree.EACH, (self._factor(array, least) for array in arrays)))
        return self.product(rows)


def _opened(factor: Expr) -> list[Expr]:
    """A product's factors, however they were bracketed. A minus sign keeps its brackets."""
    if not factor.is_Mul or signed(factor)[0]:
        return [factor]
    return [inner for part in Mul.make_args(factor) for inner in _opened(part)]
