"""A document becomes files. Any document goes through any writer.

To add a format: its name in WRITERS, a module of that name with a `write` function, and its templates.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from derive.document.handbook import Handbook
    from derive.document.nodes import Document
    from derive.document.templates import Templates

WRITERS = ("html", "pdf", "slides", "md", "tex", "typ", "docx", "pptx", "svg")
# These are made from the derivation itself: each module has an `export` function. LaTeX has both.
EXPORTS = {"json": "json", "tex": "macros", "torch": "torch", "numpy": "numpy"}
NAMES = tuple(dict.fromkeys(("html", "pdf", "json", *WRITERS, *EXPORTS)))
PLATFORMS = ("moodle", "qti")  # Only an exercise has these. Their writers are in homework/.
CANVAS_PLACES = 4  # Canvas rounds what a student types to these.
PRINTED = ("pdf", "slides")  # each makes one PDF for each language, with the engine that it is given
ENGINES = WEASYPRINT, TYPST = "weasyprint", "typst"
OFFICE = ("docx", "pptx")  # these need an extra

# By file name. What is slow to make is a job, which another process can run.
Files = Iterator[tuple[str, bytes | Callable[[], bytes]]]


def written(
    document: "Document", stem: str, formats: Sequence[str], templates: "Templates", engine: str = TYPST
) -> Files:
    """`<stem>.<language>.<ending>`, for each of the formats that writes documents."""
    for name in _in_order(formats):
        if name in WRITERS:
            writer = import_module(f"derive.formats.{name}")
            write = partial(writer.write, engine=engine) if name in PRINTED else writer.write
            yield from write(document, f"{stem}.{document.language}", templates)


def files(
    handbook: "Handbook", stem: str, formats: Sequence[str], languages: Sequence[str], engine: str = TYPST
) -> Files:
    """All that a build writes."""
    for name in _in_order(formats):
        for language in languages if name in WRITERS else ():
            yield from written(handbook.book(language), stem, [name], handbook.templates, engine)
        if name in EXPORTS:
            yield from import_module(f"derive.formats.{EXPORTS[name]}").export(handbook, stem, languages)


def _in_order(formats: Sequence[str]) -> list[str]:
    """PDFs first, so that they are laid out while the rest is written. Last, what may lack its extra."""
    return sorted(formats, key=lambda name: (name not in PRINTED, name in OFFICE, name not in WRITERS))
