"""A student's formula, as people type one. It is parsed within the config's limits, and never run."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple
from unicodedata import normalize

from derive.arrays.expression import Array, Slope
from derive.arrays.sizes import Misfit
from derive.config import limits
from derive.config.array_formulas import array_of
from derive.config.formulas import ACTIVATIONS, CONSTANTS, Call, Tree, parse_formula

_SIGNS = {"ŷ": "yhat", "σ": "sigmoid", "δ": "delta", "∂": "d", "⊙": "*", "∘": "*", "′": "'", "’": "'"}
_RAISED = {"ᵀ": ".T", "⊤": "T", "²": "^2", "³": "^3", "⁻¹": "^(-1)"}  # which normalising would flatten
_SPELLINGS = (
    (r"\b(?:np|numpy|torch)\.(?:linalg\.)?", ""),
    (r"\^\s*(?:T\b|\{T\})", ".T"),
    (r"\(\s*(\w+)\s*>\s*0\s*\)", r"(relu'(\1))"),
)
_SLOPE = re.compile(rf"(?i)\b({'|'.join((*ACTIVATIONS, 'abs'))})'\s*\(")
_STAND_IN = "slope__"  # with a number, it takes the place of f'(z), which the config's grammar lacks


class Formula(NamedTuple):
    tree: Tree
    slopes: dict[str, tuple[str, Tree]]  # each one's function and argument, the innermost first

    @property
    def names(self) -> list[str]:
        trees = (self.tree, *(argument for _, argument in self.slopes.values()))
        used = (part for tree in trees for part in parts(tree) if isinstance(part, str))
        return [name for name in dict.fromkeys(used) if name not in self.slopes and name not in CONSTANTS]

    def array(self, known: Mapping[str, Array]) -> Array:
        """Raises Misfit."""
        known = dict(known)
        for name, (function, argument) in self.slopes.items():
            known[name] = Slope((array_of(argument, known),), function)
        return array_of(self.tree, known)

    def with_tree(self, tree: Tree) -> "Formula":
        return self._replace(tree=tree)

    def as_in_books(self, known: Mapping[str, Array]) -> "Formula":
        """Books write outer(a, b) as a @ b.T, where NumPy's transpose leaves a vector as it is."""

        def is_column(tree: Tree) -> bool:
            with suppress(Misfit):
                return not is_transpose(tree) and self.with_tree(tree).array(known).rank == 1
            return False

        def read(tree: Tree) -> Tree:
            if not isinstance(tree, Call):
                return tree
            arguments = tuple(map(read, tree.arguments))
            match tree.name, arguments:
                case "matmul", (left, Call("transpose", (right,))) if is_column(left) and is_column(right):
                    return Call("outer", (left, right))
            return tree._replace(arguments=arguments)

        return self.with_tree(read(self.tree))


def is_transpose(tree: Tree) -> bool:
    return isinstance(tree, Call) and tree.name == "transpose"


def read_formula(text: str, objective: str) -> Formula:
    """Raises a ValueError that gives the cause."""
    if len(text) > limits.TEXT or _STAND_IN in text:
        raise ValueError(f"it is past the limit of {limits.TEXT} characters, or has a name with __ in it.")
    typed, slopes = _plain(text, objective), dict[str, tuple[str, Tree]]()
    try:
        while found := list(_SLOPE.finditer(typed)):
            last, name = found[-1], f"{_STAND_IN}{len(slopes)}"
            end = _closing(typed, last.end())
            slopes[name] = last[1].lower(), parse_formula(typed[last.end() : end])
            typed = f"{typed[: last.start()]}{name}{typed[end + 1 :]}"
        return Formula(parse_formula(typed), slopes)
    except (RecursionError, ArithmeticError):
        raise ValueError("it is nested too deeply, or its powers are too large.") from None


def _plain(text: str, objective: str) -> str:
    for sign, spelling in _RAISED.items():
        text = text.replace(sign, spelling)
    text = normalize("NFKC", text).translate(str.maketrans(_SIGNS))
    text = re.sub(rf"\bd{re.escape(objective)}\s*/\s*d(?=[A-Za-z])", f"d{objective}_d", text)
    for pattern, spelling in _SPELLINGS:
        text = re.sub(pattern, spelling, text)
    # Its own name may stand before it, and a spreadsheet's mark for text.
    return re.sub(r"^'?\s*(?:\w*\s*=)?", "", text)


def _closing(text: str, start: int) -> int:
    depth = 1
    for place in range(start, len(text)):
        depth += (text[place] == "(") - (text[place] == ")")
        if not depth:
            return place
    raise ValueError("a bracket is never closed.")


def parts(tree: Tree) -> Iterator[Tree]:
    """The innermost first."""
    for argument in tree.arguments if isinstance(tree, Call) else ():
        yield from parts(argument)
    yield tree


def with_one_transpose(tree: Tree) -> Iterator[tuple[Tree, Tree]]:
    """Each part in turn, and the tree with that part transposed. A transpose is first taken away."""
    if isinstance(tree, Call) and tree.name == "transpose":
        yield tree, tree.arguments[0]
    if isinstance(tree, Call):
        for place, argument in enumerate(tree.arguments):
            for part, changed in with_one_transpose(argument):
                arguments = (*tree.arguments[:place], changed, *tree.arguments[place + 1 :])
                yield part, tree._replace(arguments=arguments)
    if isinstance(tree, Call | str):
        yield tree, Call("transpose", (tree,))
