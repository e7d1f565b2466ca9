"""Input that we refuse: each fault says where it is, what is wrong and how to fix it."""

import os
import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import NamedTuple

MOST_FAULTS = 50


class Fault(NamedTuple):
    source: str
    line: int
    message: str

    def __str__(self) -> str:
        place = f"{self.source}:{self.line}" if self.line else self.source
        return f"{place}: {self.message}"


class Refusal(Exception):
    def __init__(self, *faults: Fault) -> None:
        super().__init__(*faults)
        self.faults = sorted(set(faults))

    def __str__(self) -> str:
        lines = [str(fault) for fault in self.faults[:MOST_FAULTS]]
        if len(self.faults) > MOST_FAULTS:
            lines.append(f"... and {len(self.faults) - MOST_FAULTS} more.")
        return "\n".join(lines)


class Failure(Exception):
    """Something other than the input went wrong, and the message says what."""


def program() -> str:
    """What the user types to run us. build.py gives its own name, since its users have no `derive`."""
    return os.environ.get("DERIVE_COMMAND", "derive")


def as_typed(argument: object) -> str:
    """A path for a command that we suggest. Every shell knows double quotes, and cmd.exe no others."""
    text = str(argument)
    return text if re.fullmatch(r"[\w./\\:-]+", text) else f'"{text}"'


def quoted(text: str) -> str:
    """The user's text for a message: short, on one line, and without terminal control codes."""
    short = text if len(text) <= 40 else text[:37] + "..."
    return f"'{printable(short)}'"


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def suggestion(word: str, known: Iterable[str]) -> str:
    names = list(known)
    if nearest := get_close_matches(word[:40], names, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(names)}."
