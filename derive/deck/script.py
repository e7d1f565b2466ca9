"""What the chapters say, block by block. The macros in `templates/slides/` write it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from derive.figures.drawing import Drawing
from derive.working.lines import Line

_HEAD = re.compile(r"\*\*([^*]+)[.。]\*\* ?")
_SUBJECT = re.compile(r"\*\*([^*]+)\*\*")
_SENTENCE = re.compile(r"(?:\$.+?\$|\*\*.+?\*\*|.)+?(?:[.?!]”?(?= )|[。？！]”?|$)")


class Text(NamedTuple):
    kind: str  # paragraph, heading, caption, analogy, example, remark or note
    words: str  # in the catalogues' markup
    verbatim: str = ""  # the user's own words, which follow and are never markup

    @property
    def leads(self) -> bool:
        return self.kind == "heading" or (not self.verbatim and self.words.endswith((":", "：")))


class Display(NamedTuple):
    formulas: Sequence[str]
    title: str = ""


class Work(NamedTuple):
    lines: Sequence[Line]
    title: str = ""
    is_matrix: bool = False


class Results(NamedTuple):
    """Lines that go the same way as one that was worked."""

    lines: Sequence[Line]


class Table(NamedTuple):
    heads: Sequence[str]
    kinds: str
    rows: Sequence[Sequence[Any]]
    caption: str
    short_caption: str  # without any count of rows, for when some are left out


class Figure(NamedTuple):
    panels: Sequence[Drawing]
    caption: str


Block = Text | Display | Work | Results | Table | Figure


@dataclass
class Idea:
    """The blocks from one heading to the next. Sentences lean on each other only inside an idea."""

    head: str = ""
    blocks: list[Block] = field(default_factory=list)

    @property
    def has_work(self) -> bool:
        return any(isinstance(block, Work) for block in self.blocks)


@dataclass
class Section:
    chapter: str
    title: str
    is_card: bool = False
    ideas: list[Idea] = field(default_factory=lambda: [Idea()])


def tidy(words: object) -> str:
    return " ".join(str(words).split())


def sentences(words: str) -> Iterator[str]:
    return (match[0] for match in _SENTENCE.finditer(words))


class Script:
    def __init__(self) -> None:
        self.sections: list[Section] = []
        self.say: Any = None  # the handbook's catalogue
        self.words: Any = None  # the slides' own

    def speak(self, say: Any, words: Any) -> None:
        self.say, self.words = say, words

    def section(self, title: str, chapter: str = "", is_card: bool = False) -> None:
        self.sections.append(Section(chapter or self.sections[-1].chapter, tidy(title), is_card))

    def _add(self, block: Block) -> None:
        self.sections[-1].ideas[-1].blocks.append(block)

    def standing_alone(self, words: str) -> str:
        """Up to the first sentence that points at a part of the book. What is kept leans on nothing later."""
        kept: list[str] = []
        for sentence in sentences(tidy(words)):
            if re.search(self.words.pointers, sentence):
                while kept and kept[-1].endswith(("?", "？")):
                    kept.pop()
                break
            kept.append(sentence)
        return "".join(kept)

    def text(self, kind: str, words: str, label: str = "") -> None:
        section, words = self.sections[-1], tidy(words)
        if kind == "paragraph" and not section.is_card:
            if head := _HEAD.match(words):
                section.ideas.append(Idea(head[1]))
                words = words[head.end() :]
            elif (subject := _SUBJECT.match(words)) and section.ideas[-1].has_work:
                section.ideas.append(Idea(subject[1]))  # "**The weights** serve every row" turns to them.
        if words := self.standing_alone(words):
            self._add(Text(kind, f"**{label}** {words}" if label else words))

    def note(self, label: str, text: str) -> None:
        self._add(Text("note", f"**{label}**", tidy(text)))

    def display(self, formulas: Iterable[str], title: str = "") -> None:
        self._add(Display([tidy(tex) for tex in formulas], tidy(title)))

    def work(self, lines: Sequence[Line], title: str = "", is_matrix: bool = False) -> None:
        if lines:
            self._add(Work(lines, tidy(title), is_matrix))

    def table(self, heads: Sequence[str] | None, kinds: str, rows: list[list[Any]], caption: str) -> None:
        if rows:
            cells = [[c if k == "b" else tidy(c) for c, k in zip(row, kinds, strict=False)] for row in rows]
            self._add(
                Table(
                    [tidy(head) for head in heads or ()],
                    kinds[: len(rows[0])],
                    cells,
                    tidy(caption),
                    self.standing_alone(caption),
                )
            )

    def figure(self, panels: Sequence[Drawing], caption: str) -> None:
        self._add(Figure(panels, self.standing_alone(caption)))
