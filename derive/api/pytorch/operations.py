"""PyTorch's arithmetic as formulas. Each public method takes the arguments of the function of its name."""

from math import isfinite, prod
from typing import Any

import torch

from derive.api.pytorch.attention import as_attention
from derive.api.pytorch.layout import MIXES_SAMPLES, Layout, Value, counted
from derive.api.pytorch.refusals import Unsupported, require
from derive.api.pytorch.running import Tensor, numbers
from derive.api.pytorch.terms import LOG, MATMUL, PRODUCT, QUOTIENT, SOFTMAX, SUM, Keys, Term
from derive.arrays.nested import Shape

# Those that act on each entry, and have no options.
ENTRYWISE = {
    **{name: f"{name}({{0}})" for name in ("sigmoid", "tanh", "exp", "log", "sqrt", "sin", "cos", "abs")},
    **dict.fromkeys(("div", "truediv", "divide", "true_divide"), QUOTIENT),
    **dict.fromkeys(("sub", "subtract"), "{0} - {1:product}"),
    "add": SUM,
    "pow": "{0:atom}^{1:atom}",
    "neg": "-{0:product}",
    "square": "{0:atom}^2",
    "rsqrt": "1 / sqrt({0})",
    "reciprocal": "1 / {0:power}",
    "log1p": "log(1 + {0})",
    "log_sigmoid": "log(sigmoid({0}))",
    "softsign": "{0:product} / (1 + abs({0}))",
    "maximum": "max({0}, {1})",
    "minimum": "min({0}, {1})",
}
OTHER_NAMES = {"mm": "matmul", "bmm": "matmul", "mv": "matmul", "dot": "matmul", "multiply": "mul"} | {
    "clip": "clamp",
    "concat": "cat",
    "concatenate": "cat",
    "vector_norm": "norm",
}


