"""A document as one HTML file."""

from collections.abc import Callable
from functools import partial
from html import escape
from typing import TYPE_CHECKING, Any

from derive.document.nodes import Document, Figure, Worked
from derive.document.templates import Templates
from derive.document.text import Formula, Text, in_book, plain
from derive.equations.variable import Variable
from derive.figures.places import atlas
from derive.formats import Files
from derive.formats.walk import rendered
from derive.maths.tree import QUAD, Brackets, Row, bracketed
from derive.typeset import fonts
from derive.typeset.breaks import broken
from derive.typeset.measure import width
from derive.typeset.narrow import PHONE
from derive.typeset.screen import LinkedScreen, Screen
from derive.working.lines import Line

if TYPE_CHECKING:
    from derive.typeset.paper import Paper

UNBROKEN = 16  # ems: shorter mathematics in running text stays on one line


def write(document: Document, name: str, templates: Templates) -> Files:
    yield f"{name}.html", page(document, templates).encode()


def page(
    document: Document, templates: Templates, template: str = "", for_paper: bool = False, **more: Any
) -> str:
    """`template` may extend the page, and `more` is for it. Only a book on a screen has links."""
    context = helpers(for_paper)
    if document.cover and not for_paper:
        links = Links(document)
        context |= {"links": links, "maths": links.screen.formula, "drawn": links.screen.drawn}
    return rendered(document, templates, "html", template, **context, **more)


def helpers(for_paper: bool = False) -> dict[str, Any]:
    """What the templates of one page write with."""
    if for_paper:
        from derive.typeset import paper  # Its font tools are slow to load.

        medium = paper.Paper()
        return _writing_on(medium) | {"paper": medium, "embedded_fonts": paper.embedded_fonts}
    return _writing_on(Screen()) | {"paper": None, "embedded_fonts": fonts.embedded}


def _writing_on(medium: "Paper | Screen") -> dict[str, Any]:
    return {
        "text": partial(_text, medium.formula),
        "maths": medium.formula,
        "math_html": medium.formula,  # never with links
        "spoken": lambda line: medium.spoken(_said(line)),
        "drawn": medium.drawn,
        "links": None,
        "plain": plain,
        "width": width,
        "broken": broken,
        "PHONE": PHONE,
    }


def _text(formula: Callable[[Row], str], text: Text) -> str:
    html = []
    for span in in_book(text):
        if isinstance(span, str):
            html.append(escape(span, quote=False))
        elif isinstance(span, Formula):
            long = " long" * (width(span.maths) > UNBROKEN)
            html.append(f'<span class="m{long}">{formula(span.maths)}</span>')
        else:
            html.append(f"<b>{_text(formula, span.text)}</b>")
    return "".join(html)


def _said(line: Line) -> Row:
    """A worked line as one formula. Brackets keep a negative exact value from sounding subtracted."""
    stages = (node for stage in line.stages for node in stage.written)
    aside = line.aside
    if aside and not isinstance(aside[0], Brackets):
        aside = bracketed(aside)
    return (*line.symbol, *stages, *((QUAD, *aside) if aside else ()))


class Links:
    """A number leads to the line that made it, and lights its place in a figure."""

    def __init__(self, document: Document) -> None:
        self._network = document.figures.network
        self.panels = [panel for figure in document.every(Figure) for panel in figure.panels]
        workings = list(document.every(Worked))
        in_order = [line for working in workings if working.role == "in_order" for line in working.lines]
        in_matrices = [line for working in workings if working.role == "matrices" for line in working.lines]
        self._first = {line.variable: line for line in reversed([*in_order, *in_matrices])}
        self.screen = LinkedScreen({variable for variable in self._first if variable})
        self._worked = {line.variable for working in workings for line in working.lines if line.variable}

    def leads_to(self, line: Line) -> bool:
        """A matrix form may be printed twice, and only the first has the id."""
        return self._first.get(line.variable) is line

    def panel_number(self, panel: object) -> int:
        return next(number for number, drawn in enumerate(self.panels) if drawn is panel)

    @property
    def quantities(self) -> set[Variable]:
        """Those on the page, once its numbers are all written."""
        return self._worked | self.screen.quantities

    def atlas(self) -> dict[str, Any]:
        return atlas(self._network, self.panels, self.quantities)
