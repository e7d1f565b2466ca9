"""The handbook as one HTML file."""

from collections.abc import Sequence

from derive.formats import Files
from derive.formats.handbook import Handbook


def files(handbook: Handbook, stem: str, languages: Sequence[str]) -> Files:
    for language in languages:
        yield f"{stem}.{language}.html", handbook.page(language).encode()
