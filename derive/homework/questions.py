"""What is asked, in which part of the sheet, and what must be worked out on the way."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cached_property

from sympy import Mul

from derive.config.document import Node
from derive.config.fields import Number, lookup, noting
from derive.equations.optimizers import CLOCK
from derive.equations.variable import DERIVATIVES, Variable
from derive.homework.claims import FORMULA, asks_formula
from derive.homework.formula_questions.names import Names
from derive.homework.slips import losses
from derive.refusal import Fault, Refusal, quoted
from derive.values.derivation import Derivation
from derive.values.program import needed_for

PARTS = {
    "forward": (),
    "loss": (),
    "backward": ("deltas",),
    "gradients": ("gradient",),
    "update": ("updates",),
    "after": (),
}
MOST_QUESTIONS = 400
_FORMULAS = {"formulas": ()}
_MARKS = Number(
    "a number from 0 to 100, with at most 2 decimal places", lambda n: 0 <= n <= 100 and 100 * n % 1 == 0
)


class Questions:
    def __init__(self, derivation: Derivation) -> None:
        self._derivation, self._network = derivation, derivation.network
        self._in_symbols = derivation.config.in_symbols

    def chosen(self, text: str) -> list[Variable]:
        """From a list of parts, of whole vectors and matrices such as dL/dW3, and of ids."""
        faults: list[Fault] = []
        asked: dict[Variable, None] = {}
        for word in _listed(text):
            with noting(faults):
                asked |= dict.fromkeys(self._named(word, "--ask"))
        if not faults and not 0 < len(asked) <= MOST_QUESTIONS:
            message = (
                f"that is {len(asked):,} questions. Ask for at least 1, up to the limit of {MOST_QUESTIONS}."
            )
            faults.append(Fault("--ask", 0, message))
        if faults:
            raise Refusal(*faults)
        numbers = [variable for variables in self.by_part(asked).values() for variable in variables]
        return numbers + [variable for variable in asked if asks_formula(variable.id)]

    def marks(self, text: str, asked: Sequence[Variable]) -> dict[str, float]:
        """Of the questions that are not worth 1, from a list such as `2, forward=0.5, dL/dW3=3`."""
        faults: list[Fault] = []
        worth = dict.fromkeys(asked, Fraction(1))
        for entry in _listed(text):
            word, _, number = map(str.strip, entry.rpartition("="))
            with noting(faults):
                marks = _MARKS.read(Node("--marks", 0, number), word or "marks")
                worth |= dict.fromkeys(self._among(word, asked) if word else asked, marks)
        if not faults and not any(worth.values()):
            faults.append(Fault("--marks", 0, "every question is worth 0. Give marks to at least one."))
        if faults:
            raise Refusal(*faults)
        return {variable.id: float(marks) for variable, marks in worth.items() if marks != 1}

    def _among(self, word: str, asked: Sequence[Variable]) -> list[Variable]:
        part = lookup(word, PARTS) if word not in self._derivation.ids and not self._in_symbols else None
        named = self.by_part(asked).get(part, []) if part else self._named(word, "--marks")
        if among := [variable for variable in named if variable in asked]:
            return among
        raise Refusal(Fault("--marks", 0, f"{quoted(word)} is not asked. Add it to --ask, or leave it out."))

    def _formulas(self, word: str, option: str) -> list[Variable]:
        """`formulas`, for all, or one such as formula:dL/dW3. Without numbers, dL/dW3 will do."""
        names, part = Names(self._network), lookup(word, PARTS | _FORMULAS)
        if part:
            return list(map(names.question, names.trained if part in ("formulas", "gradients") else ()))
        if subject := names.subject(word):
            return [names.question(subject)]
        cause = (
            f"{quoted(word)} is not a whole gradient" + ", and this config has no numbers" * self._in_symbols
        )
        cure = f"Ask for 'formulas', or for one such as {FORMULA}{names.example}."
        raise Refusal(Fault(option, 0, f"{cause}. {cure}"))

    def _named(self, word: str, option: str) -> list[Variable]:
        is_formulas = lookup(word, _FORMULAS) and word not in self._derivation.ids
        if self._in_symbols or is_formulas or asks_formula(word):
            return self._formulas(word, option)
        if word not in self._derivation.ids:
            if part := lookup(word, PARTS):
                return [variable for variable in self._usual if self._parts[variable] == part]
            if word in self._wholes:
                return self._wholes[word]
        variable = self._derivation.find(word, option, others=PARTS)
        if variable not in self._parts:
            raise Refusal(Fault(option, 0, f"{variable.id} is not worked out in the step. Ask for a result."))
        return [variable]

    @cached_property
    def _wholes(self) -> dict[str, list[Variable]]:
        wholes = defaultdict(list)
        for variable in self._parts:
            for name in self._network.names(variable):
                wholes[name.whole.id].append(variable)
        return wholes

    @cached_property
    def _usual(self) -> list[Variable]:
        """The results on the way to the new parameters, without local derivatives, shares and copies."""
        network = self._network
        ends = [network.objective, *(parameter.after() for parameter in network.parameters)]
        return [network.objective.after(), *ends] + [
            variable
            for variable, form, operands, *_ in needed_for(ends, network.step)
            if self._parts[variable] in ("loss", "gradients")
            or (
                (self._parts[variable] == "forward" or variable.role == "gradient")
                and operands
                and not _only_copies(form.expr)
            )
        ]

    @cached_property
    def _parts(self) -> dict[Variable, str]:
        network = self._network
        parts = dict.fromkeys(self._derivation.equations, "after")
        closing = losses(network).union(*(sample.errors for sample in network.samples))
        parts |= {e.variable: "loss" if e.variable in closing else "forward" for e in network.forward}
        parts |= {equation.variable: "backward" for equation in network.backward}
        parts |= {network.gradient(parameter): "gradients" for parameter in network.parameters}
        return parts | {equation.variable: "update" for equation in network.update}

    def by_part(self, variables: Iterable[Variable]) -> dict[str, list[Variable]]:
        """In the order of working, a vector at a time."""
        numbers = (variable for variable in variables if not asks_formula(variable.id))
        ordered = sorted(numbers, key=self._places.__getitem__)
        parts = {part: [v for v in ordered if self._parts[v] == part] for part in PARTS}
        return {part: members for part, members in parts.items() if members}

    @cached_property
    def _places(self) -> dict[Variable, int]:
        """Each quantity comes after all that it is made from, and beside the rest of its vector if it can."""
        equations = self._derivation.equations
        ends = {self._group(variable): place for place, variable in enumerate(equations)}
        places: dict[Variable, int] = {}
        waiting = sorted(equations, key=lambda v: (ends[self._group(v)], _indices(v)), reverse=True)
        while waiting:
            operands = equations[waiting[-1]].operands
            if missing := [v for v in operands if v in equations and v not in places]:
                waiting += reversed(missing)
            else:
                places.setdefault(waiting.pop(), len(places))
        return places

    def _group(self, variable: Variable) -> Variable:
        """Each parameter's update is worked to its end before the next begins."""
        if self._parts[variable] == "update":
            return variable
        return _vector(variable) if self._in_time(variable) else variable.whole

    def _in_time(self, variable: Variable) -> bool:
        """A recurrent layer is worked a time step at a time. Any other, a whole stage at a time."""
        subject = variable.of[1] if variable.role in DERIVATIVES else variable
        layers = self._network.layers
        if subject.role not in ("z", "a", "h", "yhat"):
            return False
        return layers[subject.layer - 1].spec.is_recurrent  # ŷ has no number, and is the last layer's.

    def working(self, asked: Iterable[Variable], known: Iterable[Variable] = ()) -> dict[str, list[Variable]]:
        """All that must be worked out to answer, by part. ReLU's slope and Adam's count need no line."""
        wanted, given = set(asked), set(known)
        equations = needed_for(wanted, [e for e in self._network.equations if e.variable not in given])
        plain = {e.variable for e in equations if e.variable.role == "slope" and e.form.is_constant}
        plain = (plain | {CLOCK.after()}) - wanted
        return self.by_part(e.variable for e in equations if e.variable not in plain)


def _listed(text: str) -> list[str]:
    """The comma in W1[1,2] does not part it."""
    return list(filter(None, map(str.strip, re.split(r",(?![^\[]*\])", text))))


def _only_copies(expr: Mul) -> bool:
    factors = [factor for factor in Mul.make_args(expr) if factor != 1]
    return len(factors) <= 1 and all(factor.is_Atom for factor in factors)


def _vector(variable: Variable) -> Variable:
    return variable._replace(indices=variable.indices[:-1], of=tuple(map(_vector, variable.of)))


def _indices(variable: Variable) -> tuple[int, ...]:
    return variable.indices + tuple(index for part in variable.of for index in part.indices)
