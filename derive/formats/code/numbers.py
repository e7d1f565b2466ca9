"""The handbook's numbers as Python's."""

import sys
from collections.abc import Sequence

from derive.arrays.expression import Named
from derive.arrays.nested import Nested, nested
from derive.equations.expansion import entries_of
from derive.equations.variable import Vector
from derive.refusal import Fault, Refusal
from derive.values.arithmetic import Number
from derive.values.derivation import Derivation
from derive.values.rounding import in_full, significant

WIDTH = 84


def number(value: Number) -> str:
    numeral = in_full(value, 15)
    text = numeral.text if numeral else f"{float(value):.15g}"
    return text + ".0" if text.lstrip("-").isdigit() else text


class Literals:
    """Unrounded, as nested lists."""

    def __init__(self, derivation: Derivation) -> None:
        self._values, self._network = derivation.unrounded, derivation.network

    def __call__(self, array: Named, sample: int = 0) -> str:
        return _bracketed(self._texts(array, sample))

    def of_batch(self, array: Named) -> str:
        return _bracketed(tuple(self._texts(array, sample.number) for sample in self._network.samples))

    def _texts(self, array: Named, sample: int) -> Nested:
        entries = entries_of(array.subject, sample)
        wanted: Vector = tuple(map(self._network.gradient, entries)) if array.is_gradient else entries
        texts = [number(self._values[variable]) for variable in wanted]
        return nested(texts, array.shape) if array.rank else texts[0]


def _bracketed(array: str | Sequence[Nested], indent: str = "") -> str:
    if isinstance(array, str):
        return array
    inner = indent + "    "
    parts = [_bracketed(part, inner) for part in array]
    if len(line := "[" + ", ".join(parts) + "]") <= WIDTH or isinstance(array[0], str):
        return line
    return "[\n" + "".join(f"{inner}{part},\n" for part in parts) + indent + "]"


def check_range(derivation: Derivation, library: str, format_name: str) -> None:
    network = derivation.network
    forward = (equation.variable for equation in network.forward)
    for variable in (*forward, *map(network.gradient, network.parameters)):
        if abs(value := derivation.unrounded[variable]) > sys.float_info.max:
            message = (
                f"{variable.id} is {significant(value, 3).text}, but {library}'s numbers end at 1.8e308, so "
                f"no script can check it. Use smaller numbers, or leave out the format '{format_name}'."
            )
            raise Refusal(Fault(derivation.config.source, 0, message))
