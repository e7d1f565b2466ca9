"""Layers on the rows of a sequence: dense, recurrent, attention and normalisation. A vector is one row."""

from functools import cache
from itertools import product

from sympy import Add, Integer, Mul, Pow, Rational, sqrt

from derive.equations.activations import activate
from derive.equations.equation import Sheet
from derive.equations.form import DIFFERENCE, Form, total
from derive.equations.layers.layer import Layer, write_sum
from derive.equations.losses import reduction_form
from derive.equations.variable import Variable, Vector, rows, tensor

_NORMAL = Form.written(3, lambda centred, variance, eps: centred / sqrt(variance + eps))


def dense(sheet: Sheet, layer: Layer) -> None:
    for sums, inputs in zip(rows(layer.sums), rows(layer.inputs), strict=True):
        for unit, z in enumerate(sums):
            write_sum(sheet, z, layer.weights[unit], inputs, layer.bias_of(unit))


def rnn(sheet: Sheet, layer: Layer) -> None:
    """The first state is 0, so the first step has no recurrent products. It still has both biases."""
    recurrent = rows(layer.parameters["U"])
    state: Vector = ()
    for sums, inputs, new in zip(rows(layer.sums), rows(layer.inputs), rows(layer.activations), strict=True):
        for unit, z in enumerate(sums):
            weights = layer.weights[unit] + recurrent[unit][: len(state)]
            biases = layer.bias_of(unit) + layer.recurrent_bias[unit : unit + 1]
            write_sum(sheet, z, weights, inputs + state, biases)
        if sums != new:
            activate(sheet, layer.spec.activation, sums, new)
        state = new


def attention(sheet: Sheet, layer: Layer) -> None:
    """A masked score is never computed, and so takes no part in its row's softmax."""
    spec, tokens, sample = layer.spec, rows(layer.inputs), layer.inputs[0].sample
    for role, weights in (("query", "Wq"), ("key", "Wk"), ("value", "Wv")):
        units = rows(layer.parameters[weights])
        entries = layer.stage(role, tensor(role, (len(tokens), len(units)), sample=sample))
        for entry, (token, unit) in zip(entries, product(tokens, units), strict=True):
            write_sum(sheet, entry, unit, token)
    queries, keys, values = map(rows, layer.inner.values())
    scale = Rational(spec.scale) if spec.scale else 1 / sqrt(Integer(len(spec.key)))
    factor = sheet.write(Variable("scale", layer.number, sample=sample), Form(scale, 0))
    pairs = tensor("score", (len(tokens), len(tokens)), sample=sample)
    scores = layer.stage("score", tuple(s for s in pairs if not spec.causal or s.indices[1] <= s.indices[0]))
    for score in scores:
        query, key = queries[score.indices[0] - 1], keys[score.indices[1] - 1]
        sheet.write(score, _scaled_dot(len(key)), factor, *query, *key)
    activate(sheet, "softmax", scores, layer.stage("attention", scores))
    for sums, shares in zip(rows(layer.sums), rows(layer.inner["attention"]), strict=True):
        for z, column in zip(sums, zip(*values, strict=True), strict=True):
            write_sum(sheet, z, shares, column[: len(shares)])


@cache
def _scaled_dot(size: int) -> Form:
    return Form.written(2 * size + 1, lambda c, *s: Mul(c, Add(*(s[j] * s[size + j] for j in range(size)))))


def layernorm(sheet: Sheet, layer: Layer) -> None:
    inputs = rows(layer.inputs)
    width, each_row = len(inputs[0]), tuple(row[0]._replace(indices=row[0].indices[:-1]) for row in inputs)
    eps = Variable("epsilon", layer.number, sample=layer.inputs[0].sample)
    sheet.write(eps, Form(Rational(layer.spec.eps), 0))
    means, centred = layer.stage("mean", each_row), rows(layer.stage("centred", layer.inputs))
    variances = layer.stage("variance", each_row)
    normal = rows(layer.stage("normal", layer.inputs) if layer.parameters else layer.sums)
    for t, row in enumerate(inputs):
        sheet.write(means[t], reduction_form("mean", width), *row)
        for difference, entry in zip(centred[t], row, strict=True):
            sheet.write(difference, DIFFERENCE, entry, means[t])
        sheet.write(variances[t], _mean_square(width), *centred[t])
        for result, difference in zip(normal[t], centred[t], strict=True):
            sheet.write(result, _NORMAL, difference, variances[t], eps)
    for z, entry in zip(layer.sums, layer.inner.get("normal", ()), strict=False):
        unit = z.indices[-1] - 1
        if layer.weights:
            write_sum(sheet, z, (layer.weights[0][unit],), (entry,), layer.bias_of(unit))
        else:
            sheet.write(z, total(2), entry, *layer.bias_of(unit))


@cache
def _mean_square(size: int) -> Form:
    return Form.written(size, lambda *s: Mul(Rational(1, size), Add(*(Pow(d, 2) for d in s))))
