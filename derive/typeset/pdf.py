"""HTML to PDF, by WeasyPrint. This module is light, because worker processes import it."""

import gc
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any

from derive.refusal import Failure
from derive.typeset.scratch import scratch_folder

_INSTALL = {
    "darwin": "brew install pango",
    "win32": "pacman -S mingw-w64-ucrt-x86_64-pango    (in the shell of MSYS2, from msys2.org)",
    "debian": "sudo apt install libpango-1.0-0 libpangoft2-1.0-0",
    "ubuntu": "sudo apt install libpango-1.0-0 libpangoft2-1.0-0",
    "fedora": "sudo dnf install pango",
    "rhel": "sudo dnf install pango",
    "arch": "sudo pacman -S pango",
    "alpine": "sudo apk add pango",
    "suse": "sudo zypper install libpango-1_0-0",
}


_HOMEBREW = "/opt/homebrew"  # on Apple Silicon


class Unusable(Failure):
    """WeasyPrint can't work here. The arguments are the cause and the cure."""

    def __str__(self) -> str:
        cause, cure = self.args
        return (
            f"No PDF was made, because {cause}. {cure}\nOr use --pdf-engine typst, which needs nothing more."
        )


def install_hint() -> str:
    import platform

    systems = [sys.platform]
    if sys.platform == "linux":
        with suppress(OSError):
            release = platform.freedesktop_os_release()
            systems = f"{release['ID']} {release.get('ID_LIKE', '')}".split()
    command = next((_INSTALL[system] for system in systems if system in _INSTALL), None)
    return f"run:\n  {command}" if command else "add the package 'pango' with your package manager."


@contextmanager
def homebrew_searched() -> Iterator[None]:
    """macOS does not look in Homebrew's folder for a library. Python does, if this variable names it."""
    name = "DYLD_FALLBACK_LIBRARY_PATH"
    before = os.environ.get(name)
    usual = before or f"{Path.home()}/lib:/usr/local/lib:/usr/lib"  # It replaces these, so they are repeated.
    os.environ[name] = f"{usual}:{os.environ.get('HOMEBREW_PREFIX') or _HOMEBREW}/lib"
    try:
        yield
    finally:
        if before is None:
            del os.environ[name]
        else:
            os.environ[name] = before


def load_weasyprint() -> Any:
    search = homebrew_searched() if sys.platform == "darwin" else nullcontext()
    try:
        # Without Pango, WeasyPrint prints general advice of its own; ours names the command.
        with search, redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            import weasyprint
    except OSError:
        raise Unusable("the Pango library is missing", f"To install it, {install_hint()}") from None
    return weasyprint


@contextmanager
def _font_folder() -> Iterator[Path]:
    with scratch_folder() as folder:
        if not folder.isascii():
            cause = "WeasyPrint can't read fonts from the temporary folder"
            raise Unusable(cause, "Set TEMP to a folder whose path is in ASCII.")
        yield Path(folder)


def obstacle() -> str:
    """Why WeasyPrint can't work here. Empty if it can."""
    try:
        load_weasyprint()
        with _font_folder():
            return ""
    except Unusable as error:
        return str(error.args[0])


def warm_up() -> None:
    gc.disable()  # Layout makes many objects and frees few.
    with suppress(Unusable):  # It is reported when it matters.
        pdf_bytes("<style></style>")


def pdf_bytes(html: str) -> bytes:
    weasyprint = load_weasyprint()
    fonts = weasyprint.text.fonts.FontConfiguration()
    embedded_only = weasyprint.urls.URLFetcher(allowed_protocols=["data"])
    with _font_folder() as fonts._folder:
        page = weasyprint.HTML(string=html, url_fetcher=embedded_only)
        # The fonts are already cut to size, and cutting them again would need another system library.
        pdf: bytes = page.write_pdf(font_config=fonts, full_fonts=True)
    return pdf
