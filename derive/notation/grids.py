"""Windows that slide over a grid, in print: as whole grids, or by the cells of one window."""

from collections.abc import Callable, Iterator

from derive.arrays.expression import Array
from derive.arrays.grids import Convolved, Flipped, Pooled, Repeated, Spaced, Winners
from derive.maths.tree import THIN, Token, numeral, scripted, word
from derive.notation.pieces import At, Binding, Piece, called, shared, side_by_side, summed
from derive.notation.symbols import listed

OF_GRIDS = Convolved | Pooled | Spaced | Flipped | Repeated | Winners

_IN_WINDOW = ("u", "v")
_CONVOLUTION = Token("times", "∗")
_WORDS: dict[type, str] = {Flipped: "flip", Repeated: "repeat", Winners: "ismax"}


class GridSymbols:
    def __init__(
        self, piece_of: Callable[[Array, At], Piece], letters: Iterator[str], first_index: int
    ) -> None:
        """`piece_of` prints an operand, and `letters` are free for the channels' indices."""
        self._piece_of, self._letters, self._first_index = piece_of, letters, first_index

    def piece(self, array: Array, at: At) -> Piece:
        if isinstance(array, Convolved):
            return self._convolved(array, at)
        if isinstance(array, Pooled) and at[-1]:
            return self._one_window(array, at)
        grid = self._piece_of(array.operands[0], at)
        if isinstance(array, Pooled):
            return called("maxpool" if array.name == "max" else "avgpool", grid)
        return _spaced(array, grid) if isinstance(array, Spaced) else called(_WORDS[type(array)], grid)

    def _convolved(self, array: Convolved, at: At) -> Piece:
        channels = {axis: next(self._letters) for axis in array.summed}
        fixed = dict(zip(array.result, at, strict=False)) | channels

        def operand(position: int, place: At = (None, None)) -> Piece:
            return self._piece_of(array.operands[position], (*map(fixed.get, array.axes[position]), *place))

        if at[-1]:
            cell, weight = operand(0, self._cell(at, array.stride, array.padding)), operand(1, _IN_WINDOW)
            return summed([*channels.values(), *_IN_WINDOW], side_by_side(weight, cell))
        grid = called("pad", operand(0)) if array.padding else operand(0)
        row = (*grid.within(Binding.WHOLE), _CONVOLUTION, *operand(1).within(Binding.WHOLE))
        slid = Piece(row, Binding.LOOSE, is_array=True)
        return summed(
            [*channels.values()], called("stride", slid, array.stride) if array.stride > 1 else slid
        )

    def _cell(self, at: At, stride: int, padding: int = 0) -> At:
        """The indices of a cell of the grid, from those of its window and its place in that."""
        shift = stride * self._first_index + padding
        starts = (f"{stride}{index}" if stride > 1 else index for index in at[-2:])
        ending = f"-{shift}" if shift else ""
        return tuple(f"{start}+{place}{ending}" for start, place in zip(starts, _IN_WINDOW, strict=True))

    def _one_window(self, array: Pooled, at: At) -> Piece:
        cell = self._piece_of(array.operands[0], (*at[:-2], *self._cell(at, array.window)))
        if array.name == "max":
            return Piece((*scripted(word("max"), below=listed(_IN_WINDOW)), THIN, *cell.row), Binding.LOOSE)
        return shared(numeral(array.window**2), summed(_IN_WINDOW, cell))


def _spaced(array: Spaced, grid: Piece) -> Piece:
    sides = array.operands[0].shape[-2:]
    spread = tuple((side - 1) * array.step + 1 for side in sides)
    grid = called("dilate", grid, array.step) if spread != sides else grid
    return grid if (array.before, array.sides) == ((0, 0), spread) else called("pad", grid)
