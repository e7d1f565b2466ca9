"""The derived backward pass as lines of NumPy.

Most gradients are one line, the sum of their paths. An array that a loop reads, or that is read row by row,
starts at zero instead, and each use adds to it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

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
from derive.formats.code.forward import INDENT, Block, Loop
from derive.formats.code.names import BEFORE, NOW, id_of
from derive.formats.code.printer import Printer


class Line(NamedTuple):
    text: str
    sets: str = ""  # nothing, in a loop's first line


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

    def lines(self, trained: Sequence[Named]) -> list[str]:
        """Only those that lead to a gradient by one of the `trained`."""
        # What nothing reads has a gradient of zero.
        unread = [one for one in self._formulas if one not in self._first_reader]
        lines = [self._assigned(one.gradient, filled(constant(0), one)) for one in unread]
        for block in reversed(self._blocks):
            lines += self._loop(block) if isinstance(block, Loop) else self._definition(block)
        return _needed(lines, {self._printer(one.gradient) for one in trained})

    def _definition(self, definition: Definition) -> Iterator[Line]:
        is_objective = definition is self._objective
        operands = list(dict.fromkeys(name.whole for name in names_in(definition.formula)))
        if added_up := self._added_up.intersection(operands):
            upstream = ONE if is_objective else definition.name.gradient
            for operand, path in paths_through(definition, upstream, added_up):
                yield from self._started_at_zero(operand.whole)
                yield self._added(operand, path.formula)
        for operand in operands:
            is_complete = self._first_reader[operand] is definition and operand not in self._added_up
            if is_complete and operand in self._formulas:
                yield self._assigned(operand.gradient, self._formulas[operand])

    def _loop(self, loop: Loop) -> Iterator[Line]:
        for name in loop.reads:
            if name.whole in self._added_up:
                yield from self._started_at_zero(name.whole)
        yield Line(f"for t in reversed({loop.steps(self._printer)}):")
        for line in self._any_step(loop):
            yield line._replace(text=INDENT + line.text)

    def _any_step(self, loop: Loop) -> Iterator[Line]:
        for state in loop.states:
            yield Line(loop.recall(state, self._printer), self._printer(state))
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
        if formula == filled(constant(0), name.subject):
            return Line(f"{code(name)} = np.zeros_like({code(name.subject)})", code(name))
        return Line(f"{code(name)} = {code(self._spelt(formula))}", code(name))

    def _added(self, subject: Named, formula: Array) -> Line:
        code = self._printer
        if subject.at == BEFORE:  # The first step has none before it.
            text = f"if t > 0:\n{INDENT * 2}{code(subject.gradient)} += {code(self._spelt(formula))}"
        else:
            text = f"{code(subject.gradient)} += {code(self._spelt(formula))}"
        return Line(text, code(subject.whole.gradient))

    def _spelt(self, formula: Array) -> Array:
        slopes = (part for part in formula.walk() if isinstance(part, Slope))
        return formula.swapped({slope: spelt_slope(slope) for slope in slopes}).swapped(self._known)


def _stages(loops: Sequence[Loop]) -> set[Named]:
    return {one.name.whole for loop in loops for one in loop.any_step}


def _needed(lines: Sequence[Line], results: set[str]) -> list[str]:
    reads: dict[str, list[str]] = defaultdict(list)
    for line in lines:
        reads[line.sets] += re.findall(r"\w+", line.text)
    needed, waiting = {"", *results}, list(results)
    while waiting:
        new = set(reads[waiting.pop()]) - needed
        needed |= new
        waiting += new
    kept = [line for line in lines if line.sets in needed]
    # A loop with nothing left in it goes too.
    pairs = pairwise([*kept, Line("")])
    return [line.text for line, after in pairs if line.sets or after.text.startswith(INDENT)]
