"""The schema takes every spelling that the reader takes."""

import json

import jsonschema
import pytest
import yaml
from support import config_of

from derive.commands.init import schema_text
from derive.config.fields import Choice
from derive.config.keys import CONFIG, LAYER, NOTATION, OPTIMIZER
from derive.refusal import Refusal

VALIDATOR = jsonschema.Draft7Validator(json.loads(schema_text()))


def config(top="", layer=""):
    return f"input: [1, 2]\ntarget: 1\n{top}\nlayers:\n- weights: [1, 2]\n  {layer}\n"


def spellings(word):
    wide = "".join(chr(ord(c) + 0xFEE0) if c.isascii() and c.isalnum() else c for c in word)
    return {
        word,
        word.upper(),
        word.title(),
        wide,
        *(word.replace("_", mark) for mark in ("", "-", " ", "__")),
    }


TOP = [
    *("LR: 0.5", "Learning Rate: 1/3", "lr: ５ｅ−１", "lr: 1⁄3", "lr: '0.5 '", "steps: '3'", "steps: 1e2"),
    *("language: zh,en", "Lang: ZH, English", "chapters: loss , update", "language: [中文, en-GB]"),
    *("l2_bias: 0", "l2_bias: 'No'", "l2-bias: on", "title: true", "title: 2024", "author:"),
    *("optimiser: {Type: Adam, Epsilon: 1e-3}", "Notation: {Symbols: {w: theta}}", "notes: {Loss: no}"),
]
IN_LAYER = [
    "bias: None",
    "Bias: NULL",
    "b: ~",
    "bias: 'no'",
    "activation: null",
    "ACT: Leaky ReLU",
    "skip: None",
]
WHOLE = ["X: 1\nY: 1\nLAYERS: [{W: −1}]", "Variables: {on: 1}\nFormulas: {L: on}\nTrain: on"]


@pytest.mark.parametrize("text", [*map(config, TOP), *(config(layer=line) for line in IN_LAYER), *WHOLE])
def test_what_the_reader_takes_is_valid(text):
    config_of(text)
    VALIDATOR.validate(json.loads(json.dumps(yaml.safe_load(text))))


@pytest.mark.parametrize("section", [CONFIG, LAYER, OPTIMIZER, NOTATION], ids=lambda section: section.noun)
def test_every_key_and_choice_in_every_spelling(section):
    patterns = {"patternProperties": dict.fromkeys(_mapping(section)["patternProperties"], True)}
    keys = jsonschema.Draft7Validator(patterns | {"additionalProperties": False})
    for name, key in section.keys.items():
        for spelt in (spelt for word in (name, *key.synonyms) for spelt in spellings(word)):
            assert section.name_of(spelt) == name
            keys.validate({spelt: 1})
        if isinstance(key.value, Choice):
            values = jsonschema.Draft7Validator(key.value.schema())
            for spelt in (spelt for word in key.value.words for spelt in spellings(word)):
                values.validate(yaml.safe_load(spelt))


def _mapping(section):
    return section.schema()["anyOf"][1] if section.brief else section.schema()


@pytest.mark.parametrize(
    "text",
    [
        *map(
            config, ["LRR: 1", "LR: fast", "LR: -1", "language: zh,fr", "l2_bias: 2", "optimizer: {eps: 1}"]
        ),
        config(layer="Bias: nothing"),
        "input: 1\ntarget: 1",
    ],
)
def test_what_the_reader_refuses_is_marked(text):
    with pytest.raises(Refusal):
        config_of(text)
    assert not VALIDATOR.is_valid(yaml.safe_load(text))
