"""The local rules: from the gradient at an operation's result, the gradient at each of its operands.

Two rules do nearly all of it. What acts on each entry is differentiated as a scalar, and summed over whatever
was broadcast. What is linear in each operand has for its gradient the same operation with indices exchanged.
"""

from collections.abc import Iterator
from typing import NamedTuple

from derive.arrays.expression import Arithmetic, Array, Function, Named, Slope, constant
from derive.arrays.grids import Convolved, Flipped, Pair, Pooled, Repeated, Spaced, Winners
from derive.arrays.nested import Shape
from derive.arrays.parts import Diagonal, Expanded, Flattened, Joined, Masked, Picked, Reshaped, Sliced, Unit
from derive.arrays.products import Product, contracted, matmul, transposed
from derive.arrays.reductions import Count, Reduced, Softmax, put_back, reduced
from derive.arrays.samples import OverSamples
from derive.arrays.squares import Determinant, Inverse
from derive.calculus.algebra import as_array, as_form, filled, plainest_like
from derive.equations.formulas import function_form


class Back(NamedTuple):
    operand: Array
    gradient: Array
    rules: tuple[str, ...]  # the names of those that were used, for the words


def back(array: Array, upstream: Array) -> Iterator[Back]:
    """One for each use of a named array in `array`."""
    if isinstance(array, Named):
        yield Back(array, upstream, ())
        return
    for operand, gradient, rules in _one_step(array, upstream):
        yield from (inner._replace(rules=rules + inner.rules) for inner in back(operand, gradient))


def _one_step(array: Array, upstream: Array) -> Iterator[Back]:
    if isinstance(array, Arithmetic) and array.name == "sqrt":  # in its own value, which has a name
        yield _entrywise(array.operands[0], upstream / (constant(2) * array), "entrywise")
    elif isinstance(array, Arithmetic):
        form, operands = as_form(array)
        for position, operand in enumerate(operands):
            local, picks = form.local(position)
            slope = as_array(local.expr, [[*operands, array][pick] for pick in picks])
            yield _entrywise(operand, upstream * slope, "addition" if local.expr == 1 else "entrywise")
    elif isinstance(array, Function):
        for position, operand in enumerate(array.operands):
            yield _entrywise(operand, upstream * Slope(array.operands, array.name, position), "entrywise")
    else:
        for position, operand in enumerate(array.operands):
            rule, gradient = _exchanged(array, position, upstream)
            yield Back(operand, gradient, (rule,) if rule else ())


def _entrywise(operand: Array, gradient: Array, rule: str) -> Back:
    if gradient.shape == operand.shape:
        return Back(operand, gradient, (rule,))
    return Back(operand, _summed_to(gradient, operand.shape), (rule, "broadcast"))


def _summed_to(gradient: Array, shape: Shape) -> Array:
    """What was repeated on the way forward collects a term from each copy."""
    gradient = reduced("sum", gradient, tuple(range(gradient.rank - len(shape))))
    for axis, size in enumerate(shape):
        if size != gradient.shape[axis]:
            gradient = Expanded((reduced("sum", gradient, (axis,)),), axis)
    return gradient


