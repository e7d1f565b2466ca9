"""Random graphs over arrays match PyTorch: entry by entry, through the derived formulas, and as code."""

import re

import pytest
from array_graphs import Graph, by_pytorch
from pocket import check_page
from support import handbook_of, need_module, page_of

from derive.config.formulas import ON_ARRAYS
from derive.equations.expansion import entries_of
from derive.formats import numpy, torch
from derive.values.arrays import ArrayValues

SEEDS = range(32)


def assert_close(found, expected, name):
    np = need_module("numpy")
    found = np.array([float(entry) for entry in np.ravel(found)])
    np.testing.assert_allclose(found, np.ravel(expected), rtol=1e-7, atol=1e-9, err_msg=name)


def script_of(writer, config):
    script = {}
    ((_, text),) = writer.export(handbook_of(config), "net", ["en"])
    exec(text, script)
    return script


def check_entries_and_formulas(graph):
    handbook = handbook_of(graph.config)
    values, gradients = by_pytorch(graph.formulas, graph.config["variables"])
    network, numbers, arrays = (
        handbook.derivation.network,
        handbook.derivation.values,
        handbook.working.arrays,
    )
    evaluate = ArrayValues(numbers, network.samples[0]).of
    for array in (array for array in network.arrays if array.name in values):
        name, entries = array.name, entries_of(array)
        assert array.shape == values[name].shape
        assert_close([numbers[entry] for entry in entries], values[name], name)
        if array != arrays.objective:
            assert_close([numbers[network.gradient(entry)] for entry in entries], gradients[name], name)
            shorter = filter(None, [arrays.short_forms.of(array), arrays.short_forms.in_one_piece(array)])
            # det(A) A⁻ᵀ has no value at a singular matrix, and the page leaves it out.
            for form in () if array in arrays.undefined else (arrays.gradients[array], *shorter):
                assert form.formula.shape == array.shape
                assert_close(evaluate(form.formula), gradients[name], name)


def check_code(graph, config):
    script_of(torch, config)
    derived = script_of(numpy, config)["gradients"]
    for seed, lengths in enumerate([graph.lengths, *map(graph.other_lengths, range(3))]):
        variables = graph.numbers(lengths, seed)
        values, gradients = by_pytorch(graph.formulas, variables)
        objective, found = derived(**variables)
        assert_close(objective, values["f"], "f")
        assert list(found) == graph.train
        for name, gradient in found.items():
            assert need_module("numpy").shape(gradient) == values[name].shape, (name, lengths)
            assert_close(gradient, gradients[name], f"{name} at {lengths}")


@pytest.mark.parametrize("seed", SEEDS)
def test_the_entries_the_formulas_and_the_code_match_pytorch(seed):
    graph = Graph(seed)
    check_entries_and_formulas(graph)
    check_code(graph, graph.config)


@pytest.mark.parametrize("seed", SEEDS[:6])
def test_a_derivation_in_symbols_holds_at_any_sizes(seed):
    graph = Graph(seed)
    check_code(graph, graph.in_symbols)
    assert page_of(graph.in_symbols)


@pytest.mark.parametrize("seed", SEEDS[:6])
def test_the_page_survives_a_calculator(seed):
    assert check_page(page_of(Graph(seed).config))


@pytest.mark.parametrize(
    ("variables", "formula"),
    [
        ({"A": [[0.1], [0.7]], "x": [0.729, 0.2]}, "dot(x, logsumexp(A, axis=1))"),  # exact only by entries
        ({"x": [1, 2], "y": [3, 5]}, "det(outer(x, y))^2 + det(outer(x, y))"),  # singular
    ],
)
def test_a_gradient_whose_formula_is_less_exact_than_its_entries(variables, formula):
    config = {"variables": variables, "formulas": {"f": formula}}
    assert check_page(page_of(config))
    _, found = script_of(numpy, config)["gradients"](**variables)
    assert_close(found["x"], by_pytorch(config["formulas"], variables)[1]["x"], "x")


@pytest.mark.parametrize(
    "formulas",
    [
        {"h": "max(c, A)", "f": "sum(h * x)"},  # each argument has its own slope, in its own shape
        {"f": "sum(C * c) + logsumexp(c)"},  # nothing to add up
        {"f": "sum(concat(A, logsumexp(D, axis=0))^2)"},  # a part with no matrix form
    ],
)
def test_a_page_is_built_for_formulas_that_random_graphs_once_broke(formulas):
    fixed = {"D": [[[1, 2], [3, 1]], [[0, 1], [2, 2]]], "C": [[[2]]]}
    variables = fixed | {"c": 0.3, "A": [[0.1, 0.7], [0.5, -0.2]], "x": [1, 2]}
    assert check_page(page_of({"variables": variables, "formulas": formulas, "train": ["A", "x"]}))


def test_a_pick_does_not_make_a_matrix_in_symbols_too_large_to_invert():
    assert page_of({"shapes": {"x": ["p"], "y": ["n"], "A": ["m", "m"]}, "formulas": {"f": "x[3] * det(A)"}})


def test_a_length_of_1_may_grow_unless_it_is_broadcast():
    formulas = {"f": "sum((A / sum(exp(A), axis=1, keepdims=True) + b)^2 * c)"}
    config = {"variables": {"A": [[1], [2]], "b": [[3], [4]], "c": [[0.5]]}, "formulas": formulas}
    derived = script_of(numpy, config)["gradients"]
    wider = {"A": [[1, 2, 0], [2, 1, 1]], "b": [[3, 1, 2], [4, 0, 1]], "c": [[0.5, 1, 2]]}
    assert_close(derived(**wider)[1]["A"], by_pytorch(formulas, wider)[1]["A"], "A")
    with pytest.raises(AssertionError, match=r"\(2, 3\) is not \(1 n\)"):
        derived(**wider | {"c": wider["b"]})


def test_the_sample_has_every_operation_on_arrays_and_every_rank():
    graphs = list(map(Graph, SEEDS))
    text = " ".join(formula for graph in graphs for formula in graph.formulas.values())
    assert set(ON_ARRAYS) <= set(re.findall(r"(\w+)\(", text))
    assert all(sign in text for sign in ("@", ".T", ":", "axis=", "keepdims"))
    assert {len(shape) for graph in graphs for shape in graph.shapes.values()} == {0, 1, 2, 3}
