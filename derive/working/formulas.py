"""The formulas that the book states without numbers, printed from the same lines that it works."""

from dataclasses import replace
from typing import NamedTuple, cast

from sympy import Add, Mul, collect

from derive.arrays.expression import Array, Definition, Function, Named, named, names_in
from derive.arrays.grids import Convolved, Pooled
from derive.arrays.products import weighted
from derive.arrays.reductions import Reduced, reduced, softmax
from derive.calculus.objective import loss_of, penalised_loss, penalty_of, targets_of
from derive.config.kinds.stages import Stages
from derive.equations.expansion import Terms, outlines
from derive.equations.form import slot
from derive.equations.layers import Layer
from derive.equations.losses import penalty_form
from derive.equations.network import Sample
from derive.equations.optimizers import DESCEND
from derive.maths import tree
from derive.maths.tree import EQUAL, Row, joined, mark, numeral, scripted
from derive.notation.arrays import ArraySymbols
from derive.notation.printers import Symbols
from derive.notation.symbols import partial
from derive.working.lines import Working

MOST_LAYERS = 6  # in the flow from the input to the loss


class CardFormulas(NamedTuple):
    main: list[Row]
    leading_up: list[Row]


class Formulas:
    def __init__(self, working: Working) -> None:
        self._derivation, self._network = working.derivation, working.derivation.network
        self._notation, self._letters = working.notation, working.notation.letters
        self._symbols = ArraySymbols(working.notation, replace(self._network.samples[0], number=0))

    def equation(self, name: Named, formula: Array, by_entries: bool = False) -> Row:
        return joined(EQUAL, self._symbols.equation(name, formula, by_entries=by_entries))

    def layer(self, layer: Layer) -> list[Row]:
        """Its inner stages, then its sums, activation and skip in one."""
        return [self.equation(name, formula) for name, formula, *_ in self._gathered(layer)]

    def _gathered(self, layer: Layer) -> list[Definition]:
        stages = self._network.stages[layer.number - 1]
        if stages.any_step:
            handed_on = [one for one in stages.definitions if not one.name.at]
            return [*_any_step(stages), *handed_on]
        last = [
            one for one in stages.definitions if one.name in (stages.sums, stages.activations, stages.outputs)
        ]
        inner = [
            one for one in stages.definitions if one not in last and (one.typed or names_in(one.formula))
        ]
        return [*inner, _in_one(last)]

    def kind(self, layer: Layer) -> CardFormulas:
        """For a concept card: of any layer of this kind, up to its sums."""
        stages = self._network.stages[layer.number - 1]
        if stages.any_step:
            lines, result = _any_step(stages), {stages.activations: "h"}
        else:
            later = {stages.activations, stages.outputs} - {stages.sums}
            lines = [one for one in stages.definitions if names_in(one.formula) and one.name not in later]
            result = {stages.sums: "z"}
        roles = {stages.x: "x", **result}
        swaps: dict[Array, Array] = {
            one: replace(one, role=roles.get(one.whole, one.role), layer=0)
            for line in lines
            for one in (line.name, *names_in(line.formula))
        }
        # Windows and means are clearest entry by entry.
        by_entries = any(
            isinstance(part, Convolved | Pooled | Reduced) for line in lines for part in line.formula.walk()
        )
        if not (by_entries or stages.any_step):
            from_input = [line for line in lines[:-1] if stages.x in names_in(line.formula)]
            lines = [*from_input, _in_one([line for line in lines if line not in from_input])]
        rows = [
            self.equation(cast(Named, swaps[one.name]), one.formula.swapped(swaps), by_entries)
            for one in lines
        ]
        # A card's head has room for two. They are the last, but for any that still work on the input.
        reads_input = len(lines) > 1 and stages.x in (name.whole for name in names_in(lines[-2].formula))
        first = -1 if reads_input else -2
        return CardFormulas(rows[first:], rows[:first])

    def flow(self) -> Row:
        stages = self._network.stages
        names = [self._symbols.name(name) for name in (stages[0].x, *(one.outputs for one in stages))]
        if len(stages) > MOST_LAYERS:
            names = [*names[:3], (tree.DOTS,), *names[-2:]]
        return joined(tree.TO, [*names, self._letters["L"]])

    def weighted_sum(self, has_bias: bool) -> Row:
        """One unit's, over any number of inputs."""
        sums = weighted(named("W", (1, 2)), named("x", (2,)))
        (unit,) = outlines(Definition(named("z", (1,)), sums), Terms())
        places = [numeral(self._notation.unit(index)) for index in (1, 2)]
        operands = [scripted(self._letters[role], below=place) for place in places for role in ("W", "x")]
        terms = [Symbols(operands).print(unit.form.expr), (tree.DOTS,), *[self._letters["b"]] * has_bias]
        return (*self._letters["z"], EQUAL, *joined(tree.PLUS, terms))

    def softmax(self) -> Row:
        sums = named("z", (2,))
        call = self._symbols.equation(sums, softmax(sums))[1]
        _, entry = self._symbols.equation(sums, softmax(sums), by_entries=True)
        return (*scripted(call, below=self._notation.indices(["i"])), EQUAL, *entry)

    def loss(self) -> Row:
        formula = loss_of(
            self._derivation.config.loss, self._network.stages[-1].outputs, targets_of(self._network)
        )
        return self.equation(named(self._network.samples[0].loss.role, ()), formula)

    def reduction(self) -> Row:
        losses = named("loss", (len(self._network.samples),))
        formula = reduced(self._derivation.config.reduction, losses, (0,))
        return self.equation(named(self._network.data_loss.role, ()), formula)

    def penalty(self) -> list[Row]:
        objective, penalty = penalised_loss(), named("penalty", ())
        return [
            self.equation(objective.name, objective.formula),
            self.equation(penalty, penalty_of(self._network)),
        ]

    def _by(self, top: str, bottom: str) -> Row:
        return partial(self._letters[top], self._letters[bottom])

    def gradient_meaning(self) -> Row:
        loss, weight = ((mark("Δ"), *self._letters[role]) for role in ("L", "W"))
        return (*loss, tree.ABOUT, *self._by("L", "W"), tree.DOT, *weight)

    def chain_rule(self) -> Row:
        return (*self._by("L", "W"), EQUAL, *self._by("L", "z"), tree.DOT, *self._by("z", "W"))

    def descent(self) -> Row:
        return self.update(self._letters["W"], self._by("L", "W"))

    def update(self, parameter: Row, gradient: Row) -> Row:
        return (
            *_next(parameter),
            EQUAL,
            *Symbols([parameter, self._letters["lr"], gradient]).print(DESCEND.expr),
        )

    def decay(self) -> Row:
        """Descent with the penalty's share put in, and then with the weight's terms gathered."""
        weight, _, data, strength = map(slot, range(4))
        share = penalty_form(1).expr.doit().diff(slot(1)).xreplace({slot(0): strength, slot(1): weight})
        stepped = DESCEND.expr.doit().xreplace({data: data + share})
        kept = collect(stepped.expand(), weight, evaluate=False)
        gathered = Add(Mul(kept[weight], weight, evaluate=False), kept[Mul()], evaluate=False)
        letters = [self._letters["W"], self._letters["lr"], self._by("data_loss", "W"), self._letters["l2"]]
        gradient = tree.bracketed((*letters[2], tree.PLUS, *Symbols(letters).print(_reversed(share))))
        return (*self.update(letters[0], gradient), EQUAL, *Symbols(letters).print(gathered))

    def shortcut(self, sample: Sample) -> Row:
        sums = sample.layers[-1].sums[0]
        equation = self._derivation.equations[sample.shortcut(sums)]
        operands = [self._notation.symbol(operand.whole) for operand in equation.operands]
        return (
            *self._notation.symbol(sample.gradient(sums).whole),
            EQUAL,
            *Symbols(operands).print(equation.form.expr),
        )


def _any_step(stages: Stages) -> list[Definition]:
    """With each weighted sum written into the activation that it goes through."""
    lines = stages.any_step
    sums = {one.formula.operands[0] for one in lines if isinstance(one.formula, Function)}
    swaps: dict[Array, Array] = {one.name: one.formula for one in lines if one.name in sums}
    return [Definition(one.name, one.formula.swapped(swaps)) for one in lines if one.name not in sums]


def _in_one(definitions: list[Definition]) -> Definition:
    """The last, with the others written into it."""
    swaps: dict[Array, Array] = {}
    for name, formula, *_ in definitions:
        swaps[name] = formula.swapped(swaps)
    return Definition(name, swaps[name])


def _next(symbol: Row) -> Row:
    last = symbol[-1]
    if isinstance(last, tree.Scripts) and last.above:
        return (*symbol[:-1], last._replace(above=(*last.above, mark("+"))))
    return scripted(symbol, (mark("+"),))


def _reversed(product: Mul) -> Mul:
    return Mul(*product.args[::-1], evaluate=False)
