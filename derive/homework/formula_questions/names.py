"""The names that a formula may use, and the gradients that a question may ask for."""

import re
from collections.abc import Iterable
from functools import cached_property

from derive.arrays.expression import Array, Named, Ones, constant, names_in
from derive.arrays.parts import Diagonal
from derive.arrays.sizes import equal, letter_of
from derive.calculus.objective import definitions_of
from derive.equations.expansion import entries_of, whole_of
from derive.equations.network import Network
from derive.equations.variable import Variable, state
from derive.homework.claims import FORMULA
from derive.values.derivation import compact


def name_of(array: Named) -> str:
    return whole_of(array.whole).id


class Names:
    def __init__(self, network: Network) -> None:
        self.network, self.objective = network, network.objective.id
        self.definitions = definitions_of(network)
        read = (name for one in self.definitions for name in names_in(one.formula))
        in_order = dict.fromkeys(array.whole for array in (*network.given_arrays, *read, *network.arrays))
        self.arrays = {name_of(array): array for array in in_order}
        # Where stages coincide, yhat is also h5 and z5.
        aliases = (pair for stage in network.stages for pair in stage.aliases.items())
        self._spellings = {name_of(one): array for array, others in aliases for one in others} | self.arrays
        for name, array in self._spellings.items():
            self._spellings[name] = self._spellings.get(name_of(array), array)

    def gradient_id(self, subject: Named) -> str:
        return f"d{self.objective}/d{name_of(subject)}"

    def question(self, subject: Named) -> Variable:
        """Its id is formula:dL/dW3."""
        return state(FORMULA.rstrip(":"), self.network.gradient(whole_of(subject)))

    def subject(self, gradient_id: str) -> Named | None:
        """W3, for dL/dW3 or formula:dL/dW3."""
        typed, opening = re.sub(f"(?i)^{FORMULA}", "", compact(gradient_id)), f"d{self.objective}/d"
        if not typed.casefold().startswith(opening.casefold()):
            return None
        array = self._spelt(typed[len(opening) :])
        return array if array and self._has_gradient(array) else None

    def _spelt(self, typed: str) -> Named | None:
        alike = {array for name, array in self._spellings.items() if name.casefold() == typed.casefold()}
        return self._spellings.get(typed) or (alike.pop() if len(alike) == 1 else None)

    @cached_property
    def _differentiated(self) -> set[object]:
        return {equation.variable for equation in self.network.backward}

    def _has_gradient(self, array: Named) -> bool:
        sample = self.network.samples[0]
        return any(sample.gradient(one) in self._differentiated for one in entries_of(array, sample.number))

    @property
    def trained(self) -> list[Named]:
        parameters = set(self.network.parameters)
        return [array for array in self.network.given_arrays if entries_of(array)[0] in parameters]

    @property
    def example(self) -> str:
        return self.gradient_id((self.trained or self.network.given_arrays)[0])

    def made_from(self, subject: Named) -> set[Named]:
        """The later arrays that it goes into. The backward pass has found their gradients by now."""
        reached = {subject}
        for name, formula, *_ in self.definitions:
            if any(operand.whole in reached for operand in names_in(formula)):
                reached.add(name.whole)
        return set(filter(self._has_gradient, reached - {subject}))

    @cached_property
    def letters(self) -> dict[str, int]:
        """The lengths that a derivation in symbols has letters for."""
        sizes = (size for array in self.arrays.values() for size in array.shape)
        return {letter_of(size): int(size) for size in sizes if letter_of(size).isidentifier()}

    def gradient_names(self, arrays: Iterable[Named]) -> dict[str, Array]:
        """dL/dz3 is read as the one name dL_dz3, and is also delta3."""
        wanted, found = set(arrays), dict[str, Array]()
        for name, array in self._spellings.items():
            if array in wanted:
                found[f"d{self.objective}_d{name}"] = array.gradient
                if self.network.stages and name[0] == "z" and name[1:].isdecimal():
                    found[f"delta{name[1:]}"] = array.gradient
        return found

    def known(self, subject: Named, lengths: dict[str, int]) -> dict[str, Array]:
        """All that the formula for one gradient may use."""
        known: dict[str, Array] = {letter: constant(length) for letter, length in lengths.items()}
        if subject.rank == 2 and equal(*subject.shape):
            known["I"] = Diagonal((Ones((), Diagonal((subject,))),))
        return known | self.gradient_names(self.made_from(subject)) | self._spellings
