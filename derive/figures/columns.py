"""A graph in columns, from left to right, ordered so that few wires cross. This is Sugiyama's method.

Nodes are numbered, operands first. A node has one wire however often it is used, and that wire has a
spot of its own in each column that it passes, so it never runs through a node.
"""

from bisect import bisect_right, insort
from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

SWEEPS = 6
MOST_COMPARISONS = 8_000  # of two spots in a column. A larger graph is only sorted.


class Spot(NamedTuple):
    """Of a node, or of its wire in a later column."""

    node: int
    column: int


Neighbours = Mapping[Spot, Sequence[Spot]]


class Columns:
    def __init__(self, operands: Sequence[Sequence[int]]) -> None:
        self._operands = operands
        self._users: list[list[int]] = [[] for _ in operands]
        for node, used in enumerate(operands):
            for operand in used:
                self._users[operand].append(node)
        self._choose_columns()
        self.sources: dict[Spot, list[Spot]] = {}
        for node, used in enumerate(operands):
            first, last = self._span(node)
            self.sources[Spot(node, first)] = [Spot(operand, first - 1) for operand in used]
            for column in range(first + 1, last + 1):
                self.sources[Spot(node, column)] = [Spot(node, column - 1)]
        self.targets = reversed_links(self.sources)
        self.columns = self._ordered()

    def is_node(self, spot: Spot) -> bool:
        return self._span(spot.node)[0] == spot.column

    def _span(self, node: int) -> tuple[int, int]:
        """The first and last columns of its wire. What is given stands just before its first use."""
        before_uses = [self._column[user] - 1 for user in self._users[node]]
        first = self._column[node] if self._operands[node] else min(before_uses, default=0)
        return first, max(before_uses, default=first)

    def _choose_columns(self) -> None:
        """Each node as late as it can be, and then earlier wherever that lengthens no wire in all."""
        self._column: dict[int, int] = {}
        worked = [node for node, used in enumerate(self._operands) if used]
        for node in worked:
            self._column[node] = self._earliest(node)
        for node in reversed(worked):
            self._column[node] = min(
                (self._column[user] - 1 for user in self._users[node]), default=self._column[node]
            )
        for node in worked:
            choices = range(self._earliest(node), self._column[node] + 1)
            self._column[node] = min((self._length_if(node, column), column) for column in choices)[1]

    def _earliest(self, node: int) -> int:
        return 1 + max(self._column.get(operand, 0) for operand in self._operands[node])

    def _length_if(self, node: int, column: int) -> int:
        self._column[node] = column
        return sum(last - first for first, last in map(self._span, (node, *self._operands[node])))

    def _ordered(self) -> list[list[Spot]]:
        """Sweeps to and fro, and keeps the order with the fewest crossings."""
        count = 1 + max(spot.column for spot in self.sources)
        columns: list[list[Spot]] = [[] for _ in range(count)]
        for spot in self.sources:
            columns[spot.column].append(spot)
        found, is_small = [], sum(len(column) ** 2 for column in columns) <= MOST_COMPARISONS
        for sweep in range(SWEEPS):
            order, links = (columns, self.sources) if sweep % 2 else (columns[::-1], self.targets)
            for fixed, free in pairwise(order):
                _sort(free, _rows(fixed), links)
            for number in (*range(count), *reversed(range(count))) if is_small else ():
                self._swap(columns, number)
            found.append([list(column) for column in columns])
        return min(found, key=self._crossings)

    def _swap(self, columns: list[list[Spot]], number: int) -> None:
        """Moves each spot up, past any number of others, to where its wires cross the fewest."""
        column = columns[number]
        rows = _rows(columns[number - 1]) | _rows(columns[(number + 1) % len(columns)])
        ends = {
            spot: [sorted(rows[end] for end in links[spot]) for links in (self.sources, self.targets)]
            for spot in column
        }
        for _ in ("up", "down"):
            for row in range(1, len(column)):
                spot, saved, best = column[row], 0, (0, row)
                for above in reversed(range(row)):
                    for upper, lower in zip(ends[column[above]], ends[spot], strict=True):
                        saved += _inversions(upper, lower) - _inversions(lower, upper)
                    best = max(best, (saved, above))
                column.insert(best[1], column.pop(row))
            # Upside down, the same pass moves spots down.
            column.reverse()
            ends = {spot: [[-row for row in side[::-1]] for side in ends[spot]] for spot in column}

    def _crossings(self, columns: list[list[Spot]]) -> int:
        total = 0
        for left, right in pairwise(columns):
            rows, seen = _rows(left), list[int]()
            for spot in right:
                starts = [rows[source] for source in self.sources[spot]]
                total += _inversions(seen, starts)
                for start in starts:
                    insort(seen, start)
        return total


def reversed_links(sources: Neighbours) -> dict[Spot, list[Spot]]:
    targets: dict[Spot, list[Spot]] = {spot: [] for spot in sources}
    for spot, starts in sources.items():
        for start in starts:
            targets[start].append(spot)
    return targets


def _rows(column: Sequence[Spot]) -> dict[Spot, int]:
    return {spot: row for row, spot in enumerate(column)}


def _sort(column: list[Spot], rows: Mapping[Spot, int], links: Neighbours) -> None:
    """By the mean row of each one's neighbours. One that has none stays where it is."""
    linked = sorted((p for p in column if links[p]), key=lambda p: fmean(rows[end] for end in links[p]))
    column[:] = [linked.pop(0) if links[spot] else spot for spot in column]


def _inversions(upper: Sequence[int], lower: Sequence[int]) -> int:
    """How many wires of `upper`, which is sorted, end below one of `lower`."""
    return sum(len(upper) - bisect_right(upper, row) for row in lower)
