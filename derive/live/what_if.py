"""Works a config with the panel's edits. One that can't be worked is set aside, and holds up no other."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from derive.config.model import Config
from derive.config.numerals import read_number
from derive.config.settings import set_number
from derive.live.tab import Edits
from derive.refusal import Failure, Refusal
from derive.values.derivation import Derivation

Derive = Callable[[Config], Derivation]


class WhatIf(NamedTuple):
    derivation: Derivation
    edits: Edits  # each with the text that was `worked`
    faults: dict[str, str]  # why an edit was set aside, by id


def what_if(saved: Derivation, edits: Edits, derive: Derive) -> WhatIf:
    def attempt(texts: Mapping[str, str]) -> Derivation | str:
        return _attempt(saved, texts, derive)

    texts = {name: edit.typed for name, edit in edits.items()}
    faults: dict[str, str] = {}
    if isinstance(derivation := attempt(texts), str):
        texts = {name: edit.worked for name, edit in edits.items()}
        if isinstance(derivation := attempt(texts), str):  # A save has spoilt what could be worked.
            faults, derivation = dict.fromkeys(edits, derivation), saved
            texts = {name: edit.saved for name, edit in edits.items()}
        for name in [name for name, edit in edits.items() if edit.typed != edit.worked]:
            if isinstance(outcome := attempt(texts | {name: edits[name].typed}), str):
                faults[name] = outcome
            else:
                derivation, texts[name] = outcome, edits[name].typed
                faults.pop(name, None)
    settled = {
        name: edit if name in faults else edit._replace(worked=texts[name]) for name, edit in edits.items()
    }
    return WhatIf(derivation, settled, faults)


def _attempt(saved: Derivation, texts: Mapping[str, str], derive: Derive) -> Derivation | str:
    """The derivation with these numbers, or why there is none. That does not blame the file."""
    config = saved.config
    try:
        for name, text in texts.items():
            config = set_number(config, name, read_number(text))
    except ValueError as error:
        return str(error)
    try:
        return saved if config == saved.config else derive(config)
    except Refusal as refusal:
        return " ".join(fault.message for fault in refusal.faults)
    except Failure as failure:
        return str(failure)
