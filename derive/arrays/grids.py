"""Windows that slide over the last two axes. Any axes before those are channels."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from math import prod

from derive.arrays.expression import Algebra, Array, Entries, sum_of
from derive.arrays.nested import Shape
from derive.arrays.products import Contraction

Pair = tuple[int, int]  # down, and across


@dataclass(frozen=True)
class Convolved(Contraction):
    """A kernel over a grid, not flipped. `axes` and `result` name the channels' axes alone."""

    stride: int = 1
    padding: int = 0

    def _shape(self) -> Shape:
        grid, kernel = (operand.shape[-2:] for operand in self.operands)
        sides = (
            (side + 2 * self.padding - k) // self.stride + 1 for side, k in zip(grid, kernel, strict=True)
        )
        lengths = self.lengths
        return (*(lengths[letter] for letter in self.result), *sides)

    @property
    def fan_in(self) -> int:
        return prod(self.lengths[letter] for letter in self.summed) * prod(self.operands[1].shape[-2:])

    def _entries(self, algebra: Algebra, *operands: Entries) -> Entries:
        (grid, kernel), entries = operands, []
        channels = list(zip(*self._offsets(self.summed), strict=True))
        windows = [self._window(*corner) for corner in product(*map(range, self.shape[-2:]))]
        for grid_start, kernel_start in zip(*self._offsets(self.result), strict=True):
            for window in windows:
                pairs = [
                    (kernel[kernel_start + in_kernel + weight], grid[grid_start + in_grid + cell])
                    for in_grid, in_kernel in channels
                    for cell, weight in window
                ]
                present = (pair for pair in pairs if pair[0] is not None and pair[1] is not None)
                entries.append(sum_of(algebra, [algebra.call("multiply", pair) for pair in present]))
        return entries

    def _window(self, down: int, across: int) -> list[Pair]:
        """Each cell under the kernel, with its weight. One that lies over the padding adds nothing."""
        (height, width), (rows, columns) = (operand.shape[-2:] for operand in self.operands)
        top, left = down * self.stride - self.padding, across * self.stride - self.padding
        return [
            ((top + u) * width + left + v, u * columns + v)
            for u, v in product(range(rows), range(columns))
            if 0 <= top + u < height and 0 <= left + v < width
        ]


class Regridded(Array):
    """Each cell is one cell of the operand's, in the same channel, or is not there."""

    def _source(self, index: int, axis: int) -> int | None:
        """Along axis 0 or 1 of the grid."""
        raise NotImplementedError

    def _entries(self, algebra: Algebra, *operands: Entries) -> Entries:
        height, width = self.operands[0].shape[-2:]
        down, across = ([self._source(i, axis) for i in range(self.shape[axis - 2])] for axis in (0, 1))
        return [
            None if row is None or column is None else operands[0][start + row * width + column]
            for start in range(0, len(operands[0]), height * width)
            for row, column in product(down, across)
        ]


@dataclass(frozen=True)
class Spaced(Regridded):
    """Set out `step` apart, after `before` rows and columns of zeros, and cut to `sides`."""

    step: int
    before: Pair
    sides: Pair

    def _shape(self) -> Shape:
        return (*self.operands[0].shape[:-2], *self.sides)

    def _source(self, index: int, axis: int) -> int | None:
        source, between = divmod(index - self.before[axis], self.step)
        return source if not between and 0 <= source < self.operands[0].shape[axis - 2] else None


class Flipped(Regridded):
    """Turned by half a turn."""

    def _shape(self) -> Shape:
        return self.operands[0].shape

    def _source(self, index: int, axis: int) -> int:
        return self.shape[axis - 2] - 1 - index


@dataclass(frozen=True)
class Repeated(Regridded):
    """Each cell over the whole of the window of `like` that it was pooled from."""

    window: int
    like: Array

    def _shape(self) -> Shape:
        return self.like.shape

    def _source(self, index: int, axis: int) -> int | None:
        source = index // self.window
        return source if source < self.operands[0].shape[axis - 2] else None


@dataclass(frozen=True)
class Windowed(Array):
    """Over square windows that do not overlap. Cells that fill none are left out."""

    window: int

    @property
    def windows(self) -> list[list[int]]:
        (height, width), side = self.operands[0].shape[-2:], self.window
        cells = [u * width + v for u, v in product(range(side), repeat=2)]
        corners = product(range(0, height - side + 1, side), range(0, width - side + 1, side))
        starts = [top * width + left for top, left in corners]
        channels = range(0, self.operands[0].size, height * width)
        return [[channel + start + cell for cell in cells] for channel in channels for start in starts]


@dataclass(frozen=True)
class Pooled(Windowed):
    name: str  # max or mean

    def _shape(self) -> Shape:
        *channels, height, width = self.operands[0].shape
        return (*channels, height // self.window, width // self.window)

    @property
    def fan_in(self) -> int:
        return self.window**2

    def _entries(self, algebra: Algebra, *operands: Entries) -> Entries:
        windows = ([operands[0][place] for place in window] for window in self.windows)
        return [algebra.call(self.name, cells) if len(cells) > 1 else cells[0] for cells in windows]


class Winners(Windowed):
    """1 at the largest cell of each window, and 0 elsewhere."""

    def _shape(self) -> Shape:
        return self.operands[0].shape

    def _entries(self, algebra: Algebra, *operands: Entries) -> Entries:
        entries: Entries = [None] * self.size
        for window in self.windows:
            cells = [operands[0][place] for place in window]
            for position, place in enumerate(window):
                entries[place] = (
                    algebra.slope("max", position, cells) if len(cells) > 1 else algebra.constant(Fraction(1))
                )
        return entries
