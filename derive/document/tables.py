"""The handbook's tables. Their heads and captions are the language's."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from derive.document.nodes import Cell, Column, ColumnKind, Table
from derive.document.phrases import Phrases
from derive.document.text import Formula, text_of
from derive.equations.layers import Layer
from derive.equations.network import Sample
from derive.equations.variable import DATA_LOSS, PENALTY, Variable, state
from derive.facts import Facts
from derive.facts.skips import Effect
from derive.maths.tex import tex
from derive.maths.tree import numeral
from derive.working.array_steps import Given
from derive.working.detail import Detail
from derive.working.lines import Working
from derive.working.matrices import Block
from derive.working.matrix_forms import extent

HEADING: ColumnKind = "heading"
TEXT: ColumnKind = "text"
MATHS: ColumnKind = "maths"
NUMBER: ColumnKind = "number"
BAR: ColumnKind = "bar"

# How many samples each of these tables lists:
SAMPLE_COLUMNS, SAMPLES_COMPARED, SAMPLES_AT_THE_END = 6, 4, 12


def table(
    heads: Sequence[str], kinds: Sequence[ColumnKind], rows: Iterable[Sequence[Any]], caption: str = ""
) -> Table:
    """A cell is mathematics, a bar's length or marked-up words, as its column's kind says. None is empty."""
    heads = heads or [""] * len(kinds)
    columns = [Column(kind, text_of(head)) for kind, head in zip(kinds, heads, strict=True)]
    cells = [[_cell(value, kind) for value, kind in zip(row, kinds, strict=True)] for row in rows]
    return Table(columns, cells, text_of(caption))


def _cell(value: Any, kind: ColumnKind) -> Cell:
    if value is None:
        return ()
    if kind == BAR:
        return float(value)
    if kind in (MATHS, NUMBER):
        if isinstance(value, str):  # a number as someone typed it
            return (value,)
        return Formula(numeral(value) if isinstance(value, int) else value)
    return text_of(value)


def named(build: Callable[..., Table]) -> Callable[..., Table]:
    """The table takes its method's name, by which a lecture knows it."""
    return lambda *arguments: replace(build(*arguments), name=build.__name__)


