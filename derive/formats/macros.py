"""Each number, array and worked line as a LaTeX macro, for the lecturer's own documents."""

import re
from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import NamedTuple

from derive.document.handbook import Handbook
from derive.equations.variable import Variable
from derive.formats import Files
from derive.maths.tex import tex
from derive.maths.tree import numeral
from derive.typeset.breaks import LineRow, aligned
from derive.working.lines import Line, Working
from derive.working.whole import Whole

ROOM = 26  # ems across a 4:3 Beamer frame
BUDGET = 1_000_000  # characters of working. TeX holds them all, and its memory is fixed.
ARRAY_BUDGET = 200_000  # further characters, for whole arrays


class Quantity(NamedTuple):
    ids: list[str]
    value: str
    rows: list[LineRow]


def export(handbook: Handbook, stem: str, languages: Sequence[str]) -> Files:
    macros = _macros(handbook, stem).encode()
    for language in languages:
        yield f"{stem}.{language}.macros.tex", macros


def _macros(handbook: Handbook, stem: str) -> str:
    quantities = [*_numbers(handbook), *_arrays(handbook.working)]
    checksum = sha256(repr(quantities).encode()).hexdigest()[:12]
    name = re.sub(r"[^\w.+-]", "", stem)  # A file's name may hold what TeX would run.
    context = {"quantities": quantities, "checksum": checksum, "name": name, "maths": tex}
    return handbook.templates.fill("tex/quantities", context)


def _numbers(handbook: Handbook) -> Iterator[Quantity]:
    derivation, working = handbook.derivation, handbook.working
    spent = 0
    for variable in () if handbook.config.in_symbols else derivation.values:
        worked = spent < BUDGET or variable.id in handbook.printed
        rows = _rows([working.line(variable)]) if worked else []
        spent += _length(rows)
        yield Quantity(
            _ids(derivation.network.names(variable)), tex(numeral(working.shown(variable).text)), rows
        )


def _arrays(working: Working) -> Iterator[Quantity]:
    """The first step's come first, and a batch's own before its samples', in case the budget runs out."""
    spent = 0
    for variable in sorted(working.wholes.entries, key=lambda whole: (whole.sample, whole.step)):
        whole = Whole(working, variable)
        value, rows = (tex(whole.matrix), _rows(whole.lines)) if spent < ARRAY_BUDGET else ("", [])
        spent += len(value) + _length(rows)
        yield Quantity(_ids(whole.names), value, rows)


def _rows(lines: Sequence[Line]) -> list[LineRow]:
    """Only the handbook says what an aside is."""
    return [row for rows in aligned([line._replace(aside=()) for line in lines], ROOM) for row in rows]


def _length(rows: Sequence[LineRow]) -> int:
    return sum(len(tex(row.symbol + row.maths)) for row in rows)


def _ids(names: Sequence[Variable]) -> list[str]:
    return [name.id.replace("#", r"\#") for name in names]
