"""A derivation in symbols is checked at numbers that it never shows."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from derive.config.letters import DRAWS, seeded
from derive.config.model import Config

_TINY_STEP = Fraction(1, 10**6)  # so that the step stays where the formulas have values


def stand_ins(config: Config) -> Iterator[Config]:
    """To be tried in turn, until every formula has a value. Of a batch, one sample is derived."""
    if not config.in_symbols:
        yield config
        return
    config = replace(config, input=config.input[:1], target=config.target[:1], batch=False)
    config = replace(config, steps=1, rounding="exact", lr=_TINY_STEP)
    yield config
    for draw in range(1, DRAWS) if config.letters else ():
        yield replace(config, variables=seeded(config.letters, config.formulas, draw))
