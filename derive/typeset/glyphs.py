"""The characters that draw a token: Unicode's own italic and bold letters, and the spaces round a sign."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from derive.maths.tree import Node, Row, Token

GLUE = "\xa0"
_SPACES = {"thin": "\u202f", "medium": GLUE, "quad": GLUE * 3 + " ", "blank": "_" * 8}
_MARKS = {"∂": "𝜕", "⊤": "𝖳"}
# A line may break at an ordinary space, so only a relation or a sum's sign has one before it.
_BEFORE = {"relation": " ", "plus": " ", "times": GLUE}


@lru_cache(maxsize=16384)
def glyphs(token: Token) -> str:
    kind, text = token
    if kind in ("letter", "bold"):
        return _styled(text[0], kind == "bold") + text[1:]
    return _SPACES[text] if kind == "space" else _MARKS.get(text, text)


def _styled(letter: str, bold: bool) -> str:
    if letter == "ℓ" or (letter == "h" and not bold):
        return letter.replace("h", "ℎ")
    style = "BOLD" if letter.isdigit() else "BOLD ITALIC" if bold else "ITALIC"
    name = re.sub("LATIN |GREEK |LETTER |LUNATE ", "", unicodedata.name(letter))
    return unicodedata.lookup(f"MATHEMATICAL {style} {name}")


def stretches(row: Row, spaced: bool = True) -> Iterator[str | Node]:
    """Each run of tokens as one text, and the other nodes as they are. Scripts are not `spaced`."""
    text = ""
    for position, node in enumerate(row):
        if not isinstance(node, Token):
            if text:
                yield text
            yield node
            text = ""
        elif spaced and (node.kind in _BEFORE or node.kind == "comma"):
            before = _BEFORE.get(node.kind, "") if position else ""
            text += before + node.text + GLUE * (position + 1 < len(row))
        else:
            text += glyphs(node)
    if text:
        yield text
