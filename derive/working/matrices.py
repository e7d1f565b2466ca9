"""Matrix form. An identity is data, so that a test can prove it against the scalar equations."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, product
from typing import NamedTuple

from sympy import Add, Mul

from derive.equations.form import slot
from derive.equations.functions import Expr
from derive.equations.layers import Layer
from derive.equations.network import Sample
from derive.equations.variable import L2, Variable, Vector, slope
from derive.values.rounding import Numeral
from derive.working.calculator import Sum, worked_out
from derive.working.lines import ABOUT, EQUAL, Line, Stage, Working, relation
from derive.working.notation import FUNCTIONS
from derive.working.printers import Numbers, Place, link, tex_numeral
from derive.working.tables import ACROSS

MOST_ROWS, MOST_COLUMNS = 6, 4  # a larger matrix is printed by name and shape alone
TIMES, EACH, SCALE = r"\,", r" \odot ", r"\;"


class Block(NamedTuple):
    name: str
    rows: tuple[Vector, ...]

    @property
    def T(self) -> "Block":
        name = f"({self.name})" if "^" in self.name else self.name
        return Block(name + r"^{\top}", tuple(zip(*self.rows, strict=True)))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.rows[0])


class Term(NamedTuple):
    left: Block
    operation: str = ""
    right: Block | None = None

    def entry(self, i: int, j: int) -> list[Vector]:
        """Entry (i, j) as a sum of products of variables."""
        left = self.left.rows
        if self.right is None:
            return [(left[i][j],)]
        if self.operation == TIMES:
            return [(a, row[j]) for a, row in zip(left[i], self.right.rows, strict=True)]
        return [(left[0][0] if self.operation == SCALE else left[i][j], self.right.rows[i][j])]


class Identity(NamedTuple):
    result: Block
    terms: list[Term]

    def entries(self) -> Iterator[tuple[Variable, list[Vector]]]:
        for i, j in product(*map(range, self.result.shape)):
            yield self.result.rows[i][j], [factors for term in self.terms for factors in term.entry(i, j)]


class Matrices:
    def __init__(self, working: Working) -> None:
        self.working, self.notation = working, working.notation
        self.network = working.derivation.network

    def block(self, rows: Sequence[Vector], name: str = "") -> Block:
        return Block(name or self.notation.symbol(rows[0][0].whole), tuple(rows))

    def column(self, entries: Sequence[Variable], name: str = "") -> Block:
        return self.block([(entry,) for entry in entries], name)

    def forward(self, layer: Layer) -> Identity:
        terms = [Term(self.block(layer.weights), TIMES, self.column(layer.inputs))]
        if layer.bias:
            shared = self.notation.symbol(layer.bias[0]) + r"\boldsymbol{1}" if layer.spec.shared_bias else ""
            terms.append(Term(self.column([layer.bias_of(i)[0] for i in range(len(layer.sums))], shared)))
        return Identity(self.column(layer.sums), terms)

    def delta(self, sample: Sample, layer: Layer) -> Block:
        name = self.notation.symbol(Variable("delta", layer.number, sample=sample.number))
        return self.column([sample.gradient(z) for z in layer.sums], name)

    def jacobian(self, layer: Layer) -> Block:
        return self.block([tuple(slope(a, z) for z in layer.sums) for a in layer.activations])

    def backward(self, sample: Sample, layer: Layer) -> Iterator[Identity]:
        def gradients(rows: Sequence[Vector]) -> Block:
            return self.block([tuple(map(sample.gradient, row)) for row in rows])

        def penalty(block: Block) -> list[Term]:
            counts = not sample.number and block.rows[0][0] in self.network.penalised
            return [Term(self.column([L2]), SCALE, block)] if counts else []

        delta, weights = self.delta(sample, layer), self.block(layer.weights)
        yield Identity(delta, [self._through_activation(layer, gradients(self.column(layer.outputs).rows))])
        yield Identity(
            gradients(weights.rows), [Term(delta, TIMES, self.column(layer.inputs).T), *penalty(weights)]
        )
        if layer.bias and layer.spec.train_bias and not layer.spec.shared_bias:
            bias = self.column(layer.bias)
            yield Identity(gradients(bias.rows), [Term(delta), *penalty(bias)])
        if layer.number > 1:
            ends = [later.outputs for later in sample.layers if later.skipped == layer.inputs]
            skips = [Term(gradients(self.column(end).rows)) for end in ends]
            yield Identity(gradients(self.column(layer.inputs).rows), [Term(weights.T, TIMES, delta), *skips])

    def _through_activation(self, layer: Layer, arriving: Block) -> Term:
        activation = layer.spec.activation
        if activation == "identity":
            return Term(arriving)
        if activation == "softmax":
            jacobian = self.jacobian(layer)
            return Term(jacobian._replace(name=rf"\left({jacobian.name}\right)").T, TIMES, arriving)
        name = f"{FUNCTIONS[activation]}'({self.notation.symbol(layer.sums[0].whole)})"
        return Term(arriving, EACH, self.column(list(map(slope, layer.activations, layer.sums)), name))

    def fits(self, block: Block) -> bool:
        rows, columns = block.shape
        return rows <= MOST_ROWS and columns <= MOST_COLUMNS and self._digits(block) <= ACROSS - 20

    def _digits(self, block: Block) -> int:
        columns = zip(*block.rows, strict=True)
        return sum(2 + max(len(self.working.numeral(v).text) for v in column) for column in columns)

    def stated(self, block: Block) -> str:
        """A matrix's name and its numbers."""
        return "{} {} {}".format(block.name, *self._numbers(block, self.working.numeral))

    def _numbers(self, block: Block, spell: Callable[[Variable], Numeral]) -> Stage:
        numerals = {variable: spell(variable) for variable in chain(*block.rows)}
        exact = all(relation(self.working.derivation[v], n.value) == EQUAL for v, n in numerals.items())
        texts = {variable: numeral.text for variable, numeral in numerals.items()}
        return Stage(
            EQUAL if exact else ABOUT, _bracketed(block, texts), linked=_bracketed(block, texts, True)
        )

    def line(self, identity: Identity) -> Line:
        result, terms = identity
        blocks = [block for term in terms for block in (term.left, term.right) if block]
        formula = Stage(EQUAL, _joined(terms, {block: block.name for block in blocks}))
        shapes = {block: "({}{{\\times}}{})".format(*block.shape) for block in (result, *blocks)}
        first = terms[0]
        shape = _joined([first], shapes) + r" \to " if first.operation == TIMES else ""
        if not all(map(self.fits, (result, *blocks))):
            return Line(result.name, [], [], formula, shape + shapes[result])
        narrow = all(sum(self._digits(b) + 4 for b in (t.left, t.right) if b) <= ACROSS - 20 for t in terms)
        arithmetic, last = self._arithmetic(identity, blocks) if len(blocks) > 1 and narrow else ([], None)
        numbers = self._numbers(result, self.working.shown)
        numbers = numbers._replace(relation=last or numbers.relation)
        return Line(result.name, [formula], arithmetic, numbers, shape + shapes[result])

    def _arithmetic(self, identity: Identity, blocks: list[Block]) -> tuple[list[Stage], str | None]:
        """The numbers put in, and their relation to the result. Every entry keeps the calculator rule."""
        working = self.working
        variables = list(dict.fromkeys(v for block in blocks for row in block.rows for v in row))
        operands = [working.operand(variable) for variable in variables]
        sums = [
            Sum(_sum_of(products), [variables.index(v) for v in chain(*products)], working.shown(result))
            for result, products in identity.entries()
        ]
        numerals = working.calculator.fit(operands, sums)
        if numerals is None:
            return [], None
        texts = {variable: numeral.text for variable, numeral in zip(variables, numerals, strict=True)}
        printed = {
            block: Numbers([]).numeral(texts[L2], Place.FACTOR)
            if block.rows == ((L2,),)
            else _bracketed(block, texts)
            for block in blocks
        }
        linked = printed | {
            block: _bracketed(block, texts, True) for block in blocks if block.rows != ((L2,),)
        }
        whole = {relation(o.value, n.value) for o, n in zip(operands, numerals, strict=True)}
        ends = {
            relation(worked_out(s.expr, [numerals[i].value for i in s.picks]), s.result.value) for s in sums
        }
        first, last = (EQUAL if signs == {EQUAL} else ABOUT for signs in (whole, ends))
        return [Stage(first, _joined(identity.terms, printed), linked=_joined(identity.terms, linked))], last


def _sum_of(products: list[Vector]) -> Expr:
    slots = map(slot, range(sum(map(len, products))))
    return Add(
        *(Mul(*[next(slots) for _ in factors], evaluate=False) for factors in products), evaluate=False
    )


def _joined(terms: list[Term], printed: dict[Block, str]) -> str:
    return " + ".join(printed[t.left] + (t.operation + printed[t.right] if t.right else "") for t in terms)


def _bracketed(block: Block, texts: dict[Variable, str], linked: bool = False) -> str:
    def entry(variable: Variable) -> str:
        tex = tex_numeral(texts[variable])
        return link(variable.id, tex) if linked else tex

    if block.shape == (1, 1):
        return f"[{entry(block.rows[0][0])}]"
    rows = (" & ".join(map(entry, row)) for row in block.rows)
    return r"\begin{bmatrix}" + r" \\ ".join(rows) + r"\end{bmatrix}"
