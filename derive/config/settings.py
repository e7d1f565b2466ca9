"""`--set NAME=VALUE`: a key such as `lr` or `layers.3.activation`, or one number by its id."""

import re
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from derive.arrays.nested import Nested, flat, nested, shape, sized
from derive.config.biases import shared_by_default
from derive.config.document import Node, parse
from derive.config.fields import Field, Number, Numbers
from derive.config.formulas import ByName
from derive.config.keys import CONFIG
from derive.config.model import PARAMETER_KEYS, Config
from derive.config.network import target_fault
from derive.config.numerals import read_number
from derive.config.sections import Section, Sections
from derive.refusal import Fault, Refusal, quoted

_ID = re.compile(r"(?i)(W[qkv]?|bh?|[Uxy])(\d{0,3})\[(\d{1,6}(?:,\d{1,6})*)\](?:#(\d{1,6}))?")
_OWN_ID = re.compile(r"(\w+)(?:\[(\d{1,6}(?:,\d{1,6})*)\])?")


class Setting(NamedTuple):
    name: str
    value: Node

    def is_number(self, document: Node) -> bool:
        """Whether it names one number: by its id, or as a variable of a formula graph."""
        keys = CONFIG.named(document, []) if document.is_mapping else {}
        variables = keys["variables"][1].items or [] if "variables" in keys else []
        if "shapes" in keys and not CONFIG.name_of(self.name):
            variables = keys["shapes"][1].items or []
        is_variable = any(place.text == self.name for place in variables[::2])
        is_of_layer = re.fullmatch(r"\w+\d", self.name) and not CONFIG.name_of(self.name)
        return "[" in self.name or is_variable or bool(is_of_layer and "layers" in keys)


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
    if isinstance(field, ByName) and node.is_mapping and not rest:
        pairs = {place.text: (place, old) for place, old in node.pairs}
        pairs[word] = Node(value.source, 0, word), value
        return replace(node, items=[part for pair in pairs.values() for part in pair])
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
        if name == "bias":
            node = _with_sharing_kept(node, field, old, value)
    kept = [
        part for pair in node.pairs if not name or field.name_of(pair[0].text or "") != name for part in pair
    ]
    return replace(node, items=[*kept, Node(value.source, value.line, word), value])


def _with_sharing_kept(layer: Node, section: Section, old: Node, new: Node) -> Node:
    """The file settles whether a lone bias is shared, and a new number does not reopen that."""
    stated = "shared_bias" in section.named(layer, [])
    was, now = _lone_number(old), _lone_number(new)
    if stated and now is None:
        shared = False
    elif not stated and was is not None and now is not None:
        shared = shared_by_default(was)
    else:
        return layer
    return _put(layer, section, ["shared_bias"], Node(new.source, 0, str(shared)))


def _lone_number(node: Node) -> Fraction | None:
    with suppress(ValueError):
        return read_number(node.text or "")
    return None


def with_number(config: Config, setting: Setting) -> Config:
    name, value = setting
    if config.letters:
        cure = "Change a shape, as in \"shapes.W=[m, 3]\", or give 'variables' in the place of 'shapes'."
        raise value.refusal(f"'shapes' gives no numbers, so there is none to set. {cure}")
    try:
        if shape(config.variables.get(name)):
            return _with_whole(config, name, Numbers(4).read(value, name))
        return set_number(config, name, Number().read(value, name))
    except ValueError as error:
        raise value.refusal(str(error)) from None


def _with_whole(config: Config, name: str, array: Nested) -> Config:
    if shape(array) != (form := shape(config.variables[name])):
        entry = f"{name}[{','.join('1' * len(form))}]"
        cure = f"Give all of it, or one entry: {entry}. For another size, set variables.{name}."
        raise ValueError(f"'{name}' has the size {sized(form)}. {cure}")
    return replace(config, variables=config.variables | {name: array})


