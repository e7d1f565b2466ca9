"""The book's figures on slides: cut to a legible size, or stripped to a map on which units light up."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from math import ceil

from derive.equations.variable import DERIVATIVES, Variable
from derive.figures.drawing import LINE, Box, Drawing, Label, Shape
from derive.values.derivation import Derivation

MOST_PARTS = 3  # of one figure
_POINT = re.compile(r"(-?[\d.]+) -?[\d.]+(?=[A-Z]|$)")


def parts(panels: Sequence[Drawing], tallest: float) -> list[Drawing]:
    """Of a very long figure, its start and its end."""
    cut = [band for panel in panels for band in _bands(panel, tallest)]
    return cut if len(cut) <= MOST_PARTS else [cut[0], cut[-1]]


def _bands(panel: Drawing, tallest: float) -> Iterator[Drawing]:
    """Cut between rows of boxes. Layers joined by long edges are one thing, and are never cut."""
    count, top, bottom = ceil(panel.height / tallest), panel.top, panel.top + panel.height
    if count == 1 or any(s.style == "edge" and s.bottom - s.top > tallest / 4 for s in panel.shapes):
        yield panel
        return
    solid = [(shape.top, shape.bottom) for shape in panel.shapes if shape.path.endswith("Z")]
    solid += [(label.box.top, label.box.bottom) for label in panel.labels]
    gaps = [end + 2 for _, end in solid if not any(a < end + 2 < b for a, b in solid)]
    cuts = {min(gaps, key=lambda y: abs(y - top - panel.height * i / count)) for i in range(1, count)}
    for cut in (*sorted(cut for cut in cuts if cut < bottom - LINE), bottom):
        yield panel.band(top, cut)
        top = cut


def _box(shape: Shape) -> Box:
    xs = [float(x) for x in _POINT.findall(shape.path)]
    return Box(min(xs), shape.top, max(xs), shape.bottom)


def _stripped(panel: Drawing) -> Drawing:
    """Without the words and numbers around its units, which would be too small to read."""
    units = [_box(shape) for shape in panel.shapes if shape.name]

    def is_kept(label: Label) -> bool:
        x, y = (label.box.left + label.box.right) / 2, (label.box.top + label.box.bottom) / 2
        inside = any(box.left < x < box.right and box.top < y < box.bottom for box in units)
        return inside or not any(character.isalnum() for run in label.runs for character in run.text)

    top, bottom = min(s.top for s in panel.shapes) - 3, max(s.bottom for s in panel.shapes) + 3
    return Drawing(panel.width, bottom - top, top, panel.shapes, list(filter(is_kept, panel.labels)))


class Map:
    def __init__(self, derivation: Derivation, panels: Sequence[Drawing]) -> None:
        self._network = derivation.network
        self.panels = [_stripped(panel) for panel in panels if any(shape.name for shape in panel.shapes)]
        names = {shape.name for panel in self.panels for shape in panel.shapes}
        self._drawn = {e.variable for e in self._network.forward if e.variable.id in names}
        self._stages = {variable.whole for variable in self._drawn}
        self._sample = min((variable.sample for variable in self._drawn), default=0)

    @cached_property
    def _uses(self) -> dict[Variable, list[Variable]]:
        uses = defaultdict(list)
        for equation in self._network.forward:
            if equation.variable.sample == self._sample:
                for operand in equation.operands:
                    uses[operand].append(equation.variable)
        return uses

    def units(self, variable: Variable | None) -> list[str]:
        """The names of the shapes that a quantity belongs to: the first that it feeds, in its own layer."""
        if variable is None:
            return []
        while variable.of:
            variable = variable.of[variable.role in DERIVATIVES]
        start = variable._replace(step=0, sample=variable.sample and self._sample)
        reached = {start}
        while reached and not any(v.whole in self._stages for v in reached):
            reached = {use for v in reached for use in self._uses.get(v, ())}
        # Each of softmax's sums feeds every output, but is one unit's.
        own = {v for v in reached if v.indices == start.indices and start not in self._network.givens}
        return sorted(
            v.id
            for v in (own or reached) & self._drawn
            if start.layer in (0, *(name.layer for name in self._network.names(v)))
        )

    def panel(self, units: set[str]) -> Drawing:
        """The one with most of these units. A column at the end of a panel is drawn again in the next."""
        return max(self.panels, key=lambda panel: sum(shape.name in units for shape in panel.shapes))
