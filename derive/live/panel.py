"""The numbers that the side panel offers. They come from the givens, whatever the kind of network."""

from collections import defaultdict
from itertools import chain
from typing import NamedTuple

from derive.config.settings import set_number
from derive.config.write import number_text
from derive.equations.network import Network
from derive.equations.variable import LR, Variable

MOST_ROWS, MOST_COLUMNS = 8, 8  # of a grid; the other numbers are asked for by id
OPEN_UP_TO = 60  # fields; with more, each grid starts folded


class Grid(NamedTuple):
    whole: Variable
    rows: list[list[Variable]]
    left_out: list[Variable]

    @property
    def variables(self) -> list[Variable]:
        return [variable for row in self.rows for variable in row]

    @property
    def size(self) -> int:
        return len(self.variables) + len(self.left_out)


class Panel:
    def __init__(self, network: Network) -> None:
        self._network = network
        kinds = defaultdict(list)
        for variable in network.givens:
            kinds[variable.whole._replace(sample=0)].append(variable)
        # A state of the optimiser is given too, but no config sets it.
        self.grids = [_grid(whole, kind) for whole, kind in kinds.items() if self.offers(kind[0])]
        self.grids.sort(key=lambda grid: grid.whole != LR)
        self.shown = {variable for grid in self.grids for variable in grid.variables}
        self.folded = len(self.shown) > OPEN_UP_TO
        self.forgets = network.carried != network.parameters  # A step can't hand that state on.

    def offers(self, variable: Variable) -> bool:
        # In symbols, the numbers are stand-ins that no page shows.
        if self._network.config.in_symbols or variable not in self._network.givens:
            return False
        try:
            set_number(self._network.config, variable.id, self._network.givens[variable])
        except ValueError:
            return False
        return True

    def text(self, variable: Variable) -> str:
        return number_text(self._network.givens[variable])


def _grid(whole: Variable, variables: list[Variable]) -> Grid:
    """The last index runs across. Each sample, and each value of the other indices, starts a row."""
    rows = defaultdict(list)
    for variable in variables:
        rows[variable.sample, variable.indices[:-1]].append(variable)
    kept = [row[:MOST_COLUMNS] for row in list(rows.values())[:MOST_ROWS]]
    shown = set(chain(*kept))
    return Grid(whole, kept, [variable for variable in variables if variable not in shown])
