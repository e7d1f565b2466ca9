"""From `variables` or `shapes`, `formulas` and `train` to a formula graph whose names and shapes fit."""

from typing import Any

from derive.arrays.expression import Definition, Named, named
from derive.arrays.nested import Nested, shape
from derive.arrays.sizes import described
from derive.config import limits
from derive.config.array_formulas import BadFormula, definitions_of, work_of
from derive.config.formulas import operations
from derive.config.kinds.stages import free
from derive.config.letters import Letters, lengths_for, seeded
from derive.config.model import Optimizer
from derive.config.names import Placed, check_names, in_order
from derive.config.sections import Entries
from derive.refusal import suggestion

KEYS = ("variables", "shapes", "formulas", "train")
NETWORK_KEYS = ("input", "target", "layers", "loss", "reduction", "l2", "l2_bias", "seed")
# The update's own ids, which a name of the user's would hide.
_TAKEN = {"rmsprop": ("alpha", "eps"), "adam": ("beta1", "beta2", "eps", "t")}
_UPDATE = 10  # operations, for each trained variable


def graph_of(
    variables: dict[str, Nested], letters: Letters, formulas: dict[str, str]
) -> tuple[dict[str, Named], list[Definition]]:
    """Each variable, and the formulas over them. The last is the objective."""
    shapes = lengths_for(letters, formulas) or {name: free(shape(value)) for name, value in variables.items()}
    given = {name: named("variable", lengths, name=name) for name, lengths in shapes.items()}
    return given, definitions_of(formulas, given)


def read_graph(entries: Entries, optimizer: Optimizer) -> dict[str, Any]:
    _check_keys(entries)
    given, formulas = entries.get("variables") or entries.get("shapes"), entries.get("formulas")
    if not given or not formulas:
        return {}

    taken = ("lr", *_TAKEN.get(optimizer.name, ()), *["momentum"] * bool(optimizer.momentum))
    check_names(entries, given, formulas, dict.fromkeys(taken, "a setting of the update"))
    train = entries.get("train") or tuple(given)
    for name in set(train) - given.keys():
        entries.refuse("train", f"'train' lists '{name}', which is not a variable. {suggestion(name, given)}")
    values = {name: value for name, (_, value) in given.items()}
    keys: dict[str, Any] = {
        "formulas": in_order(entries, formulas, "the objective"),
        "train": tuple(name for name in given if name in train),
        "shapes": (),
        "letters": values if "shapes" in entries.places else {},
        "variables": values,
    }
    if not entries.faults:
        _check_graph(entries, formulas, keys)
    if keys["letters"] and not entries.faults:
        keys |= {"variables": seeded(keys["letters"], keys["formulas"]), "detail": "symbols"}
    return keys


def _check_keys(entries: Entries) -> None:
    for key in NETWORK_KEYS:
        if key in entries.places:
            entries.refuse(key, f"'{key}' belongs to a network of layers, not to a formula graph. Remove it.")
    if entries.get("chapters") == ("loss",):
        entries.refuse("chapters", "a formula graph has no chapter on the loss. Choose another, by its name.")
    if "shapes" in entries.places and "variables" in entries.places:
        entries.refuse(
            "shapes", "'shapes' takes the place of 'variables', for no numbers. Keep one of the two."
        )
    for key in ("variables", "formulas"):
        if key not in entries.places and (key == "formulas" or "shapes" not in entries.places):
            entries.refuse(key, f"a formula graph needs '{key}'. Add it, with `name: value` lines.")


def _check_graph(entries: Entries, formulas: Placed, keys: dict[str, Any]) -> None:
    try:
        given, definitions = graph_of(keys["variables"], keys["letters"], keys["formulas"])
    except BadFormula as bad:
        entries.faults.append(formulas[bad.name][0].fault(f"'{bad.name}' {bad.cause}"))
        return
    objective = definitions[-1].name
    if objective.rank:
        cause = f"the last formula is the objective, and must be one number, but '{objective.name}' is"
        cure = f"Add a formula such as sum({objective.name}^2), or pick one entry."
        entries.faults.append(
            formulas[objective.name][0].fault(f"{cause} {described(objective.shape)}. {cure}")
        )
    steps = entries.get("steps") or 1
    _check_operations(
        entries, sum(map(operations, keys["formulas"].values())) + _UPDATE * len(keys["train"]), steps
    )
    if any(variable.rank for variable in given.values()):
        _check_arrays(entries, sum(variable.size for variable in given.values()), work_of(definitions), steps)


def _check_operations(entries: Entries, work: int, steps: int) -> None:
    if work > limits.GRAPH_OPERATIONS:
        entries.refuse(
            "formulas",
            f"with their derivatives, these formulas take {work:,} operations, past the limit of "
            f"{limits.GRAPH_OPERATIONS:,}. Use fewer formulas, or give names to their repeated parts.",
        )
    elif work * steps > limits.GRAPH_WORK:
        entries.refuse(
            "steps",
            f"operations × 'steps' is {work * steps:,}, past a formula graph's limit of "
            f"{limits.GRAPH_WORK:,}. Use at most {limits.GRAPH_WORK // work:,} steps.",
        )


def _check_arrays(entries: Entries, numbers: int, work: int, steps: int) -> None:
    work += numbers  # Each has a gradient, and perhaps an update.
    found = f"over these arrays the formulas take {work:,} connections"
    if numbers > limits.PARAMETERS:
        cause = f"the variables hold {numbers:,} numbers, past the limit of {limits.PARAMETERS:,}."
        entries.refuse("formulas", f"{cause} Use smaller arrays.")
    elif work > limits.STEP_WORK:
        entries.refuse("formulas", f"{found}, past the limit of {limits.STEP_WORK:,}. Use smaller arrays.")
    elif work * steps > limits.TOTAL_WORK:
        cure = f"Use at most {limits.TOTAL_WORK // work:,} steps."
        entries.refuse(
            "steps", f"{found}; times 'steps', that is past the limit of {limits.TOTAL_WORK:,}. {cure}"
        )
    elif entries.get("detail") == "full" and work > limits.FULL_DETAIL_WORK:
        limit = f"past the limit of {limits.FULL_DETAIL_WORK:,} for `detail: full`"
        entries.refuse("detail", f"{found}, {limit}. Use 'auto'.")
