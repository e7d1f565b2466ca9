"""A class's sheets as one PDF."""

from collections.abc import Iterable
from io import BytesIO

from pypdf import PdfWriter


def one_pdf(sheets: Iterable[tuple[str, bytes]]) -> bytes:
    """Each has a bookmark and an even number of pages, so that no leaf is shared by two students."""
    writer, file = PdfWriter(), BytesIO()
    for bookmark, sheet in sheets:
        writer.append(BytesIO(sheet), bookmark, import_outline=False)
        if len(writer.pages) % 2:
            writer.add_blank_page()
    writer.write(file)
    return file.getvalue()
