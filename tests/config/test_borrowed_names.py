"""A name from PyTorch or Keras means what it means there, or is refused. So is a loss that can't teach."""

import json
import re

import pytest
from support import config_of, floats_of, need_module, refusal_of, run

from derive.config import load_variant
from derive.refusal import Refusal


def network(loss, outputs=3, activation="sigmoid", **keys):
    weights = [[0.5, -0.2], [0.3, 0.8], [-0.4, 0.1]][:outputs]
    config = {"input": [[1, 0.5], [-1, 2]], "target": [[1, 0, 0][:outputs], [0, 0, 1][:outputs]]}
    return config | {"loss": loss, "layers": [{"weights": weights, "activation": activation}], **keys}


def by_name(name, config):
    torch = need_module("torch")
    x, y, weights = (
        torch.tensor(numbers, dtype=torch.float64)
        for numbers in (config["input"], config["target"], config["layers"][0]["weights"])
    )
    return getattr(torch.nn, name)(reduction=config.get("reduction", "mean"))(
        (x @ weights.T).sigmoid(), y
    ).item()


@pytest.mark.parametrize("reduction", ["mean", "sum"])
@pytest.mark.parametrize("outputs", [1, 3])
@pytest.mark.parametrize("name", ["MSELoss", "L1Loss", "BCELoss"])
def test_a_loss_of_pytorchs_has_its_value_or_the_refusal_offers_one_that_does(name, outputs, reduction):
    config = network(name, outputs, reduction=reduction)
    if (name, outputs, reduction) == ("BCELoss", 3, "mean"):
        config["loss"] = re.search(r"for the mean, `loss: (.*)`", refusal_of(config))[1]
    assert floats_of(config)["L"] == pytest.approx(by_name(name, config))


def test_our_own_names_keep_their_meaning():
    assert [config_of(network(name, reduction="sum")).loss for name in ("mse", "mae")] == ["mse", "mae"]
    assert config_of(network("mse", reduction="sum"), "loss=mse_loss").loss == "squared"


def layered(sample, **layer):
    return {"input": sample, "loss": "output", "layers": [layer]}


SEQUENCE = {"input": [[[1, 2], [3, 4]]], "target": [[[1, 0], [0, 1]]], "loss": "categorical_crossentropy"}


@pytest.mark.parametrize(
    ("config", "words"),
    [
        (network("CrossEntropyLoss", activation="softmax"), "takes raw scores"),
        (network("CrossEntropyLoss", activation="identity"), "takes raw scores"),
        (network("binary_crossentropy", reduction="sum"), "mean over the 3 outputs"),
        (SEQUENCE | {"layers": [{"units": 2, "activation": "softmax"}]}, "mean over the output's 2 rows"),
        (layered([1, 2], kernel=[[1, 2], [3, 4]]), "[in][out]"),
        (layered([[1], [2]], type="rnn", Kernel=1, recurrent=1), "[in][out]"),
        (layered([[[1]]], type="conv", kernel=[[[[1]]]]), "[h][w][in][out]"),
        (layered([1, 2], type="LayerNormalization", bias=0), "adds 0.001"),
        (network("cross_entropy", 1), "`loss: bce`"),
        (network("categorical_crossentropy"), "`loss: bce`"),
    ],
)
def test_another_meaning_is_refused_with_the_difference(config, words):
    refusal = refusal_of(config)
    assert words in refusal
    assert len(refusal.splitlines()) == 1


@pytest.mark.parametrize(
    "config",
    [
        layered([[1, 2]], type="conv", kernel=[[1, 2]]),
        layered([1, 2], type="LayerNormalization", epsilon=0.001, bias=0),
        network("categorical_crossentropy", activation="softmax"),
        network("binary_crossentropy", 1),
    ],
)
def test_the_same_meaning_is_taken(config):
    assert "L" in floats_of(config)


def test_a_variant_that_was_handed_out_is_still_marked(tmp_path):
    record = {"format": 1, "variants": 1, "seed": 0, "asked": ["L"], "language": ["en"]}
    variant = {"input": 1, "target": 1, "loss": "cross_entropy"}
    variant["layers"] = [{"weights": 0, "activation": "sigmoid"}]
    (tmp_path / "exercise.json").write_text(json.dumps(record))
    (tmp_path / "variant-01.yaml").write_text(json.dumps(variant))
    (tmp_path / "class.csv").write_text("student,variant,L\nAda,1,0.693\n")
    assert load_variant(tmp_path / "variant-01.yaml").loss == "cross_entropy"
    marked = run(tmp_path, "mark", ".", "class.csv", "--out", "marks")
    assert marked.returncode == 0, marked.stderr


@pytest.mark.parametrize(
    "setting",
    [
        "optimizer=AdamW",
        "batch_size=2",
        "layers.1.type=embedding",
        "layers.1.heads=2",
        "loss=hinge",
        "layers.1.activation=elu",
    ],
)
def test_what_is_not_offered_is_said_to_be_so_and_never_taken_for_a_misspelling(setting):
    with pytest.raises(Refusal, match="not something that this version offers") as refusal:
        config_of("reference", setting)
    assert "Did you mean" not in str(refusal.value)
