"""A document, divided as a lecture is: into sections, and those into ideas."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from derive.document import nodes
from derive.document.nodes import Display, Document, Figure, Table, Worked
from derive.document.text import Strong, Text, off_book, plain, trimmed
from derive.maths.tree import EQUAL, MEDIUM, QUAD
from derive.working.lines import Line


class Words(NamedTuple):
    kind: str  # a paragraph's role, or heading, or caption
    text: Text

    @property
    def leads(self) -> bool:
        return self.kind in ("heading", "lead")


class Results(NamedTuple):
    """Lines that go the same way as one that was worked."""

    lines: Sequence[Line]


Block = Words | Display | Worked | Results | Table | Figure


@dataclass
class Idea:
    """The blocks from one heading to the next. Sentences lean on each other only inside an idea."""

    head: Text = ()
    blocks: list[Block] = field(default_factory=list)


@dataclass
class Section:
    chapter: nodes.Chapter
    own_title: Text = ()
    is_card: bool = False
    ideas: list[Idea] = field(default_factory=lambda: [Idea()])

    @property
    def title(self) -> Text:
        return self.own_title or (self.chapter.title,)


def sections(document: Document) -> Iterator[Section]:
    """A book's opening is about its pages, so it is left out."""
    opening = [] if document.cover else [nodes.Chapter("opening", "", "", document.label, document.opening)]
    for chapter in (*opening, *document.chapters):
        section = Section(chapter)
        for block in chapter.blocks:
            if isinstance(block, nodes.Section):
                yield section
                section = Section(chapter, block.title)
            elif isinstance(block, nodes.Card):
                yield section
                yield _card(chapter, block)
                section = Section(chapter)
            else:
                if isinstance(block, nodes.Paragraph) and block.step:
                    section.ideas.append(Idea((plain(block.step).rstrip(".。"),)))
                    block = replace(block, text=trimmed(block.text[1:]))
                section.ideas[-1].blocks += _on_slides(block)
        yield section


def _card(chapter: nodes.Chapter, card: nodes.Card) -> Section:
    blocks: list[Block] = [Display(card.formulas)] if card.formulas else []
    blocks += (shown for block in card.blocks for shown in _on_slides(block))
    return Section(chapter, card.title, is_card=True, ideas=[Idea((), blocks)])


def _on_slides(block: nodes.Block) -> Iterator[Block]:
    match block:
        case nodes.Paragraph(text, role, label):
            if kept := off_book(text):
                yield Words(role, (Strong(label), " ", *kept) if label else kept)
        case Figure():
            yield replace(block, caption=off_book(block.caption))
        case nodes.Callout(blocks):
            yield from (shown for inner in blocks for shown in _on_slides(inner))
        case nodes.Questions(blanks):
            yield Display([(*blank.symbol, EQUAL, MEDIUM, QUAD) for blank in blanks])
        case nodes.Answers():
            yield Display(block.formulas, block.title)
        case Display() | Worked() | Table():
            yield block
