"""Whatever an id names, at any step: a number or a whole array, with the working behind it."""

import re

from derive.equations.variable import Variable
from derive.values.derivation import compact
from derive.values.reach import Reach
from derive.values.wholes import place_of
from derive.working.lines import Working
from derive.working.whole import Whole

_AT_STEP = re.compile(r"(.+?)@([0-9]{1,18})")


class Lookup:
    def __init__(self, working: Working, source: str) -> None:
        """`source` is blamed for an id that names nothing."""
        self._working, self._source = working, source
        self._reach, self._wholes = Reach(working.derivation), working.wholes

    def find(self, text: str) -> Variable:
        """It computes no value."""
        if self._working.config.in_symbols:
            return self._wholes.find(text, self._source)
        if "[" in text:  # Then there is no need to gather the arrays.
            return self._reach.find(text, self._source)
        if whole := self._wholes.lookup(text) or self._later(text):
            return whole
        return self._reach.find(text, self._source, self._wholes.ids)

    def _later(self, text: str) -> Variable | None:
        """An array at another step is found by its first entry."""
        match = _AT_STEP.fullmatch(compact(text))
        if not match or not (known := self._wholes.lookup(match[1]) or self._wholes.lookup(match[1] + "@1")):
            return None
        first = self._wholes.entries[known][0]._replace(step=int(match[2]))
        return self._reach.find(first.id, self._source).whole

    def whole(self, variable: Variable) -> Whole | None:
        """None for one number."""
        if place_of(variable) or not (entries := self._wholes.entries_at(variable)):
            return None
        return Whole(self.working(*entries), variable)

    def working(self, *numbers: Variable) -> Working:
        """One that has these."""
        derivation = self._reach.worked(*numbers)
        return self._working if derivation is self._working.derivation else Working(derivation)
