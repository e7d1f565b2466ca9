"""Numbers that lead to their lines: marked as a page is set, linked once it is whole, plain on paper."""

import re

_ANCHOR = re.compile(r'<p id="([^"]*)"')
_MARK = re.compile(r'<a data-of="([^"]*)"')
_MARKED = re.compile(r'<a data-of="[^>]*>(.*?)</a>')


def marked(html: str, name: str) -> str:
    return f'<a data-of="{name}">{html}</a>'


def with_links(page: str) -> str:
    """A given number has no line, nor has one that this handbook leaves unworked. Those lead nowhere."""
    worked = set(_ANCHOR.findall(page))
    return _MARK.sub(lambda mark: f'{mark[0]} href="#{mark[1]}"' if mark[1] in worked else mark[0], page)


def without_links(page: str) -> str:
    return _MARKED.sub(r"\1", page)
