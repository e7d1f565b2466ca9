"""One layer's variables, for one sample."""

from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import chain

from sympy import Add

from derive.config.model import LayerConfig
from derive.equations.equation import Sheet
from derive.equations.form import Form
from derive.equations.variable import Variable, Vector, rows


@dataclass(frozen=True, eq=False)
class Layer:
    """Each vector is flat, and its entries carry their indices. Stages that coincide are the same vector."""

    number: int
    spec: LayerConfig
    parameters: dict[str, Vector]  # by role, a frozen bias included
    inputs: Vector
    sums: Vector
    activations: Vector
    skipped: Vector
    outputs: Vector
    inner: dict[str, Vector] = field(default_factory=dict)  # the stages before the sums, by role

    @property
    def kind(self) -> str:
        """A dense layer on a sequence is taught in its own way, as `rows`."""
        return "rows" if self.spec.type == "dense" and len(self.inputs[0].indices) > 1 else self.spec.type

    @cached_property
    def weights(self) -> tuple[Vector, ...]:
        return rows(self.parameters.get("W", ()))

    @property
    def bias(self) -> Vector:
        return self.parameters.get("b", ())

    @property
    def recurrent_bias(self) -> Vector:
        return self.parameters.get("bh", ())

    @property
    def biases(self) -> Vector:
        return self.bias + self.recurrent_bias

    @cached_property
    def trained(self) -> Vector:
        return tuple(p for p in chain(*self.parameters.values()) if self.spec.train_bias or not p.is_bias)

    @property
    def shared_bias(self) -> bool:
        return self.spec.shared_bias

    def bias_of(self, unit: int) -> Vector:
        return self.bias if len(self.bias) == 1 else self.bias[unit : unit + 1]

    @property
    def stages(self) -> list[Vector]:
        outputs = [] if self.kind == "formulas" else [self.outputs]
        return list(dict.fromkeys([*self.inner.values(), self.sums, self.activations, *outputs]))

    @property
    def recurs(self) -> bool:
        """Whether its outputs also feed its own later time steps."""
        return self.kind == "rnn" and self.outputs == self.activations

    @property
    def steps(self) -> int:
        """Time steps, or tokens."""
        return self.sums[-1].indices[0]

    @property
    def masks(self) -> bool:
        """Whether some token is hidden from another."""
        return self.spec.causal and self.steps > 1

    @property
    def normalised(self) -> Vector:
        return self.inner.get("normal", self.sums)

    def stage(self, role: str, like: Vector) -> Vector:
        """A new inner stage, with the indices of `like`."""
        self.inner[role] = tuple(entry._replace(role=role, layer=self.number) for entry in like)
        return self.inner[role]


def write_sum(sheet: Sheet, result: Variable, left: Vector, right: Vector, bias: Vector = ()) -> None:
    sheet.write(result, _weighted_sum(len(left), len(bias)), *chain(*zip(left, right, strict=True)), *bias)


@cache
def _weighted_sum(inputs: int, biases: int) -> Form:
    return Form.written(
        2 * inputs + biases,
        lambda *s: Add(*(s[2 * j] * s[2 * j + 1] for j in range(inputs)), *s[2 * inputs :]),
    )
