"""`--set NAME=VALUE`: a key such as `lr` or `layers.3.activation`, or one number by its id."""

import re
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from derive.config.assemble import target_fault
from derive.config.document import Node, parse
from derive.config.fields import Field, Number
from derive.config.keys import CONFIG
from derive.config.model import Config, Matrix
from derive.config.sections import Section, Sections
from derive.refusal import Fault, Refusal, quoted

_ID = re.compile(r"(?i)([Wbxy])(\d{0,3})\[(\d{1,6}(?:,\d{1,6})*)\](?:#(\d{1,6}))?")


class Setting(NamedTuple):
    name: str
    value: Node

    @property
    def is_number(self) -> bool:
        return "[" in self.name


def read_setting(text: str) -> Setting:
    source = f"--set {quoted(text)}"
    name, _, value = text.partition("=")
    if not name.strip() or not value.strip():
        raise Refusal(Fault(source, 0, "write it as NAME=VALUE, such as lr=0.5 or 'W1[1,2]=0.3'."))
    name = re.sub(r"\s", "", name)
    is_text = CONFIG.name_of(name) in ("title", "author")
    return Setting(name, _unlined(Node(source, 0, value) if is_text else parse(value, source)))


def _unlined(node: Node) -> Node:
    return replace(node, line=0, items=node.items and [_unlined(item) for item in node.items])


def with_key(node: Node, setting: Setting) -> Node:
    return _put(node, CONFIG, setting.name.split("."), setting.value)


def _put(node: Node, field: Field, path: list[str], value: Node) -> Node:
    """A changed copy, since an alias may share the node."""
    if not path:
        return value
    word, *rest = path
    if isinstance(field, Sections) and node.is_list:
        items = list(node.items or [])
        if word not in map(str, range(1, len(items) + 1)):
            raise value.refusal(f"there is no layer {quoted(word)}. Give a number from 1 to {len(items)}.")
        items[int(word) - 1] = _put(items[int(word) - 1], field.section, rest, value)
        return replace(node, items=items)
    if not isinstance(field, Section):
        raise value.refusal(f"there is no {quoted(word)} inside that key. Set the whole key.")
    node = field.spelt_out(node)
    if not node.is_mapping:
        return node  # The reader says what is wrong with it.
    name = field.name_of(word)
    if name:
        empty = Node(value.source, 0, items=[], is_mapping=True)
        _, old = field.named(node, []).get(name, (empty, empty))
        value = _put(old, field.keys[name].value, rest, value)
    kept = [
        part for pair in node.pairs if not name or field.name_of(pair[0].text or "") != name for part in pair
    ]
    return replace(node, items=[*kept, Node(value.source, value.line, word), value])


def with_number(config: Config, setting: Setting) -> Config:
    number = Number().read(setting.value, setting.name)
    try:
        changed = set_number(config, setting.name, number)
    except ValueError as error:
        raise setting.value.refusal(str(error)) from None
    return changed


def set_number(config: Config, name: str, number: Fraction) -> Config:
    """The config with one weight, bias, input or target, or the learning rate, changed."""
    if name == "lr":
        if number <= 0:
            raise ValueError("'lr' must be a number above 0.")
        return replace(config, lr=number)
    match = _ID.fullmatch(name)
    if not match or bool(match[2]) != (match[1] in "WwBb") or (match[2] and match[4]):
        raise ValueError(f"{quoted(name)} is not an id. Write it as W1[1,2], b1[1], x[1], y[1] or x[1]#2.")
    role, index = match[1].lower(), [int(i) for i in match[3].split(",")]
    if role in "xy":
        if config.batch and not match[4]:
            raise ValueError(f"this is a batch, so say which sample: {name}#1.")
        index = [int(match[4] or 1), *index]
        if role == "x":
            return replace(config, input=_changed(config.input, index, number, name))
        target = _changed(config.target, index, number, name)
        if cause := target_fault(config.loss, target):
            raise ValueError(cause)
        return replace(config, target=target)
    layers, k = list(config.layers), int(match[2]) - 1
    if not 0 <= k < len(layers):
        raise ValueError(f"there is no {quoted(name)}. Layers run from 1 to {len(layers)}.")
    if role == "w":
        layers[k] = replace(layers[k], weights=_changed(layers[k].weights, index, number, name))
    else:
        layers[k] = replace(layers[k], bias=_changed((layers[k].bias,), [1, *index], number, name)[0])
    return replace(config, layers=tuple(layers))


def _changed(matrix: Matrix, index: list[int], number: Fraction, name: str) -> Matrix:
    rows, columns = len(matrix), len(matrix[0]) if matrix else 0
    if not columns:
        raise ValueError(f"there is no {quoted(name)}: the config gives none of these. Add it there first.")
    if len(index) != 2 or not (1 <= index[0] <= rows and 1 <= index[1] <= columns):
        raise ValueError(
            f"there is no {quoted(name)}: the shape is {rows}×{columns}, and indices start at 1."
        )
    i, j = index[0] - 1, index[1] - 1
    return (*matrix[:i], (*matrix[i][:j], number, *matrix[i][j + 1 :]), *matrix[i + 1 :])
