"""The heights of a graph's spots, and the wires between its columns.

Wires run level or upright, so they cross only at right angles. Between two columns no two wires share a
level or a stretch of an upright, so each can be followed by eye.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from math import ceil
from statistics import median_low
from typing import NamedTuple

from derive.figures.columns import Neighbours, Spot, reversed_links

STEP = 4  # points. Every level is a multiple of it.
PITCH = 2 * STEP  # between the arrows into a node
MOST_ARROWS = 6  # into one node. Past that, operands that go nowhere else join one wire.
SWEEPS = 4
MOST_SPOTS = 150  # More than these are not worth straightening.


class Room(NamedTuple):
    """Half of the height of a spot's outline, and the room that it needs above and below that."""

    half: float
    above: float
    below: float

    @property
    def over(self) -> float:
        return self.half + self.above

    @property
    def under(self) -> float:
        return self.half + self.below


@dataclass(frozen=True)
class Wire:
    """Levels on the left joined to levels on the right by one upright."""

    starts: list[int]
    ends: dict[Spot, int]

    @property
    def levels(self) -> list[int]:
        return [*self.starts, *self.ends.values()]

    @cached_property
    def top(self) -> int:
        return min(self.levels)

    @cached_property
    def bottom(self) -> int:
        return max(self.levels)


class Wiring:
    def __init__(
        self, columns: Sequence[Sequence[Spot]], sources: Neighbours, rooms: Mapping[Spot, Room]
    ) -> None:
        self._columns = columns
        self._sources, self._targets = sources, reversed_links(sources)
        rows = {spot: row for column in columns for row, spot in enumerate(column)}
        # How far below a spot's own level each of its operands arrives.
        self._arrivals = {p: self._arrows(sorted(sources[p], key=rows.__getitem__)) for p in rows}
        self.rooms = {spot: self._grown(spot, rooms[spot]) for spot in rows}
        self._depths: dict[Spot, int] = {}  # below the first of its column, when all stand close
        for column in columns:
            self._depths |= zip(
                column, accumulate(map(self._apart, column, column[1:]), initial=0), strict=False
            )
        self.levels: dict[Spot, int] = {}
        for column in columns:
            self._place(column, [[0]] * len(column))
        for _ in range(SWEEPS if len(rows) <= MOST_SPOTS else 0):
            for column in columns[::-1]:
                self._place(column, [self._by_targets(p) or self._by_sources(p) for p in column])
            for column in columns:
                self._place(column, [self._by_sources(p) or self._by_targets(p) for p in column])
        self._keep_levels_apart()

    def _arrows(self, operands: list[Spot]) -> dict[Spot, int]:
        joined = [one for one in operands if len(operands) > MOST_ARROWS and self._may_join(one)]
        arrows = [one for one in operands if one not in joined[1:]]
        drops = {one: number * PITCH - (len(arrows) - 1) * STEP for number, one in enumerate(arrows)}
        return {one: drops[one if one in drops else joined[0]] for one in operands}

    def _may_join(self, spot: Spot) -> bool:
        """A wire that has other ends, here or further back, would seem to lead the others to them."""
        return len(self._targets[spot]) == 1 and all(one.node != spot.node for one in self._sources[spot])

    def _grown(self, spot: Spot, room: Room) -> Room:
        """A node grows to take its arrows."""
        outermost = max(self._arrivals[spot].values(), default=0)
        return room._replace(half=max(room.half, outermost + 7)) if outermost else room

    def _by_sources(self, spot: Spot) -> list[int]:
        return [self.levels[source] - drop for source, drop in self._arrivals[spot].items()]

    def _by_targets(self, spot: Spot) -> list[int]:
        return [self.levels[target] + self._arrivals[target][spot] for target in self._targets[spot]]

    def _apart(self, upper: Spot, lower: Spot) -> int:
        return STEP * ceil((self.rooms[upper].under + self.rooms[lower].over) / STEP)

    def _place(self, column: Sequence[Spot], wishes: Sequence[list[int]]) -> None:
        """As near as can be to the levels that would make its wires straight.

        Places that would collide are pooled, and move as one to the median of their wishes.
        """
        depths = [self._depths[spot] for spot in column]
        pools: list[tuple[int, list[int]]] = []  # how many spots, and where they wish the column to start
        for spot, depth, wished in zip(column, depths, wishes, strict=True):
            count, starts = 1, [level - depth for level in wished or [self.levels[spot]]]
            while pools and median_low(pools[-1][1]) > median_low(starts):
                more, others = pools.pop()
                count, starts = count + more, starts + others
            pools.append((count, starts))
        tops = [top for count, starts in pools for top in [median_low(starts)] * count]
        self.levels |= {spot: top + depth for spot, top, depth in zip(column, tops, depths, strict=True)}

    def _keep_levels_apart(self) -> None:
        """A wire that arrived level with another's start would seem to continue it."""
        leaving: dict[int, Spot] = {}
        for column in self._columns:
            self._place(column, [self._by_sources(p) or self._by_targets(p) for p in column])
            for above, spot in zip([None, *column], column, strict=False):
                level, arrivals = self.levels[spot], self._arrivals[spot]
                if above:
                    level = max(level, self.levels[above] + self._apart(above, spot))
                while any(
                    level + drop in leaving and arrivals.get(leaving[level + drop]) != drop
                    for drop in arrivals.values()
                ):
                    level += STEP
                self.levels[spot] = level
            leaving = {self.levels[spot]: spot for spot in column if self._targets[spot]}

    def tracks(self, column: Sequence[Spot]) -> list[list[Wire]]:
        """The wires that leave a column, by where their uprights stand, from left to right."""
        by_ends: dict[tuple[tuple[Spot, int], ...], Wire] = {}
        for spot in column:
            if ends := dict(zip(self._targets[spot], self._by_targets(spot), strict=True)):
                by_ends.setdefault(tuple(ends.items()), Wire([], ends)).starts.append(self.levels[spot])
        # A straight wire has no upright, so any track will do.
        tracks = [[wire for wire in by_ends.values() if wire.top == wire.bottom]]
        for wire in _in_order([wire for wire in by_ends.values() if wire.top < wire.bottom]):
            blocked = [n for n, track in enumerate(tracks) if any(_overlap(wire, other) for other in track)]
            free = max(blocked, default=-1) + 1
            if free == len(tracks):
                tracks.append([])
            tracks[free].append(wire)
        return tracks


def _overlap(one: Wire, other: Wire) -> bool:
    both_bend = one.top < one.bottom and other.top < other.bottom
    return both_bend and one.top <= other.bottom + STEP and other.top <= one.bottom + STEP


def _crossings(left: Wire, right: Wire) -> int:
    ends = sum(right.top < level < right.bottom for level in left.ends.values())
    return ends + sum(left.top < level < left.bottom for level in right.starts)


def _in_order(wires: list[Wire]) -> list[Wire]:
    """Each upright goes where it makes the fewest crossings with those before it."""
    order: list[Wire] = []
    for wire in wires:
        changes = (_crossings(other, wire) - _crossings(wire, other) for other in order)
        costs = list(accumulate(changes, initial=0))
        order.insert(costs.index(min(costs)), wire)
    return order
