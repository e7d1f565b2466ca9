"""Where each quantity is in the figures. It follows the equations, so a figure need only name its shapes."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from derive.equations.network import Network
from derive.equations.variable import Variable
from derive.figures.drawing import Drawing


class Places:
    def __init__(self, network: Network, names: set[str]) -> None:
        self._operands = {e.variable: e.operands for e in network.forward if e.variable.sample <= 1}
        self._uses: dict[Variable, list[Variable]] = defaultdict(list)
        for result, operands in self._operands.items():
            for operand in operands:
                self._uses[operand].append(result)
        self._drawn = {variable for variable in (*self._operands, *self._uses) if variable.id in names}
        self._names = names
        self._entries: dict[Variable, list[Variable]] = defaultdict(list)  # of each whole array
        for variable in {*self._operands, *self._uses}:
            if variable.indices and variable.whole.id not in names:
                self._entries[variable.whole].append(variable)
        self._kinds = set(map(_kind, self._drawn))

    def of(self, quantity: Variable) -> list[str]:
        """A sum or a bias is at the unit that it goes into, and the loss at the outputs it comes from."""
        subject = quantity.of[:2][-1] if quantity.of else quantity
        subject = subject._replace(step=0, sample=min(subject.sample, 1))
        if entries := self._entries.get(subject):
            return sorted({place for entry in entries for place in self.of(entry)})
        if subject not in self._drawn and subject.whole.id in self._names:
            return [subject.whole.id]  # An array that is drawn without its entries.
        found = self._nearest(subject, self._uses) or self._nearest(subject, self._operands)
        # Softmax takes each sum into every unit, but one of them is its own.
        own = [place for place in found if subject in self._operands and place.indices == subject.indices]
        return sorted(place.id for place in own or found if place in self._drawn)

    def _nearest(self, start: Variable, steps: Mapping[Variable, Sequence[Variable]]) -> set[Variable]:
        """It stops at a unit that a figure leaves out too, or the next layer would light in its stead."""
        reached, seen = {start}, {start}
        while reached:
            if found := {variable for variable in reached if _kind(variable) in self._kinds}:
                return found
            reached = {step for variable in reached for step in steps.get(variable, ())} - seen
            seen |= reached
        return set()


def _kind(variable: Variable) -> tuple[str, int]:
    return variable.role, variable.layer


def atlas(network: Network, panels: Iterable[Drawing], quantities: Iterable[Variable]) -> dict[str, Any]:
    """For the page's script: each panel's outlines by name, and the names that each quantity lights."""
    outlines: list[dict[str, str]] = []
    for panel in panels:
        outlines.append(defaultdict(str))
        for shape in panel.shapes:
            if shape.name:
                outlines[-1][shape.name] += shape.path
    places = Places(network, {name for paths in outlines for name in paths})
    return {"panels": outlines, "places": {quantity.id: places.of(quantity) for quantity in set(quantities)}}
