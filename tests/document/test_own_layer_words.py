"""A layer of formulas may have neither weights nor sums, and the book does not say that it has."""

import re

import pytest
from support import page_of, text_of

GATED = {
    "input": [1, 0.5],
    "target": [1, 0],
    "layers": [
        {
            "type": "formulas",
            "parameters": {"g": [0.5, -2]},
            "formulas": {"r": "sqrt(mean(x^2))", "out": "g * sigmoid(x) / r"},
            "activation": "relu",
        }
    ],
}


@pytest.mark.parametrize(
    ("language", "words"), [("en", r"weight|(?:\d|[Tt]he|Every) sums? (?!over)"), ("zh", "权重|加权和")]
)
def test_nothing_is_called_a_weight_or_a_sum(language, words):
    # The concepts say why networks in general have activations, and rightly speak of sums there.
    text = text_of(
        GATED, "chapters=[network, forward, backward, summary, update, verification]", language=language
    )
    assert not re.findall(f".{{0,30}}(?:{words}).{{0,30}}", text)


def test_brackets_are_as_tall_as_the_matrices_inside():
    assert 'class="tall round3"' in page_of("word2vec")
