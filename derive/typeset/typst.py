"""Typst's source to PDF. This module is light, because worker processes import it."""

from functools import cache
from typing import TYPE_CHECKING

from derive.refusal import Failure

if TYPE_CHECKING:
    from typst import Compiler


def warm_up() -> None:
    _compiler(with_system_fonts=False)


def pdf_bytes(source: str) -> bytes:
    from typst import TypstError

    from derive.typeset.fonts import missing

    # The system's fonts are searched only for what ours lack, such as a student's name in Korean.
    compiler = _compiler(with_system_fonts=bool(missing(source.replace("\n", ""))))
    try:
        pdf = compiler.compile(source.encode(), format="pdf")
    except TypstError as error:
        raise Failure(f"No PDF was made, because Typst stopped:\n{error.diagnostic.rstrip()}") from None
    assert isinstance(pdf, bytes)
    return pdf


@cache
def _compiler(with_system_fonts: bool) -> "Compiler":
    """One serves all of a process's documents, so that the fonts are read once."""
    from typst import Compiler, Fonts

    from derive.typeset.fonts import folders

    return Compiler(font_paths=Fonts(with_system_fonts, include_embedded_fonts=False, font_paths=folders()))
