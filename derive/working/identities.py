"""Each kind of layer in matrix form, forward and backward."""

from collections.abc import Iterator, Sequence

from derive.equations.layers import Layer
from derive.equations.network import Sample
from derive.equations.variable import L2, Variable, Vector, rows, slope
from derive.maths.tree import EACH, PRIME, THIN, Token, bracketed, mark
from derive.working.lines import Working
from derive.working.matrices import TIMES, Block, Identity, Matrices, Term

ONES = Token("bold", "1")
MOST_SLABS = 4  # channels, or time steps
_PROJECTIONS = {"query": "Wq", "key": "Wk", "value": "Wv"}


class Identities:
    """A stage is named by its role: one of the layer's inner stages, `z`, `a` or `h`."""

    def __init__(self, working: Working, sample: Sample, layer: Layer) -> None:
        self._m, self._notation, self._values = Matrices(working), working.notation, working.derivation.values
        self._sample, self._layer, self._kind = sample, layer, layer.kind
        self._penalised = () if sample.number else working.derivation.network.penalised
        self._stages = layer.inner | {"z": layer.sums, "a": layer.activations, "h": layer.outputs}

    def _of(self, entries: Vector) -> Block:
        return self._m.slabs(entries)[0]

    def _gradient(self, entries: Vector) -> Block:
        block = self._m.slabs(entries, self._sample.gradient)[0]
        if entries[0].role == "attention":  # A masked weight is fixed, and has no gradient.
            return block._replace(blank=(mark("⋅"),))
        return (
            block._replace(name=self._notation.symbol(self._delta)) if entries == self._layer.sums else block
        )

    @property
    def _delta(self) -> Variable:
        return Variable("delta", self._layer.number, sample=self._sample.number)

    def _stated(self, entries: Vector, gradients: bool = False) -> list[Identity]:
        slabs = self._m.slabs(entries, self._sample.gradient) if gradients else self._m.slabs(entries)
        return [Identity(slab) for slab in slabs[:MOST_SLABS]]

    def _weights(self, role: str = "W") -> Block:
        return self._of(self._layer.parameters[role])

    @property
    def _bias(self) -> list[Term]:
        layer = self._layer
        if not layer.bias:
            return []
        entries = [layer.bias_of(unit)[0] for unit in range(len(layer.weights))]
        shared = (*self._notation.symbol(layer.bias[0]), ONES) if layer.shared_bias else ()
        column = self._m.column(entries, shared)
        if self._kind != "rows":
            return [Term(column)]
        return [Term(Block((ONES, THIN, *column.T.name), column.T.rows * len(rows(layer.sums))))]

    def forward(self, role: str = "z") -> list[Identity]:
        layer, entries = self._layer, self._stages[role]
        result, inputs = self._of(entries), self._of(layer.inputs)
        match self._kind, role:
            case "dense", "z":
                return [Identity(result, [Term(self._weights(), TIMES, inputs), *self._bias])]
            case "rows", "z":
                return [Identity(result, [Term(inputs, TIMES, self._weights().T), *self._bias])]
            case "attention", "query" | "key" | "value":
                return [Identity(result, [Term(inputs, TIMES, self._weights(_PROJECTIONS[role]).T)])]
            case "attention", "score":
                queries, keys = self._of(layer.inner["query"]), self._of(layer.inner["key"])
                return [Identity(result, [Term(queries, TIMES, keys.T, self._scale)])]
            case "attention", "z":
                shares, values = self._of(layer.inner["attention"]), self._of(layer.inner["value"])
                return [Identity(result, [Term(shares, TIMES, values)])]
            case "rnn", "z":
                return [self._step(t) for t in range(min(MOST_SLABS, len(rows(entries))))]
        return self._stated(entries)

    @property
    def _scale(self) -> Variable:
        return Variable("scale", self._layer.number, sample=self._sample.number)

    def _at(self, entries: Vector, t: int, gradients: bool = False) -> Block:
        """One time step's row, as a column."""
        row = [self._sample.gradient(entry) if gradients else entry for entry in rows(entries)[t]]
        named = self._delta if gradients and entries == self._layer.sums else row[0]
        return self._m.column(row, self._notation.slice(named, (t + 1,)))

    def _step(self, t: int) -> Identity:
        layer = self._layer
        memory = [Term(self._weights("U"), TIMES, self._at(layer.activations, t - 1))] if t else []
        second = [Term(self._of(layer.recurrent_bias))] if layer.recurrent_bias else []
        terms = [Term(self._weights(), TIMES, self._at(layer.inputs, t)), *memory, *self._bias, *second]
        return Identity(self._at(layer.sums, t), terms)

    def backward(self, role: str) -> list[Identity]:
        """The gradient at one stage."""
        layer, entries = self._layer, self._stages[role]
        result = self._gradient(entries)
        match self._kind, role:
            case "rnn", "z":
                return list(self._through_time())
            case _, "z" if len(entries[0].indices) < 3:
                return [Identity(result, self._through_activation())]
            case "attention", "attention":
                return [
                    Identity(
                        result, [Term(self._gradient(layer.sums), TIMES, self._of(layer.inner["value"]).T)]
                    )
                ]
            case "attention", "value":
                shares = self._of(layer.inner["attention"])
                return [Identity(result, [Term(shares.T, TIMES, self._gradient(layer.sums))])]
            case "attention", "query" | "key":
                scores = self._gradient(layer.inner["score"])
                left, other = (scores, "key") if role == "query" else (scores.T, "query")
                return [Identity(result, [Term(left, TIMES, self._of(layer.inner[other]), self._scale)])]
        return self._stated(entries, gradients=True)

    def _through_activation(self) -> list[Term]:
        layer = self._layer
        arriving = self._m.slabs(layer.outputs, self._sample.gradient)[0]
        if layer.sums == layer.activations:
            return [Term(arriving)]
        if layer.spec.activation == "softmax":
            if len(rows(layer.sums)) > 1 or len(layer.sums[0].indices) > 1:
                return []
            return [Term(self.jacobian.T, TIMES, arriving)]
        return self._times_slopes(arriving, self._of(layer.sums), self._of(layer.activations))

    def _times_slopes(self, arriving: Block, sums: Block, activations: Block) -> list[Term]:
        pairs = zip(activations.rows, sums.rows, strict=True)
        slopes = [tuple(slope(a, z) for a, z in zip(*pair, strict=True) if a and z) for pair in pairs]
        if slopes[0][0] not in self._values:  # A formula whose slope is too simple to have a line
            return []
        name = (*self._notation.function(self._layer.spec.activation), PRIME, *bracketed(sums.name))
        return [Term(arriving, EACH, self._m.block(slopes, name))]

    @property
    def jacobian(self) -> Block:
        layer = self._layer
        return self._m.block([tuple(slope(a, z) for z in layer.sums) for a in layer.activations])

    def _through_time(self) -> Iterator[Identity]:
        layer = self._layer
        steps = len(rows(layer.sums))
        for t in reversed(range(steps)[-MOST_SLABS:]):
            state, delta = self._at(layer.activations, t, True), self._at(layer.sums, t, True)
            only_onward = layer.spec.output == "last" and t + 1 < steps
            onward = (
                [Term(self._weights("U").T, TIMES, self._at(layer.sums, t + 1, True))] if only_onward else []
            )
            yield Identity(state, onward)
            if state != delta:
                pointwise = layer.spec.activation != "softmax"
                sums, states = self._at(layer.sums, t), self._at(layer.activations, t)
                yield Identity(delta, self._times_slopes(state, sums, states) if pointwise else [])

    def parameters(self) -> Iterator[Identity]:
        for role, entries in self._layer.parameters.items():
            if entries[0] not in self._layer.trained:
                continue
            if terms := self._data_share(role):
                penalty = [Term(self._of(entries), scale=L2)] if entries[0] in self._penalised else []
                yield Identity(self._gradient(entries), [*terms, *penalty])
            elif len(entries) > 1:
                yield from self._stated(entries, gradients=True)

    def _data_share(self, role: str) -> Sequence[Term]:
        layer = self._layer
        delta, inputs = self._gradient(layer.sums), self._of(layer.inputs)
        steps = range(len(rows(layer.sums)))
        match self._kind, role:
            case "dense", "W":
                return [Term(delta, TIMES, inputs.T)]
            case "dense", "b" if not layer.shared_bias:
                return [Term(delta)]
            case "rows", "W":
                return [Term(delta.T, TIMES, inputs)]
            case "attention", _:
                stage = next(stage for stage, weights in _PROJECTIONS.items() if weights == role)
                return [Term(self._gradient(layer.inner[stage]).T, TIMES, inputs)]
            case "rnn", "W" | "U" if len(steps) <= MOST_SLABS:
                source, lag = (layer.inputs, 0) if role == "W" else (layer.activations, 1)
                return [
                    Term(self._at(layer.sums, t, True), TIMES, self._at(source, t - lag).T)
                    for t in steps[lag:]
                ]
            case "rnn", "b" | "bh" if len(steps) <= MOST_SLABS and not (role == "b" and layer.shared_bias):
                return [Term(self._at(layer.sums, t, True)) for t in steps]
        return []

    def signal(self) -> list[Identity]:
        """The gradient at the layer's input."""
        layer, layers = self._layer, self._sample.layers
        delta = self._gradient(layer.sums)
        match self._kind:
            case "dense":
                terms = [Term(self._weights().T, TIMES, delta)]
            case "rows" | "rnn":
                terms = [Term(delta, TIMES, self._weights())]
            case "attention":
                pairs = _PROJECTIONS.items()
                terms = [
                    Term(self._gradient(layer.inner[s]), TIMES, self._weights(role)) for s, role in pairs
                ]
            case _:
                return self._stated(layer.inputs, gradients=True)
        if layer.number > 1 and layers[layer.number - 2].recurs:
            return []
        ends = [later.outputs for later in layers if later.skipped == layer.inputs]
        skips = [Term(self._m.slabs(end, self._sample.gradient)[0]) for end in ends]
        return [Identity(self._m.slabs(layer.inputs, self._sample.gradient)[0], [*terms, *skips])]

    def way_back(self) -> list[Identity]:
        """All of a dense layer's."""
        return [*self.backward("z"), *self.parameters(), *(self.signal() if self._layer.number > 1 else ())]
