"""The book's figures on slides: cut to a legible size, or stripped to a map on which units light up."""

import re
from collections.abc import Iterator, Sequence
from math import ceil

from derive.equations.network import Network
from derive.equations.variable import Variable
from derive.figures.drawing import LINE, Drawing, Label, Shape
from derive.figures.places import Places

MOST_PARTS = 3  # of one figure
_POINT = re.compile(r"(?<![A\d.])(-?\d+\.\d) (-?\d+\.\d)")  # in a path; what follows A is an arc's radii


def parts(panels: Sequence[Drawing], tallest: float) -> list[Drawing]:
    """Of a very long figure, its start and its end."""
    if len(panels) > 1 and sum(panel.height for panel in panels) <= 0.75 * tallest:
        return [_stacked(panels)]
    cut = [band for panel in panels for band in _bands(panel, tallest)]
    return cut if len(cut) <= MOST_PARTS else [cut[0], cut[-1]]


def _stacked(panels: Sequence[Drawing]) -> Drawing:
    whole = Drawing(max(panel.width for panel in panels))
    for panel in panels:
        down = whole.height - panel.top
        whole.shapes += [_lowered_shape(shape, down) for shape in panel.shapes]
        whole.labels += [_lowered_label(label, down) for label in panel.labels]
        whole.height += panel.height
    return whole


def _lowered_shape(shape: Shape, down: float) -> Shape:
    path = _POINT.sub(lambda point: f"{point[1]} {float(point[2]) + down:.1f}", shape.path)
    return shape._replace(path=path, top=shape.top + down, bottom=shape.bottom + down)


def _lowered_label(label: Label, down: float) -> Label:
    box = label.box._replace(top=label.box.top + down, bottom=label.box.bottom + down)
    return label._replace(runs=[run._replace(y=run.y + down) for run in label.runs], box=box)


def _bands(panel: Drawing, tallest: float) -> Iterator[Drawing]:
    """Cut between rows of boxes. Layers joined by long edges are one thing, and are never cut."""
    count, top, bottom = ceil(panel.height / tallest), panel.top, panel.top + panel.height
    if count == 1 or any(s.style == "edge" and s.bottom - s.top > tallest / 4 for s in panel.shapes):
        yield panel
        return
    solid = [(shape.top, shape.bottom) for shape in panel.shapes if _is_closed(shape)]
    solid += [(label.box.top, label.box.bottom) for label in panel.labels]
    gaps = [end + 2 for _, end in solid if not any(a < end + 2 < b for a, b in solid)]
    cuts = {min(gaps, key=lambda y: abs(y - top - panel.height * i / count)) for i in range(1, count)}
    for cut in (*sorted(cut for cut in cuts if cut < bottom - LINE), bottom):
        yield panel.band(top, cut)
        top = cut


def _is_closed(shape: Shape) -> bool:
    return shape.path.endswith("Z")


def _is_name(label: Label) -> bool:
    size = max((run.size for run in label.runs), default=0)
    has_number = any(c.isdigit() for run in label.runs if run.size == size for c in run.text)
    return not has_number and label.style != "quiet"


def _stripped(panel: Drawing) -> Drawing:
    """Without its numbers, which would be too small to read and would give results away."""
    labels = list(filter(_is_name, panel.labels))
    heights = [y for shape in panel.shapes for y in (shape.top, shape.bottom)]
    heights += [y for label in labels for y in (label.box.top, label.box.bottom)]
    return Drawing(panel.width, max(heights) - min(heights) + 6, min(heights) - 3, panel.shapes, labels)


class Map:
    def __init__(self, network: Network, panels: Sequence[Drawing]) -> None:
        self.panels = [_stripped(panel) for panel in panels if panel.shapes]
        units = {shape.name for panel in panels for shape in panel.shapes if _is_closed(shape)}
        self._places = Places(network, units)

    def units(self, variable: Variable | None) -> list[str]:
        return self._places.of(variable) if variable else []

    def panel(self, units: set[str]) -> Drawing:
        """The one with most of these units. A column at the end of a panel is drawn again in the next."""
        return max(self.panels, key=lambda panel: sum(shape.name in units for shape in panel.shapes))
