"""The catalogues' markup: `$mathematics$`, `**emphasis**`, and line ends that mean nothing."""

import re
from collections.abc import Iterator

_PUNCTUATION = "，。：；、！？（）「」《》"
_HAN = "\u4e00-\u9fff“”"
_NO_SPACE = re.compile(rf"(?<=[{_PUNCTUATION}]) | (?=[{_PUNCTUATION},.;:)])|(?<=[{_HAN}]) (?=[{_HAN}])")


def pieces(sentence: str) -> Iterator[tuple[str, str]]:
    """Each piece with its kind: `text`, `math` or `strong`."""
    tidy = _NO_SPACE.sub("", " ".join(sentence.split()))
    for i, piece in enumerate(re.split(r"\$(.+?)\$|\*\*(.+?)\*\*", tidy)):
        if piece:
            yield ("text", "math", "strong")[i % 3], piece if i % 3 else piece.replace("'", "’")
