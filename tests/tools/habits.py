"""A student with one bad habit, who works any of the examples. It shares no code with the engine."""

import math
from itertools import product

# Each habit, with the name that the marker should give it.
BAD_HABITS = {
    "one place fewer": "few_places",
    "half dropped": "factor",
    "gradient transposed": "transposed_gradient",
    "weights transposed": "transposed_weights",
    "weights transposed forward only": "transposed_weights",
    "z(1 - z)": "slope_from_input",
    "slope at the output": "slope_at_output",
    "no exp": "exp_lost",
    "base 10": "log_base",
    "n - 1": "sample_variance",
    "kernel flipped": "flipped_kernel",
    "every cell": "every_cell",
    "not updated": "not_updated",
}


class Node:
    """A number, with its slope by each number that it was made from."""

    def __init__(self, value, *slopes):
        self.value, self.slopes, self.gradient = float(value), slopes, 0.0

    def __add__(self, other):
        other = node(other)
        return Node(self.value + other.value, (self, 1), (other, 1))

    def __mul__(self, other):
        other = node(other)
        return Node(self.value * other.value, (self, other.value), (other, self.value))

    def __pow__(self, power):
        return Node(self.value**power, (self, power * self.value ** (power - 1)))

    def __sub__(self, other):
        return self + other * -1

    def __rsub__(self, other):
        return self * -1 + other

    def __truediv__(self, other):
        return self * node(other) ** -1

    def __abs__(self):
        return self * math.copysign(1, self.value)

    __radd__, __rmul__ = __add__, __mul__


def node(number):
    return number if isinstance(number, Node) else Node(number)


def backward(loss):
    order = {}

    def visit(one):
        if one not in order:
            for source, _ in one.slopes:
                visit(source)
            order[one] = None

    visit(loss)
    loss.gradient = 1.0
    for one in reversed(order):
        for source, slope in one.slopes:
            source.gradient += one.gradient * slope


def entries(array, place=()):
    if not isinstance(array, list | tuple):
        return {place: array}
    return {p: n for i, part in enumerate(array, 1) for p, n in entries(part, (*place, i)).items()}


def label(name, place):
    return f"{name}[{','.join(map(str, place))}]" if place else name


def rows(cells):
    found = {}
    for place, cell in cells.items():
        found.setdefault(place[:-1], []).append(cell)
    return found


def sigmoid(z):
    return 1 / (1 + math.exp(-z))


CURVES = {"sigmoid": (sigmoid, lambda h: h * (1 - h)), "tanh": (math.tanh, lambda h: 1 - h * h)}


