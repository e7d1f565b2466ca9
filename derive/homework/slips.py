"""Common slips, each as a change to the equations. None knows a kind of layer.

To add one: a method that yields its changes, its place in `_editors` and NAMES, and its words.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import NamedTuple

from gmpy2 import mpq
from sympy import Add

from derive.equations.equation import Equation
from derive.equations.form import slot, total
from derive.equations.network import Network
from derive.equations.variable import LR, PENALTY, Variable
from derive.homework.edits import NOUGHT, UNITY, UPHILL, Change, Changes, keeping, swapped, times
from derive.homework.formulas import FormulaSlips
from derive.homework.matrices import MatrixSlips
from derive.homework.work import Rule
from derive.values.derivation import Derivation

# The most specific first.
NAMES = (
    "few_places",
    "not_updated",
    "shape",
    "no_transpose",
    "transposed_gradient",
    "transposed_weights",
    "flipped_kernel",
    "updated_weights",
    "every_cell",
    "skip_lost",
    "one_path",
    "slope_lost",
    "slope_from_input",
    "slope_at_output",
    "exp_lost",
    "log_base",
    "sample_variance",
    "bias_lost",
    "sign",
    "factor",
)
# The habits that a fair question must show up, and the ways of making them.
COMMON = {
    "no_transpose": ("",),
    "updated_weights": ("",),
    "skip_lost": ("", "forward"),
    "one_path": ("only path 0",),
    "slope_lost": ("",),
    "bias_lost": ("",),
    "sign": ("start", "update"),
    "factor": ("start",),
}
_SPANNING = ("both", "throughout", "half", "halves", "reduction")  # ways that join several sites
MOST_PATHS = 9  # among more, one would fit by chance


class Slip(NamedTuple):
    name: str
    way: str = ""  # which of that name: the path that was kept, say
    factor: Fraction | int = 1
    site: Variable | None = None  # a vector or matrix; None for wherever it can be made


FEW_PLACES, NOT_UPDATED = Slip("few_places"), Slip("not_updated")


class Slips:
    def __init__(self, derivation: Derivation) -> None:
        self._equations, network = derivation.equations, derivation.network
        self._derivation, self._parameters = derivation, set(network.parameters)
        steps = {variable.step for variable in self._equations}
        self._losses = {loss.after(step) for loss in losses(network) for step in steps}
        self.constants = {NOUGHT: mpq(0), UNITY: mpq(1), UPHILL: -derivation[LR]}
        # A mean that was taken for a sum, or a sum for a mean.
        counts = {2, len(network.samples), *(len(sample.outputs) for sample in network.samples)} - {0, 1}
        self._factors = [factor for n in sorted(counts) for factor in (Fraction(n), Fraction(1, n))]

    def _editors(self) -> list[tuple[str, Callable[[Equation], Changes]]]:
        matrices = MatrixSlips(self._derivation, self._is_loss)
        formulas = FormulaSlips(self._derivation, self._is_loss)
        return [
            ("not_updated", self._not_updated),
            ("no_transpose", matrices.no_transpose),
            ("transposed_gradient", matrices.transposed_gradient),
            ("transposed_weights", matrices.transposed_weights),
            ("flipped_kernel", matrices.flipped_kernel),
            ("updated_weights", self._updated_weights),
            ("every_cell", formulas.every_cell),
            ("skip_lost", self._skip_lost),
            ("one_path", self._one_path),
            ("slope_lost", self._slope_lost),
            ("slope_from_input", formulas.slope_from_input),
            ("slope_at_output", formulas.slope_at_output),
            ("exp_lost", formulas.exp_lost),
            ("log_base", formulas.log_base),
            ("sample_variance", formulas.sample_variance),
            ("bias_lost", self._bias_lost),
            ("sign", self._sign),
            ("factor", formulas.half_lost),
            ("factor", self._factor),
        ]

    @cached_property
    def all(self) -> dict[Slip, dict[Variable, Rule]]:
        """Each slip at each site, and as a habit where it has several, with the rules that it changes."""
        found: dict[Slip, dict[Variable, Rule]] = defaultdict(dict)
        for name, editor in self._editors():
            for variable, equation in self._equations.items():
                for rule, way, factor in editor(equation):
                    if way != "here":
                        found[Slip(name, way, factor)][variable] = rule
                    if way not in _SPANNING:
                        found[Slip(name, way, factor, _site(variable))][variable] = rule
        return {
            s: rules for s, rules in found.items() if not s.site or rules != found.get(s._replace(site=None))
        }

    @cached_property
    def common(self) -> list[Slip]:
        return [slip for slip in self.all if not slip.site and slip.way in COMMON.get(slip.name, ())]

    def in_result(self, variable: Variable, rule: Rule) -> Iterator[tuple[Slip, Rule]]:
        """The slips that any one answer may have."""
        for factor in (Fraction(-1), *self._factors, Fraction(10), Fraction(1, 10)):
            slip = Slip("sign" if factor < 0 else "factor", "answer", factor, variable)
            yield slip, Rule(times(rule.expr, factor), rule.operands)

    def _not_updated(self, equation: Equation) -> Changes:
        if LR in equation.operands:
            yield Change(Rule(slot(0), (equation.variable.after(-1),)))

    def _updated_weights(self, equation: Equation) -> Changes:
        if equation.via:
            early = self._parameters.intersection(equation.operands) - {equation.variable.of[1]}
            if early:
                yield Change(swapped(equation, {weight: weight.after() for weight in early}))

    def _skip_lost(self, equation: Equation) -> Changes:
        if _adds_skip(equation):
            yield Change(Rule(slot(0), equation.operands), "forward")
        paths = self._paths(equation)
        if paths:
            source = equation.variable.of[1].after(equation.variable.step)
            adds = [self._equations[via] for via in paths]
            kept = tuple(
                i for i, add in enumerate(adds) if not (_adds_skip(add) and add.operands[1] == source)
            )
            if len(kept) < len(paths):
                yield Change(keeping(equation, kept))

    def _one_path(self, equation: Equation) -> Changes:
        paths = self._paths(equation)
        if 1 < len(paths) <= MOST_PATHS:
            every, kind = range(len(paths)), "path" if equation.via else "share"
            for i, via in enumerate(paths):
                yield Change(keeping(equation, (i,)), f"only {kind} {i}")
                if len(paths) > 2:
                    yield Change(keeping(equation, tuple(j for j in every if j != i)), f"without {kind} {i}")
                if via.indices == equation.variable.of[1].indices and equation.via:
                    yield Change(keeping(equation, (i,)), "own")  # as when softmax is taken unit by unit

    def _paths(self, equation: Equation) -> list[Variable]:
        """Where each term of a gradient comes from, if it has several."""
        shares = [self._equations[v].via[0] for v in equation.operands if v.role == "share"]
        paths = list(equation.via) or shares
        return paths if len(paths) == len(Add.make_args(equation.form.expr)) > 1 else []

    def _slope_lost(self, equation: Equation) -> Changes:
        slopes = [v for v in equation.operands if self._is_slope(v)]
        if slopes:
            own = [s for s in slopes if s.of[0].indices == s.of[1].indices] or slopes
            yield Change(swapped(equation, {s: UNITY if s in own else NOUGHT for s in slopes}))
        elif self._is_slope(equation.variable):
            yield Change(Rule(slot(0), (UNITY,)), "here")

    def _bias_lost(self, equation: Equation) -> Changes:
        if not equation.variable.of and LR not in equation.operands:
            terms = equation.form.expr.args if equation.form.expr.is_Add else ()
            added = (v for i, v in enumerate(equation.operands) if _is_bias(v) and slot(i) in terms)
            if biases := dict.fromkeys(added, NOUGHT):
                yield Change(swapped(equation, biases))

    def _sign(self, equation: Equation) -> Changes:
        if LR in equation.operands:
            yield Change(swapped(equation, {LR: UPHILL}), "update")
        elif equation.variable.role == "gradient":
            way = "start" if self._starts_backward(equation) else "here"
            yield Change(Rule(times(equation.form.expr, Fraction(-1)), equation.operands), way)

    def _factor(self, equation: Equation) -> Changes:
        variable = equation.variable
        if LR in equation.operands:
            yield Change(swapped(equation, {LR: UNITY}), "lr")
        reduces = not variable.sample and any(v.sample for v in equation.operands)
        if self._starts_backward(equation) or reduces or self._is_loss(variable):
            # The loss and its gradients are kept apart: either may have the factor without the other.
            way = "loss" if self._is_loss(variable) else "batch" if reduces else "start"
            for factor in self._factors:
                rule = Rule(times(equation.form.expr, factor), equation.operands)
                yield Change(rule, way, factor)
                if reduces:
                    yield Change(rule, "reduction", factor)

    def _is_loss(self, variable: Variable) -> bool:
        return variable in self._losses

    def _is_slope(self, variable: Variable) -> bool:
        return variable.role == "slope" and not self._is_loss(variable.of[0])

    def _starts_backward(self, equation: Equation) -> bool:
        """Whether this is the loss's gradient by an output."""
        if equation.variable.role != "gradient" or len(equation.via) != 1:
            return False
        return self._is_loss(equation.via[0]) and not self._is_loss(equation.variable.of[1])


def losses(network: Network) -> set[Variable]:
    return {network.objective, network.data_loss, PENALTY, *(sample.loss for sample in network.samples)}


@lru_cache(maxsize=4096)
def _site(variable: Variable) -> Variable:
    """A student makes a slip in a whole layer at once, and in every sample."""
    return variable._replace(indices=(), sample=0, of=tuple(map(_site, variable.of)))


def _adds_skip(equation: Equation) -> bool:
    adds_two = equation.form.expr == total(2).expr and bool(equation.variable.indices)
    return adds_two and not _is_bias(equation.operands[1])


def _is_bias(variable: Variable) -> bool:
    """A formula graph says so only by the name."""
    return variable.is_bias or bool(re.fullmatch(r"(b|bias)_?\d*", variable.name))
