"""Grids of numbers, with some cells marked, side by side with a sign between each two."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from derive.equations.variable import Variable, Vector, rows
from derive.figures.drawing import Box, Drawing, length, number
from derive.maths.tree import DOTS, DOTS_DOWN, INFINITY, NEGATIVE, Row, numeral
from derive.working.lines import Working

HIGH = 14  # of a cell
TITLE = 17
WIDTH = 480
MOST = 7  # rows and columns; a larger grid is cut around its marks
SIGN = 26


class Cell(NamedTuple):
    maths: Row
    marked: bool = False
    name: str = ""  # none for padding, a mask and dots


class Grid(NamedTuple):
    title: Row
    cells: list[list[Cell]]
    framed: bool = False  # whether the marks make a window

    @property
    def pitch(self) -> float:
        return max(HIGH + 2, *(length(cell.maths) + 7 for row in self.cells for cell in row))

    @property
    def width(self) -> float:
        return max(self.pitch * len(self.cells[0]), length(self.title, 9))

    @property
    def height(self) -> float:
        return HIGH * len(self.cells)

    def draw(self, drawing: Drawing, left: float, top: float, ink: str = "ink") -> None:
        """The title stands above `top`."""
        if self.title:
            drawing.label(left + self.width / 2, top - 9, self.title, size=9)
        pitch, marks = self.pitch, []
        left += (self.width - pitch * len(self.cells[0])) / 2
        for i, row in enumerate(self.cells):
            for j, cell in enumerate(row):
                box = Box(left + j * pitch, top + i * HIGH, left + (j + 1) * pitch, top + (i + 1) * HIGH)
                drawing.box(box, "unit" if cell.marked else "edge", name=cell.name)
                drawing.label(
                    box.left + pitch / 2, box.top + HIGH / 2, cell.maths, ink if cell.name else "quiet"
                )
                marks += [box] * cell.marked
        if self.framed and marks:
            drawing.box(Box(marks[0].left, marks[0].top, marks[-1].right, marks[-1].bottom), "window")


def cut(cells: list[list[Cell]], room: float = WIDTH) -> list[list[Cell]]:
    """Around the first marked cell, with dots where rows or columns are left out."""
    marks = ((i, j) for i, row in enumerate(cells) for j, cell in enumerate(row) if cell.marked)
    top, left = next(marks, (0, 0))
    across = max(3, min(MOST, int(room // Grid((), [cells[top]]).pitch)))

    def kept(count: int, first: int, most: int) -> list[int | None]:
        if count <= most:
            return [*range(count)]
        start = min(first, count - most + 1)
        places = [*range(start, start + most - 1 - (0 < start < count - most + 1))]
        return [*[None] * bool(start), *places, *[None] * (places[-1] + 1 < count)]

    columns = kept(len(cells[0]), left, across)
    return [
        [
            Cell((DOTS_DOWN if i is None else DOTS,)) if i is None or j is None else cells[i][j]
            for j in columns
        ]
        for i in kept(len(cells), top, MOST)
    ]


def cells_of(
    working: Working,
    entries: Vector,
    marked: Collection[Variable] = (),
    of: Callable[[Variable], Variable] = lambda entry: entry,
) -> list[list[Cell]]:
    """A row that a mask has shortened is filled up."""
    table = rows(entries)
    blank = Cell((NEGATIVE, INFINITY) if of(entries[0]).role == "score" else numeral(0))
    return [
        [Cell(number(working, of(v)), v in marked, v.id) for v in row] + [blank] * (len(table[-1]) - len(row))
        for row in table
    ]


def strips(*lines: Sequence[Grid | Row]) -> list[Drawing]:
    """A panel for each line, and more where a line is too wide."""
    panels: list[Drawing] = []
    for line in lines:
        parts: list[list[Grid | Row]] = [[]]
        for item in line:
            if isinstance(item, Grid) and parts[-1] and sum(map(_width, (*parts[-1], item))) > WIDTH:
                parts.append([parts[-1].pop()] if not isinstance(parts[-1][-1], Grid) else [])
            parts[-1].append(item)
        panels += map(_strip, parts)
    return panels


def _width(item: Grid | Row) -> float:
    return item.width if isinstance(item, Grid) else max(SIGN, length(item, 11) + 14)


def _strip(items: Sequence[Grid | Row]) -> Drawing:
    height = max(item.height for item in items if isinstance(item, Grid))
    drawing = Drawing(2, TITLE + height + 2)
    for item in items:
        if isinstance(item, Grid):
            item.draw(drawing, drawing.width, TITLE + (height - item.height) / 2)
        elif item:
            drawing.label(drawing.width + _width(item) / 2, TITLE + height / 2, item, size=11)
        drawing.width += _width(item)
    drawing.width += 2
    return drawing
