"""Layer normalisation on three number lines: one row as it comes, centred, and scaled."""

from derive.equations.layers import Layer
from derive.equations.variable import rows
from derive.figures.drawing import Drawing, length, number
from derive.figures.plot import Axis
from derive.maths.tree import COMMA, Token, joined
from derive.values.rounding import as_ratio
from derive.working.lines import Working

WIDTH, PITCH = 330, 34


def spread(working: Working, layer: Layer) -> list[Drawing]:
    stages = [rows(stage)[-1] for stage in (layer.inputs, layer.inner["centred"], layer.normalised)]
    values = [[as_ratio(working.derivation[entry]) for entry in stage] for stage in stages]
    names = [working.notation.slice(stage[0], stage[0].indices[:-1]) for stage in stages]
    axis, left = (
        Axis([value for row in values for value in row]),
        max(length(name, 10) for name in names) + 26,
    )
    drawing, levels = Drawing(left + WIDTH + 24, 2 * PITCH + 32), [10.0 + i * PITCH for i in range(3)]
    for part, text in axis.labels():
        drawing.line([(left + WIDTH * part, 4), (left + WIDTH * part, levels[-1] + 6)], "grid")
        drawing.label(left + WIDTH * part, levels[-1] + 14, text, said=())
    tracks = [
        [(left + WIDTH * axis.part(v), y) for v, y in zip(entry, levels, strict=True)]
        for entry in zip(*values, strict=True)
    ]
    for track in tracks:
        drawing.line(track, "level")
    for name, y, stage in zip(names, levels, stages, strict=True):
        drawing.line([(left, y), (left + WIDTH, y)], "flow")
        dots = joined(COMMA, (number(working, entry) for entry in stage))
        drawing.label(0, y, name, size=10, at=0, said=(*name, Token("comma", ":"), *dots))
    for x, y in (point for track in tracks for point in track):
        drawing.circle(x, y, 3, "dot")
    return [drawing]
