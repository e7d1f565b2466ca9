"""A config that has been read and checked."""

from dataclasses import dataclass, field
from fractions import Fraction

from derive.arrays.nested import Nested, Shape, shape

Vector = tuple[Fraction, ...]
Matrix = tuple[Vector, ...]

_NUMBERED = ("concepts", "network", "forward", "loss", "backward", "summary", "update", "verification")
CHAPTERS = {name: str(number) for number, name in enumerate(_NUMBERED)} | {"appendix": "A"}
CHAPTERS_IN_SYMBOLS = ("concepts", "network", "backward", "summary")


# The letter of each kind of parameter in an id, and its key in a layer.
WEIGHT_KEYS = {"W": "weights", "U": "recurrent", "Wq": "query", "Wk": "key", "Wv": "value"}
BIAS_KEYS = {"b": "bias", "bh": "recurrent_bias"}
PARAMETER_KEYS = WEIGHT_KEYS | BIAS_KEYS
# A gate's parameters have those letters, and then the gate's own: Wi, Ui, bi, bhi.
GATE_KEYS = {role: PARAMETER_KEYS[role] for role in ("W", "U", "b", "bh")}
GATES = {
    "lstm": {"input_gate": "i", "forget_gate": "f", "candidate": "g", "output_gate": "o"},
    "gru": {"reset_gate": "r", "update_gate": "z", "candidate": "n"},
}
GATE_ROLES = tuple(role + c for gates in GATES.values() for c in gates.values() for role in GATE_KEYS)
BIAS_ROLES = frozenset(role for role in (*BIAS_KEYS, *GATE_ROLES) if role[0] == "b")


@dataclass(frozen=True)
class LayerConfig:
    type: str = "dense"
    weights: Nested = ()
    recurrent: Matrix = ()
    query: Matrix = ()
    key: Matrix = ()
    value: Matrix = ()
    bias: Vector = ()  # one for each unit or filter, one that all share, or none
    shared_bias: bool = False
    recurrent_bias: Vector = ()  # one for each unit, or none
    train_bias: bool = True
    activation: str = "identity"  # a name, or a formula in z
    residual: int | None = None
    stride: int = 1
    padding: int = 0
    size: int = 0
    output: str = "last"
    scale: Fraction | None = None
    causal: bool = False
    eps: Fraction = Fraction(1, 10**5)
    gates: dict[str, Nested] = field(default_factory=dict)  # their parameters, by role
    initial_state: Vector = ()
    initial_cell: Vector = ()
    reset: str = "after"
    rate: Fraction = Fraction(0)
    mask: Matrix = ()  # a flat row for each sample
    # These two make a layer of the lecturer's own.
    parameters: dict[str, Nested] = field(default_factory=dict)
    formulas: dict[str, str] = field(default_factory=dict)

    @property
    def arrays(self) -> dict[str, Nested]:
        """Its parameters, frozen or not, by the letters that their ids start with."""
        built_in = {role: getattr(self, key) for role, key in PARAMETER_KEYS.items()}
        return self.parameters or self.gates or {role: values for role, values in built_in.items() if values}

    @property
    def is_recurrent(self) -> bool:
        return self.type == "rnn" or self.type in GATES

    @property
    def units(self) -> int:
        """Or filters."""
        if self.gates:
            return len(next(iter(self.gates.values())))
        return 1 if self.type == "conv" and len(shape(self.weights)) == 2 else len(self.weights)


@dataclass(frozen=True)
class Optimizer:
    name: str = "sgd"
    momentum: Fraction = Fraction(0)
    nesterov: bool = False
    alpha: Fraction = Fraction(99, 100)
    betas: Vector = (Fraction(9, 10), Fraction(999, 1000))
    eps: Fraction = Fraction(1, 10**8)


@dataclass(frozen=True)
class Style:
    """The `notation` key: how symbols are printed."""

    preset: str = "default"
    index_base: int = 1
    symbols: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Note:
    subject: str  # a chapter or an id
    texts: dict[str, str]  # by language
    line: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Config:
    input: Matrix = ()  # a flat row for each sample
    target: Matrix = ()  # no rows if the loss takes no target
    layers: tuple[LayerConfig, ...] = ()
    shapes: tuple[Shape, ...] = ()  # of one sample's input, then of each layer's output
    variables: dict[str, Nested] = field(default_factory=dict)  # these three make a formula graph
    formulas: dict[str, str] = field(default_factory=dict)
    train: tuple[str, ...] = ()
    letters: dict[str, tuple[int | str, ...]] = field(default_factory=dict)  # the key `shapes`
    batch: bool = False
    title: str = ""
    author: str = ""
    language: tuple[str, ...] = ("en",)
    lr: Fraction = Fraction(1, 10)
    loss: str = "half_squared"  # a name, or a formula in yhat and y
    reduction: str = "mean"
    l2: Fraction = Fraction(0)
    l2_bias: bool = True
    optimizer: Optimizer = Optimizer()
    steps: int = 1
    decimals: int = 3
    rounding: str = "exact"
    detail: str = "auto"
    notation: Style = field(default_factory=Style)
    chapters: tuple[str, ...] = tuple(CHAPTERS)
    notes: tuple[Note, ...] = ()
    source: str = "config"  # for messages

    @property
    def plain(self) -> bool:
        """Whether this is dense layers on a vector, which can be drawn as units and edges."""
        return bool(self.layers) and len(self.shapes[0]) == 1 and all(k.type == "dense" for k in self.layers)

    @property
    def has_arrays(self) -> bool:
        """Whether this is a formula graph over vectors or matrices."""
        return any(isinstance(value, tuple) for value in self.variables.values())

    @property
    def mixes_samples(self) -> bool:
        """Whether one sample's loss depends on the other samples."""
        return len(self.input) > 1 and any(layer.type == "batchnorm" for layer in self.layers)

    @property
    def separates_samples(self) -> bool:
        """Whether each sample of a batch has a backward pass of its own."""
        return self.batch and not self.mixes_samples

    @property
    def by_arrays(self) -> bool:
        """Whether the book derives each gradient as a whole array, and not layer by layer."""
        return self.has_arrays or self.in_symbols

    @property
    def in_symbols(self) -> bool:
        """Whether its numbers serve only to check a derivation, and are never shown."""
        return self.detail == "symbols"
