"""Cutting Markdown into files that GitHub draws whole.

It is reported to charge each formula 1 and its number of `{`, and to stop drawing a page past 2,000.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from derive.document.nodes import Chapter

BUDGET = 1800  # for one file
MOST_AT_ONCE = 400  # for one formula or table, since a file can end only between them


class Passage(NamedTuple):
    """Markdown that is never cut."""

    text: str
    opens_section: bool = False


class Stretch(NamedTuple):
    """A chapter, or as much of one as a file holds."""

    chapter: Chapter
    text: str
    number: int  # of the chapter's stretches
    total: int


@dataclass
class Part:
    number: int
    cost: int = 0
    stretches: list[Stretch] = field(default_factory=list)


def cost(markdown: str) -> int:
    """Never too low: the lecturer's own braces and dollars are counted too."""
    formulas = (markdown.count("$") - markdown.count("$$") + 1) // 2
    return formulas + markdown.count("{")


def batched(texts: Iterable[str], most: int = MOST_AT_ONCE) -> Iterator[list[str]]:
    """In order, as many at a time as `most` pays for, and at least one."""
    batch: list[str] = []
    spent = 0
    for text in texts:
        charge = cost(text)
        if batch and spent + charge > most:
            yield batch
            batch, spent = [], 0
        batch.append(text)
        spent += charge
    if batch:
        yield batch


def parts(opening: str, chapters: Sequence[tuple[Chapter, Sequence[Passage]]]) -> list[Part]:
    """The first holds the `opening`. A chapter is cut only if no file could hold it."""
    found = [Part(1, cost(opening))]
    for chapter, passages in chapters:
        texts = _cut(passages)
        for number, text in enumerate(texts, 1):
            if found[-1].cost + cost(text) > BUDGET:
                found.append(Part(len(found) + 1))
            found[-1].stretches.append(Stretch(chapter, text, number, len(texts)))
            found[-1].cost += cost(text)
    return found


def _cut(passages: Sequence[Passage]) -> list[str]:
    """Between sections, and inside one only if no file could hold it."""
    sections: list[list[str]] = [[]]
    for passage in passages:
        if passage.opens_section:
            sections.append([])
        sections[-1].append(passage.text)
    pieces = ("".join(batch) for section in sections for batch in batched(section, BUDGET))
    return ["".join(batch) for batch in batched(pieces, BUDGET)] or [""]
