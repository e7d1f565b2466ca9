"""A gradient's paths, each as the partial derivatives that are multiplied along it."""

from derive.equations.equation import Equation
from derive.equations.variable import Variable, Vector, gradient
from derive.values.derivation import Derivation
from derive.values.links import link


def chain_rule(derivation: Derivation, equation: Equation, most: int) -> list[Vector]:
    """Past `most` paths, the first two and the last, with no factors in the place of those left out."""
    variable = equation.variable

    def path(via: Variable) -> Vector:
        objective, start = variable.of[:2]
        via = via._replace(step=0)
        onward = () if via == objective else (gradient(via, objective),)
        factors = (*onward, link(derivation, start, via))
        return tuple(factor.after(variable.step) for factor in factors)

    if len(equation.via) > most:
        return [*map(path, equation.via[:2]), (), path(equation.via[-1])]
    return list(map(path, equation.via))
