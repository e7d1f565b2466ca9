"""The user's own formulas. They are parsed into a tree, and never run as Python."""

import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from derive.config import limits
from derive.config.document import Node
from derive.config.fields import SCALAR, Choice, Field, Schema, each, lookup, scalar
from derive.config.numerals import read_number
from derive.refusal import quoted, suggestion

_GRAMMAR = r"""
?sum: product | sum "+" product -> add | sum "-" product -> subtract
?product: signed | product "*" signed -> multiply | product "/" signed -> divide
    | product "@" signed -> matmul
?signed: raised | "-" signed -> negate | "+" signed
?raised: atom | atom ("^" | "**") signed -> power
?atom: NUMBER | NAME | NAME "(" sum ("," (sum | option))* ")" -> call | "(" sum ")"
    | atom ".T" -> transpose | atom "[" INDEX ("," INDEX)* "]" -> index
option: NAME "=" SETTING
INDEX: /-?[0-9]{1,6}|:/
SETTING: /-?[0-9]{1,6}|[A-Za-z]+/
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?/
NAME: /[A-Za-z][A-Za-z0-9_]*/
%ignore /\s+/
"""
_ASCII = str.maketrans(
    "０１２３４５６７８９．＋－−–＊×·／÷＾（），＠［］＝：", "0123456789.+---***//^(),@[]=:"
)

ONE_ARGUMENT = ("exp", "log", "ln", "sqrt", "sin", "cos", "abs")
ACTIVATIONS = ("identity", "relu", "leaky_relu", "sigmoid", "tanh", "softplus", "silu", "gelu")
ALONG_AXES = ("sum", "mean", "softmax", "logsumexp")
ON_ARRAYS = (*ALONG_AXES, "dot", "outer", "norm", "concat", "diag", "trace", "inv", "det")
FUNCTIONS = (*ONE_ARGUMENT, *ACTIVATIONS, "max", "min", *ON_ARRAYS)
_TWO, _SEVERAL = ("dot", "outer"), ("max", "min", "concat")  # arguments
CONSTANTS = {"pi": math.pi, "e": math.e}  # unless the user has a variable of that name
# The operations in a function's own formula, and how often that repeats its argument.
_WRITTEN_OUT = {"gelu": (8, 2), "silu": (4, 2), "sigmoid": (3, 1), "softplus": (3, 1)}


class Call(NamedTuple):
    name: str  # a function, or an operation of the grammar
    arguments: tuple["Tree", ...]
    options: tuple[Any, ...] = ()  # pairs such as ("axis", 0); or indices, with None for a whole axis


Tree = Call | Fraction | str


@cache
def _parser() -> Any:
    from lark import Lark  # Most configs have no formula, and need not wait for it.

    return Lark(_GRAMMAR, start="sum", parser="lalr")


@cache
def parse_formula(text: str) -> Tree:
    """The tree, or a ValueError that gives the cause and the fix."""
    from lark import UnexpectedInput

    if len(text) > limits.TEXT:
        raise ValueError(f"it is past the limit of {limits.TEXT} characters. Split it up.")
    try:
        tree = _tree(_parser().parse(text.translate(_ASCII)))
    except UnexpectedInput as error:
        ended = getattr(error, "token", None) == ""
        place = "ends too soon" if ended else f"can't be read from {quoted(text[error.pos_in_stream :])} on"
        raise ValueError(f"it {place}. Write it as 2*x + (y - 1)^2, with * for each product.") from None
    _check_size(tree, 0, 1)
    if (count := _operations(tree)) > limits.OPERATIONS:
        raise ValueError(
            f"with its derivatives it takes {count:,} operations, past the limit of {limits.OPERATIONS:,}. "
            "Split it into several formulas."
        )
    return tree


