"""What each array is called in a script: its id, unless Python, the script or another array has that name."""

import builtins
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, count
from keyword import kwlist

from derive.arrays.expression import Named
from derive.equations.expansion import whole_of

NOW, BEFORE = ("t",), ("t-1",)


def id_of(array: Named) -> str:
    return whole_of(array).id


class Names:
    def __init__(self, arrays: Iterable[Named], own: Iterable[str]) -> None:
        """The `arrays` have the first choice, so that no name of ours displaces one of the lecturer's."""
        self._taken = {*kwlist, *vars(builtins), *own}
        self._names: dict[Named, str] = {}
        for array in arrays:
            self(array)

    def __call__(self, array: Named, sample: str = "") -> str:
        """`sample` is the index that picks one sample's, where the code holds a whole batch's."""
        if array.at == BEFORE and not array.is_gradient:
            return self._chosen(array, f"{self(array.whole)}_prev")
        if array.at:
            return f"{self(array.whole, sample)}[{_index(array)}]"
        if array.is_gradient:
            return self._chosen(array, "d" + self(array.subject).lstrip("_")) + sample
        # A recurrent layer's last state has the same id as all of its states.
        is_twin = not array.name and id_of(array) in self._names.values()
        return self._chosen(array, id_of(array) + "_last" * is_twin) + sample

    def _chosen(self, array: Named, wish: str) -> str:
        """The lecturer's names start with a letter, so a leading underscore can't clash with one."""
        # The lecturer's arrays are known by name, whatever sizes they are derived at.
        array = replace(array, sizes=()) if array.name else array
        if array not in self._names:
            choices = chain([wish], ("_" * length + wish for length in count(1)))
            self._names[array] = next(name for name in choices if name not in self._taken)
            self._taken.add(self._names[array])
        return self._names[array]


def _index(row: Named) -> str:
    (time,) = row.at
    if isinstance(time, str):
        return time.replace("-", " - ")
    return "-1" if time == row.sizes[0] else str(time - 1)
