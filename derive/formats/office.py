"""What Word and PowerPoint files share: pandoc, pictures, and packing that gives the same bytes each time."""

import os
import re
import subprocess
from base64 import b64encode
from collections.abc import Callable, Sequence
from functools import lru_cache
from importlib import import_module
from io import BytesIO
from types import ModuleType
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from derive.document.templates import Templates
from derive.figures.drawing import Drawing
from derive.formats import svg
from derive.formats.markdown import for_pandoc
from derive.refusal import Failure

READER = "commonmark+tex_math_dollars+pipe_tables+attributes+fenced_divs+bracketed_spans"
DPI = 300
_ADDRESS = re.compile(rb'(<\w+:cNvPr [^>]*?)\s*data:image/png;base64,[\w+/=]*"')


def extra(module: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise Failure(
            "No Word or PowerPoint file was made, because the extra 'office' is missing. To install it, run "
            "this in the project's folder:\n"
            '  pip install ".[office]"'
        ) from None


def pandoc(markdown: str, to: str, *options: str) -> bytes:
    """In its sandbox, pandoc reads no file and no URL that the text names. A warning means lost content."""
    try:
        command = [extra("pypandoc").get_pandoc_path(), "--sandbox", "--fail-if-warnings", *options]
        done = subprocess.run(
            [*command, "--from", READER, "--to", to, "--output", "-"],
            input=for_pandoc(markdown).encode(),
            env=os.environ | {"SOURCE_DATE_EPOCH": "0"},
            capture_output=True,
            check=False,
        )
    except OSError as error:
        raise Failure(f"No {to} file was made, because pandoc could not be run: {error}") from None
    if done.returncode:
        raise Failure(f"No {to} file was made. pandoc said:\n{done.stderr.decode(errors='replace')[:800]}")
    # pandoc repeats each picture's address, which is the whole picture, in its description.
    return repacked(done.stdout, lambda _, data: _ADDRESS.sub(rb'\1"', data))


def picture(
    templates: Templates, panels: Sequence[Drawing], widest: float, tallest: float, zoom: float = 1
) -> str:
    """What follows `![description]`: a PNG and its size, `zoom` times life if that fits in these points."""
    width, height = svg.size(panels)
    width *= min(zoom, widest / width, tallest / height)
    data = b64encode(png(svg.svg_text(templates, panels), width)).decode()
    return f"(data:image/png;base64,{data}){{width={width / 72:.3f}in}}"


@lru_cache(maxsize=64)  # Each language has the same pictures.
def png(svg_text: str, points: float) -> bytes:
    """`points` wide."""
    draw = extra("resvg_py").svg_to_bytes
    return bytes(draw(svg_text, width=round(points * DPI / 72), dpi=72, skip_system_fonts=True))


def repacked(package: bytes, edit: Callable[[str, bytes], bytes] = lambda _, data: data) -> bytes:
    """Each part passed through `edit` with its name, and stored without the time of day."""
    packed = BytesIO()
    with ZipFile(BytesIO(package)) as old, ZipFile(packed, "w") as new:
        for name in old.namelist():
            new.writestr(ZipInfo(name), edit(name, old.read(name)), ZIP_DEFLATED)
    return packed.getvalue()
