"""The handbook as a LaTeX document, and its numbers and lines as macros for the lecturer's own."""

import re
from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import NamedTuple

from derive.equations.variable import Variable
from derive.formats import Files
from derive.formats.handbook import Handbook
from derive.formats.md import tidy
from derive.typeset import tikz
from derive.typeset.breaks import Row, broken
from derive.typeset.latex import has_han
from derive.working.lines import Line, Stage, Working, relation
from derive.working.printers import tex_numeral

ROOM = 26  # ems across a 4:3 Beamer frame
BUDGET = 1_000_000  # characters of working. TeX holds them all, and its memory is fixed.


class Quantity(NamedTuple):
    ids: list[str]
    value: str
    rows: list[Row]


def files(handbook: Handbook, stem: str, languages: Sequence[str]) -> Files:
    macros = _macros(handbook, stem).encode()
    for language in languages:
        text = handbook.render("tex", language, tikz=tikz, has_han=has_han)
        yield f"{stem}.{language}.tex", tidy(text).encode()
        yield f"{stem}.{language}.macros.tex", macros


def _macros(handbook: Handbook, stem: str) -> str:
    quantities = list(_quantities(handbook))
    checksum = sha256(repr(quantities).encode()).hexdigest()[:12]
    name = re.sub(r"[^\w.+-]", "", stem)  # A file's name may hold what TeX would run.
    return handbook.fill("tex/quantities", quantities=quantities, checksum=checksum, name=name)


def _quantities(handbook: Handbook) -> Iterator[Quantity]:
    derivation, working = handbook.derivation, handbook.working
    spent = 0
    for variable in derivation.values:
        worked = spent < BUDGET or variable.id in handbook.printed
        rows = broken([_line(working, variable)], ROOM)[0] if worked else []
        spent += sum(len(row.symbol + row.tex) for row in rows)
        ids = [name.id.replace("#", r"\#") for name in derivation.network.names(variable)]
        yield Quantity(ids, tex_numeral(working.shown(variable).text), rows)


def _line(working: Working, variable: Variable) -> Line:
    if variable in working.derivation.equations:
        return working.line(variable)._replace(aside="")  # Only the handbook says what an aside is.
    numeral = working.numeral(variable)
    stated = Stage(relation(working.derivation[variable], numeral.value), tex_numeral(numeral.text))
    return Line(working.notation.symbol(variable), [], [], stated)
