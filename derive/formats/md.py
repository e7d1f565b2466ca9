"""A document as Markdown, with its figures as SVG files beside it."""

from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from derive.document.nodes import Document
from derive.document.templates import Templates
from derive.formats import Files, svg
from derive.formats.markdown import inline_md, math_md, prose_md, text_md
from derive.formats.walk import rendered, tidy
from derive.typeset.breaks import aligned, side_by_side

HELPERS: dict[str, Any] = {
    "text": prose_md,
    "verbatim": text_md,
    "maths": math_md,
    "inline": inline_md,
    "aligned": aligned,
    "side_by_side": side_by_side,
}


def write(document: Document, name: str, templates: Templates) -> Files:
    def link(figure: str) -> str:
        return quote(svg.file_name(PurePosixPath(name).name, figure))

    yield f"{name}.md", tidy(rendered(document, templates, "md", link=link, **HELPERS)).encode()
    yield from svg.write(document, name, templates)
