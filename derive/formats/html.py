"""A document as one HTML file."""

from html import escape
from typing import Any

from derive.document.nodes import Document, Figure, Worked
from derive.document.templates import Templates
from derive.document.text import Formula, Text, in_book, plain
from derive.equations.variable import Variable
from derive.figures.places import atlas
from derive.formats import Files
from derive.formats.walk import rendered
from derive.maths.tree import Row
from derive.typeset import fonts
from derive.typeset.breaks import broken
from derive.typeset.html import math_html
from derive.typeset.measure import width

UNBROKEN = 16  # ems: shorter mathematics in running text stays on one line


def write(document: Document, name: str, templates: Templates) -> Files:
    yield f"{name}.html", page(document, templates).encode()


def page(
    document: Document, templates: Templates, template: str = "", for_paper: bool = False, **more: Any
) -> str:
    """`template` may extend the page, and `more` is for it. Only a book on a screen has links."""
    links = Links(document) if document.cover and not for_paper else None
    helpers = HELPERS | {"links": links, "maths": links.maths if links else math_html}
    return rendered(document, templates, "html", template, **helpers, **more)


def text_html(text: Text) -> str:
    html = []
    for span in in_book(text):
        if isinstance(span, str):
            html.append(escape(span, quote=False))
        elif isinstance(span, Formula):
            html.append(
                f'<span class="m{" long" * (width(span.maths) > UNBROKEN)}">{math_html(span.maths)}</span>'
            )
        else:
            html.append(f"<b>{text_html(span.text)}</b>")
    return "".join(html)


HELPERS: dict[str, Any] = {
    "text": text_html,
    "maths": math_html,
    "math_html": math_html,  # never with links
    "plain": plain,
    "width": width,
    "broken": broken,
    "embedded_fonts": fonts.embedded,
}


class Links:
    """A number leads to the line that made it, and lights its place in a figure."""

    def __init__(self, document: Document) -> None:
        self._network = document.figures.network
        self.panels = [panel for figure in document.every(Figure) for panel in figure.panels]
        workings = list(document.every(Worked))
        self._anchored = {line.variable for w in workings if w.role == "in_order" for line in w.lines}
        self._quantities = {line.variable for w in workings for line in w.lines if line.variable}

    def maths(self, row: Row) -> str:
        return math_html(row, self._link)

    def _link(self, variable: Variable, number: str) -> str:
        """A given number has no line, nor has one that this book leaves unworked. Those lead nowhere."""
        self._quantities.add(variable)
        name = variable.id
        target = f' href="#{name}"' if variable in self._anchored else ""
        return f'<a data-of="{name}"{target}>{number}</a>'

    def panel_number(self, panel: object) -> int:
        return next(number for number, drawn in enumerate(self.panels) if drawn is panel)

    def atlas(self) -> dict[str, Any]:
        """Once the page's numbers are all written."""
        return atlas(self._network, self.panels, self._quantities)
