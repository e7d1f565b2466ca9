"""Markdown, as GitHub's own parser reads it."""

import html
import re
from itertools import pairwise
from urllib.parse import unquote

import pytest
from exported import AUTHOR, LANGUAGES, NOTE, TITLE, WIDE, WORDY, exported
from support import EXAMPLES, handbook_of, need_module

from derive.document.nodes import Table
from derive.document.text import text_of
from derive.formats import files, md_parts
from derive.formats.markdown import prose_md, text_md


def on_github(markdown):
    cmark = need_module("cmarkgfm")
    return cmark.github_flavored_markdown_to_html(markdown, cmark.Options.CMARK_OPT_UNSAFE)


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("source", [*EXAMPLES, pytest.param(WIDE, id="wide")])
def test_markdown_leaves_every_formula_alone(source, language):
    text = exported("md", source, language)[f"net.{language}.md"].decode()
    page = on_github(text)
    formulas = r"\$\$\n[^$]+\n\$\$|\$[^$\n]+\$"
    assert list(map(html.unescape, re.findall(formulas, page))) == re.findall(formulas, text) != []
    # Each dollar stands where GitHub and Obsidian both take it for a delimiter.
    assert "$" not in re.sub(r"<p>\$\$\n[^$]+\n\$\$</p>|(?<=[ (>])\$(?! )[^$\n]+(?<! )\$(?!\w)", "", page)
    assert "**" not in page
    assert "|" not in page
    tables = handbook_of(source).book(language).every(Table)
    assert "".join(re.findall("(?s)<tbody>.*?</tbody>", page)).count("<tr>") == sum(
        len(t.rows) for t in tables
    )


def test_every_link_leads_to_a_file_that_is_written_with_it():
    made = dict(files(handbook_of("reference"), "week (3) #1", ["md"], ["en"]))
    pages = {name: on_github(data.decode()) for name, data in made.items() if name.endswith(".md")}
    links = {
        name: {unquote(link) for link in re.findall(r'(?:src|href)="([^"#]+)"', page)}
        for name, page in pages.items()
    }
    assert set().union(*links.values()) == set(made)
    names = list(pages)
    assert names[0] == "week (3) #1.en.md" and len(names) > 1
    assert links[names[0]] >= set(names[1:])
    assert all(after in links[before] and before in links[after] for before, after in pairwise(names))


def markdown_of(source, *settings, language="en"):
    made = files(handbook_of(source, *settings), "net", ["md"], [language])
    return [data.decode() for name, data in made if name.endswith(".md")]


def charged(markdown):
    """By GitHub's reported rule."""
    return sum(1 + formula.count("{") for formula in re.findall(r"\$\$[^$]+\$\$|\$[^$\n]+\$", markdown))


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("source", EXAMPLES)
def test_github_draws_every_part_whole(source, language):
    assert 0 < max(map(charged, markdown_of(source, language=language))) <= 2000


HUGE = {
    "input": [1] * 18,
    "target": [1] * 3,
    "layers": [{"units": 22, "activation": "tanh"}, {"units": 3}],
    "detail": "full",
}


@pytest.mark.parametrize("chapter", ["backward", "appendix"])
def test_a_huge_chapter_is_cut_and_loses_nothing(chapter, monkeypatch):
    def numbers(texts):
        return re.findall(r"\d+\.\d+", "".join(texts))

    texts = markdown_of(HUGE, f"chapters=[{chapter}]")
    assert sum(map(charged, texts)) > 2000 >= max(map(charged, texts))
    for text in texts:
        assert "|" not in on_github(text)  # Each piece of a table has its head.
        assert not re.search(r"(?m)^(#.*|.*:)\n\n→", text)  # Nothing that leads up to more ends a file.
    monkeypatch.setattr(md_parts, "BUDGET", 10**9)
    (whole,) = markdown_of(HUGE, f"chapters=[{chapter}]")
    assert numbers(texts) == numbers([whole])


def test_a_short_handbook_is_one_file():
    (text,) = markdown_of("reference", "chapters=[loss]")
    assert ".md)" not in text


def test_the_users_text_stays_text():
    page = re.sub(r"<span>\$</span>", "＄", on_github(exported("md", WORDY)["net.en.md"].decode()))
    title, author, note = (html.escape(t, quote=False).replace("$", "＄") for t in (TITLE, AUTHOR, NOTE))
    assert f"<h1>{title}</h1>" in page
    assert f"<p>{author}</p>" in page
    assert f"<p><strong>Note.</strong> {note}</p>" in page


@pytest.mark.parametrize(
    "text", ["- a", "+ a", "---", "12) a", "> a", "# a", "```", "www.a.invalid", "http://a.invalid"]
)
def test_text_starts_no_block_and_no_link(text):
    assert on_github(text_md(text)) == f"<p>{html.escape(text)}</p>\n"


def test_chinese_emphasis_and_mathematics_get_the_spaces_that_they_need():
    assert (
        prose_md(text_of(r"**注意：**梯度，$x$是**正**的，占$5\%$"))
        == "**注意：** 梯度， $x$ 是**正**的，占5%"
    )
