"""The gradients as formulas over arrays, each held against the scalar pass."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from math import prod

from gmpy2 import mpq

from derive.arrays.expression import Array, Definition, Entries, Named, names_in
from derive.arrays.reductions import Softmax, reduced
from derive.calculus.gradients import Gradient, gradients
from derive.calculus.objective import definitions_of
from derive.calculus.short_forms import ShortForm, ShortForms
from derive.equations.expansion import entries_of
from derive.equations.formulas import function_form, term_form
from derive.equations.network import Sample
from derive.equations.variable import Variable
from derive.refusal import Failure
from derive.values.arithmetic import BITS, TRUE, ZERO, Number, Undefined, kept, precisely
from derive.values.derivation import Derivation
from derive.values.program import Values, compiled
from derive.values.verify import AGREEMENT


class ArrayValues:
    """One sample's arrays. It is the algebra in which an expression's entries are numbers."""

    def __init__(self, values: Values, sample: Sample) -> None:
        self._values, self._sample = values, sample
        self.variables, self._numbers = cache(self._variables), cache(self._read)

    def _variables(self, name: Named) -> list[Variable | None]:
        """None for an entry that a mask leaves out."""
        entries = entries_of(name.subject, self._sample.number)
        wanted = map(self._sample.gradient, entries) if name.is_gradient else entries
        return [variable if variable in self._values else None for variable in wanted]

    def _read(self, name: Named) -> Entries:
        return [variable and self._values[variable] for variable in self.variables(name)]

    def read(self, name: Named) -> Entries:
        return self._numbers(name)

    def constant(self, value: Fraction | str) -> Number:
        return (
            mpq(value) if isinstance(value, Fraction) else compiled(term_form(("number", value), 0).expr)([])
        )

    def call(self, name: str, arguments: Sequence[Number]) -> Number:
        if name == "multiply":
            return prod(arguments)
        if name == "add":
            return kept(TRUE.total(list(arguments)))
        return kept(compiled(function_form(name, len(arguments)).expr)(arguments))

    def slope(self, name: str, position: int, arguments: Sequence[Number]) -> Number:
        local, picks = function_form(name, len(arguments)).local(position)
        at_hand = [*arguments, self.call(name, arguments)]
        return kept(compiled(local.expr)([at_hand[pick] for pick in picks]))

    def of(self, formula: Array) -> Entries:
        """Raises Undefined, as for the inverse of a singular matrix."""
        read = [number for name in names_in(formula) for number in self.read(name)]
        # 1 − σ(z) needs all the digits that σ(z) was worked to.
        bits = max([BITS, *(number.precision for number in read if hasattr(number, "precision"))])
        entries = precisely(lambda: formula.entries(self), bits)
        return [ZERO if entry is None else entry for entry in entries]

    def agree(self, name: Named, formula: Array) -> bool:
        pairs = [pair for pair in zip(self.read(name), self.of(formula), strict=True) if pair[0] is not None]
        if all(scalar == found for scalar, found in pairs):
            return True
        # Terms that cancel leave noise in proportion to their own size, not to the result's.
        terms = prod(
            max(1, *(abs(n or 0) for n in self.read(part)))
            for part in formula.walk()
            if isinstance(part, Named)
        )
        tolerance = max(abs(scalar) for scalar, _ in pairs) / 10**AGREEMENT + terms / mpq(10) ** (
            2 * AGREEMENT
        )
        # At the usual 53 bits, a fraction would be rounded before the other number is taken from it.
        return precisely(lambda: all(abs(scalar - found) <= tolerance for scalar, found in pairs), BITS)


class ArrayDerivation:
    def __init__(self, derivation: Derivation) -> None:
        network = derivation.network
        self._in_symbols = derivation.config.in_symbols
        self._unrounded = ArrayValues(derivation.unrounded, network.samples[0])
        self.definitions = definitions_of(network)
        self.objective = self.definitions[-1].name
        # A frozen bias has no gradient.
        given = [array for array in network.given_arrays if any(self._unrounded.variables(array.gradient))]
        samples = len(network.samples) if derivation.config.mixes_samples else 1
        self.gradients = gradients(self.definitions, given, samples)
        # Where a formula has no value at these numbers, though the gradient has.
        self.undefined: set[Named] = set()
        for subject, gradient in self.gradients.items():
            self._check(subject, gradient.formula)
        defined = {subject: one for subject, one in self.gradients.items() if subject not in self.undefined}
        self.short_forms = ShortForms(self.definitions, defined, self._holds)

    def definitions_of(self, name: Named) -> list[Definition]:
        """Its one, or one for each of its rows."""
        return [one for one in self.definitions if name in (one.name, one.name.whole)]

    def gradients_by(self, subject: Named) -> list[Gradient]:
        """Its one, or one for each of its rows, last first. None if it is frozen."""
        return [one for name, one in self.gradients.items() if subject in (name, name.whole)]

    def _check(self, subject: Named, formula: Array) -> None:
        try:
            if not self._unrounded.agree(subject.gradient, formula):
                name = entries_of(subject)[0].whole.id
                raise Failure(f"The gradient by {name} in matrix form does not agree with its entries.")
        except Undefined:
            self.undefined.add(subject)

    def _holds(self, subject: Named, form: ShortForm) -> bool:
        """In symbols, a condition is printed with its form. With numbers, they must meet it."""
        if form.sums_to_one and self._in_symbols:
            return True
        if form.sums_to_one and not self._sums_to_one(form):
            return False
        try:
            return self._unrounded.agree(subject.gradient, form.formula)
        except Undefined:
            return False

    def _sums_to_one(self, form: ShortForm) -> bool:
        assert form.sums_to_one
        softmax = next(one.formula for one in self.definitions if one.name in form.users)
        assert isinstance(softmax, Softmax)
        return all(total == 1 for total in self._unrounded.of(reduced("sum", form.sums_to_one, softmax.axes)))
