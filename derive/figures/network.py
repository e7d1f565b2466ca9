"""The network as units and edges, with its weights, its values or its gradients, or as a bare map.

Each unit's incoming edges pass through a column of labels in front of it. Every label has a slot of its
own there, so none can overlap.
"""

from typing import NamedTuple

from derive.equations.layers import Layer
from derive.equations.variable import Variable, Vector
from derive.figures.drawing import LINE, Drawing, Point, length, number
from derive.maths.tree import DOTS_DOWN, PLUS, Row, Token
from derive.working.lines import Working

RADIUS = 13
CROSSING = 20  # the least room for edges to cross
WIDTH = 540  # the page shrinks a panel this wide only a little
MOST_UNITS = 8
MOST_LABELS = 30  # on one layer's edges
LANE = 9
COLON = Token("comma", ":")


class Column(NamedTuple):
    layer: Layer | None
    outputs: Vector
    units: list[int | None]  # None stands for the units left out
    notes: dict[int, list[Row]]
    edges: dict[tuple[int, int], Row]
    half: float
    ports: float


def skip_name(layer: Layer) -> str:
    return f"skip→{layer.number}"


class Diagram:
    def __init__(self, working: Working, kind: str) -> None:
        self._working, self._kind = working, kind
        self._sample = sample = working.derivation.network.samples[0]
        self._columns = [
            self._column(None, sample.inputs),
            *(self._column(k, k.outputs) for k in sample.layers),
        ]
        self.elided = any(None in column.units for column in self._columns)
        self.unlabelled = kind != "values" and not all(column.edges for column in self._columns[1:])
        self.has_off = any(self._is_off(c.layer, u) for c in self._columns for u in c.units if u is not None)
        self.panels = []
        first = 0
        for last in range(1, len(self._columns)):
            if last + 1 == len(self._columns) or self._width(first, last + 1) > WIDTH:
                self.panels.append(self._draw(first, last))
                first = last

    def _column(self, layer: Layer | None, outputs: Vector) -> Column:
        count = len(outputs)
        units = [*range(count)] if count <= MOST_UNITS else [*range(MOST_UNITS - 2), None, count - 1]
        notes = {unit: self._notes(layer, outputs[unit], unit) for unit in units if unit is not None}
        edges = {}
        if layer and self._kind in ("weights", "gradients") and count * len(layer.inputs) <= MOST_LABELS:
            shown = self._sample.gradient if self._kind == "gradients" else lambda weight: weight
            if max(count, len(layer.inputs)) <= MOST_UNITS:
                rows = enumerate(layer.weights)
                edges = {
                    (i, j): number(self._working, shown(w)) for i, row in rows for j, w in enumerate(row)
                }
        half = max(RADIUS + 7, *(length(note) / 2 + 1 for lines in notes.values() for note in lines), 0)
        return Column(
            layer, outputs, [*units], notes, edges, half, max(map(length, edges.values()), default=-4) + 4
        )

    def _notes(self, layer: Layer | None, output: Variable, unit: int) -> list[Row]:
        letters = self._working.notation.letters
        if self._kind == "map":
            return []
        if layer is None:
            return [number(self._working, output)]
        if self._kind == "weights":
            named = {bias.role: bias for bias in layer.bias_of(unit)}
        elif self._kind == "values":
            named = {v.role: v for v in (layer.sums[unit], layer.activations[unit], output)}
        else:
            named = {"delta": self._sample.gradient(layer.sums[unit])}
        return [(*letters[role], COLON, *number(self._working, variable)) for role, variable in named.items()]

    def _is_off(self, layer: Layer | None, unit: int) -> bool:
        rectified = layer and layer.spec.activation == "relu" and self._kind in ("values", "gradients")
        return bool(layer and rectified and self._working.derivation[layer.sums[unit]] < 0)

    def _width(self, first: int, last: int) -> float:
        start, *rest = self._columns[first : last + 1]
        return 2 * start.half + sum(CROSSING + column.ports + 2 * column.half for column in rest)

    def _draw(self, first: int, last: int) -> Drawing:
        columns = self._columns[first : last + 1]
        skips = [
            (layer.spec.residual, layer.number)
            for layer in self._sample.layers
            if layer.spec.residual is not None and layer.spec.residual < last and layer.number > first
        ]
        top = 16 + (14 + LANE * len(skips) if skips else 0)
        pitches = [self._pitch(column, is_first=column is columns[0]) for column in columns]
        height = max(pitch * len(column.units) for pitch, column in zip(pitches, columns, strict=True))
        crossing = CROSSING + min(70, max(0, 470 - self._width(first, last)) / (last - first))
        drawing = Drawing()
        xs: list[float] = []
        before: dict[int, float] = {}
        for column, pitch in zip(columns, pitches, strict=True):
            x = drawing.width + (crossing + column.ports if xs else 0) + column.half
            pitch = max(pitch, min(height / len(column.units), max(pitches)))
            start = top + (height - pitch * len(column.units)) / 2 + RADIUS + self._lead(column, pitch)
            ys = {unit: start + i * pitch for i, unit in enumerate(column.units) if unit is not None}
            if xs:
                self._edges(drawing, column, (xs[-1], before), (x, ys))
            self._units(drawing, column, x, ys)
            if None in column.units:
                drawing.label(x, start + column.units.index(None) * pitch, (DOTS_DOWN,), size=11)
            if column.layer and (function := self._working.notation.function(column.layer.spec.activation)):
                drawing.label(x, top - 9, function, "quiet")
            xs.append(x)
            before, drawing.width = ys, x + column.half
        for lane, (source, end) in enumerate(sorted(skips, key=lambda skip: skip[0] - skip[1])):
            name = skip_name(self._sample.layers[end - 1])
            self._skip(drawing, xs, (source - first, end - first), 6 + lane * LANE, top - 22, name)
        drawing.height = top + height
        return drawing

    def _pitch(self, column: Column, is_first: bool) -> float:
        fan_in = 0 if is_first else len(column.edges) // len(column.units)
        return max(LINE * fan_in + 10, self._unit_height(column))

    def _unit_height(self, column: Column) -> float:
        return 2 * RADIUS + LINE * max(map(len, column.notes.values())) + 12

    def _lead(self, column: Column, pitch: float) -> float:
        """From the top of a unit's room to its circle."""
        return min(pitch / 2 - RADIUS, pitch - self._unit_height(column) + 4)

    def _edges(
        self,
        drawing: Drawing,
        column: Column,
        sources: tuple[float, dict[int, float]],
        targets: tuple[float, dict[int, float]],
    ) -> None:
        (x0, starts), (x, ends) = sources, targets
        right = x - column.half
        style = "back" if self._kind == "gradients" else "ink"
        for i, y in ends.items():
            for j, y0 in starts.items():
                name = column.layer.weights[i][j].id if column.layer else ""
                if not column.edges:
                    drawing.line([(x0 + RADIUS, y0), (x - RADIUS, y)], "edge", name)
                    continue
                port = y + (j - (len(starts) - 1) / 2) * LINE
                drawing.curve((x0 + RADIUS, y0), (right - column.ports, port), "edge", name)
                drawing.line([(right, port), (x - RADIUS, y)], "edge", name)
                value = column.edges[i, j]
                said = (*self._edge_symbol(column, i, j), COLON, *value)
                drawing.label(right - column.ports / 2, port, value, style, said=said)

    def _edge_symbol(self, column: Column, unit: int, source: int) -> Row:
        assert column.layer
        weight = column.layer.weights[unit][source]
        return self._working.notation.symbol(
            self._sample.gradient(weight) if self._kind == "gradients" else weight
        )

    def _units(self, drawing: Drawing, column: Column, x: float, ys: dict[int, float]) -> None:
        for unit, y in ys.items():
            output = column.outputs[unit]
            style = "off" if self._is_off(column.layer, unit) else "unit" if column.layer else "given"
            drawing.circle(x, y, RADIUS, style, output.id)
            symbol = self._working.notation.symbol(output._replace(sample=0))
            drawing.label(x, y + 0.5, symbol, size=min(10, 22 / length(symbol, 1)))
            ink = "back" if self._kind == "gradients" and column.layer else "ink"
            for row, note in enumerate(column.notes[unit]):
                drawing.label(x, y + RADIUS + 7 + row * LINE, note, ink)

    def _skip(
        self, drawing: Drawing, xs: list[float], ends: tuple[int, int], lane: float, foot: float, name: str
    ) -> None:
        """A skip that starts or ends in another panel runs to this one's edge."""
        source, end = ends
        points: list[Point] = (
            [(xs[source] + 8, foot + 4), (xs[source] + 8, lane)] if source >= 0 else [(0, lane)]
        )
        if end < len(xs):
            points += [(xs[end], lane), (xs[end], foot - 5)]
            drawing.circle(xs[end], foot, 5, "operation")
            drawing.label(xs[end], foot - 0.5, (PLUS,), size=9)
        else:
            points.append((drawing.width, lane))
        drawing.arrow(points[::-1] if self._kind == "gradients" else points, "skip", name)
