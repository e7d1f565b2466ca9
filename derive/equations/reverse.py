"""The reverse pass: multiply along a path, add over paths. It knows no kind of layer, loss or optimiser."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from sympy import Add, Mul

from derive.equations.equation import Equation
from derive.equations.form import COPY, Form, shifted, slot, total
from derive.equations.variable import Variable, Vector, gradient, share, slope


class Path(NamedTuple):
    """One use of a variable: the result that uses it, and the local derivative."""

    via: Variable
    form: Form
    operands: Vector


def reverse(
    equations: Sequence[Equation],
    objective: Variable,
    leaves: Sequence[Variable],
    known: Mapping[Variable, Path] | None = None,
) -> Iterator[Equation]:
    """Equations for the objective's gradient by each result and each leaf, in the order of working.

    `known` adds paths whose local derivative an earlier pass has found.
    """
    wanted = {*leaves, *(equation.variable for equation in equations)}
    paths: dict[Variable, list[Path]] = defaultdict(list)
    for variable, form, operands, peers, _ in reversed(equations):
        if variable != objective:
            yield from _gather(objective, variable, paths.pop(variable, [])[::-1], is_leaf=False)
        at_hand = (*operands, variable, *peers)
        for position, operand in enumerate(operands):
            if operand in wanted:
                local, picks = form.local(position)
                path = Path(variable, local, tuple([at_hand[pick] for pick in picks]))
                if not local.is_monomial and variable != objective:
                    # Worth a line of its own, as σ′(z) is, unless it is the whole gradient.
                    yield Equation(slope(variable, operand), local, path.operands)
                    path = Path(variable, COPY, (slope(variable, operand),))
                paths[operand].append(path)
    for leaf in leaves:
        if known and leaf in known:
            paths[leaf].append(known[leaf])
        yield from _gather(objective, leaf, paths[leaf][::-1], is_leaf=True)


def _gather(objective: Variable, variable: Variable, paths: list[Path], is_leaf: bool) -> Iterator[Equation]:
    """Where routes meet, each gets a share of its own. A leaf's gradient still takes one line, not three."""
    routes = defaultdict(list)
    for i, path in enumerate(paths):
        if path.via == objective and len(paths) > 1:
            # As a local derivative, it would have the very name of the whole gradient.
            yield (direct := _chain(share(variable, objective, objective), objective, [path]))
            paths[i] = Path(objective, COPY, (direct.variable,))
        # A graph's nodes are all one route. Each stage of a layer is its own.
        routes[path.via.role, path.via.layer, path.via.layer and path.via.name].append(paths[i])
    result = gradient(variable, objective)
    if len(routes) > 1:
        shares = {share(variable, route[0].via, objective): route for route in routes.values()}
        yield from (
            _chain(part, objective, route) for part, route in shares.items() if route[0].via != objective
        )
        if not is_leaf:
            yield Equation(result, total(len(shares)), tuple(shares))
            return
    yield _chain(result, objective, paths)


def _chain(result: Variable, objective: Variable, paths: list[Path]) -> Equation:
    via = tuple([path.via for path in paths])
    if via == (objective,):
        return Equation(result, paths[0].form, paths[0].operands, via=via)
    operands: list[Variable] = []
    for path in paths:
        operands += (
            path.operands if path.via == objective else (gradient(path.via, objective), *path.operands)
        )
    form = _products(tuple([(path.via != objective, path.form) for path in paths]))
    return Equation(result, form, tuple(operands), via=via)


@cache
def _products(paths: tuple[tuple[bool, Form], ...]) -> Form:
    """The sum of gradient × local derivative. A path straight to the objective has no first factor."""
    terms, offset = [], 0
    for goes_on, local in paths:
        terms.append(Mul(*[slot(offset)] * goes_on, *shifted(local, offset + goes_on), evaluate=False))
        offset += goes_on + local.size
    return Form(Add(*terms, evaluate=False), offset)
