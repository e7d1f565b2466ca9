"""What a gradient comes to when a term, or an activation's slope, is left out on the way to it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from derive.arrays.expression import Arithmetic, Array, Entries, Named, Ones, Slope, constant
from derive.calculus.gradients import Gradient
from derive.homework.formula_questions.names import Names, name_of
from derive.values.arrays import ArrayDerivation, ArrayValues

MOST = 60  # for one gradient, the nearest first


@dataclass(frozen=True)
class Omission:
    cause: str
    slip: str
    through: str  # the array whose path is lost, or whose slope is; empty for a part of one path
    subject: Named
    backward: Mapping[Named, Array]  # each gradient's formula in the order of working, from the spoilt one on

    def gradient_at(self, point: ArrayValues) -> Entries:
        spoilt = _Spoilt(point)
        for subject, formula in self.backward.items():
            spoilt.changed[subject.gradient] = spoilt.of(formula)
        return spoilt.read(self.subject.gradient)


class _Spoilt(ArrayValues):
    """A point at which some gradients have other values."""

    def __init__(self, point: ArrayValues) -> None:
        self._point, self.changed = point, dict[Named, Entries]()

    def read(self, name: Named) -> Entries:
        if name.is_gradient and not name.at and name.rank and name.row(1) in self.changed:
            return [entry for row in range(name.shape[0]) for entry in self.read(name.row(row + 1))]
        return self.changed.get(name) or self._point.read(name)


def omissions(arrays: ArrayDerivation, names: Names, subject: Named) -> list[Omission]:
    on_the_way = names.made_from(subject) | {subject}
    gradients = [one for one in arrays.gradients.values() if one.subject.whole in on_the_way]

    def each() -> Iterator[Omission]:
        for place, gradient in reversed(list(enumerate(gradients))):
            later = {one.subject: one.formula for one in gradients[place + 1 :]}
            for cause, slip, through, formula in _spoilt(gradient):
                yield Omission(cause, slip, through, subject, {gradient.subject: formula} | later)

    return list(islice(each(), MOST))


def _spoilt(gradient: Gradient) -> Iterator[tuple[str, str, str, Array]]:
    formula, paths = gradient.formula, gradient.paths
    for place, path in enumerate(paths if len(paths) > 1 else ()):
        user = path.user
        through = "" if user.is_inner or not user.name.rank else name_of(user.name)
        yield (
            "term",
            "one_path",
            through,
            gradient._replace(paths=[*paths[:place], *paths[place + 1 :]]).formula,
        )
    for part in dict.fromkeys(part for path in paths for part in path.formula.walk()):
        if isinstance(part, Slope):
            at = part.operands[0]
            name = name_of(at) if isinstance(at, Named) else ""
            yield "slope", "slope_lost", name, formula.swapped({part: Ones((), part)})
        elif isinstance(part, Arithmetic) and part.name == "add":
            for place, term in enumerate(part.operands):
                terms = (*part.operands[:place], constant(0) * term, *part.operands[place + 1 :])
                yield "term", "one_path", "", formula.swapped({part: Arithmetic(terms, "add")})
