"""A document as Markdown, in as many parts as GitHub needs, with its figures as SVG files beside it."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from derive.document.nodes import Block, Chapter, Document, Paragraph, Section
from derive.document.templates import Templates
from derive.formats import Files, svg
from derive.formats.markdown import inline_md, math_md, prose_md, text_md
from derive.formats.md_parts import MOST_AT_ONCE, Part, Passage, batched, parts
from derive.formats.walk import page_context, tidy
from derive.typeset.breaks import aligned, side_by_side

HELPERS: dict[str, Any] = {
    "text": prose_md,
    "verbatim": text_md,
    "maths": math_md,
    "inline": inline_md,
    "aligned": aligned,
    "batched": batched,
    "side_by_side": side_by_side,
}


def write(document: Document, name: str, templates: Templates) -> Files:
    def link(figure: str) -> str:
        return quote(svg.file_name(PurePosixPath(name).name, figure))

    def part_link(part: Part) -> str:
        return quote(_file_name(PurePosixPath(name).name, part))

    context = page_context(document, templates, "md", link=link, part_link=part_link, **HELPERS)
    with templates.blaming():
        opening = context["blocks"](document.opening)
        chapters = [(chapter, list(_passages(chapter, context["blocks"]))) for chapter in document.chapters]
    all_parts = parts(opening, chapters)
    for part in all_parts:
        text = templates.fill("md/page", context | {"opening": opening, "part": part, "parts": all_parts})
        yield _file_name(name, part), tidy(text).encode()
    yield from svg.write(document, name, templates)


def _file_name(name: str, part: Part) -> str:
    return f"{name}.md" if part.number == 1 else f"{name}.part{part.number}.md"


def _passages(chapter: Chapter, written: Callable[[Sequence[Block]], str]) -> Iterator[Passage]:
    """A file may end after any paragraph of Markdown, but not after one that only leads up to the next."""
    held, opens_section = "", False
    for block in chapter.blocks:
        opens_section |= isinstance(block, Section)
        if isinstance(block, Section) or (isinstance(block, Paragraph) and block.role == "lead"):
            held += written([block])
            continue
        paragraphs = [f"{paragraph}\n\n" for paragraph in tidy(written([block])).strip().split("\n\n")]
        # A block's title or caption costs little, so it stays with the first of its formulas.
        for batch in batched(paragraphs, 2 * MOST_AT_ONCE):
            yield Passage(held + "".join(batch), opens_section)
            held, opens_section = "", False
    if held:
        yield Passage(held, opens_section)
