"""The lecturer's parsed formulas as expressions over arrays, whose shapes must fit."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from typing import Any

from derive.arrays import reductions
from derive.arrays.expression import Arithmetic, Array, Definition, Function, Named, constant, named
from derive.arrays.nested import Shape
from derive.arrays.parts import Diagonal, Expanded, Joined, picked
from derive.arrays.products import matmul, outer, transposed
from derive.arrays.sizes import Misfit, described, equal
from derive.arrays.splitting import split
from derive.arrays.squares import Determinant, Inverse
from derive.config.formulas import ACTIVATIONS, ALONG_AXES, Call, Tree, operations, parse_formula
from derive.config.symbols import name_parts
from derive.refusal import quoted

_SPARE = "uvstpqr"  # letters for the inner parts of a formula
MOST_AXES = 4


class BadFormula(Exception):
    def __init__(self, name: str, cause: str) -> None:
        self.name, self.cause = name, cause


def definitions_of(
    formulas: Mapping[str, str], given: Mapping[str, Named], layer: int = 0
) -> list[Definition]:
    """`formulas` are in working order. Some inner parts get names, and come before their formula."""
    known, definitions = dict(given), list[Definition]()
    spare = _spare_names({*given, *formulas}, numbered=not layer)

    def new_name(shape: Shape) -> Named:
        return named("node", shape, layer, next(spare))

    for name, text in formulas.items():
        try:
            formula = array_of(parse_formula(text), known)
        except Misfit as misfit:
            raise BadFormula(name, f"has shapes that do not fit: in {quoted(text)}, {misfit}") from None
        known[name] = named("node", formula.shape, layer, name)
        definitions += split(Definition(known[name], formula, text), new_name)
    return definitions


def _spare_names(taken: Iterable[str], numbered: bool) -> Iterator[str]:
    """A layer's ids end in its number, so there a name is not numbered but lettered."""
    printed = {name_parts(name.lower()) for name in taken}
    further = (f"u{n}" if numbered else f"u_{n}n" for n in count(1))
    for names in (_SPARE, further):
        yield from (name for name in names if name_parts(name) not in printed)


def array_of(tree: Tree, known: Mapping[str, Array]) -> Array:
    if not isinstance(tree, Call):
        return known[tree] if isinstance(tree, str) and tree in known else constant(tree)
    arguments = tuple(array_of(argument, known) for argument in tree.arguments)
    array = _called(tree.name, arguments, tree.options)
    if array.rank > MOST_AXES:
        raise Misfit(f"a result is {described(array.shape)}, past the limit of {MOST_AXES} axes.")
    return array


def _called(name: str, arguments: tuple[Array, ...], options: Any) -> Array:
    first = arguments[0]
    match name:
        case "identity":
            return first
        case "matmul":
            return matmul(*arguments)
        case "dot":
            if max(argument.rank for argument in arguments) > 2:
                raise Misfit("dot takes vectors and matrices. For stacks of matrices, write @.")
            return matmul(*arguments)
        case "outer":
            return outer(*arguments)
        case "transpose":
            return transposed(first)
        case "index":
            return picked(first, options)
        case "concat":
            return Joined(arguments)
        case "diag":
            return Diagonal(arguments)
        case "trace":
            if first.rank != 2:
                raise Misfit(f"trace takes a square matrix, not {described(first.shape)}.")
            return reductions.total(Diagonal(arguments))
        case "inv" | "det":
            return (Inverse if name == "inv" else Determinant)(arguments)
        case "norm":
            return reductions.reduced(name, first, reductions.axes_of(first, None))
        case "multiply":
            _refuse_ambiguous(*arguments)
    if name in ALONG_AXES:
        return _along(name, first, **dict(options))
    if name in (*ACTIVATIONS, "abs", "max", "min"):
        return Function(arguments, name)
    return Arithmetic(arguments, "log" if name == "ln" else name)


def _along(name: str, array: Array, axis: int | None = None, keepdims: bool = False) -> Array:
    if axis is not None and not -array.rank <= axis < array.rank:
        raise Misfit(f"{name} is of {described(array.shape)}, which has no axis {axis}. Axes count from 0.")
    if name == "softmax":
        if not array.rank:
            raise Misfit("softmax of a lone number is always 1. Give it a vector.")
        return reductions.softmax(array, -1 if axis is None else axis)
    axes = reductions.axes_of(array, axis)
    result = reductions.reduced(name, array, axes)
    for kept in axes if keepdims else ():
        result = Expanded((result,), kept)
    return result


def _refuse_ambiguous(left: Array, right: Array) -> None:
    """Books write a matrix times a vector as W * x, and NumPy reads that entry by entry."""
    if not (isinstance(left, Named) and left.role == "variable" and (left.rank, right.rank) == (2, 1)):
        return
    if equal(left.shape[1], right.shape[0]):
        matrix, vector = left.name, (right.name or "x") if isinstance(right, Named) else "(...)"
        raise Misfit(
            f"{matrix} * {vector} is ambiguous, with {described(left.shape)} and {described(right.shape)}. "
            f"Write {matrix} @ {vector} for the matrix product, or {vector} * {matrix} to scale each column."
        )


def formula_work(text: str) -> int:
    """Of one entry, in connections, each of which takes about four operations, forward and back."""
    return operations(text) // 4


def work_of(definitions: Iterable[Definition]) -> int:
    """About how many products they take."""
    work = 0
    for name, formula, typed, _ in definitions:
        parts = list(formula.walk())
        work += name.size + sum(part.work for part in parts)
        if typed:  # The lecturer's formula may do much to each entry.
            work += (
                max(part.size for part in parts if part.operands or part is formula)
                * formula_work(typed)
                // 2
            )
    return work
