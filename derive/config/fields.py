"""The kinds of value that a key can take. Each reads a YAML node and describes itself as JSON Schema."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import groupby, pairwise
from typing import Any

from derive.arrays.nested import shape
from derive.config import limits, numerals
from derive.config.document import Node
from derive.config.lacking import lacking
from derive.config.typos import typo_in
from derive.refusal import MOST_FAULTS, Fault, Refusal, quoted, suggestion

Schema = dict[str, Any]
NOTHING = ("none", "null", "~", "false", "no")
# The reader takes every scalar as text, but an editor's YAML gives these their own types.
SCALAR = ["string", "number", "boolean", "null"]
DEFINITIONS = {"number": {"type": ["number", "string"], "pattern": numerals.PATTERN}}
_NUMBER = {"$ref": "#/definitions/number"}
_TYPED = {"true": True, "false": False, "null": None, "1": 1, "0": 0}
_FULL_WIDTH = 0xFEE0  # from an ASCII character to its full-width form


@contextmanager
def noting(faults: list[Fault]) -> Iterator[None]:
    """Note a refusal and carry on, so that one run reports all of a file's faults."""
    try:
        yield
    except Refusal as refusal:
        faults += refusal.faults
        if len(faults) > 4 * MOST_FAULTS:
            raise Refusal(*faults) from None


def folded(name: str) -> str:
    """A name without its letter case, width or word separators."""
    return re.sub(r"(?<=.)[-_ ]", "", unicodedata.normalize("NFKC", name[:100]).casefold())


def spellings(*names: str) -> str:
    """A pattern for the texts that fold to one of these names. JSON Schema has no flag to ignore case."""

    def letter(c: str) -> str:
        cases = dict.fromkeys(c + c.upper())
        wide = (chr(ord(case) + _FULL_WIDTH) for case in cases if case.isascii())
        return f"[{''.join((*cases, *wide))}][-_ ]*"

    return "(" + "|".join("".join(map(letter, folded(name))) for name in names) + ")"


def lookup(text: str, names: Mapping[str, Sequence[str]]) -> str | None:
    """The name that `text` spells, or whose synonym it spells."""
    word = folded(text)
    return next((name for name, others in names.items() if word in map(folded, (name, *others))), None)


class Field(ABC):
    @abstractmethod
    def read(self, node: Node, key: str) -> Any: ...

    @abstractmethod
    def schema(self) -> Schema: ...


def scalar(node: Node, key: str, wanted: str) -> str:
    if node.text is None:
        found = "a mapping" if node.is_mapping else "a list"
        raise node.refusal(f"'{key}' takes {wanted}, not {found}.")
    if not node.text.strip():
        raise node.refusal(f"'{key}' has no value. Give {wanted}, or remove the key.")
    return node.text.strip()


@dataclass
class Text(Field):
    most: int = limits.TEXT

    def read(self, node: Node, key: str) -> str:
        if node.text is None:
            raise node.refusal(f"'{key}' takes plain text. Put it in quotes.")
        if len(node.text) > self.most:
            raise node.refusal(f"'{key}' is past the limit of {self.most:,} characters. Shorten it.")
        text = re.sub(r"[ \t\r\n]+", " ", node.text).strip()
        if any(unicodedata.category(c) in ("Cc", "Cs") or c in "\ufffe\uffff" for c in text):
            raise node.refusal(f"'{key}' holds a control character. To keep a backslash, use single quotes.")
        return text

    def schema(self) -> Schema:
        return {"type": SCALAR, "maxLength": self.most}


@dataclass
class Number(Field):
    wanted: str = "a number"
    fits: Callable[[Fraction], bool] = lambda _: True
    bounds: Schema = field(default_factory=dict)

    def read(self, node: Node, key: str) -> Any:
        text = scalar(node, key, self.wanted)
        try:
            number = numerals.read_number(text)
        except ValueError as error:
            raise node.refusal(f"in '{key}', {error}") from None
        if not self.fits(number):
            raise node.refusal(f"'{key}' must be {self.wanted}, not {quoted(text)}.")
        return number

    def schema(self) -> Schema:
        return {"allOf": [_NUMBER], **self.bounds} if self.bounds else _NUMBER


class Whole(Number):
    def __init__(self, least: int, most: int) -> None:
        super().__init__(
            f"a whole number from {least} to the limit of {most:,}",
            lambda n: n.denominator == 1 and least <= n <= most,
            {"minimum": least, "maximum": most, "multipleOf": 1},
        )

    def read(self, node: Node, key: str) -> int:
        return int(super().read(node, key))


