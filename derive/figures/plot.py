"""A curve on two axes. Positions are worked out exactly, since a diverging loss outgrows a float."""

from math import ceil, floor

import gmpy2
from gmpy2 import mpq

from derive.figures.drawing import Drawing, length
from derive.maths.tree import ABOUT, COMMA, EQUAL, Row, Token, joined, numeral, scripted
from derive.values.arithmetic import Number
from derive.values.rounding import in_full, significant

WIDTH, HEIGHT = 330, 115
TOP, BOTTOM = 20, 18
TICKS = 6
SAID = 5  # evenly spaced points in the text alternative


class Axis:
    def __init__(self, values: list[Number], logarithmic: bool = False, whole: bool = False) -> None:
        self.logarithmic = logarithmic
        scaled = [self._scaled(value) for value in values if value or not logarithmic]
        low, high = min(scaled), max(scaled)
        low, high = (low, high) if logarithmic else (min(low, 0), max(high, 0))
        span = high - low or mpq(1)
        power = mpq(10) ** int(gmpy2.floor(gmpy2.log10(span / TICKS)))
        step = next(size * power for size in (1, 2, 5, 10, 20) if size * power * TICKS >= span)
        step = max(step, mpq(1)) if whole or logarithmic else step
        self.ticks = [step * i for i in range(floor(low / step), ceil((low + span) / step) + 1)]
        # 0 has no logarithm, so it gets a tick of its own below the others.
        self._zero_tick = self.ticks[0] - step if logarithmic and 0 in values else None
        if self._zero_tick is not None:
            self.ticks.insert(0, self._zero_tick)

    def _scaled(self, value: Number) -> Number:
        return mpq(gmpy2.log10(value)) if self.logarithmic else value

    def part(self, value: Number) -> float:
        if self.logarithmic and not value:
            return 0
        return float((self._scaled(value) - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]))

    def labels(self) -> list[tuple[float, Row]]:
        return [(i / (len(self.ticks) - 1), self._label(tick)) for i, tick in enumerate(self.ticks)]

    def _label(self, tick: Number) -> Row:
        if tick == self._zero_tick:
            return numeral(0)
        if self.logarithmic:
            return scripted(numeral(10), numeral(str(tick)))
        return numeral((in_full(tick, 6) or significant(tick, 2)).text)


class Plot:
    def __init__(
        self,
        points: list[tuple[Number, Number]],
        across: Row,
        up: Row,
        logarithmic: bool,
        whole: bool = False,
    ) -> None:
        heights = [y for _, y in points]
        self.logarithmic = logarithmic and min(heights) >= 0 and max(heights) > 0
        self._across = Axis([x for x, _ in points], whole=whole)
        self._up = Axis(heights, self.logarithmic)
        self._left = left = max(length(text) for _, text in self._up.labels()) + 8
        self._drawing = drawing = Drawing(left + WIDTH + 30, TOP + HEIGHT + BOTTOM)
        self.panels = [drawing]
        for part, text in self._up.labels():
            y = TOP + HEIGHT * (1 - part)
            drawing.line([(left, y), (left + WIDTH, y)], "grid")
            drawing.label(left - 5, y, text, at=1, said=())
        for part, text in self._across.labels():
            x = left + WIDTH * part
            drawing.line([(x, TOP + HEIGHT), (x, TOP + HEIGHT + 3)], "flow")
            drawing.label(x, TOP + HEIGHT + 10, text, said=())
        drawing.line([(left, TOP), (left, TOP + HEIGHT), (left + WIDTH, TOP + HEIGHT)], "flow")
        drawing.label(left, 8, up, size=10, said=_course(points, across, up))
        drawing.label(left + WIDTH + 14, TOP + HEIGHT - 3, across, size=10, said=())
        drawing.line([self._at(x, y) for x, y in points], "curve")

    def _at(self, x: Number, y: Number) -> tuple[float, float]:
        return self._left + WIDTH * self._across.part(x), TOP + HEIGHT * (1 - self._up.part(y))

    def level(self, y: Number) -> None:
        start = self._at(0, y)
        self._drawing.line([start, (self._left + WIDTH, start[1])], "level")

    def mark(self, x: Number, y: Number) -> None:
        self._drawing.circle(*self._at(x, y), 3, "dot")


def _course(points: list[tuple[Number, Number]], across: Row, up: Row) -> Row:
    """The curve for those who cannot see it: a few of its points, with the lowest and the highest."""
    spaced = (points[(len(points) - 1) * i // (SAID - 1)] for i in range(SAID))
    extremes = (pick(points, key=lambda point: point[1]) for pick in (min, max))
    pairs = ((*_stated(across, x), COMMA, *_stated(up, y)) for x, y in sorted({*spaced, *extremes}))
    return joined(Token("comma", ";"), pairs)


def _stated(symbol: Row, value: Number) -> Row:
    exact = in_full(value, 6)
    return (*symbol, EQUAL if exact else ABOUT, *numeral((exact or significant(value, 3)).text))
