"""A formula over arrays as a textbook prints it. A vector is a column.

Matrix notation has room for two axes. Any others get indices, as do these where it has no form.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, count
from math import prod

from derive.arrays.expression import (
    Arithmetic,
    Array,
    Constant,
    Function,
    Named,
    Ones,
    Slope,
    added,
    named,
    names_in,
)
from derive.arrays.parts import Diagonal, Expanded, Flattened, Joined, Masked, Picked, Reshaped, Sliced, Unit
from derive.arrays.products import Product, as_matrices
from derive.arrays.reductions import Count, Reduced, Softmax
from derive.arrays.samples import OverSamples
from derive.arrays.sizes import end_to_end, letter_of
from derive.arrays.squares import Determinant, Inverse
from derive.calculus.algebra import as_form
from derive.equations.expansion import whole_of
from derive.equations.network import Sample
from derive.equations.variable import ANY_SAMPLE, Variable
from derive.maths import tree
from derive.maths.tree import (
    COMMA,
    THIN,
    Fraction,
    Row,
    Token,
    bracketed,
    joined,
    mark,
    numeral,
    scripted,
    word,
)
from derive.notation.entrywise import Entrywise
from derive.notation.grids import OF_GRIDS, GridSymbols
from derive.notation.pieces import (
    ONES,
    At,
    Binding,
    Piece,
    called,
    holds,
    shared,
    side_by_side,
    summed,
    turned,
)
from derive.notation.symbols import Notation, length, listed, partial

_DOTS = named("dots", ())
MOST_TERMS = 4  # A longer sum of arrays has dots in it.
_WORDS: dict[type, str] = {
    Flattened: "flatten",
    Reshaped: "reshape",
    Joined: "concat",
    Diagonal: "diag",
    Determinant: "det",
    Masked: "mask",
}


class _NoMatrixForm(Exception):
    """One more axis needs an index."""


class ArraySymbols:
    def __init__(self, notation: Notation, sample: Sample, delta: Named | None = None) -> None:
        """The gradient by `delta` is written δ."""
        self._notation, self._sample, self._delta = notation, sample, delta
        self._letters: Iterator[str] = iter(())

    def equation(self, name: Named, *formulas: Array, by_entries: bool = False) -> list[Row]:
        """The name and each of its formulas, all with the same indices."""
        for fixed in range(name.rank if by_entries else max(0, name.rank - 2), name.rank):
            try:
                return self._with_indices(fixed, name, *formulas)
            except _NoMatrixForm:
                continue
        return self._with_indices(name.rank, name, *formulas)

    def _with_indices(self, fixed: int, *arrays: Array) -> list[Row]:
        rows = []
        lengths = {letter_of(size) for array in arrays for part in array.walk() for size in part.shape}
        taken = lengths | {name.name for array in arrays for name in names_in(array)}
        free = [letter for letter in "ijkpqrs" if letter not in taken]
        for array in arrays:
            self._letters = chain(free, (f"i_{n}" for n in count(1)))
            at = (*(next(self._letters) for _ in range(fixed)), *[None] * (array.rank - fixed))
            rows.append(self._piece(array, at).row)
        return rows

    def name(self, name: Named, inline: bool = False) -> Row:
        return self._named(name, (None,) * name.rank, inline).row

    def _piece(self, array: Array, at: At) -> Piece:
        match array:
            case Named(role="dots"):
                return Piece((tree.DOTS,))
            case Named():
                return self._named(array, at)
            case Arithmetic() if is_zeros(array):
                return Piece((Token("bold", "0"),), is_array=True) if None in at else Piece(numeral(0))
            case Arithmetic() | Constant():
                return self._arithmetic(array, at)
            case Function() | Slope():
                return self._function(array, at)
            case Product():
                return self._product(array, at)
            case Reduced():
                return self._reduced(array, at)
            case OverSamples(_, name, count):
                total = summed(["n"], self._piece(array.of_sample(ANY_SAMPLE), at))
                return shared(numeral(count), total) if name == "mean" else total
            case Softmax():
                return self._softmax(array, at)
            case _ if isinstance(array, OF_GRIDS):
                return GridSymbols(self._piece, self._letters, self._notation.unit(1)).piece(array, at)
            case Expanded((inner,), axis):
                piece = self._piece(inner, at[:axis] + at[axis + 1 :])
                return turned(piece) if at == (None, None) and axis == 0 else piece
            case Picked((inner,), indices):
                others = iter(at)
                return self._piece(inner, tuple(self._index(i) if i else next(others) for i in indices))
            case Ones():
                if at.count(None) == 2:
                    return side_by_side(ONES, turned(ONES))._replace(is_ones=True)
                return ONES if None in at else Piece(numeral(1), is_ones=True)
            case Count(_, like, axes):
                return Piece(_count(like, axes), Binding.PRODUCT)
            case Unit(index=index):
                if at[0]:
                    return holds(self._notation.indices(at), "=", numeral(self._index(index)))
                return Piece(
                    scripted((Token("bold", "e"),), below=numeral(self._index(index))), is_array=True
                )
        piece = self._rearranged(array)._replace(is_array=None in at)
        return piece._replace(row=piece.scripted(below=self._notation.indices(at))) if any(at) else piece

    def _whole(self, array: Array) -> Piece:
        """With no matrix form, it is given by its general entry: [aᵢ bⱼ]ᵢⱼ."""
        try:
            return self._piece(array, (None,) * array.rank)
        except _NoMatrixForm:
            at = tuple(next(self._letters) for _ in array.shape)
            entry = bracketed(self._piece(array, at).row, "[]")
            return Piece(scripted(entry, below=listed(at)), is_array=True)

    def _index(self, number: int) -> str:
        return str(self._notation.unit(number))

    def _named(self, name: Named, at: At, inline: bool = False) -> Piece:
        variable, is_array = whole_of(name.subject, self._sample.number), None in at
        indices = [*(self._index(row) if isinstance(row, int) else row for row in name.at), *at]
        if not (name.name and name.rank == 2 and any(at)):  # There A₁ might be a row or a column.
            while indices and indices[-1] is None:
                indices.pop()
        if (
            name.role == "b"
            and name.size == 1
            and None in at
            and len(self._sample.layers[name.layer - 1].sums) > 1
        ):
            # A bias that all units share is a number.
            indices, is_array = [self._index(1)], False
        if name.is_gradient and replace(name.subject.whole, sample=0) == self._delta:
            delta = Variable("delta", variable.layer or self._last_layer, sample=variable.sample)
            return Piece(self._notation.part(delta, indices, None in at), is_array=None in at)
        symbol = self._notation.part(variable, indices, is_array)
        if name.is_gradient:
            symbol = partial(self._notation.symbol(self._sample.objective), symbol, inline)
        return Piece(symbol, is_array=is_array)

    @property
    def _last_layer(self) -> int:
        return self._sample.layers[-1].number

    def _arithmetic(self, array: Array, at: At) -> Piece:
        form, operands = as_form(_shortened(array))
        return Entrywise([self._stretched(operand, array, at) for operand in operands]).piece(form.expr)

    def _stretched(self, operand: Array, result: Array, at: At) -> Piece:
        """An operand that is repeated along an axis is a product with a vector of ones."""
        axes = list(range(result.rank - operand.rank, result.rank))  # of the result, for each of its own
        while isinstance(operand, Expanded):
            del axes[operand.axis]
            operand = operand.operands[0]
        repeated = [
            axis for axis, size in zip(axes, operand.shape, strict=True) if size != result.shape[axis]
        ]
        free = [axis for axis, index in enumerate(at) if index is None]
        own = [axis for axis in axes if axis in free and axis not in repeated]
        # An axis of length 1 can stay in matrix notation, and else has its one index.
        piece = self._piece(
            operand, tuple(self._index(1) if a in repeated and at[a] else at[a] for a in axes)
        )
        if own == free:
            return piece
        if not own:
            is_bias = isinstance(operand, Named) and operand.role == "b" and len(free) == 1
            return side_by_side(piece, ONES) if is_bias else piece._replace(is_array=False)
        if len(free) > 2:
            raise _NoMatrixForm
        if result.shape[free[1] if own == free[:1] else free[0]] == 1:  # Nothing is repeated.
            return piece if own == free[:1] or free[0] in axes else turned(piece)
        if own == free[:1]:
            return side_by_side(piece, turned(ONES))
        return side_by_side(ONES, piece if free[0] in axes else turned(piece))

    def _function(self, array: Function | Slope, at: At) -> Piece:
        arguments = [self._stretched(operand, array, at).row for operand in array.operands]
        name, is_array = self._notation.function(array.name) or word(array.name), None in at
        if isinstance(array, Function):
            inside = joined(COMMA, arguments)
            return Piece(
                bracketed(inside, "||") if array.name == "abs" else name + bracketed(inside),
                is_array=is_array,
            )
        if array.name in ("max", "min"):
            own = arguments.pop(array.position)
            others = arguments[0] if len(arguments) == 1 else name + bracketed(joined(COMMA, arguments))
            return holds(own, ">" if array.name == "max" else "<", others)._replace(is_array=is_array)
        name = word("sign") if array.name == "abs" else (*name, tree.PRIME)
        return Piece(name + bracketed(arguments[0]), is_array=is_array)

    def _product(self, array: Product, at: At) -> Piece:
        fixed = {letter: index for letter, index in zip(array.result, at, strict=True) if index}
        result = "".join(letter for letter in array.result if letter not in fixed)
        if not result and (fixed or len(array.summed) > 1):
            fixed |= {letter: next(self._letters) for letter in array.summed}
        pieces = [
            self._piece(one, tuple(map(fixed.get, axes)))
            for one, axes in zip(array.operands, array.axes, strict=True)
        ]
        if not any(letter not in fixed for axes in array.axes for letter in axes):
            return summed([fixed[letter] for letter in array.summed], side_by_side(*pieces))
        order = as_matrices(["".join(c for c in axes if c not in fixed) for axes in array.axes], result)
        if order is None:
            raise _NoMatrixForm
        factors = [
            self._transposed(array.operands[i], pieces[i]) if is_turned else pieces[i]
            for i, is_turned in order
        ]
        return side_by_side(*factors)._replace(is_array=bool(result))

    def _transposed(self, array: Array, piece: Piece) -> Piece:
        if isinstance(array, Inverse):
            above = (tree.NEGATIVE, tree.TRANSPOSE)
            return Piece(self._whole(array.operands[0]).scripted(above), is_array=True)
        return turned(piece)

    def _reduced(self, array: Reduced, at: At) -> Piece:
        operand, others = array.operands[0], iter(at)
        inner = tuple(None if axis in array.axes else next(others) for axis in range(operand.rank))
        if array.name in ("norm", "logsumexp") and None in at:
            raise _NoMatrixForm
        if array.name == "norm":
            return Piece(bracketed(self._piece(operand, inner).row, "‖‖"))
        if operand.size == 1 and array.name != "logsumexp" and not any(map(letter_of, operand.shape)):
            if operand.rank > 2:
                inner = tuple(index or self._index(1) for index in inner)
            return self._piece(operand, inner)._replace(is_array=None in at)
        if None in at and inner.count(None) == 2:
            matrix = self._piece(operand, inner)
            by_rows = array.axes[0] > inner.index(None)
            total = side_by_side(matrix if by_rows else turned(matrix), ONES)
        elif array.name == "sum" and isinstance(operand, Diagonal) and operand.rank == 1:
            return Piece(word("tr") + bracketed(self._whole(operand.operands[0]).row))
        elif array.name == "sum" and not at and (base := _squared(operand)):
            return Piece(scripted(bracketed(self._whole(base).row, "‖‖"), numeral(2)), Binding.PRODUCT)
        else:
            indices = {axis: next(self._letters) for axis in array.axes}
            term = self._piece(operand, tuple(indices.get(axis, index) for axis, index in enumerate(inner)))
            if array.name == "logsumexp":
                total = summed(list(indices.values()), called("exp", term))
                return Piece((*word("ln"), THIN, *total.row), Binding.LOOSE)
            total = summed(list(indices.values()), term)
        return shared(_count(operand, array.axes), total) if array.name == "mean" else total

    def _softmax(self, array: Softmax, at: At) -> Piece:
        operand, (axis,) = array.operands[0], array.axes[:1]
        if all(at):
            indices = {axis: next(self._letters) for axis in array.axes}
            other = self._piece(operand, tuple(indices.get(axis, index) for axis, index in enumerate(at)))
            total = summed(list(indices.values()), called("exp", other))
            return Piece((Fraction(called("exp", self._piece(operand, at)).row, total.row),))
        # Of a matrix, softmax is taken along each row.
        if at[axis] or None in at[axis + 1 :] or len(array.axes) > 1:
            raise _NoMatrixForm
        return called("softmax", self._piece(operand, at))

    def _rearranged(self, array: Array) -> Piece:
        if isinstance(array, Diagonal) and isinstance(array.operands[0], Ones):
            return Piece((Token("bold", "I"),))
        operands = list(map(self._whole, array.operands))
        if isinstance(array, Inverse):
            return Piece(operands[0].scripted(numeral(-1)))
        if isinstance(array, Sliced):
            before = [part.shape[-1] for part in array.before]
            first = end_to_end([*before, self._notation.unit(1)]) if before else self._notation.unit(1)
            span = (
                *length(first),
                mark(":"),
                *length(end_to_end([*before, array.shape[-1], self._notation.unit(0)])),
            )
            return Piece(
                operands[0].scripted(below=joined(COMMA, [*[(mark(":"),)] * (array.rank - 1), span]))
            )
        return Piece(word(_WORDS[type(array)]) + bracketed(joined(COMMA, (one.row for one in operands))))


def is_zeros(array: Array) -> bool:
    """As is the gradient by what is never used."""
    match array:
        case Arithmetic((Constant(value=0), Ones()), "multiply"):
            return True
    return False


def _shortened(array: Array) -> Array:
    if not isinstance(array, Arithmetic):
        return array
    if array.name == "add" and len(array.operands) > MOST_TERMS:
        array = added([*array.operands[:2], _DOTS, array.operands[-1]])
    return array.mapped(_shortened)


def _count(array: Array, axes: Sequence[int]) -> Row:
    sizes = [array.shape[axis] for axis in axes]
    number = prod(size for size in sizes if not letter_of(size))
    letters = [length(size, as_factor=len(sizes) > 1) for size in sizes if letter_of(size)]
    return joined(THIN, [numeral(number), *letters] if number > 1 or not letters else letters)


def _squared(array: Array) -> Array | None:
    is_power = isinstance(array, Arithmetic) and array.name == "power"
    exponent = array.operands[1] if is_power else None
    # A network's loss is taught as a sum over its outputs.
    if any(name.role == "yhat" for name in names_in(array)):
        return None
    return array.operands[0] if isinstance(exponent, Constant) and exponent.value == 2 else None
