"""A tree as TeX: for LaTeX and Markdown, and for the language files, which put it between dollars."""

from functools import cache, lru_cache

from derive.config.symbols import GREEK, HAT
from derive.maths.tree import Brackets, Fraction, Matrix, Node, Root, Row, Scripts, Token, is_kind

# TeX's name for each character that is not its own.
LETTERS = {letter: name for name, letter in GREEK.items()} | {"ϵ": "epsilon", "ε": "varepsilon"}
SIGNS = {
    **{"≈": "approx", "→": "to", "←": "leftarrow", "≤": "le", "≥": "ge", "≠": "ne"},
    **{"×": "times", "⋅": "cdot", "⊙": "odot", "±": "pm"},
    **{"∂": "partial", "⊤": "top", "∑": "sum", "∞": "infty", "√": "surd", "✓": "checkmark", "Δ": "Delta"},
    **{"⋯": "cdots", "⋮": "vdots", "…": "ldots", "⟨": "langle", "⟩": "rangle"},
}
TYPED = {"−": "-", "∗": "*", "′": "'", "%": r"\%"}
SPACES = {"thin": r"\,", "medium": r"\;", "quad": r"\quad", "blank": r"\underline{\hspace{4em}}"}
BARS = {"|": (r"\lvert", r"\rvert"), "‖": (r"\lVert", r"\rVert")}
_SPACED_BY_TEX = set("=≈→←<>≤≥≠+−×⋅⊙∗±")


@lru_cache(maxsize=16384)
def tex(row: Row) -> str:
    # The braces give a sign at the start of a row its two sides.
    carries_on = len(row) > 1 and is_kind(row[0], "plus", "times")
    return "{} " * carries_on + _row(row, in_script=False)


def _row(row: Row, in_script: bool) -> str:
    pieces = []
    opens = True
    for node in row:
        if isinstance(node, Token):
            is_leading_minus = opens and node.text == "−"
            pieces.append(_token(node, in_script or is_leading_minus, in_script))
            opens = node.kind in ("relation", "plus", "times", "comma")
        else:
            pieces.append(_node(node, in_script))
            opens = False
    return "".join(pieces).replace("  ", " ").strip()


@cache
def _character(character: str) -> str:
    name = LETTERS.get(character) or SIGNS.get(character)
    return f"\\{name} " if name else TYPED.get(character, character)


@lru_cache(maxsize=16384)
def _token(token: Token, is_close: bool, in_script: bool) -> str:
    """`is_close` says that TeX leaves no space round a sign here."""
    kind, text = token
    match kind:
        case "letter" | "bold":
            letter = _character(text[0])
            letter = rf"\boldsymbol{{{letter}}}" if kind == "bold" else letter
            return rf"\hat{{{letter}}}" if text.endswith(HAT) else letter
        case "word":
            return rf"\mathrm{{{text}}}"
        case "number":
            return text
        case "space":
            return f" {SPACES[text]} " if text == "quad" else SPACES[text]
        case "mark":
            return (
                f"{{{_character(text).strip()}}}"
                if text in _SPACED_BY_TEX and not is_close
                else _character(text)
            )
    if in_script:
        return _character(text)
    return f"{text} " if kind == "comma" else f" {_character(text)} "


def _node(node: Node, in_script: bool) -> str:
    match node:
        case Token():
            return _token(node, False, in_script) or "{}"
        case Scripts(base, above, below):
            stem = _node(base, in_script)
            stem = f"{{{stem}}}" if isinstance(base, Scripts) else stem.strip()
            scripts = (("^", above), ("_", below))
            return stem + "".join(f"{sign}{{{_row(script, True)}}}" for sign, script in scripts if script)
        case Fraction(top, bottom, small):
            return rf"\{'t' * small}frac{{{_row(top, in_script)}}}{{{_row(bottom, in_script)}}}"
        case Root(inside):
            return rf"\sqrt{{{_row(inside, in_script)}}}"
        case Brackets(opening, inside, closing):
            left, right = BARS.get(opening) or (_character(opening), _character(closing))
            left, right = (left + " ", right + " ") if opening in BARS else (left, right)
            body = _row(inside, in_script)
            return rf"\left{left}{body}\right{right}" if node.tall else left + body + right
        case Matrix():
            rows = (" & ".join(_row(cell, in_script) for cell in row) for row in node.rows)
            return r"\begin{bmatrix}" + r" \\ ".join(rows) + r"\end{bmatrix}"
    return _row(node.inside, in_script)
