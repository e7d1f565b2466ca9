"""A layer of the lecturer's own: its formulas read `x` and its parameters, and it hands on the last."""

from derive.arrays.expression import named
from derive.arrays.parts import Expanded
from derive.config.array_formulas import BadFormula, definitions_of
from derive.config.kinds.stages import LayerMisfit, Stages

NEEDS = ("formulas",)


def write(layer: Stages) -> None:
    try:
        *inner, last = definitions_of(layer.spec.formulas, {"x": layer.x, **layer.parameters}, layer.number)
    except BadFormula as bad:
        raise LayerMisfit("formulas", f"'{bad.name}' {bad.cause}") from None
    layer.definitions += inner
    # A layer's output has at least one axis, so a lone number is a vector of one.
    layer.finish(last.formula if last.formula.rank else Expanded((last.formula,), 0), last.typed)
    layer.aliases.setdefault(layer.sums, []).append(
        named("node", layer.sums.shape, layer.number, last.name.name)
    )
