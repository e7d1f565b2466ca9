"""What a kind of layer writes its formulas on. It adds the activation and the skip, which all kinds share."""

from collections.abc import Iterator, Sequence
from math import prod

from derive.arrays.expression import Array, Definition, Function, Named, Time, named
from derive.arrays.nested import Nested, Shape, shape, sized
from derive.arrays.reductions import softmax
from derive.arrays.sizes import Size
from derive.config.model import PARAMETER_KEYS, LayerConfig


class LayerMisfit(Exception):
    """Completes the sentence "layer 2's ...". `result` is the output's shape, if that is still known."""

    def __init__(self, key: str, cause: str, result: Shape | None = None) -> None:
        self.key, self.cause, self.result = key, cause, result


def free(lengths: Shape) -> Shape:
    """Lengths that a derivation in symbols may print as letters."""
    return tuple(map(Size, lengths))


class Stages:
    sums: Named
    activations: Named
    outputs: Named

    def __init__(
        self, spec: LayerConfig, earlier: Sequence[Named], samples: int, is_last: bool, unrolled: bool
    ) -> None:
        self.spec, self.number, self.x = spec, len(earlier), earlier[-1]
        self.skipped = None if spec.residual is None else earlier[spec.residual]
        self.parameters: dict[str, Named] = {}  # by role, or by the lecturer's name
        for key, values in spec.arrays.items():
            role, name = ("variable", key) if spec.parameters else (key, "")
            self.parameters[key] = named(role, free(shape(values)), self.number, name)
        self.samples = samples  # in the batch
        self.givens: dict[Named, Sequence[Nested]] = {}  # numbers that are never trained, for each sample
        self.definitions: list[Definition] = []
        self.any_step: list[Definition] = []  # a recurrent layer's, with t for the time step
        self.aliases: dict[Named, list[Named]] = {}  # where stages coincide
        self._is_last, self._unrolled, self._writing = is_last, unrolled, self.definitions

    def define(self, name: Named, formula: Array) -> Named:
        self._writing.append(Definition(name, formula))
        return name

    def stage(self, role: str, formula: Array) -> Named:
        """One that comes before the sums."""
        return self.define(named(role, formula.shape, self.number), formula)

    def given(self, role: str, lengths: Shape, for_each_sample: Sequence[Nested]) -> Named:
        name = named(role, lengths, self.number)
        self.givens[name] = for_each_sample
        return name

    def biased(self, formula: Array) -> Array:
        return formula + self.parameters["b"] if "b" in self.parameters else formula

    def finish(self, sums: Array, typed: str = "") -> None:
        self.name_last_stages(sums.shape, sums.shape)
        self._writing.append(Definition(self.sums, sums, typed))
        self.activate(self.sums, self.activations)
        self.hand_on(self.activations)

    def name_last_stages(self, worked: Shape, handed_on: Shape) -> None:
        """A recurrent layer has a state for each time step, even if it hands on only the last."""
        self.outputs = named("h", handed_on, self.number)
        if self._is_last:
            self.outputs = self._also(named("yhat", handed_on), self.outputs)
        if self.skipped or len(worked) != len(handed_on):
            self.activations = named("a" if self.skipped else "h", worked, self.number)
        else:
            self.activations = self.outputs
        self.sums = named("z", worked, self.number)
        if self.spec.activation == "identity":
            self.sums = self._also(self.activations, self.sums)

    def _also(self, stage: Named, alias: Named) -> Named:
        self.aliases.setdefault(stage, []).append(alias)
        return stage

    def activate(self, sums: Named, activations: Named) -> None:
        if self.spec.activation == "softmax":
            self.define(activations, softmax(sums))
        elif self.spec.activation != "identity":
            self.define(activations, Function((sums,), self.spec.activation))

    def hand_on(self, activations: Named) -> None:
        if activations != self.outputs:
            self.define(self.outputs, activations + self.skipped if self.skipped else activations)

    def time_steps(self) -> Iterator[tuple[Time, Time | None]]:
        """Each step and the one before it, if there is one. Then once more for any step, in letters."""
        for now in range(1, self.x.shape[0] + 1) if self._unrolled else ():
            yield now, now - 1 or None
        self._writing = self.any_step
        yield "t", "t-1"
        self._writing = self.definitions

    def require(self, ranks: tuple[int, ...], wanted: str) -> None:
        given = self.x.shape
        if len(given) not in ranks:
            found = f"a vector of {given[0]}" if len(given) == 1 else sized(given)
            raise LayerMisfit("type", f"input is {found}, but {self.spec.type} takes {wanted}")

    def weights(self, role: str) -> Named:
        """A matrix that must have a column for each entry of a row of the input."""
        (rows, columns), given, key = self.parameters[role].shape, self.x.shape, PARAMETER_KEYS[role]
        if columns == given[-1]:
            return self.parameters[role]
        cause = f"'{key}' is {rows}×{columns}, but its input has a width of {given[-1]}."
        if columns == prod(given):
            cure = "To read all of it as one vector, put `- type: flatten` before this layer."
        elif rows == given[-1]:
            cure = "The transpose would fit: write one row for each unit, and one column for each input."
        else:
            raise LayerMisfit(key, f"{cause} Give each row {given[-1]}.", (*given[:-1], rows))
        raise LayerMisfit(key, f"{cause} {cure}")
