"""Where NumPy and PyTorch differ. A function with no module before it is in the script's `helpers.jinja`."""

from collections.abc import Sequence
from functools import reduce

from derive.arrays.expression import Arithmetic, Array, Constant, Function, Ones, Slope, added, names_in
from derive.arrays.grids import Convolved, Flipped, Repeated, Spaced, Winners
from derive.arrays.parts import Joined, Reshaped, Sliced, Unit
from derive.arrays.products import transposed
from derive.arrays.reductions import Count, Softmax
from derive.arrays.squares import Determinant, Inverse
from derive.calculus.algebra import ONE, filled, simplified, times
from derive.calculus.rules import back, derived_slope
from derive.formats.code.printer import Binding, Code, Printer, is_formula, written_out


class LogSoftmax(Softmax):
    """Only ever printed. It stays finite where a float's softmax is 0."""


class Torch(Printer):
    """The forward pass alone, since autograd does the rest."""

    module, axis, keepdims = "torch", "dim", "keepdim"

    def value(self, array: Array) -> str:
        """PyTorch's functions take only tensors."""
        text = self(array)
        if names_in(array):
            return text
        if text.lstrip("-").isdigit():
            return f"torch.tensor({text}.0)"
        is_float = isinstance(array, Constant) or ("/" in text and "torch" not in text)
        return f"torch.tensor({text})" if is_float else f"torch.tensor(float({text}))"

    def function(self, name: str, arguments: Sequence[str]) -> str:
        if name in ("max", "min"):
            helper = "larger" if name == "max" else "smaller"
            return reduce(lambda first, second: f"{helper}({first}, {second})", arguments)
        return f"{'torch' if name in ('abs', 'sigmoid', 'tanh') else 'F'}.{name}({arguments[0]})"

    def pooled(self, name: str, grid: Code, window: int) -> str:
        return f"F.{'max' if name == 'max' else 'avg'}_pool2d({grid.within(Binding.ATOM)}[None], {window})[0]"

    def logsumexp(self, array: Array, options: list[str]) -> str:
        return f"{self.atom(array)}.logsumexp({', '.join(options or [self.along(tuple(range(array.rank)))])})"

    def own(self, array: Array) -> Code:
        match array:
            case Softmax((scores,), (axis,)):
                method = "log_softmax" if isinstance(array, LogSoftmax) else "softmax"
                return Code(f"{self.atom(scores)}.{method}({-1 if axis == array.rank - 1 else axis})")
            case Joined(parts):
                return Code(f"torch.cat([{', '.join(map(self, parts))}], dim=-1)")
            case Convolved((grid, kernel), _, filters, stride, padding):
                options = f"stride={stride}, padding={padding}"
                if filters:
                    return Code(f"F.conv2d({self(grid)}, {self(kernel)}, {options})")
                return Code(
                    f"F.conv2d({self.atom(grid)}[None], {self.atom(kernel)}[None, None], {options})[0]"
                )
        raise TypeError(f"no PyTorch for {type(array).__name__}")


