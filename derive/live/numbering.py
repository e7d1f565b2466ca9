"""An id holds its layer's number, so a save that inserts, removes or moves a layer renames quantities."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from typing import NamedTuple

from derive.config.model import LayerConfig
from derive.equations.variable import Variable


class Marks(NamedTuple):
    """What a layer is known by, wherever it stands."""

    numbers: str
    outline: str


def marks_of(layer: LayerConfig) -> Marks:
    # A new neighbour often changes these two.
    numbers = repr(replace(layer, residual=None, activation=""))
    return Marks(sha256(numbers.encode()).hexdigest()[:16], f"{layer.type} {layer.units} {layer.activation}")


def former_numbers(old: Sequence[Marks], new: Sequence[Marks]) -> dict[int, int]:
    """The number that each layer had. One that is new, or can't be told from a new one, has none."""
    olds, news = dict(enumerate(old, 1)), dict(enumerate(new, 1))
    former = {}

    def pair(was: int, now: int) -> None:
        former[now] = was
        del olds[was], news[now]

    as_many = len(old) == len(new)
    for k in list(news):
        if as_many and olds[k].numbers == news[k].numbers:
            pair(k, k)
    for k in list(news):
        if twins := [was for was in olds if olds[was].numbers == news[k].numbers]:
            pair(twins[0], k)
    for k in list(news):
        alike = [was for was in olds if olds[was].outline == news[k].outline]
        rivals = [now for now in news if news[now].outline == news[k].outline]
        if as_many and k in olds:
            pair(k, k)
        elif len(alike) == len(rivals) == 1:
            pair(alike[0], k)
    return former


class Numbering:
    """From the ids of an earlier version of the file to today's."""

    def __init__(self, old: Sequence[Marks], new: Sequence[Marks], ids: Mapping[str, Variable]) -> None:
        self._former = {0: 0} | former_numbers(old, new)
        self._ids = ids
        self._is_kept = len(old) == len(new) and all(self._former.get(k) == k for k in range(len(new) + 1))
        self.renamed: dict[str, str] = {}
        if not self._is_kept:
            pairs = ((self.former(variable), variable) for variable in set(ids.values()))
            self.renamed = {was.id: now.id for was, now in pairs if was and was != now}

    def former(self, variable: Variable) -> Variable | None:
        if self._is_kept:
            return variable
        parts = tuple(filter(None, map(self.former, variable.of)))
        if variable.layer not in self._former or len(parts) < len(variable.of):
            return None
        return variable._replace(layer=self._former[variable.layer], of=parts)

    def find(self, old_id: str) -> Variable | None:
        """What the id named, if that is still there."""
        if old_id in self.renamed:
            return self._ids[self.renamed[old_id]]
        variable = self._ids.get(old_id)
        return variable if variable and self.former(variable) == variable else None
