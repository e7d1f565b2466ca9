"""The small subset of TeX that the language files write between dollars, as a tree."""

import re
from functools import lru_cache

from derive.config.symbols import HAT
from derive.maths import tex
from derive.maths.tree import (
    Brackets,
    Fraction,
    Kind,
    Matrix,
    Node,
    Root,
    Row,
    Token,
    is_kind,
    mark,
    scripted,
)

_TOKEN = re.compile(r"\\(?:begin|end)\{bmatrix\}|\\[A-Za-z]+|\\.|[\d.]+|\S")
_LETTERS = {f"\\{name}": letter for letter, name in tex.LETTERS.items()}
_SIGNS = {f"\\{name}": sign for sign, name in tex.SIGNS.items()} | {t: sign for sign, t in tex.TYPED.items()}
_SPACES = {command: width for width, command in tex.SPACES.items()}
_OPENING = {"(": "(", "[": "[", r"\langle": "⟨"} | {left: bar for bar, (left, _) in tex.BARS.items()}
_CLOSING = {")": ")", "]": "]", r"\rangle": "⟩"} | {right: bar for bar, (_, right) in tex.BARS.items()}
_ENDS = ("}", "&", "\\\\", r"\end{bmatrix}", "")
_OPERATORS: dict[Kind, str] = {"relation": "=≈→←<>≤≥≠", "plus": "+−", "times": "×⋅⊙∗±", "comma": ",:"}
_KINDS = {sign: kind for kind, signs in _OPERATORS.items() for sign in signs}


@lru_cache(maxsize=16384)
def read(text: str) -> Row:
    """Raises ValueError for what is not in the subset."""
    reader = _Reader(text)
    row = reader.row()
    if reader.next:
        raise ValueError(f"unbalanced braces in ${text}$")
    return row


class _Reader:
    def __init__(self, text: str) -> None:
        # A bracket is tall if what it holds is, so \left and \right say nothing.
        tokens: list[str] = [token for token in _TOKEN.findall(text) if token not in (r"\left", r"\right")]
        self._waiting = tokens[::-1]

    @property
    def next(self) -> str:
        return self._waiting[-1] if self._waiting else ""

    def _take(self) -> str:
        if not self._waiting:
            raise ValueError("a formula stops short")
        return self._waiting.pop()

    def row(self, in_brackets: bool = False) -> Row:
        row: Row = ()
        while self.next not in _ENDS and not (in_brackets and self.next in _CLOSING):
            token = self._take()
            if token == "^":
                row = scripted(row, above=self._group())
            elif token == "_":
                row = scripted(row, below=self._group())
            elif token in "+-" and (not row or is_kind(row[-1], *_OPERATORS)):
                row += (mark(_SIGNS.get(token, token)),)  # a number's sign
            else:
                row += self._atom(token)
        return row

    def _group(self) -> Row:
        if (token := self._take()) != "{":
            return self._atom(token)
        row = self.row()
        if self._take() != "}":
            raise ValueError("a brace is not closed")
        return row

    def _atom(self, token: str) -> Row:
        match token:
            case "{":
                self._waiting.append(token)
                return tuple(map(_set_close, self._group()))
            case r"\frac" | r"\tfrac":
                return (Fraction(self._group(), self._group(), small=token == r"\tfrac"),)
            case r"\sqrt":
                return (Root(self._group()),)
            case r"\hat":
                return tuple(Token(kind, text + HAT) for kind, text in self._tokens())
            case r"\boldsymbol":
                return tuple(Token("bold", text) for _, text in self._tokens())
            case r"\mathrm":
                return (Token("word", "".join(text for _, text in self._tokens())),)
            case r"\begin{bmatrix}":
                return (self._matrix(),)
        if token in _OPENING:
            inside = self.row(in_brackets=True)
            if self.next in _CLOSING:
                return (Brackets(_OPENING[token], inside, _CLOSING[self._take()]),)
            return (mark(_OPENING[token]), *inside)
        return (_token(token),)

    def _tokens(self) -> list[Token]:
        group = self._group()
        tokens = [node for node in group if isinstance(node, Token)]
        if len(tokens) < len(group):
            raise ValueError(r"\hat, \boldsymbol and \mathrm take only letters and digits")
        return tokens

    def _matrix(self) -> Matrix:
        rows = [[self.row()]]
        while (end := self._take()) in ("&", "\\\\"):
            if end != "&":
                rows.append([])
            rows[-1].append(self.row())
        if end != r"\end{bmatrix}" or len(set(map(len, rows))) > 1:
            raise ValueError("a matrix needs an end, and rows of one length")
        return Matrix(tuple(cell for row in rows for cell in row), len(rows[0]))


def _set_close(node: Node) -> Node:
    """Braces take the space from a sign, as in 3{\\times}3."""
    return mark(node.text) if isinstance(node, Token) and node.kind in _OPERATORS else node


def _token(token: str) -> Token:
    if token[0].isdigit():
        return Token("number", token)
    if token in _SPACES:
        return Token("space", _SPACES[token])
    if token not in _SIGNS and (token in _LETTERS or (token.isascii() and token.isalpha())):
        return Token("letter", _LETTERS.get(token, token))
    sign = _SIGNS.get(token) or _CLOSING.get(token) or token
    if sign[0] == "\\":
        raise ValueError(f"{token} is not in the subset of TeX that the handbook sets")
    return Token(_KINDS.get(sign, "mark"), sign)
