"""Every value, every printed line, and each array's shape and formula, for programs."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from derive.document.handbook import Handbook
from derive.explain.arrays import formulas_of
from derive.formats import Files
from derive.maths.tex import tex
from derive.values.arithmetic import Number, is_exact
from derive.values.rounding import decimal_string, rounded
from derive.working.lines import Working
from derive.working.whole import Whole

FORMAT = 1


def export(handbook: Handbook, stem: str, languages: Sequence[str]) -> Files:
    yield f"{stem}.json", json_text(handbook).encode()


def json_text(handbook: Handbook) -> str:
    derivation, config = handbook.derivation, handbook.derivation.config

    @lru_cache(maxsize=None, typed=True)  # Many are the same: short weights, zeros and copies.
    def entry(value: Number) -> str:
        exact = f'"{value}"' if is_exact(value) else "null"
        return f'{{"value": "{decimal_string(value)}", "exact": {exact}, "shown": "{shown(value)}"}}'

    def shown(value: Number) -> str:
        return rounded(value, config.decimals).text

    values = {
        name.id: entry(value)
        for variable, value in (() if config.in_symbols else derivation.values.items())
        for name in derivation.network.names(variable)
    }
    lines = [
        {
            "id": name,
            "work": [stage.work for stage in line.arithmetic],
            "shown": shown(derivation[line.variable]),
        }
        for name, line in handbook.printed.items()
        if line.variable
    ]
    parts = [
        f'"format": {FORMAT}',
        f'"values": {{{_rows(_pairs(values))}}}',
        f'"lines": [{_rows(map(json.dumps, lines))}]',
        f'"arrays": {{{_rows(_pairs(_arrays(handbook.working)))}}}',
    ]
    return "{" + ",\n ".join(parts) + "}\n"


def _arrays(working: Working) -> dict[str, str]:
    """Of the first step. In a batch, the first sample's formulas stand for all."""
    arrays: dict[str, str] = {}
    for variable in working.wholes.entries:
        if variable in working.wholes.named and variable.sample <= 1:
            whole = Whole(working, variable)
            entry = {
                "shape": whole.lengths,
                "formulas": [" ".join([line.name, *line.stages]) for line in formulas_of(whole)],
                "latex": [tex(line.symbol + line.result.written) for line in whole.in_symbols],
            }
            arrays |= {name.id: json.dumps(entry) for name in whole.names}
    return arrays


def _pairs(entries: Mapping[str, str]) -> Iterable[str]:
    return (f'"{name}": {entry}' for name, entry in entries.items())


def _rows(entries: Iterable[str]) -> str:
    """An entry to a line, so that the file reads and compares well."""
    rows = ",\n".join(f"  {entry}" for entry in entries)
    return rows and f"\n{rows}\n "
