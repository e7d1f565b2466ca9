"""A document in sections, and the kinds of block that a slide can hold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from derive.document import nodes
from derive.document.nodes import Display, Document, Table, Worked
from derive.document.text import Text
from derive.maths.tree import EQUAL, MEDIUM, QUAD, Row
from derive.working.lines import Line


class Words(NamedTuple):
    kind: Literal["plain", "point", "note"]  # A point stands in the middle; a note is the lecturer's own.
    text: Text


class Results(NamedTuple):
    """Lines without their working: like the one above, like an earlier one, or used by the one above."""

    lines: Sequence[Line]
    reason: Literal["likewise", "as_before", "borrowed"] = "likewise"


Block = Words | Display | Worked | Results | Table


@dataclass
class Section:
    chapter: nodes.Chapter
    title: Text = ()
    blocks: list[nodes.Block] = field(default_factory=list)

    @property
    def heading(self) -> Text:
        return self.title or (self.chapter.title,)


def in_one_row(line: Line) -> Row:
    return (*line.symbol, *(node for stage in line.stages for node in stage.written))


def sections(document: Document) -> Iterator[Section]:
    opening = nodes.Chapter("opening", "", "", document.label, document.opening)
    for chapter in (opening, *document.chapters):
        section = Section(chapter)
        for block in chapter.blocks:
            if isinstance(block, nodes.Section):
                yield section
                section = Section(chapter, block.title)
            else:
                section.blocks += _opened(block, chapter)
        yield section


def _opened(block: nodes.Block, chapter: nodes.Chapter) -> Iterator[nodes.Block]:
    match block:
        case nodes.Callout(blocks):
            yield from (opened for inner in blocks for opened in _opened(inner, chapter))
        case nodes.Questions(blanks):
            yield Display([(*blank.symbol, EQUAL, MEDIUM, QUAD) for blank in blanks])
        case nodes.Answers():
            yield Display(block.formulas, block.title)
        case Worked(lines, role="example") if chapter.name in ("network", "summary"):  # a list of formulas
            yield Display([in_one_row(line) for line in lines])
        case _:
            yield block
