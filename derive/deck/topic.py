"""One point of a lecture, before it is laid out."""

from dataclasses import dataclass, field

from derive.deck.sections import Block, Section
from derive.document.text import Text
from derive.figures.drawing import Drawing


@dataclass(frozen=True)
class Light:
    """Shapes, by name: what a line works out, what it uses, and what else the slide has given."""

    targets: frozenset[str] = frozenset()
    sources: frozenset[str] = frozenset()
    others: frozenset[str] = frozenset()


@dataclass(frozen=True)
class View:
    drawing: Drawing
    light: Light = Light()


@dataclass
class Topic:
    """It starts a slide, and runs on under the same title if it must."""

    section: Section
    name: str  # of its point, its concept, its figure or its table
    title: Text
    blocks: list[Block] = field(default_factory=list)
    view: View | None = None  # Without one, its worked lines bring their own.
    caption: Text = ()  # of the view
    place: int = 0  # among its section's blocks
    notes: list[Text] = field(default_factory=list)  # for the speaker
