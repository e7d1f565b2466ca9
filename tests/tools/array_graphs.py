"""Seeded random graphs over arrays, and what PyTorch makes of their typed text. No code is the engine's.

A shape is made of letters, so that a graph can be given numbers at any sizes. "1" is an axis to broadcast.
"""

import ast
from functools import reduce
from random import Random

from networks import array
from support import need_module

LETTERS = "mnp"
VARIABLES = {0: "cakl", 1: "xywb", 2: "AWBX", 3: "CDEG"}
ON_EACH = [
    *("-{}", "2*{}", "{}/3", "{}^2", "{}^3", "(1 - {})", "2^{}", "exp(-{}^2)", "sqrt(1 + {}^2)"),
    *("log(2 + sin({}))", "ln(1 + exp({}))", "cos(pi*{})", "max({}, 0.1)", "min(0.2, {})", "1/(2 + {}^2)"),
    *(
        f"{name}({{}})"
        for name in ("abs", "relu", "leaky_relu", "sigmoid", "tanh", "softplus", "silu", "gelu")
    ),
]
ON_PAIRS = [
    *("{} + {}", "{} - {}", "{} * {}") * 3,
    *(
        "{} / (2 + {}^2)",
        "{} / exp({})",
        "max({}, {})",
        "min({}, {})",
        "max({}, 0.3, {})",
        "(1 + {}^2)^sin({})",
    ),
]


