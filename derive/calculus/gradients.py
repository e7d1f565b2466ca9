"""The reverse pass over arrays: last definition first, multiply along a path, and add over paths."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from derive.arrays.expression import (
    Array,
    Constant,
    Definition,
    Entrywise,
    Named,
    Slope,
    added,
    constant,
    names_in,
)
from derive.arrays.parts import picked
from derive.arrays.samples import over_samples
from derive.calculus.algebra import ONE, filled, simplified
from derive.calculus.rules import back, spelt_slope
from derive.equations.expansion import is_shared


class Path(NamedTuple):
    """What one use of an array adds to its gradient."""

    user: Definition
    formula: Array
    rules: tuple[str, ...]


class Gradient(NamedTuple):
    subject: Named
    paths: Sequence[Path]

    @property
    def name(self) -> Named:
        return self.subject.gradient

    @property
    def formula(self) -> Array:
        return added([path.formula for path in self.paths] or [filled(constant(0), self.subject)])


def gradients(
    definitions: Sequence[Definition], given: Iterable[Named], samples: int = 1
) -> dict[Named, Gradient]:
    """Of the last definition, by each earlier one and by each `given` array, in the order of working.

    An array that is defined or used row by row has a gradient for each row. With several `samples`, what
    they share collects a term from each.
    """
    *earlier, objective = definitions
    wanted = {*given, *(one.name.whole for one in earlier if one.typed or names_in(one.formula))}
    paths: dict[Named, list[Path]] = defaultdict(list)
    found: dict[Named, Gradient] = {}
    by_rows = {name.whole for one in definitions for name in (one.name, *names_in(one.formula)) if name.at}

    def gather(subject: Named) -> None:
        for part in _rows(subject) if subject in by_rows else [subject]:
            of_whole = [_in_row(path, part) for path in paths[part.whole]] if part.at else []
            found[part] = Gradient(part, [*paths[part], *of_whole][::-1])

    for definition in reversed(definitions):
        name = definition.name
        if name.whole not in wanted and definition is not objective:
            continue
        if definition is not objective:
            gather(name)
        upstream = ONE if definition is objective else _upstream(definition, found.get(name))
        for operand, path in paths_through(definition, upstream, wanted):
            if is_shared(operand) and not is_shared(name):
                path = path._replace(formula=over_samples("sum", path.formula, samples))
            paths[operand].append(path)
    for name in given:
        gather(name)
    return found


def _upstream(definition: Definition, gradient: Gradient | None) -> Array:
    """A layer's gradient that only copies another, or is 1, is not given a name of its own."""
    is_passed_on = definition.name.role in ("a", "data_loss", "penalty") and not definition.typed
    if gradient and is_passed_on and isinstance(gradient.formula, Named | Constant):
        return gradient.formula
    return definition.name.gradient


def paths_through(
    definition: Definition, upstream: Array, wanted: set[Named]
) -> Iterator[tuple[Named, Path]]:
    """Last use first."""
    for operand, formula, rules in reversed(list(back(definition.formula, upstream))):
        assert isinstance(operand, Named)
        if operand.whole in wanted:
            if definition.typed:
                slopes = (part for part in formula.walk() if isinstance(part, Slope))
                formula = formula.swapped({slope: spelt_slope(slope) for slope in slopes})
            # Its result is known by now. But det(A) and ‖x‖ say more than the names of those numbers do.
            if definition.formula.operands and (
                definition.formula.rank or isinstance(definition.formula, Entrywise)
            ):
                formula = formula.swapped({definition.formula: definition.name})
            yield operand, Path(definition, simplified(formula), rules)


def _rows(name: Named) -> list[Named]:
    return [name.row(row) for row in range(name.shape[0], 0, -1)]


def _in_row(path: Path, row: Named) -> Path:
    (time,), formula = row.at, path.formula
    return path._replace(
        formula=formula.row(time) if isinstance(formula, Named) else picked(formula, (int(time),))
    )
