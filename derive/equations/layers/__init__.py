"""Layers write their forward equations. They hold no calculus.

To add a kind: its keys and shape in config/, a function here that writes its sums, and its templates.
"""

from collections.abc import Callable

from derive.config.arrays import Shape, flat, shape
from derive.config.formulas import names_in
from derive.config.model import PARAMETER_KEYS, Config, LayerConfig
from derive.equations.activations import activate
from derive.equations.equation import Sheet
from derive.equations.form import total
from derive.equations.formulas import formula_form
from derive.equations.layers import grids, sequences
from derive.equations.layers.layer import Layer
from derive.equations.variable import Variable, Vector, tensor

__all__ = ["Layer", "formula_graph", "write_layer"]

_WRITERS: dict[str, Callable[[Sheet, Layer], None]] = {
    "dense": sequences.dense,
    "conv": grids.conv,
    "maxpool": grids.pool,
    "avgpool": grids.pool,
    "flatten": grids.flatten,
    "rnn": sequences.rnn,
    "attention": sequences.attention,
    "layernorm": sequences.layernorm,
}


def write_layer(sheet: Sheet, spec: LayerConfig, earlier: list[Vector], result: Shape, last: bool) -> Layer:
    """`earlier` holds the input and each earlier layer's output."""
    number, inputs = len(earlier), earlier[-1]
    parameters = {}
    for role, key in PARAMETER_KEYS.items():
        if values := getattr(spec, key):
            parameters[role] = tensor(role, shape(values), number)
            sheet.give(parameters[role], flat(values))

    def stage(role: str, form: Shape, same_as: Vector | None = None) -> Vector:
        names = tensor(role, form, 0 if role == "yhat" else number, inputs[0].sample)
        for variable, alias in zip(same_as or (), names, strict=False):
            sheet.aliases.setdefault(variable, []).append(alias)
        return same_as or names

    skipped = () if spec.residual is None else earlier[spec.residual]
    # A recurrent layer has a state for each time step, even if it hands on only the last.
    worked = (inputs[-1].indices[0], result[-1]) if spec.type == "rnn" else result
    outputs = stage("h", result, same_as=stage("yhat", result) if last else None)
    activations = stage("a" if skipped else "h", worked) if skipped or worked != result else outputs
    sums = stage("z", worked, same_as=activations if spec.activation == "identity" else None)
    layer = Layer(number, spec, parameters, inputs, sums, activations, skipped, outputs)

    _WRITERS[spec.type](sheet, layer)
    if sums != activations and spec.type != "rnn":
        activate(sheet, spec.activation, sums, activations)
    if activations != outputs:
        for i, (output, activation) in enumerate(zip(outputs, activations[-len(outputs) :], strict=True)):
            sheet.write(output, total(1 + bool(skipped)), activation, *skipped[i : i + 1])
    return layer


def formula_graph(sheet: Sheet, config: Config) -> Layer:
    """The whole graph as one layer. Its inputs are the variables that are not trained."""
    named = {name: Variable("variable", name=name) for name in config.variables}
    sheet.give(named.values(), config.variables.values())
    trained = tuple(named[name] for name in config.train)
    fixed = tuple(variable for variable in named.values() if variable not in trained)
    nodes = tuple(Variable("node", name=name) for name in config.formulas)
    named |= {node.name: node for node in nodes}
    for node in nodes:
        text = config.formulas[node.name]
        used = tuple(name for name in names_in(text) if name in named)
        sheet.write(node, formula_form(text, used), *map(named.__getitem__, used))
    spec, objective = LayerConfig("formulas"), nodes[-1:]
    return Layer(1, spec, {"variable": trained}, fixed, nodes, nodes, (), objective)