class Graph:
    def __init__(self, seed):
        self._draw = draw = Random(seed)
        self.lengths = {letter: draw.choice([1, 2, 2, 2, 3, 3]) for letter in LETTERS}
        self.least = dict.fromkeys(LETTERS, 1)  # that its picks need
        self.shapes, self.formulas, self._results = {}, {}, {}
        for name in draw.sample(["h", "q", "S", "z"], draw.randint(0, 2)):
            shape = self._shape(draw.randint(0, 3))
            self.formulas[name] = self._formula(shape, draw.randint(1, 2))
            self._results[name] = shape
        terms = [self._formula((), draw.randint(2, 3) - bool(self._results))]
        terms += [f"sum({name} * {self._name(shape[1:])})" for name, shape in self._results.items()]
        self.formulas["f"] = " + ".join(terms)
        self.train = [name for place, name in enumerate(self.shapes) if not place or draw.random() < 0.8]

    def numbers(self, lengths, seed=0):
        draw, sizes = Random(seed), {"1": 1, **lengths}
        return {
            name: array(draw, *(sum(sizes[letter] for letter in axis.split("+")) for axis in shape))
            for name, shape in self.shapes.items()
        }

    def other_lengths(self, seed):
        """Numbers don't say which of two lengths of 1 is to be broadcast, so then no 1 may grow."""
        draw, broadcasts = Random(seed), any("1" in shape for shape in self.shapes.values())
        kept = {letter: 1 for letter, length in self.lengths.items() if length == 1 and broadcasts}
        return {letter: max(least, draw.randint(1, 5)) for letter, least in self.least.items()} | kept

    @property
    def config(self):
        variables = self.numbers(self.lengths)
        return {"variables": variables, "formulas": self.formulas, "train": self.train, "lr": 0.001}

    @property
    def in_symbols(self):
        shapes = {name: list(shape) for name, shape in self.shapes.items()}
        return {"shapes": shapes, "formulas": self.formulas, "train": self.train}

    def _shape(self, rank):
        return tuple(self._draw.choices(LETTERS, k=rank))

    def _name(self, shape):
        known = [name for name, its in (self.shapes | self._results).items() if its == shape]
        if known and self._draw.random() < 0.6:
            return self._draw.choice(known)
        letters = VARIABLES[len(shape)]
        name = next(n for k in ("", *"123456789") for c in letters if (n := c + k) not in self.shapes)
        self.shapes[name] = shape
        return name

    def _formula(self, shape, depth):
        if "1" in shape and self._draw.random() < 0.5:  # as keepdims leaves it
            return self._reduced(shape, lambda *axes: self._name(axes))
        if not depth:
            return self._name(shape)

        def part(*axes):
            text = self._formula(axes, self._draw.choice([depth - 1, depth - 1, 0]))
            return text if text.isidentifier() else f"({text})"

        ways = [self._on_each, self._on_pair, self._on_pair, self._product, self._product, self._reduced]
        ways += [self._reduced, self._picked, self._moved, self._of_square, self._joined]
        ways += [self._on_each, self._softmax]
        return next(filter(None, (way(shape, part) for way in self._draw.sample(ways, len(ways)))))

    def _on_each(self, shape, part):
        return self._draw.choice(ON_EACH).format(part(*shape))

    def _softmax(self, shape, part):
        if not shape:
            return None
        axis = self._axis(self._draw.randrange(len(shape)), shape)
        return f"softmax({part(*shape)}{self._draw.choice(['', axis])})"

    def _on_pair(self, shape, part):
        draw = self._draw
        shapes = [list(shape), list(shape[draw.choice([0, draw.randint(0, len(shape))]) :])]
        for axis in range(-len(shapes[1]), 0):
            if draw.random() < 0.3:
                draw.choice(shapes)[axis] = "1"
        draw.shuffle(shapes)
        pattern, texts = draw.choice(ON_PAIRS), [part(*axes) for axes in shapes]
        is_ambiguous = "*" in pattern and list(map(len, shapes)) == [2, 1]  # W * x is refused.
        return pattern.format(*(texts[::-1] if is_ambiguous else texts))

    def _product(self, shape, part):
        (inner,), way = self._shape(1), self._draw.randrange(4)
        if len(shape) == 2 and not way:
            return f"outer({part(shape[0])}, {part(shape[1])})"
        if len(shape) == 3:
            stack, rows, columns = shape
            left, right = [((stack,), (stack,)), ((stack,), ()), ((), (stack,))][way % 3]
            return f"{part(*left, rows, inner)} @ {part(*right, inner, columns)}"
        if len(shape) == 2 and way == 1:
            return self._draw.choice(
                [
                    lambda: f"{part(*shape, inner)} @ {part(inner)}",
                    lambda: f"{part(inner)} @ {part(shape[0], inner, shape[1])}",
                ]
            )()
        cut = 1 if len(shape) == 2 else self._draw.randint(0, len(shape))
        pattern = self._draw.choice(["{} @ {}", "{} @ {}", "dot({}, {})"])
        return pattern.format(part(*shape[:cut], inner), part(inner, *shape[cut:]))

    def _reduced(self, shape, part):
        draw = self._draw
        name = draw.choice(["sum", "sum", "mean", "logsumexp"])
        if not shape and draw.random() < 0.25:
            return f"norm({part(*self._shape(draw.randint(0, 3)))} + 0.05)"
        if set(shape) <= {"1"} and draw.random() < 0.7:
            inside = self._shape(len(shape) or draw.randint(0, 3))
            return f"{name}({part(*inside)}{', keepdims=True' * bool(shape)})"
        if "1" in shape:
            axis = shape.index("1")
            inside = (*shape[:axis], *self._shape(1), *shape[axis + 1 :])
            return f"{name}({part(*inside)}{self._axis(axis, inside)}, keepdims=True)"
        if len(shape) < 3:
            axis, inside = self._widened(shape)
            return f"{name}({part(*inside)}{self._axis(axis, inside)})"
        return None

    def _picked(self, shape, part):
        if len(shape) == 3:
            return None
        indices, inside = [":"] * len(shape), shape
        for _ in range(self._draw.randint(1, 3 - len(shape))):
            axis, inside = self._widened(inside)
            index = self._draw.randint(1, self.lengths[inside[axis]])
            self.least[inside[axis]] = max(index, self.least[inside[axis]])
            indices.insert(axis, str(index))
        while indices[-1] == ":" and self._draw.random() < 0.3:
            indices.pop()
        return f"{part(*inside)}[{','.join(indices)}]"

    def _moved(self, shape, part):
        if len(shape) == 2 and shape[0] == shape[1] and self._draw.random() < 0.6:
            return f"diag({part(shape[0])})"
        if len(shape) == 1 and self._draw.random() < 0.8:
            return f"diag({part(*shape, *shape)})"
        return f"{part(*shape[::-1])}.T" if shape else f"trace({part(*self._shape(1) * 2)})"

    def _of_square(self, shape, part):
        if not shape:
            return f"det({part(*self._shape(1) * 2)})"
        if len(shape) == 2 and shape[0] == shape[1] and shape[0] in LETTERS:
            return f"inv({part(*shape)} + diag(3 + {self._name(shape[:1])}))"
        if len(shape) == 1 and shape[0] in LETTERS:
            return f"inv({self._name(shape * 2)} + 3*diag(exp({self._name(shape)}))) @ {part(*shape)}"
        return None

    def _joined(self, shape, part):
        """The joined axis is summed over, since no other array has its length by chance."""
        if len(shape) == 3:
            return None
        axes = self._shape(self._draw.choice([2, 2, 3]))
        joined = f"concat({', '.join(part(*shape, axis) for axis in axes)})"
        return f"{joined} @ {self._name(('+'.join(sorted(axes)),))}"

    def _axis(self, axis, shape):
        return f", axis={self._draw.choice([axis, axis - len(shape)])}"

    def _widened(self, shape):
        axis = self._draw.randint(0, len(shape))
        return axis, (*shape[:axis], *self._shape(1), *shape[axis:])


