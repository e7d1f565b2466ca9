"""What is true of these numbers. Python decides; the language files only word it."""

from functools import cache, partial

from derive.facts.contents import Contents
from derive.facts.gradients import Gradients
from derive.facts.kinds import Kinds
from derive.facts.layer import LayerFacts
from derive.facts.loss import Loss
from derive.facts.outcome import Outcome
from derive.facts.rates import Rates
from derive.facts.setup import Setup
from derive.facts.skips import Skips
from derive.facts.units import Units
from derive.values.derivation import Derivation


class Facts:
    def __init__(self, derivation: Derivation) -> None:
        self.contents = Contents(derivation)
        self.setup = Setup(derivation)
        self.of = cache(partial(LayerFacts, derivation))
        self.loss = Loss(derivation)
        self.units = Units(derivation)
        self.gradients = Gradients(derivation)
        self.skips = Skips(derivation)
        self.kinds = Kinds(derivation)
        self.rates = Rates(derivation)
        self.outcome = Outcome(derivation, self.rates)
