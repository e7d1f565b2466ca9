"""The picture beside a line, with a light on what the line works out and on what it uses.

It is the network's map, or a recurrent layer unrolled, where that is legible and has a place for the line.
Any other line gets grids of its own.
"""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from derive.deck.frame import BODY, is_legible
from derive.deck.grids import Grids
from derive.deck.quantities import Quantities, subject
from derive.deck.topic import Light, View
from derive.document.nodes import Document
from derive.equations.layers import Layer
from derive.equations.variable import Variable
from derive.figures.circuit import Circuit
from derive.figures.drawing import Box, Drawing, Label, Shape
from derive.figures.network import Diagram, skip_name
from derive.figures.places import Places
from derive.figures.unrolled import arrow_name, unrolled

_POINT = re.compile(r"(?<![A\d.])(-?\d+\.\d) (-?\d+\.\d)")  # in a path; what follows A is an arc's radii
Names = Callable[[Variable], Iterable[str]]
Numbers = Mapping[str, Variable | None]  # the quantity whose number each cell holds; None keeps it empty


class Scene(NamedTuple):
    """A drawing, and how to find a quantity in it."""

    drawing: Drawing
    names: Names
    light: Light
    numbers: Numbers

    def shows(self, quantities: Iterable[Variable]) -> bool:
        """Whether each has a cell for its number."""
        return set(quantities) <= {self.numbers.get(shape.name) for shape in self.drawing.shapes}

    def view(self, known: Container[Variable | None], others: Iterable[Variable] = ()) -> View:
        """A cell is empty until its number is known."""
        waiting = {name for name, quantity in self.numbers.items() if quantity not in known}
        cells = [_bounds(shape) for shape in self.drawing.shapes if shape.name in waiting]
        labels = [label for label in self.drawing.labels if not any(_holds(box, label) for box in cells)]
        rest = _drawn(self.drawing, self.names, others) - self.light.targets - self.light.sources
        return View(replace(self.drawing, labels=labels), replace(self.light, others=rest))


def _drawn(drawing: Drawing, names: Names, quantities: Iterable[Variable]) -> frozenset[str]:
    wanted = {name for quantity in quantities for name in names(quantity)}
    return frozenset(shape.name for shape in drawing.shapes if shape.name and shape.name in wanted)


def _bounds(shape: Shape) -> Box:
    across = [float(x) for x, _ in _POINT.findall(shape.path)]
    return Box(min(across), shape.top, max(across), shape.bottom)


def _holds(box: Box, label: Label) -> bool:
    left, top, right, bottom = label.box
    return box.left < (left + right) / 2 < box.right and box.top < (top + bottom) / 2 < box.bottom


def whole_figure(panels: Sequence[Drawing]) -> Drawing | None:
    """Its panels as one drawing, if that is legible on one slide."""
    whole = Drawing(max(panel.width for panel in panels))
    for panel in panels:
        down = whole.height - panel.top
        whole.shapes += [_lowered_shape(shape, down) for shape in panel.shapes]
        whole.labels += [_lowered_label(label, down) for label in panel.labels]
        whole.height += panel.height
    return whole if is_legible(whole, BODY) else None


def _lowered_shape(shape: Shape, down: float) -> Shape:
    path = _POINT.sub(lambda point: f"{point[1]} {float(point[2]) + down:.1f}", shape.path)
    return shape._replace(path=path, top=shape.top + down, bottom=shape.bottom + down)


def _lowered_label(label: Label, down: float) -> Label:
    box = label.box._replace(top=label.box.top + down, bottom=label.box.bottom + down)
    return label._replace(runs=[run._replace(y=run.y + down) for run in label.runs], box=box)


def _trimmed(panel: Drawing) -> Drawing:
    """Without the room that the book keeps for numbers."""
    heights = [y for shape in panel.shapes for y in (shape.top, shape.bottom)]
    heights += [y for label in panel.labels for y in (label.box.top, label.box.bottom)]
    return replace(panel, height=max(heights) - min(heights) + 6, top=min(heights) - 3)


def _in_plain_ink(panel: Drawing) -> Drawing:
    """A heavy blue skip would look lit."""
    return replace(panel, shapes=[s._replace(style=s.style.replace("skip", "flow")) for s in panel.shapes])


def _in_figures(quantity: Variable) -> Variable:
    """Figures draw the first sample."""
    about = subject(quantity)
    return about._replace(sample=min(about.sample, 1))


