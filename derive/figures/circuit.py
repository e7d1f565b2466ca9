"""A computational graph, over numbers or over arrays: what each of its nodes shows."""

from dataclasses import replace
from functools import cached_property

from derive.arrays.expression import Array, Named
from derive.equations.expansion import entries_of, whole_of
from derive.facts.kinds import gate
from derive.figures.cells import Cell
from derive.figures.drawing import Drawing, length, number
from derive.figures.flow import GraphNode, nodes_of
from derive.figures.layout import laid_out
from derive.figures.looks import ArrayBox, Gate, Look, NumberGrid
from derive.figures.one_line import on_one_line
from derive.maths.read import read
from derive.maths.tree import COMMA, EQUAL, Row, mark, numeral, word
from derive.notation.arrays import ArraySymbols
from derive.notation.symbols import FUNCTIONS
from derive.values.arrays import ArrayValues
from derive.working.lines import Working
from derive.working.matrix_forms import extent

WIDEST = 175  # points, for a box's formula or its numbers
MOST_ROWS, MOST_COLUMNS = 8, 6  # of an array whose numbers are shown
MOST_NODES = 80  # of a network. The picture of its layers says more than a longer graph does.
_SIGNS = {
    "Add": (mark("+"),),
    "Mul": (mark("×"),),
    "larger": word("max"),
    "smaller": word("min"),
    **FUNCTIONS,
}


class Circuit:
    """`kind` is `weights`, which shows no number that is worked out, `values` or `gradients`.

    Or it is `outline`, which has only names, and so is low enough for a slide.
    """

    def __init__(self, working: Working, kind: str) -> None:
        self._working, self._kind, self._config = working, kind, working.config
        network = working.derivation.network
        self._sample = sample = network.samples[0]
        self._symbols = ArraySymbols(working.notation, sample)
        self._values = ArrayValues(working.derivation.values, sample)
        self.has_numbers = kind in ("values", "gradients") and not self._config.in_symbols
        self.has_gradients = kind == "gradients"
        self.nodes = nodes_of(network)
        self.is_too_long = bool(self._config.layers) and len(self.nodes) > MOST_NODES
        self.recurs = any(node.name.at for node in self.nodes)
        self.has_rows_of_steps = self.recurs and self.has_numbers

    @cached_property
    def panels(self) -> list[Drawing]:
        return [panel for strip in self._strips for panel in strip]

    @property
    def is_in_strips(self) -> bool:
        return len(self._strips) > 1

    @cached_property
    def _strips(self) -> list[list[Drawing]]:
        names = [self._name(node) for node in self.nodes]
        return laid_out([node.operands for node in self.nodes], self._looks, names)

    @property
    def elided(self) -> bool:
        """Whether some array is too large to show its numbers."""
        boxes = (look for look in self._looks if isinstance(look, ArrayBox) and look.style != "off")
        return self.has_numbers and not all(box.grids for box in boxes)

    @property
    def shows_numbers(self) -> bool:
        """Whether any array that is worked out is small enough."""
        return any(
            isinstance(look, ArrayBox) and look.grids and look.shape and look.style == "unit"
            for look in self._looks
        )

    @property
    def masks(self) -> bool:
        grids = (look.grids[0] for look in self._looks if isinstance(look, ArrayBox) and look.grids)
        return not all(cell.maths for grid in grids for row in grid.rows for cell in row)

    @cached_property
    def _looks(self) -> list[Look]:
        if self._kind == "outline":
            return [
                Gate(self._id(node), self._name(node), not node.definition, (), []) for node in self.nodes
            ]
        is_scalar = self._config.formulas and not self._config.by_arrays
        return [self._gate(node) if is_scalar else self._box(node) for node in self.nodes]

    def _id(self, node: GraphNode) -> str:
        return whole_of(node.name, self._sample.number).id

    def _name(self, node: GraphNode) -> Row:
        return self._symbols.name(node.definition.name if node.definition else node.name)

    def _gate(self, node: GraphNode) -> Gate:
        (variable,) = entries_of(node.name)
        equation = self._working.derivation.equations.get(variable)
        numbers = [cell.maths for grid in self._grids(node.name) for cell in grid.rows[0]]
        if self._kind == "weights" and not equation:
            numbers = [number(self._working, variable)]
        sign = _SIGNS.get(gate(equation), ()) if equation else ()
        return Gate(variable.id, self._name(node), not equation, sign, numbers)

    def _box(self, node: GraphNode) -> ArrayBox:
        name, definition = node.name, node.definition
        shape = self._shape(definition.name if definition else name)
        if name.at:
            return ArrayBox("", "off", self._name(node), shape, [])
        title = self._equation(definition.name, definition.formula) if definition else self._name(node)
        style = "unit" if definition else "given"
        box = ArrayBox(self._id(node), style, title, shape, self._grids(name), self._gradient(node))
        return box if box.grids_size[0] <= WIDEST else replace(box, grids=[])

    def _shape(self, name: Named) -> Row:
        """What is worked out at each time step has their range too."""
        shape = extent(name.shape) if name.rank else ()
        if name.at != ("t",):
            return shape
        first, last = (self._working.notation.unit(time) for time in (1, name.sizes[0]))
        times = read(f"t = {first}" + f", \\ldots, {last}" * (last > first))
        return (*shape, COMMA, *times) if shape else times

    def _equation(self, name: Named, formula: Array) -> Row:
        """A formula that is too long for a box is left to the text."""
        left, right = map(on_one_line, self._symbols.equation(name, formula))
        equation = (*left, EQUAL, *right)
        return equation if length(equation, 9) <= WIDEST else self._symbols.name(name, inline=True)

    def _gradient(self, node: GraphNode) -> Row:
        """In symbols, its formula takes the place of its numbers."""
        if not (self._config.in_symbols and self.has_gradients):
            return ()
        found = self._working.arrays.gradients_by(node.name)
        if len(found) != 1:
            return self._symbols.name(node.name.gradient, inline=True) if found else ()
        return self._equation(found[0].name, found[0].formula)

    def _grids(self, name: Named) -> list[NumberGrid]:
        *_, height, width = (1, 1, *name.shape) if name.rank > 1 else (name.size, 1)
        if not self.has_numbers or name.size > MOST_ROWS * width or width > MOST_COLUMNS:
            return []
        values = self._values.variables(name)
        # A lone number has the id of its box.
        ids = [variable.id if variable and name.rank else "" for variable in values]
        numbers = {"ink": [number(self._working, v) if v else () for v in values]}
        if self.has_gradients and name == self._objective:
            numbers["back"] = [numeral(1)]
        elif self.has_gradients and any(gradients := self._values.variables(name.gradient)):
            numbers["back"] = [number(self._working, v) if v else () for v in gradients]
        grids = []
        for ink, texts in numbers.items():
            cells = [Cell(text, name=entry) for text, entry in zip(texts, ids, strict=True)]
            rows = [cells[start : start + width] for start in range(0, len(cells), width)]
            grids.append(
                NumberGrid([rows[start : start + height] for start in range(0, len(rows), height)], ink)
            )
        return grids

    @cached_property
    def _objective(self) -> Named:
        return next(node.name for node in reversed(self.nodes) if node.definition)