def _tree(parsed: Any) -> Tree:
    if isinstance(parsed, str):
        return str(parsed) if parsed[0].isalpha() else read_number(parsed)
    if parsed.data == "index":
        array, *indices = parsed.children
        return Call(
            "index", (_tree(array),), tuple(None if index == ":" else int(index) for index in indices)
        )
    if parsed.data != "call":
        return Call(str(parsed.data), tuple(map(_tree, parsed.children)))
    typed, *children = parsed.children
    if (name := lookup(typed, dict.fromkeys(FUNCTIONS, ()))) is None:
        raise ValueError(f"{quoted(typed)} is not a known function. {suggestion(typed, FUNCTIONS)}")
    options = [child for child in children if getattr(child, "data", "") == "option"]
    arguments = [child for child in children if getattr(child, "data", "") != "option"]
    _check_count(name, len(arguments))
    return Call(
        name, tuple(map(_tree, arguments)), tuple(_option(name, *option.children) for option in options)
    )


def _check_count(name: str, count: int) -> None:
    if name in _SEVERAL and count < 2:
        raise ValueError(f"{name} takes two or more arguments.")
    if name in _TWO and count != 2:
        raise ValueError(f"{name} takes two arguments.")
    if name not in (*_SEVERAL, *_TWO) and count > 1:
        cure = " Name an axis, as in axis=0." if name in ALONG_AXES else ""
        raise ValueError(f"{name} takes one argument.{cure}")


def _option(function: str, name: str, setting: str) -> tuple[str, int | bool | None]:
    offered = ("axis",) if function == "softmax" else ("axis", "keepdims") if function in ALONG_AXES else ()
    if name not in offered:
        raise ValueError(
            f"{function} takes no {quoted(name)}. {suggestion(name, offered) if offered else ''}".strip()
        )
    if name == "keepdims":
        if setting.lower() not in ("true", "false"):
            raise ValueError("keepdims is True or False.")
        return str(name), setting.lower() == "true"
    if setting.isalpha():
        raise ValueError("an axis is a whole number, such as 0 or -1.")
    return str(name), int(setting)


def _calls(tree: Tree) -> Iterator[Call]:
    if isinstance(tree, Call):
        yield tree
        for argument in tree.arguments:
            yield from _calls(argument)


def largest_index(text: str) -> int:
    picks = (call.options for call in _calls(parse_formula(text)) if call.name == "index")
    return max((index or 0 for indices in picks for index in indices), default=0)


def _check_size(tree: Tree, depth: int, power: float) -> None:
    """SymPy works out powers of numbers, and a derivative grows with the nesting."""
    if not isinstance(tree, Call):
        return
    depth += tree.name in (*FUNCTIONS, "power", "divide")
    if depth > limits.NESTING:
        raise ValueError(f"it is past the nesting limit of {limits.NESTING} levels. Split it up.")
    if tree.name == "power":
        power *= max(1, _exponent(tree.arguments[1]))
    if not power <= limits.EXPONENT:
        raise ValueError(f"its powers are past the exponent limit of ±{limits.EXPONENT}.")
    for argument in tree.arguments:
        _check_size(argument, depth, power)


def _exponent(tree: Tree) -> float:
    """At least the size of an exponent, with each name taken as 1."""
    if not isinstance(tree, Call):
        return 1 if isinstance(tree, str) else abs(float(tree))
    sizes = list(map(_exponent, tree.arguments))
    if tree.name == "divide":
        return sizes[0] / (sizes[1] or 1)
    if tree.name == "power":
        return math.inf if min(sizes) > 1 and max(sizes) > limits.EXPONENT else max(sizes[0], 1) ** sizes[1]
    return math.prod(sizes) if tree.name == "multiply" else sum(sizes)


def operations(text: str) -> int:
    """About how many it takes to write out a formula and its derivatives."""
    return _operations(parse_formula(text))


def _operations(tree: Tree) -> int:
    return _length(tree) + sum(_derivative_length(tree, name) for name in set(_names(tree)))


@cache
def _length(tree: Tree) -> int:
    if not isinstance(tree, Call):
        return 0
    own, copies = _WRITTEN_OUT.get(tree.name, (1, 1))
    return own + copies * sum(map(_length, tree.arguments))


def _derivative_length(tree: Tree, name: str) -> int:
    if not isinstance(tree, Call):
        return int(tree == name)
    inner = [(argument, n) for argument in tree.arguments if (n := _derivative_length(argument, name))]
    if tree.name == "multiply":  # Each factor's derivative is multiplied by the other factor.
        return sum(n + _length(tree) - _length(argument) for argument, n in inner)
    is_sum = tree.name in ("add", "subtract", "negate")
    return sum(n + (0 if is_sum else _length(tree)) for _, n in inner)


