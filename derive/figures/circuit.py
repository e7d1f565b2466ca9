"""A formula graph as a circuit, with values above the edges and gradients below them.

An edge that passes a column has a row of its own there, so it never crosses a node or a label.
"""

from derive.equations.variable import Variable, Vector
from derive.facts.kinds import gate
from derive.figures.drawing import Box, Drawing, length, number
from derive.maths.tree import Row, mark, numeral, word
from derive.working.lines import Working
from derive.working.notation import FUNCTIONS

PITCH, CROSSING, RADIUS = 42, 34, 11
WIDTH, ROWS = 500, 14
_SIGNS = {
    "Add": (mark("+"),),
    "Mul": (mark("×"),),
    "larger": word("max"),
    "smaller": word("min"),
    **FUNCTIONS,
}


def _between_arrays(uses: dict[Variable, Vector]) -> dict[Variable, Vector]:
    found: dict[Variable, Vector] = {}
    for entry, operands in uses.items():
        found[entry.whole] = tuple(dict.fromkeys((*found.get(entry.whole, ()), *(v.whole for v in operands))))
    return found


class Circuit:
    """`kind` is `weights`, which shows only the given numbers, `values` or `gradients`.

    An `outline` is a map that is low enough for a slide, and has one node for each array.
    """

    def __init__(self, working: Working, kind: str) -> None:
        self._working, self._kind = working, kind
        network = working.derivation.network
        self._pitch = 2 * RADIUS + 4 if kind == "outline" else PITCH
        self._uses = {equation.variable: equation.operands for equation in network.forward}
        self._depth = {variable: 0 for variable in network.givens if variable.role == "variable"}
        if kind == "outline":
            self._uses = _between_arrays(self._uses)
            self._depth = {variable.whole: 0 for variable in self._depth}
        for node, operands in self._uses.items():
            self._depth[node] = 1 + max(map(self._depth.__getitem__, operands), default=0)
        for given in self._depth.keys() - self._uses.keys() if kind == "outline" else ():
            users = (self._depth[node] for node, operands in self._uses.items() if given in operands)
            self._depth[given] = min(users, default=1) - 1  # just before its first use
        self._columns = self._arranged()
        self.panels: list[Drawing] = []
        first = 0
        for last in range(1, len(self._columns)):
            if last + 1 == len(self._columns) or sum(map(self._width, range(first, last + 2))) > WIDTH:
                drawing = self._draw(first, last)
                tops = range(0, int(drawing.height), ROWS * PITCH)
                self.panels += [drawing.band(top, min(top + ROWS * PITCH, drawing.height)) for top in tops]
                first = last

    def _sources(self, variable: Variable, column: int) -> tuple[Variable, ...]:
        return self._uses.get(variable, ()) if self._depth[variable] == column else (variable,)

    def _arranged(self) -> list[list[Variable]]:
        """Each column's nodes and passing edges, each as near as can be to what it comes from."""
        last_use = dict.fromkeys(self._depth, 0)
        for node, operands in self._uses.items():
            last_use |= {operand: max(last_use[operand], self._depth[node]) for operand in operands}
        columns: list[list[Variable]] = []
        for column in range(max(self._depth.values()) + 1):
            here = [v for v, depth in self._depth.items() if depth == column or depth < column < last_use[v]]
            before = [[columns[-1].index(s) for s in self._sources(v, column)] or [0] for v in here if column]
            order = [sum(places) / len(places) for places in before] or [0.0] * len(here)
            columns.append([here[i] for i in sorted(range(len(here)), key=order.__getitem__)])
        return columns

    def _notes(self, variable: Variable) -> list[Row]:
        known = variable not in self._uses if self._kind == "weights" else self._kind != "outline"
        notes = [number(self._working, variable)] if known else []
        if self._kind == "gradients":
            network = self._working.derivation.network
            notes.append(
                numeral(1)
                if variable == network.objective
                else number(self._working, network.gradient(variable))
            )
        return notes

    def _sizes(self, column: int) -> tuple[float, float]:
        """The width of its nodes, and of the edges that carry their numbers."""
        own = [variable for variable in self._columns[column] if self._depth[variable] == column]
        node = max(2 * RADIUS, *(length(self._working.notation.symbol(v), 10) + 10 for v in own))
        return node, max([0, *(length(note) + 10 for variable in own for note in self._notes(variable))])

    def _width(self, column: int) -> float:
        return sum(self._sizes(column)) + CROSSING

    def _draw(self, first: int, last: int) -> Drawing:
        tallest = max(map(len, self._columns[first : last + 1]))
        drawing = Drawing(8 - CROSSING, tallest * self._pitch)
        before: dict[Variable, float] = {}
        for column in range(first, last + 1):
            start, left, (node, edge) = drawing.width, drawing.width + CROSSING, self._sizes(column)
            top = self._pitch * ((tallest - len(self._columns[column])) / 2 * (tallest <= ROWS) + 0.62)
            levels = {variable: top + row * self._pitch for row, variable in enumerate(self._columns[column])}
            drawing.width = left + node + edge
            for variable, y in levels.items():
                is_node = self._depth[variable] == column
                for source in self._sources(variable, column) if before else ():
                    drawing.curve((start, before[source]), (left - 5 * is_node, y), "flow")
                if is_node:
                    self._node(
                        drawing, variable, Box(left, y - RADIUS, left + node, y + RADIUS), bool(before)
                    )
                    for note, rise, ink in zip(
                        self._notes(variable), (-6.5, 7), ("ink", "back"), strict=False
                    ):
                        drawing.label(left + node + edge / 2, y + rise, note, ink)
                drawing.line([(left + node * is_node, y), (drawing.width, y)], "flow")
            before = levels
        drawing.width += 8
        return drawing

    def _node(self, drawing: Drawing, variable: Variable, box: Box, is_fed: bool) -> None:
        x, y = (box.left + box.right) / 2, box.top + RADIUS
        is_worked = variable in self._uses
        drawing.box(box, "unit" if is_worked else "given", RADIUS if is_worked else 2, variable.id)
        drawing.label(x, y, self._working.notation.symbol(variable), size=10)
        if self._uses.get(variable) and is_fed:
            drawing.arrow([(box.left - 5, y), (box.left, y)], "flow")
        has_sign = is_worked and self._kind != "outline"
        if has_sign and (sign := _SIGNS.get(gate(self._working.derivation.equations[variable]))):
            drawing.label(x, box.top - 7, sign, "quiet")
