"""A student with a calculator: reads worked lines back from the page, and types each stage in.

It shares no code with the engine.
"""

import re
from fractions import Fraction
from html.parser import HTMLParser
from itertools import pairwise

import mpmath
import sympy

NUMBER = r"\d+\.?\d*(?:e-?\d+)?"


class Lines(HTMLParser):
    """Each worked line as text in which fractions, powers, roots and matrices are spelt out."""

    def __init__(self, page):
        super().__init__()
        self.lines, self._closers, self._working = [], [], False
        self.feed(re.sub("<math.*?</math>", "", page))  # The student reads what is drawn.

    def handle_starttag(self, tag, attributes):
        kinds = (dict(attributes).get("class") or "").split()
        if tag == "div":
            self._working = "working" in kinds
        elif self._working and tag == "p":
            self.lines.append("")
        elif self._working and tag != "br":
            kind = next((k for k in kinds if k in _MARKS), tag)
            opener, closer = _MARKS.get(kind, ("", ""))
            self.lines[-1] += opener
            self._closers.append(closer)

    def handle_endtag(self, tag):
        if tag == "div":
            self._working = False
        elif self._working and tag != "p":
            self.lines[-1] += self._closers.pop()

    def handle_data(self, data):
        if self._working and self.lines:
            self.lines[-1] += data.replace("\n", "," if "]," in self._closers else "")


_MARKS = {
    "frac": ("((", "))"),
    "under": (")/(", ""),
    "root": ("(", ")"),
    "sup": ("^(", ")"),
    "sub": ("_(", ")"),
    "small": ("§", ""),
    "left": ("M([", ""),
    "column": ("[", "],"),
    "right": ("])", ""),
}


class M:
    """A matrix, given by columns. In the page's notation, ⊙ is entry by entry and a thin space multiplies."""

    def __init__(self, columns):
        self.columns = columns

    def _with(self, other, operation):
        pairs = zip(self.columns, other.columns, strict=True)
        return M([[operation(a, b) for a, b in zip(*pair, strict=True)] for pair in pairs])

    def __add__(self, other):
        return self._with(other, lambda a, b: a + b)

    def __sub__(self, other):
        return self._with(other, lambda a, b: a - b)

    def __neg__(self):
        return -1 * self

    def __mul__(self, other):
        return self._with(other, lambda a, b: a * b)

    def __rmul__(self, scale):
        return M([[scale * a for a in column] for column in self.columns])

    def __matmul__(self, other):
        rows = list(zip(*self.columns, strict=True))
        return M([[sum(a * b for a, b in zip(r, c, strict=True)) for r in rows] for c in other.columns])


def _inexact(function):
    def call(*args):
        with mpmath.workdps(130):
            result = function(*(mpmath.mpf(a.numerator) / a.denominator for a in map(Fraction, args)))
            return Fraction(mpmath.nstr(result, 120))

    return call


KEYS = {name: _inexact(getattr(mpmath, name)) for name in ("exp", "log", "tanh", "erf", "sqrt", "sin", "cos")}
KEYS |= {"abs": abs, "max": max, "min": min, "F": Fraction, "M": M, "pi": Fraction(str(sympy.pi.n(60)))}
KEYS["sigmoid"] = lambda z: 1 / (1 + KEYS["exp"](-z))


def calculate(python):
    return eval(re.sub(NUMBER, lambda m: f"F('{m[0]}')", python), {"__builtins__": {}}, KEYS)


def as_python(stage):
    """None for a stage in symbols."""
    text = re.sub(r"×10\^\((−?\d+)\)", r"e\1", stage.strip())
    text = re.sub(r"\|(.*?)\|", r"abs(\1)", text)
    text = re.sub(r"(?<!M\()(?<![,[])\[([^][]*)\]", lambda m: f"M([[{m[1]}]])", text)
    text = re.sub(r"(?<=[\d)𝜋])\xa0 ?(?=[M(])", "*", text)
    swaps = {"−": "-", "×": "*", "⊙": "*", "\u202f": "@", "\xa0": " ", "e^": "exp", "^": "**", "√": "sqrt"}
    for sign, python in (swaps | {"𝜎": "sigmoid", "𝜋": "pi", "ln": "log"}).items():
        text = text.replace(sign, python)
    words = set(re.findall(r"[A-Za-z_]+", re.sub(NUMBER, "", text)))
    return text if text.isascii() and re.search(r"\d", text) and words <= KEYS.keys() else None


def rounds_to(value, printed):
    """Half away from zero, at the last printed digit."""
    digits, _, power = printed.partition("e")
    half = Fraction(10) ** (int(power or 0) - len(digits.partition(".")[2])) / 2
    result = Fraction(printed)
    if not result:
        return not value
    return value * result > 0 and abs(result) - half <= abs(value) < abs(result) + half


def _entries(value):
    return [entry for column in value.columns for entry in column] if isinstance(value, M) else [value]


def check_page(page):
    """Asserts the calculator rule and the use of `=`. Returns how many stages were typed in."""
    typed = 0
    for line in Lines(page).lines:
        stated = re.sub(r"\[[^][]*=[^][]*\]", "condition", line.partition("§")[0])  # such as [i = 1]
        _, *parts = re.split(r"([=≈])", stated)
        stages = [(sign, as_python(stage)) for sign, stage in zip(parts[::2], parts[1::2], strict=True)]
        if not (result := stages[-1][1]):
            continue
        printed = re.findall(f"-?{NUMBER}", result)
        assert not any(re.fullmatch(r"-0\.0*", numeral) for numeral in printed), line
        worked = [(sign, _entries(calculate(python))) for sign, python in stages if python]
        for _, values in worked[:-1]:
            assert all(rounds_to(*pair) for pair in zip(values, printed, strict=True)), line
        for (_, before), (sign, after) in pairwise(worked):
            assert sign == "≈" or before == after, line
        typed += len(worked) - 1
    return typed