@dataclass
class Choice(Field):
    names: Mapping[str, Sequence[str]]  # each with its synonyms

    def read(self, node: Node, key: str) -> Any:
        text = scalar(node, key, f"one of {', '.join(self.names)}")
        if name := lookup(text, self.names):
            return name
        if cause := lacking(folded(text), key):
            raise node.refusal(f"{quoted(text)} {cause} The known ones are: {', '.join(self.names)}.")
        cure = typo_in(text) or suggestion(text.lower(), self.names)
        raise node.refusal(f"{quoted(text)} is not a known '{key}'. {cure}")

    @property
    def words(self) -> list[str]:
        return [word for name, others in self.names.items() for word in (name, *others)]

    def schema(self) -> Schema:
        # Editors complete from the enum; the pattern lets synonyms pass, in any letter case.
        offered = [name for name in self.names if name not in _TYPED]
        typed = [_TYPED[word] for word in self.words if word in _TYPED]
        spelt = {"type": "string", "pattern": rf"^\s*{spellings(*self.words)}\s*$"}
        return {"anyOf": [{"enum": [*offered, *typed]}, spelt]}


class Flag(Choice):
    def __init__(self) -> None:
        super().__init__({"true": ("yes", "on", "1"), "false": ("no", "off", "0")})

    def read(self, node: Node, key: str) -> bool:
        return bool(super().read(node, key) == "true")


class Several(Choice):
    """One name, a list of names, or names with commas between."""

    def read(self, node: Node, key: str) -> tuple[str, ...]:
        if node.is_list and node.items:
            parts = node.items
        else:
            names = scalar(node, key, f"one or more of {', '.join(self.names)}").split(",")
            parts = [Node(node.source, node.line, name) for name in names]
        return tuple(dict.fromkeys(each(parts, lambda part: Choice.read(self, part, key))))

    def schema(self) -> Schema:
        one, name = super().schema(), spellings(*self.words)
        with_commas = {"type": "string", "pattern": rf"^(\s*{name}\s*(,|$))+$"}
        return {"anyOf": [one, with_commas, {"type": "array", "items": one, "minItems": 1}]}


@dataclass
class OrNone(Field):
    """A value, or `none` to say that there isn't one."""

    value: Field

    def read(self, node: Node, key: str) -> Any:
        return None if (node.text or "").lower() in NOTHING else self.value.read(node, key)

    def schema(self) -> Schema:
        spelt = {"type": "string", "pattern": f"^{spellings(*NOTHING)}$"}
        return {"anyOf": [self.value.schema(), {"enum": ["none", None, False]}, spelt]}


def each(nodes: Sequence[Node], read: Callable[[Node], Any]) -> tuple[Any, ...]:
    values, faults = [], list[Fault]()
    for node in nodes:
        try:
            values.append(read(node))
        except Refusal as refusal:
            faults += refusal.faults
            if len(faults) > MOST_FAULTS:
                break
    if faults:
        raise Refusal(*faults)
    return tuple(values)


@dataclass
class Numbers(Field):
    """A number, or numbers in lists up to `rank` deep, as nested tuples."""

    rank: int
    entry: Number = field(default_factory=Number)

    def read(self, node: Node, key: str) -> Any:
        if node.is_mapping:
            raise node.refusal(f"'{key}' takes numbers in square brackets, such as [0.5, -0.2].")
        if node.items and node.depth > self.rank:
            form = "a flat list, [0.1, 0.2]" if self.rank == 1 else f"at most {self.rank}"
            raise node.refusal(f"'{key}' has too many levels of brackets. It takes {form}.")
        if node.items is None:
            return self.entry.read(node, key)
        if not node.items:
            raise node.refusal(f"'{key}' has an empty list. Put numbers in it.")
        _refuse_decimal_commas(node.items, key)
        rows = each(node.items, lambda item: self.read(item, key))
        for position, (row, item) in enumerate(zip(rows, node.items, strict=True), 1):
            if shape(row) != shape(rows[0]):
                raise item.refusal(
                    f"'{key}' is ragged: row {position} is {_sized(row)}, but row 1 is {_sized(rows[0])}. "
                    "Give every row the same length."
                )
        return rows

    def schema(self) -> Schema:
        schema = self.entry.schema()
        for _ in range(self.rank):
            schema = {"anyOf": [self.entry.schema(), {"type": "array", "items": schema, "minItems": 1}]}
        return schema


def _sized(row: Any) -> str:
    return f"a list of {len(row)}" if isinstance(row, tuple) else "a lone number"


def _refuse_decimal_commas(items: list[Node], key: str) -> None:
    """YAML reads [1,0, 0,5] as four numbers. Pairs that touch, among others that don't, give it away."""
    touching = [a.span[1] + 1 == b.span[0] for a, b in pairwise(items)]
    position = 0
    for touch, run in groupby(touching):
        length = len(list(run))
        for left, right in pairwise(items[position : position + length + 1] if touch else ()):
            pair = f"{left.text},{right.text}"
            lone = length == 1 and len(items) > 2
            if re.fullmatch(r"[-+−]?\d+,\d+([eE][-+]?\d+)?", pair) and (
                lone or re.match(r"[-−]0,|.*,0\d", pair)
            ):
                raise left.refusal(
                    f"in '{key}', {quoted(pair)} looks like a decimal comma. Write "
                    f"{quoted(pair.replace(',', '.'))}, or put a space after the comma for two numbers."
                )
        position += length
