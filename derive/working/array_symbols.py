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
from derive.arrays.grids import Convolved, Flipped, Pooled, Repeated, Spaced, Winners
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
    SUM,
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
from derive.working.entrywise import Binding, Entrywise, Piece
from derive.working.notation import Notation, length, partial

At = tuple[
    str | None, ...
]  # for each axis its index, a letter or a number; or None, where all of it is meant

_DOTS = named("dots", ())
MOST_TERMS = 4  # A longer sum of arrays has dots in it.
ONES = Piece((Token("bold", "1"),), is_array=True, is_ones=True)
_IN_WINDOW = ("u", "v")
_CONVOLUTION = Token("times", "∗")
_WORDS: dict[type, str] = {
    Flattened: "flatten",
    Reshaped: "reshape",
    Joined: "concat",
    Diagonal: "diag",
    Determinant: "det",
    Masked: "mask",
    Flipped: "flip",
    Repeated: "repeat",
    Winners: "ismax",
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
                total = self._summed(["n"], self._piece(array.of_sample(ANY_SAMPLE), at))
                return _shared(numeral(count), total) if name == "mean" else total
            case Softmax():
                return self._softmax(array, at)
            case Convolved():
                return self._convolved(array, at)
            case Expanded((inner,), axis):
                piece = self._piece(inner, at[:axis] + at[axis + 1 :])
                return _turned(piece) if at == (None, None) and axis == 0 else piece
            case Picked((inner,), indices):
                others = iter(at)
                return self._piece(inner, tuple(self._index(i) if i else next(others) for i in indices))
            case Ones():
                if at.count(None) == 2:
                    return _side_by_side(ONES, _turned(ONES))._replace(is_ones=True)
                return ONES if None in at else Piece(numeral(1), is_ones=True)
            case Count(_, like, axes):
                return Piece(_count(like, axes), Binding.PRODUCT)
            case Unit(index=index):
                if at[0]:
                    return _holds(self._notation.indices(at), "=", numeral(self._index(index)))
                return Piece(
                    scripted((Token("bold", "e"),), below=numeral(self._index(index))), is_array=True
                )
            case Pooled() if at[-1]:
                return self._pooled(array, at)
            case Spaced() | Flipped() | Repeated() | Pooled() | Winners():
                return _regridded(array, self._piece(array.operands[0], at))
        piece = self._rearranged(array)._replace(is_array=None in at)
        return piece._replace(row=piece.scripted(below=self._notation.indices(at))) if any(at) else piece

    def _whole(self, array: Array) -> Piece:
        """With no matrix form, it is given by its general entry: [aᵢ bⱼ]ᵢⱼ."""
        try:
            return self._piece(array, (None,) * array.rank)
        except _NoMatrixForm:
            at = tuple(next(self._letters) for _ in array.shape)
            entry = bracketed(self._piece(array, at).row, "[]")
            return Piece(scripted(entry, below=self._listed(at)), is_array=True)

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
            return _side_by_side(piece, ONES) if is_bias else piece._replace(is_array=False)
        if len(free) > 2:
            raise _NoMatrixForm
        if result.shape[free[1] if own == free[:1] else free[0]] == 1:  # Nothing is repeated.
            return piece if own == free[:1] or free[0] in axes else _turned(piece)
        if own == free[:1]:
            return _side_by_side(piece, _turned(ONES))
        return _side_by_side(ONES, piece if free[0] in axes else _turned(piece))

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
            return _holds(own, ">" if array.name == "max" else "<", others)._replace(is_array=is_array)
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
            return self._summed([fixed[letter] for letter in array.summed], _side_by_side(*pieces))
        order = as_matrices(["".join(c for c in axes if c not in fixed) for axes in array.axes], result)
        if order is None:
            raise _NoMatrixForm
        factors = [self._turned(array.operands[i], pieces[i]) if turned else pieces[i] for i, turned in order]
        return _side_by_side(*factors)._replace(is_array=bool(result))

    def _turned(self, array: Array, piece: Piece) -> Piece:
        if isinstance(array, Inverse):
            above = (tree.NEGATIVE, tree.TRANSPOSE)
            return Piece(self._whole(array.operands[0]).scripted(above), is_array=True)
        return _turned(piece)

    def _summed(self, indices: Sequence[str], term: Piece) -> Piece:
        if not indices:
            return term
        sign = scripted((SUM,), below=self._listed(indices))
        return Piece((*sign, THIN, *term.within(Binding.LOOSE)), Binding.LOOSE, term.is_array)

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
            total = _side_by_side(matrix if by_rows else _turned(matrix), ONES)
        elif array.name == "sum" and isinstance(operand, Diagonal) and operand.rank == 1:
            return Piece(word("tr") + bracketed(self._whole(operand.operands[0]).row))
        elif array.name == "sum" and not at and (base := _squared(operand)):
            return Piece(scripted(bracketed(self._whole(base).row, "‖‖"), numeral(2)), Binding.PRODUCT)
        else:
            indices = {axis: next(self._letters) for axis in array.axes}
            term = self._piece(operand, tuple(indices.get(axis, index) for axis, index in enumerate(inner)))
            if array.name == "logsumexp":
                total = self._summed(list(indices.values()), _exp(term))
                return Piece((*word("ln"), THIN, *total.row), Binding.LOOSE)
            total = self._summed(list(indices.values()), term)
        return _shared(_count(operand, array.axes), total) if array.name == "mean" else total

    def _softmax(self, array: Softmax, at: At) -> Piece:
        operand, (axis,) = array.operands[0], array.axes[:1]
        if all(at):
            indices = {axis: next(self._letters) for axis in array.axes}
            other = self._piece(operand, tuple(indices.get(axis, index) for axis, index in enumerate(at)))
            total = self._summed(list(indices.values()), _exp(other))
            return Piece((Fraction(_exp(self._piece(operand, at)).row, total.row),))
        # Of a matrix, softmax is taken along each row.
        if at[axis] or None in at[axis + 1 :] or len(array.axes) > 1:
            raise _NoMatrixForm
        return _called("softmax", self._piece(operand, at))

    def _convolved(self, array: Convolved, at: At) -> Piece:
        fixed = dict(zip(array.result, at, strict=False)) | {c: next(self._letters) for c in array.summed}
        pairs = zip(array.operands, array.axes, strict=True)
        if at[-1]:
            places = (self._window(at, array.stride, array.padding), _IN_WINDOW)
            cell, weight = (
                self._piece(a, (*map(fixed.get, axes), *place))
                for (a, axes), place in zip(pairs, places, strict=True)
            )
            return self._summed(
                [*(str(fixed[c]) for c in array.summed), *_IN_WINDOW], _side_by_side(weight, cell)
            )
        grid, kernel = (self._piece(operand, (*map(fixed.get, axes), None, None)) for operand, axes in pairs)
        grid = _called("pad", grid) if array.padding else grid
        slid = Piece(
            (*grid.within(Binding.WHOLE), _CONVOLUTION, *kernel.within(Binding.WHOLE)), Binding.LOOSE, True
        )
        if array.stride > 1:
            slid = _called("stride", slid, array.stride)
        return self._summed([str(fixed[letter]) for letter in array.summed], slid)

    def _window(self, at: At, stride: int, padding: int = 0) -> At:
        """The indices of a cell of the grid, from those of its window and its place in that."""
        shift = stride * self._notation.unit(1) + padding
        steps = (f"{stride}{index}" if stride > 1 else index for index in at[-2:])
        return tuple(
            f"{step}+{place}" + f"-{shift}" * bool(shift)
            for step, place in zip(steps, _IN_WINDOW, strict=True)
        )

    def _pooled(self, array: Pooled, at: At) -> Piece:
        cell = self._piece(array.operands[0], (*at[:-2], *self._window(at, array.window)))
        if array.name == "max":
            return Piece(
                (*scripted(word("max"), below=self._listed(_IN_WINDOW)), THIN, *cell.row), Binding.LOOSE
            )
        return _shared(numeral(array.window**2), self._summed(_IN_WINDOW, cell))

    def _listed(self, indices: Sequence[str]) -> Row:
        return joined(COMMA, (self._notation.indices([index]) for index in indices))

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


def _turned(piece: Piece) -> Piece:
    return Piece(piece.scripted((tree.TRANSPOSE,)), is_array=True) if piece.is_array else piece


def _side_by_side(*factors: Piece) -> Piece:
    if len(factors) == 1:
        return factors[0]
    row = joined(THIN, (factor.within(Binding.PRODUCT) for factor in factors))
    return Piece(row, Binding.PRODUCT, any(factor.is_array for factor in factors))


def _shared(count: Row, total: Piece) -> Piece:
    return total._replace(row=(Fraction(numeral(1), count, small=True), THIN, *total.row))


def _called(name: str, piece: Piece, setting: int = 0) -> Piece:
    function = scripted(word(name), below=numeral(setting) if setting else ())
    return Piece(function + bracketed(piece.row), is_array=piece.is_array)


def _exp(piece: Piece) -> Piece:
    return _called("exp", piece)


def _holds(left: Row, sign: str, right: Row) -> Piece:
    """1 where it is so, and 0 elsewhere."""
    return Piece(bracketed((*left, Token("relation", sign), *right), "[]"))


def _count(array: Array, axes: Sequence[int]) -> Row:
    sizes = [array.shape[axis] for axis in axes]
    number = prod(size for size in sizes if not letter_of(size))
    letters = [length(size, as_factor=len(sizes) > 1) for size in sizes if letter_of(size)]
    return joined(THIN, [numeral(number), *letters] if number > 1 or not letters else letters)


def _squared(array: Array) -> Array | None:
    is_power = isinstance(array, Arithmetic) and array.name == "power"
    exponent = array.operands[1] if is_power else None
    if any(
        name.role == "yhat" for name in names_in(array)
    ):  # A network's loss is taught as a sum over its outputs.
        return None
    return array.operands[0] if isinstance(exponent, Constant) and exponent.value == 2 else None


def _regridded(array: Array, grid: Piece) -> Piece:
    if isinstance(array, Pooled):
        return _called("maxpool" if array.name == "max" else "avgpool", grid)
    if not isinstance(array, Spaced):
        return _called(_WORDS[type(array)], grid)
    spread = tuple((side - 1) * array.step + 1 for side in array.operands[0].shape[-2:])
    grid = _called("dilate", grid, array.step) if spread != array.operands[0].shape[-2:] else grid
    return grid if (array.before, array.sides) == ((0, 0), spread) else _called("pad", grid)
