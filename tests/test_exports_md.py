"""Markdown, as GitHub's own parser reads it."""

import html
import re
from urllib.parse import unquote

import pytest
from exported import AUTHOR, LANGUAGES, NOTE, TITLE, WIDE, WORDY, exported
from support import EXAMPLES, handbook_of, need_module, page_of

from derive.document.text import text_of
from derive.formats import files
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
    assert page.count("<table") == page_of(source, language=language).count("<table")


def test_every_link_leads_to_a_file_that_is_written_with_it():
    made = dict(files(handbook_of("reference"), "week (3) #1", ["md"], ["en"]))
    page = on_github(made.pop("week (3) #1.en.md").decode())
    assert {unquote(link) for link in re.findall(r'<img src="([^"#]+)"', page)} == set(made) != set()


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
