"""Any line as grids: the arrays that it reads, then the one that it writes. A cell is named by its id."""

from collections import defaultdict
from collections.abc import Sequence

from derive.deck.frame import LEGIBLE, STAGE
from derive.deck.quantities import Quantities, subject
from derive.equations.variable import Variable
from derive.figures.cells import TITLE, Cell, Grid, cut
from derive.figures.drawing import Drawing, number
from derive.maths.tree import DOTS, TO, Row, bracketed, scripted
from derive.working.lines import Working

ROOM = (STAGE.right - STAGE.left) / LEGIBLE
BETWEEN, ARROW = 18, 34
WIDEST = ROOM / 2 - ARROW - BETWEEN  # Any two grids fit, with dots and an arrow between them.


class Grids:
    def __init__(self, working: Working, quantities: Quantities) -> None:
        self._working, self._quantities = working, quantities

    def of(self, targets: Sequence[Variable], sources: Sequence[Variable]) -> Drawing:
        result, *_ = self._slabs(targets)
        # A constant, such as the learning rate, would only crowd the arrays.
        arrays = [source for source in sources if subject(source).indices] or sources
        grids = [self._grid(marked) for marked in self._slabs(arrays)]
        shown: list[Grid | Row] = [*grids, (TO,)] if grids else []
        last = self._grid(result)
        while len(grids) > 1 and sum(map(_width, (*shown, last))) > ROOM:
            grids.pop()
            shown = [*grids, (DOTS,), (TO,)]
        return _in_a_row([*shown, last])

    def _slabs(self, quantities: Sequence[Variable]) -> list[list[Variable]]:
        """Together, those that lie in one vector, one matrix or one channel."""
        slabs = defaultdict(list)
        for quantity in quantities:
            slabs[_slab(quantity)].append(quantity)
        return list(slabs.values())

    def _grid(self, marked: list[Variable]) -> Grid:
        first = marked[0]
        entries = [entry for entry in self._quantities.array(first) if _slab(entry) == _slab(first)]
        # A vector is a column. A masked entry has no quantity, and leaves its cell empty.
        places = {(*subject(entry).indices[-2:], 1, 1)[:2]: entry for entry in entries or marked}
        height, width = (max(place[axis] for place in places) for axis in (0, 1))
        lit = set(marked)
        cells = [[self._cell(places.get((i + 1, j + 1)), lit) for j in range(width)] for i in range(height)]
        return Grid(
            self._name(first), [[cell._replace(marked=False) for cell in row] for row in cut(cells, WIDEST)]
        )

    def _name(self, entry: Variable) -> Row:
        notation, channel = self._working.notation, subject(entry).indices[:-2]
        if entry.role == "share":  # Its own symbol may be a fraction, which no label can hold.
            whole = self._name(entry._replace(role="gradient", of=entry.of[:2]))
            return scripted(bracketed(whole), below=notation.symbol(entry.of[2]))
        if channel and (entry.role == "gradient" or not (entry.of or entry.role == "error")):
            return notation.slice(entry, channel, inline=True)
        return notation.inline(entry.whole)

    def _cell(self, entry: Variable | None, lit: set[Variable]) -> Cell:
        return Cell(number(self._working, entry), entry in lit, entry.id) if entry else Cell(())


def _slab(quantity: Variable) -> tuple[Variable, int, tuple[int, ...]]:
    indices = subject(quantity).indices
    return quantity.whole, len(indices), indices[:-2]


def _width(item: Grid | Row) -> float:
    """With the space after it."""
    return item.width + BETWEEN if isinstance(item, Grid) else ARROW


def _in_a_row(items: Sequence[Grid | Row]) -> Drawing:
    height = max(item.height for item in items if isinstance(item, Grid))
    drawing = Drawing(3, TITLE + height + 3)
    for item in items:
        if isinstance(item, Grid):
            item.draw(drawing, drawing.width, TITLE + (height - item.height) / 2)
        else:
            drawing.label(drawing.width + (ARROW - BETWEEN) / 2, TITLE + height / 2, item, size=11)
        drawing.width += _width(item)
    drawing.width += 3 - BETWEEN
    return drawing
