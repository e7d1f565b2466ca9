""" "Take this step": the new weights, as numbers that could have been typed."""

from contextlib import suppress

from derive.equations.variable import Variable
from derive.values.arithmetic import Undefined
from derive.values.derivation import Derivation
from derive.values.program import Program
from derive.values.rounding import Numeral, as_ratio, rounded

MOST_EXTRA = 9  # places beyond those that are printed
TOLERANCE = 20  # Rounding may cost a weight one part in so many of its change.


def next_weights(derivation: Derivation) -> dict[Variable, Numeral]:
    """Those that move. Exact values double in length with each step, so they are rounded: to the fewest
    places that keep each change, and that start the next step with the loss that this one ends with."""
    network, decimals = derivation.network, derivation.config.decimals
    moved = [theta for theta in network.parameters if derivation[theta.after()] != derivation[theta]]
    forward, promised = Program(network.forward), rounded(derivation[network.objective.after()], decimals)
    for least in range(MOST_EXTRA + 1):
        weights = {theta: _carried(derivation, theta, least) for theta in moved}
        givens = derivation.givens | {theta: numeral.value for theta, numeral in weights.items()}
        with suppress(Undefined):
            if rounded(forward(givens, derivation.rounder)[network.objective], decimals) == promised:
                break
    return weights


def _carried(derivation: Derivation, theta: Variable, least: int) -> Numeral:
    new = as_ratio(derivation[theta.after()])
    for extra in range(least, MOST_EXTRA + 1):
        numeral = rounded(new, derivation.config.decimals, extra)
        if TOLERANCE * abs(numeral.value - new) <= abs(new - derivation[theta]):
            break
    return numeral
