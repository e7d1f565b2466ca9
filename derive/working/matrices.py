"""Matrix form. An identity is data, so that a test can prove it against the scalar equations."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, groupby, product
from typing import NamedTuple

from sympy import Add, Mul

from derive.equations.form import slot
from derive.equations.functions import Expr
from derive.equations.variable import Variable, Vector, rows
from derive.maths import tree
from derive.maths.tree import ABOUT, EACH, EQUAL, Matrix, Row, Token, Value, bracketed, numeral, scripted
from derive.values.rounding import Numeral
from derive.working.calculator import Sum, worked_out
from derive.working.lines import Line, Stage, Working, relation
from derive.working.printers import Numbers, Place

MOST_ROWS, MOST_COLUMNS = 6, 8  # a larger matrix is printed by name and shape alone
ACROSS = 92  # digits that fit across a page
TIMES = tree.THIN
ZERO = numeral(0)

Entries = tuple[Variable | None, ...]  # None stands for a masked entry


class Block(NamedTuple):
    name: Row
    rows: tuple[Entries, ...]
    blank: Row = ZERO  # printed for a masked entry

    @property
    def T(self) -> "Block":
        name = bracketed(self.name) if tree.is_tall(self.name) or tree.is_raised(self.name) else self.name
        return Block(scripted(name, (tree.TRANSPOSE,)), tuple(zip(*self.rows, strict=True)))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.rows[0])

    @property
    def entries(self) -> list[Variable]:
        return [entry for row in self.rows for entry in row if entry]


class Term(NamedTuple):
    left: Block
    operation: Token = EACH
    right: Block | None = None
    scale: Variable | None = None

    @property
    def blocks(self) -> list[Block]:
        return [self.left, self.right] if self.right else [self.left]

    def entry(self, i: int, j: int) -> list[Vector]:
        """Entry (i, j) as a sum of products of variables."""
        products: list[Entries] = (
            [tuple(block.rows[i][j] for block in self.blocks)] if self.operation != TIMES else []
        )
        if self.right and self.operation == TIMES:
            products = [(a, row[j]) for a, row in zip(self.left.rows[i], self.right.rows, strict=True)]
        return [tuple(filter(None, (self.scale, *factors))) for factors in products if all(factors)]


class Identity(NamedTuple):
    """With no terms, it only states the result's numbers."""

    result: Block
    terms: Sequence[Term] = ()

    def entries(self) -> Iterator[tuple[Variable, list[Vector]]]:
        for i, j in product(*map(range, self.result.shape)) if self.terms else ():
            if result := self.result.rows[i][j]:
                yield result, [factors for term in self.terms for factors in term.entry(i, j)]