class Tables:
    def __init__(self, working: Working, facts: Facts, detail: Detail, say: Any) -> None:
        self._facts, self._detail, self._say = facts, detail, say
        self._derivation, self._notation = working.derivation, working.notation
        self._network, self._config = working.derivation.network, working.config
        self._print = Phrases(working)

    def _listed_parameters(self) -> list[Variable]:
        return [
            parameter for layer in self._network.layers for parameter in self._detail.listed(layer.trained)
        ]

    def glance(self) -> Table:
        return table((), [HEADING, TEXT], self._say.glance)

    def entries(self, block: Block) -> Table:
        """A matrix that is too large for brackets. A long vector lies along one row."""
        whole = tuple(zip(*block.rows, strict=True)) if block.shape[1] == 1 else block.rows
        corner, unit = self._detail.corner(whole), self._notation.unit
        rows = [
            [
                unit(place) if len(whole) > 1 else block.name,
                *(entry and self._print.num(entry) for entry in row),
            ]
            for place, row in enumerate(corner, 1)
        ]
        heads = [f"**{unit(place)}**" for place in range(1, len(corner[0]) + 1)]
        caption = self._say.entries_table(block, corner[-1] != whole[-1])
        return table(["", *heads], [MATHS, *[NUMBER] * len(heads)], rows, caption)

    @named
    def variables(self) -> Table:
        graph, say = self._network.layers[0], self._say
        rows = [
            [
                self._print.sym(variable),
                self._print.num(variable),
                say.variable_role(variable in graph.trained),
            ]
            for variable in (*graph.trained, *graph.inputs)
        ]
        return table(say.variables_heads, [MATHS, NUMBER, TEXT], rows, say.variables_table())

    @named
    def arrays(self, givens: Sequence[Given]) -> Table:
        say = self._say
        rows = [[one.name, extent(one.array.shape), say.variable_role(one.is_trained)] for one in givens]
        return table(say.arrays_heads, [MATHS, MATHS, TEXT], rows, say.arrays_table())

    @named
    def batch(self) -> Table:
        say, samples = self._say, self._network.samples
        rows = [self._sample_row(sample, sample.inputs) for sample in self._detail.listed(samples)]
        heads = [say.sample_word(), say.input_word(), say.target_word()][: len(rows[0])]
        kinds = [NUMBER, MATHS, MATHS][: len(heads)]
        return table(heads, kinds, rows, say.batch_table() + say.shortened(rows, samples))

    def batch_losses(self) -> Table:
        say, samples = self._say, self._network.samples
        rows = [
            [*self._sample_row(sample, sample.outputs), self._print.shown(sample.loss)]
            for sample in self._detail.listed(samples)
        ]
        lists = [say.prediction_word(), say.target_word()][: len(rows[0]) - 2]
        heads, kinds = [say.sample_word(), *lists, say.loss_word()], [NUMBER, *[MATHS] * len(lists), NUMBER]
        return table(heads, kinds, rows, say.batch_loss_table() + say.shortened(rows, samples))

    def _sample_row(self, sample: Sample, entries: Sequence[Variable]) -> list[Any]:
        lists = [self._print.vector(part) for part in (entries, sample.targets) if part]
        return [self._notation.unit(sample.number), *lists]

    def forward(self) -> Table:
        shown, has_skips, rows = self._print.shown, bool(self._facts.skips.ends), []
        for layer in self._network.layers:
            for unit, z in enumerate(self._detail.listed(layer.sums)):
                activation = shown(layer.activations[unit]) if self._print.function(layer) else None
                skip = [shown(layer.skipped[unit]) if layer.skipped else None] if has_skips else []
                output, verdict = layer.outputs[unit], self._say.unit_state(layer, unit + 1)
                rows.append([self._print.sym(output), shown(z), activation, *skip, shown(output), verdict])
        sums = [z for layer in self._network.layers for z in layer.sums]
        kinds = [MATHS, *[NUMBER] * (3 + has_skips), TEXT]
        return table(self._say.forward_heads, kinds, rows, self._say.forward_table(rows, sums))

    def sample_gradients(self) -> Table:
        say, samples = self._say, self._network.samples[:SAMPLE_COLUMNS]
        rows = [
            [
                self._print.sym(parameter),
                *(self._print.shown(sample.gradient(parameter)) for sample in samples),
            ]
            for layer in self._network.layers
            if layer.trained
            for parameter in self._detail.parameters(layer)
        ]
        heads = [say.parameter_word(), *map(say.sample_name, samples)]
        return table(heads, [MATHS, *[NUMBER] * len(samples)], rows, say.sample_gradients_table(samples))

    @named
    def moments(self, sample: Sample, layer: Layer) -> Table:
        """Each time step's share of the gradient of one weight from each matrix."""
        weights = {p.role: p for p in reversed(self._detail.parameters(layer)) if not p.is_bias}
        rows = []
        for weight in sorted(weights.values(), key=layer.trained.index):
            for place, moment in enumerate(self._detail.listed(self._facts.kinds.moments(sample, weight))):
                time = self._notation.unit(moment.delta.of[1].indices[0])
                factors = [self._print.shown(moment.delta), self._print.num(moment.source)]
                name = None if place else self._print.sym(weight)
                rows.append([name, time, *factors, self._print.figure(moment.share), moment.bar])
        return table(self._say.moments_heads, [MATHS, *[NUMBER] * 4, BAR], rows, self._say.moments_table())

    @named
    def gradients(self, layer: Layer) -> Table:
        say, facts, shown, rows = self._say, self._facts.gradients, self._print.shown, []
        for parameter in self._detail.listed(layer.trained):
            row: list[Any] = [self._print.sym(parameter), self._print.num(parameter)]
            if self._config.l2:
                data, penalty = facts.data_part(parameter), facts.penalty_part(parameter)
                row += [shown(data) if data else 0, penalty and shown(penalty)]
            remark = say.gradient_remark(facts.remark(parameter))
            rows.append([*row, shown(self._network.gradient(parameter)), facts.bar(parameter), remark])
        kinds = [MATHS, *[NUMBER] * (4 if self._config.l2 else 2), BAR, TEXT]
        return table(
            say.summary_heads, kinds, rows, say.summary_table(layer) + say.shortened(rows, layer.trained)
        )

    @named
    def trend(self) -> Table:
        facts, rows = self._facts.gradients, []
        for weight in facts.by_layer:
            size = self._print.size(self._network.gradient(weight))
            rows.append(
                [self._notation.layer(weight.layer), self._print.sym(weight), size, facts.bar(weight)]
            )
        return table(self._say.trend_heads, [NUMBER, MATHS, NUMBER, BAR], rows, self._say.trend_table())

    @named
    def shares(self) -> Table:
        """Where paths meet."""
        skips, sample, rows = self._facts.skips, self._network.samples[0], []
        outputs = (output for layer in skips.sources for output in self._detail.of(layer, layer.outputs))
        for signal in map(sample.gradient, outputs):
            portions = skips.portions(signal)
            for place, share in enumerate(skips.shares(signal)):
                total = [None, None] if place else [self._print.sym(signal), self._print.shown(signal)]
                part = self._print.percent(portions[place]) if portions else None
                route = self._say.route(share, *self._notation.route(share))
                rows.append([*total, route, self._print.shown(share), part])
        kinds = [MATHS, NUMBER, TEXT, NUMBER, NUMBER]
        return table(self._say.shares_heads, kinds, rows, self._say.shares_table(rows))

    def update(self, step: int) -> Table:
        say, network, rows = self._say, self._network, []
        for parameter in self._listed_parameters():
            *memory, new = network.updated[parameter]
            worked = (network.gradient(parameter), *memory, state("change", parameter), new)
            old = self._print.num(parameter.after(step))
            rows.append(
                [self._print.sym(parameter), old, *(self._print.shown(v.after(step)) for v in worked)]
            )
        states = [
            f"${tex(self._print.sym(v.after(step)))}$" for v in network.updated[network.parameters[0]][:-1]
        ]
        heads = [say.parameter_word(), say.old_word(), say.gradient_word(), *states]
        heads += [say.change_word(), say.new_word()]
        caption = say.update_table(step) + say.shortened(rows, network.parameters)
        return table(heads, [MATHS, *[NUMBER] * (len(heads) - 1)], rows, caption)

    @named
    def before_and_after(self) -> Table:
        say, network = self._say, self._network
        compared = [("", node) for node in network.layers[0].sums[:-1]] if self._config.formulas else []
        samples = network.samples[:SAMPLES_COMPARED]
        for sample in () if self._config.formulas else samples:
            for output in self._detail.of(sample.layers[-1], sample.outputs):
                compared.append((say.prediction_word(), output))
                if sample.errors:
                    compared.append((say.error_word(), output._replace(role="error")))
        if self._config.l2:
            compared += [(say.loss_word(), DATA_LOSS), (say.penalty_word(), PENALTY)]
        compared.append((say.objective_word(), network.objective))
        shown = self._print.shown
        rows = [[word, self._print.sym(v), shown(v), shown(v.after())] for word, v in compared]
        return table(say.compare_heads, [TEXT, MATHS, NUMBER, NUMBER], rows, say.compare_table(samples))

    @named
    def differences(self) -> Table:
        say, rows = self._say, []
        for place, comparison in enumerate(self._derivation.check.comparisons, 1):
            name = self._print.sym(comparison.parameter) if comparison.parameter else place
            slopes = map(self._print.digits, (comparison.derived, comparison.measured))
            rows.append([name, *slopes, say.verdict(comparison.sides)])
        return table(say.differences_heads, [MATHS, NUMBER, NUMBER, TEXT], rows, say.differences_table())

    @named
    def rerun(self, layer: Layer, effects: Sequence[Effect]) -> Table:
        rows = []
        for effect in effects:
            both = [self._print.shown(effect.gradient), self._print.figure(effect.without)]
            ratio = None if effect.factor is None else self._print.about(effect.factor)
            rows.append([self._print.sym(effect.gradient), *both, ratio])
        return table(
            self._say.rerun_heads, [MATHS, NUMBER, NUMBER, NUMBER], rows, self._say.rerun_table(layer)
        )

    def training(self) -> Table:
        say, objective = self._say, self._network.objective
        rows = [[step, self._print.shown(objective.after(step))] for step in self._facts.outcome.milestones]
        return table([say.steps_word(), say.objective_word()], [NUMBER, NUMBER], rows, say.training_table())

    @named
    def predictions(self) -> Table:
        """At the start of a long run, and at its end."""
        say, samples, rows = self._say, self._network.samples, []
        for sample in samples[:SAMPLES_AT_THE_END]:
            at_end = [output.after(self._derivation.training.steps) for output in sample.outputs]
            lists = [self._print.vector(part) for part in (sample.outputs, at_end, sample.targets) if part]
            rows.append([self._print.sym(sample.outputs[0].whole), *lists])
        heads = say.final_heads[: len(rows[0])]
        return table(heads, [MATHS] * len(heads), rows, say.final_table() + say.shortened(rows, samples))

    @named
    def review(self) -> Table:
        return table(self._say.review_heads, [HEADING, TEXT, TEXT], self._say.review)

    def unrounded(self) -> Table:
        say, network, unrounded = self._say, self._network, self._print.unrounded
        rows = [
            [self._print.sym(parameter), unrounded(network.gradient(parameter)), unrounded(parameter.after())]
            for parameter in self._listed_parameters()
        ]
        heads = [say.parameter_word(), say.gradient_word(), say.new_word()]
        return table(heads, [MATHS] * 3, rows, say.appendix_table() + say.shortened(rows, network.parameters))
