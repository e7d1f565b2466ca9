"""A dense network's computational graph: a row of variables and operations for each layer, then the loss."""

from itertools import pairwise

from derive.equations.layers import Layer
from derive.equations.variable import DATA_LOSS, LOSS, PENALTY, Vector, gradient
from derive.figures.drawing import LINE, Box, Drawing, length, number
from derive.maths import tree
from derive.maths.read import read
from derive.maths.tree import Row, bracketed, numeral
from derive.working.lines import Working

MOST_ENTRIES = 4
GAP = 17  # between the nodes of a row
BETWEEN = 24  # between rows
RAIL = 7
HEIGHT = 560


class DenseGraph:
    def __init__(self, working: Working) -> None:
        self._working, self._network = working, working.derivation.network
        self._symbol, self._bold = working.notation.symbol, working.notation.bold
        self._drawing = Drawing()
        self._sample = sample = self._network.samples[0]
        self.elided = False
        self._left = 14.0 if self._network.penalised else 1.0
        self._top, self._cuts = 1.0, [0.0]
        self._skips: list[tuple[Box, Box, float]] = []
        self._weights: list[Box] = []
        self._start_row(sample.inputs)
        self._outputs = [self._variable(sample.inputs)]
        for layer in sample.layers:
            self._layer(layer)
        self._objective()
        self._rails()
        cuts = [*self._cuts, self._bottom + 1]
        self.panels = [self._drawing.band(top, bottom) for top, bottom in pairwise(cuts)]

    def _start_row(self, tallest: Vector) -> None:
        if self._drawing.shapes:
            self._top = self._bottom + BETWEEN
        self._bottom: float = self._top + self._height(tallest)
        if self._bottom - self._cuts[-1] > HEIGHT:
            self._cuts.append(self._top - 2)
        self._y, self._x = (self._top + self._bottom) / 2, self._left
        self._last: Box | None = None

    def _height(self, entries: Vector) -> float:
        return 19 + LINE * min(len(entries), MOST_ENTRIES)

    def _node(self, width: float, height: float, style: str, flows_back: bool = True) -> Box:
        box = Box(self._x, self._y - height / 2, self._x + width, self._y + height / 2)
        self._drawing.box(box, style, height / 2 if style == "operation" else 2)
        if self._last:
            self._drawing.arrow([(self._last.right, self._y - 3), (box.left, self._y - 3)], "flow")
            if flows_back:
                self._drawing.arrow([(box.left, self._y + 3), (self._last.right, self._y + 3)], "back")
        self._last, self._x = box, box.right + GAP
        self._drawing.width = max(self._drawing.width, box.right + 1)
        return box

    def _named(self, maths: Row, style: str, flows_back: bool = True) -> Box:
        box = self._node(max(20, length(maths, 9) + 12), 20, style, flows_back)
        self._drawing.label((box.left + box.right) / 2, self._y, maths, size=9)
        return box

    def _variable(self, entries: Vector) -> Box:
        """Its values on the left, and the gradient of L by each on the right."""
        self.elided |= len(entries) > MOST_ENTRIES
        shown = entries if len(entries) <= MOST_ENTRIES else entries[: MOST_ENTRIES - 1]
        more: list[Row] = [(tree.DOTS_DOWN,)] * (len(shown) < len(entries))
        columns = {"ink": [number(self._working, v) for v in shown] + more}
        if entries[0].role not in ("x", "y"):
            columns["back"] = [
                numeral(1) if v == LOSS else number(self._working, gradient(v)) for v in shown
            ] + more
        name = self._symbol(entries[0].whole)
        widths = [
            max(length(name, 9) / len(columns), *map(length, column)) + 8 for column in columns.values()
        ]
        box = self._node(sum(widths), self._height(entries), "unit" if "back" in columns else "given")
        self._drawing.label((box.left + box.right) / 2, box.top + 9, name, size=9)
        x = box.left
        for (style, column), width in zip(columns.items(), widths, strict=True):
            if style == "back":
                self._drawing.line([(x, box.top + 17), (x, box.bottom - 3)], "edge")
            x += width
            for row, maths in enumerate(column):
                self._drawing.label(x - 4, box.top + 22 + row * LINE, maths, style, at=1)
        return box

    def _feed(self, source: Box, operation: Box) -> None:
        """From the row above, with the gradient's way back beside it."""
        x0, x1, y = (source.left + source.right) / 2, (operation.left + operation.right) / 2, self._top - 14
        self._drawing.arrow(
            [(x0 - 3, source.bottom), (x0 - 3, y), (x1 - 3, y), (x1 - 3, operation.top)], "flow"
        )
        if source is not self._outputs[0]:
            back = [(x1 + 3, operation.top), (x1 + 3, y + 5), (x0 + 3, y + 5), (x0 + 3, source.bottom)]
            self._drawing.arrow(back, "back")

    def _layer(self, layer: Layer) -> None:
        self._start_row(layer.outputs)
        names = [self._symbol(row[0].whole) for row in (layer.weights[0], layer.bias) if row]
        self._weights.append(self._named(tree.joined(tree.COMMA, names), "given"))
        inputs, bias = self._bold[layer.inputs[0].role], (tree.PLUS, *self._bold["b"]) if layer.bias else ()
        self._feed(self._outputs[-1], self._named(self._bold["W"] + inputs + bias, "operation"))
        box = self._variable(layer.sums)
        if layer.sums != layer.activations:
            self._named(self._working.notation.function(layer.spec.activation), "operation")
            box = self._variable(layer.activations)
        if layer.spec.residual is not None:
            self._skips.append(
                (self._outputs[layer.spec.residual], self._named((tree.PLUS,), "operation"), self._top - 4)
            )
            box = self._variable(layer.outputs)
        self._outputs.append(box)

    def _objective(self) -> None:
        sample, letters, config = self._sample, self._working.notation.letters, self._network.config
        self._start_row(sample.targets or (LOSS,))
        if sample.targets:
            self._variable(sample.targets)
        arguments = tree.joined(
            tree.COMMA, (letters[role] for role in ("yhat", "y")[: 1 + bool(sample.targets)])
        )
        self._feed(
            self._outputs[-1],
            self._named(letters[sample.loss.role] + bracketed(arguments), "operation", False),
        )
        last = self._variable((sample.loss,))
        if config.batch:
            divisor = (tree.SLASH, *numeral(len(config.input))) if config.reduction == "mean" else ()
            self._named((tree.SUM, *divisor), "operation")
            last = self._variable((self._network.data_loss,))
        if config.l2:
            self._start_row((DATA_LOSS,))
            self._x += 10
            half = bracketed((*letters["l2"], tree.SLASH, *numeral(2)))
            self._penalty = self._named(half + read(r"\lVert {\cdot} \rVert^{2}"), "operation")
            self._variable((PENALTY,))
            self._feed(last, self._named((tree.PLUS,), "operation"))
            self._variable((LOSS,))

    def _rails(self) -> None:
        drawing = self._drawing
        for source, plus, y in self._skips:
            drawing.width += RAIL
            x, level, rail = (plus.left + plus.right) / 2, (source.top + source.bottom) / 2, drawing.width - 2
            drawing.arrow([(source.right, level), (rail, level), (rail, y), (x, y), (x, plus.top)], "skip")
        if self._network.penalised:
            levels = [(box.top + box.bottom) / 2 for box in self._weights]
            for level in levels:
                drawing.arrow([(2, level + 3), (self._left, level + 3)], "back")
                drawing.line([(self._left, level - 3), (2, level - 3)], "flow")
            drawing.arrow([(2, levels[0] - 3), (2, self._y), (self._penalty.left, self._y)], "flow")
