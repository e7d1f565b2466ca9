"""A formula speaks of one sample. This is the one operation that looks at the others."""

from dataclasses import dataclass, replace

from derive.arrays.expression import Algebra, Array, Entries, names_in, sum_of
from derive.arrays.nested import Shape


@dataclass(frozen=True)
class OverSamples(Array):
    name: str  # sum or mean
    count: int

    def _shape(self) -> Shape:
        return self.operands[0].shape

    def of_sample(self, number: int) -> Array:
        operand = self.operands[0]
        return operand.swapped({name: replace(name, sample=number) for name in names_in(operand)})

    def entries(self, algebra: Algebra) -> Entries:
        return self._entries(algebra, *(self.of_sample(n + 1).entries(algebra) for n in range(self.count)))

    def _entries(self, algebra: Algebra, *operands: Entries) -> Entries:
        alike = zip(*operands, strict=True)
        return [
            algebra.call("mean", terms) if self.name == "mean" else sum_of(algebra, terms) for terms in alike
        ]


def over_samples(name: str, array: Array, count: int) -> Array:
    return OverSamples((array,), name, count) if count > 1 else array
