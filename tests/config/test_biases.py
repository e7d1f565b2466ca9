"""A lone bias, shared or not, and a recurrent layer's second bias."""

from dataclasses import replace
from fractions import Fraction

import pytest
from oracle import by_pytorch
from support import config_of, floats_of, handbook_of, refusal_of, text_of

from derive.config.write import config_text
from derive.homework.variants import VariantMaker, model_of
from derive.live.panel import Panel

HALF = Fraction(1, 2)


def wide(**keys):
    return {"input": [1, 2], "target": [1, 0], "layers": [{"weights": [[1, 2], [3, 4]], **keys}]}


def rnn(**keys):
    layer = {"type": "rnn", "weights": [[0.5], [-0.3]], "recurrent": [[0.2, 0.4], [-0.6, 0.3]]}
    layer |= {"recurrent_bias": [0.3, -0.2], **keys}
    return {"input": [[0.8], [-0.4]], "target": [0.5, -0.5], "layers": [layer]}


@pytest.mark.parametrize(
    ("keys", "settings", "bias"),
    [
        ({"bias": 0}, [], (0, 0)),
        ({"bias": 0.5}, [], (HALF,)),
        ({"bias": 0, "shared_bias": True}, [], (0,)),
        ({"bias": 0.5, "shared_bias": False}, [], (HALF, HALF)),
        ({"bias": 0.5}, ["b1[1]=0"], (0,)),
        ({"bias": 0.5}, ["layers.1.bias=0"], (0,)),
        ({"bias": 0}, ["b1[1]=0.5"], (HALF, 0)),
        ({"bias": 0}, ["layers.1.b=0.5"], (HALF, HALF)),
        ({"bias": 0}, ["layers.1.bias=0.5", "layers.1.shared_bias=true"], (HALF,)),
        ({"bias": 0.5, "shared_bias": True}, ["layers.1.bias=[1, 2]"], (1, 2)),
        ({"bias": 0.5, "shared_bias": True}, ["layers.1.bias=none"], ()),
        ({}, ["layers.1.bias=0"], (0, 0)),
    ],
)
def test_the_file_settles_whether_a_bias_is_shared(keys, settings, bias):
    config = config_of(wide(**keys), *settings)
    assert config.layers[0].bias == bias
    assert config.layers[0].shared_bias == (len(bias) == 1) == ("shared_bias: true" in config_text(config))
    assert config_of(config_text(config)) == config


def test_each_zero_has_its_own_gradient():
    values = floats_of(wide(bias=0))
    assert (values["dL/db1[1]"], values["dL/db1[2]"]) == (4, 11)
    assert floats_of(wide(bias=0, shared_bias=True))["dL/db1[1]"] == 15


@pytest.mark.parametrize(
    ("sample", "layer"),
    [
        ([1, 2, 4], {"type": "layernorm"}),
        ([[[1, 2]]], {"type": "conv", "weights": [[[[1]]], [[[2]]], [[[3]]]]}),
        ([[1], [2]], {"type": "rnn", "units": 3}),
    ],
)
def test_zero_is_for_each_unit_of_every_kind(sample, layer):
    config = config_of({"input": sample, "loss": "output", "layers": [layer | {"bias": 0}]})
    assert config.layers[0].bias == (0, 0, 0)


@pytest.mark.parametrize(
    ("config", "words"),
    [
        (wide(bias=[1, 2], shared_bias=True), "needs a lone number"),
        (wide(shared_bias=True), "needs a lone number"),
        (wide(recurrent_bias=[1, 2]), "belongs to rnn"),
        (rnn(recurrent_bias=0.5), "has 2 units, but its 'recurrent_bias' has 1"),
        (rnn(recurrent_bias=[1, 2, 3]), "has 2 units, but its 'recurrent_bias' has 3"),
    ],
)
def test_biases_that_do_not_fit_are_refused(config, words):
    assert words in refusal_of(config)


@pytest.mark.parametrize(
    "config",
    [
        rnn(),
        rnn(bias=0.1) | {"steps": 3},
        rnn(bias=[0.1, 0.2], train_bias=False) | {"l2": 0.1},
        rnn(bias=[0.1, 0.2]) | {"l2": 0.1, "l2_bias": False},
    ],
)
def test_a_recurrent_bias_trains_as_in_pytorch(config):
    found, expected = floats_of(config), by_pytorch(config)
    assert "bh1[2]" in expected
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_a_recurrent_bias_is_explained_and_counted():
    config = rnn(bias=[0.1, 0.2])
    assert "The recurrent bias bh(1) is added at every step" in text_of(config)
    assert "6 weights and 4 biases" in text_of(config)
    assert "循环偏置" in text_of(config, language="zh")


def test_a_recurrent_bias_can_be_edited_and_is_varied():
    assert config_of(rnn(), "bh1[2]=0.5").layers[0].recurrent_bias[1] == HALF
    assert "bh1[2]" in {variable.id for variable in Panel(handbook_of(rnn()).derivation.network).shown}
    model = model_of(replace(config_of(rnn()), lr=HALF))
    maker = VariantMaker(model, [model.network.objective], 0)
    assert len({config_of(maker.draw(index).text).layers[0].recurrent_bias for index in range(3)}) > 1
