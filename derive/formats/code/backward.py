"""The derived backward pass as lines of NumPy.

Most gradients are one line, the sum of their paths. An array that a loop reads, or that is read row by row,
starts at zero instead, and each use adds to it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from derive.arrays.expression import (
    Array,
    Definition,
    Function,
    Named,
    Slope,
    added,
    constant,
    named,
    names_in,
)
from derive.calculus.algebra import ONE, filled
from derive.calculus.gradients import paths_through
from derive.calculus.rules import spelt_slope
from derive.formats.code.forward import Block, Loop, assignment
from derive.formats.code.lines import INDENT, Line, as_text
from derive.formats.code.names import BEFORE, NOW, id_of
from derive.formats.code.printer import Printer


class Backward:
    def __init__(self, blocks: Sequence[Block], formulas: Mapping[Named, Array], printer: Printer) -> None:
        """`formulas` has each array's gradient, as the handbook derives it."""
        self._blocks, self._formulas, self._printer = blocks, formulas, printer
        loops = [block for block in blocks if isinstance(block, Loop)]
        straight = [block for block in blocks if isinstance(block, Definition)]
        definitions = [*straight, *(one for loop in loops for one in loop.any_step)]
        self._objective = straight[-1]
        # A function's value is known by now: the slope of h = tanh(z) is 1 − h².
        self._known: dict[Array, Array] = {
            one.formula: one.name for one in reversed(definitions) if isinstance(one.formula, Function)
        }
        self._first_reader: dict[Named, Block] = {}
        self._added_up: set[Named] = set()
        for block in blocks:
            is_loop = isinstance(block, Loop)
            own = [one.name for one in block.any_step] if isinstance(block, Loop) else []
            for name in block.reads if isinstance(block, Loop) else names_in(block.formula):
                self._first_reader.setdefault(name.whole, block)
                if name not in own and (name.at or is_loop or name.whole in _stages(loops)):
                    self._added_up.add(name.whole)
        self._wanted = {*formulas, *self._added_up, *_stages(loops)}
        self._started: set[Named] = set()

    def text(self, trained: Sequence[Named]) -> str:
        """Only the lines that lead to a gradient by one of the `trained`."""
        # What nothing reads has a gradient of zero.
        unread = [one for one in self._formulas if one not in self._first_reader]
        lines = [self._assigned(one.gradient, filled(constant(0), one)) for one in unread]
        for block in reversed(self._blocks):
            lines += self._loop(block) if isinstance(block, Loop) else self._definition(block)
        return as_text(_needed(lines, {self._printer(one.gradient) for one in trained}))

    def _definition(self, definition: Definition) -> Iterator[Line]:
        is_objective = definition is self._objective
        operands = list(dict.fromkeys(name.whole for name in names_in(definition.formula)))
        if added_up := self._added_up.intersection(operands):
            upstream = ONE if is_objective else definition.name.gradient
            for operand, path in paths_through(definition, upstream, added_up):
                yield from self._started_at_zero(operand.whole)
                for_each = any(map(self._printer.is_of_each, (operand, definition.name)))
                yield self._added(operand, path.formula)._replace(for_each=for_each)
        for operand in operands:
            is_complete = self._first_reader[operand] is definition and operand not in self._added_up
            if is_complete and operand in self._formulas:
                yield self._assigned(operand.gradient, self._formulas[operand])

    def _loop(self, loop: Loop) -> Iterator[Line]:
        for name in loop.reads:
            if name.whole in self._added_up:
                yield from self._started_at_zero(name.whole)
        yield from loop.around(f"reversed({loop.steps(self._printer)})", self._any_step(loop), self._printer)

    def _any_step(self, loop: Loop) -> Iterator[Line]:
        paths: dict[Named, list[Array]] = defaultdict(list)
        for definition in reversed(loop.any_step):
            upstream = definition.name.gradient
            if definition.name.whole not in self._added_up:  # No other step reads it, so one row will do.
                upstream = named("step", upstream.shape, name=f"{id_of(definition.name)}_t").gradient
                terms = paths[definition.name] or [filled(constant(0), definition.name)]
                yield self._assigned(upstream, added(terms))
            for operand, path in reversed(list(paths_through(definition, upstream, self._wanted))):
                if operand.whole in self._added_up:
                    yield self._added(operand, path.formula)
                elif operand.at == NOW:
                    paths[operand].append(path.formula)

    def _started_at_zero(self, subject: Named) -> Iterator[Line]:
        if subject not in self._started:
            self._started.add(subject)
            yield self._assigned(subject.gradient, filled(constant(0), subject))

    def _assigned(self, name: Named, formula: Array) -> Line:
        code = self._printer
        is_zero = formula == filled(constant(0), name.subject)
        return assignment(
            name, f"np.zeros_like({code(name.subject)})" if is_zero else code(self._spelt(formula)), code
        )

    def _added(self, subject: Named, formula: Array) -> Line:
        code = self._printer
        text = f"{code(subject.gradient)} += {code(self._spelt(formula))}"
        condition = f"if t > 0:\n{INDENT}" if subject.at == BEFORE else ""
        return Line(condition + text, (code.names(subject.whole.gradient),))

    def _spelt(self, formula: Array) -> Array:
        slopes = (part for part in formula.walk() if isinstance(part, Slope))
        return formula.swapped({slope: spelt_slope(slope) for slope in slopes}).swapped(self._known)


def _stages(loops: Sequence[Loop]) -> set[Named]:
    return {one.name.whole for loop in loops for one in loop.any_step}


def _needed(lines: Sequence[Line], results: set[str]) -> list[Line]:
    reads: dict[str, list[str]] = defaultdict(list)
    for line in lines:
        for name in line.sets:
            reads[name] += re.findall(r"\w+", line.text)
    needed, waiting = set(results), list(results)
    while waiting:
        new = set(reads[waiting.pop()]) - needed
        needed |= new
        waiting += new
    kept = [line for line in lines if needed.issuperset(line.sets)]
    # A loop with nothing left in it goes too.
    pairs = pairwise([*kept, Line("")])
    return [line for line, after in pairs if line.sets or after.text.startswith(INDENT)]
