"""The handbook as Markdown, with its figures as SVG files beside it."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from derive.formats import Files, svg
from derive.formats.handbook import Handbook


def files(handbook: Handbook, stem: str, languages: Sequence[str]) -> Files:
    for language in languages:
        text = handbook.render("md", language, link=lambda *figure: quote(svg.file_name(stem, *figure)))
        yield f"{stem}.{language}.md", tidy(text).encode()
    yield from svg.files(handbook, stem, languages)


def tidy(text: str) -> str:
    """A macro that has nothing to say still leaves its blank lines."""
    return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"