class Pass:
    """One sample, forward to its loss. `weights` replaces the config's, by id."""

    def __init__(self, config, habit, sample, weights):
        self.config, self.habit, self.weights = config, habit, weights
        self.named, self.parameters, self.squares = {}, {}, set()
        self.loss = self._graph() if config.formulas else self._network(sample)

    def _parameter(self, name, number):
        return self.parameters.setdefault(name, Node(self.weights.get(name, number)))

    def _array(self, name, numbers):
        return {place: self._parameter(label(name, place), n) for place, n in entries(numbers or []).items()}

    def _write(self, name, cells):
        cells = {place: cell * 1 for place, cell in cells.items()}
        self.named |= {label(name, place): cell for place, cell in cells.items()}
        return cells

    def _formula(self, text, **names):
        functions = {"log": self._log, "sigmoid": lambda z: self._activate("sigmoid", z)}
        return eval(text.replace("^", "**"), functions | names)

    def _log(self, x):
        return Node(math.log(x.value, 10 if self.habit == "base 10" else math.e), (x, 1 / x.value))

    def _activate(self, name, z):
        if name in CURVES:
            function, slope = CURVES[name]
            h = function(z.value)
            at = {"z(1 - z)": z.value, "slope at the output": function(h)}.get(self.habit, h)
            return Node(h, (z, slope(at)))
        if name in ("relu", "identity"):
            return z * (name == "identity" or z.value > 0)
        h = self._formula(name, z=Node(z.value)).value
        at = Node(h if self.habit == "slope at the output" else z.value)
        backward(self._formula(name, z=at))
        return Node(h, (z, at.gradient))

    def _softmax(self, cells):
        found = {}
        for start, row in rows(cells).items():
            powers = [z.value if self.habit == "no exp" else math.exp(z.value) for z in row]
            shares = [power / sum(powers) for power in powers]
            for i, share in enumerate(shares):
                slopes = [(z, share * ((i == j) - shares[j])) for j, z in enumerate(row)]
                found[*start, i + 1] = Node(share, *slopes)
        return found

    def _product(self, name, numbers, cells):
        matrix, height, width = self._array(name, numbers), len(numbers), len(numbers[0])
        if height == width:
            self.squares.add(name)

        def term(i, j, x):
            if height != width or not str(self.habit).startswith("weights transposed"):
                return matrix[i, j] * x
            if self.habit == "weights transposed":
                return matrix[j, i] * x
            return Node(matrix[j, i].value * x.value, (matrix[i, j], x.value), (x, matrix[i, j].value))

        return {
            (*start, i): sum(term(i, j, x) for j, x in enumerate(row, 1))
            for start, row in rows(cells).items()
            for i in range(1, height + 1)
        }

    def _biased(self, k, layer, cells):
        bias = self._array(f"b{k}", layer.bias)
        return {p: cell + bias.get(p[-1:] if len(bias) > 1 else (1,), 0) for p, cell in cells.items()}

    def dense(self, k, layer, cells):
        return self._biased(k, layer, self._product(f"W{k}", layer.weights, cells))

    def conv(self, k, layer, cells):
        kernel = self._array(f"W{k}", layer.weights)
        weights = list(kernel.values())[:: -1 if self.habit == "kernel flipped" else 1]
        places = [place[-2:] for place in kernel]
        corners = product(*(range(n - m + 1) for n, m in zip(max(cells), places[-1], strict=True)))
        sums = {
            (i + 1, j + 1): sum(w * cells[i + u, j + v] for (u, v), w in zip(places, weights, strict=True))
            for i, j in corners
        }
        return self._biased(k, layer, sums)

    def maxpool(self, k, layer, cells):
        windows = {}
        for place, cell in cells.items():
            windows.setdefault(tuple((i - 1) // layer.size + 1 for i in place), []).append(cell)
        pooled = {}
        for place, window in windows.items():
            winner = max(window, key=lambda cell: cell.value)
            takers = window if self.habit == "every cell" else [winner]
            pooled[place] = Node(winner.value, *((cell, 1) for cell in takers))
        return pooled

    def flatten(self, k, layer, cells):
        return entries(list(cells.values()))

    def rnn(self, k, layer, cells):
        driven, state = self.dense(k, layer, cells), {}
        for (t,), row in rows(driven).items():
            carried = list(self._product(f"U{k}", layer.recurrent, state).values()) or [0] * len(row)
            sums = self._write(f"z{k}", {(t, i + 1): z + carried[i] for i, z in enumerate(row)})
            state = self._write(f"a{k}", {p: self._activate(layer.activation, z) for p, z in sums.items()})
            self.named |= {label(f"h{k}", place): cell for place, cell in state.items()}
        return entries(list(state.values()))

    def attention(self, k, layer, cells):
        queries, keys, values = (
            rows(self._write(f"{role}{k}", self._product(f"W{role[0]}{k}", getattr(layer, role), cells)))
            for role in ("query", "key", "value")
        )
        scores = {
            i + j: sum(map(Node.__mul__, queries[i], keys[j])) / math.sqrt(len(layer.key))
            for i, j in product(queries, keys)
            if j <= i or not layer.causal
        }
        shares = rows(self._write(f"attention{k}", self._softmax(self._write(f"score{k}", scores))))
        return {
            (*start, i + 1): sum(share * values[j,][i] for j, share in enumerate(row, 1))
            for start, row in shares.items()
            for i in range(len(layer.value))
        }

    def layernorm(self, k, layer, cells):
        width = max(cells)[-1]
        means = self._write(f"mean{k}", {start: sum(row) / width for start, row in rows(cells).items()})
        centred = self._write(f"centred{k}", {p: cell - means[p[:-1]] for p, cell in cells.items()})
        count = width - (self.habit == "n - 1")
        variances = {start: sum(cell**2 for cell in row) / count for start, row in rows(centred).items()}
        variances = self._write(f"variance{k}", variances)
        normal = {p: cell * (variances[p[:-1]] + layer.eps) ** -0.5 for p, cell in centred.items()}
        gains = list(self._array(f"W{k}", layer.weights).values())
        scaled = {p: gains[p[-1] - 1] * cell for p, cell in self._write(f"normal{k}", normal).items()}
        return self._biased(k, layer, scaled)

    def _network(self, sample):
        config = self.config
        places = product(*(range(1, size + 1) for size in config.shapes[0]))
        outputs = [dict(zip(places, map(Node, config.input[sample]), strict=True))]
        for k, layer in enumerate(config.layers, 1):
            cells = getattr(self, layer.type)(k, layer, outputs[-1])
            if layer.type != "rnn":
                cells = self._write(f"z{k}", cells)
                if layer.activation == "softmax":
                    cells = self._softmax(cells)
                else:
                    cells = {place: self._activate(layer.activation, z) for place, z in cells.items()}
                cells = self._write(f"a{k}", cells)
            if layer.residual is not None:
                cells = {place: cell + outputs[layer.residual][place] for place, cell in cells.items()}
            outputs.append(self._write(f"h{k}", cells))
        formula = {
            "half_squared": "(yhat - y)^2" + "/2" * (self.habit != "half dropped"),
            "bce": "0 - log(yhat if y else 1 - yhat)",
            "cross_entropy": "0 - y * log(yhat) if y else 0",
        }.get(config.loss, config.loss)
        pairs = zip(outputs[-1].values(), config.target[sample], strict=True)
        return sum(self._formula(formula, yhat=yhat, y=float(y)) for yhat, y in pairs)

    def _graph(self):
        config = self.config
        names = {name: self._parameter(name, number) for name, number in config.variables.items()}
        for name, text in config.formulas.items():
            text = text.replace("^2 / 2", "^2") if self.habit == "half dropped" else text
            names[name] = self.named[name] = self._formula(text, **names)
        return names[name]


def _losses(config, habit, weights):
    passes = [Pass(config, habit, sample, weights) for sample in range(len(config.input) or 1)]
    data = sum(one.loss.value for one in passes) / len(passes)
    penalty = float(config.l2) / 2 * sum(theta.value**2 for theta in passes[0].parameters.values())
    objective = list(config.formulas)[-1] if config.formulas else "L"
    return passes, objective, {"data_loss": data, "penalty": penalty, objective: data + penalty}


def is_taught(config):
    """Whether this student knows all that the config uses."""
    return not config.by_arrays and all(hasattr(Pass, layer.type) for layer in config.layers)


def worked_with(config, habit=None):
    """One step, by id."""
    passes, objective, values = _losses(config, habit, {})
    old = {name: theta.value for name, theta in passes[0].parameters.items()}
    gradients = {name: float(config.l2) * value for name, value in old.items()}
    for number, one in enumerate(passes, 1):
        backward(one.loss)
        top, tail = ("loss", f"#{number}") if config.batch else (objective, "")
        values[f"loss{tail}"] = one.loss.value
        for name, cell in one.named.items():
            values |= {name + tail: cell.value, f"d{top}/d{name}{tail}": cell.gradient}
        for name in old:
            matrix, _, place = name.rstrip("]").partition("[")
            is_turned = habit == "gradient transposed" and matrix in one.squares
            gradient = one.parameters[label(matrix, place.split(",")[::-1]) if is_turned else name].gradient
            values[f"d{top}/d{name}{tail}"] = gradient
            gradients[name] += gradient / len(passes)
    new = {}
    for name, gradient in gradients.items():
        step = gradient / (abs(gradient) + 1e-8) if config.optimizer.name == "adam" else gradient
        new[name] = old[name] - float(config.lr) * step * (habit != "not updated")
        values |= {f"d{objective}/d{name}": gradient, f"{name}@1": new[name]}
    frozen = [f"b{k}[" for k, layer in enumerate(config.layers, 1) if not layer.train_bias]
    frozen += [name for name in config.variables if name not in config.train]
    new = {name: value for name, value in new.items() if not name.startswith(tuple(frozen))}
    return values | {f"{objective}@1": _losses(config, habit, new)[2][objective]}


def with_habit(derivation, asked, habit):
    """The paper, or None where the habit runs into something that can't be worked out."""
    try:
        values = worked_with(derivation.config, habit)
    except (ValueError, ZeroDivisionError):
        return None
    places = derivation.config.decimals - (habit == "one place fewer")
    found = {v: next(values[n.id] for n in derivation.network.names(v) if n.id in values) for v in asked}
    return {v: f"{value:.{places}f}" for v, value in found.items()}