def set_number(config: Config, name: str, number: Fraction) -> Config:
    """The config with one weight, bias, input or target, or the learning rate, changed."""
    if name == "lr":
        if number <= 0:
            raise ValueError("'lr' must be a number above 0.")
        return replace(config, lr=number)
    if own := _with_own(config, name, number):
        return own
    match = _ID.fullmatch(name)
    if not match or bool(match[2]) == (match[1] in "XxYy") or (match[2] and match[4]):
        raise ValueError(f"{quoted(name)} is not an id. Write it as W1[1,2], b1[1], x[1], y[1] or x[1]#2.")
    if not config.layers:
        raise ValueError(f"there is no {quoted(name)} in a formula graph. Give the name of a variable.")
    index = [int(i) for i in match[3].split(",")]
    if not match[2]:
        if config.batch and not match[4]:
            raise ValueError(f"this is a batch, so say which sample: {name}#1.")
        return _with_datum(config, match[1].lower(), [int(match[4] or 1), *index], number, name)
    layers, k = list(config.layers), int(match[2]) - 1
    if not 0 <= k < len(layers):
        raise ValueError(f"there is no {quoted(name)}. Layers run from 1 to {len(layers)}.")
    key = next(key for role, key in PARAMETER_KEYS.items() if role.lower() == match[1].lower())
    layers[k] = replace(layers[k], **{key: _changed(getattr(layers[k], key), index, number, name)})
    return replace(config, layers=tuple(layers))


def _with_own(config: Config, name: str, number: Fraction) -> Config | None:
    """If it is an entry of a graph's variable, or of a parameter of a gate or of the lecturer's own layer."""
    match = _OWN_ID.fullmatch(name)
    if not match or config.letters:
        return None
    stem, index = match[1], [int(i) for i in match[2].split(",")] if match[2] else []

    def changed(arrays: dict[str, Nested], key: str) -> dict[str, Nested]:
        if index and not shape(arrays[key]):
            raise ValueError(f"{quoted(stem)} is a lone number, and takes no index.")
        is_lone = not index and not shape(arrays[key])
        return arrays | {key: number if is_lone else _changed(arrays[key], index, number, name)}

    if stem in config.variables:
        return replace(config, variables=changed(config.variables, stem))
    for k, layer in enumerate(config.layers):
        if (key := stem.removesuffix(str(k + 1))) in (layer.parameters or layer.gates) and key != stem:
            arrays = changed(layer.arrays, key)
            edited = replace(layer, gates=arrays) if layer.gates else replace(layer, parameters=arrays)
            return replace(config, layers=(*config.layers[:k], edited, *config.layers[k + 1 :]))
    return None


def _with_datum(config: Config, role: str, index: list[int], number: Fraction, name: str) -> Config:
    rows, form = (config.input, config.shapes[0]) if role == "x" else (config.target, config.shapes[-1])
    sample, *inside = index
    if rows and not 1 <= sample <= len(rows):
        raise ValueError(f"there is no {quoted(name)}. Samples run from 1 to {len(rows)}.")
    row = flat(_changed(rows and nested(rows[sample - 1], form), inside, number, name))
    rows = (*rows[: sample - 1], row, *rows[sample:])
    if role == "y" and (cause := target_fault(config.loss, rows)):
        raise ValueError(cause)
    return replace(config, input=rows) if role == "x" else replace(config, target=rows)


def _changed(array: Nested, index: list[int], number: Fraction, name: str) -> Nested:
    if not (form := shape(array)):
        raise ValueError(f"there is no {quoted(name)}: the config gives none of these. Add it there first.")
    if len(index) != len(form) or not all(1 <= i <= side for i, side in zip(index, form, strict=True)):
        raise ValueError(f"there is no {quoted(name)}: the size is {sized(form)}, and indices start at 1.")
    i, *rest = index
    return (*array[: i - 1], _changed(array[i - 1], rest, number, name) if rest else number, *array[i:])
