"""The picture that leads each concept: a curve, or the place in the network where the idea is at work."""

from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise

from gmpy2 import mpq

from derive.deck.pictures import Pictures
from derive.deck.quantities import Quantities
from derive.deck.topic import View
from derive.document.nodes import Card, Document, Worked
from derive.equations.variable import PENALTY, Variable
from derive.figures.drawing import Box, Drawing, Point, length
from derive.maths.tree import DOTS, Row
from derive.values.arithmetic import Undefined
from derive.working.calculator import worked_out

WIDTH, HEIGHT = 220, 80  # of a curve
MARGIN = 18
POINTS = 48
MOST_BOXES = 8


def _bowl(x: float) -> Point:
    """No real loss: any that has a lowest point would do."""
    return x, 0.2 + (x - 1) ** 2


class Sketch:
    """A curve on two bare axes, for its shape alone."""

    def __init__(self, points: list[Point], across: Row, up: Row) -> None:
        self._spans = [(min(0, *values), max(0, *values)) for values in zip(*points, strict=True)]
        self._left = max(MARGIN, length(up, 10) / 2 + 2)
        self.drawing = drawing = Drawing(self._left + WIDTH + 16 + length(across, 10), HEIGHT + 2 * MARGIN)
        x, y = self.at((0, 0))
        drawing.arrow([(self._left, y), (self._left + WIDTH + 10, y)], "flow")
        drawing.arrow([(x, HEIGHT + MARGIN + 8), (x, MARGIN - 2)], "flow")
        drawing.label(self._left + WIDTH + 13, y, across, size=10, at=0)
        drawing.label(x, 8, up, size=10)
        drawing.line(list(map(self.at, points)), "curve")

    def at(self, point: Point) -> Point:
        x, y = ((v - low) / (high - low or 1) for v, (low, high) in zip(point, self._spans, strict=True))
        return self._left + WIDTH * x, MARGIN + 8 + HEIGHT * (1 - y)


class Sketches:
    def __init__(self, document: Document, quantities: Quantities, pictures: Pictures) -> None:
        self._network, self._working = document.figures.network, document.context["working"]
        self._quantities, self._pictures = quantities, pictures
        self._sample, self._notation = self._network.samples[0], self._working.notation

    def of(self, card: Card) -> View:
        examples = [line for block in card.blocks if isinstance(block, Worked) for line in block.lines]
        made = self._quantities.made_by(examples[0]) if examples else []
        ways: dict[str, Callable[[], View | None]] = {
            "activation": lambda: self._activation(made[0]) if made else None,
            "forward": lambda: self._chain(back=False),
            "chain": lambda: self._chain(back=True),
            "graph": lambda: self._chain(back=False),
            "loss": self._loss,
            "gradient": self._tangent,
            "optimizer": self.descent,
            "batch": lambda: self._place([self._network.data_loss], on_map=False),
            "penalty": lambda: self._place([PENALTY], on_map=False),
        }
        return ways.get(card.name, lambda: self._place(made))() or self._chain(back=False)

    def _place(self, targets: list[Variable], on_map: bool = True) -> View | None:
        scene = (self._pictures.scene if on_map else self._pictures.in_grids)(targets)
        return scene.view(set(scene.numbers.values())) if scene else None

    def _curve(self, result: Variable, span: tuple[mpq, mpq], others: list[mpq]) -> list[Point]:
        """As its first operand runs through the span, wherever it has a value that can be drawn."""
        expr, points = self._quantities.equations[result].form.expr, []
        for i in range(POINTS + 1):
            x = span[0] + (span[1] - span[0]) * mpq(i, POINTS)
            with suppress(Undefined, OverflowError):
                if abs(y := float(worked_out(expr, [x, *others]))) < 1e100:
                    points.append((float(x), y))
        return points

    def _activation(self, output: Variable) -> View | None:
        if len(self._quantities.operands(output)) != 1:
            return None
        points, letters = self._curve(output, (mpq(-4), mpq(4)), []), self._notation.letters
        return View(Sketch(points, letters["z"], letters["h"]).drawing) if len(points) > 1 else None

    def _loss(self) -> View | None:
        """Against the first prediction, with a target of 1 and the other predictions held."""
        sample, letters = self._sample, self._notation.letters
        is_probability = self._network.config.loss in ("bce", "cross_entropy")
        span = (mpq(1, 40), mpq(39, 40)) if is_probability else (mpq(-1, 4), mpq(9, 4))
        held = [mpq(1, 2) if is_probability else mpq(0)] * (len(sample.outputs) - 1)
        targets = [mpq(place == 0) for place in range(len(sample.targets))]
        points = self._curve(sample.loss, span, [*held, *targets])
        if len(points) < 2:
            return None
        sketch = Sketch(points, letters["yhat"], letters[sample.loss.role])
        if targets and not is_probability:
            x, y = sketch.at((1, 0))
            sketch.drawing.circle(x, y, 2.5, "dot")
            sketch.drawing.label(x, y + 7, letters["y"], "back", 10)
        return View(sketch.drawing)

    def _valley(self) -> Sketch:
        letters = self._notation.letters
        return Sketch([_bowl(0.1 + 2.1 * i / POINTS) for i in range(POINTS + 1)], letters["W"], letters["L"])

    def _tangent(self) -> View:
        sketch = self._valley()
        x, y = _bowl(1.7)
        sketch.drawing.line([sketch.at((x + run, y + 1.4 * run)) for run in (-0.4, 0.45)], "window")
        sketch.drawing.circle(*sketch.at((x, y)), 3, "dot")
        return View(sketch.drawing)

    def descent(self) -> View:
        sketch = self._valley()
        steps = [sketch.at(_bowl(1 + 1.1 * 0.6**i)) for i in range(4)]
        for (x0, y0), (x1, y1) in pairwise(steps):
            sketch.drawing.arrow([(x0, y0), (x1, y0), (x1, y1 - 3)], "back")
        for step in steps:
            sketch.drawing.circle(*step, 3, "dot")
        return View(sketch.drawing)

    def _chain(self, back: bool) -> View:
        """From the input to the loss, layer by layer, and with `back` the other way too."""
        sample = self._sample
        stages = [sample.inputs, *(layer.outputs for layer in sample.layers), (sample.loss,)]
        if self._network.config.formulas:
            if self._pictures.map:
                return View(self._pictures.map)
            letters = self._notation.letters
            names = [letters["W"], letters["z"], letters["L"]]
        else:
            names = [self._notation.symbol(stage[0].whole._replace(sample=0)) for stage in stages]
        if len(names) > MOST_BOXES:
            names = [*names[:3], (DOTS,), *names[-3:]]
        drawing = Drawing(-24, 36)
        for place, name in enumerate(names):
            left, right = drawing.width + 26, drawing.width + 26 + max(26, length(name, 10) + 10)
            if place:
                drawing.arrow([(left - 26, 18 - 4 * back), (left, 18 - 4 * back)], "flow")
            if place and back:
                drawing.arrow([(left, 22), (left - 26, 22)], "back")
            drawing.box(Box(left, 5, right, 31), "unit" if place else "given", 3)
            drawing.label((left + right) / 2, 18, name, size=10)
            drawing.width = right
        drawing.width += 2
        return View(drawing)