def names_in(text: str) -> list[str]:
    """In the order in which they are first used."""
    return list(dict.fromkeys(_names(parse_formula(text))))


def _names(tree: Tree) -> Iterator[str]:
    if isinstance(tree, Call):
        for argument in tree.arguments:
            yield from _names(argument)
    elif isinstance(tree, str):
        yield tree


def unknown_name(text: str, known: Collection[str]) -> str | None:
    """The cause and the fix, if the formula uses a name that is not `known`."""
    name = next((name for name in names_in(text) if name not in (*known, *CONSTANTS)), None)
    if name is None:
        return None
    cure = "Write a transpose as A.T." if name == "T" else suggestion(name, known)
    return f"the formula {quoted(text)} uses the unknown name {quoted(name)}. {cure}"


class Formula(Field):
    def read(self, node: Node, key: str) -> str:
        text = " ".join(scalar(node, key, "a formula").split())
        try:
            parse_formula(text)
        except ValueError as error:
            raise node.refusal(f"in '{key}', the formula {quoted(text)} is refused: {error}") from None
        return text

    def schema(self) -> Schema:
        return {"type": SCALAR, "maxLength": limits.TEXT}


@dataclass
class NameOrFormula(Choice):
    arguments: tuple[str, ...]  # a formula must use the first

    def read(self, node: Node, key: str) -> str:
        text = scalar(node, key, "a name or a formula")
        is_word = (
            re.fullmatch(r"[\w .]+|[A-Za-z]{3,}(-[A-Za-z]{3,})+", text[:200]) and text != self.arguments[0]
        )
        if is_word or lookup(text, self.names):
            return str(super().read(node, key))
        text = Formula().read(node, key)
        if cause := unknown_name(text, self.arguments):
            raise node.refusal(f"in '{key}', {cause}")
        if any(
            call.name in (*ON_ARRAYS, "matmul", "transpose", "index") for call in _calls(parse_formula(text))
        ):
            cure = "For a formula over whole arrays, use a layer of `type: formulas`, or a formula graph."
            raise node.refusal(f"in '{key}', the formula {quoted(text)} acts on one entry at a time. {cure}")
        if self.arguments[0] not in names_in(text):
            raise node.refusal(f"in '{key}', the formula {quoted(text)} must use '{self.arguments[0]}'.")
        return text

    def schema(self) -> Schema:
        return {"anyOf": [super().schema(), {"type": "string", "pattern": rf"\b{self.arguments[0]}\b"}]}


@dataclass
class ByName(Field):
    """The user's own names, each with a value. Reads as a dict of (place, value)."""

    value: Field

    def read(self, node: Node, key: str) -> dict[str, tuple[Node, Any]]:
        if not node.is_mapping or not node.items:
            raise node.refusal(f"'{key}' takes one or more `name: value` lines.")
        if len(node.pairs) > limits.NAMES:
            raise node.refusal(f"'{key}' is past the limit of {limits.NAMES} names. Use fewer.")
        named: dict[str, tuple[Node, Any]] = {}
        values = {id(place): value for place, value in node.pairs}

        def read_one(place: Node) -> None:
            name = read_name(place, key)
            if name in named:
                raise place.refusal(f"'{name}' repeats the name on line {named[name][0].line}. Keep one.")
            named[name] = place, self.value.read(values[id(place)], name)

        each([place for place, _ in node.pairs], read_one)
        return named

    def schema(self) -> Schema:
        return {"type": "object", "additionalProperties": self.value.schema(), "minProperties": 1}


def read_name(node: Node, key: str) -> str:
    name = scalar(node, key, "a name")
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_]{0,19}", name):
        cure = "Use up to 20 Latin letters, digits and _, such as w1 or theta."
        raise node.refusal(f"in '{key}', {quoted(name)} can't be a name. {cure}")
    return name


class Names(Field):
    def read(self, node: Node, key: str) -> tuple[str, ...]:
        items = node.items if node.is_list and node.items else [node]
        return tuple(dict.fromkeys(each(items, lambda item: read_name(item, key))))

    def schema(self) -> Schema:
        return {"type": [*SCALAR, "array"], "items": {"type": SCALAR}}