def _exchanged(array: Array, position: int, upstream: Array) -> tuple[str, Array]:
    operand = array.operands[position]
    match array:
        case Product(operands, axes, result):
            # The upstream gradient takes the operand's place, and the operand's axes are the new result's.
            swapped = tuple(upstream if i == position else other for i, other in enumerate(operands))
            letters = tuple(result if i == position else other for i, other in enumerate(axes))
            rule = "product" if len(operands) > 1 else "transpose"
            if upstream.rank:
                return rule, contracted(swapped, letters, axes[position])
            return rule, upstream * operands[1 - position]
        case Reduced():
            return array.name, _unreduced(array, upstream)
        case Softmax(_, axes):
            return "softmax", array * (upstream - put_back(reduced("sum", upstream * array, axes), axes))
        case Convolved():
            return "convolution", _by_kernel(array, upstream) if position else _by_grid(array, upstream)
        case Pooled(_, window, name):
            repeated = Repeated((upstream,), window, operand)
            return f"{name}_pool", repeated * Winners(
                (operand,), window
            ) if name == "max" else repeated / constant(window**2)
        case OverSamples(_, name, count):
            return name, upstream / constant(count) if name == "mean" else upstream
        case Expanded(_, axis):
            return "", reduced("sum", upstream, (axis,))
        case Flattened():
            return "move", Reshaped((upstream,), operand)
        case Masked():
            return "", upstream  # A masked entry has no gradient to leave out.
        case Picked():
            return "pick", _placed(array, upstream)
        case Joined(parts):
            return "move", Sliced(
                (upstream,), tuple(map(plainest_like, parts[:position])), plainest_like(operand)
            )
        case Diagonal():
            return "move", Diagonal((upstream,))
        case Determinant():
            return "determinant", upstream * array * transposed(Inverse((operand,)))
        case Inverse():
            return "inverse", -matmul(matmul(transposed(array), upstream), transposed(array))
    raise TypeError(f"no rule for {type(array).__name__}")


def _unreduced(array: Reduced, upstream: Array) -> Array:
    operand, axes = array.operands[0], array.axes
    if array.name == "norm":
        return upstream * operand / array
    spread = put_back(upstream, axes)
    if array.name == "logsumexp":
        return spread * Softmax((operand,), axes)
    return filled(
        spread if array.name == "sum" else spread / Count((), plainest_like(operand), axes), operand
    )


def _placed(array: Picked, upstream: Array) -> Array:
    """To pick is to multiply by a unit vector, so the gradient is the outer product with one."""
    like, letters = plainest_like(array.operands[0]), "ijkl"[: len(array.indices)]
    present = "".join(letter for letter, index in zip(letters, array.indices, strict=True) if not index)
    for axis, index in enumerate(array.indices):
        if index:
            unit, result = Unit((), like, axis, index), "".join(sorted(present + letters[axis]))
            upstream = (
                Product((unit, upstream), (letters[axis], present), result) if present else upstream * unit
            )
            present = result
    return upstream


def _by_kernel(array: Convolved, upstream: Array) -> Array:
    """The upstream gradient slides over the input, in the kernel's place."""
    grid, kernel = array.operands
    spaced = _spaced(upstream, array.stride, (0, 0))
    down, across = (spaced.shape[axis] + kernel.shape[axis] - 1 for axis in (-2, -1))
    padded = _spaced(grid, 1, (array.padding, array.padding), (down, across))
    return Convolved((padded, spaced), (array.axes[0], array.result), array.axes[1])


def _by_grid(array: Convolved, upstream: Array) -> Array:
    """The kernel, turned round, slides over the upstream gradient."""
    grid, kernel = array.operands
    top, left = (side - 1 - array.padding for side in kernel.shape[-2:])
    down, across = (grid.shape[axis] + kernel.shape[axis] - 1 for axis in (-2, -1))
    padded = _spaced(upstream, array.stride, (top, left), (down, across))
    return Convolved((padded, Flipped((kernel,))), (array.result, array.axes[1]), array.axes[0])


def _spaced(grid: Array, step: int, before: Pair, sides: Pair | None = None) -> Array:
    down, across = sides or ((side - 1) * step + 1 for side in grid.shape[-2:])
    is_unchanged = (
        before == (0, 0) and (down, across) == grid.shape[-2:] and (step == 1 or down * across == 1)
    )
    return grid if is_unchanged else Spaced((grid,), step, before, (down, across))


def spelt_slope(slope: Slope) -> Array:
    """In its function's own value, where books write it so: σ(z)(1 − σ(z))."""
    return derived_slope(slope) if slope.name in ("sigmoid", "tanh") else slope


def derived_slope(slope: Slope) -> Array:
    """Of a smooth function of one argument."""
    local, picks = function_form(slope.name, 1).local(0)
    at_hand = (*slope.operands, Function(slope.operands, slope.name))
    return as_array(local.expr, [at_hand[pick] for pick in picks])
