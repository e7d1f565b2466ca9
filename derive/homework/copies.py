"""Papers that answer another variant: copied from a neighbour, or entered under the wrong number."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from derive.config.model import Config
from derive.equations.network import Network
from derive.equations.variable import Variable
from derive.homework.judge import FOLLOW_THROUGH, RIGHT, ROUNDING, Judge, Judgement
from derive.values.derivation import givens
from derive.values.program import Program

SUSPECT = 0.15  # of the answers: with fewer strays than this, a paper is its own variant's
NEAR = 2  # units of the last place
LEAST_MATCHES = 2
BETTER = 4  # times fewer strays


class Key(NamedTuple):
    variant: int
    values: dict[Variable, float]


def key_of(variant: int, config: Config) -> Key:
    """Unchecked, and so quick enough to make for every variant."""
    network = Network(config)
    values = Program(network.equations)(givens(network))
    return Key(variant, {variable: float(value) for variable, value in values.items()})


def other_variant(
    judgements: Sequence[Judgement], unit: float, keys: Iterable[Key], judge_of: Callable[[int], Judge]
) -> int | None:
    """The variant that accounts for these answers far better than their own. `keys` may be lazy."""
    strays = _strays(judgements)
    missed = [one for one in judgements if one.verdict not in (RIGHT, ROUNDING)]
    numbers = {one.variable: float(one.claim.value) for one in missed if one.claim.value}
    if strays < max(LEAST_MATCHES, SUSPECT * len(judgements)) or len(set(numbers.values())) < LEAST_MATCHES:
        return None

    def matches(key: Key) -> int:
        return len({n for v, n in numbers.items() if abs(n - key.values.get(v, 0)) <= NEAR * unit})

    best = max(keys, key=matches, default=None)
    if not best or matches(best) < LEAST_MATCHES:
        return None
    there = judge_of(best.variant)([(one.variable, one.claim) for one in judgements])
    return best.variant if BETTER * _strays(there) <= strays else None


def _strays(judgements: Sequence[Judgement]) -> int:
    return sum(one.is_stray for one in judgements)


def disown(judgements: Iterable[Judgement]) -> None:
    """Another variant's answers agree with each other, but show neither work nor slips on this one."""
    for one in judgements:
        if one.verdict == FOLLOW_THROUGH:
            one.withhold()
        one.slip, one.origin, one.repeated = None, None, False