class Matrices:
    def __init__(self, working: Working) -> None:
        self.working, self.notation = working, working.notation

    def block(self, table: Sequence[Vector], name: Row = (), blank: Row = ZERO) -> Block:
        width = max(map(len, table))
        padded = tuple((*row, *[None] * (width - len(row))) for row in table)
        return Block(name or self.notation.symbol(table[0][0].whole), padded, blank)

    def column(self, entries: Sequence[Variable], name: Row = ()) -> Block:
        return self.block([(entry,) for entry in entries], name)

    def slabs(self, entries: Vector, of: Callable[[Variable], Variable] = lambda entry: entry) -> list[Block]:
        """A vector as a column, a grid as a matrix, channels as a matrix each. `of` may differentiate."""
        if len(entries[0].indices) < 2:
            return [self.column([*map(of, entries)])]
        slabs = []
        for channel, group in groupby(entries, lambda entry: entry.indices[:-2]):
            table = rows(tuple(group))
            name = self.notation.slice(of(table[0][0]), channel)
            masked = (tree.NEGATIVE, tree.INFINITY) if of(table[0][0]).role == "score" else ZERO
            slabs.append(self.block([tuple(map(of, row)) for row in table], name, masked))
        return slabs

    def fits(self, block: Block) -> bool:
        height, width = block.shape
        return height <= MOST_ROWS and width <= MOST_COLUMNS and self._digits(block) <= ACROSS - 24

    def _digits(self, block: Block) -> int:
        columns = zip(*block.rows, strict=True)
        return sum(
            2 + max(len(self.working.numeral(v).text) if v else 2 for v in column) for column in columns
        )

    def stated(self, block: Block) -> Row:
        """A matrix's name and its numbers."""
        return block.name + self._numbers(block, self.working.numeral).written

    def _numbers(self, block: Block, spell: Callable[[Variable], Numeral]) -> Stage:
        numerals = {variable: spell(variable) for variable in block.entries}
        exact = all(relation(self.working.derivation[v], n.value) == EQUAL for v, n in numerals.items())
        texts = {variable: numeral.text for variable, numeral in numerals.items()}
        return Stage(EQUAL if exact else ABOUT, _matrix(block, texts))

    def lines(self, identities: Sequence[Identity]) -> list[Line]:
        """None if every matrix is one number, since they would only repeat the scalar lines."""
        blocks = (b for result, terms in identities for t in (Term(result), *terms) for b in t.blocks)
        if all(block.shape == (1, 1) for block in blocks):
            return []
        return [
            self.line(identity) for identity in identities if identity.terms or self.fits(identity.result)
        ]

    def line(self, identity: Identity) -> Line:
        result, terms = identity
        blocks = [block for term in terms for block in term.blocks]
        shape = _shape(result)
        if terms and terms[0].operation == TIMES:
            shape = (*tree.joined(TIMES, map(_shape, terms[0].blocks)), tree.TO, *shape)
        in_symbols = _joined(terms, lambda block: block.name, self.notation.symbol)
        formulas = [Stage(EQUAL, in_symbols)] if terms else []
        if not self.fits(result):
            return Line(result.name, [], [], formulas[0], shape)
        narrow = all(sum(self._digits(b) + 4 for b in term.blocks) <= ACROSS - 20 for term in terms)
        workable = len(blocks) > 1 and narrow and all(map(self.fits, blocks)) and all(chain(*result.rows))
        arithmetic, last = self._arithmetic(identity) if workable else ([], None)
        numbers = self._numbers(result, self.working.shown)
        return Line(
            result.name, formulas, arithmetic, numbers._replace(relation=last or numbers.relation), shape
        )

    def _arithmetic(self, identity: Identity) -> tuple[list[Stage], Token | None]:
        """The numbers put in, and their relation to the result. Every entry keeps the calculator rule."""
        working, terms = self.working, identity.terms
        used = [v for term in terms for block in term.blocks for v in block.entries]
        variables = list(dict.fromkeys([*used, *(term.scale for term in terms if term.scale)]))
        operands = [working.operand(variable) for variable in variables]
        sums = [
            Sum(_sum_of(products), [variables.index(v) for v in chain(*products)], working.shown(result))
            for result, products in identity.entries()
        ]
        numerals = working.calculator.fit(operands, sums)
        if numerals is None:
            return [], None
        texts = {variable: numeral.text for variable, numeral in zip(variables, numerals, strict=True)}

        def scale(variable: Variable) -> Row:
            return Numbers([]).numeral(texts[variable], Place.FACTOR)

        put_in = _joined(terms, lambda block: _matrix(block, texts), scale)
        whole = {relation(o.value, n.value) for o, n in zip(operands, numerals, strict=True)}
        ends = {
            relation(worked_out(s.expr, [numerals[i].value for i in s.picks]), s.result.value) for s in sums
        }
        first, last = (EQUAL if signs == {EQUAL} else ABOUT for signs in (whole, ends))
        return [Stage(first, put_in)], last


def _sum_of(products: list[Vector]) -> Expr:
    slots = map(slot, range(sum(map(len, products))))
    return Add(
        *(Mul(*[next(slots) for _ in factors], evaluate=False) for factors in products), evaluate=False
    )


def _joined(terms: Sequence[Term], matrix: Callable[[Block], Row], number: Callable[[Variable], Row]) -> Row:
    def written(term: Term) -> Row:
        scale = (*number(term.scale), tree.MEDIUM) if term.scale else ()
        return scale + tree.joined(term.operation, map(matrix, term.blocks))

    return tree.joined(tree.PLUS, map(written, terms))


def _shape(block: Block) -> Row:
    return bracketed(tree.joined(tree.BY, map(numeral, block.shape)))


def _matrix(block: Block, texts: dict[Variable, str]) -> Row:
    cells = [(Value(entry, numeral(texts[entry])),) if entry else block.blank for entry in chain(*block.rows)]
    return bracketed(cells[0], "[]") if len(cells) == 1 else (Matrix(tuple(cells), block.shape[1]),)
