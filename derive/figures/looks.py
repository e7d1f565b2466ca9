"""What stands at a spot in a computational graph: a number's gate, an array's box, or a wire's name."""

from dataclasses import dataclass
from typing import Protocol

from derive.figures.cells import Cell
from derive.figures.drawing import LINE, Box, Drawing, length
from derive.figures.wires import Room
from derive.maths.tree import Row

RADIUS = 11
PADDING = 5
SLACK = 1.05  # LaTeX sets a formula wider than we do.
TITLE, NOTE, CELL = 14, 12, 11  # heights
BETWEEN = 4  # two grids


class Look(Protocol):
    @property
    def width(self) -> float: ...

    @property
    def room(self) -> Room: ...

    def draw(self, drawing: Drawing, left: float, y: float, half: float) -> None:
        """Its wire leaves at `y`, and its outline extends `half` above and below that."""


@dataclass(frozen=True)
class Tag:
    """Where a wire leaves one part of a figure, or enters the next. With no name, the wire only passes."""

    name: Row = ()

    @property
    def width(self) -> float:
        return length(self.name, 9) + 6 if self.name else 0

    @property
    def room(self) -> Room:
        return Room(7 if self.name else 4, 0, 0)

    def draw(self, drawing: Drawing, left: float, y: float, half: float) -> None:
        if self.name:
            drawing.label(left + self.width / 2, y, self.name, size=9)


@dataclass(frozen=True)
class Gate:
    """One number, with its value above its wire and its gradient below."""

    id: str
    name: Row
    is_given: bool
    sign: Row
    numbers: list[Row]

    @property
    def _outline(self) -> float:
        return max(2 * RADIUS, length(self.name, 10) + 10)

    @property
    def width(self) -> float:
        return self._outline + max([0, *(length(number) + 6 for number in self.numbers)])

    @property
    def room(self) -> Room:
        return Room(RADIUS, 14 if self.sign else 3, 3)

    def draw(self, drawing: Drawing, left: float, y: float, half: float) -> None:
        right, middle = left + self._outline, left + self._outline / 2
        style, radius = ("given", 2) if self.is_given else ("unit", RADIUS if half == RADIUS else 6)
        drawing.box(Box(left, y - half, right, y + half), style, radius, self.id)
        drawing.label(middle, y, self.name, size=10)
        if self.sign:
            drawing.label(middle, y - half - 7, self.sign, "quiet")
        if self.numbers:
            drawing.line([(right, y), (left + self.width, y)], "flow")
        for number, drop, ink in zip(self.numbers, (-6.5, 7), ("ink", "back"), strict=False):
            drawing.label(right + 5, y + drop, number, ink, at=0)


@dataclass(frozen=True)
class NumberGrid:
    """An array's values, or its gradients. Channels stand one above another."""

    channels: list[list[list[Cell]]]
    ink: str

    @property
    def rows(self) -> list[list[Cell]]:
        return [row for channel in self.channels for row in channel]

    @property
    def pitch(self) -> float:
        return max(length(cell.maths) for row in self.rows for cell in row) + 6

    @property
    def height(self) -> float:
        return CELL * len(self.rows) + 2 * (len(self.channels) - 1)

    def draw(self, drawing: Drawing, left: float, top: float, pitch: float) -> None:
        for channel in self.channels:
            frame = Box(left, top, left + pitch * len(channel[0]), top + CELL * len(channel))
            for i, row in enumerate(channel):
                for j, cell in enumerate(row):
                    x, y = left + j * pitch, top + i * CELL
                    drawing.box(Box(x, y, x + pitch, y + CELL), "cell", name=cell.name)
                    if cell.maths:
                        drawing.label(x + pitch - 3, y + CELL / 2, cell.maths, self.ink, at=1)
            drawing.box(frame, "back" if self.ink == "back" else "edge")
            top = frame.bottom + 2


@dataclass(frozen=True)
class ArrayBox:
    """An array: its name and formula, its shape, and its numbers or its gradient's formula."""

    id: str
    style: str
    title: Row
    shape: Row
    grids: list[NumberGrid]
    gradient: Row = ()

    @property
    def _pitch(self) -> float:
        return max(grid.pitch for grid in self.grids)

    @property
    def _side_by_side(self) -> bool:
        return len(self.grids[0].rows[0]) == 1

    @property
    def grids_size(self) -> tuple[float, float]:
        if not self.grids:
            return 0, 0
        count, first = len(self.grids), self.grids[0]
        across, down = (count, 1) if self._side_by_side else (1, count)
        wide = (self._pitch * len(first.rows[0]) + BETWEEN) * across - BETWEEN
        return wide, (first.height + BETWEEN) * down

    @property
    def _shape_has_a_line(self) -> bool:
        """A given array's fits beside its name, where numbers or a gradient widen the box."""
        return bool(self.shape) and (self.style == "unit" or not (self.grids or self.gradient))

    @property
    def _title_width(self) -> float:
        is_beside = self.shape and not self._shape_has_a_line
        return length(self.title, 9) + (6 + length(self.shape) if is_beside else 0)

    @property
    def width(self) -> float:
        widest = max(
            SLACK * self._title_width, SLACK * length(self.gradient), length(self.shape), self.grids_size[0]
        )
        return max(2 * RADIUS, widest + 2 * PADDING)

    @property
    def _height(self) -> float:
        return 6 + TITLE + LINE * self._shape_has_a_line + NOTE * bool(self.gradient) + self.grids_size[1]

    @property
    def room(self) -> Room:
        return Room(self._height / 2, 2.5, 2.5)

    def draw(self, drawing: Drawing, left: float, y: float, half: float) -> None:
        radius = 7 if self.style == "unit" else 0
        drawing.box(Box(left, y - half, left + self.width, y + half), self.style, radius, self.id)
        middle, top = left + self.width / 2, y - self._height / 2 + 3
        drawing.label(middle - self._title_width / 2, top + TITLE / 2, self.title, size=9, at=0)
        if self.shape and not self._shape_has_a_line:
            drawing.label(middle + self._title_width / 2, top + TITLE / 2, self.shape, "quiet", at=1)
        top += TITLE
        if self._shape_has_a_line:
            drawing.label(middle, top + LINE / 2, self.shape, "quiet")
            top += LINE
        if self.gradient:
            drawing.label(middle, top + NOTE / 2, self.gradient, "back")
        x, top = middle - self.grids_size[0] / 2, top + 1
        for grid in self.grids:
            grid.draw(drawing, x, top, self._pitch)
            if self._side_by_side:
                x += self._pitch + BETWEEN
            else:
                top += grid.height + BETWEEN
