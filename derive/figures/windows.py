"""Which cells make one result: a convolution's window, a pool's, and one token's attention."""

from collections.abc import Collection

from derive.equations.layers import Layer
from derive.equations.variable import Variable, Vector, rows
from derive.figures.cells import Cell, Grid, cells_of, cut, strips
from derive.figures.drawing import Drawing
from derive.maths.tree import DOTS, EACH, PLUS, TIMES, TO, Row, Token, numeral
from derive.working.detail import Detail
from derive.working.lines import Working

MOST_CHANNELS = 3
PADDING = Cell(numeral(0))
SLIDES, FROM = Token("times", "∗"), Token("relation", "←")


class Windows:
    def __init__(self, working: Working, layer: Layer) -> None:
        self._working, self._layer = working, layer
        self._sample = working.derivation.network.samples[0]
        detail = Detail(working.derivation)
        self.result = detail.of(layer, layer.sums)[-1]
        self.weight = next(iter(detail.parameters(layer)), None)

    def _operands(self, variable: Variable) -> Vector:
        return self._working.derivation.equations[variable].operands

    def _grid(
        self, entries: Vector, marked: Collection[Variable], back: bool = False, framed: bool = False
    ) -> Grid:
        """The channel that holds the first mark."""
        channel = next((v for v in entries if v in marked), entries[0]).indices[:-2]
        entries = tuple(entry for entry in entries if entry.indices[:-2] == channel)
        of = self._sample.gradient if back else lambda entry: entry
        title = self._working.notation.slice(of(entries[0]), channel, inline=True)
        return Grid(title, cut(cells_of(self._working, entries, marked, of)), framed)

    def _padded(self, channel: tuple[int, ...], marked: Collection[tuple[int, int]], framed: bool) -> Grid:
        """Marks count from 0 in the padded grid."""
        entries, pad = (
            tuple(v for v in self._layer.inputs if v.indices[:-2] == channel),
            self._layer.spec.padding,
        )
        cells = [[PADDING] * pad + row + [PADDING] * pad for row in cells_of(self._working, entries)]
        cells = [[PADDING] * len(cells[0])] * pad + cells + [[PADDING] * len(cells[0])] * pad
        cells = [
            [c._replace(marked=(i, j) in marked) for j, c in enumerate(row)] for i, row in enumerate(cells)
        ]
        return Grid(self._working.notation.slice(entries[0], channel), cut(cells), framed)

    def conv(self) -> list[Drawing]:
        layer, result = self._layer, self.result
        top, left = ((i - 1) * layer.spec.stride for i in result.indices[-2:])
        kernel = [w for w in layer.parameters["W"] if w.indices[:-3] == result.indices[:-2]]
        window = {(top + w.indices[-2] - 1, left + w.indices[-1] - 1) for w in kernel}
        channels = list(dict.fromkeys(w.indices[1:-2] for w in kernel))
        lines: list[list[Grid | Row]] = []
        for channel in channels[:MOST_CHANNELS]:
            weights = tuple(w for w in kernel if w.indices[1:-2] == channel)
            pair: list[Grid | Row] = [
                self._padded(channel, window, True),
                (SLIDES,),
                self._grid(weights, weights),
            ]
            lines.append([(PLUS,), *pair] if lines else pair)
        lines[-1] += [(PLUS, DOTS)] * (len(channels) > MOST_CHANNELS)
        lines[-1] += [(TO,), self._grid(layer.sums, [result], framed=True)]
        return strips(*lines)

    def conv_back(self) -> list[Drawing]:
        layer, weight = self._layer, self.weight
        assert weight
        sums = tuple(z for z in layer.sums if z.indices[:-2] == weight.indices[:-3])
        stride, (down, across) = layer.spec.stride, weight.indices[-2:]
        met = {
            ((z.indices[-2] - 1) * stride + down - 1, (z.indices[-1] - 1) * stride + across - 1) for z in sums
        }
        kernel = self._grid(layer.parameters["W"], [weight], back=True, framed=True)
        inputs = self._padded(weight.indices[1:-2], met, False)
        return strips([self._grid(sums, sums, back=True), (EACH,), inputs, (TO,), kernel])

    def pool(self) -> list[Drawing]:
        window = self._grid(self._layer.inputs, self._operands(self.result), framed=True)
        return strips([window, (TO,), self._grid(self._layer.sums, [self.result], framed=True)])

    def pool_back(self) -> list[Drawing]:
        window = self._grid(self._layer.inputs, self._operands(self.result), back=True, framed=True)
        return strips([window, (FROM,), self._grid(self._layer.sums, [self.result], back=True, framed=True)])

    def attention(self) -> list[Drawing]:
        def grid(entries: Vector, whole: bool = False) -> Grid:
            return self._grid(entries, entries if whole else rows(entries)[-1], framed=not whole)

        queries, keys, values, scores, shares = self._layer.inner.values()
        return strips(
            [grid(queries), (), grid(keys, True), (TO,), grid(scores)],
            [grid(shares), (TIMES,), grid(values, True), (TO,), grid(self._layer.sums)],
        )
