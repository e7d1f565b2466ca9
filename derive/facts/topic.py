from derive.equations.variable import Variable
from derive.values.arithmetic import Number
from derive.values.derivation import Derivation
from derive.values.rounding import as_ratio, rounded


class Topic:
    def __init__(self, derivation: Derivation) -> None:
        self.derivation, self.network, self.config = derivation, derivation.network, derivation.config
        self.objective, self.gradient = self.network.objective, self.network.gradient

    def value(self, variable: Variable) -> Number:
        """As a ratio, so that facts are worked out exactly and noise never breaks a tie."""
        return as_ratio(self.derivation[variable])

    def unrounded(self, variable: Variable) -> Number:
        """Under stepwise rounding, what the value would be if nothing were rounded."""
        return as_ratio(self.derivation.unrounded[variable])

    def print_alike(self, one: Number, other: Number) -> bool:
        return rounded(one, self.config.decimals).text == rounded(other, self.config.decimals).text
