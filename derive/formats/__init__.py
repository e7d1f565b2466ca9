"""Stage 5: chapter × language × format becomes bytes.

To add a format: its name in NAMES, a module of that name with a `files` function, and a folder of macros.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from derive.formats.handbook import Handbook

NAMES = ("html", "pdf", "json", "slides", "md", "tex", "docx", "pptx", "svg", "torch")
PRINTED = ("pdf", "slides")  # each makes one PDF for each language
OFFICE = ("docx", "pptx")  # these need an extra


@dataclass(frozen=True)
class Printable:
    """A page that is still to be made into a PDF."""

    html: str

    def __call__(self) -> bytes:
        from derive.typeset.pdf import pdf_bytes

        return pdf_bytes(self.html)


Files = Iterator[tuple[str, bytes | Printable]]  # by file name


def page_files(name: str, html: str, formats: Sequence[str]) -> Files:
    for form, content in (("html", html.encode()), ("pdf", Printable(html))):
        if form in formats:
            yield f"{name}.{form}", content


def files(handbook: "Handbook", stem: str, formats: Sequence[str], languages: Sequence[str]) -> Files:
    # PDFs first, so that they are laid out while the rest is written. Last, what may lack its extra.
    for name in sorted(formats, key=lambda name: (name not in PRINTED, name in OFFICE, NAMES.index(name))):
        yield from import_module(f"derive.formats.{name}").files(handbook, stem, languages)