class _AsPython(ast.NodeTransformer):
    def visit_Subscript(self, node):
        self.generic_visit(node)
        for index in getattr(node.slice, "elts", [node.slice]):
            if isinstance(index, ast.Constant):
                index.value -= 1
        return node

    def visit_Attribute(self, node):
        return ast.Call(ast.Name("transposed", ast.Load()), [self.visit(node.value)], [])


def _functions(torch):
    def along(function):
        def call(x, axis=None, keepdims=False):
            return function(x, tuple(range(x.dim())) if axis is None else axis, keepdims) if x.dim() else x

        return call

    def extreme(function):
        return lambda *xs: reduce(function, (torch.as_tensor(x, dtype=torch.float64) for x in xs))

    same = ("exp", "log", "sqrt", "sin", "cos", "abs", "tanh", "sigmoid", "outer", "diag", "trace", "pi")
    functional = ("relu", "leaky_relu", "softplus", "silu", "gelu")
    return {
        **{name: getattr(torch, name) for name in same},
        **{name: getattr(torch.nn.functional, name) for name in functional},
        **{name: along(getattr(torch, name)) for name in ("sum", "mean", "logsumexp")},
        "ln": torch.log,
        "max": extreme(lambda a, b: a.where(a >= b, b)),  # A tie goes to the first; torch.maximum splits it.
        "min": extreme(lambda a, b: a.where(a <= b, b)),
        "dot": torch.matmul,
        "inv": torch.linalg.inv,
        "det": torch.linalg.det,
        "norm": torch.linalg.vector_norm,
        "softmax": lambda x, axis=-1: x.softmax(axis),
        "concat": lambda *xs: torch.cat(xs, -1),
        "transposed": lambda x: x.permute(tuple(range(x.dim()))[::-1]),
    }


def by_pytorch(formulas, variables):
    """Each variable and formula by name, and the last formula's gradient by each, as NumPy arrays."""
    torch = need_module("torch")
    values = {k: torch.tensor(v, dtype=torch.float64, requires_grad=True) for k, v in variables.items()}
    for name, text in formulas.items():
        tree = ast.fix_missing_locations(_AsPython().visit(ast.parse(text.replace("^", "**"), mode="eval")))
        values[name] = eval(compile(tree, name, "eval"), _functions(torch), values).clone()
    found = torch.autograd.grad(values[name], list(values.values()), materialize_grads=True)
    gradients = {name: gradient.numpy() for name, gradient in zip(values, found, strict=True)}
    return {name: value.detach().numpy() for name, value in values.items()}, gradients
