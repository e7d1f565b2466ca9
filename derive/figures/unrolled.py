"""A recurrent layer, unrolled: a column for each time step, with the same weights on every arrow."""

from derive.equations.layers import Layer
from derive.equations.variable import Vector, rows
from derive.figures.cells import WIDTH, Cell, Grid, cells_of, cut
from derive.figures.drawing import Drawing
from derive.maths.tree import DOTS
from derive.working.lines import Working

GAP = 52
RISE = 34


def arrow_name(role: str, time: int | None) -> str:
    """Of the arrow by which these weights feed a time step, counted from 0."""
    return "" if time is None else f"{role}→{time}"


def unrolled(working: Working, layer: Layer, back: bool) -> list[Drawing]:
    """With the states' values, or with their gradients."""
    notation, sample = working.notation, working.derivation.network.samples[0]

    def column(row: Vector, gradients: bool) -> Grid:
        of = sample.gradient if gradients else lambda entry: entry
        cells: list[list[Cell]] = [[cell] for cell in cells_of(working, row, of=of)[0]]
        return Grid(notation.slice(of(row[0]), row[0].indices[:1], inline=True), cut(cells))

    states = [column(row, back) for row in rows(layer.activations)]
    inputs = [column(row, False) for row in rows(layer.inputs)]
    pitch = GAP + max(grid.width for grid in (*states, *inputs))
    most = max(3, int((WIDTH + GAP) // pitch))
    steps = [*range(len(states))] if len(states) <= most else [*range(most - 2), None, len(states) - 1]
    weights, recurrent = (notation.symbol(layer.parameters[role][0].whole) for role in "WU")
    middle, floor = 18 + states[0].height / 2, 18 + states[0].height
    drawing = Drawing(len(steps) * pitch - GAP + 24, floor + RISE + inputs[0].height + 18)
    for place, t in enumerate(steps):
        x = 2 + place * pitch + (pitch - GAP) / 2
        if place:
            ends = [(x - pitch + (pitch - GAP) / 2 + 2, middle), (x - (pitch - GAP) / 2 - 2, middle)]
            drawing.arrow(ends[::-1] if back else ends, "back" if back else "flow", arrow_name("U", t))
            drawing.label(x - pitch / 2, middle - 9, recurrent, size=9)
        if t is None:
            drawing.label(x, middle, (DOTS,), size=11)
            continue
        states[t].draw(drawing, x - states[t].width / 2, 18, "back" if back else "ink")
        drawing.arrow([(x, floor + RISE), (x, floor)], "flow", arrow_name("W", t))
        drawing.label(x + 4, floor + RISE / 2, weights, size=9, at=0)
        below = inputs[t]._replace(title=())
        below.draw(drawing, x - below.width / 2, floor + RISE)
        drawing.label(x, drawing.height - 8, inputs[t].title, size=9)
    return [drawing]
