"""Renders the chapters with one language's catalogue and one format's macros."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property, partial
from pathlib import Path
from traceback import extract_tb
from types import SimpleNamespace
from typing import Any

from jinja2 import Environment

from derive.config.model import CHAPTERS, Note
from derive.equations import variable
from derive.equations.optimizers import settings
from derive.facts import Facts
from derive.figures import Figures
from derive.formats import markup
from derive.formats.templates import bare_environment
from derive.refusal import Fault, Refusal
from derive.values.derivation import Derivation
from derive.working.detail import Detail
from derive.working.identities import Identities
from derive.working.lines import Line, Working
from derive.working.matrices import Matrices
from derive.working.phrases import Phrases
from derive.working.tables import parts


@cache
def environment(own: Path | None) -> Environment:
    env = bare_environment(own)
    env.filters |= markup.FILTERS
    env.globals |= {name: getattr(variable, name) for name in _VOCABULARY} | {
        "zip": zip,
        "rows_of": variable.rows,
        "table_parts": parts,
    }
    env.tests["passes"] = lambda value, test: test(value)
    env.filters["picked"] = lambda items, places: [items[place] for place in places]
    return env


_VOCABULARY = ("DATA_LOSS", "PENALTY", "LR", "L2", "slope", "state")


class Handbook:
    def __init__(self, derivation: Derivation, templates: Path | None = None) -> None:
        self.derivation = derivation
        self.working = Working(derivation)
        self._templates, self._env = templates, environment(templates)
        self._printed: dict[str, Line] = {}
        self._notes = {self._subject(note): note.texts for note in derivation.config.notes}
        self.page = cache(self._page)

    def _subject(self, note: Note) -> str | variable.Variable:
        config = self.derivation.config
        if note.subject in self._all_chapters:
            return note.subject
        return self.derivation.find(note.subject, config.source, note.line, others=self._all_chapters)

    def _page(self, language: str) -> str:
        """The HTML, which the PDF is made from too."""
        return self.render("html", language, lines=self._recorded)

    def _recorded(self, quantities: Iterable[variable.Variable]) -> list[Line]:
        return [self._printed.setdefault(quantity.id, self.working.line(quantity)) for quantity in quantities]

    @property
    def printed(self) -> dict[str, Line]:
        """The lines that the handbook works, by id."""
        if not self._printed:
            self.render("json", self.derivation.config.language[0], lines=self._recorded)
        return self._printed

    @cached_property
    def context(self) -> dict[str, Any]:
        derivation, facts = self.derivation, Facts(self.derivation)
        phrases = Phrases(self.working)
        helpers: dict[str, Callable[..., Any]] = {name: getattr(phrases, name) for name in Phrases.NAMES}
        return helpers | {
            "chapters": self._chapters(),
            "LOSS": derivation.network.objective,
            "gradient": derivation.network.gradient,
            "identities": partial(Identities, self.working),
            "config": derivation.config,
            "network": derivation.network,
            "values": derivation.values,
            "check": derivation.check,
            "training": derivation.training,
            "settings": list(settings(derivation.config.optimizer)),
            "facts": facts,
            "detail": Detail(derivation),
            "figures": Figures(self.working, facts),
            "matrices": Matrices(self.working),
            "notation": self.working.notation,
            "s": self.working.notation.letters,
            "S": self.working.notation.bold,
            "lines": lambda quantities: list(map(self.working.line, quantities)),
        }

    @property
    def _all_chapters(self) -> list[str]:
        """A formula graph's objective is its last formula, and needs no chapter."""
        return [name for name in CHAPTERS if name != "loss" or not self.derivation.config.formulas]

    def _chapters(self) -> dict[str, str]:
        """Those that were chosen, each with its number."""
        config = self.derivation.config
        numbers = {name: str(number) for number, name in enumerate(self._all_chapters)} | {
            "appendix": CHAPTERS["appendix"]
        }
        return {name: number for name, number in numbers.items() if name in config.chapters}

    def render(self, form: str, language: str, page: str = "page", **extra: Any) -> str:
        notes = {subject: texts[language] for subject, texts in self._notes.items() if language in texts}
        context = self.context | {"language": language, "serial": markup.Serials(), "notes": notes, **extra}
        context["worked"] = set()  # by this rendering, so far

        def module(name: str) -> Any:
            return self._env.get_template(f"{name}.jinja").make_module(context)

        config = self.derivation.config
        with blaming(self._templates):
            context["formulas"] = module("formulas")
            context["say"] = say = module(f"locales/{language}/handbook")
            if not config.plain:  # These add to the words for dense networks, and replace some.
                own = module(f"locales/{language}/{'graph' if config.formulas else 'layers'}")
                context["say"] = SimpleNamespace(**vars(say) | vars(own))
            context["put"] = module(f"{form}/macros")
            context["show"] = module("blocks")
            return self._env.get_template(f"{form}/{page}.jinja").render(context)

    def fill(self, template: str, **context: Any) -> str:
        """A template that holds no chapter and no words."""
        with blaming(self._templates):
            return self._env.get_template(f"{template}.jinja").render(context)


@contextmanager
def blaming(own: Path | None) -> Iterator[None]:
    """With the user's own templates in play, an error is theirs to fix, so it gets a file and a line."""
    try:
        yield
    except Exception as error:
        if own is None or isinstance(error, Refusal):
            raise
        frames = [f for f in extract_tb(error.__traceback__) if Path(f.filename).is_relative_to(own)]
        source, line = (frames[-1].filename, frames[-1].lineno or 0) if frames else (str(own), 0)
        raise Refusal(Fault(source, line, f"a template failed: {error}")) from None
