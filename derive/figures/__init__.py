"""Vector figures, drawn from the derivation. They hold symbols and numbers only; captions hold the words."""

from functools import cached_property

from gmpy2 import mpq

from derive.equations.variable import LOSS, LR
from derive.facts import Facts
from derive.figures.graph import Graph
from derive.figures.network import Diagram
from derive.figures.plot import Plot
from derive.values.rounding import as_ratio
from derive.working.lines import Working

CURVE_POINTS = 200


class Figures:
    """Each figure has `panels`, so that a page may break inside a large one."""

    def __init__(self, working: Working, facts: Facts) -> None:
        self._working, self._facts = working, facts

    @cached_property
    def weights(self) -> Diagram:
        return Diagram(self._working, "weights")

    @cached_property
    def values(self) -> Diagram:
        return Diagram(self._working, "values")

    @cached_property
    def gradients(self) -> Diagram:
        return Diagram(self._working, "gradients")

    @cached_property
    def graph(self) -> Graph:
        return Graph(self._working)

    @cached_property
    def rate(self) -> Plot:
        derivation, symbol = self._working.derivation, self._working.notation.symbol
        before, after = as_ratio(derivation[LOSS]), as_ratio(derivation[LOSS.after()])
        points = self._facts.outcome.curve
        ceiling = max(after, before + abs(before))
        last = max(i for i, (_, loss) in enumerate(points) if loss <= ceiling)
        plot = Plot(points[: last + 1], symbol(LR), symbol(LOSS.after()), logarithmic=after > 20 * before)
        plot.level(before)
        plot.mark(derivation[LR], after)
        return plot

    @cached_property
    def training(self) -> Plot:
        losses = self._working.derivation.training.losses
        # The highest and lowest of each stretch, so that thinning hides no oscillation.
        size = -(-len(losses) // CURVE_POINTS)
        stretches = (range(start, min(start + size, len(losses))) for start in range(0, len(losses), size))
        steps = {pick(stretch, key=losses.__getitem__) for stretch in stretches for pick in (min, max)}
        points = [(mpq(k), as_ratio(losses[k])) for k in sorted({0, *steps, len(losses) - 1})]
        label = self._working.notation.symbol(LOSS)
        return Plot(points, "t", label, logarithmic=max(losses) > 100 * min(losses), whole=True)
