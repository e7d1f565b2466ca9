"""What each quantity is. Its id and its printed symbol are both made from this."""

from __future__ import annotations

from itertools import groupby
from typing import NamedTuple

from derive.arrays.nested import Shape, places
from derive.config.model import BIAS_ROLES

ANY_SAMPLE = -1  # printed as a letter, in a sum over the samples
DERIVATIVES = ("gradient", "slope", "share", "shortcut")


class Variable(NamedTuple):
    role: str
    layer: int = 0
    indices: tuple[int, ...] = ()
    sample: int = 0
    step: int = 0
    of: tuple[Variable, ...] = ()  # a derivative's top and bottom, or the parameter that a state belongs to
    name: str = ""  # the user's own, in a formula graph or a layer of formulas

    @property
    def id(self) -> str:
        return (
            self._stem + (f"#{self.sample}" if self.sample else "") + (f"@{self.step}" if self.step else "")
        )

    @property
    def _stem(self) -> str:
        if self.role in DERIVATIVES:
            top, bottom, *via = self.of
            route = via[0]._stem if via else "shortcut" if self.role == "shortcut" else ""
            return f"d{top._stem}/d{bottom._stem}" + (route and f":{route}")
        if self.of:
            return f"{self.role}:{self.of[0]._stem}"
        indices = f"[{','.join(map(str, self.indices))}]" if self.indices else ""
        return f"{self.name or self.role}{self.layer or ''}{indices}"

    @property
    def is_bias(self) -> bool:
        return self.role in BIAS_ROLES

    @property
    def whole(self) -> Variable:
        """The vector or matrix that this is an entry of."""
        return self._replace(indices=(), of=tuple(part.whole for part in self.of))

    @property
    def subject(self) -> Variable:
        """What a gradient is taken by. Of anything else, itself."""
        return self.of[1] if self.role == "gradient" else self

    def after(self, steps: int = 1) -> Variable:
        role, layer, indices, sample, step, of, name = self  # `_replace` would take twice as long.
        return Variable(role, layer, indices, sample, step + steps, of, name)


Vector = tuple[Variable, ...]

LOSS = Variable("L")
DATA_LOSS = Variable("data_loss")
PENALTY = Variable("penalty")
LR = Variable("lr")
L2 = Variable("l2")


def tensor(role: str, shape: Shape, layer: int = 0, sample: int = 0) -> Vector:
    return tuple([Variable(role, layer, indices, sample) for indices in places(shape)])


def rows(entries: Vector) -> tuple[Vector, ...]:
    """Along the last axis. A vector is one row."""
    return tuple(tuple(row) for _, row in groupby(entries, lambda entry: entry.indices[:-1]))


def gradient(variable: Variable, objective: Variable = LOSS) -> Variable:
    return Variable("gradient", 0, (), variable.sample or objective.sample, 0, (objective, variable))


def slope(output: Variable, operand: Variable) -> Variable:
    return Variable("slope", sample=output.sample, of=(output, operand))


def share(variable: Variable, via: Variable, objective: Variable = LOSS) -> Variable:
    """The part of a gradient that arrives through one vector."""
    return gradient(variable, objective)._replace(role="share", of=(objective, variable, via.whole))


def state(role: str, parameter: Variable) -> Variable:
    return Variable(role, of=(parameter,))
