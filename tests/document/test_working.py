import re

import networks
import pytest
import sympy
from pocket import calculate, check_page, rounds_to
from support import EXAMPLES, WITH_NUMBERS, floats_of, handbook_of, json_of, page_of, text_of

from derive.equations.activations import ELEMENTWISE
from derive.equations.form import slot
from derive.equations.functions import NamedFunction
from derive.values.arrays import ArrayDerivation, ArrayValues

RANDOM = [*map(networks.plain, range(15)), *(networks.styled(networks.mixed(n), n) for n in range(60))]
RANDOM += [networks.styled(config, n) for n, config in enumerate(networks.beyond_dense(25))]
HALF = {"input": [[1], [1], [1]], "target": [0, 0, 1], "lr": 0.0015, "layers": [{"weights": 0}]}
GELU = {
    "input": -0.5,
    "target": 0,
    "layers": [{"weights": 1, "activation": "0.5*z*(1 + tanh(sqrt(2/pi)*(z + 0.044715*z^3)))"}],
}
FLAT = {"input": 40, "target": 0, "layers": [{"weights": 1, "activation": "sigmoid"}]}


@pytest.mark.parametrize(
    "source", [*WITH_NUMBERS, HALF, FLAT, GELU, *RANDOM], ids=lambda s: s if s in EXAMPLES else ""
)
def test_every_line_survives_a_calculator(source):
    assert check_page(page_of(source)) > 3
    assert check_page(page_of(source, language="zh")) > 3
    for line in json_of(source)["lines"]:
        assert all(rounds_to(calculate(stage), line["shown"]) for stage in line["work"]), line


@pytest.mark.parametrize(("true", "false"), [("0.1605", "0.161"), ("≈\xa0−0.059", "=\xa0−0.059")])
def test_the_calculator_notices_a_bad_line(true, false):
    with pytest.raises(AssertionError):
        check_page(page_of("reference").replace(true, false))


def test_every_reference_line_with_arithmetic_is_typed_in():
    assert check_page(page_of("reference")) > 140


def test_a_half_from_a_recurring_decimal_shows_the_fraction():
    line = next(line for line in json_of(HALF)["lines"] if line["id"] == "W1[1,1]@1")
    assert (line["work"], line["shown"]) == (["0 - 0.0015*(-1/3)"], "0.001")


def spelt_out(expr):
    while expr.has(NamedFunction):
        expr = expr.replace(lambda e: isinstance(e, NamedFunction), lambda e: e.formula(*e.args))
    return expr.doit()


@pytest.mark.parametrize("name", ELEMENTWISE)
def test_a_textbook_slope_equals_sympys(name):
    form = ELEMENTWISE[name]
    local, picks = form.local(0)
    function = spelt_out(form.expr)
    printed = spelt_out(local.expr).xreplace({slot(i): (slot(0), function)[p] for i, p in enumerate(picks)})
    assert sympy.simplify(printed - function.diff(slot(0))) == 0


def expanded(derivation, variable, stop):
    """A variable's expression, written out down to the variables in `stop`."""
    if variable in stop or variable not in derivation.equations:
        return sympy.Symbol(variable.id, real=True)
    _, form, operands, *_ = derivation.equations[variable]
    inner = {slot(i): expanded(derivation, operand, stop) for i, operand in enumerate(operands)}
    return spelt_out(form.expr).xreplace(inner)


BCE = {"input": 1, "target": [1, 0], "loss": "bce", "layers": [{"units": 2, "activation": "sigmoid"}]}


@pytest.mark.parametrize("source", ["softmax", BCE])
def test_the_long_way_and_the_shortcut_equal_sympys(source):
    derivation = handbook_of(source).derivation
    sample = derivation.network.samples[0]
    sums = sample.layers[-1].sums
    first, *others = (expanded(derivation, y, ()) for y in sample.targets)
    one_hot = {first: 1 - sum(others)} if source == "softmax" else {}
    for z in sums:
        direct = expanded(derivation, sample.loss, sums).diff(expanded(derivation, z, sums))
        for printed in (sample.gradient(z), sample.shortcut(z)):
            assert sympy.simplify((expanded(derivation, printed, sums) - direct).subs(one_hot)) == 0


LAYERED = [
    *map(networks.mixed, range(40)),
    *map(networks.sequential, range(40)),
    *map(networks.own_formulas, range(8)),
]


