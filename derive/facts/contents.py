"""What the book holds and what it leaves out, so that no sentence promises more."""

from collections.abc import Callable, Iterable, Sized
from itertools import chain
from typing import Any, NamedTuple

from derive.equations.layers import Layer
from derive.equations.network import Sample
from derive.equations.variable import Vector
from derive.facts.topic import Topic

NAMED_IN_FULL, NAMED_OF_MANY = 6, 4  # items of a list in a sentence
SAMPLES_GIVEN = 12  # where each is a matrix


class Shortlist(NamedTuple):
    named: list[object]
    more: int
    total: int


class Contents(Topic):
    def has(self, chapter: str) -> bool:
        return chapter in self.config.chapters

    @property
    def is_abridged(self) -> bool:
        return self.config.detail != "full"

    @property
    def samples_given(self) -> list[Sample]:
        return self.network.samples[:SAMPLES_GIVEN]

    def layer_givens(self, layer: Layer) -> list[Vector]:
        """Its first state, or each sample's mask."""
        of_each = (sample.layers[layer.number - 1].givens for sample in self.network.samples)
        return list(dict.fromkeys(chain(*of_each)))

    def leaves_out(self, shown: Sized, whole: Sized) -> bool:
        return len(shown) < len(whole)

    def is_in_parts(self, panels: Sized) -> bool:
        return len(panels) > 1

    def shortlist(self, items: Iterable[object], spell: Callable[[Any], object] | None = None) -> Shortlist:
        """As many as a sentence has room to name. Only those are spelt, since there may be thousands."""
        whole = list(items)
        named = whole if len(whole) <= NAMED_IN_FULL else whole[:NAMED_OF_MANY]
        return Shortlist(list(map(spell, named)) if spell else named, len(whole) - len(named), len(whole))
