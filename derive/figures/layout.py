"""Any computational graph on the page: from left to right, in as many strips as the page's width needs."""

from collections.abc import Iterator, Sequence

from derive.figures.columns import Columns, Spot
from derive.figures.drawing import Drawing
from derive.figures.looks import Look, Tag
from derive.figures.wires import Wire, Wiring
from derive.maths.tree import Row

WIDTH, HEIGHT = 480, 620  # of a panel
WIDEST = 535  # Rather than leave the last column alone, the page shrinks the figure a little.
MARGIN = 4
LEAVING, ARRIVING = 6, 10  # the room before a column's first upright, and after its last
TRACK, ALL_TRACKS = 6, 120  # between two uprights; and between the first and the last, at most


def laid_out(
    operands: Sequence[Sequence[int]], looks: Sequence[Look], names: Sequence[Row]
) -> list[list[Drawing]]:
    """Each node has its operands, its look, and a name for its wire. The result has each strip's panels."""
    graph = Columns(operands)
    end, strips, first = len(graph.columns) - 1, list[Strip](), 0
    while first < end or not strips:
        strip = Strip(graph, looks, names, first, min(first + 1, end))
        while (
            strip.last < end and (longer := Strip(graph, looks, names, first, strip.last + 1)).width <= WIDTH
        ):
            strip = longer
        if strip.last + 1 == end and (rest := Strip(graph, looks, names, first, end)).width <= WIDEST:
            strip = rest
        strips.append(strip)
        first = strip.last
    width = max(strip.width for strip in strips)
    return [list(_bands(strip.drawn(width))) for strip in strips]


class Strip:
    """Some of the columns. It opens with the wires that the strip before it closed with, each by its name."""

    def __init__(
        self, graph: Columns, looks: Sequence[Look], names: Sequence[Row], first: int, last: int
    ) -> None:
        self.last = last
        self._columns = columns = graph.columns[first : last + 1]
        goes_on = last + 1 < len(graph.columns)
        if goes_on:  # What is given stays with its first use.
            columns[-1] = [spot for spot in columns[-1] if graph.sources[spot]]
        if first:
            columns[0] = [spot for spot in columns[0] if graph.targets[spot]]
        sources = {p: graph.sources[p] if p.column > first else [] for column in columns for p in column}
        self._looks: dict[Spot, Look] = {p: looks[p.node] if graph.is_node(p) else Tag() for p in sources}
        self._looks |= {spot: Tag(names[spot.node]) for spot in columns[0] if graph.sources[spot]}
        if goes_on:
            ends = {Spot(spot.node, last + 1): [spot] for spot in columns[-1] if graph.targets[spot]}
            columns.append(list(ends))
            sources |= ends
            self._looks |= {spot: Tag(names[spot.node]) for spot in ends}
        self._wiring = Wiring(columns, sources, {spot: look.room for spot, look in self._looks.items()})
        self._tracks = [self._wiring.tracks(column) for column in columns]
        self._widths = [max((self._looks[p].width for p in column), default=0) for column in columns]
        self.width = 2 * MARGIN + sum(self._widths) + sum(map(_gap, self._tracks[:-1]))

    def drawn(self, width: float) -> Drawing:
        wiring = self._wiring
        top = min(level - wiring.rooms[spot].over for spot, level in wiring.levels.items())
        bottom = max(level + wiring.rooms[spot].under for spot, level in wiring.levels.items())
        drawing, left, down = Drawing(width, bottom - top + 2 * MARGIN), float(MARGIN), MARGIN - top
        for column, wide, tracks in zip(self._columns, self._widths, self._tracks, strict=True):
            exits = {}
            for spot in column:
                look, level = self._looks[spot], wiring.levels[spot]
                look.draw(drawing, left, level + down, wiring.rooms[spot].half)
                exits[level] = left + look.width
            right = left + wide + _gap(tracks)
            for number, track in enumerate(tracks):
                for wire in track:
                    upright = left + wide + LEAVING + number * _pitch(tracks)
                    self._wire(drawing, wire, exits, upright, right, down)
            left = right
        # Styles are painted in this order, and a node's fill would hide its cells.
        drawing.shapes.sort(key=lambda shape: shape.style not in ("given", "unit"))
        return drawing

    def _wire(
        self, drawing: Drawing, wire: Wire, exits: dict[int, float], x: float, right: float, down: float
    ) -> None:
        if wire.top == wire.bottom:
            x = exits[wire.top]
        else:
            for level in wire.starts:
                drawing.line([(exits[level], level + down), (x, level + down)], "flow")
            drawing.line([(x, wire.top + down), (x, wire.bottom + down)], "flow")
        for spot, level in wire.ends.items():
            draw = drawing.arrow if self._looks[spot].width else drawing.line
            draw([(x, level + down), (right, level + down)], "flow")
        for level in sorted(set(wire.levels)):
            if wire.levels.count(level) + (level > wire.top) + (level < wire.bottom) > 2:
                drawing.circle(x, level + down, 1.7, "flow_head")


def _pitch(tracks: Sequence[Sequence[Wire]]) -> float:
    return min(TRACK, ALL_TRACKS / len(tracks))


def _gap(tracks: Sequence[Sequence[Wire]]) -> float:
    return LEAVING + (len(tracks) - 1) * _pitch(tracks) + ARRIVING


def _bands(drawing: Drawing) -> Iterator[Drawing]:
    """A strip that is taller than a page is cut where that harms the fewest labels, and then outlines."""
    labels = [(label.box.top, label.box.bottom) for label in drawing.labels]
    outlines = [(shape.top, shape.bottom) for shape in drawing.shapes if shape.path.endswith("Z")]

    def harm(y: int) -> list[int]:
        return [sum(top - 1 < y < bottom + 1 for top, bottom in spans) for spans in (labels, outlines)]

    top = 0
    while drawing.height - top > HEIGHT:
        cut = min(range(top + HEIGHT - 40, top + HEIGHT // 2, -2), key=harm)
        yield drawing.band(top, cut)
        top = cut
    yield drawing.band(top, drawing.height)
