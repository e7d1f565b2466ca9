"""What a config can't say is refused by name."""

from derive.refusal import Fault, Refusal

NAME = "derive.from_torch"


class Unsupported(Exception):
    """Completes a sentence that starts with the module or the call."""


def refusal(message: str) -> Refusal:
    return Refusal(Fault(NAME, 0, message))


def require(option: str, value: object, holds: bool) -> None:
    if not holds:
        raise Unsupported(f"has {option}={value!r}, which is not supported")
