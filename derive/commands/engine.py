"""Which engine makes the PDFs."""

import sys
from collections.abc import Sequence
from pathlib import Path

from derive.commands.workers import Workers
from derive.formats import PRINTED, TYPST, WEASYPRINT
from derive.typeset.pdf import obstacle

_STYLES = ("html/*", "homework/*.css", "slides/*")  # Only WeasyPrint reads these.


def for_handbook(chosen: str | None, formats: Sequence[str], templates: Path | None, workers: Workers) -> str:
    """WeasyPrint wherever it works. That is tried by the `workers`, since they are the ones to load it."""
    if chosen or not _has_pdfs(formats):
        return chosen or TYPST
    if not (cause := workers.start(obstacle)()):
        return WEASYPRINT
    unused = " Your HTML templates and style sheets do not apply to them." if _has_styles(templates) else ""
    print(f"Typst makes the PDFs, since {cause}.{unused}", file=sys.stderr)
    return TYPST


def for_homework(chosen: str | None, formats: Sequence[str], templates: Path | None) -> str:
    """Typst, which is far quicker, unless the lecturer has restyled the pages."""
    if _has_styles(templates):
        return for_handbook(chosen, formats, templates, Workers(0))
    return chosen or TYPST


def _has_pdfs(formats: Sequence[str]) -> bool:
    return any(name in PRINTED for name in formats)


def _has_styles(templates: Path | None) -> bool:
    return templates is not None and any(any(templates.glob(pattern)) for pattern in _STYLES)
