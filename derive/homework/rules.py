"""What a sheet must state, beyond the network's own chapter, for its questions to have one answer."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain

from sympy import Function

from derive.equations.activations import ELEMENTWISE
from derive.equations.form import slots
from derive.equations.functions import Expr, NamedFunction
from derive.equations.layers import Layer
from derive.equations.network import Network, Sample
from derive.equations.optimizers import settings
from derive.equations.variable import L2, LR, Variable, Vector

GRIDS = ("conv", "maxpool", "avgpool", "flatten")
LISTED_GRIDS = 12  # samples that the network's chapter prints, where each is a grid or a sequence
KINKS = {"relu": "relu", "leaky_relu": "leaky_relu", "Abs": "abs", "magnitude": "abs"}
KINKS |= {"larger": "tie", "smaller": "tie"}
NOTES = {"erf": "erf", "sin": "radians", "cos": "radians", "log": "ln"}


class Rules:
    def __init__(
        self,
        network: Network,
        asked: Sequence[Variable],
        working: Mapping[str, Sequence[Variable]],
        is_cut: Callable[[Vector], bool],
    ) -> None:
        """`working` is all that the answers need, by part. `is_cut` tells a vector printed with dots."""
        self._network, self._asked, self._working, self._is_cut = network, asked, working, is_cut

    @cached_property
    def roles(self) -> set[str]:
        """Of the quantities that the questions name."""
        return {part.role for variable in self._asked for part in (variable, *variable.of)}

    @property
    def shares(self) -> list[Variable]:
        """The paths' contributions that are asked, whose symbols mean nothing until they are defined."""
        return [variable for variable in self._asked if variable.role == "share"]

    @property
    def samples(self) -> list[Sample]:
        """Those whose numbers the network's chapter does not print in full."""
        if self._network.config.formulas:
            return []
        samples = self._network.samples
        if len(samples[0].inputs[0].indices) > 1:
            return samples[LISTED_GRIDS:]
        return [one for one in samples if self._is_cut(one.inputs) or self._is_cut(one.targets)]

    # Functions

    @cached_property
    def _written(self) -> list[Expr]:
        """Every function that the forward pass calls."""
        forms = dict.fromkeys(equation.form for equation in self._network.forward)
        return [call for form in forms for call in form.expr.atoms(Function)]

    @cached_property
    def _called(self) -> set[str]:
        return {name for call in self._written for name in _names_within(call)}

    @property
    def functions(self) -> list[str]:
        """Those to define: the layers' activations, and any that a formula or a definition calls by name."""
        activations = [layer.spec.activation for layer in self._network.layers]
        named = [name for name in ELEMENTWISE if name in self._called]
        return [name for name in dict.fromkeys(activations + named) if name not in ("identity", "tanh")]

    @property
    def notes(self) -> list[str]:
        """What the formulas leave open. A kink matters only to a derivative."""
        notes = [note for name, note in NOTES.items() if name in self._called]
        if any(k.spec.activation == "softmax" and len(k.sums[0].indices) > 1 for k in self._network.layers):
            notes.append("softmax_rows")
        if self._working.keys() - {"forward", "loss"}:
            written = {type(call).__name__ for call in self._written}
            notes += [note for name, note in KINKS.items() if name in written]
        return list(dict.fromkeys(notes))

    # Layers

    @property
    def grids(self) -> list[Layer]:
        return [layer for layer in self._network.layers if layer.kind in GRIDS]

    def example(self, layer: Layer) -> Variable:
        """The entry that best shows how a grid is read: the last of those with the most terms."""
        if layer.kind == "flatten":  # The second, since the first and the last are the same in any order.
            return layer.sums[:2][-1]
        sizes = {equation.variable: len(equation.operands) for equation in self._network.forward}
        return max(reversed(layer.sums), key=sizes.__getitem__)

    @property
    def unlike(self) -> list[Layer]:
        """Layers of a kind whose settings differ: the chapter gives a setting only where it first comes."""
        kinds = defaultdict(list)
        for layer in self._network.layers:
            kinds[layer.kind.replace("avgpool", "maxpool")].append(layer)
        return [*chain(*(same for same in kinds.values() if len(set(map(_settings, same))) > 1))]

    @property
    def stages(self) -> list[Variable]:
        """One entry of each stage of the layers that have several."""
        layers = [layer for layer in self._network.layers if layer.inner]
        stages = dict.fromkeys(stage for layer in layers for stage in (*layer.inner.values(), layer.sums))
        return [stage[-1] for stage in stages]

    # The loss and the update

    @property
    def loss(self) -> list[Variable]:
        """A gradient needs the loss's formula even where it does not need its value."""
        network = self._network
        if network.config.formulas or self._working.keys() == {"forward"}:
            return []  # A graph has stated all of its formulas.
        closing = [e.variable for e in network.forward if not e.variable.layer and not e.variable.sample]
        totals = [variable for variable in closing if not variable.indices]
        return list(dict.fromkeys([network.samples[0].loss, *totals]))

    @property
    def loss_settings(self) -> list[Variable]:
        return [L2] if self.loss and self._network.config.l2 else []

    @property
    def update(self) -> Vector:
        network = self._network
        return network.updated[network.parameters[0]] if "update" in self._working else ()

    @property
    def update_settings(self) -> list[Variable]:
        return [LR, *settings(self._network.config.optimizer)]

    @property
    def updates(self) -> int:
        """How many updates the questions reach."""
        return max(variable.step for variable in self._asked)


def _names_within(call: Expr) -> Iterator[str]:
    """A function, and those that its definition calls, as SiLU's calls σ."""
    yield type(call).__name__
    if isinstance(call, NamedFunction) and type(call).__name__ in ELEMENTWISE:
        for inner in call.formula(*slots(1)).atoms(Function):
            yield from _names_within(inner)


def _settings(layer: Layer) -> tuple[object, ...]:
    spec = layer.spec
    return spec.stride, spec.padding, spec.size, spec.scale, len(spec.key), spec.causal, spec.eps
