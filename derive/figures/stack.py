"""Any network of layers, from top to bottom: each layer's operation, then the grid that it makes."""

from itertools import groupby, pairwise

from derive.equations.layers import Layer
from derive.equations.variable import Vector
from derive.figures.cells import Cell, Grid, cells_of, cut
from derive.figures.drawing import Box, Drawing, length
from derive.maths.tree import BY, COMMA, DOTS, Row, joined, numeral, word
from derive.working.lines import Working

BETWEEN = 14
LANE = 8
HEIGHT = 520
ROOM = 270  # for a layer's grids
_NAMES = {
    "layernorm": "LayerNorm",
    "batchnorm": "BatchNorm",
    "rnn": "RNN",
    "lstm": "LSTM",
    "gru": "GRU",
    "maxpool": "MaxPool",
    "avgpool": "AvgPool",
}


def box_name(layer: int) -> str:
    """The input's is 0. No quantity has such an id."""
    return f"layer {layer}"


class Stack:
    """`kind` is `weights` or `map`, which show only the shapes, `values` or `gradients`."""

    def __init__(self, working: Working, kind: str) -> None:
        self._working, self._kind = working, kind
        self._sample = sample = working.derivation.network.samples[0]
        self._drawing, self.elided = Drawing(), False
        ends = [layer for layer in sample.layers if layer.skipped]
        labels = [working.notation.symbol(sample.inputs[0].whole), *map(self._operation, sample.layers)]
        self._left, self._wide = (
            2 + LANE * (len(ends) + bool(ends)),
            max(length(text, 9) for text in labels) + 14,
        )
        self._bottom, self._cuts = -BETWEEN + 2.0, [0.0]
        outputs = [sample.inputs, *(layer.outputs for layer in sample.layers)]
        boxes = list(map(self._row, range(len(labels)), labels, outputs))
        middle, style = self._left + self._wide / 2, "back" if kind == "gradients" else "flow"
        for above, below in pairwise(boxes):
            self._arrow([(middle, above.bottom), (middle, below.top)], style)
        for lane, layer in enumerate(ends):
            start, end = boxes[layer.spec.residual or 0], boxes[layer.number]
            rail, y0, y1 = 2 + LANE * lane, start.bottom - 5, end.top + 5
            self._arrow([(self._left, y0), (rail, y0), (rail, y1), (self._left, y1)], "skip")
        cuts = [*self._cuts, self._bottom + 2]
        self.panels = [self._drawing.band(top, bottom) for top, bottom in pairwise(cuts)]

    def _arrow(self, points: list[tuple[float, float]], style: str) -> None:
        self._drawing.arrow(points[::-1] if self._kind == "gradients" else points, style)

    def _operation(self, layer: Layer) -> Row:
        name = _NAMES.get(layer.spec.type, layer.spec.type.capitalize())
        function = self._working.notation.function(layer.spec.activation)
        return (*word(name), COMMA, *function) if function else word(name)

    def _row(self, number: int, label: Row, entries: Vector) -> Box:
        drawing, grids = self._drawing, self._grids(entries)
        top, height = self._bottom + BETWEEN, max([20, *(grid.height for grid in grids)])
        if top + height - self._cuts[-1] > HEIGHT:
            self._cuts.append(top - BETWEEN / 2)
        self._bottom, y = top + height, top + height / 2
        box = Box(self._left, y - 10, self._left + self._wide, y + 10)
        drawing.box(box, "given" if entries[0].role == "x" else "operation", 3, box_name(number))
        drawing.label(box.left + self._wide / 2, y, label, size=9)
        whole = self._sample.gradient(entries[0]) if self._kind == "gradients" else entries[0]
        name = self._working.notation.inline(whole.whole)
        if name != label:
            drawing.label(box.right + 16, y, name, size=9, at=0)
        x = box.right + 16 + max(length(name, 9) + 8, 58 if self._kind == "gradients" else 34)
        if not grids:
            shape = joined(BY, map(numeral, entries[-1].indices))
            drawing.label(x, y, shape, "quiet", 9, at=0)
            x += length(shape, 9)
        for grid in grids:
            grid.draw(drawing, x, y - grid.height / 2, "back" if self._kind == "gradients" else "ink")
            x += grid.width + 8
        drawing.width = max(drawing.width, x + 2)
        return box

    def _grids(self, entries: Vector) -> list[Grid]:
        if self._kind in ("weights", "map"):
            return []
        of = self._sample.gradient if self._kind == "gradients" else lambda entry: entry
        grids: list[Grid] = []
        for _, channel in groupby(entries, lambda entry: entry.indices[:-2]):
            cells = cells_of(self._working, tuple(channel), of=of)
            grid = Grid((), cut(cells, ROOM))
            self.elided |= grid.cells != cells
            if grids and sum(g.width + 8 for g in (*grids, grid)) > ROOM:
                self.elided = True
                return [*grids, Grid((), [[Cell((DOTS,))]])]
            grids.append(grid)
        return grids
