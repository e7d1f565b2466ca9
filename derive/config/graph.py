"""From `variables`, `formulas` and `train` to a formula graph in which every name is known."""

from graphlib import CycleError, TopologicalSorter
from typing import Any

from derive.config import limits
from derive.config.formulas import names_in, operations, unknown_name
from derive.config.model import Optimizer
from derive.config.sections import Entries
from derive.config.symbols import name_parts
from derive.refusal import suggestion

KEYS = ("variables", "formulas", "train")
NETWORK_KEYS = ("input", "target", "layers", "loss", "reduction", "l2", "l2_bias", "seed")
# The update's own ids, which a name of the user's would hide.
_TAKEN = {"rmsprop": ("alpha", "eps"), "adam": ("beta1", "beta2", "eps", "t")}
_UPDATE = 10  # operations, for each trained variable


def read_graph(entries: Entries, optimizer: Optimizer) -> dict[str, Any]:
    for key in NETWORK_KEYS:
        if key in entries.places:
            entries.refuse(key, f"'{key}' belongs to a network of layers, not to a formula graph. Remove it.")
    if entries.get("chapters") == ("loss",):
        entries.refuse("chapters", "a formula graph has no chapter on the loss. Choose another, by its name.")
    for key in ("variables", "formulas"):
        if key not in entries.places:
            entries.refuse(key, f"a formula graph needs '{key}'. Add it, with `name: value` lines.")
    variables, formulas = entries.get("variables"), entries.get("formulas")
    if not variables or not formulas:
        return {}
    taken = ("lr", *_TAKEN.get(optimizer.name, ()), *["momentum"] * bool(optimizer.momentum))
    printed: dict[tuple[str, str], str] = {}
    for name, (place, _) in (variables | formulas).items():
        if (twin := printed.setdefault(name_parts(name), name)) != name:
            entries.faults.append(place.fault(f"'{name}' and '{twin}' would print alike. Rename one."))
        if name in taken or (name in variables and name in formulas):
            owner = "a setting of the update" if name in taken else "a variable"
            entries.faults.append(place.fault(f"'{name}' is already the name of {owner}. Rename it."))
    for name, (place, text) in formulas.items():
        if cause := unknown_name(text, [*variables, *formulas]):
            entries.faults.append(place.fault(f"in '{name}', {cause}"))
    train = entries.get("train") or tuple(variables)
    for name in set(train) - variables.keys():
        entries.refuse(
            "train", f"'train' lists '{name}', which is not a variable. {suggestion(name, variables)}"
        )
    _check_work(entries, sum(operations(text) for _, text in formulas.values()) + _UPDATE * len(train))
    return {
        "variables": {name: value for name, (_, value) in variables.items()},
        "formulas": {name: formulas[name][1] for name in _in_order(entries, formulas)},
        "train": tuple(name for name in variables if name in train),
    }


def _check_work(entries: Entries, work: int) -> None:
    if work > limits.GRAPH_OPERATIONS:
        entries.refuse(
            "formulas",
            f"with their derivatives, these formulas take {work:,} operations, past the limit of "
            f"{limits.GRAPH_OPERATIONS:,}. Use fewer formulas, or give names to their repeated parts.",
        )
    elif (total := work * (entries.get("steps") or 1)) > limits.GRAPH_WORK:
        entries.refuse(
            "steps",
            f"operations × 'steps' is {total:,}, past a formula graph's limit of {limits.GRAPH_WORK:,}. "
            f"Use at most {limits.GRAPH_WORK // work:,} steps.",
        )


def _in_order(entries: Entries, formulas: dict[str, Any]) -> list[str]:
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
        return []
    objective, order = list(formulas)[-1], list[str]()
    while len(order) < len(uses):
        order.append(next(name for name in uses if name not in order and set(uses[name]) <= set(order)))
    if order[-1] != objective:
        message = f"the formula '{order[-1]}' needs '{objective}', but the last formula is the objective."
        entries.faults.append(formulas[order[-1]][0].fault(f"{message} Move the objective to the end."))
    return order
