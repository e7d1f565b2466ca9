"""What a browser tab tells the server about itself. The server remembers no tab."""

import json
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from derive.config.keys import LANGUAGES
from derive.config.limits import LAYERS
from derive.live.numbering import Marks


class Edit(NamedTuple):
    typed: str
    saved: str  # what the file said when this was typed
    worked: str  # the last text in its field that could be worked


Edits = Mapping[str, Edit]  # by id


class Tab(NamedTuple):
    language: str = ""  # or else the config's first
    version: str = ""  # of the file, as the tab last saw it
    layers: Sequence[Marks] | None = None  # of that version, by which its ids are numbered
    edits: Edits = MappingProxyType({})
    added: Sequence[str] = ()  # the ids that have a field beside the grids
    wanted: str = ""  # one more, as it was typed


def read_tab(body: bytes) -> Tab | None:
    try:
        tab = Tab(**json.loads(body))
        _texts([tab.language, tab.version, tab.wanted])
        edits = {name: Edit(*_texts(edit)) for name, edit in tab.edits.items()}
        layers = None if tab.layers is None else [Marks(*_texts(marks)) for marks in tab.layers]
        tab = tab._replace(edits=edits, layers=layers, added=_texts(tab.added))
    except (ValueError, TypeError, AttributeError, RecursionError):
        return None
    return tab if tab.language in ("", *LANGUAGES.names) and len(layers or ()) <= LAYERS else None


def _texts(items: Any) -> list[str]:
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        raise TypeError(items)
    return list(items)
