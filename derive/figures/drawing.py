"""Shapes and labels, in points. A `style` names an entry in the SVG template."""

from dataclasses import dataclass, field
from math import hypot
from typing import NamedTuple

from derive.equations.variable import Variable
from derive.maths import tree
from derive.maths.tree import Row
from derive.typeset.measure import Run, runs, width
from derive.working.lines import Working

Point = tuple[float, float]
SIZE = 8.0
LINE = 10.5


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


class Shape(NamedTuple):
    path: str
    style: str
    top: float
    bottom: float
    name: str = ""  # the id of the quantity that it stands for


class Label(NamedTuple):
    runs: list[Run]
    box: Box
    style: str
    maths: Row  # for a format that sets its own mathematics
    size: float
    said: Row  # in the figure's text alternative, where its place tells nothing


def number(working: Working, variable: Variable) -> Row:
    """A label has no room for a fraction."""
    text = working.numeral(variable).text
    return tree.numeral(working.shown(variable).text if "/" in text else text)


def length(maths: Row, size: float = SIZE) -> float:
    return size * width(maths)


@dataclass
class Drawing:
    width: float = 0
    height: float = 0
    top: float = 0
    shapes: list[Shape] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)

    def label(
        self,
        x: float,
        y: float,
        maths: Row,
        style: str = "ink",
        size: float = SIZE,
        at: float = 0.5,
        said: Row | None = None,
    ) -> None:
        """Centred on `y`. `at` is the part of its length that lies left of `x`."""
        left = x - at * length(maths, size)
        box = Box(left, y - 0.6 * size, left + length(maths, size), y + 0.6 * size)
        placed = runs(maths, left, y + 0.32 * size, size)
        self.labels.append(Label(placed, box, style, maths, size, maths if said is None else said))

    @property
    def alternative(self) -> str:
        """What the labels say, in the order of drawing, for those who cannot see the figure."""
        return "; ".join(tree.plain(label.said).strip() for label in self.labels if label.said)

    def _add(self, template: str, points: list[Point], style: str, name: str = "") -> None:
        heights = [y for _, y in points]
        path = template.format(*(f"{x:.1f} {y:.1f}" for x, y in points))
        self.shapes.append(Shape(path, style, min(heights), max(heights), name))

    def line(self, points: list[Point], style: str, name: str = "") -> None:
        self._add("M" + "L".join(["{}"] * len(points)), points, style, name)

    def curve(self, start: Point, end: Point, style: str, name: str = "") -> None:
        """Leaves and arrives level."""
        middle = (start[0] + end[0]) / 2
        self._add("M{}C{} {} {}", [start, (middle, start[1]), (middle, end[1]), end], style, name)

    def arrow(self, points: list[Point], style: str, name: str = "") -> None:
        (x0, y0), (x, y) = points[-2:]
        dx, dy = (4.5 * part / hypot(x - x0, y - y0) for part in (x - x0, y - y0))
        self.line([*points[:-1], (x - dx, y - dy)], style, name)
        corners = [(x - dx + side * dy, y - dy - side * dx) for side in (0.42, -0.42)]
        self._add("M{}L{}L{}Z", [(x, y), *corners], f"{style}_head")

    def box(self, box: Box, style: str, radius: float = 0, name: str = "") -> None:
        left, top, right, bottom = box
        if not radius:  # WeasyPrint draws an arc of no radius as a stray line.
            return self._add(
                "M{}L{}L{}L{}Z", [(left, top), (right, top), (right, bottom), (left, bottom)], style, name
            )
        arc = f"A{radius:.1f} {radius:.1f} 0 0 1 {{}}"
        corners = [
            *(
                (right - radius, top),
                (right, top + radius),
                (right, bottom - radius),
                (right - radius, bottom),
            ),
            *((left + radius, bottom), (left, bottom - radius), (left, top + radius), (left + radius, top)),
        ]
        return self._add("M{}" + "L{}".join([arc] * 4) + "Z", corners, style, name)

    def circle(self, x: float, y: float, radius: float, style: str, name: str = "") -> None:
        self.box(Box(x - radius, y - radius, x + radius, y + radius), style, radius, name)

    def layers(self) -> list[tuple[str, list[Shape]]]:
        """The shapes by style, each style to be drawn as one path: far fewer elements for WeasyPrint."""
        styles = dict.fromkeys(shape.style for shape in self.shapes)
        return [(style, [shape for shape in self.shapes if shape.style == style]) for style in styles]

    def band(self, top: float, bottom: float) -> "Drawing":
        shapes = [shape for shape in self.shapes if shape.top < bottom and shape.bottom > top]
        labels = [label for label in self.labels if top <= label.box.top < bottom]
        return Drawing(self.width, bottom - top, top, shapes, labels)
