"""Tables and figures that display themselves in Jupyter."""

from dataclasses import dataclass
from unicodedata import east_asian_width

from derive.api.quantity import Quantity
from derive.formats.markdown import inline_md
from derive.maths.tree import numeral

MOST_ROWS = 100  # that are displayed


@dataclass(frozen=True, repr=False)
class Table:
    """Each row is a quantity, its gradient and its value after the step, or None where there is none."""

    heads: tuple[str, ...]
    rows: list[tuple[Quantity, Quantity | None, Quantity | None]]

    def _cells(self) -> list[list[str]]:
        rows = [[row[0].id, *(cell.shown if cell else "" for cell in row)] for row in self.rows[:MOST_ROWS]]
        return rows + [["…", "", "", ""]] * (len(self.rows) > MOST_ROWS)

    def __repr__(self) -> str:
        rows = [list(self.heads), *self._cells()]
        widths = [max(map(_columns, column)) for column in zip(*rows, strict=True)]
        lines = []
        for name, *numbers in rows:
            cells = (" " * (w + 2 - _columns(n)) + n for n, w in zip(numbers, widths[1:], strict=True))
            lines.append((name + " " * (widths[0] - _columns(name)) + "".join(cells)).rstrip())
        return "\n".join(lines)

    def _repr_markdown_(self) -> str:
        rows = [
            [f"`{name}`", *(n and inline_md(numeral(n)) for n in numbers)] for name, *numbers in self._cells()
        ]
        return "\n".join(f"| {' | '.join(row)} |" for row in (self.heads, [":--", *["--:"] * 3], *rows))


def _columns(text: str) -> int:
    """A Chinese character takes two columns of a terminal."""
    return sum(1 + (east_asian_width(character) == "W") for character in text)


@dataclass(frozen=True, repr=False)
class Figure:
    name: str
    svg: str  # a whole file, which needs no font

    def __repr__(self) -> str:
        return f"<Figure {self.name!r}>"

    def _repr_svg_(self) -> str:
        return self.svg
