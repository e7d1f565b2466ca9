"""A traced module as a config: layers if some choice of samples allows it, and else a formula graph."""

from itertools import combinations
from math import prod
from typing import Any, NamedTuple

import torch

from derive.api.pytorch.chain import layers_of
from derive.api.pytorch.formulas import Formulas
from derive.api.pytorch.layout import Layout, Value, counted
from derive.api.pytorch.losses import Ending, Goal, as_formula
from derive.api.pytorch.reading import Stuck, choices_of_samples, input_value, read
from derive.api.pytorch.refusals import NAME, Unsupported, refusal
from derive.api.pytorch.running import Module, Tensor, numbers
from derive.api.pytorch.terms import Keys, Part, Written
from derive.api.pytorch.tracing import Node, call_of
from derive.api.source import Source, as_yaml
from derive.arrays.nested import Shape, nested
from derive.config.model import Config
from derive.refusal import Refusal


class Translation(NamedTuple):
    source: Source
    parts: list[tuple[str, Part]]  # what is trained, by id
    order: Tensor | None  # see `Ending`


class Translator:
    def __init__(self, module: Module, nodes: list[Node], typed: list[Any], goal: Goal, keys: Keys) -> None:
        self._names = {tensor: name for name, tensor in module.named_parameters()}
        self._nodes, self._typed, self._goal, self._keys = nodes, typed, goal, keys
        self._inputs = [call_of(node).result.cpu() for node in nodes[: len(typed)]]

    def translation(self) -> Translation:
        failures = []
        for samples, is_batch in choices_of_samples(self._nodes) if len(self._inputs) == 1 else ():
            try:
                return self._as_layers(samples, is_batch)
            except Stuck as stuck:
                failures.append(stuck)
                if stuck.progress == len(self._nodes):
                    break  # These are the samples, and another choice would change what the loss means.
        try:
            return self._as_graph()
        except Stuck as stuck:
            raise refusal(max([*failures, stuck], key=lambda failure: failure.progress).message) from None

    def _ending(self, inputs: list[Value]) -> Ending:
        layout = Layout(self._names)
        output = read(self._nodes, inputs, layout)
        if not output.term.samples:
            raise refusal("the module's output does not depend on its input.")
        try:
            return self._goal.applied(output, layout)
        except Unsupported as cause:
            raise Stuck(f"the loss {cause}.", len(self._nodes) - 1) from None

    def _as_layers(self, samples: Tensor, is_batch: bool) -> Translation:
        (given,) = self._inputs
        ending = self._ending([input_value(samples, given.shape)])
        try:
            written = layers_of(ending.output.term)
        except Unsupported as cause:
            raise Stuck(str(cause), len(self._nodes)) from None
        keys = {"target": ending.target, **written.keys, **self._keys, "loss": ending.loss}
        batch = given.flatten()[samples]
        as_typed = (
            self._typed[0] if torch.equal(samples.squeeze(0), counted(given.shape).squeeze(0)) else None
        )
        # A config's first layer decides whether the input is a batch, so a lone sample may need an axis.
        refusals = []
        for typed in [batch] if is_batch else [batch[0], batch]:
            exact = as_typed if as_typed is not None and typed.shape == given.shape else typed
            source = _source({"input": exact, **keys})
            try:
                with source.blamed():
                    config = source.read()
            except Refusal as found:
                refusals.append(found)
                continue
            if config.shapes[0] == samples.shape[1:]:
                return _checked(source, written, ending)
        if refusals:
            raise refusals[0]
        raise Stuck("a config would not read this input as the module does.", 0)

    def _as_graph(self) -> Translation:
        inputs = [input_value(counted(given.shape)[None], given.shape) for given in self._inputs]
        names = ["x"] if len(inputs) == 1 else [f"x{i + 1}" for i in range(len(inputs))]
        ending, keys = self._ending(inputs), dict(self._keys)
        shape = ending.output.term.shape
        is_batch = (
            not self._goal.criterion and self._inputs[0].dim() > 1 and shape[:1] == self._inputs[0].shape[:1]
        )
        try:
            formulas = Formulas(
                ending.output.term, {x.term: n for x, n in zip(inputs, names, strict=True)}, "yhat"
            )
            loss = as_formula(
                str(ending.loss or Config.loss), shape[0] if is_batch else 1, keys.pop("reduction", "mean")
            )
        except Unsupported as cause:
            raise Stuck(str(cause), len(self._nodes)) from None
        variables = dict(zip(names, self._inputs, strict=True))
        variables |= {name: part.values for name, part in formulas.parts.items()}
        if ending.target is not None:
            variables["y"] = _shaped(ending.target, shape)
        train = [name for name, part in formulas.parts.items() if part.is_trained]
        if not train:
            raise refusal("the module has nothing to train.")
        graph = {"variables": variables, "formulas": formulas.lines | {"L": loss}, "train": train}
        return _checked(_source(graph | keys), Written(graph, list(formulas.parts.items())), ending)


def _source(keys: Keys) -> Source:
    return Source(as_yaml(numbers(keys), NAME), NAME, "handbook")


def _shaped(target: Any, shape: Shape) -> Any:
    entries = _entries(numbers(target))
    if len(entries) != prod(shape):
        raise refusal(
            f"the target has {len(entries)} numbers, but the output has {prod(shape)}. Give one for each."
        )
    return nested(entries, shape) if shape else entries[0]


def _entries(given: Any) -> list[Any]:
    return [entry for item in given for entry in _entries(item)] if isinstance(given, list) else [given]


def _checked(source: Source, written: Written, ending: Ending) -> Translation:
    trained = [(name, part) for name, part in written.parts if part.is_trained]
    for (_, one), (_, other) in combinations(trained, 2):
        if one.tensor is other.tensor and torch.isin(one.places, other.places).any():
            raise refusal(f"'{one.name}' is used in parts that overlap, which a config can't say.")
    return Translation(source, trained, ending.order)
