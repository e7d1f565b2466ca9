"""Mends pandoc's equations for LibreOffice. Word draws them the same either way.

LibreOffice reads an equation back into its own formula language. There a sign that lacks an operand, as in
W⁺, or a bracket whose partner is in another element, as in (a − b)², is an error, and spaces are dropped.
Marked as ordinary text, each is drawn as it is.
"""

from typing import Any

WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_QUAD, _WIDE = "\u2001", "\xa0" * 5  # what pandoc makes of \quad, and a space that every font has
BEFORE_ASIDE = 2 * _WIDE  # \qquad, once mended

_SIGNS = set("=≈+−×⋅⊙*∗/<>≤≥≠→←±")
_BLANKS = (["\u200b"], ["\u2009"])  # Alone, they would be drawn as a box to fill in.
_PARTNERS = {")": "(", "]": "[", "⟩": "⟨"}
_ALWAYS_TEXT = {"|", "∥", "‖", "%", _QUAD, 2 * _QUAD}


def mend(equation: Any) -> None:
    for parent in dict.fromkeys(run.getparent() for run in equation.iter(MATH + "r")):
        texts = [child.findtext(MATH + "t") for child in parent]
        lone = _unpaired(texts) | {i for i, text in enumerate(texts) if text in _ALWAYS_TEXT}
        if texts[-1] in _SIGNS or texts in _BLANKS:
            lone.add(len(texts) - 1)
        for i in lone:
            _as_text(parent[i])
        if 0 not in lone and texts[0] in _SIGNS - {"−"}:
            parent.insert(0, blank := parent.makeelement(MATH + "r"))
            blank.append(blank.makeelement(MATH + "t"))
            blank[0].text = "\u200b"
            _as_text(blank)


def _unpaired(texts: list[str | None]) -> set[int]:
    opened: list[int] = []
    lone = set()
    for i, text in enumerate(texts):
        if text in _PARTNERS.values():
            opened.append(i)
        elif text in _PARTNERS:
            if opened and texts[opened[-1]] == _PARTNERS[text]:
                opened.pop()
            else:
                lone.add(i)
    return lone | set(opened)


def _as_text(run: Any) -> None:
    run[-1].text = run[-1].text.replace(_QUAD, _WIDE)
    for old in run.findall(MATH + "rPr"):
        run.remove(old)
    run.insert(0, properties := run.makeelement(MATH + "rPr"))
    properties.append(run.makeelement(MATH + "nor"))
