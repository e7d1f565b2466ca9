"""Which of a section's lines a lecture works. A new point gets a slide, and what repeats is summed up."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from derive.deck.points import ASIDES, CONTRASTS, Point, Points
from derive.deck.quantities import Quantities, put_in, subject
from derive.deck.sections import Block, Results, Section, Words
from derive.deck.topic import Topic
from derive.document.nodes import Display, Document, Worked
from derive.document.text import Text, text_of
from derive.equations.variable import Variable
from derive.maths.tree import Node, Row, Value, plain, walk
from derive.working.lines import Line

# A later layer's are not worth a place even in its summary.
SLIGHT = ("bias", "shared_bias", "slope", "jacobian", "shortcut", "seed", "again", "error", "loss_slope")
MOST_USES = 3  # of a graph's node, whose formulas stand over its gradient
TIMELESS = ("update", "verification")  # chapters whose workings are one, whatever their titles


@dataclass(eq=False)
class Group:
    """Lines that make one point."""

    point: Point
    place: int
    lines: list[Line] = field(default_factory=list)


def _in_matrix_form(lines: list[Line]) -> list[Block]:
    return [Worked([line], role="matrices") for line in lines]


def _is_zero(number: Row) -> bool:
    return set(plain(number)) <= set("0.")


def _zeros_put_in(line: Line) -> int:
    nodes = (node for stage in line.arithmetic for node in walk(stage.maths))
    return sum(isinstance(node, Value) and _is_zero(node.inside) for node in nodes)


def _letters(line: Line) -> Iterator[Node]:
    return walk((*line.symbol, *(node for stage in line.formulas for node in stage.maths)))


def _in_order(groups: list[Group]) -> list[Group]:
    """Gathering lines by their point can put one before a line that it uses. So each group waits its turn."""
    waiting, ordered = list(groups), list[Group]()
    made = {group: {line.variable for line in group.lines} for group in groups}
    used = {group: {quantity for line in group.lines for quantity in put_in(line)} for group in groups}
    while waiting:
        ready = (
            g for g in waiting if all(other is g or used[g].isdisjoint(made[other]) for other in waiting)
        )
        waiting.remove(group := next(ready, waiting[0]))
        group.place = max([group.place, *(earlier.place for earlier in ordered[-1:])])
        ordered.append(group)
    return ordered


class Workings:
    def __init__(self, document: Document, words: Any, quantities: Quantities) -> None:
        self._words, self._quantities, self._context = words, quantities, document.context
        self._points = Points(document.figures.network, quantities)
        self._delta = document.context["notation"].bold["delta"]  # until it has been introduced
        self._is_graph = bool(document.figures.network.config.formulas)
        self._made: set[Point] = set()
        self._in_matrices: set[str] = set()
        self._worked: dict[Variable, int] = {}  # in the order of working
        # Of the section in hand: the matrix lines that are still to place, and what its scalar lines give.
        self._spare: list[Line] = []
        self._covered: set[Variable | None] = set()

    def topics(self, section: Section) -> list[Topic]:
        places = [(place, block) for place, block in enumerate(section.blocks) if isinstance(block, Worked)]
        groups = self._groups(section, [(place, block) for place, block in places if not block.is_matrix])
        matrices = [(place, line) for place, block in places if block.is_matrix for line in block.lines]
        self._spare, self._covered = [line for _, line in matrices], set()
        topics: list[Topic] = []
        for place in range(len(section.blocks)):
            for group in (group for group in groups if group.place == place):
                self._add_group(topics, section, group)
            for line in (line for at, line in matrices if at == place and line in self._spare):
                self._add_matrix(topics, section, place, line)
        for topic in topics:
            self._introduce_delta(topic)
        return topics

    def _introduce_delta(self, topic: Topic) -> None:
        """The book's prose does this, so a slide must, where the letter first comes."""
        for place, block in enumerate(topic.blocks):
            if self._delta and isinstance(block, Worked) and self._delta[0] in _letters(block.lines[0]):
                topic.blocks.insert(place, Words("plain", text_of(self._words.delta_words())))
                self._delta = ()

    def _groups(self, section: Section, workings: list[tuple[int, Worked]]) -> list[Group]:
        groups: dict[Hashable, Group] = {}
        for place, working in workings:
            stretch = () if self._is_graph or section.chapter.name in TIMELESS else working.title
            for line in working.lines:
                point = self._point(line, section)
                if working.role == "example":  # A second way to what the lines before it have worked.
                    point = Point("short_form", (place, point))
                groups.setdefault((point, stretch), Group(point, place)).lines.append(line)
        return _in_order(list(groups.values()))

    def _point(self, line: Line, section: Section) -> Point:
        if made := [v for v in self._quantities.made_by(line) if v in self._quantities.equations]:
            return self._points.of(made[0])
        return Point("probe" if section.chapter.name == "verification" else "", line.symbol)

    def _add_group(self, topics: list[Topic], section: Section, group: Group) -> None:
        if group.point not in self._made:
            self._made.add(group.point)
            blocks = list(self._explained(group))
            title = self._title(group.point, group.lines[0]) or section.heading
            topics.append(Topic(section, group.point.name, title, blocks, place=group.place))
        elif group.point.name not in SLIGHT:
            is_opening = not topics or topics[-1].name != "recap"
            self._run_on(topics, section, "recap", group.place).blocks += self._in_short(group, is_opening)
        self._covered |= {line.variable for line in group.lines}

    def _title(self, point: Point, line: Line) -> Text:
        if point.name not in ("node", "back_node"):
            return text_of(self._words.points.get(point.name, ""))
        made = self._quantities.made_by(line)
        node = subject(made[0]).whole
        if point.name == "back_node":
            return text_of(self._words.back_node_title(node, self._quantities.users(node)))
        used = dict.fromkeys(source.whole for source in self._quantities.sources(made))
        return text_of(self._words.node_title(node, list(used)))

    def _explained(self, group: Group) -> Iterator[Block]:
        """With what the book's prose says before or after it, where the line makes no sense without that."""
        first, context = group.lines[0], self._context
        steps = (
            [*context["steps"].through_formulas, *context["steps"].to_givens] if "steps" in context else []
        )
        if group.point.name == "probe":
            yield Words("plain", text_of(self._words.probe_words(context["facts"].gradients.example)))
        elif context["config"].in_symbols:
            yield from (Display(step.uses) for step in steps if first in step.lines and step.uses)
        elif group.point.name == "back_node" and self._is_graph and not steps and first.variable:
            users = self._quantities.users(subject(first.variable))[:MOST_USES]
            yield from [Display(list(map(context["definitions"].formula, users)))] if users else ()
        yield from self._in_full(group)
        for short in (short for step in steps for short in step.shorter):
            if first in short.lines and short.sums_to_one:
                yield Words("plain", text_of(context["say"].condition(short)))

    def _run_on(self, topics: list[Topic], section: Section, name: str, place: int) -> Topic:
        """The last topic if it has this name, or else a new one."""
        if not topics or topics[-1].name != name:
            titles = self._words.recaps if name == "recap" else self._words.matrix_titles
            title = text_of(titles.get(section.chapter.name, "")) or section.heading
            topics.append(Topic(section, name, title, place=place))
        return topics[-1]

    def _telling(self, lines: list[Line]) -> Line:
        """One that shows its arithmetic: free of zeros, and going on from the line that was last worked."""

        def worth(line: Line) -> tuple[bool, bool, int, int]:
            latest = max((self._worked.get(operand, -1) for operand in put_in(line)), default=-1)
            is_weight = bool(line.variable and not subject(line.variable).is_bias)
            return not _is_zero(line.result.maths), is_weight, -_zeros_put_in(line), latest

        return max(lines, key=worth)

    def _other_case(self, group: Group, first: Line) -> list[Line]:
        """A unit that is off beside one that is on, a pool's loser beside its winner, a second route."""

        def case(line: Line) -> Hashable:
            route = line.variable.of[2:] if line.variable else ()
            return route or _is_zero(line.result.maths)

        others = [line for line in group.lines if line is not first and case(line) != case(first)]
        if group.point.name == "share" and first.variable:
            return [line for line in others if line.variable and line.variable.of[1] == first.variable.of[1]]
        if group.point.name == "back_maxpool":  # Both are 0 where no gradient arrives.
            return [line for line in group.lines if line is not first][:1]
        return others[:1]

    def _in_full(self, group: Group) -> Iterator[Block]:
        """A graph's line over whole arrays comes after the entry that shows how it goes."""
        scalars = [line for line in group.lines if self._is_scalar(line)]
        arrays = [line for line in group.lines if not self._is_scalar(line)]
        if scalars:
            blocks = self._as_scalars(replace(group, lines=scalars))
            yield from (block for block in blocks if not (arrays and isinstance(block, Results)))
        yield from _in_matrix_form(arrays)

    def _is_scalar(self, line: Line) -> bool:
        return line.variable in self._quantities.equations or not self._quantities.made_by(line)

    def _as_scalars(self, group: Group) -> Iterator[Block]:
        # In a second pass the lines are of every kind, and only the first starts from what is known.
        worked = [group.lines[0] if group.point.name == "again" else self._telling(group.lines)]
        if group.point.name in CONTRASTS:
            worked += self._other_case(group, worked[0])
        for line in worked:
            if line.variable:
                self._worked[line.variable] = len(self._worked)
            yield Worked([line])
        rest = [line for line in group.lines if line not in worked]
        if rest and group.point.name not in ASIDES:
            yield Results(rest)

    def _in_short(self, group: Group, is_opening: bool) -> list[Block]:
        """By the matrix form, where there is one that shows how."""
        wanted = {line.variable for line in group.lines}
        forms = [m for m in self._spare if m.formulas and wanted.intersection(self._quantities.made_by(m))]
        if forms:
            self._spare = [line for line in self._spare if line not in forms]
            self._in_matrices.add(group.point.name)
            return _in_matrix_form(forms)
        if is_opening or not group.lines[0].arithmetic:
            return list(self._in_full(group))
        return [] if group.point.name in ASIDES else [Results(group.lines, "as_before")]

    def _add_matrix(self, topics: list[Topic], section: Section, place: int, line: Line) -> None:
        """After the scalar line that derives it, if it gives more entries or is the first of its kind."""
        point, entries = self._point(line, section), set(self._quantities.made_by(line))
        if len(entries) == 1 or point.name in SLIGHT:
            return
        gives_more = not entries <= self._covered
        is_first = bool(line.formulas) and point.name not in self._in_matrices
        last_name = topics[-1].name if topics else None
        # A dense layer's is the lecture's first matrix, and is worth a slide of its own.
        sums_up = is_first and last_name == point.name != "dense"
        if sums_up or (gives_more and last_name in (point.name, "recap")):
            self._in_matrices.add(point.name)
            # The matrix has the other results too.
            blocks = topics[-1].blocks
            if isinstance(last := blocks[-1], Results) and all(k.variable in entries for k in last.lines):
                blocks.pop()
            blocks += _in_matrix_form([line])
        elif gives_more or (is_first and last_name != "recap"):
            name = "recap" if point in self._made and entries.isdisjoint(self._covered) else "matrices"
            self._run_on(topics, section, name, place).blocks += _in_matrix_form([line])
            self._in_matrices.add(point.name)
