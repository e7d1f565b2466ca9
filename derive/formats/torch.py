"""A PyTorch script that rebuilds the network and asserts the handbook's gradients."""

from collections.abc import Sequence
from typing import Any

from derive.arrays.expression import named, names_in
from derive.document.handbook import Handbook
from derive.formats import Files
from derive.formats.code.forward import blocks_of, forward_pass, read_by, with_finite_logs
from derive.formats.code.libraries import Torch
from derive.formats.code.numbers import check_range
from derive.formats.code.script import Script


def export(handbook: Handbook, stem: str, languages: Sequence[str]) -> Files:
    check_range(handbook.derivation, "PyTorch", "torch")
    script = Script(handbook, "torch", Torch, own="torch F check gradients")
    context = _graph(script) if handbook.config.formulas else _network(script)
    yield f"{stem}.torch.py", script.written(context)


def _graph(script: Script) -> dict[str, Any]:
    """Every variable's gradient is checked, trained or not."""
    definitions = with_finite_logs(script.definitions)
    lines = forward_pass(definitions, script.printer).splitlines()
    for place, definition in enumerate(definitions):
        if not names_in(definition.formula):  # Autograd refuses an objective that nothing leads to.
            lines[place] += ".requires_grad_()"
    return {"forward": "\n".join(lines), "objective": definitions[-1].name, "checked": script.shared}


def _network(script: Script) -> dict[str, Any]:
    """`predict` returns what the loss reads: the outputs, or the sums that it takes their logarithms from."""
    network = script.network
    *layers, loss = with_finite_logs(script.definitions)[: len(network.definitions) + 1]
    defined = {one.name.whole for one in layers}
    results = [name for name in names_in(loss.formula) if name in defined]
    is_early = network.stages[-1].outputs not in results
    layers = layers[:-1] if is_early else layers
    read = {name.whole for name in read_by(layers)}
    return {
        "forward": forward_pass(blocks_of(layers, network), script.printer, results),
        "inputs": [array for array in script.data if array in read],
        "results": results,
        "is_early": is_early,
        "targets": [array for array in script.data if array in names_in(loss.formula)],
        "loss": loss.formula,
        "objective": named(network.objective.role, ()),
        "checked": script.trained,
    }
