"""Runs the chapters with one language's words, to make a document."""

from collections.abc import Mapping
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from derive.config.model import CHAPTERS, CHAPTERS_IN_SYMBOLS, Note
from derive.document.builder import Builder, refuse_printed
from derive.document.nodes import Cover, Document, Worked
from derive.document.phrases import Phrases
from derive.document.tables import Tables
from derive.document.templates import templates_in
from derive.document.text import text_of
from derive.document.words import words_in
from derive.equations import variable
from derive.equations.optimizers import settings
from derive.facts import Facts
from derive.figures import Figures
from derive.maths.read import read
from derive.maths.tex import tex
from derive.typeset.breaks import side_by_side
from derive.values.derivation import Derivation
from derive.working.array_steps import ArraySteps
from derive.working.definitions import Definitions
from derive.working.detail import Detail
from derive.working.formulas import Formulas
from derive.working.layer_forms import LayerForms
from derive.working.legend import Legend
from derive.working.lines import Line, Working
from derive.working.matrices import Matrices
from derive.working.probe import probe

_WITHOUT_LINES = ("network", "summary", "appendix")
_VOCABULARY = {
    name: getattr(variable, name) for name in ("DATA_LOSS", "PENALTY", "LR", "L2", "slope", "state")
}


class Handbook:
    def __init__(self, derivation: Derivation, own_templates: Path | None = None) -> None:
        self.derivation, self.config = derivation, derivation.config
        self.working, self.facts = Working(derivation), Facts(derivation)
        self.figures = Figures(self.working, self.facts)
        self.templates = templates_in(own_templates)
        self.notes_on_numbers = [note for note in self.config.notes if self._needs_numbers(note)]
        kept = (note for note in self.config.notes if note not in self.notes_on_numbers)
        self._notes = {self._subject(note): note.texts for note in kept}
        self._books: dict[str, Document] = {}
        self.context = cache(self._context)

    def _needs_numbers(self, note: Note) -> bool:
        """`detail: symbols` sets a config's numbers aside, and with them what is said of them."""
        if self.config.letters or not self.config.in_symbols or note.subject in self._all_chapters:
            return False
        wholes = self.working.wholes
        is_chapter = note.subject in CHAPTERS and not wholes.lookup(note.subject)
        return is_chapter or wholes.needs_numbers(note.subject)

    def _subject(self, note: Note) -> str | variable.Variable:
        if note.subject in self._all_chapters:
            return note.subject
        return self.working.wholes.find(note.subject, self.config.source, note.line, self._all_chapters)

    def book(self, language: str) -> Document:
        if language not in self._books:
            self._books[language] = self._book(language)
        return self._books[language]

    def _book(self, language: str) -> Document:
        say = self.context(language)["say"]
        with self.templates.blaming():
            title = self.config.title or str(say.title())
            cover = Cover(text_of(say.subtitle()), str(say.contents_word()), str(say.numbers_title()))
        return self.compose(
            "book", language, title, cover=cover, written=self._chapters(), with_rate_curve=True
        )

    def _workings(self) -> Document:
        """Without the chapters and the curve that hold no scalar line: they are slow in a large network."""
        chapters = {name: number for name, number in self._chapters().items() if name not in _WITHOUT_LINES}
        return self.compose("book", self.config.language[0], "", written=chapters, with_rate_curve=False)

    @cached_property
    def printed(self) -> dict[str, Line]:
        """The scalar lines that the book works, by id."""
        if self.config.in_symbols:
            return {}
        book = next(iter(self._books.values()), None) or self._workings()  # Any language has them all.
        lines = (line for worked in book.every(Worked) for line in worked.lines)
        return {
            line.variable.id: line
            for line in lines
            if line.variable in self.derivation.values and line.variable
        }

    def compose(
        self,
        template: str,
        language: str,
        title: str,
        label: str = "",
        cover: Cover | None = None,
        **more: Any,
    ) -> Document:
        """The document that a template builds. `more` is for that template."""
        context = {**self.context(language), "is_book": bool(cover), "worked": set(), **more}
        context["notes"] = {
            subject: texts[language] for subject, texts in self._notes.items() if language in texts
        }
        # The chapters on layers explain these in their own words.
        context["legend"] = Legend(() if self.config.by_arrays else ("each", "transpose", "softmax", "power"))
        context["put"] = put = Builder(context["say"], self.figures)
        context["show"] = self.templates.macros("show", context)
        with self.templates.blaming():
            refuse_printed(self.templates.fill(template, context))
        tag, author = context["say"].tag, self.config.author
        contents = put.opening, put.chapters, self.context(language)
        return Document(language, tag, title, author, self.figures, label, cover, *contents)

    def _context(self, language: str) -> Mapping[str, Any]:
        context: dict[str, Any] = self._for_any_language | {"language": language}
        context["say"] = words_in(language, self.templates, context)
        context["tables"] = Tables(self.working, self.facts, context["detail"], context["say"])
        return context

    @cached_property
    def _for_any_language(self) -> dict[str, Any]:
        derivation, working, notation = self.derivation, self.working, self.working.notation
        context = _VOCABULARY | Phrases(working).as_tex()
        context |= {
            "config": self.config,
            "chapters": self._chapters(),
            "network": derivation.network,
            "LOSS": derivation.network.objective,
            "gradient": derivation.network.gradient,
            "values": derivation.values,
            "check": derivation.check,
            "training": derivation.training,
            "settings": list(settings(self.config.optimizer)),
            "working": working,
            "facts": self.facts,
            "figures": self.figures,
            "detail": Detail(derivation),
            "lines": lambda quantities: list(map(working.line, quantities)),
            "probe": partial(probe, working),
            "formulas": Formulas(working),
            "definitions": Definitions(working),
            "layer_forms": partial(LayerForms, working),
            "matrices": Matrices(working),
            "notation": notation,
            "unit": notation.unit,
            "level": notation.layer,
            "s": {role: tex(letter) + " " for role, letter in notation.letters.items()},
            "S": {role: tex(letter) for role, letter in notation.bold.items()},
            "tex": tex,
            "read": read,
            "rows_of": variable.rows,
            "side_by_side": side_by_side,
        }
        return context | ({"steps": ArraySteps(working)} if self.config.by_arrays else {})

    @property
    def _all_chapters(self) -> list[str]:
        """A formula graph's objective is its last formula, and needs no chapter."""
        if self.config.in_symbols:
            return list(CHAPTERS_IN_SYMBOLS)
        return [name for name in CHAPTERS if name != "loss" or not self.config.formulas]

    def _chapters(self) -> dict[str, str]:
        """Those that were chosen, each with its number."""
        numbers = {name: str(number) for number, name in enumerate(self._all_chapters)}
        if "appendix" in numbers:
            numbers["appendix"] = CHAPTERS["appendix"]
        return {name: number for name, number in numbers.items() if name in self.config.chapters}
