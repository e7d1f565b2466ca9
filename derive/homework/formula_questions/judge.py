"""Whether a formula is right, and if it is not, what is the matter with it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from gmpy2 import mpq

from derive.arrays.expression import Array, Entries, Named, stretched
from derive.arrays.nested import Shape
from derive.arrays.reductions import Softmax
from derive.arrays.sizes import Misfit, broadcast, written
from derive.config.formulas import Call
from derive.homework.claims import Claim
from derive.homework.formula_questions.names import Names, name_of
from derive.homework.formula_questions.omissions import Omission, omissions
from derive.homework.formula_questions.points import Points, at_each_size
from derive.homework.formula_questions.reading import (
    Formula,
    is_transpose,
    parts,
    read_formula,
    with_one_transpose,
)
from derive.homework.script import RIGHT, ROUNDING, WRONG
from derive.homework.slips import Slip
from derive.values.arithmetic import Number, Undefined
from derive.values.arrays import ArrayDerivation, ArrayValues
from derive.values.derivation import Derivation

AGREEMENT = mpq(1, 10**12)  # of the largest entry
NOISE = mpq(1, 10**30)  # where terms cancel
ROUNDED = mpq(1, 200)  # of a constant that is typed to three digits, as 0.707
MOST_WORK = 20  # times the network's own
MOST_TRANSPOSES = 60


@dataclass(frozen=True)
class FormulaJudgement:
    """`cause` chooses the sentence for a wrong answer, and `details` fill it in."""

    subject: Named
    claim: Claim
    verdict: str = WRONG
    slip: Slip | None = None
    cause: str = ""
    details: tuple[Any, ...] = ()
    # A formula stands by itself, so it neither follows from another answer nor repeats one.
    repeated = no_work = False


Finding = tuple[str, str | None, tuple[Any, ...]]  # the cause, the slip's name and the details
Pairs = list[tuple[Entries, Entries]]  # the answer's values and the true ones, at each point


class FormulaJudge:
    def __init__(self, derivation: Derivation) -> None:
        self._derivation, self.names = derivation, Names(derivation.network)
        self._omissions = cache(lambda subject: omissions(self._arrays, self.names, subject))

    @cached_property
    def _arrays(self) -> ArrayDerivation:
        return ArrayDerivation(self._derivation)

    @cached_property
    def distributions(self) -> dict[str, tuple[int, ...]]:
        """A short form such as ŷ − y holds only for targets that sum to 1, so they do at each point."""
        found, formulas = {}, {one.name: one.formula for one in self._arrays.definitions}
        for form in filter(None, map(self._arrays.short_forms.of, self._arrays.gradients)):
            softmaxes = [one for one in map(formulas.get, form.users) if isinstance(one, Softmax)]
            if form.sums_to_one and form.sums_to_one not in formulas and softmaxes:
                found[name_of(form.sums_to_one)] = tuple(softmaxes[0].axes)
        return found

    @cached_property
    def _sizes(self) -> list[Points]:
        return list(at_each_size(self.names, self.distributions))

    def __call__(self, subject: Named, claim: Claim) -> FormulaJudgement:
        try:
            formula = read_formula(claim.text, self.names.objective)
        except ValueError as error:
            return FormulaJudgement(subject, claim, cause="unread", details=(str(error),))
        if finding := self._unknown_name(subject, formula):
            return FormulaJudgement(subject, claim, cause=finding[0], details=finding[2])
        as_typed, formula = formula, formula.as_in_books(self._known(subject))
        if any(self._is_right(subject, one) for one in [formula] + [as_typed] * (as_typed != formula)):
            return FormulaJudgement(subject, claim, RIGHT)
        if cause := self._without_value(subject, formula):
            return FormulaJudgement(subject, claim, cause=cause)
        ratio = self._ratio(subject, formula)
        if ratio and abs(ratio - 1) < ROUNDED and re.search(r"\.0*[1-9]\d\d|\d\.\d\d", claim.text):
            return FormulaJudgement(subject, claim, ROUNDING)
        cause, slip, details = next(self._findings(subject, formula, ratio))
        return FormulaJudgement(subject, claim, WRONG, Slip(slip) if slip else None, cause, details)

    def _known(self, subject: Named) -> dict[str, Array]:
        return self.names.known(subject, self.names.letters)

    def _unknown_name(self, subject: Named, formula: Formula) -> Finding | None:
        known = self._known(subject)
        for name in (name for name in formula.names if name not in known):
            is_gradient = name in self.names.gradient_names(self.names.arrays.values())
            spelt = name.replace("_d", "/d", 1) if is_gradient else name[:40]
            return "circular" if is_gradient else "unknown", None, (spelt,)
        return None

    def _without_value(self, subject: Named, formula: Formula) -> str:
        try:
            if self._is_too_large(formula.array(self._known(subject))):
                return "large"
            list(self._values(subject, formula, self._sizes[0]))
        except Undefined:
            return "undefined"
        except Misfit:
            pass  # A transpose may cure that.
        return ""

    def _is_too_large(self, array: Array) -> bool:
        most = MOST_WORK * max(1_000, sum(len(e.operands) for e in self._derivation.network.backward))
        return sum(part.size + part.work for part in array.walk()) > most

    def _values(self, subject: Named, formula: Formula, points: Points) -> Iterator[tuple[Entries, Entries]]:
        """Raises Misfit, and Undefined where it has no value at most points."""
        subject = points.names.arrays[name_of(subject)]
        array = formula.array(points.names.known(subject, points.lengths))
        shape = _fitted(array.shape, subject.shape)
        if shape is None or self._is_too_large(array):
            raise Misfit
        chosen, failures = points.of(subject), 0
        for point in chosen:
            try:
                yield stretched(point.of(array), shape, subject.shape), point.read(subject.gradient)
            except Undefined:
                # Such a formula as h/z for ReLU's slope has no value at a few.
                if 2 * (failures := failures + 1) > len(chosen):
                    raise

    def _is_right(self, subject: Named, formula: Formula) -> bool:
        with suppress(Misfit, Undefined):
            pairs = (pair for points in self._sizes for pair in self._values(subject, formula, points))
            return bool(self._sizes[0].of(subject)) and all(_agree(*pair) for pair in pairs)
        return False

    def _ratio(self, subject: Named, formula: Formula) -> Number | None:
        """What the answer is a multiple of the gradient by, if it is one."""
        with suppress(Misfit, Undefined):
            pairs = list(self._values(subject, formula, self._sizes[0]))
            entries = [pair for found, true in pairs for pair in zip(found, true, strict=True) if pair[1]]
            largest = max(entries, key=lambda pair: abs(pair[1]), default=None)
            if largest and largest[0]:
                ratio = largest[0] / largest[1]
                if all(_agree([entry / ratio for entry in found], true) for found, true in pairs):
                    return ratio
        return None

    def _findings(self, subject: Named, formula: Formula, ratio: Number | None) -> Iterator[Finding]:
        """The most telling first."""
        known, points = self._known(subject), self._sizes[0]
        if ratio and abs(ratio - 1) < AGREEMENT:
            yield "sizes", None, ()
        if subject.rank == 2 and self._is_right(
            subject, formula.with_tree(Call("transpose", (formula.tree,)))
        ):
            yield "transposed", "transposed_gradient", ()
        for _, (part, changed) in zip(range(MOST_TRANSPOSES), with_one_transpose(formula.tree), strict=False):
            if _may_turn(formula.with_tree(part), known) and self._is_right(
                subject, formula.with_tree(changed)
            ):
                if is_transpose(part):
                    yield "extra_transpose", None, ()
                yield "transpose", "no_transpose", (_name_in(part, formula),)
        try:
            shape = formula.array(known).shape
        except Misfit as misfit:
            yield "misfit", "shape", (str(misfit), [*map(_lengths, _misfitting(formula, known))])
            return
        if _without_ones(shape) != _without_ones(subject.shape):
            yield "wrong_shape", "shape", (_lengths(shape), _lengths(subject.shape))
            return
        found = [answer for answer, _ in self._values(subject, formula, points)]
        chosen = points.of(subject)
        for omission in (
            self._omissions(subject) if len(found) == len(chosen) and any(map(any, found)) else ()
        ):
            if _gives(omission, chosen, found):
                yield omission.cause, omission.slip, (omission.through,)
        if ratio:
            is_sign = abs(ratio + 1) < AGREEMENT
            yield ("sign", "sign", ()) if is_sign else ("factor", "factor", (f"{float(ratio):.4g}",))
        yield "values", None, ()


def _may_turn(part: Formula, known: dict[str, Array]) -> bool:
    """A vector is its own transpose."""
    try:
        return part.array(known).rank > 1
    except Misfit:
        return False


def _name_in(part: object, formula: Formula) -> str:
    """Nothing, for a part that is more than a name."""
    return part if isinstance(part, str) and part not in formula.slopes else ""


def _misfitting(formula: Formula, known: dict[str, Array]) -> list[Shape]:
    """The shapes that go into the first operation that can't take them."""
    for call in (part for part in parts(formula.tree) if isinstance(part, Call)):
        try:
            formula.with_tree(call).array(known)
        except Misfit:
            with suppress(Misfit):
                return [formula.with_tree(argument).array(known).shape for argument in call.arguments]
            break
    return []


def _gives(omission: Omission, points: Sequence[ArrayValues], found: Sequence[Entries]) -> bool:
    with suppress(Undefined):
        return all(
            _agree(answer, omission.gradient_at(point)) for answer, point in zip(found, points, strict=True)
        )
    return False


def _lengths(shape: Shape) -> list[str]:
    return list(map(written, shape))


def _without_ones(shape: Shape) -> list[str]:
    return [length for length in _lengths(shape) if length != "1"]


def _fitted(shape: Shape, wanted: Shape) -> Shape | None:
    """A row passes for a vector, and a number for an array that is the same throughout."""
    if _without_ones(shape) == _without_ones(wanted):
        return wanted
    return shape if broadcast([shape, wanted]) == wanted else None


def _agree(found: Entries, true: Entries) -> bool:
    """A masked entry has no gradient."""
    pairs = [pair for pair in zip(found, true, strict=True) if pair[1] is not None]
    largest = max(abs(entry) for _, entry in pairs)
    return all(abs(one - other) <= (AGREEMENT * largest or NOISE) for one, other in pairs)
