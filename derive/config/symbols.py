"""The letters of each textbook, and the user's own."""

import re
import unicodedata
from typing import NamedTuple

from derive.config.document import Node
from derive.config.fields import Field, Schema, scalar
from derive.refusal import quoted

GREEK = dict(
    zip(
        "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon "  # noqa: SIM905
        "phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega ell".split(),
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩℓ",
        strict=True,
    )
)
HAT = "\u0302"

LETTERS = {
    "x": "x",
    "y": "y",
    "yhat": "y" + HAT,
    "W": "W",
    "b": "b",
    "z": "z",
    "a": "a",
    "h": "h",
    "delta": "δ",
    "L": "L",
    "data_loss": "ℓ",
    "penalty": "s",
    "lr": "η",
    "l2": "λ",
}


class Preset(NamedTuple):
    letters: dict[str, str] = {}  # noqa: RUF012
    layer: str = "({})"
    sample: str = "⟨{}⟩"
    first_layer: int = 1


PRESETS = {
    "default": Preset(),
    # Neural Networks and Deep Learning counts the input as layer 1.
    "nielsen": Preset({"W": "w", "h": "a", "a": "u", "L": "C"}, layer="{}", first_layer=2),
    "ng": Preset({"h": "a", "a": "u", "L": "J", "data_loss": "L", "lr": "α"}, layer="[{}]", sample="({})"),
    "d2l": Preset({"yhat": "o", "L": "J", "data_loss": "L"}),
}


def name_parts(name: str) -> tuple[str, str]:
    """How a name in a formula graph prints: a letter, perhaps with a hat, or a word; then its subscript."""
    stem, below = re.findall(r"([A-Za-z]+)_*(.*)", name)[0]
    bare = stem.removesuffix("hat")
    letter = GREEK.get(bare, bare)
    below = ",".join(filter(None, below.split("_")))
    return letter + HAT * (bare != stem) if len(letter) == 1 else stem, below


class Symbol(Field):
    """One letter, perhaps with a hat. Nothing else, so that a symbol is safe in every format."""

    def read(self, node: Node, key: str) -> str:
        text = unicodedata.normalize("NFD", scalar(node, key, "a letter"))
        name = text.removesuffix(HAT).removesuffix("hat").removeprefix("\\")
        letter = GREEK.get(name, name)
        if len(letter) != 1 or not (letter in GREEK.values() or (letter.isascii() and letter.isalpha())):
            raise node.refusal(
                f"{quoted(text)} can't be the symbol for '{key}'. Give one Latin or Greek letter, such as w, "
                "θ or theta. End it with 'hat' for a hat, as in yhat."
            )
        return letter + HAT * text.endswith((HAT, "hat"))

    def schema(self) -> Schema:
        return {"type": "string", "examples": ["w", "theta", "yhat"]}
