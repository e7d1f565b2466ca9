"""One training step, derived and checked."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path

from derive.api.array import Array
from derive.api.display import Figure, Table
from derive.api.quantity import Quantity
from derive.api.source import Source, as_yaml
from derive.commands.build import derive, publish
from derive.commands.delivery import Delivery
from derive.commands.options import FORMATS, check_engine, check_folder, check_templates
from derive.commands.workers import Workers
from derive.config.document import parse
from derive.config.write import config_text
from derive.document.handbook import Handbook
from derive.equations.variable import Variable, gradient
from derive.explain.lookup import Lookup
from derive.formats import svg
from derive.formats.terminal import words
from derive.refusal import Fault, Refusal


class UnknownId(Refusal, KeyError):
    pass


class Step:
    """Each quantity of a training step, by id. A step never changes: `changed` makes another."""

    def __init__(self, source: Source) -> None:
        """Use `load`, `example` or `from_lists`."""
        self._source = source
        with source.blamed():
            self._config = source.read()
            self._derivation = derive(self._config)
            self._handbook = Handbook(self._derivation)
        self._lookup = Lookup(self._handbook.working, source.name)
        self._objective = self._derivation.network.objective
        self._language = self._derivation.config.language[0]

    def __getitem__(self, name: str) -> Quantity:
        return self._quantity(self._find(name))

    def __contains__(self, name: str) -> bool:
        try:
            return bool(self._find(name))
        except UnknownId:
            return False

    def __iter__(self) -> Iterator[str]:
        return iter(self._ids)

    def __len__(self) -> int:
        return len(self._ids)

    @property
    def _ids(self) -> Mapping[str, Variable]:
        return self._handbook.working.wholes.ids if self._config.in_symbols else self._derivation.ids

    def _find(self, name: str) -> Variable:
        try:
            return self._lookup.find(str(name))
        except Refusal as refusal:
            raise UnknownId(*refusal.faults) from None

    def _quantity(self, variable: Variable) -> Quantity:
        if whole := self._lookup.whole(variable):
            return Array(whole, self.__getitem__)
        return Quantity(self._lookup.working(variable), variable)

    @property
    def parameters(self) -> list[str]:
        """The ids of what is trained: entries, or in symbols whole arrays."""
        trained = self._derivation.network.parameters
        return list(dict.fromkeys((one.whole if self._config.in_symbols else one).id for one in trained))

    @property
    def yaml(self) -> str:
        """A config file that gives this step."""
        return config_text(self._config)

    def changed(self, changes: Mapping[str, object] | None = None, /, **keys: object) -> "Step":
        """Another step, with whatever `--set` can change: `step.changed({"W1[1,2]": 0.3}, lr=0.5)`."""
        return Step(self._source.changed({**(changes or {}), **keys}))

    def table(self, *names: str) -> Table:
        """Each quantity's value, gradient and value after the step. By default, the parameters'."""
        if self._config.in_symbols:
            example = gradient(self._derivation.network.parameters[0].whole, self._objective).id
            cause = (
                f'a derivation in symbols has no numbers for a table. Ask for a formula: step["{example}"].'
            )
            raise Refusal(Fault(self._source.name, 0, cause))

        def known(variable: Variable, is_later: bool) -> Quantity | None:
            if variable in self._derivation.values:
                return self._quantity(variable)
            return self[variable.id] if is_later and variable.id in self else None

        asked = [entry.id for name in names for entry in self[name].entries]
        variables = list(map(self._find, asked)) or self._derivation.network.parameters
        rows = [
            (
                self._quantity(v),
                known(gradient(v._replace(step=0), self._objective).after(v.step), v.step > 0),
                known(v.after(), v.step > 0),
            )
            for v in variables
        ]
        return Table(tuple(words(self._language).table_heads), rows)

    @cached_property
    def figures(self) -> Mapping[str, Figure]:
        """The figures that the handbook prints, by name."""
        files = svg.figure_files(self._handbook.book(self._language), self._handbook.templates)
        return {name: Figure(name, text) for name, text in files.items()}

    def write(
        self,
        out: str | PathLike[str] = "output",
        formats: str | Sequence[str] = "html,pdf,json",
        *,
        stem: str | None = None,
        templates: str | PathLike[str] | None = None,
        pdf_engine: str | None = None,
    ) -> list[Path]:
        """What `derive build` does. Returns the files; if one can't be made, writes the rest and raises."""
        with self._source.blamed():
            chosen = FORMATS.read(parse(as_yaml(formats, "formats"), "formats"), "formats")
            check_folder(Path(out))
            check_engine(pdf_engine, "pdf_engine")
            if templates is not None:
                check_templates(Path(templates))
        handbook = self._handbook if templates is None else Handbook(self._derivation, Path(templates))
        base = Path(out, stem or self._source.stem)
        with Delivery(base.parent, self._source.files) as delivery:
            # No process is started: where they are spawned, each would run the caller's script again.
            publish(handbook, base.name, chosen, pdf_engine, Workers(0), delivery)
        return delivery.written

    def __repr__(self) -> str:
        if self._config.in_symbols:
            return f"<Step {self._source.stem!r}: {self._objective.id} in symbols>"
        before, after = (self._quantity(loss).shown for loss in (self._objective, self._objective.after()))
        return f"<Step {self._source.stem!r}: {self._objective.id} {before} → {after}>"
