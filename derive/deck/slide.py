"""One slide, and the steps in which it is revealed. Lengths are in points, and an item's in ems."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from derive.deck.frame import BODY, COVER, LEAD, SIZE, STAGE, TITLE, TITLE_SIZE, centred
from derive.deck.items import GAP, Item
from derive.deck.measure import Size, prose
from derive.deck.topic import Topic, View
from derive.document.text import Text
from derive.figures.drawing import Box


class Frame(NamedTuple):
    """The picture from this step on."""

    step: int
    view: View


@dataclass
class Slide:
    topic: Topic
    body: Box
    items: list[Item] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)  # all of one size
    caption: Text = ()  # of the picture, for those who cannot see it
    steps: int = 0

    @property
    def place(self) -> Text:
        """In the book."""
        section = self.topic.section
        return (section.chapter.title, " · ", *section.title) if section.title else section.heading

    @property
    def title_size(self) -> float:
        return fitting([self.topic.title], TITLE, TITLE_SIZE)

    @property
    def picture_box(self) -> Box:
        place = BODY if not self.items else LEAD if self.body.top > LEAD.bottom else STAGE
        return centred(self.frames[0].view.drawing, place)

    @property
    def spare(self) -> float:
        return room_in(self.body).height - height_of(self.items)

    def reveal(self, item: Item) -> None:
        """A line comes as its symbol, its formula, each stage of its numbers, and its result."""
        self.steps += any(earlier.kind == "worked" for earlier in self.items) and not item.runs_on
        first, steps, stage = self.steps, list[list[int]](), ""
        for row in item.rows:
            steps.append([])
            for part in row:
                self.steps += item.kind == "worked" and not (
                    part.continues or part.stage == stage == "formula"
                )
                steps[-1].append(self.steps)
                stage = part.stage
        self.items.append(replace(item, step=first, steps=steps))

    def reveal_with_numbers(self, item: Item) -> None:
        """When the last line has its numbers put in."""
        parts = (
            zip(*both, strict=True) for k in self.items[-1:] for both in zip(k.rows, k.steps, strict=True)
        )
        step = next((step for row in parts for part, step in row if part.stage != "formula"), self.steps)
        self.items.append(replace(item, step=step, steps=[[step] * len(row) for row in item.rows]))

    def show(self, view: View, step: int) -> None:
        if not self.frames or self.frames[-1].view != view:
            self.frames.append(Frame(step, view))

    def finish(self) -> None:
        if self.frames:  # Each must cover the one before it.
            drawings = [view.drawing for _, view in self.frames]
            width, height = max(d.width for d in drawings), max(d.height for d in drawings)
            self.frames = [
                Frame(step, View(replace(view.drawing, width=width, height=height), view.light))
                for step, view in self.frames
            ]
        else:
            self.body = BODY
        # A few lines would cling to the picture, or to the title.
        drop = min(self.spare / 3, 1 if self.frames else 3)
        self.body = self.body._replace(top=self.body.top + SIZE * drop)


def fitting(paragraphs: Sequence[Text], box: Box, size: float) -> float:
    """The size at which bold words fit the box."""
    while True:
        room = room_in(box, size)
        taken = [prose(text, room.width, bold=True) for text in paragraphs]
        if sum(t.height for t in taken) <= room.height and max(t.width for t in taken) <= room.width:
            return size
        size *= 0.94


def cover_sizes(title: str, subtitle: Text, author: str) -> tuple[float, float]:
    return fitting([(title,)], COVER[0], 46), fitting([subtitle, (author,)], COVER[1], 26)


def room_in(box: Box, size: float = SIZE) -> Size:
    return Size((box.right - box.left) / size, (box.bottom - box.top) / size + GAP)


def height_of(items: Sequence[Item]) -> float:
    return sum(item.height for item in items)
