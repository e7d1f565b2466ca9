"""Slips that take a matrix or a kernel the wrong way round."""

from collections.abc import Callable, Mapping
from functools import cached_property

from derive.equations.equation import Equation
from derive.equations.variable import LR, Variable
from derive.homework.edits import Change, Changes, swapped
from derive.values.derivation import Derivation

Moves = dict[Variable, Variable]  # for each weight, the one that is taken for it


class MatrixSlips:
    def __init__(self, derivation: Derivation, is_loss: Callable[[Variable], bool]) -> None:
        self._equations, self._is_loss = derivation.equations, is_loss
        self._weights = {v: v.whole for v in derivation.givens if v.layer and len(v.indices) > 1}
        self._shapes = {whole: v.indices for v, whole in self._weights.items()}  # The last entry stays.
        self._steps = {variable.step for variable in self._equations}

    def no_transpose(self, equation: Equation) -> Changes:
        if equation.via:
            yield from self._misread(equation, self._mirrored, "")

    def transposed_gradient(self, equation: Equation) -> Changes:
        yield from self._misplaced(equation, self._poured, "")

    def transposed_weights(self, equation: Equation) -> Changes:
        yield from self._throughout(equation, self._mirrored)

    def flipped_kernel(self, equation: Equation) -> Changes:
        yield from self._throughout(equation, self._flipped)
        yield from self._misplaced(equation, self._flipped, "gradient")
        if equation.via:
            yield from self._misread(equation, self._flipped, "backward")

    def _throughout(self, equation: Equation, moves: Moves) -> Changes:
        """Whoever misreads weights going forward may do so going back, and in their gradient."""
        if equation.via:
            yield from self._misread(equation, moves, "both", "throughout")
            yield from self._misplaced(equation, moves, "throughout")
        elif not equation.variable.of and LR not in equation.operands:
            yield from self._misread(equation, moves, "forward", "both", "throughout")

    def _misread(self, equation: Equation, moves: Moves, *ways: str) -> Changes:
        variable = equation.variable
        own = variable.of[1].after(variable.step) if variable.of else None  # as in the penalty's λw
        if not self._is_loss(variable) and any(v in moves and v != own for v in equation.operands):
            rule = swapped(equation, moves)
            yield from (Change(rule, way) for way in ways)

    def _misplaced(self, equation: Equation, moves: Moves, way: str) -> Changes:
        """A weight's gradient is worked out as another's should be, apart from the penalty's part."""
        variable = equation.variable
        if variable.role != "gradient" or variable.of[1] not in moves:
            return
        objective, weight = variable.of
        other = self._equations.get(variable._replace(of=(objective, moves[weight])))
        if other and not all(map(self._is_loss, equation.via)):
            own = weight.after(variable.step)
            yield Change(swapped(other, {moves[own]: own}), way)

    @cached_property
    def _kernels(self) -> set[Variable]:
        """A matrix product reads one row of the weights for each result, and a convolution several."""
        kernels = set()
        for variable, _, operands, *_ in self._equations.values():
            if variable.indices and not variable.of and not variable.step:
                rows: dict[Variable, int] = {}
                for v in filter(self._weights.__contains__, operands):
                    if rows.setdefault(self._weights[v], v.indices[-2]) != v.indices[-2]:
                        kernels.add(self._weights[v])
        return kernels

    @cached_property
    def _poured(self) -> Moves:
        """The transpose, poured row by row into the matrix's own shape."""
        places = {}
        for weight, whole in self._weights.items():
            shape = self._shapes[whole]
            if len(shape) == 2 and min(shape) > 1 and whole not in self._kernels:
                row, column = weight.indices
                column, row = divmod((row - 1) * shape[1] + column - 1, shape[0])
                places[weight] = (row + 1, column + 1)
        return self._moves(places)

    @cached_property
    def _mirrored(self) -> Moves:
        squares = {whole for whole, shape in self._shapes.items() if shape[0] == shape[1]}
        return {v: other for v, other in self._poured.items() if v._replace(indices=(), step=0) in squares}

    @cached_property
    def _flipped(self) -> Moves:
        places = {}
        for weight, whole in self._weights.items():
            if whole in self._kernels:
                (*_, height, width), (*channels, row, column) = self._shapes[whole], weight.indices
                places[weight] = (*channels, height + 1 - row, width + 1 - column)
        return self._moves(places)

    def _moves(self, places: Mapping[Variable, tuple[int, ...]]) -> Moves:
        return {
            weight.after(step): weight._replace(indices=place, step=step)
            for weight, place in places.items()
            for step in self._steps
        }
