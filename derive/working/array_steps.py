"""A derivation over arrays, step by step: where each is used, the local rule, and the result."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from derive.arrays.expression import Definition, Named, names_in
from derive.calculus.gradients import Gradient
from derive.equations.variable import Variable, Vector
from derive.maths.tree import EQUAL, Row, joined
from derive.values.arrays import ArrayValues
from derive.working.lines import Line, Working
from derive.working.matrix_forms import MOST_SLABS, MatrixForms, Short
from derive.working.whole import Whole

ENTRIES = 2  # of each array, worked as scalars


class GradientStep(NamedTuple):
    name: Row
    uses: list[Row]  # the formulas that it stands in
    arriving: list[Row]  # their gradients, but for the objective's own
    paths: int
    new_rules: list[str]
    lines: list[Line]
    entries: Vector
    shorter: list[Short]


class Given(NamedTuple):
    name: Row
    array: Named
    entries: Vector
    is_trained: bool
    variable: Variable


class Part(NamedTuple):
    role: str
    name: Row


class ArraySteps:
    def __init__(self, working: Working) -> None:
        self._working, self._arrays, self._network = working, working.arrays, working.derivation.network
        self._sample = sample = self._network.samples[0]
        self._forms, self._values = (
            MatrixForms(working, sample),
            ArrayValues(working.derivation.values, sample),
        )
        self._symbols, self._trained = self._forms.symbols, set(self._network.parameters)

    def _entries(self, name: Named) -> Vector:
        return tuple(filter(None, self._values.variables(name)))

    def _is_trained(self, name: Named) -> bool:
        return not self._trained.isdisjoint(self._entries(name)[:1])

    def _is_fixed(self, name: Named) -> bool:
        return name in self._network.given_arrays and not self._is_trained(name)

    def _few(self, name: Named, most: int = ENTRIES) -> Vector:
        """A lone number's line is its array's."""
        config, entries = self._working.config, self._entries(name)
        if config.in_symbols or not name.rank:
            return ()
        if config.detail == "full":
            return entries
        telling = [entry for entry in entries if self._working.derivation[entry]]
        return tuple(telling or entries)[:most]

    @cached_property
    def givens(self) -> list[Given]:
        return [
            Given(self._symbols.name(a), a, self._entries(a), self._is_trained(a), self._forms.variable(a))
            for a in self._network.given_arrays
        ]

    @cached_property
    def definitions(self) -> list[Definition]:
        """Without a layer's constants, such as attention's scale, and the middle of a long sequence."""
        found = (one for one in self._arrays.definitions if one.typed or names_in(one.formula))
        return [one for one in found if _is_shown(one.name)]

    def named_for(self, roles: Iterable[str]) -> list[Part]:
        """The first array to play each of these parts in a network."""
        names = [name for one in self.definitions for name in (one.name, *names_in(one.formula))]
        first = {name.role: name.whole for name in reversed(names)}
        return [Part(role, self._symbols.name(first[role])) for role in roles if role in first]

    @property
    def inner_names(self) -> list[Row]:
        return [self._symbols.name(one.name) for one in self.definitions if one.is_inner]

    @cached_property
    def in_symbols(self) -> list[Line]:
        return [self._forms.in_symbols(name, formula) for name, formula, *_ in self.definitions]

    @cached_property
    def forward(self) -> list[tuple[list[Line], Vector]]:
        return [(self._forms.lines(name, formula), self._few(name)) for name, formula, *_ in self.definitions]

    @cached_property
    def _backward(self) -> list[tuple[Named, GradientStep]]:
        explained: set[str] = set()
        shown = (gradient for gradient in self._arrays.gradients.values() if _is_shown(gradient.subject))
        in_order = sorted(shown, key=lambda gradient: self._is_fixed(gradient.subject.whole))
        return [(gradient.subject.whole, self._step(gradient, explained)) for gradient in in_order]

    @property
    def through_formulas(self) -> list[GradientStep]:
        return [step for subject, step in self._backward if subject not in self._network.given_arrays]

    @property
    def to_givens(self) -> list[GradientStep]:
        return [step for subject, step in self._backward if subject in self._network.given_arrays]

    def _step(self, gradient: Gradient, explained: set[str]) -> GradientStep:
        subject, paths = gradient.subject, gradient.paths
        users = list(dict.fromkeys(path.user for path in paths))[:MOST_SLABS]
        rules = [
            rule for rule in dict.fromkeys(r for path in paths for r in path.rules) if rule not in explained
        ]
        explained.update(rules)
        return GradientStep(
            self._symbols.name(subject),
            [joined(EQUAL, self._symbols.equation(user.name, user.formula)) for user in users],
            [
                self._symbols.name(user.name.gradient, inline=True)
                for user in users
                if user.name != self._arrays.objective
            ],
            len(paths),
            rules,
            self._forms.gradients(subject),
            self._few(gradient.name, 1),
            list(self._shorter(gradient)),
        )

    def _shorter(self, gradient: Gradient) -> Iterator[Short]:
        subject, form = gradient.subject, self._arrays.short_forms.of(gradient.subject)
        if short := self._forms.short_form(subject):
            yield short
        piece = self._arrays.short_forms.in_one_piece(subject) if self._is_trained(subject) else None
        if piece and piece.formula not in (gradient.formula, form and form.formula):
            conditions = list(map(self._symbols.name, piece.sums_to_one))
            yield Short("piece", [self._forms.in_symbols(subject.gradient, piece.formula)], conditions)

    @property
    def updates(self) -> list[Line]:
        """Of each parameter that is an array."""
        moved = (given.variable.after() for given in self.givens if given.is_trained and given.array.rank)
        return [Whole(self._working, variable).lines[0]._replace(variable=variable) for variable in moved]

    @cached_property
    def results(self) -> Short:
        """Each parameter's gradient, in one piece where that is short."""
        lines, conditions = [], dict[Row, None]()
        for given in (given.array for given in self.givens if given.is_trained):
            for gradient in self._arrays.gradients_by(given)[:MOST_SLABS]:
                piece = self._arrays.short_forms.in_one_piece(gradient.subject)
                lines.append(
                    self._forms.in_symbols(gradient.name, piece.formula if piece else gradient.formula)
                )
                conditions |= dict.fromkeys(map(self._symbols.name, piece.sums_to_one if piece else ()))
        return Short("piece", lines, list(conditions))


def _is_shown(name: Named) -> bool:
    """Of a sequence's rows, the first two and the last two."""
    return not name.at or not 2 < int(name.at[0]) < name.sizes[0] - 1
