"""Temporary folders whose paths are ASCII.

WeasyPrint gives Fontconfig each font's path twice: in UTF-8, and in the system's code page. Under a TEMP
such as C:\\Users\\张三 the two differ, so the font is never matched with its name.
"""

import os
from contextlib import suppress
from tempfile import TemporaryDirectory, gettempdir


def scratch_folder() -> TemporaryDirectory[str]:
    """In the usual place if that will do, or if no other can be written to."""
    for place in (gettempdir(), os.environ.get("PROGRAMDATA"), os.environ.get("PUBLIC"), "/tmp"):
        if place and place.isascii():
            with suppress(OSError):
                return TemporaryDirectory(prefix="derive-", dir=place, ignore_cleanup_errors=True)
    return TemporaryDirectory(prefix="derive-", ignore_cleanup_errors=True)