class Operations:
    def __init__(self, layout: Layout, subject: str) -> None:
        self._layout, self._subject = layout, subject

    def _term(self, shape: Shape, operands: list[Term], formula: str = "", **more: Any) -> Term:
        samples = max(operand.samples for operand in operands)
        return Term(
            tuple(shape), samples, tuple(operands), formula, source=operands[0], subject=self._subject, **more
        )

    def _value(self, given: Value | float) -> Value:
        """A lone constant is written into the formula."""
        if isinstance(given, Value):
            part = given.term.part
            if not part or part.name or given.places.numel() > 1:
                return given
            number, places = numbers(part.values.flatten()[given.places.item()]), given.places * 0
        else:
            number, places = given, counted(())
        if not isfinite(number):
            raise Unsupported(f"is given the number {number}, which is not supported")
        return Value(Term((), formula=repr(float(number)).removesuffix(".0"), number=number), places)

    def _by_rows(self, value: Value) -> Value:
        """The same tensor, over a term that has its last axis."""
        if value.keeps_rows:
            return value
        return Value.of(self._layout.settled(value, 1), value.places.shape)

    def _each_row(self, value: Value, width: int, others: list[Term], formula: str, **more: Any) -> Value:
        """`value` is by rows, and each becomes a row of this width."""
        rows = value.places[..., :1] // value.term.shape[-1]
        term = self._term((*value.term.shape[:-1], width), [value.term, *others], formula, **more)
        return Value(term, rows * width + counted((width,)))

    def _along(self, value: Value, dim: int) -> tuple[Value, int]:
        """The same tensor, over a term that has this axis of it, and which that is, counted from the end."""
        dim = dim % value.places.dim() - value.places.dim()
        for axis in sorted(range(-value.term.rank, 0), key=lambda axis: axis != dim):
            if value.keeps_axis(dim, axis):
                return value, axis
        return Value.of(self._layout.settled(value, -dim), value.places.shape), dim

    def entrywise(self, formula: str, *operands: Value | float) -> Value:
        values = list(map(self._value, operands))
        shape = torch.broadcast_shapes(*(value.places.shape for value in values))
        lead, *others = [value for value in values if value.term.rank or value.term.samples] or values
        if lead.is_whole and lead.places.shape == shape and all(_lie_alike(lead, one) for one in others):
            terms = [value.term for value in values]
            return Value(
                self._term(lead.term.shape, terms, formula, kind="entrywise"), lead.places, lead.moved_by
            )
        terms = [self._layout.settled(value) for value in values]
        rank = max((term.rank for term in terms if term.samples), default=len(shape))
        terms = [self._layout.narrowed(term, rank) for term in terms]
        own_shape = torch.broadcast_shapes(*(term.shape for term in terms))
        result = Value.of(self._term(own_shape, terms, formula, kind="entrywise"), shape)
        for value, term in zip(values, terms, strict=True):
            owners = counted(value.places.shape) // term.size
            if term.samples and (owners != result.places // result.term.size).any():
                raise Unsupported(MIXES_SAMPLES)
        return result

    def mul(self, input: Value | float, other: Value | float) -> Value:
        product = self.entrywise(PRODUCT, input, other)
        if [operand.rank for operand in product.term.operands] == [2, 1]:  # W * x is refused as ambiguous.
            product.term.operands = product.term.operands[::-1]
        return product

    def relu(self, input: Value, inplace: bool = False) -> Value:
        return self.entrywise("relu({0})", input)

    def silu(self, input: Value, inplace: bool = False) -> Value:
        return self.entrywise("silu({0})", input)

    def mish(self, input: Value, inplace: bool = False) -> Value:
        return self.entrywise("{0:product} * tanh(softplus({0}))", input)

    def leaky_relu(self, input: Value, negative_slope: float = 0.01, inplace: bool = False) -> Value:
        if negative_slope == 0.01:
            return self.entrywise("leaky_relu({0})", input)
        require("negative_slope", negative_slope, negative_slope <= 1)
        return self.entrywise("max({1:product} * {0:power}, {0})", input, negative_slope)

    def elu(self, input: Value, alpha: float = 1, inplace: bool = False) -> Value:
        scale = "" if alpha == 1 else f"{alpha} * "
        return self.entrywise(f"relu({{0}}) + {scale}(exp(min({{0}}, 0)) - 1)", input)

    def gelu(self, input: Value, approximate: str = "none") -> Value:
        cubic = "{0:product} / 2 * (1 + tanh(sqrt(2 / pi) * ({0} + 0.044715 * {0:atom}^3)))"
        return self.entrywise("gelu({0})" if approximate == "none" else cubic, input)

    def softplus(self, input: Value, beta: float = 1, threshold: float = 20) -> Value:
        require("threshold", threshold, threshold >= 20)
        scaled = f"softplus({beta} * {{0:power}}) / {beta}"
        return self.entrywise("softplus({0})" if beta == 1 else scaled, input)

    def prelu(self, input: Value, weight: Value) -> Value:
        require(
            "num_parameters", weight.places.numel(), weight.places.numel() == 1 or input.places.dim() <= 2
        )
        return self.entrywise("relu({0}) + min({0}, 0) * {1:power}", input, weight)

    def clamp(self, input: Value, min: float | None = None, max: float | None = None) -> Value:
        raised = input if min is None else self.entrywise("max({0}, {1})", input, min)
        return raised if max is None else self.entrywise("min({0}, {1})", raised, max)

    def hardtanh(self, input: Value, min_val: float = -1, max_val: float = 1, inplace: bool = False) -> Value:
        return self.entrywise("min({2}, max({1}, {0}))", input, min_val, max_val)

    def softmax(self, input: Value, dim: int | None = None, _stacklevel: int = 0, dtype: Any = None) -> Value:
        if dim is None:  # PyTorch's own rule
            dim = 0 if input.places.dim() in (1, 3) else 1
        given, axis = self._along(input, dim)
        formula = SOFTMAX if axis == -1 else f"softmax({{0}}, axis={axis})"
        return Value(self._term(given.term.shape, [given.term], formula), given.places)

    def log_softmax(self, input: Value, dim: Any = None, _stacklevel: int = 0, dtype: Any = None) -> Value:
        return self.entrywise(LOG, self.softmax(input, dim))

    def _reduced(self, name: str, value: Value, dim: Any, keepdim: bool) -> Value:
        rank = value.places.dim()
        if dim is None and value.is_whole and not keepdim:
            return Value.of(self._term((), [value.term], f"{name}({{0}})"), ())
        dims = range(rank) if dim is None else [dim] if isinstance(dim, int) else dim
        for from_end in sorted(one % rank - rank for one in dims):
            value, axis = self._along(value, from_end)
            given = value.term
            options = f", axis={axis}" * (given.rank > 1 or keepdim) + ", keepdims=True" * keepdim
            term = self._term(
                counted(given.shape).sum(axis, keepdim).shape, [given], f"{name}({{0}}{options})"
            )
            first, stride = value.places.select(from_end, 0), prod(given.shape[axis:][1:])
            places = first // prod(given.shape[axis:]) * stride + first % stride
            value = Value(term, places.unsqueeze(from_end) if keepdim else places)
        return value

    def sum(self, input: Value, dim: Any = None, keepdim: bool = False) -> Value:
        return self._reduced("sum", input, dim, keepdim)

    def mean(self, input: Value, dim: Any = None, keepdim: bool = False) -> Value:
        return self._reduced("mean", input, dim, keepdim)

    def logsumexp(self, input: Value, dim: Any, keepdim: bool = False) -> Value:
        return self._reduced("logsumexp", input, dim, keepdim)

    def norm(self, input: Value, p: Any = 2, dim: Any = None, keepdim: bool = False, **unset: Any) -> Value:
        require("p", p, p in (2, "fro"))
        for option, setting in unset.items():
            require(option, setting, setting is None)
        return self.entrywise("sqrt({0})", self.sum(self.entrywise("{0:atom}^2", input), dim, keepdim))

    def var(self, input: Value, dim: Any = None, unbiased: bool = True, keepdim: bool = False) -> Value:
        centred = self.entrywise(ENTRYWISE["sub"], input, self.mean(input, dim, keepdim=True))
        total = self.sum(self.entrywise("{0:atom}^2", centred), dim, keepdim)
        count = input.places.numel() // total.places.numel()
        return self.entrywise(ENTRYWISE["div"], total, count - unbiased)

    def std(self, input: Value, dim: Any = None, unbiased: bool = True, keepdim: bool = False) -> Value:
        return self.entrywise("sqrt({0})", self.var(input, dim, unbiased, keepdim))

    def normalize(
        self, input: Value, p: float = 2, dim: int = 1, eps: float = 1e-12, out: None = None
    ) -> Value:
        length = self.norm(input, p, dim, keepdim=True)
        return self.entrywise("{0:product} / max({1}, {2})", input, length, eps)

    def matmul(self, input: Value, other: Value) -> Value:
        shape = _product_shape(input.places.shape, other.places.shape)
        right = self._layout.settled(other, min(2, other.places.dim()))
        if right.rank == 2 and other.places.dim() == 2 and not right.samples:
            rows = self._by_rows(input)
            return self._each_row(rows, right.shape[1], [right], MATMUL)
        is_vector = right.rank == 1 and not right.samples
        left = self._layout.settled(input, 1 if is_vector else min(2, input.places.dim()))
        term = self._term(_product_shape(left.shape, right.shape), [left, right], MATMUL)
        return Value.of(as_attention(term), shape)

    def cat(self, tensors: list[Value], dim: int = 0) -> Value:
        require("dim", dim, dim in (-1, tensors[0].places.dim() - 1))
        if len(tensors) == 1:
            return tensors[0]
        terms = [self._layout.settled(value, 1) for value in tensors]
        if len({(term.shape[:-1], term.samples > 1) for term in terms}) > 1:
            raise Unsupported(MIXES_SAMPLES)
        width = sum(term.shape[-1] for term in terms)
        formula = f"concat({', '.join(f'{{{i}}}' for i in range(len(terms)))})"
        term = self._term((*terms[0].shape[:-1], width), terms, formula, kind="joined")
        return Value.of(term, (*tensors[0].places.shape[:-1], width))

    def _weights(self, **given: Value | None) -> Keys:
        return {key: self._layout.settled(value) for key, value in given.items() if value is not None}


def _lie_alike(lead: Value, other: Value) -> bool:
    """Whether their terms' entries pair up as the tensors' do."""
    if other.term.rank == 1 and not other.term.samples and other.places.dim() == 1:
        return lead.keeps_rows and other.keeps_rows
    is_like = (lead.term.shape, lead.term.samples) == (other.term.shape, other.term.samples)
    return is_like and torch.equal(lead.places, other.places)


def _product_shape(left: Shape, right: Shape) -> Shape:
    product: Tensor = torch.zeros(left) @ torch.zeros(right)
    return tuple(product.shape)
