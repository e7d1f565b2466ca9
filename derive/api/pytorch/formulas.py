"""Terms as the text of formulas, with names that a lecturer would give."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain, count, product
from string import ascii_lowercase

from derive.api.pytorch.refusals import Unsupported
from derive.api.pytorch.terms import ACTIVATIONS, Part, Term, needed_by
from derive.config.symbols import name_parts

_LONG = 40  # characters, past which a part of a formula gets a name
# These mean something else in a config, alone or with a layer's number.
_TAKEN = ("x", "y", "yhat", "z", "a", "h", "out", "L", "l", "lr", "t", "e", "pi")
_SETTINGS = ("alpha", "beta", "eps", "momentum")
_LETTERS = {"weight": "W", "bias": "b", "in_proj_weight": "W", "in_proj_bias": "b"}


class Text(str):
    """A field says what needs no brackets there: {0} anything, or {0:product}, {0:power}, {0:atom}."""

    def __format__(self, allowed: str) -> str:
        outside = str(self)
        while "(" in outside:
            outside = re.sub(r"\([^()]*\)", "", outside)
        looser = {"": "$^", "product": r" [-+] |^-", "power": r" |^-", "atom": r"[-^ ]"}[allowed]
        return f"({self!s})" if re.search(looser, outside) else str(self)


def in_one_line(term: Term, source: Term, name: str) -> str:
    texts = {source: Text(name)}
    for one in needed_by(term, [source]):
        texts[one] = Text(one.formula.format(*(texts[operand] for operand in one.operands)))
    return str(texts[term])


class Formulas:
    """All that leads from the `inputs` to the `output`, whose name is `last`."""

    def __init__(self, output: Term, inputs: dict[Term, str], last: str) -> None:
        self.parts: dict[str, Part] = {}
        self.lines: dict[str, str] = {}
        self._taken = {name_parts(name) for name in (*_TAKEN, *_SETTINGS, *inputs.values())}
        self._texts = {term: Text(name) for term, name in inputs.items()}
        terms = needed_by(output, inputs)
        self._name_parts(terms)
        uses = Counter[Term]()
        for term in terms:
            uses.update(term.operands[int(i)] for i in re.findall(r"\{(\d+)", term.formula))
        for term in terms:
            if not term.part:
                self._write(term, is_last=term is output, is_reused=uses[term] > 1)
        self.lines[last] = str(self._texts[output])

    def _name_parts(self, terms: list[Term]) -> None:
        parts = {term: term.part for term in terms if term.part}
        stems = {term: _stem(part) for term, part in parts.items()}
        rivals = Counter(stems.values())
        for term, part in parts.items():
            stem, owner = stems[term], part.name.rpartition(".")[0].rpartition(".")[2]
            wanted = [stem] * (rivals[stem] == 1) + [f"{stem}_{owner}"] * _is_word(owner)
            name = self._new(stem, wanted if part.places.numel() == part.tensor.numel() else [])
            self.parts[name], self._texts[term] = part, Text(name)

    def _write(self, term: Term, is_last: bool, is_reused: bool) -> None:
        if term.kind == "causal":
            raise Unsupported(
                f"{term.subject} hides later tokens, which only the built-in attention does. That has one "
                "head, no dropout inside, and bias=False for its query, key and value."
            )
        if not term.formula:
            raise Unsupported(
                f"{term.subject} can only be a layer of its own: not on a branch, nor between or with "
                "weights that are shared, worked out or partly frozen."
            )
        text = term.formula.format(*(self._texts[operand] for operand in term.operands))
        is_short_view = not term.kind and "(" not in text and " " not in text
        stem = "z" if term.kind == "linear" else "h" if term.formula in ACTIVATIONS else "u"
        if (
            term.operands
            and not is_last
            and not is_short_view
            and (stem != "u" or is_reused or len(text) > _LONG)
        ):
            weights = self._texts[term.operands[1]] if term.kind == "linear" else ""
            name = self._new(stem, [f"z{weights[1:]}"] if weights.startswith("W_") else [stem])
            self.lines[name], text = text, name
        self._texts[term] = Text(text)

    def _new(self, stem: str, wanted: Iterable[str]) -> str:
        """A layer's ids end in its number, so names are lettered and not numbered."""
        letters = ("".join(word) for length in count(1) for word in product(ascii_lowercase, repeat=length))
        names = chain(wanted, (f"{stem}_{letter}" for letter in letters))
        name = next(name for name in names if name_parts(name) not in self._taken)
        self._taken.add(name_parts(name))
        return name


def _stem(part: Part) -> str:
    own = part.name.rpartition(".")[2]
    if own in _LETTERS:
        return "g" if _LETTERS[own] == "W" and part.places.dim() == 1 else _LETTERS[own]
    bare = own.rstrip("0123456789_")
    return bare if _is_word(bare) else "theta" if part.name else "c"


def _is_word(name: str) -> bool:
    return bool(re.fullmatch("[A-Za-z][A-Za-z_]{0,8}", name))
