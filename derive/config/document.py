"""YAML as a tree of text with line numbers. Nothing is typed here, so `010` and `1e-3` arrive as written."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from derive.config import limits
from derive.config.typos import typos_in
from derive.refusal import Fault, Refusal, program, quoted

_TOO_DEEP = f"past the nesting limit of {limits.NESTING} levels. Remove brackets."


@dataclass(slots=True)
class Node:
    source: str
    line: int
    text: str | None = None
    items: list["Node"] | None = None  # a mapping alternates keys and values
    is_mapping: bool = False
    span: tuple[int, int] = (0, 0)
    size: int = 1
    depth: int = 0

    def fault(self, message: str) -> Fault:
        return Fault(self.source, self.line, message)

    def refusal(self, message: str) -> Refusal:
        return Refusal(self.fault(message))

    @property
    def is_list(self) -> bool:
        return self.items is not None and not self.is_mapping

    @property
    def pairs(self) -> list[tuple["Node", "Node"]]:
        items = self.items or []
        return list(zip(items[::2], items[1::2], strict=True))


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
    except FileNotFoundError:
        cause = f"there is no such file. Check the name, or run `{program()} init` to start from an example."
    except OSError as error:
        cause = f"this can't be read as a file ({error.strerror}). Give the path of a YAML file."
    else:
        if len(data) <= limits.FILE_BYTES:
            return data
        cause = f"the file is past the size limit of {limits.FILE_BYTES:,} bytes. Use a smaller network."
    raise Refusal(Fault(str(path), 0, cause))


def decode(data: bytes, source: str) -> str:
    try:
        text: str = yaml.reader.Reader(data).buffer
    except yaml.reader.ReaderError as error:
        line = data[: error.position].count(b"\n") + 1
        cause = "the encoding can't be read, or the text holds a control character. Save the file as UTF-8."
        raise Refusal(Fault(source, line, cause)) from None
    return text.removeprefix("\ufeff").removesuffix("\0")


def parse(text: str, source: str) -> Node:
    try:
        documents = _compose(yaml.parse(text, yaml.CBaseLoader), source)
    except (yaml.YAMLError, UnicodeError) as error:
        raise Refusal(*typos_in(text, source) or [_syntax_fault(error, source)]) from None
    documents = [document for document in documents if document.text != ""]
    if not documents:
        raise Refusal(Fault(source, 1, f"this is empty. Run `{program()} init` to start from an example."))
    if len(documents) > 1:
        raise documents[1].refusal("a second YAML document starts here. Remove the '---' line above it.")
    return documents[0]


def _syntax_fault(error: Exception, source: str) -> Fault:
    if not isinstance(error, yaml.MarkedYAMLError):
        return Fault(source, 1, "this holds a character that YAML does not allow. Retype it.")
    if "nesting" in (error.problem or ""):
        return Fault(source, error.problem_mark.line + 1 if error.problem_mark else 1, _TOO_DEEP)
    # An open bracket or quote is noticed late, so point at where it opened.
    opened = any(word in (error.context or "") for word in ("flow", "quoted", "simple key"))
    mark = error.context_mark if opened else error.problem_mark
    return Fault(
        source,
        mark.line + 1 if mark else 1,
        f"this is not valid YAML ({error.problem}). Check the indentation, the brackets and the space after "
        "each colon, and put text that holds a colon or other signs in quotes.",
    )


def _compose(events: Any, source: str) -> list[Node]:
    """Build the tree from events, because the limits must stop a hostile file before it is expanded."""
    top = Node(source, 1, items=[])
    opened: list[tuple[Node, str | None]] = [(top, None)]
    anchors: dict[str, Node] = {}
    count = 0
    for event in events:
        if isinstance(event, yaml.CollectionEndEvent):
            node, anchor = opened.pop()
        elif isinstance(event, yaml.NodeEvent):
            node, anchor = _node(event, source, anchors), event.anchor
            count += node.size
            if count > limits.VALUES:
                raise node.refusal(
                    f"past the limit of {limits.VALUES:,} values, with aliases expanded. Use fewer."
                )
            if len(opened) + node.depth > limits.NESTING:
                raise node.refusal(_TOO_DEEP)
            if isinstance(event, yaml.CollectionStartEvent):
                opened.append((node, anchor))
                continue
        else:
            continue
        if anchor:
            anchors[anchor] = node
        parent = opened[-1][0]
        assert parent.items is not None
        parent.items.append(node)
        parent.size += node.size
        parent.depth = max(parent.depth, node.depth + 1)
    return top.items or []


def _node(event: Any, source: str, anchors: dict[str, Node]) -> Node:
    node = Node(source, event.start_mark.line + 1)
    if isinstance(event, yaml.AliasEvent):
        name = str(event.anchor)
        if name not in anchors:
            raise node.refusal(
                f"the alias {quoted('*' + name)} has no finished anchor before it. "
                "Define the anchor first, or put the text in quotes."
            )
        return anchors[name]
    if event.tag and event.tag.rpartition(":")[2] not in ("str", "int", "float", "bool", "seq", "map"):
        raise node.refusal(f"the tag {quoted(event.tag)} is not read. Remove it, or put the text in quotes.")
    span = event.start_mark.index, event.end_mark.index
    if isinstance(event, yaml.ScalarEvent):
        node.text, node.span = event.value, span
    else:
        node.items, node.is_mapping = [], isinstance(event, yaml.MappingStartEvent)
    return node
