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
        if variable in paths:
            yield from _gather(objective, variable, paths.pop(variable)[::-1], is_leaf=False)
        elif variable != objective:
            continue
        at_hand = (*operands, variable, *peers)
        for position, operand in enumerate(operands):
            if operand in wanted:
                local, picks = form.local(position)
                path = Path(variable, local, tuple([at_hand[pick] for pick in picks]))
                if not local.is_monomial and variable != objective:
                    # Worth a line of its own, as σ′(z) is.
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
    for path in paths:
        routes[path.via.role, path.via.layer].append(path)
    result = gradient(variable, objective)
    if len(routes) > 1:
        shares = [_chain(share(variable, r[0].via, objective), objective, r) for r in routes.values()]
        yield from shares
        if not is_leaf:
            yield Equation(result, total(len(shares)), tuple(equation.variable for equation in shares))
            return
    yield _chain(result, objective, paths)


def _chain(result: Variable, objective: Variable, paths: list[Path]) -> Equation:
    via = tuple([path.via for path in paths])
    if via == (objective,):
        return Equation(result, paths[0].form, paths[0].operands, via=via)
    operands = [operand for path in paths for operand in (gradient(path.via, objective), *path.operands)]
    return Equation(result, _products(tuple([path.form for path in paths])), tuple(operands), via=via)


@cache
def _products(locals_: tuple[Form, ...]) -> Form:
    """The sum of gradient × local derivative over the paths."""
    terms, offset = [], 0
    for local in locals_:
        terms.append(Mul(slot(offset), *shifted(local, offset + 1), evaluate=False))
        offset += 1 + local.size
    return Form(Add(*terms, evaluate=False), offset)
