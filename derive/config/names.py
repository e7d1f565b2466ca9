"""The lecturer's own names, in a formula graph or a layer: all known, all distinct, and in working order."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from derive.config.document import Node
from derive.config.formulas import names_in, unknown_name
from derive.config.sections import Entries
from derive.config.symbols import name_parts

Placed = Mapping[str, tuple[Node, Any]]  # by name: where it stands in the file, and its value


def check_names(entries: Entries, given: Placed, formulas: Placed, taken: Mapping[str, str]) -> None:
    """`taken` has the names in use already, each with its meaning. A formula may use `x`, if that is one."""
    printed: dict[tuple[str, str], str] = {}
    for name, (place, _) in {**given, **formulas}.items():
        if (twin := printed.setdefault(name_parts(name), name)) != name:
            entries.faults.append(place.fault(f"'{name}' and '{twin}' would print alike. Rename one."))
        if name in taken or (name in given and name in formulas):
            owner = taken.get(name, "a variable")
            entries.faults.append(place.fault(f"'{name}' is already the name of {owner}. Rename it."))
    for name, (place, text) in formulas.items():
        if cause := unknown_name(text, [*given, *formulas, *taken.keys() & {"x"}]):
            entries.faults.append(place.fault(f"in '{name}', {cause}"))


def in_order(entries: Entries, formulas: Placed, last_is: str) -> dict[str, str]:
    """As they were typed, except that each comes after those that it uses."""
    uses = {
        name: [used for used in names_in(text) if used in formulas] for name, (_, text) in formulas.items()
    }
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        message = f"the formula '{cycle[0]}' depends on itself, in the cycle {' -> '.join(cycle)}. Break it."
        entries.faults.append(formulas[cycle[0]][0].fault(message))
        return {}
    last, order = list(formulas)[-1], list[str]()
    while len(order) < len(uses):
        order.append(next(name for name in uses if name not in order and set(uses[name]) <= set(order)))
    if order[-1] != last:
        message = f"the formula '{order[-1]}' needs '{last}', but the last formula is {last_is}."
        entries.faults.append(formulas[order[-1]][0].fault(f"{message} Move {last_is} to the end."))
    return {name: formulas[name][1] for name in order}
