"""What the loss asks of the prediction."""

from functools import cached_property

from derive.equations.losses import LOSSES
from derive.equations.network import Sample
from derive.equations.variable import Variable, Vector, rows
from derive.facts.topic import Topic

RANGES = {"sigmoid": (0, 1), "softmax": (0, 1), "tanh": (-1, 1), "relu": (0, None), "softplus": (0, None)}
FAMILIES = {
    "half_squared": "squared",
    "squared": "squared",
    "mse": "squared",
    "mae": "absolute",
    "bce": "logarithmic",
    "cross_entropy": "logarithmic",
    "output": "output",
}


class Loss(Topic):
    @cached_property
    def _targets(self) -> Vector:
        return tuple(target for sample in self.network.samples for target in sample.targets)

    @property
    def family(self) -> str:
        """Losses of one family have one explanation."""
        return FAMILIES.get(self.config.loss, "own")

    @property
    def is_own(self) -> bool:
        """Whether it is the lecturer's formula, and not a name."""
        return self.family == "own"

    @property
    def is_halved(self) -> bool:
        return self.config.loss == "half_squared"

    @property
    def is_binary(self) -> bool:
        return self.config.loss == "bce"

    @property
    def is_too_low(self) -> bool:
        """Of the prediction, where there is only one."""
        return self.side(self.network.samples[0].errors[0]) == "low"

    def side(self, error: Variable) -> str:
        """`low`, `high`, `on` the target, or on it only as `rounded`."""
        if self.value(error):
            return "low" if self.value(error) < 0 else "high"
        return "rounded" if self.unrounded(error) else "on"

    @cached_property
    def is_least_on_target(self) -> bool:
        """Only then does an error say which way the prediction should go."""
        if self.config.loss == "cross_entropy":
            return self._targets_add_up_to_1
        return self.config.loss in LOSSES

    @property
    def _targets_add_up_to_1(self) -> bool:
        targets = (row for sample in self.network.samples for row in rows(sample.targets))
        return all(sum(map(self.value, row)) == 1 for row in targets)

    @cached_property
    def has_soft_targets(self) -> bool:
        """Whether some target is neither a plain yes nor a plain no."""
        return any(self.value(target) not in (0, 1) for target in self._targets)

    @cached_property
    def is_out_of_reach(self) -> bool:
        """Whether some target lies outside what the last activation can give."""
        last = self.network.layers[-1]
        if last.skipped or last.spec.activation not in RANGES or self.config.loss not in LOSSES:
            return False
        least, most = RANGES[last.spec.activation]
        targets = map(self.value, self._targets)
        return any(target < least or (most is not None and target > most) for target in targets)

    @property
    def is_at_floor(self) -> bool:
        loss = self.network.data_loss
        return self.config.loss in LOSSES and not self.value(loss) and not self.unrounded(loss)

    def response(self, sample: Sample, output: Variable) -> str | None:
        """Whether raising one output alone `lowers` or `raises` the loss, if its gradient tells."""
        slope = self.value(sample.gradient(output))
        may_be_on_kink = self.config.loss not in LOSSES and self.derivation.check.kinks
        if not slope or sample.layers[-1].recurs or may_be_on_kink:
            return None
        return "lowers" if slope < 0 else "raises"

    @property
    def outputs_compete(self) -> bool:
        """After softmax, no output can rise alone."""
        last = self.network.layers[-1]
        return last.spec.activation == "softmax" and not last.skipped

    @property
    def outputs_feed_later_steps(self) -> bool:
        last = self.network.layers[-1]
        return last.recurs and last.steps > 1
