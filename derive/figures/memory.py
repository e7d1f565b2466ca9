"""A gated layer's memory through time. From each step to the next, it is only multiplied by one gate."""

from derive.equations.layers import Layer
from derive.equations.variable import Vector, rows
from derive.figures.cells import WIDTH, Grid, cells_of, cut
from derive.figures.drawing import Drawing
from derive.maths.tree import DOTS, EACH
from derive.working.lines import Working

TOP = 18  # room for a title
MARGIN = 16  # beside a gate


def memory(working: Working, layer: Layer, back: bool) -> list[Drawing]:
    """With its values, or with its gradients. Under each arrow stands the gate."""
    sample = working.derivation.network.samples[0]

    def column(row: Vector, gradients: bool) -> Grid:
        of = sample.gradient if gradients else lambda entry: entry
        title = working.notation.slice(of(row[0]), row[0].indices[:1], inline=True)
        return Grid(title, cut([[cell] for cell in cells_of(working, row, of=of)[0]]))

    kept = [column(row, back) for row in rows(layer.inner.get("cell", layer.activations))]
    gates = [column(row, False) for row in rows(layer.inner.get("forget_gate") or layer.inner["update_gate"])]
    wide, gap = max(grid.width for grid in kept), max(grid.width for grid in gates) + 2 * MARGIN
    most = max(2, int((WIDTH + gap) // (wide + gap)))
    first = max(0, len(kept) - most)  # Of a long sequence, the last steps.
    middle = TOP + kept[0].height / 2
    left = 2.0 + MARGIN * bool(first)
    drawing = Drawing(left + (len(kept) - first) * (wide + gap) - gap + 2, middle + 2 * TOP + gates[0].height)
    if first:
        drawing.label(MARGIN / 2, middle, (DOTS,), size=11)
    for time in range(first, len(kept)):
        if time > first:
            ends = [(left - gap + 2, middle), (left - 2, middle)]
            drawing.arrow(ends[::-1] if back else ends, "back" if back else "flow")
            drawing.label(left - gap / 2, middle - 8, (EACH,), size=9)
            gates[time].draw(drawing, left - (gap + gates[time].width) / 2, middle + TOP + 6)
        kept[time].draw(drawing, left + (wide - kept[time].width) / 2, TOP, "back" if back else "ink")
        left += wide + gap
    return [drawing]
