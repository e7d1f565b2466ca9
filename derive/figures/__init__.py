"""Vector figures, drawn from the derivation. They hold symbols and numbers only; captions hold the words."""

from functools import cache, cached_property
from typing import NamedTuple, Protocol

from gmpy2 import mpq

from derive.equations.variable import LR
from derive.facts import Facts
from derive.figures.circuit import Circuit
from derive.figures.drawing import Drawing
from derive.figures.graph import DenseGraph
from derive.figures.memory import memory
from derive.figures.network import Diagram
from derive.figures.plot import Plot
from derive.figures.spread import spread
from derive.figures.stack import Stack
from derive.figures.unrolled import unrolled
from derive.figures.windows import Windows
from derive.values.rounding import as_ratio
from derive.working.lines import Working

CURVE_POINTS = 200


class Drawn(Protocol):
    @property
    def panels(self) -> list[Drawing]: ...


class Panels(NamedTuple):
    panels: list[Drawing]


class Figures:
    """Each figure has `panels`, so that a page may break inside a large one."""

    def __init__(self, working: Working, facts: Facts) -> None:
        self._working, self._facts = working, facts
        self.network = working.derivation.network
        self._objective = self.network.objective
        self._own = cache(self._layer_figure)

    def __getitem__(self, name: str) -> Drawn:
        """One of the figures below, or a layer's own: `layer2`, or `layer2-back` for its gradients."""
        figure: Drawn = self._own(name) if name.startswith("layer") else getattr(self, name)
        return figure

    def _layer_figure(self, name: str) -> Panels:
        number, _, back = name.removeprefix("layer").partition("-")
        working, layer = self._working, self._working.derivation.network.layers[int(number) - 1]
        if layer.kind == "rnn":
            return Panels(unrolled(working, layer, bool(back)))
        if layer.spec.gates:
            return Panels(memory(working, layer, bool(back)))
        if layer.kind == "layernorm":
            return Panels(spread(working, layer))
        windows = Windows(working, layer)
        if layer.kind == "conv":
            return Panels(windows.conv_back() if back else windows.conv())
        if layer.kind == "attention":
            return Panels(windows.attention())
        return Panels(windows.pool_back() if back else windows.pool())

    def _network(self, kind: str) -> Diagram | Stack | Circuit:
        config = self._working.config
        if config.formulas or config.in_symbols:
            return Circuit(self._working, kind)
        return (Diagram if config.plain else Stack)(self._working, kind)

    @cached_property
    def weights(self) -> Diagram | Stack | Circuit:
        return self._network("weights")

    @cached_property
    def outline(self) -> Diagram | Stack | Circuit:
        """With none of the numbers."""
        return self._network("outline" if self._working.config.formulas else "map")

    @cached_property
    def values(self) -> Diagram | Stack | Circuit:
        return self._network("values")

    @cached_property
    def gradients(self) -> Diagram | Stack | Circuit:
        return self._network("gradients")

    @cached_property
    def graph(self) -> DenseGraph | Circuit:
        config = self._working.config
        is_in_rows = config.plain and not config.in_symbols
        return DenseGraph(self._working) if is_in_rows else Circuit(self._working, "gradients")

    @cached_property
    def rate(self) -> Plot:
        derivation, symbol = self._working.derivation, self._working.notation.symbol
        before, after = as_ratio(derivation[self._objective]), as_ratio(derivation[self._objective.after()])
        points = self._facts.rates.curve
        ceiling = max(after, before + abs(before))
        last = max(i for i, (_, loss) in enumerate(points) if loss <= ceiling)
        plot = Plot(
            points[: last + 1], symbol(LR), symbol(self._objective.after()), logarithmic=after > 20 * before
        )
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
        notation = self._working.notation
        return Plot(
            points,
            notation.letters["t"],
            notation.symbol(self._objective),
            logarithmic=max(losses) > 100 * min(filter(None, losses), default=0),
            whole=True,
        )