@pytest.mark.parametrize("source", [*EXAMPLES, *LAYERED])
def test_each_gradient_in_matrix_form_equals_the_scalar_pass(source):
    derivation = handbook_of(source).derivation
    sample, proved = derivation.network.samples[0], set()
    values = ArrayValues(derivation.unrounded, sample)
    for gradient in ArrayDerivation(derivation).gradients.values():
        for variable, found in zip(values.variables(gradient.name), values.of(gradient.formula), strict=True):
            if variable:
                assert float(found) == pytest.approx(
                    float(derivation.unrounded[variable]), rel=1e-12, abs=1e-30
                )
                proved.add(variable)
    assert proved >= set(map(sample.gradient, derivation.network.parameters))


@pytest.mark.parametrize(
    ("notation", "symbol"),
    [
        ("nielsen", "∂C∂w122"),
        ("ng", "∂J∂W12[1]"),
        ("d2l", "∂J∂o"),
        ("{index_base: 0}", "∂L∂W01(1)"),
        ("{symbols: {W: theta, L: E}}", "∂E∂θ12(1)"),
    ],
)
def test_notation_changes_symbols_and_no_value(notation, symbol):
    text = text_of("reference", f"notation={notation}")
    assert symbol in text or symbol.replace("122", "212") in text
    assert floats_of("reference", f"notation={notation}") == floats_of("reference")


@pytest.mark.parametrize(
    ("source", "there"),
    [
        (["{variables: {eta: 1, v: 2}, formulas: {f: eta*v}, optimizer: momentum}"], "v+ = v - κ ξ+"),
        (["circuit", "optimizer=rmsprop"], "The mean square κ keeps"),
        (["transformer", "optimizer=adam"], "where κ is the mean square of what is left and ξ ="),
        (["adam", "notation={symbols: {y: t}}"], "where κ counts the updates"),
    ],
)
def test_a_letter_that_is_taken_gives_way(source, there):
    assert there in text_of(*source)


def test_a_state_is_worked_before_the_next_time_step_uses_it():
    printed = list(handbook_of("rnn-bptt").printed)
    assert printed.index("h1[1,2]@1") < printed.index("z1[2,1]@1")


def test_a_long_sequence_is_listed_whole_and_one_weight_of_each_matrix_is_worked():
    source = {
        "input": [[t / 8] for t in range(10)],
        "target": [1, 0],
        "layers": [{"type": "rnn", "units": 2}],
    }
    assert sum(bool(re.match(r"dL/d[WUb]", name)) for name in handbook_of(source).printed) == 3
    assert "Only the first" not in text_of(source | {"input": [[0.5, 1]] * 20})


def test_the_way_back_follows_a_window_that_is_not_off():
    source = [
        "conv",
        "input=[[3, 0, 0, 0, 0], [0, 0, 0, 0, 0], [0, 0, 0, 0, 0], [0, 0, 0, 0, 3], [0, 0, 0, 0, 0]]",
    ]
    assert "dL/dz1[1,1]" in handbook_of(*source).printed


def test_channels_keep_their_brackets():
    layers = [{"type": "conv", "weights": [[[[1]], [[2]]]]}]
    source = {"input": [[[1, 2], [3, 4]]] * 2, "target": [1, 0, 0, 0], "layers": layers}
    assert "input [[[1, 2], [3, 4]], ...]" in text_of(source)


def test_words_and_roots_of_fractions_are_kept_apart():
    source = "{variables: {mass: 2, speed: 3}, formulas: {f: mass*speed*sqrt(1/mass)}}"
    assert "f = mass ⋅ speed ⋅ √(1mass)" in text_of(source)
    assert check_page(page_of(source)) > 3


WIDE = {"input": [1, 2, 3, 4], "target": [1, 0, 0], "layers": [{"units": n} for n in (8, 8, 3)]}


def test_a_larger_network_works_a_few_units_and_says_so():
    def worked(*settings):
        return sum(bool(re.match(r"dL/d[Wb]", line["id"])) for line in json_of(WIDE, *settings)["lines"])

    assert (worked(), worked("detail=full")) == (19, 139)
    assert "too large to work line by line" in text_of(WIDE)
    assert "too large to work line by line" not in text_of(WIDE, "detail=full")


def test_an_inexact_value_with_no_more_digits_shows_none():
    handbook = handbook_of("attention")
    assert handbook.working.line(handbook.derivation.find("attention1[1,1]")).aside == ()


def test_a_stage_that_only_repeats_the_result_is_left_out():
    config = {"variables": {"x": 0.5}, "formulas": {"u": "2*x", "f": "-u"}}
    assert "f = -u = -1.000" in text_of(config)
    assert "= -1.000 = -1.000" not in text_of(config)
