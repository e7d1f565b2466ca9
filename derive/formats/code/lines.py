"""Lines of code, and the loops over samples that they stand in where a layer mixes those."""

from collections.abc import Iterable
from itertools import groupby
from textwrap import indent
from typing import NamedTuple

INDENT = "    "


class Line(NamedTuple):
    text: str
    sets: tuple[str, ...] = ()  # the names that it gives a value, or adds to
    for_each: bool = False  # sample
    starts: bool = False  # whether it is the first to set them

    def indented(self) -> "Line":
        return self._replace(text=indent(self.text, INDENT))


def as_text(lines: Iterable[Line]) -> str:
    """Samples go side by side until a line needs all of them."""
    texts = []
    for for_each, group in groupby(lines, lambda line: line.for_each):
        run = list(group)
        if for_each:
            if names := [name for line in run if line.starts for name in line.sets]:
                texts.append(f"{', '.join(names)} = {', '.join(['{}'] * len(names))}")
            texts.append("for i in batch:")
        texts += [line.indented().text if for_each else line.text for line in run]
    return "\n".join(texts)
