"""A whole vector or matrix of a training step, such as `step["dL/dW3"]`."""

from collections.abc import Callable
from typing import Any, NoReturn

from derive.api.quantity import Quantity
from derive.explain.arrays import ArrayExplanation
from derive.formats.terminal import array_explained, laid_out
from derive.refusal import Fault, Refusal
from derive.values.wholes import place_of
from derive.working.lines import Line
from derive.working.whole import Whole


class Array(Quantity):
    """Its numbers are in `tolist()` and `entries`. A derivation in symbols has only formulas and shapes."""

    def __init__(self, whole: Whole, by_id: Callable[[str], Quantity]) -> None:
        super().__init__(whole.working, whole.variable)
        self._whole, self._by_id = whole, by_id

    def _refuse(self) -> NoReturn:
        if self._whole.entries:
            cure = f"Use tolist(), or ask for an entry, such as {self._whole.entries[0].id}."
            cause = f"'{self.id}' is a whole array, and this needs one number. {cure}"
        else:
            cause = f"'{self.id}' is derived in symbols, and has no numbers. Use its shape, latex or working."
        raise Refusal(Fault(self._working.config.source, 0, cause))

    @property
    def _number(self) -> NoReturn:
        self._refuse()

    @property
    def shape(self) -> tuple[int | str, ...]:
        return self._whole.lengths

    @property
    def entries(self) -> list[Quantity]:
        return [Quantity(self._working, entry) for entry in self._whole.entries or self._refuse()]

    def tolist(self) -> Any:
        """An entry that a mask leaves out is None."""
        values = {place_of(entry._number): entry.value for entry in self.entries}
        return _listed(values, self._whole.shape, ())

    @property
    def operands(self) -> list[Quantity]:
        return [self._by_id(operand.id) for operand in self._whole.operands]

    @property
    def _lines(self) -> list[Line]:
        return self._whole.lines

    @property
    def working(self) -> str:
        return "\n".join(map(laid_out, ArrayExplanation(self._whole).lines)) or self.id

    def explain(self) -> str:
        return array_explained(self._whole, self._working.config.language[0])


def _listed(values: dict[tuple[int, ...], float], shape: tuple[int, ...], place: tuple[int, ...]) -> Any:
    if len(place) == len(shape):
        return values.get(place)
    return [_listed(values, shape, (*place, index + 1)) for index in range(shape[len(place)])]
