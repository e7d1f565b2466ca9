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
    definitions = definitions_of(network)
    # A layer's constants, such as attention's scale, only stand in its formulas.
    constants = {one.name for one in definitions if not one.typed and not names_in(one.formula)}
    uses: dict[Named, list[Named]] = {one.name.whole: [] for one in definitions}
    for one in definitions:
        uses[one.name.whole] += (name.whole for name in names_in(one.formula) if name not in constants)

    nodes: list[GraphNode] = []
    places: dict[Named, int] = {}

    def place_of(name: Named) -> int:
        if name in uses and name not in places:
            name = name.row("t-1")
        if name not in places:
            places[name] = len(nodes)
            nodes.append(GraphNode(name, None, []))
        return places[name]

    for one in _rolled_up(network, definitions):
        name = one.name.whole
        if name not in constants and name not in places:
            operands = [place_of(operand) for operand in dict.fromkeys(uses[name])]
            places[name] = len(nodes)
            nodes.append(GraphNode(name, one, operands))
    for unused in network.given_arrays:
        place_of(unused)
    return nodes


def _rolled_up(network: Network, definitions: list[Definition]) -> Iterator[Definition]:
    """A layer's lines for any time step come before those for its first."""
    any_step = {one.name.whole: stages.any_step for stages in network.stages for one in stages.any_step}
    for one in definitions:
        yield from any_step.get(one.name.whole, [one])
