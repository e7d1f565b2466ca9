"""Running text, and the language files' markup for it.

| Markup | Is |
|---|---|
| `$…$` | Mathematics, in a small subset of TeX |
| `**…**` | Emphasis |
| `<step>…</step>` | The heading of a step, run into its first paragraph |
| `<book>…</book>` | Words that point at a part of the book, which a slide leaves out |

A line end means nothing. The lecturer's own words are never read as markup: they are a plain `str` span.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache

from derive.maths import tree
from derive.maths.read import read
from derive.maths.tree import Row

_PUNCTUATION = "，。：；、！？（）「」《》"
_HAN = "\u4e00-\u9fff“”"
_NO_SPACE = re.compile(rf"(?<=[{_PUNCTUATION}]) | (?=[{_PUNCTUATION},.;:)])|(?<=[{_HAN}]) (?=[{_HAN}])")
_SPACE_IN_TAG = re.compile(r"(<book>) | (</book>)")
_MARKUP = re.compile(
    r"\$(?P<formula>.+?)\$|\*\*(?P<strong>.+?)\*\*|<(?P<tag>step|book)>(?P<tagged>.*?)</(?P=tag)>"
)


@dataclass(frozen=True)
class Formula:
    maths: Row


@dataclass(frozen=True)
class Strong:
    text: Text


@dataclass(frozen=True)
class StepHeading(Strong):
    pass


@dataclass(frozen=True)
class BookOnly:
    text: Text


Span = str | Formula | Strong | BookOnly
Text = tuple[Span, ...]


def text_of(marked: object) -> Text:
    """From what a language file's macro gave."""
    return _read(_tidied(str(marked)))


def _tidied(marked: str) -> str:
    spaced = _SPACE_IN_TAG.sub(r"\1\2", " ".join(marked.split())).replace("<book></book>", "")
    return _NO_SPACE.sub("", re.sub(f"(?<=[{_PUNCTUATION}])</book> ", "</book>", spaced)).strip()


@lru_cache(maxsize=8192)
def _read(marked: str) -> Text:
    spans: list[Span] = []
    start = 0
    for found in _MARKUP.finditer(marked):
        spans.append(marked[start : found.start()].replace("'", "’"))
        if found["formula"]:
            spans.append(Formula(read(found["formula"])))
        elif found["strong"]:
            spans.append(Strong(_read(found["strong"])))
        else:
            spans.append((StepHeading if found["tag"] == "step" else BookOnly)(_read(found["tagged"])))
        start = found.end()
    spans.append(marked[start:].replace("'", "’"))
    return tuple(span for span in spans if span)


def in_book(text: Text) -> tuple[str | Formula | Strong, ...]:
    """Every span, with those for the book alone in their places."""
    spans: list[str | Formula | Strong] = []
    for span in text:
        spans += in_book(span.text) if isinstance(span, BookOnly) else [span]
    return tuple(spans)


def off_book(text: Text) -> Text:
    """Without the words for the book alone."""
    return trimmed(tuple(span for span in text if not isinstance(span, BookOnly)))


def trimmed(text: Text) -> Text:
    """Without space at either end."""
    spans = list(text)
    for end, strip in ((0, str.lstrip), (-1, str.rstrip)):
        while spans and isinstance(span := spans[end], str) and strip(span) != span:
            spans[end] = strip(span)
            spans = [span for span in spans if span]
    return tuple(spans)


def plain(text: Text) -> str:
    """Without markup, as for those who cannot see a figure."""
    return "".join(
        span
        if isinstance(span, str)
        else tree.plain(span.maths)
        if isinstance(span, Formula)
        else plain(span.text)
        for span in text
    )