class Pictures:
    def __init__(self, document: Document, quantities: Quantities) -> None:
        self._working, self._network = document.context["working"], document.figures.network
        self._quantities, self._grids = quantities, Grids(self._working, quantities)
        config, panels = self._network.config, list[Drawing]()
        if config.plain:
            diagram = Diagram(self._working, "map")
            panels = [] if diagram.elided else list(map(_in_plain_ink, diagram.panels))
        elif config.formulas:
            panels = Circuit(self._working, "outline").panels
        self.map = _trimmed(panels[0]) if len(panels) == 1 and is_legible(_trimmed(panels[0])) else None
        shapes = self.map.shapes if self.map else []
        self._on_map = {shape.name for shape in shapes}
        self._places = Places(self._network, {shape.name for shape in shapes if shape.path.endswith("Z")})

    def scene(self, targets: Sequence[Variable]) -> Scene | None:
        """For the line that works out these quantities."""
        if not targets:
            return None
        return self._on_the_map(targets) or self._unrolled(targets) or self.in_grids(targets)

    def _lit(
        self, drawing: Drawing, names: Names, targets: Sequence[Variable], numbers: Numbers
    ) -> Scene | None:
        found = _drawn(drawing, names, targets)
        used = _drawn(drawing, names, self._quantities.sources(targets))
        used |= {name for name in self._skips(targets[0]) if drawing is self.map}
        scene = Scene(drawing, names, Light(found, used - found), numbers)
        return scene if found and is_legible(drawing) else None

    def _on_the_map(self, targets: Sequence[Variable]) -> Scene | None:
        # One entry of a graph's array needs a picture that shows entries.
        is_entry = self._network.config.formulas and len(targets) < len(self._quantities.array(targets[0]))
        return self._lit(self.map, self._mapped, targets, {}) if self.map and not is_entry else None

    def in_grids(self, targets: Sequence[Variable]) -> Scene | None:
        if self._network.config.in_symbols:
            return None
        first = targets[0]
        if first.role == "slope":  # It belongs to the step that made its top.
            return self.in_grids([first.of[0].after(first.step)])
        sources = self._quantities.sources(targets)
        arrays = {shown.whole for shown in (*targets, *sources)}
        cells = {entry.id: entry for whole in arrays for entry in self._quantities.array(whole)}
        return self._lit(self._grids.of(targets, sources), lambda quantity: [quantity.id], targets, cells)

    def _mapped(self, quantity: Variable) -> list[str]:
        """A weight is its edge, and anything else is at its unit. The loss is at the outputs."""
        about = _in_figures(quantity)
        if about.is_bias:  # Softmax would take it on to every unit.
            layer = self._network.layers[about.layer - 1]
            return [output.id for unit, output in enumerate(layer.outputs) if about in layer.bias_of(unit)]
        own = [name for name in (about.id, about.whole.id) if name in self._on_map]
        return own[:1] or ([] if self._network.config.formulas else self._places.of(about))

    def _skips(self, target: Variable) -> Iterator[str]:
        """The skips that this value, or this gradient, comes by."""
        about = _in_figures(target)
        routes = (target, *(v for v in self._quantities.operands(target) if v.role == "share"))
        users = {_in_figures(user) for route in routes for user in self._quantities.via(route)}
        for layer in self._network.layers:
            is_added = not target.of and about in layer.outputs
            if layer.skipped and (is_added or (about in layer.skipped and users & set(layer.outputs))):
                yield skip_name(layer)

    def _recurrent(self, quantity: Variable) -> Layer | None:
        """The recurrent layer that it is a state, a sum or a weight's gradient of."""
        about = subject(quantity)
        if quantity.step or quantity.sample > 1 or quantity.role not in (about.role, "gradient"):
            return None
        for layer in self._network.layers:
            weights = (*layer.parameters.get("W", ()), *layer.parameters.get("U", ()))
            own = (*layer.sums, *layer.activations, *weights)
            if layer.kind == "rnn" and about in own and quantity.sample == layer.sums[0].sample:
                return layer
        return None

    def _unrolled(self, targets: Sequence[Variable]) -> Scene | None:
        """A sum is at its state, and weights are at the arrows by which they feed the time steps in hand."""
        if not (layer := self._recurrent(targets[0])):
            return None
        is_back = bool(targets[0].of)
        states = dict(zip(layer.sums, layer.activations, strict=True))
        fed = {z for target in targets for z in (self._quantities.via(target) if is_back else (target,))}
        times = {z.indices[0] - 1 for z in fed if z in states}

        def names(quantity: Variable) -> list[str]:
            about = subject(quantity)
            if about.role in ("W", "U") and about.layer == layer.number:
                return [arrow_name(about.role, time) for time in times]
            return [states.get(about, about).id]

        numbers: dict[str, Variable | None] = {v.id: v for v in (*layer.inputs, *layer.activations)}
        if is_back:  # Most lines use the gradient at a sum, so that at its state would mislead.
            own = {subject(target): target for target in targets}
            numbers |= {state.id: own.get(state) for state in layer.activations}
        return self._lit(unrolled(self._working, layer, is_back)[0], names, targets, numbers)
