"""A claim is a remark's wording in each language, and a check of what it says."""

import re
from typing import NamedTuple

NUMBER = r"-?\d+(?:\.\d+)?(?:×10-?\d+)?"
PARAMETER = r"(?:W[QKV]?|U|b)\d+\(\d\)"
LIST = r"(?:, | and |、)"
SLOTS = {"#": NUMBER, "@": f"{PARAMETER}(?:{LIST}{PARAMETER})*", "&": rf"\d+(?:{LIST}\d+)*"}
SIGNAL = r"∂L/∂h(?P<units>\d)\(<#layer>\)"
CLAIMS = []


class Claim(NamedTuple):
    check: object
    patterns: dict
    words: dict
    stepwise: bool


def claim(en, zh, stepwise=False, **words):
    """<#x> matches a number, <@x> parameters, <&x> units, and <x> one of the `words` (English=Chinese).

    PyTorch cannot follow stepwise rounding, so such pages are held only to the claims marked `stepwise`.
    """

    def pattern(text, choices):
        return re.sub(r"(?<!\?P)<([#@&]?)(\w+)>", lambda m: f"(?P<{m[2]}>{SLOTS.get(m[1]) or choices})", text)

    def register(check):
        patterns = {"en": pattern(en, "|".join(words)), "zh": pattern(zh, "|".join(words.values()))}
        CLAIMS.append(Claim(check, patterns, {zh: en for en, zh in words.items()}, stepwise))
        return check

    return register


class Printed(float):
    """A number as printed, which equals whatever rounds to it."""

    def __new__(cls, text):
        digits, _, power = text.partition("×10")
        number = super().__new__(cls, f"{digits}e{power or 0}")
        number.margin = 0.501 * 10 ** (int(power or 0) - len(digits.partition(".")[2]))
        return number

    def fits(self, value):
        return abs(self - _plain(value)) <= self.margin + 1e-9 * abs(self)

    def is_about(self, value):
        return abs(self - _plain(value)) <= 0.006 * abs(self)


def read(claim, text, language):
    """Each time that a claim is made: where, and the numbers, ids and words in it."""
    for match in re.finditer(claim.patterns[language], text):
        yield match.start(), {name: _meaning(name, found, claim) for name, found in match.groupdict().items()}


def _meaning(name, found, claim):
    if found is None:
        return None
    if name == "units":
        return [int(unit) - 1 for unit in re.findall(r"\d+", found)]
    if re.fullmatch(NUMBER, found):
        return Printed(found)
    if symbols := re.findall(r"(W[QKV]?|U|b)(\d+)\((\d)\)", found):
        return [f"{stem[0]}{stem[1:].lower()}{layer}[{','.join(at)}]" for stem, at, layer in symbols]
    return claim.words.get(found, found)


class Place:
    """The sample and layer that an English page is working on, by its last heading."""

    def __init__(self, witness, text_before):
        headings = re.findall(r"(?:Sample (\d), layer|Layer) (\d)", text_before) or [("", "1")]
        self.sample, self.layer = int(headings[-1][0] or 1), int(headings[-1][1])
        self._witness = witness

    @property
    def stages(self):
        return self._witness.trace(self.sample)

    @property
    def stage(self):
        return self.stages[self.layer]


def _plain(value):
    return value.item() if hasattr(value, "item") else value


def where(holds):
    return holds.flatten().nonzero().flatten().tolist()


def is_zero(value):
    """Apart from the noise of floats."""
    return abs(_plain(value)) < 1e-13
