"""HTML to PDF. This module is light, because worker processes import it."""

import gc
import io
import sys
from contextlib import redirect_stderr, redirect_stdout, suppress
from typing import Any

from derive.refusal import Failure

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


class NoPango(Failure):
    def __str__(self) -> str:
        return f"No PDF was made, because the Pango library is missing. To install it, {install_hint()}"


def install_hint() -> str:
    import platform

    systems = [sys.platform]
    if sys.platform == "linux":
        with suppress(OSError):
            release = platform.freedesktop_os_release()
            systems = f"{release['ID']} {release.get('ID_LIKE', '')}".split()
    command = next((_INSTALL[system] for system in systems if system in _INSTALL), None)
    return f"run:\n  {command}" if command else "add the package 'pango' with your package manager."


def load_weasyprint() -> Any:
    try:
        # Without Pango, WeasyPrint prints general advice of its own; ours names the command.
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            import weasyprint
    except OSError:
        raise NoPango from None
    return weasyprint


def warm_up() -> None:
    gc.disable()  # Layout makes many objects and frees few.
    with suppress(NoPango):  # The first PDF that is asked for will say so.
        pdf_bytes("<style></style>")


def pdf_bytes(html: str) -> bytes:
    from derive.typeset.paper import for_paper

    weasyprint = load_weasyprint()
    fonts = weasyprint.text.fonts.FontConfiguration()
    embedded_only = weasyprint.urls.URLFetcher(allowed_protocols=["data"])
    try:
        page = weasyprint.HTML(string=for_paper(html), url_fetcher=embedded_only)
        # The fonts are already cut to size, and cutting them again would need another system library.
        pdf: bytes = page.write_pdf(font_config=fonts, full_fonts=True)
    finally:
        fonts.__del__()  # This removes its temporary folder. The garbage collector might never call it.
    return pdf
