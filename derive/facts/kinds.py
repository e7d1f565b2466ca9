"""What is particular to pooling, recurrent, attention and normalisation layers, and to formula graphs."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from derive.equations.equation import Equation
from derive.equations.layers import Layer
from derive.equations.network import Sample
from derive.equations.variable import Variable, Vector, rows, share, slope
from derive.facts.gradients import Trend
from derive.facts.topic import Topic
from derive.values.arithmetic import Number


class Moment(NamedTuple):
    """One time step's share of a shared weight's gradient."""

    delta: Variable
    source: Variable
    share: Number
    bar: float


def gate(equation: Equation) -> str:
    """The name of a node's operation, if its formula is that one operation on other nodes and variables."""
    expr = equation.form.expr
    return type(expr).__name__ if expr.args and all(part.is_Symbol for part in expr.args) else ""


class Kinds(Topic):
    def window(self, result: Variable) -> Vector:
        return self.derivation.equations[result].operands

    def winner(self, result: Variable) -> Variable:
        return max(self.window(result), key=self.value)

    def ties(self, layer: Layer) -> int:
        """Windows whose largest value stands more than once."""
        windows = ([self.value(cell) for cell in self.window(z)] for z in layer.sums)
        return sum(values.count(max(values)) > 1 for values in windows)

    def unread(self, layer: Layer) -> int:
        """Cells of the input that no window covers."""
        return len(set(layer.inputs).difference(*map(self.window, layer.sums)))

    def moments(self, sample: Sample, weight: Variable) -> list[Moment]:
        """Earliest first. The penalty's share is not one of them."""
        _, _, operands, _, via = self.derivation.equations[sample.gradient(weight)]
        pairs = [operands[2 * i : 2 * i + 2] for i, z in enumerate(via) if z.indices]
        shares = [self.value(delta) * self.value(source) for delta, source in pairs]
        top = max(map(abs, shares), default=0) or 1
        return [
            Moment(pair[0], pair[1], s, float(abs(s) / top)) for pair, s in zip(pairs, shares, strict=True)
        ]

    def peaks(self, sample: Sample, layer: Layer) -> list[Variable]:
        """Each time step's largest δ."""
        return [
            max(map(sample.gradient, row), key=lambda delta: abs(self.value(delta)))
            for row in rows(layer.sums)
        ]

    def fading(self, sample: Sample, layer: Layer) -> Trend | None:
        sizes = [abs(self.value(peak)) for peak in self.peaks(sample, layer)]
        for kind, rising in (("vanishing", sizes), ("exploding", sizes[::-1])):
            if len(sizes) > 1 and all(sizes) and all(a < b for a, b in pairwise(rising)):
                return Trend(kind, rising[-1] / rising[0])
        return None

    def favourite(self, layer: Layer) -> Variable | None:
        """The largest of the last token's attention weights, if one is."""
        ranked = sorted(rows(layer.inner["attention"])[-1], key=self.value, reverse=True)
        return ranked[0] if len(ranked) > 1 and self.value(ranked[0]) > self.value(ranked[1]) else None

    def reused(self) -> list[Variable]:
        """In a formula graph, what more than one formula uses."""
        uses = Counter(operand for equation in self.network.forward for operand in equation.operands)
        return [variable for variable, count in uses.items() if count > 1]

    def gates(self, *operations: str) -> list[Variable]:
        """The nodes that are one of these operations on two different inputs."""
        pairs = (e for e in self.network.forward if len(e.operands) == len(e.form.expr.args) == 2)
        return [equation.variable for equation in pairs if gate(equation) in operations]

    @property
    def has_routes(self) -> bool:
        """Whether some value's gradient is worked as a share from each of its uses."""
        shares = (e.variable for e in self.network.backward if e.variable.role == "share")
        return any(share.of[1] not in self.network.givens for share in shares)

    def users(self, variable: Variable) -> Vector:
        return self.derivation.equations[self.network.gradient(variable)].via

    def local_lines(self, variable: Variable) -> list[Variable]:
        slopes = (
            share(variable, u, u) if u == self.objective else slope(u, variable) for u in self.users(variable)
        )
        return [local for local in slopes if local in self.derivation.equations]
