"""Each number and worked line as a LaTeX macro, for the lecturer's own documents."""

import re
from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import NamedTuple

from derive.document.handbook import Handbook
from derive.formats import Files
from derive.maths.tex import tex
from derive.maths.tree import numeral
from derive.typeset.breaks import LineRow, aligned

ROOM = 26  # ems across a 4:3 Beamer frame
BUDGET = 1_000_000  # characters of working. TeX holds them all, and its memory is fixed.


class Quantity(NamedTuple):
    ids: list[str]
    value: str
    rows: list[LineRow]


def export(handbook: Handbook, stem: str, languages: Sequence[str]) -> Files:
    macros = _macros(handbook, stem).encode()
    for language in languages:
        yield f"{stem}.{language}.macros.tex", macros


def _macros(handbook: Handbook, stem: str) -> str:
    quantities = list(_quantities(handbook))
    checksum = sha256(repr(quantities).encode()).hexdigest()[:12]
    name = re.sub(r"[^\w.+-]", "", stem)  # A file's name may hold what TeX would run.
    return handbook.templates.fill(
        "tex/quantities", {"quantities": quantities, "checksum": checksum, "name": name, "maths": tex}
    )


def _quantities(handbook: Handbook) -> Iterator[Quantity]:
    derivation, working = handbook.derivation, handbook.working
    spent = 0
    for variable in derivation.values:
        worked = spent < BUDGET or variable.id in handbook.printed
        # Only the handbook says what an aside is.
        rows = aligned([working.line(variable)._replace(aside=())], ROOM)[0] if worked else []
        spent += sum(len(tex(row.symbol + row.maths)) for row in rows)
        ids = [name.id.replace("#", r"\#") for name in derivation.network.names(variable)]
        yield Quantity(ids, tex(numeral(working.shown(variable).text)), rows)
