"""What `derive explain` says of a whole array, without the words. Each array goes by its id."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from derive.arrays.expression import Array, Named
from derive.calculus.gradients import Gradient
from derive.config.model import Style
from derive.equations.expansion import whole_of
from derive.equations.network import Sample
from derive.equations.variable import Variable
from derive.explain.plain import PlainLine
from derive.maths import tree
from derive.maths.tree import ABOUT, EQUAL, Row
from derive.notation.arrays import ArraySymbols
from derive.notation.pieces import At, Binding, Piece
from derive.notation.symbols import Notation
from derive.values.wholes import place_of
from derive.working.lines import Working, relation
from derive.working.matrices import Block
from derive.working.whole import Whole

MOST = 12  # formulas, channels, and a matrix's rows and columns
_AS_TYPED = str.maketrans({"−": "-", "⊤": "T", "′": "'"})


def in_text(row: Row) -> str:
    return " ".join(tree.plain(row).translate(_AS_TYPED).split())


def _by_id(variable: Variable, indices: str = "") -> Row:
    """The indices stand before the sample and the step. A gradient's id is bracketed, as in a product."""
    stem = variable._replace(sample=0, step=0).id
    name = tree.word(stem + (f"[{indices}]" if indices else "") + variable.id.removeprefix(stem))
    return tree.bracketed(name) if variable.of else name


class Ids(ArraySymbols):
    """Prints formulas with ids in the places of symbols."""

    def __init__(self, working: Working, sample: Sample) -> None:
        counting_from_one = replace(working.config, notation=Style())  # as ids do, whatever the notation
        super().__init__(Notation(counting_from_one, working.derivation.network.arrays), sample)

    def _named(self, name: Named, at: At, inline: bool = False) -> Piece:
        whole = whole_of(name.subject, self._sample.number)
        indices = [str(index or ":") for index in (*name.at, *at)] if any((*name.at, *at)) else []
        row = _by_id(self._sample.gradient(whole) if name.is_gradient else whole, ",".join(indices))
        return Piece(row, Binding.WHOLE, None in at)

    def line(self, name: Named, formula: Array) -> PlainLine:
        left, right = self.equation(name, formula)
        return PlainLine(_bare(left), [f"= {_bare(right)}"])


def _bare(row: Row) -> str:
    match row:
        case (tree.Brackets("(", inside),):
            return in_text(inside)
    return in_text(row)


def formulas_of(whole: Whole) -> list[PlainLine]:
    if whole.sample:
        ids = Ids(whole.working, whole.sample)
        return [ids.line(name, formula) for name, formula in whole.formulas]
    formula = whole.entrywise_formula(_by_id)
    return [PlainLine(whole.id, [f"= {_bare(formula)}"])] if formula else []


class Use(NamedTuple):
    """A formula that an array stands in, and what that adds to its gradient."""

    formula: PlainLine
    term: PlainLine


class Shorter(NamedTuple):
    line: PlainLine
    sums_to_one: list[str]  # its condition


class ArrayExplanation:
    def __init__(self, whole: Whole) -> None:
        self._whole, self._working = whole, whole.working
        self.asked, self.lengths = whole.variable, whole.lengths
        self.other_names = [name.id for name in whole.names if name != whole.variable]
        self.operands = [operand.id for operand in whole.operands]
        self.entry = whole.entries[0].id if whole.entries else ""

    @property
    def lines(self) -> list[PlainLine]:
        """Formula, numbers put in and result: in one line, unless it is worked by rows or has channels."""
        whole, formulas = self._whole, formulas_of(self._whole)
        results = [self._result(block) for block in whole.blocks[:MOST]]
        if len(formulas) == len(results) == 1 and formulas[0].name == whole.id:
            stages, result = formulas[0].stages, results[0].stages[0]
            if whole.lines and (line := whole.lines[0]).arithmetic:
                stages += [f"{stage.relation.text} {in_text(stage.maths)}" for stage in line.arithmetic]
                result = line.result.relation.text + result[1:]
            return [PlainLine(whole.id, [*stages, result])]
        return [*formulas[:MOST], *results]

    @property
    def is_abridged(self) -> bool:
        whole = self._whole
        sides = whole.blocks[0].shape if whole.blocks else ()
        return max([len(whole.formulas), len(whole.blocks), *sides]) > MOST

    def _result(self, block: Block) -> PlainLine:
        working, first = self._working, block.entries[0]
        spell = working.shown if first in working.derivation.equations else working.numeral
        numerals = {entry: spell(entry) for entry in block.entries}
        exact = all(relation(working.derivation[v], n.value) == EQUAL for v, n in numerals.items())
        table = [[numerals[v].text if v else in_text(block.blank) for v in row] for row in block.rows]
        channel = [*map(str, place_of(first)[:-2])]
        name = _bare(_by_id(self.asked, ",".join([*channel, ":", ":"]) if channel else ""))
        return PlainLine(name, [f"{(EQUAL if exact else ABOUT).text} {_grid(table)}"])

    @property
    def _gradients(self) -> list[Gradient]:
        name = self._whole.name
        return self._working.arrays.gradients_by(name.subject) if name else []

    @cached_property
    def _ids(self) -> Ids:
        assert self._whole.sample
        return Ids(self._working, self._whole.sample)

    @property
    def uses(self) -> list[Use]:
        return [
            Use(self._ids.line(user.name, user.formula), self._ids.line(gradient.name, term))
            for gradient in self._gradients
            for user, term, _ in gradient.paths
        ]

    @property
    def shorter(self) -> list[Shorter]:
        """The gradient as courses teach it, and in one piece."""
        name, forms = self._whole.name, self._working.arrays.short_forms
        if not name or [one.subject for one in self._gradients] != [name.subject]:
            return []
        found: dict[Array, Sequence[Named]] = {}
        if form := forms.of(name.subject):
            found[form.formula] = [form.sums_to_one] if form.sums_to_one else []
        if piece := forms.in_one_piece(name.subject):
            found[piece.formula] = list(piece.sums_to_one)
        found.pop(self._gradients[0].formula, None)
        return [
            Shorter(self._ids.line(name.gradient, formula), [_bare(self._ids.name(one)) for one in condition])
            for formula, condition in found.items()
        ]


def _grid(table: list[list[str]]) -> str:
    """A row to a line, with its columns aligned."""
    rows = [row[:MOST] + ["…"] * (len(row) > MOST) for row in table[:MOST]]
    rows += [["…"] * len(rows[0])] * (len(table) > MOST)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n  ".join(f"[{'  '.join(map(str.rjust, row, widths))}]" for row in rows)
