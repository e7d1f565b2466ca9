"""What is particular to pooling, recurrent, attention and normalisation layers, and to formula graphs."""

from collections import Counter
from typing import NamedTuple

from derive.equations.equation import Equation
from derive.equations.layers import Layer
from derive.equations.network import Sample
from derive.equations.variable import Variable, Vector, rows, share, slope
from derive.facts.gradients import Trend, trend_of
from derive.facts.topic import Topic
from derive.values.arithmetic import Number
from derive.values.program import Program, Values, needed_for
from derive.values.rounding import as_ratio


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

    def fading(self, sample: Sample, layer: Layer) -> Trend | None:
        """How δ changes going back in time, where a rerun bears out the cause.

        It is `vanishing` or `exploding` if the recurrence alone does the same, and `gathering` if it grows
        only because each time step brings a gradient of its own.
        """
        deltas = [list(map(sample.gradient, row)) for row in rows(layer.sums)]

        def trend_in(values: Values) -> Trend | None:
            return trend_of([max(abs(as_ratio(values[delta])) for delta in row) for row in deltas])

        seen = trend_in(self.derivation.values)
        carried = seen and trend_in(self._from_last_step(sample, layer))
        if not seen or not carried:
            return None
        if seen.kind == carried.kind:
            return seen
        return seen._replace(kind="gathering") if seen.kind == "exploding" else None

    def _from_last_step(self, sample: Sample, layer: Layer) -> Values:
        """The way back, rerun so that an earlier state gets its gradient from the next time step alone."""
        earlier = (sample.gradient(state) for row in rows(layer.activations)[:-1] for state in row)
        parts = (part for total in earlier for part in self.derivation.equations[total].operands)
        cut = {part for part in parts if part.role == "share" and part.of[2] != layer.sums[0].whole}
        program = Program(needed_for(map(sample.gradient, layer.sums), self.network.backward))
        return program(
            self.derivation.values, lambda variable, value: 0 * value if variable in cut else value
        )

    def has_earlier_states(self, layer: Layer) -> bool:
        """Whether the recurrent layer before this one has a state that feeds a later time step."""
        return self.network.layers[layer.number - 2].steps > 1

    def favourite(self, layer: Layer) -> Variable | None:
        """The largest of the last token's attention weights, if one is."""
        ranked = sorted(rows(layer.inner["attention"])[-1], key=self.value, reverse=True)
        return ranked[0] if len(ranked) > 1 and self.value(ranked[0]) > self.value(ranked[1]) else None

    def favours_itself(self, layer: Layer) -> bool:
        return self.favourite(layer) == layer.inner["attention"][-1]

    def reused(self) -> list[Variable]:
        """In a formula graph, what more than one formula uses."""
        uses = Counter(operand for equation in self.network.forward for operand in equation.operands)
        return [variable for variable, count in uses.items() if count > 1]

    def gates(self, *operations: str) -> list[Variable]:
        """The nodes that are one of these operations on two different inputs."""
        pairs = (e for e in self.network.forward if len(e.operands) == len(e.form.expr.args) == 2)
        return [equation.variable for equation in pairs if gate(equation) in operations]

    @property
    def plain_gates(self) -> tuple[list[Variable], ...]:
        """The sums, the products and the choices, whose gradients can be read off the graph."""
        return self.gates("Add"), self.gates("Mul"), self.gates("larger", "smaller")

    @property
    def has_plain_gates(self) -> bool:
        return any(self.plain_gates)

    @property
    def has_routes(self) -> bool:
        """Whether some value's gradient is worked as a share from each of its uses."""
        shares = (e.variable for e in self.network.backward if e.variable.role == "share")
        return any(share.of[1] not in self.network.givens for share in shares)

    def users(self, variable: Variable) -> Vector:
        return self.derivation.equations[self.network.gradient(variable)].via

    def feeds_objective(self, variable: Variable) -> bool:
        return self.objective in self.users(variable)

    def use(self, variable: Variable) -> str:
        """`unused`, used by `several` nodes, by the objective alone (`direct`), or by `one` other node."""
        users = self.users(variable)
        if len(users) == 1:
            return "direct" if self.feeds_objective(variable) else "one"
        return "several" if users else "unused"

    def local_lines(self, variable: Variable) -> list[Variable]:
        slopes = (
            share(variable, u, u) if u == self.objective else slope(u, variable) for u in self.users(variable)
        )
        return [local for local in slopes if local in self.derivation.equations]
