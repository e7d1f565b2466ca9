"""Mappings of keys: the config itself, a layer, the optimiser, the notation."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from derive.config.document import Node
from derive.config.fields import Choice, Field, Schema, each, folded, lookup, noting, spellings
from derive.config.lacking import lacking
from derive.config.typos import typo_in
from derive.refusal import Fault, Refusal, quoted, suggestion


@dataclass
class Key:
    value: Field
    help: str
    synonyms: tuple[str, ...] = ()
    required: bool = False
    only: tuple[str, ...] = ()  # the kinds that take this key, if not all do


@dataclass
class Entries:
    """What could be read from a mapping. A key whose value was refused has a place but no value."""

    node: Node
    values: dict[str, Any] = field(default_factory=dict)
    places: dict[str, Node] = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)
    texts: dict[str, str] = field(default_factory=dict)  # each lone value as it was spelt

    def refuse(self, key: str, message: str) -> None:
        self.faults.append(self.places.get(key, self.node).fault(message))

    def get(self, key: str, default: Any = None) -> Any:
        """The value; the default if the key is absent; None if its value was refused."""
        return self.values.get(key) if key in self.places else default


@dataclass
class Section(Field):
    """Reads as Entries, which carry their faults, so that shapes are still checked in a faulty file."""

    noun: str
    keys: Mapping[str, Key]
    kind: str = ""  # the key that names the kind
    usual: str = ""  # the kind, where that key is left out
    brief: bool = False  # whether the kind's name alone may stand for the mapping
    exact: bool = False  # whether letter case tells keys apart

    def name_of(self, text: str) -> str | None:
        if self.exact and text in self.keys:
            return text
        return lookup(text, {name: key.synonyms for name, key in self.keys.items()})

    def spelt_out(self, node: Node) -> Node:
        if self.brief and node.text and not typo_in(node.text):
            kind = Node(node.source, node.line, self.kind)
            return Node(node.source, node.line, items=[kind, node], is_mapping=True)
        return node

    def read(self, node: Node, key: str) -> Entries:
        node = self.spelt_out(node)
        if not node.is_mapping:
            cure = typo_in(node.text or "") or f"Its keys are: {', '.join(self.keys)}."
            raise node.refusal(f"{self.noun} must be written as `key: value` lines. {cure}")
        entries = Entries(node)
        for name, (place, value) in self.named(node, entries.faults).items():
            entries.places[name], entries.texts[name] = place, (value.text or "").strip()
            with noting(entries.faults):
                entries.values[name] = self.keys[name].value.read(value, name)
        kind = entries.get(self.kind, self.usual)
        for name, definition in self.keys.items():
            if definition.required and name not in entries.places:
                entries.refuse(name, f"{self.noun} needs '{name}'. Add it: {definition.help}")
            if kind and definition.only and kind not in definition.only and name in entries.places:
                owners = " and ".join(definition.only)
                entries.refuse(name, f"'{name}' belongs to {owners}, not to {kind}. Remove it.")
                entries.values.pop(name, None)
        return entries

    def named(self, node: Node, faults: list[Fault]) -> dict[str, tuple[Node, Node]]:
        """Each known key's place and value, with `<<` merged in."""
        merged: dict[str, tuple[Node, Node]] = {}
        own: dict[str, tuple[Node, Node]] = {}
        for place, value in node.pairs:
            with noting(faults):
                text = place.text or ""
                if text == "<<":
                    for other in (value.items or []) if value.is_list else [value]:
                        if not other.is_mapping:
                            raise place.refusal("'<<' merges a mapping. Give it the alias of one.")
                        merged = self.named(other, faults) | merged
                elif (name := self.name_of(text)) is None:
                    if cause := lacking(folded(text)):
                        raise place.refusal(f"{quoted(text)} {cause}")
                    raise place.refusal(f"unknown key {quoted(text)} in {self.noun}. {self._cure(text)}")
                elif name in own:
                    first = own[name][0]
                    raise place.refusal(
                        f"{quoted(text)} repeats {quoted(first.text or '')} on line {first.line}. Keep one."
                    )
                else:
                    own[name] = place, value
        return merged | own

    def _cure(self, text: str) -> str:
        if typo := typo_in(text):
            return typo[0].upper() + typo[1:]
        words = [word for name, key in self.keys.items() for word in (name, *key.synonyms)]
        nearest = suggestion(text.lower(), words)
        return nearest if nearest.endswith("?") else f"Check its indentation. {suggestion('', self.keys)}"

    def schema(self) -> Schema:
        """Editors complete from the properties; the patterns let every other spelling pass."""
        properties: Schema = {"<<": {}}
        patterns: Schema = {}
        rules: list[Schema] = []
        for name, key in self.keys.items():
            properties[name] = {"description": key.help, **key.value.schema()}
            patterns[f"^{spellings(name, *key.synonyms)}$"] = properties[name]
            if key.required:
                rules.append(having(name, *key.synonyms))
        schema: Schema = {"type": "object", "properties": properties, "patternProperties": patterns}
        schema["additionalProperties"] = False
        if self.kind:
            kinds = self.keys[self.kind].value
            assert isinstance(kinds, Choice)
            for kind in kinds.names:
                foreign = {
                    name: False for name, key in self.keys.items() if key.only and kind not in key.only
                }
                chosen = {"properties": {self.kind: {"const": kind}}, "required": [self.kind]}
                rules += [{"if": chosen, "then": {"properties": foreign}}] if foreign else []
        schema |= {"allOf": rules} if rules else {}
        return {"anyOf": [self.keys[self.kind].value.schema(), schema]} if self.brief else schema


def having(*names: str) -> Schema:
    """A mapping with one of these keys, in any spelling, or with a `<<` that may bring one."""
    in_any_spelling = {"not": {"propertyNames": {"not": {"pattern": f"^({spellings(*names)}|<<)$"}}}}
    return {"anyOf": [{"required": [names[0]]}, in_any_spelling]}


@dataclass
class Sections(Field):
    section: Section
    most: int

    def read(self, node: Node, key: str) -> tuple[Entries, ...]:
        if not node.is_list or not node.items:
            raise node.refusal(f"'{key}' takes a list of one or more. Start each with '- '.")
        if len(node.items) > self.most:
            raise node.refusal(f"'{key}' has {len(node.items):,}, past the limit of {self.most}. Use fewer.")
        return each(node.items, lambda item: self._read_one(item, key))

    def _read_one(self, node: Node, key: str) -> Entries:
        try:
            return self.section.read(node, key)
        except Refusal as refusal:
            return Entries(node, faults=refusal.faults)

    def schema(self) -> Schema:
        return {"type": "array", "items": self.section.schema(), "minItems": 1, "maxItems": self.most}
