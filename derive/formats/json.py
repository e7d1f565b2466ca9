"""Every value and every printed line, for programs."""

import json
from collections.abc import Sequence

from derive.document.handbook import Handbook
from derive.formats import Files
from derive.values.arithmetic import is_exact
from derive.values.rounding import decimal_string, rounded

FORMAT = 1


def export(handbook: Handbook, stem: str, languages: Sequence[str]) -> Files:
    yield f"{stem}.json", json_text(handbook).encode()


def json_text(handbook: Handbook) -> str:
    derivation, config = handbook.derivation, handbook.derivation.config
    values: dict[str, dict[str, str | None]] = {}
    for variable, value in derivation.values.items():
        entry = {
            "value": decimal_string(value),
            "exact": str(value) if is_exact(value) else None,
            "shown": rounded(value, config.decimals).text,
        }
        values |= {name.id: entry for name in derivation.network.names(variable)}
    lines = [
        {"id": name, "work": [stage.work for stage in line.arithmetic], "shown": values[name]["shown"]}
        for name, line in handbook.printed.items()
    ]
    # An entry to a line, so that the file reads and compares well.
    value_rows = ",\n".join(f'  "{name}": {json.dumps(entry)}' for name, entry in values.items())
    line_rows = ",\n".join(f"  {json.dumps(line)}" for line in lines)
    return f'{{"format": {FORMAT},\n "values": {{\n{value_rows}\n }},\n "lines": [\n{line_rows}\n ]}}\n'
