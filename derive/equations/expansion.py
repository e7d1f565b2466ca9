"""Formulas over arrays become scalar equations, one for each entry."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from sympy import Mul

from derive.arrays.expression import Definition, Entries, Function, Named
from derive.arrays.nested import places
from derive.arrays.parts import Masked
from derive.arrays.reductions import Softmax
from derive.arrays.squares import Inverse
from derive.config.model import GATE_ROLES, PARAMETER_KEYS
from derive.equations.activations import elementwise, softmax_forms
from derive.equations.form import Form, Local
from derive.equations.formulas import Term, renumbered, term_form
from derive.equations.variable import DATA_LOSS, L2, LOSS, PENALTY, Variable, Vector

OF_THE_BATCH = ("batch_mean", "batch_variance")  # the stages that are worked once, from all the samples
_SHARED = {
    *PARAMETER_KEYS,
    *GATE_ROLES,
    *OF_THE_BATCH,
    "variable",
    "first_state",
    "first_cell",
    *(v.role for v in (L2, LOSS, DATA_LOSS, PENALTY)),
}
_ZERO = ("number", Fraction(0))


def is_shared(name: Named) -> bool:
    """By all samples."""
    return name.role in _SHARED


def whole_of(name: Named, sample: int = 0) -> Variable:
    return Variable(
        name.role, name.layer, (), 0 if is_shared(name) else name.sample or sample, name=name.name
    )


def entries_of(name: Named, sample: int = 0) -> Vector:
    """Every entry that it could have, even one that a mask leaves out."""
    role, layer, _, sample, *_ = whole_of(name, sample)
    row = tuple(map(int, name.at))
    return tuple([Variable(role, layer, row + place, sample, name=name.name) for place in places(name.shape)])


class Terms:
    """Makes each entry a term. An operand is a whole number: its place in the list of all entries read."""

    def __init__(self) -> None:
        self.starts: dict[Named, int] = {}
        self.masked: set[int] = set()
        self._count = 0

    def places_of(self, name: Named) -> range:
        if name.whole not in self.starts:
            self.starts[name.whole] = self._count
            self._count += name.whole.size
        start = self.starts[name.whole] + sum((int(row) - 1) * name.size for row in name.at)
        return range(start, start + name.size)

    def read(self, name: Named) -> Entries:
        return [None if place in self.masked else place for place in self.places_of(name)]

    def constant(self, value: Fraction | str) -> Term:
        return "number", value

    def call(self, name: str, arguments: Sequence[Term]) -> Term:
        return (name, *arguments)

    def slope(self, name: str, position: int, arguments: Sequence[Term]) -> Term:
        raise TypeError("a slope is never a term: the reverse pass finds those")


class Outline(NamedTuple):
    """An equation of any sample, with places for its variables."""

    result: int
    form: Form
    operands: Sequence[int]
    peers: Sequence[int] = ()


def outlines(definition: Definition, terms: Terms) -> Iterator[Outline]:
    formula, results = definition.formula, terms.places_of(definition.name)
    if isinstance(formula, Softmax):
        yield from sorted(_softmax(formula, results, terms), key=lambda outline: outline.result)
    elif isinstance(formula, Function) and not definition.typed:
        form = elementwise(formula.name)
        for result, operand in zip(results, formula.operands[0].entries(terms), strict=True):
            yield Outline(result, form, [operand])
    else:
        for result, term in zip(results, formula.entries(terms), strict=True):
            if term is None and isinstance(formula, Masked):
                terms.masked.add(result)
                continue
            shape, operands = renumbered(_ZERO if term is None else term)
            form = term_form(shape, len(operands), definition.typed)
            if isinstance(formula, Inverse):
                matrix = formula.operands[0].entries(terms)
                cells = [divmod(matrix.index(operand), formula.side) for operand in operands]
                inverse = _InverseEntry(form, divmod(result - results[0], formula.side), cells, formula.side)
                yield Outline(result, inverse, operands, results)
            else:
                yield Outline(result, form, operands)


def _softmax(formula: Softmax, results: range, terms: Terms) -> Iterator[Outline]:
    """A masked score is never computed, and so takes no part in its row."""
    scores = formula.operands[0].entries(terms)
    for line in formula.lines:
        terms.masked.update(results[place] for place in line if scores[place] is None)
        present = [place for place in line if scores[place] is not None]
        for place, form in zip(present, softmax_forms(len(present)), strict=True):
            others = [other for other in present if other != place]
            yield Outline(
                results[place], form, [scores[p] for p in (place, *others)], [results[p] for p in others]
            )


_MINUS_PRODUCT = Form.written(2, lambda a, b: Mul(-1, a, b))


class _InverseEntry(Form):
    """With B = A⁻¹, the derivative of Bᵢⱼ by Aₖₗ is −Bᵢₖ Bₗⱼ: far shorter than by its cofactors."""

    def __init__(self, form: Form, entry: tuple[int, int], cells: list[tuple[int, int]], side: int) -> None:
        super().__init__(form.expr, form.size)
        self.typed, self._entry, self._cells, self._side = form.typed, entry, cells, side

    def local(self, position: int) -> Local:
        (i, j), (row, column), first_peer = self._entry, self._cells[position], self.size + 1
        return Local(
            _MINUS_PRODUCT, (first_peer + i * self._side + row, first_peer + column * self._side + j)
        )
