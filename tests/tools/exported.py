"""Exports, and what a reader of each finds in it."""

import html
import re
import subprocess
from functools import cache
from io import BytesIO
from zipfile import ZipFile

from support import REFERENCE, handbook_of, need_module, need_program

from derive.formats import OFFICE, files

LANGUAGES = ("en", "zh")
TITLE = r"<script>alert(1)</script> {{ 7*7 }} costs $5 or $6, 100%% \input{secret} #tag"
AUTHOR = r"1. S01 & co --- a_b_c ~^^41 `x` ==y== \cr"
NOTE = (
    r"- ![](secret.png) [a](b) [[c]] <img src=secret.png> **d** | $$e$$ \\ \end{document} &amp; ::: η ≈ 中文"
)
WORDY = re.sub(r"(?m)^(title|author):.*", "", REFERENCE) + (
    f"\ntitle: '{TITLE}'\nauthor: '{AUTHOR}'\nchapters: [loss]\nnotes:\n  loss: '{NOTE}'\n"
)
# Its sums, and softmax's denominator, are too long for one row.
WIDE = """
input: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]
target: [1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
loss: cross_entropy
layers: [{units: 2, activation: gelu}, {units: 12, activation: softmax}]
"""


@cache
def exported(form, source, language="en"):
    """The files by name. What is to be printed is still HTML, and Markdown's parts are joined."""
    if form in OFFICE:
        need_module("resvg_py")
    made = files(handbook_of(source), "net", [form], [language])
    found = {name: data if isinstance(data, bytes) else data.args[0].encode() for name, data in made}
    for name in [name for name in found if re.search(r"part\d+\.md$", name)]:
        found[f"net.{language}.md"] += b"\n" + found.pop(name)
    return found


def untagged(markup):
    visible = re.sub(r"(?s)<(style|script|svg|head|math)\b.*?</\1>", "", markup)
    return html.unescape(re.sub(r"<[^>]*>", " ", visible))


def parts(package, pattern):
    with ZipFile(BytesIO(package)) as archive:
        return [archive.read(name) for name in archive.namelist() if re.fullmatch(pattern, name)]


def latex(folder, name, engine="xelatex"):
    """The log. With an error, there is no PDF."""
    command = [need_program(engine), "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", name]
    subprocess.run(command, cwd=folder, capture_output=True, timeout=120)
    return (folder / name).with_suffix(".log").read_text("latin-1")


def pdf_text(path):
    command = [need_program("pdftotext"), "-raw", path, "-"]
    return subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout.replace("−", "-")
