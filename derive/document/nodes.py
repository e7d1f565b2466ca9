"""The document. A node says what it is and what it is for; how it looks is a writer's business.

A writer has one macro for each kind of block, named as the class is, in lower case.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeVar

from derive.document.text import Formula, StepHeading, Strong, Text
from derive.equations.variable import Variable
from derive.figures import Figures
from derive.figures.drawing import Drawing
from derive.maths.tree import Row, Token
from derive.working.lines import Line

Role = Literal["plain", "lead", "remark", "note", "analogy", "example"]
ColumnKind = Literal["heading", "text", "maths", "number", "bar"]
Cell = Text | Formula | float  # A bar is a part of 1.


@dataclass(frozen=True)
class Section:
    """A numbered heading. What follows it belongs to it."""

    number: str
    title: Text


@dataclass(frozen=True)
class Paragraph:
    """A `lead` introduces the block after it, and stays with it. A `note` is the lecturer's own."""

    text: Text
    role: Role = "plain"
    label: Text = ()  # run in before it, as "Picture it." is

    @property
    def whole(self) -> Text:
        return (Strong(self.label), " ", *self.text) if self.label else self.text

    @property
    def step(self) -> Text:
        """The heading of the step that this opens, if it opens one."""
        first = self.text[0] if self.text else None
        return first.text if isinstance(first, StepHeading) else ()


@dataclass(frozen=True)
class Display:
    formulas: Sequence[Row]
    title: Text = ()


@dataclass(frozen=True)
class Worked:
    """Worked lines. Those `in_order` make their quantities; an `example` borrows lines from elsewhere."""

    lines: Sequence[Line]
    title: Text = ()
    role: Literal["in_order", "example", "matrices"] = "in_order"

    @property
    def is_matrix(self) -> bool:
        return self.role == "matrices"


class Column(NamedTuple):
    kind: ColumnKind
    head: Text = ()


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    caption: Text = ()
    label: str = ""  # Table 2.1
    verdicts: Sequence[str] = ()  # of each row, in a student's feedback
    name: str = ""  # of one that a lecture shows too

    @property
    def has_heads(self) -> bool:
        return any(column.head for column in self.columns)


@dataclass(frozen=True)
class Figure:
    name: str
    panels: Sequence[Drawing]
    caption: Text
    label: str


@dataclass(frozen=True)
class Card:
    """One idea: its formulas beside its title, and then its words."""

    title: Text
    formulas: Sequence[Row]
    blocks: Sequence[Block]
    name: str = ""  # of the idea, by which a lecture finds its picture


@dataclass(frozen=True)
class Callout:
    """Blocks that are set off together, as one mistake and its right working are."""

    blocks: Sequence[Block]


class Blank(NamedTuple):
    variable: Variable
    symbol: Row
    worth: str = ""  # [2 marks]


@dataclass(frozen=True)
class Questions:
    """Blanks side by side, over room to work in. A page that checks answers reveals the `solution`."""

    blanks: Sequence[Blank]
    height: int = 12  # millimetres
    solution: Sequence[Block] = ()
    reveal: str = ""  # the words that offer it
    hint: Sequence[Block] = ()  # offered before the solution
    offer: str = ""


@dataclass(frozen=True)
class Answers:
    """Each quantity's symbol and value, several abreast."""

    pairs: Sequence[tuple[Row, Row]]
    title: Text

    @property
    def formulas(self) -> list[Row]:
        return [(*symbol, Token("comma", ":"), *value) for symbol, value in self.pairs]


@dataclass(frozen=True)
class Signature:
    """Lines to write on, each after its label."""

    labels: Sequence[str]
    entries: Sequence[str] = ()  # where they are filled in already

    @property
    def fields(self) -> list[tuple[str, str]]:
        return list(zip(self.labels, self.entries or [""] * len(self.labels), strict=True))


Block = (
    Section | Paragraph | Display | Worked | Table | Figure | Card | Callout | Questions | Answers | Signature
)
Kind = TypeVar("Kind", bound=Block)


@dataclass(frozen=True)
class Chapter:
    name: str
    number: str
    label: str  # Chapter 2
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Cover:
    """A book's first page. A document with none is a short one, whose chapters run on."""

    subtitle: Text
    contents: str  # the heading of the list of chapters
    about: str  # the heading of the opening blocks


@dataclass(frozen=True)
class Document:
    """`title` and `author` may be the lecturer's own words."""

    language: str
    tag: str  # the language, as HTML names it
    title: str
    author: str
    figures: Figures  # all that the network has, printed or not
    label: str = ""  # beside the title: Variant 3
    cover: Cover | None = None
    opening: Sequence[Block] = ()
    chapters: Sequence[Chapter] = field(default_factory=list)
    # What its templates knew, for a writer that has words and figures of its own.
    context: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)
    answer_file: dict[str, object] | None = None  # where blanks can be typed into, how they are saved

    def every(self, kind: type[Kind]) -> Iterator[Kind]:
        """The blocks of one kind, wherever they stand, in reading order."""
        for blocks in (self.opening, *(chapter.blocks for chapter in self.chapters)):
            yield from (block for block in walk(blocks) if isinstance(block, kind))


def walk(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        if isinstance(block, Card | Callout):
            yield from walk(block.blocks)
        elif isinstance(block, Questions):
            yield from walk([*block.hint, *block.solution])
