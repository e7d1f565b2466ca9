"""The forward pass as lines of code: one for each definition, and a loop for each recurrence."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from derive.arrays.expression import Arithmetic, Array, Definition, Function, Named, names_in
from derive.arrays.reductions import Softmax
from derive.calculus.algebra import as_form
from derive.equations.form import slot
from derive.equations.network import Network
from derive.formats.code.libraries import LogSoftmax
from derive.formats.code.lines import Line, as_text
from derive.formats.code.names import BEFORE, NOW
from derive.formats.code.printer import Printer

_TO_A_LINE = 4  # empty lists


class Loop(NamedTuple):
    any_step: Sequence[Definition]
    first_step: Sequence[Definition]

    @property
    def reads(self) -> list[Named]:
        return read_by(self.any_step)

    @property
    def states(self) -> list[Named]:
        """Those that it reads from the step before."""
        return [name for name in self.reads if name.at == BEFORE]

    def initial(self, state: Named) -> Named | None:
        """What the first step reads in a state's place. None if it starts at 0."""
        usual = {name.whole for name in self.reads}
        first = {one.name.whole: one.formula for one in self.first_step}

        def in_its_place(general: Array, particular: Array) -> Iterator[Named]:
            if general == state and isinstance(particular, Named) and particular.whole not in usual:
                yield particular
            elif type(general) is type(particular):
                for pair in zip(general.operands, particular.operands, strict=False):
                    yield from in_its_place(*pair)

        found = (in_its_place(one.formula, first.get(one.name.whole, one.formula)) for one in self.any_step)
        return next((name for names in found for name in names), None)

    def steps(self, printer: Printer) -> str:
        defined = {one.name.whole for one in self.any_step}
        sequence = next(name.whole for name in self.reads if name.at == NOW and name.whole not in defined)
        return f"range(len({printer(sequence)}))"

    def _recall(self, state: Named, printer: Printer) -> Line:
        initial = self.initial(state)
        start = printer(initial) if initial else f"{printer.module}.zeros({int(state.size)})"
        return Line(f"{printer(state)} = {printer(state.whole)}[t - 1] if t else {start}", (printer(state),))

    def around(self, steps: str, body: Iterable[Line], printer: Printer) -> Iterator[Line]:
        for_each = printer.is_of_each(self.any_step[0].name)
        yield Line(f"for t in {steps}:", for_each=for_each)
        for line in (*(self._recall(state, printer) for state in self.states), *body):
            yield line.indented()._replace(for_each=for_each, starts=False)


Block = Definition | Loop


def read_by(definitions: Iterable[Definition]) -> list[Named]:
    return list(dict.fromkeys(name for one in definitions for name in names_in(one.formula)))


def givens(definitions: Sequence[Definition]) -> list[Named]:
    """What they read and do not define."""
    defined = {one.name.whole for one in definitions}
    return list(dict.fromkeys(name.whole for name in read_by(definitions) if name.whole not in defined))


def blocks_of(definitions: Sequence[Definition], network: Network) -> list[Block]:
    """A layer's time steps are rolled up into its formulas for any step."""
    any_step = {one.name.whole: layer.any_step for layer in network.stages for one in layer.any_step}
    blocks: list[Block] = []
    for general, run in groupby(definitions, lambda one: any_step.get(one.name.whole)):
        unrolled = list(run)
        blocks += [Loop(general, [one for one in unrolled if one.name.at == (1,)])] if general else unrolled
    return blocks


def forward_pass(blocks: Sequence[Block], printer: Printer, results: Iterable[Named] = ()) -> str:
    """`results` are read afterwards."""
    read = {*results}
    for block in blocks:
        read.update(block.reads if isinstance(block, Loop) else names_in(block.formula))
    lines: list[Line] = []
    for block in blocks:
        if isinstance(block, Loop):
            lines += _loop(block, printer, read)
        else:
            lines.append(assignment(block.name, printer.value(block.formula), printer))
    return as_text(lines)


def assignment(name: Named, value: str, printer: Printer) -> Line:
    return Line(f"{printer(name)} = {value}", (printer.names(name),), printer.is_of_each(name), starts=True)


def _loop(loop: Loop, printer: Printer, read: set[Named]) -> Iterator[Line]:
    """Rows are gathered in lists, since autograd can't follow an array that is changed in place."""
    stages = [one.name.whole for one in loop.any_step]
    for start in range(0, len(stages), _TO_A_LINE):
        some = stages[start : start + _TO_A_LINE]
        text = f"{', '.join(map(printer, some))} = {', '.join(['[]'] * len(some))}"
        yield Line(text, tuple(map(printer.names, some)), printer.is_of_each(some[0]), starts=True)
    rows = (Line(f"{printer(one.name.whole)}.append({printer(one.formula)})") for one in loop.any_step)
    yield from loop.around(loop.steps(printer), rows, printer)
    for stage in filter(read.__contains__, stages):
        yield assignment(stage, f"{printer.module}.stack({printer(stage)})", printer)._replace(starts=False)


def with_finite_logs(definitions: Sequence[Definition]) -> list[Definition]:
    """ln of a softmax or a sigmoid is worked from the sums, since a float may round either to 0 or 1."""
    formulas = {one.name: one.formula for one in definitions}

    def finite(array: Array) -> Array:
        if isinstance(array, Arithmetic) and array.name == "log" and len(names := names_in(array)) == 1:
            argument, source = array.operands[0], formulas.get(names[0])
            if isinstance(source, Softmax) and argument == names[0]:
                return LogSoftmax(source.operands, source.axes)
            if isinstance(source, Function) and source.name == "sigmoid":
                if argument == names[0]:
                    return Function(source.operands, "logsigmoid")
                if _is_one_minus(argument, names[0]):
                    return Function((-source.operands[0],), "logsigmoid")
        return array.mapped(finite)

    return [one._replace(formula=finite(one.formula)) for one in definitions]


def _is_one_minus(array: Array, name: Named) -> bool:
    form, operands = as_form(array)
    return operands == [name] and bool(form.expr.doit() == 1 - slot(0))
