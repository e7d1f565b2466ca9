"""Derivatives that training never needs by name: any link's own, and the gradient by any value."""

from collections import defaultdict
from functools import cached_property

from sympy import Add, Mul

from derive.equations.equation import Equation
from derive.equations.form import Form, slot
from derive.equations.variable import Variable, gradient, share, slope
from derive.values.derivation import Derivation
from derive.values.program import needed_for


def link(derivation: Derivation, operand: Variable, result: Variable) -> Variable:
    """A local derivative. One that leaves a sample, for the mean over the batch, still says which."""
    if (direct := share(operand, result, result)) in derivation.equations:
        return direct  # One of several paths to an objective: as a slope, it would be named like their sum.
    return slope(result, operand)._replace(sample=result.sample or operand.sample)


def local(name: Variable, operand: Variable, equation: Equation) -> Equation:
    """An operand that stands in several slots, as in x × x, has the sum of their derivatives."""
    at_hand = (*equation.operands, equation.variable, *equation.peers)
    terms, operands = [], list[Variable]()
    for position, filler in enumerate(equation.operands):
        if filler == operand:
            form, picks = equation.form.local(position)
            moved = {slot(i): slot(len(operands) + i) for i in range(form.size)}
            terms.append(form.expr.xreplace(moved) if operands else form.expr)
            operands += [at_hand[pick] for pick in picks]
    whole = form if len(terms) == 1 else Form(Add(*terms, evaluate=False), len(operands))
    return Equation(name, whole, tuple(operands))


class Links:
    """Writes the equations of such derivatives, in the first step, as they are asked for."""

    def __init__(self, derivation: Derivation) -> None:
        self._derivation, self._network = derivation, derivation.network
        self.equations: dict[Variable, Equation] = {}  # in the order of working

    @cached_property
    def _forward(self) -> dict[Variable, Equation]:
        return {equation.variable: equation for equation in self._network.forward}

    @cached_property
    def _objectives(self) -> set[Variable]:
        """A batch has gradients of each sample's loss, and of their mean or sum."""
        network = self._network
        of_batch = [network.data_loss] if network.config.separates_samples else []
        return {network.objective, *of_batch, *(sample.objective for sample in network.samples)}

    def derivative(self, top: Variable, bottom: Variable) -> Variable | None:
        """A loss has a gradient by all that it depends on. Any other result, a slope by each operand."""
        if top in self._objectives:
            return self._gradient(top, bottom)
        if top in self._forward and bottom in self._forward[top].operands:
            return self._link(bottom, top)
        return None

    def _has(self, variable: Variable) -> bool:
        return variable in self._derivation.equations or variable in self.equations

    def _link(self, operand: Variable, result: Variable, name: Variable | None = None) -> Variable:
        name = name or link(self._derivation, operand, result)
        if not self._has(name):
            via = () if name.role == "slope" else (result,)
            self.equations[name] = local(name, operand, self._forward[result])._replace(via=via)
        return name

    def _gradient(self, objective: Variable, start: Variable) -> Variable | None:
        users: dict[Variable, list[Variable]] = defaultdict(list)
        reached = {start: None}  # in the order of the forward pass
        for equation in needed_for([objective], self._network.forward):
            for operand in dict.fromkeys(v for v in equation.operands if v in reached):
                users[operand].append(equation.variable)
                reached[equation.variable] = None
        if not users:
            return None
        for variable in reversed(reached):
            if variable != objective and not self._has(gradient(variable, objective)):
                self._gather(objective, variable, users[variable])
        return gradient(start, objective)

    def _gather(self, objective: Variable, variable: Variable, users: list[Variable]) -> None:
        result = gradient(variable, objective)
        if users == [objective]:
            self._link(variable, objective, result)
            return
        terms, operands = [], list[Variable]()
        for user in users:
            if user == objective:
                terms.append(slot(len(operands)))
                operands.append(self._link(variable, user, share(variable, user, objective)))
            else:
                terms.append(Mul(slot(len(operands)), slot(len(operands) + 1), evaluate=False))
                operands += [gradient(user, objective), self._link(variable, user)]
        form = Form(Add(*terms, evaluate=False), len(operands))
        self.equations[result] = Equation(result, form, tuple(operands), via=tuple(users))
