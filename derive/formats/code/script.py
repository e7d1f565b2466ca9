"""What both scripts are filled in with, and how they get the helper functions that they call."""

import re
from collections.abc import Mapping
from typing import Any

from derive.arrays.expression import Named, names_in
from derive.calculus.objective import definitions_of
from derive.document.handbook import Handbook
from derive.equations.expansion import entries_of, is_shared
from derive.formats.code.forward import givens
from derive.formats.code.names import Names, id_of
from derive.formats.code.numbers import Literals
from derive.formats.code.printer import Printer

_HELPERS = "# helpers\n"  # the line of a template that they take the place of


class Script:
    def __init__(self, handbook: Handbook, folder: str, library: type[Printer], own: str) -> None:
        """`own` has the names that the folder's `script.jinja` uses beside the lecturer's."""
        self._templates, self._folder = handbook.templates, folder
        self._derivation, self.network = handbook.derivation, handbook.derivation.network
        network = self.network
        self.definitions = definitions_of(network)
        given = list(dict.fromkeys([*network.given_arrays, *givens(self.definitions)]))
        self.data = [array for array in given if not is_shared(array)]  # each sample has its own
        self.shared = [array for array in given if array not in self.data]
        parameters, penalised = set(network.parameters), set(network.penalised)
        self.trained = [array for array in self.shared if entries_of(array)[0] in parameters]
        self.penalised = [array for array in self.trained if entries_of(array)[0] in penalised]

        functions = self._templates.fill(f"{folder}/helpers", {}).split("\n\n\n")
        self._helpers = {re.findall(r"def (\w+)", text)[0]: text.strip() for text in functions}
        self.own = [*own.split(), *self._helpers]
        self.on_kink = bool(self._derivation.check.kinks)
        arrays: list[Named] = [*given, *(one.name.whole for one in self.definitions)]
        names = Names(arrays, self.own)
        self._plain = library(names, self.on_kink)
        worked = (one.name.whole for one in self.definitions if names_in(one.formula))
        of_each = {array for array in (*given, *worked) if not is_shared(array)}
        self.printer = library(names, self.on_kink, of_each) if network.config.mixes_samples else self._plain

    def written(self, context: Mapping[str, Any]) -> bytes:
        common = {
            "config": self._derivation.config,
            "network": self.network,
            "script": self,
            "code": self._plain,
            "id": id_of,
            "literal": Literals(self._derivation),
        }
        text = self._templates.fill(f"{self._folder}/script", {**common, **context})
        return re.sub(r"\n{4,}", "\n\n\n", self._with_helpers(text)).encode() + b"\n"

    def _with_helpers(self, text: str) -> str:
        """A helper may call those before it."""
        called = ""
        for name, helper in reversed(self._helpers.items()):
            if re.search(rf"(?<![\w.]){name}\(", text + called):
                called = f"{helper}\n\n\n{called}"
        return text.replace(_HELPERS, called, 1)
