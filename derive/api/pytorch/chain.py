"""Cuts the terms into a chain of layers, from the output back. Built-in layers are preferred."""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import torch

from derive.api.pytorch.formulas import Formulas, in_one_line
from derive.api.pytorch.refusals import Unsupported
from derive.api.pytorch.terms import ACTIVATIONS, SUM, Keys, Part, Term, Written, needed_by, terms_in
from derive.config import limits
from derive.config.model import BIAS_ROLES, GATES, PARAMETER_KEYS

_ROLES = {key: role for role, key in PARAMETER_KEYS.items()}
Skips = frozenset[Term]  # what later layers add, and so what some layer must hand on


class _Layer(NamedTuple):
    source: Term
    keys: Keys
    parts: list[tuple[str, Part]]  # by the letters of their ids
    output: Term | None = None
    skipped: Term | None = None


def layers_of(output: Term) -> Written:
    layers = _Chain(output).layers(output, frozenset())
    if not layers:
        raise Unsupported("the module computes nothing from its input.")
    outputs = [layers[0].source, *(layer.output for layer in layers)]
    written = Written({"layers": []}, [])
    for number, layer in enumerate(layers, 1):
        skip = {"residual": outputs.index(layer.skipped)} if layer.skipped else {}
        written.keys["layers"].append(layer.keys | skip)
        written.parts += [(f"{stem}{number}", part) for stem, part in layer.parts]
    return written


class _Chain:
    def __init__(self, output: Term) -> None:
        self._output, self._terms = output, needed_by(output)
        self._before = cache(lambda term: set(needed_by(term)))
        self._users: dict[Term, set[Term]] = {term: set() for term in self._terms}
        for term in self._terms:
            for operand in term.operands:
                self._users[operand].add(term)
        self._failed: dict[tuple[Term, Skips], Unsupported] = {}

    def layers(self, term: Term, skips: Skips) -> list[_Layer]:
        """Those that lead to the term."""
        if term.is_input:
            return []
        skips -= {term}
        cause = self._failed.get((term, skips))
        for body, skipped in () if cause else _sums(term):
            wanted = skips | {skipped} if skipped else skips
            try:
                layer = self._built_in(body, wanted) or self._of_formulas(body, wanted)
                if not wanted <= self._before(layer.source):
                    raise Unsupported(f"{term.subject} joins branches that are not a chain with skips.")
                return [*self.layers(layer.source, wanted), layer._replace(output=term, skipped=skipped)]
            except Unsupported as found:
                cause = found
        assert cause
        self._failed[term, skips] = cause
        raise cause

    def _built_in(self, term: Term, skips: Skips) -> _Layer | None:
        core, activation = self._activation(term, skips)
        options = {"activation": activation} if activation else {}
        if core.kind == "last" and core not in skips:
            core, options = core.operands[0], options | {"output": "last"}
        if core.layer is None or core in skips or (activation and "output" in core.layer):
            return None
        source, weights = core.source, terms_in(core.layer)
        if not (source and source.samples):
            return None
        inside = set(needed_by(core, [source]))
        if not all(one.part and self._is_only_for(one, inside) for one in weights):
            return None
        frozen = _frozen(core.layer)
        if frozen is None:
            return None
        return _Layer(source, _with_numbers(core.layer) | frozen | options, _parts(core.layer))

    def _activation(self, term: Term, skips: Skips) -> tuple[Term, str]:
        """What is left without the activation, and its name or its formula in z."""
        core = term
        while not core.is_input and core not in skips:
            source = self._source(core)
            if not all(map(_is_entrywise, needed_by(core, [source]))):
                break
            core = source
        if term.formula in ACTIVATIONS and core in (term, term.operands[0]):
            return term.operands[0], ACTIVATIONS[term.formula]
        if core is term or len(needed_by(term, [core])) > limits.NESTING:
            return term, ""
        text = in_one_line(term, core, "z")
        return (core, text) if len(text) <= limits.TEXT else (term, "")

    def _of_formulas(self, term: Term, skips: Skips) -> _Layer:
        """It reaches back over all uses of its weights, and on to what a better layer can hand it."""
        options = {}
        if term is self._output and term.formula in ACTIVATIONS:  # A loss may need to see it.
            term, options = term.operands[0], {"activation": ACTIVATIONS[term.formula]}
            if term.is_input or self._ends_a_layer(term, skips):
                return _Layer(term, {"type": "formulas", "formulas": {"out": "x"}, **options}, [])
        source = self._source(term)
        while not source.is_input:
            inside = set(needed_by(term, [source]))
            is_closed = all(self._is_only_for(one, inside) for one in inside if not one.samples)
            if is_closed and source.rank and self._ends_a_layer(source, skips):
                break
            source = self._source(source)
        formulas = Formulas(term, {source: "x"}, "out")
        parameters = {name: part.values for name, part in formulas.parts.items()}
        if not all(part.is_trained for part in formulas.parts.values()):
            raise Unsupported(f"{term.subject} needs a constant array, which no layer can hold.")
        keys = {"type": "formulas", "parameters": parameters or None, "formulas": formulas.lines}
        return _Layer(source, keys | options, list(formulas.parts.items()))

    def _ends_a_layer(self, term: Term, skips: Skips) -> bool:
        return term in skips or any(
            self._built_in(body, skips | {skipped} if skipped else skips) for body, skipped in _sums(term)
        )

    def _is_only_for(self, given: Term, users: set[Term]) -> bool:
        """A constant may be written twice, but what is trained may not."""
        return self._users[given] <= users or not any(one.is_trained for one in self._before(given))

    def _source(self, term: Term) -> Term:
        """The nearest term that every path from the input to this one goes through."""
        waiting = {operand for operand in term.operands if operand.samples}
        for one in reversed(self._terms):
            if waiting == {one}:
                return one
            if one in waiting:
                waiting = waiting - {one} | {operand for operand in one.operands if operand.samples}
        raise Unsupported("the module's output does not depend on its input.")


def _sums(term: Term) -> Iterator[tuple[Term, Term | None]]:
    """Each way to see a term as a layer and the skip that is added to it. The last has no skip."""
    if term.formula == SUM:
        for body, skipped in (term.operands, term.operands[::-1]):
            if skipped.samples and skipped.shape == body.shape and skipped in needed_by(body)[:-1]:
                yield body, skipped
    yield term, None


def _is_entrywise(term: Term) -> bool:
    return term.kind == "entrywise" or not (term.operands or term.part)


def _frozen(layer: Keys) -> Keys | None:
    """The keys that keep fixed what PyTorch does, or None if there are none that would."""
    parts = _parts(layer)
    fixed = {role for role, part in parts if not part.is_trained}
    biases = {role for role, _ in parts if role in BIAS_ROLES}
    if not fixed:
        return {}
    if fixed < biases:
        raise Unsupported("a recurrent module trains only one of its two biases. Train both, or neither.")
    return {"train_bias": False} if fixed == biases else None


def _parts(layer: Keys) -> list[tuple[str, Part]]:
    if gates := GATES.get(layer.get("type", "")):
        return [(role + letter, part) for gate, letter in gates.items() for role, part in _parts(layer[gate])]
    return [(_ROLES[key], term.part) for key, value in layer.items() for term in terms_in(value) if term.part]


def _with_numbers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_numbers(item) for key, item in value.items()}
    weights = [term.part.values for term in terms_in(value) if term.part]
    return torch.cat(weights) if weights else value
