"""A config that has been read and checked."""

from dataclasses import dataclass, field
from fractions import Fraction

Vector = tuple[Fraction, ...]
Matrix = tuple[Vector, ...]

_NUMBERED = ("concepts", "network", "forward", "loss", "backward", "summary", "update", "verification")
CHAPTERS = {name: str(number) for number, name in enumerate(_NUMBERED)} | {"appendix": "A"}


@dataclass(frozen=True)
class Dense:
    weights: Matrix
    bias: Vector = ()  # one for each unit, one that all share, or none
    train_bias: bool = True
    activation: str = "identity"
    residual: int | None = None

    @property
    def units(self) -> int:
        return len(self.weights)

    @property
    def inputs(self) -> int:
        return len(self.weights[0])

    @property
    def shared_bias(self) -> bool:
        return len(self.bias) == 1 < self.units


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
    input: Matrix  # a row for each sample
    target: Matrix  # no rows if the loss takes no target
    layers: tuple[Dense, ...]
    batch: bool = False
    title: str = ""
    author: str = ""
    language: tuple[str, ...] = ("en",)
    lr: Fraction = Fraction(1, 10)
    loss: str = "half_squared"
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
