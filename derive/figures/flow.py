"""The nodes of a computational graph, from its definitions. All time steps of a layer share their nodes."""

from collections.abc import Iterator
from typing import NamedTuple

from derive.arrays.expression import Definition, Named, names_in
from derive.calculus.objective import definitions_of
from derive.equations.network import Network


class GraphNode(NamedTuple):
    name: Named  # a whole array, or its row at the time step before
    definition: Definition | None  # none for what is given
    operands: list[int]  # places in the list of nodes


def nodes_of(network: Network) -> list[GraphNode]:
    """Each comes after its operands. A state that is used before it is worked out is the last time step's."""
    definitions = {one.name.whole: one for one in _rolled_up(network)}
    # A layer's constants, such as attention's scale, only stand in its formulas.
    constants = {name for name, one in definitions.items() if not one.typed and not names_in(one.formula)}
    nodes: list[GraphNode] = []
    places: dict[Named, int] = {}

    def place_of(name: Named) -> int:
        if name in definitions and name not in places:
            name = name.row("t-1")
        if name not in places:
            places[name] = len(nodes)
            nodes.append(GraphNode(name, None, []))
        return places[name]

    for name, one in definitions.items():
        if name not in constants:
            used = dict.fromkeys(operand.whole for operand in names_in(one.formula))
            operands = [place_of(operand) for operand in used if operand not in constants]
            places[name] = len(nodes)
            nodes.append(GraphNode(name, one, operands))
    for unused in network.given_arrays:
        place_of(unused)
    return nodes


def _rolled_up(network: Network) -> Iterator[Definition]:
    """A layer's lines for any time step stand in for those of each step."""
    any_step = {one.name.whole: stages.any_step for stages in network.stages for one in stages.any_step}
    for one in definitions_of(network):
        yield from any_step.get(one.name.whole, [one])
