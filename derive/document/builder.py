"""`put`, in the chapters' templates: each call adds a block to the document, and prints nothing.

Words arrive in the language files' markup. What has no words, no lines or no rows is left out.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from derive.document import nodes
from derive.document.columns import narrow_parts
from derive.document.nodes import Block, Paragraph, Role, Worked
from derive.document.text import text_of
from derive.figures import Figures
from derive.figures.drawing import Drawing
from derive.maths.read import read
from derive.maths.tree import Row
from derive.working.lines import Line

Body = Callable[[], str]  # what Jinja's `call` hands over


class Builder:
    def __init__(self, say: Any, figures: Figures) -> None:
        self._say, self._figures = say, figures
        self.opening: list[Block] = []
        self.chapters: list[nodes.Chapter] = []
        self._blocks = self.opening
        self._chapter, self._counts = "", Counter[str]()

    def add(self, block: Block) -> str:
        if isinstance(block, Paragraph | nodes.Section):
            self._end_lead()
        self._blocks.append(block)
        return ""

    def _end_lead(self) -> None:
        """Words lead in to nothing where what they would introduce was left out."""
        last = self._blocks[-1] if self._blocks else None
        if isinstance(last, Paragraph) and last.role == "lead":
            self._blocks[-1] = replace(last, role="plain")

    def _gathered(self, body: Body) -> list[Block]:
        """The blocks that `body` puts, apart from the others."""
        outer, self._blocks = self._blocks, []
        refuse_printed(body())
        self._end_lead()
        inner, self._blocks = self._blocks, outer
        return inner

    def _number(self, kind: str) -> str:
        self._counts[kind] += 1
        return f"{self._chapter}.{self._counts[kind]}"

    def chapter(self, name: str, number: object, title: object, label: object = "", *, caller: Body) -> str:
        self._chapter, self._counts = str(number), Counter()
        blocks = self._gathered(caller)
        self.chapters.append(nodes.Chapter(name, str(number), str(label).strip(), str(title).strip(), blocks))
        return ""

    def section(self, title: str) -> str:
        return self.add(nodes.Section(self._number("section"), text_of(title)))

    def paragraph(self, words: object, role: Role = "plain", label: str = "") -> str:
        text = text_of(words)
        return self.add(Paragraph(text, role, text_of(label))) if text else ""

    def verbatim(self, words: object) -> str:
        """Words that hold someone's own text, and so are not read as markup."""
        return self.add(Paragraph((" ".join(str(words).split()),)))

    def lead(self, words: object) -> str:
        """Words that introduce the next block."""
        return self.paragraph(words, "lead")

    def remark(self, words: object) -> str:
        return self.paragraph(words, "remark")

    def analogy(self, words: object) -> str:
        return self.paragraph(words, "analogy", self._say.analogy_word())

    def example(self, words: object, lines: Sequence[Line] = ()) -> str:
        self.paragraph(words, "example", self._say.example_word())
        return self.borrowed(lines)

    def note(self, own_words: str, about: str = "") -> str:
        """The lecturer's words are plain text, never markup."""
        return self.add(Paragraph((own_words,), "note", text_of(self._say.note_word(about))))

    def card(self, title: str, formulas: Iterable[Row | str] = (), name: str = "", *, caller: Body) -> str:
        return self.add(nodes.Card(text_of(title), _formulas(formulas), self._gathered(caller), name))

    def callout(self, *, caller: Body) -> str:
        return self.add(nodes.Callout(self._gathered(caller)))

    def question(
        self, blank: nodes.Blank, reveal: str, hint: Sequence[Line] = (), offer: str = "", *, caller: Body
    ) -> str:
        """One whose solution a reader can reveal, perhaps after a hint."""
        solution, hints = self._gathered(caller), [Worked(hint, role="example")] if hint else []
        return self.add(nodes.Questions([blank], solution=solution, reveal=reveal, hint=hints, offer=offer))

    def display(self, formulas: Iterable[Row | str], title: str = "") -> str:
        rows = _formulas(formulas)
        return self.add(nodes.Display(rows, text_of(title))) if rows else ""

    def working(self, lines: Sequence[Line], title: str = "") -> str:
        return self.add(Worked(lines, text_of(title))) if lines else ""

    def borrowed(self, lines: Sequence[Line]) -> str:
        """Lines that have their own place elsewhere."""
        return self.add(Worked(lines, role="example")) if lines else ""

    def matrix_form(self, lines: Sequence[Line]) -> str:
        return self.add(Worked(lines, text_of(self._say.matrix_word()), "matrices")) if lines else ""

    def table(self, table: nodes.Table) -> str:
        if table.caption:
            table = replace(table, label=f"{self._say.table_word()} {self._number('table')}")
        for part in narrow_parts(table) if table.rows else ():
            self.add(part)
        return ""

    def figure(self, name: str, caption: str, panels: Sequence[Drawing] = ()) -> str:
        label = f"{self._say.figure_word()} {self._number('figure')}"
        return self.add(nodes.Figure(name, panels or self._figures[name].panels, text_of(caption), label))


def _formulas(formulas: Iterable[Row | str]) -> list[Row]:
    return [read(formula) if isinstance(formula, str) else formula for formula in formulas]


def refuse_printed(output: str) -> None:
    if printed := " ".join(output.split()):
        raise ValueError(f"{printed[:40]!r} would be lost. Hand it to put.paragraph().")
