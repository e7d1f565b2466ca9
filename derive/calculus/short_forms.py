"""The forms that courses teach, where several steps collapse into one; and a gradient in one piece."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from sympy import factor

from derive.arrays.expression import Arithmetic, Array, Definition, Function, Named, added, constant, names_in
from derive.arrays.parts import Expanded, Picked, Unit
from derive.arrays.reductions import Reduced, Softmax, put_back, reduced
from derive.calculus.algebra import ONE, length, rewritten, scale_of, simplified, times
from derive.calculus.gradients import Gradient
from derive.equations.form import tidy

SHORT = 16  # symbols


class ShortForm(NamedTuple):
    """It takes the place of the paths through `users`."""

    kind: str  # softmax, sigmoid or normalisation
    formula: Array
    users: frozenset[Named]
    sums_to_one: Named | None = None  # its condition: that this does, along the softmax's axis


class OnePiece(NamedTuple):
    formula: Array
    sums_to_one: frozenset[Named] = frozenset()


class ShortForms:
    def __init__(
        self,
        definitions: Sequence[Definition],
        gradients: Mapping[Named, Gradient],
        holds: Callable[[Named, ShortForm], bool],
    ) -> None:
        """`holds` says whether a form, and its condition, are borne out."""
        self._formulas = {one.name: one.formula for one in definitions}
        self._inner: dict[Array, Array] = {}
        for one in definitions:
            if one.is_inner:
                self._inner[one.name] = one.formula.swapped(self._inner)
        self._gradients, self._holds = gradients, holds
        self.of, self._piece = cache(self._of), cache(self._in_one_piece)

    def _of(self, subject: Named) -> ShortForm | None:
        """With any other paths added on."""
        paths = self._gradients[subject].paths if subject in self._gradients else ()
        for form in self._candidates(subject, [path.user for path in paths]):
            others = [path.formula for path in paths if path.user.name not in form.users]
            form = form._replace(formula=added([form.formula, *others]))
            if self._holds(subject, form):
                return form
        return None

    def _candidates(self, subject: Named, users: list[Definition]) -> Iterator[ShortForm]:
        for name, formula, *_ in users:
            if formula.operands == (subject,) and isinstance(formula, Softmax):
                yield from self._after_softmax(name)
            elif formula == Function((subject,), "sigmoid"):
                yield from self._after_sigmoid(name)
        if users:
            for name in self._formulas:
                yield from self._normalisation(name, subject)

    def _after_softmax(self, outputs: Named) -> Iterator[ShortForm]:
        """Where the upstream gradient is −y/ŷ, the outputs cancel, and P ⊙ (G − Σ G ⊙ P) is ŷ Σy − y."""
        upstream = self._piece(outputs)
        if not upstream or upstream.sums_to_one:
            return
        scales, rest = scale_of(upstream.formula)
        if isinstance(rest, Unit):  # One entry was picked, and only its own output meets it.
            scales, targets = [*scales, Picked((outputs,), (rest.index,))], rest
        else:
            scales, targets = scale_of(simplified(upstream.formula * outputs))  # type: ignore[assignment]
        scale = simplified(times(constant(-1), *scales))
        is_given = isinstance(targets, Named) and targets.shape == outputs.shape and targets != outputs
        if (is_given or isinstance(targets, Unit)) and outputs not in names_in(scale):
            error = outputs - targets
            formula = error if scale == ONE else scale * error
            yield ShortForm(
                "softmax", formula, frozenset([outputs]), targets if isinstance(targets, Named) else None
            )

    def _after_sigmoid(self, outputs: Named) -> Iterator[ShortForm]:
        """The slope ŷ(1 − ŷ) cancels the denominators of the logarithms' derivatives."""
        upstream = self._piece(outputs)
        if upstream and not upstream.sums_to_one and _divides_by(upstream.formula, outputs):
            product = times(outputs, ONE - outputs, upstream.formula)
            formula = rewritten(product, lambda expr: tidy(factor(expr.doit())))
            if not _divides_by(formula, outputs):
                yield ShortForm("sigmoid", formula, frozenset([outputs]))

    def _normalisation(self, normal: Named, x: Named) -> Iterator[ShortForm]:
        """Where n = (x − mean)/√(variance + ε), the gradient has three terms."""
        inside = {normal}

        def opened(array: Array) -> Array:
            while isinstance(array, Expanded) or (array in self._formulas and array != x):
                if isinstance(array, Named):
                    inside.add(array)
                array = self._formulas[array] if isinstance(array, Named) else array.operands[0]
            return array

        def parts(array: Array, name: str) -> tuple[Array, ...]:
            array = opened(array)
            return array.operands if isinstance(array, Arithmetic | Reduced) and array.name == name else ()

        match (
            parts(self._formulas[normal], "divide") if isinstance(self._formulas[normal], Arithmetic) else ()
        ):
            case (centred, spread) if (difference := parts(centred, "subtract"))[:1] == (x,):
                mean = opened(difference[1])
            case _:
                return
        under_root = parts(spread, "sqrt")
        variance = (parts(under_root[0], "add") or under_root)[:1] if under_root else ()
        squares = parts(variance[0], "mean") if variance else ()
        power = parts(squares[0], "power") if squares else ()
        if not (
            power and isinstance(mean, Reduced) and parts(mean, "mean") == (x,) and normal in self._gradients
        ):
            return
        if parts(power[0], "subtract") != difference or power[1] != constant(2):
            return
        users = (path.user.name for name in inside - {normal} for path in self._gradients[name].paths)
        if inside.issuperset(users):
            upstream, axes = normal.gradient, mean.axes
            first, second = (
                put_back(reduced("mean", part, axes), axes) for part in (upstream, upstream * normal)
            )
            yield ShortForm("normalisation", (upstream - first - normal * second) / spread, frozenset(inside))

    def _in_one_piece(self, subject: Named) -> OnePiece | None:
        """With no upstream gradient left in it. None where that would be long."""
        if subject not in self._gradients:
            return None
        short = self.of(subject)
        terms = [short.formula] if short else [path.formula for path in self._gradients[subject].paths]
        conditions = {short.sums_to_one} if short and short.sums_to_one else set()
        swaps: dict[Array, Array] = {}
        for name in (name for term in terms for name in names_in(term) if name.is_gradient):
            if not (piece := self._piece(name.subject)):
                return None
            swaps[name] = piece.formula
            conditions |= piece.sums_to_one
        if not terms:
            return OnePiece(self._gradients[subject].formula)
        formula = added([simplified(term.swapped(swaps)) if swaps else term for term in terms])
        return OnePiece(formula, frozenset(conditions)) if length(formula) <= SHORT else None

    def in_one_piece(self, subject: Named) -> OnePiece | None:
        """The parts that we named are written out again."""
        for name in self._gradients:  # In working order, so that a deep network needs no deep recursion.
            self._piece(name)
        piece = self._piece(subject)
        if piece and length(written_out := piece.formula.swapped(self._inner)) <= SHORT:
            return piece._replace(formula=written_out)
        return piece


def _divides_by(formula: Array, name: Named) -> bool:
    powers = (part for part in formula.walk() if isinstance(part, Arithmetic) and part.name == "power")
    return any(power.operands[1] == constant(-1) and name in names_in(power) for power in powers)
