"""The handbook as a PDF: its HTML, printed."""

from collections.abc import Sequence

from derive.formats import Files, Printable
from derive.formats.handbook import Handbook


def files(handbook: Handbook, stem: str, languages: Sequence[str]) -> Files:
    for language in languages:
        yield f"{stem}.{language}.pdf", Printable(handbook.page(language))
