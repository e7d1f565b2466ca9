"""A whole array has an id too: W3, dL/dW3, q@1. In symbols, nothing else has."""

from collections import defaultdict
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cached_property

from derive.arrays.expression import Named, names_in
from derive.calculus.objective import definitions_of
from derive.equations.expansion import whole_of
from derive.equations.network import Sample
from derive.equations.variable import DERIVATIVES, Variable, Vector
from derive.refusal import Fault, Refusal, quoted
from derive.values.derivation import Derivation, compact


def place_of(variable: Variable) -> tuple[int, ...]:
    """Its indices in its array. A gradient or an optimiser's state has those of what it belongs to."""
    if not variable.of:
        return variable.indices
    return place_of(variable.of[1] if variable.role in DERIVATIVES else variable.of[0])


def _in_order(entries: list[Variable]) -> Vector:
    """A recurrent layer's states share a name with the last one, which it hands on. That one has the id."""
    rank = min(len(place_of(entry)) for entry in entries)
    return tuple(sorted((entry for entry in entries if len(place_of(entry)) == rank), key=place_of))


class Wholes:
    def __init__(self, derivation: Derivation) -> None:
        self._derivation, self._network = derivation, derivation.network
        self._in_symbols = derivation.config.in_symbols

    @cached_property
    def named(self) -> dict[Variable, tuple[Sample, Named]]:
        """Those that stand in the formulas over arrays, and their gradients."""
        names = dict.fromkeys(self._network.given_arrays)
        for definition in definitions_of(self._network):
            names |= dict.fromkeys(name.whole for name in (*names_in(definition.formula), definition.name))
        found: dict[Variable, tuple[Sample, Named]] = {}
        for sample in reversed(self._network.samples):  # so that a parameter goes with the first
            for name in names:
                whole = whole_of(name, sample.number)
                found[whole] = sample, name
                found[sample.gradient(whole)] = sample, name.gradient
        return found

    @cached_property
    def entries(self) -> dict[Variable, Vector]:
        """Of each array, in order. Local derivatives make no array: most of their pairs have no link."""
        groups: dict[Variable, list[Variable]] = defaultdict(list)
        for variable in self._derivation.values:
            if variable.role != "slope" and (self._in_symbols or place_of(variable)):
                groups[variable.whole].append(variable)
        return {
            whole: _in_order(entries)
            for whole, entries in groups.items()
            if not self._in_symbols or whole in self.named
        }

    def entries_at(self, whole: Variable) -> Vector:
        """At any step, even one that is not worked. Empty if it is no array."""
        known = self.entries.get(whole._replace(step=0)) or self.entries.get(whole._replace(step=1), ())
        return tuple(entry._replace(step=whole.step) for entry in known)

    def names(self, whole: Variable) -> list[Variable]:
        """Where stages coincide, yhat is also h5 and z5."""
        return [name.whole for name in self._network.names(self.entries_at(whole)[0])]

    @cached_property
    def ids(self) -> dict[str, Variable]:
        return {name.id: whole for whole in self.entries for name in self.names(whole)}

    def lookup(self, text: str) -> Variable | None:
        """In any letter case, unless that could mean two things, or is a number's own spelling."""
        typed = compact(text)
        if typed in self.ids:
            return self.ids[typed]
        if not self._in_symbols and self._derivation.lookup(typed):
            return None
        alike = {whole for name, whole in self.ids.items() if name.casefold() == typed.casefold()}
        return alike.pop() if len(alike) == 1 else None

    def find(self, text: str, source: str = "id", line: int = 0, others: Iterable[str] = ()) -> Variable:
        """As `Derivation.find`, among arrays too."""
        if whole := self.lookup(text):
            return whole
        if not self._in_symbols:
            return self._derivation.find(text, source, line, [*others, *self.ids])
        nearest = ", ".join(get_close_matches(compact(text)[:40], [*others, *self.ids], n=4, cutoff=0))
        cause = f"there is no {quoted(text)}"
        if self.needs_numbers(text):
            cause += " in a derivation in symbols, which has only whole arrays and takes no step"
        raise Refusal(Fault(source, line, f"{cause}. The nearest are: {nearest}"))

    def needs_numbers(self, text: str) -> bool:
        """Whether it asks for an entry, a sample, a later step or a setting, and there are only symbols."""
        if not self._in_symbols or self.lookup(text):
            return False
        typed = compact(text)
        return any(sign in typed for sign in "[#@") or bool(self._derivation.lookup(typed))
