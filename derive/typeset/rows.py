"""Breaking worked lines into rows that each start at a relation sign, the same way for lines of one kind."""

from collections.abc import Sequence
from itertools import pairwise

from derive.typeset.measure import width
from derive.working.lines import Line, Stage

ASIDE = 0.8  # the size of the quieter style


def rows(lines: Sequence[Line], room: float, linked: bool = False) -> list[list[str]]:
    """For each line, its rows of TeX. `room` is in ems, to the right of the symbols."""
    too_long = {_kind(line) for line in lines if not _fits(line, _stages(line), room)}
    broken = (_broken(line, room) if _kind(line) in too_long else [_stages(line)] for line in lines)
    return [[_tex(row, linked) for row in line] for line in broken]


def _kind(line: Line) -> object:
    return line.variable.whole if line.variable else line.symbol


def _stages(line: Line) -> list[Stage]:
    return [*line.formulas, *line.arithmetic, line.result]


def _tex(stages: Sequence[Stage], linked: bool = False) -> str:
    return " ".join(f"{stage.relation} {(linked and stage.linked) or stage.tex}" for stage in stages)


def _fits(line: Line, stages: Sequence[Stage], room: float) -> bool:
    aside = ASIDE * width(line.aside) + 1.5 if line.aside and stages[-1] is line.result else 0
    return sum(width(_tex([stage])) + 0.25 for stage in stages) + aside <= room


def _broken(line: Line, room: float) -> list[list[Stage]]:
    """Symbols above numbers; then, where a row is still too long, a row for each stage."""
    stages = _stages(line)
    starts = [0]
    for i in range(1, len(stages)):
        first_numbers = i == len(line.formulas) and line.arithmetic
        # A short result is never left alone on a row.
        ahead = i + 2 if i + 2 == len(stages) and "bmatrix" not in line.result.tex else i + 1
        if first_numbers or not _fits(line, stages[starts[-1] : ahead], room):
            starts.append(i)
    return [stages[start:end] for start, end in pairwise([*starts, len(stages)])]