class NumPy(Printer):
    module, axis, keepdims = "np", "axis", "keepdims"

    def function(self, name: str, arguments: Sequence[str]) -> str:
        if name in ("max", "min"):
            return reduce(lambda first, second: f"np.{name}imum({first}, {second})", arguments)
        if name == "relu":
            return f"np.maximum(0, {arguments[0]})"
        return f"{'np.' * (name in ('abs', 'tanh'))}{name}({arguments[0]})"

    def pooled(self, name: str, grid: Code, window: int) -> str:
        return f"windows({grid.text}, {window}).{name}(axis=(-2, -1))"

    def logsumexp(self, array: Array, options: list[str]) -> str:
        return f"logsumexp({', '.join([self(array), *options])})"

    def factor(self, array: Array) -> str:
        """After a number, True and False count as 1 and 0."""
        test = self._test(array) if isinstance(array, Slope) else None
        return test or super().factor(array)

    def code(self, array: Array) -> Code:
        return super().code(_with_cofactors(array))

    def own(self, array: Array) -> Code:
        match array:
            case Slope():
                return self._slope(array)
            case Softmax((scores,), axes):
                name = "log_softmax" if isinstance(array, LogSoftmax) else "softmax"
                along = "" if axes == (array.rank - 1,) else f", {self.along(axes)}"
                return Code(f"{name}({self(scores)}{along})")
            case Joined(parts):
                return Code(f"np.concatenate([{', '.join(map(self, parts))}], axis=-1)")
            case Sliced((whole,), before, like):
                start, end = (
                    " + ".join(self._length(p, -1) for p in parts) for parts in (before, (*before, like))
                )
                return Code(f"{self.atom(whole)}[{'..., ' * (array.rank > 1)}{start}:{end}]")
            case Ones(_, like):
                return Code(f"np.ones_like({self(like)})")
            case Unit(_, like, axis, index):
                return Code(f"np.eye({self._length(like, axis)})[{index - 1}]")
            case Count(_, like, axes):
                if len(axes) == like.rank:
                    return Code(f"{self.atom(like)}.size")
                lengths = " * ".join(self._length(like, axis) for axis in axes)
                return Code(lengths, Binding.PRODUCT if axes[1:] else Binding.ATOM)
            case Reshaped((flat,), like):
                return Code(f"{self.atom(flat)}.reshape({self.atom(like)}.shape)")
        return Code(self._on_grids(array))

    def _on_grids(self, array: Array) -> str:
        match array:
            case Convolved((grid, kernel), axes, result, stride, padding):
                options = [f'"{",".join(axes)}->{result}"'] if any(axes) else []
                options += [f"stride={stride}"] * (stride > 1) + [f"padding={padding}"] * (padding > 0)
                return f"correlate({', '.join([self(grid), self(kernel), *options])})"
            case Spaced((grid,), step, before, sides):
                return f"spaced({self(grid)}, step={step}, before={before}, sides={sides})"
            case Flipped((kernel,)):
                return f"{self.atom(kernel)}[..., ::-1, ::-1]"
            case Repeated((grid,), window, like):
                return f"repeated({self(grid)}, {window}, {self.atom(like)}.shape)"
            case Winners((grid,), window):
                return f"winners({self.at_kink(grid).text}, {window})"
        raise TypeError(f"no NumPy for {type(array).__name__}")

    def _length(self, array: Array, axis: int) -> str:
        return f"len({self(array)})" if array.rank == 1 else f"{self.atom(array)}.shape[{axis}]"

    def _slope(self, slope: Slope) -> Code:
        argument = slope.operands[0]
        if test := self._test(slope):
            return Code(f"1.0 * {test}", Binding.PRODUCT)
        if slope.name == "abs":
            return Code(f"np.sign({self.at_kink(argument).text})")
        if slope.name == "leaky_relu":
            return Code(f"np.where({self.at_kink(argument).text} > 0, 1, 0.01)")
        if not is_formula(slope.name):
            return self.code(derived_slope(slope))
        paths = back(written_out(slope), filled(ONE, argument))
        return self.code(added([simplified(path.gradient) for path in paths]))

    def _test(self, slope: Slope) -> str | None:
        """For a slope that is 1 where its argument wins, and else 0. A tie goes to the first."""
        if slope.name not in ("relu", "max", "min"):
            return None
        texts = [self.at_kink(operand).text for operand in slope.operands]
        if slope.name == "relu":
            return f"({texts[0]} > 0)"
        own, beats = texts[slope.position], ">" if slope.name == "max" else "<"
        tests = [
            f"({own} {beats}{'=' * (position > slope.position)} {other})"
            for position, other in enumerate(texts)
            if position != slope.position
        ]
        return f"({' & '.join(tests)})" if tests[1:] else tests[0]


def _with_cofactors(array: Array) -> Array:
    """In place of det(A) A⁻ᵀ, which a singular matrix does not have."""
    factors = array.operands if isinstance(array, Arithmetic) and array.name == "multiply" else ()
    for factor in factors:
        is_power = isinstance(factor, Arithmetic) and factor.name == "power"
        base = factor.operands[0] if is_power else factor
        if isinstance(base, Determinant) and (inverse := transposed(Inverse(base.operands))) in factors:
            rest = simplified(times(*(one for one in factors if one != inverse)) / base)
            cofactors = Function(base.operands, "cofactors")
            return cofactors if rest == ONE else rest * cofactors
    return array
