"""Each layer's variables and scalar equations, from its formulas. They hold no calculus."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from derive.arrays.expression import Definition, Named, names_in
from derive.arrays.nested import flat
from derive.config.graph import graph_of
from derive.config.kinds import layers_of
from derive.config.kinds.stages import Stages
from derive.config.model import Config, LayerConfig
from derive.equations.equation import Equation, System
from derive.equations.expansion import OF_THE_BATCH, Terms, entries_of, outlines
from derive.equations.variable import Vector, rows


@dataclass(frozen=True, eq=False)
class Layer:
    """Each vector is flat, and its entries carry their indices. Stages that coincide are the same vector."""

    number: int
    spec: LayerConfig
    parameters: dict[str, Vector]  # by role or name, a frozen bias included
    inputs: Vector
    sums: Vector
    activations: Vector
    skipped: Vector
    outputs: Vector
    inner: dict[str, Vector] = field(default_factory=dict)  # the stages before the sums, by role or name
    givens: tuple[Vector, ...] = ()  # what is neither trained nor worked out, such as a mask

    @property
    def kind(self) -> str:
        """A dense layer on a sequence is taught in its own way, as `rows`."""
        return "rows" if self.spec.type == "dense" and len(self.inputs[0].indices) > 1 else self.spec.type

    def _built_in(self, role: str) -> Vector:
        """The lecturer may call a parameter W or b too, and mean anything by it."""
        return tuple(entry for entry in self.parameters.get(role, ()) if not entry.name)

    @cached_property
    def weights(self) -> tuple[Vector, ...]:
        return rows(self._built_in("W"))

    @cached_property
    def bias(self) -> Vector:
        return self._built_in("b")

    @cached_property
    def recurrent_bias(self) -> Vector:
        return self._built_in("bh")

    @property
    def biases(self) -> Vector:
        return tuple(p for p in chain(*self.parameters.values()) if p.is_bias)

    @cached_property
    def trained(self) -> Vector:
        return tuple(p for p in chain(*self.parameters.values()) if self.spec.train_bias or not p.is_bias)

    @property
    def shared_bias(self) -> bool:
        return self.spec.shared_bias

    def bias_of(self, unit: int) -> Vector:
        return self.bias if len(self.bias) == 1 else self.bias[unit : unit + 1]

    @property
    def stages(self) -> list[Vector]:
        outputs = [] if self.kind == "graph" else [self.outputs]
        return list(dict.fromkeys([*self.inner.values(), self.sums, self.activations, *outputs]))

    @property
    def recurs(self) -> bool:
        """Whether its outputs also feed its own later time steps."""
        return self.spec.is_recurrent and self.outputs == self.activations

    @property
    def steps(self) -> int:
        """Time steps, or tokens."""
        return self.sums[-1].indices[0]

    @property
    def masks(self) -> bool:
        """Whether some token is hidden from another."""
        return self.spec.causal and self.steps > 1

    @property
    def normalised(self) -> Vector:
        return self.inner.get("normal", self.sums)


class _Writer:
    """Works out each equation's form once, and then writes it for any sample."""

    def __init__(self, definitions: Sequence[Definition]) -> None:
        self._terms = Terms()
        self._outlines = [one for definition in definitions for one in outlines(definition, self._terms)]
        self._entries: dict[Named, Vector] = {}
        self._sample = 0

    def write(self, system: System, sample: int) -> None:
        # Parameters are the same variables in every sample.
        self._entries = {name: found for name, found in self._entries.items() if not found[0].sample}
        self._sample = sample
        table = list(chain.from_iterable(map(self._all, self._terms.starts)))
        system.equations += [
            Equation(
                table[result], form, tuple([table[i] for i in operands]), tuple([table[i] for i in peers])
            )
            for result, form, operands, peers in self._outlines
        ]

    def _all(self, name: Named) -> Vector:
        if name not in self._entries:
            self._entries[name] = entries_of(name, self._sample)
        return self._entries[name]

    def entries(self, name: Named) -> Vector:
        """Of the sample that was last written, without those that are masked."""
        if not self._terms.masked:
            return self._all(name)
        pairs = zip(self._terms.places_of(name), self._all(name), strict=True)
        return tuple(entry for place, entry in pairs if place not in self._terms.masked)


class Layers:
    """A network's layers, for any of its samples."""

    def __init__(self, system: System, config: Config) -> None:
        self._system, self.stages = system, layers_of(config)
        self.definitions = [definition for stages in self.stages for definition in stages.definitions]
        self._writer = _Writer(self.definitions)

    def write(self, sample: int) -> list[Layer]:
        self._writer.write(self._system, sample)
        return [self._layer(stages, sample) for stages in self.stages]

    def in_turn(self, equations: Sequence[Equation]) -> list[Equation]:
        """In an order in which all the samples reach a stage of the batch before it is worked."""
        turns, turn = {}, 0
        for name, *_ in self.definitions:
            turn += name.role in OF_THE_BATCH
            turns[name.role, name.layer, name.name] = turn
            turn += name.role in OF_THE_BATCH
        once = {equation.variable: equation for equation in equations}
        return [once[v] for v in sorted(once, key=lambda v: turns.get((v.role, v.layer, v.name), turn))]

    def _layer(self, stages: Stages, sample: int) -> Layer:
        system, entries = self._system, self._writer.entries
        parameters = {key: entries(name) for key, name in stages.parameters.items()}
        for key, values in stages.spec.arrays.items():
            if parameters[key][0] not in system.givens:
                system.give(parameters[key], flat(values))
        for name, for_each_sample in stages.givens.items():
            system.give(entries(name), flat(for_each_sample[max(sample, 1) - 1]))
        for stage, aliases in stages.aliases.items():
            for variable, *others in zip(*map(entries, (stage, *aliases)), strict=True):
                system.aliases[variable] = others
        last = (stages.sums, stages.activations, stages.outputs)
        # A layer's constants, such as its scale, have equations too, but are no stages.
        worked = (name.whole for name, formula, *_ in stages.definitions if name.name or names_in(formula))
        inner = {name.name or name.role: entries(name) for name in worked if name not in last}
        sums, activations, outputs = map(entries, last)
        skipped = entries(stages.skipped) if stages.skipped else ()
        return Layer(
            stages.number,
            stages.spec,
            parameters,
            entries(stages.x),
            sums,
            activations,
            skipped,
            outputs,
            inner,
            tuple(map(entries, stages.givens)),
        )


class Graph:
    """A formula graph. All of it is one layer, whose inputs are the variables that are not trained."""

    def __init__(self, system: System, config: Config) -> None:
        self.variables, self.definitions = graph_of(config.variables, config.letters, config.formulas)
        writer = _Writer(self.definitions)
        writer.write(system, 0)
        given = {name: writer.entries(array) for name, array in self.variables.items()}
        for name, values in config.variables.items():
            system.give(given[name], flat(values))
        trained = {name: given[name] for name in config.train}
        fixed = tuple(chain(*(entries for name, entries in given.items() if name not in trained)))
        nodes = tuple(chain(*(writer.entries(definition.name) for definition in self.definitions)))
        self.layer = Layer(1, LayerConfig("graph"), trained, fixed, nodes, nodes, (), nodes[-1:])
