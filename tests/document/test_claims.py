"""Each remark is read back from the page and checked, over seeded ordinary configs and awkward ones."""

from functools import cache
from random import Random

import networks
import pytest
from claims.reading import CLAIMS, Place, read
from support import text_of
from witness import Witness

HALVES = [
    -1,
    -0.5,
    0,
    0.5,
    0.5,
    1,
    1,
    1.5,
]  # Exact as floats, so PyTorch meets the same kinks.


def classroom(seed):
    """Round numbers, as a lecturer would choose them."""
    draw = Random(seed)

    def row(size):
        return draw.choices(HALVES, k=size)

    width, depth, layers = draw.randint(1, 2), draw.randint(1, 3), []
    for number, units in enumerate([width] * (depth - 1) + [1]):
        layer = {"weights": [row(width) for _ in range(units)], "bias": row(units)}
        layer["activation"] = draw.choice(["relu", "relu", "relu", "identity", "sigmoid", "tanh"])
        layers.append(layer | ({"residual": number} if units == width and draw.random() < 0.4 else {}))
    config = {"input": row(width), "target": row(1), "layers": layers, "l2": draw.choice([0, 0, 0.125])}
    config |= {
        "lr": draw.choice([2**-14, 0.125, 0.5, 2, 32]),
        "loss": draw.choice(["half_squared"] * 3 + ["mae"]),
    }
    return config | ({"rounding": "stepwise", "decimals": 1} if seed % 5 == 4 else {})


def chain(x, y, *weights, activation="identity", **more):
    layers = [{"weights": [[weight]], "activation": activation} for weight in weights]
    return {"input": [x], "target": [y], "layers": layers} | more


def states(recurrent, output, *later):
    layer = {"type": "rnn", "weights": [[0.25]], "recurrent": [[recurrent]], "output": output}
    target = [[2]] * 3 if output == "all" else [2]
    return {"input": [[0.1]] * 3, "target": target, "layers": [layer, *later]}


TWINS = {"weights": [[0.25, 0.25], [0.25, 0.25]], "activation": "relu"}
OFF = {"weights": [[-1]], "activation": "relu"}
SUM = {"weights": [[1, 1]]}
BATCH = {"input": [[1, 0], [0, 2]], "target": [[1], [0]], "layers": [{"weights": [[0.5, 1]]}]}
AWKWARD = [
    chain(200, 1, 0.005, 0.05, 0.5),  # The input is large, and δ shrinks.
    chain(0.001, 1, 0.25, 4, 16),
    chain(1, 1, 0.8, 0.7, 0.9, 0.6, activation="sigmoid"),
    chain(1, 2, 0.5, lr=70),
    chain(1, 2, 0.5, lr=2),
    chain(1, 2, 0.5, lr=1),
    chain(1, 2, 0.5, lr=2.25, steps=3),
    chain(1, 2, 0.5, lr=0.00001, steps=2),
    chain(1, 0.5, 0.5),
    chain(1, 2, 0.5, lr=10**9, steps=8),
    chain(1, 2, 0.5, lr=10**9, steps=6),  # It diverges at its very last step.
    chain(2, 1, 0.5, loss="mae", l2=0.25, lr=0.125),
    chain(1, 0, 6, activation="sigmoid", loss="bce"),
    chain(1, 0.8, 3, activation="sigmoid", loss="bce"),
    chain(1, 0, 7, activation="sigmoid", rounding="stepwise", decimals=2),
    chain(1, 2, 0.5, 1, optimizer={"name": "adam"}, lr=0.01),
    chain(1, 2)
    | {"layers": [{"weights": [[0.5]]}, OFF | {"residual": 1}, {"weights": [[1]], "residual": 2}]},
    chain(1, 2) | {"layers": [OFF, {"weights": [[0.5]], "bias": [1], "residual": 1}]},
    chain(1, 2) | {"layers": [{"weights": [[1]]}, {"weights": [[-2]], "residual": 1}]},
    {"input": [1, 2], "target": [3], "layers": [TWINS, SUM]},
    {"input": [1, 2], "target": [5], "layers": [TWINS | {"residual": 0}, SUM]},
    BATCH,
    {
        "input": [[1, 1, 0], [1, 0, 2], [3, 0, 0]],
        "target": [[2]],
        "layers": [{"type": "conv", "weights": [[1]]}, {"type": "maxpool", "size": 2}],
    },
    chain(1, 0, 6, activation="sigmoid"),
    {
        "input": [1],
        "target": [0, 0],
        "layers": [{"weights": [[7], [1]], "activation": "sigmoid"}],
        "rounding": "stepwise",
        "decimals": 2,
    },
    states(0.2, "all"),
    states(0.5, "all", {"weights": [[1]]}),
    states(0.5, "last"),
    states(2, "last"),
    {"variables": {"w": 2, "x": 3}, "formulas": {"q": "w*x", "f": "q + w^2"}, "train": ["w", "x"]},
]
SEEDED = {
    classroom: 30,
    networks.plain: 6,
    networks.mixed: 12,
    networks.sequential: 6,
    networks.convolutional: 3,
    networks.graph: 2,
}
CONFIGS = {f"awkward-{number}": config for number, config in enumerate(AWKWARD)}
CONFIGS |= {f"{make.__name__}-{seed}": make(seed) for make, count in SEEDED.items() for seed in range(count)}


def check_claims(config):
    """The names of the claims that the page makes, once each has been found true in both languages."""
    english, chinese, truth = text_of(config), text_of(config, language="zh"), Witness(config)
    made = set()
    for claim in CLAIMS:
        name, found = claim.check.__name__, list(read(claim, english, "en"))
        assert [said for _, said in found] == [said for _, said in read(claim, chinese, "zh")], name
        for start, said in found if claim.stepwise or config.get("rounding") != "stepwise" else ():
            claim.check(truth, Place(truth, english[:start]), **said)
            made.add(name)
    return made


@cache
def claims_in(name):
    return check_claims(CONFIGS[name])


@pytest.mark.parametrize("name", CONFIGS)
def test_claims_are_true(name):
    assert claims_in(name)


def test_every_claim_is_made_somewhere():
    assert {claim.check.__name__ for claim in CLAIMS} == set().union(*map(claims_in, CONFIGS))


def test_a_batch_s_examples_name_their_sample_and_follow_a_weight_that_it_moves():
    assert "Sample 1's input [1, 0]" in text_of(BATCH)
    assert "样本 1 的输入 [1, 0]" in text_of(BATCH, language="zh")
    assert "The prediction for sample 1 is" in text_of(BATCH)
    assert "Raising W11(1)" in text_of(BATCH)  # The steeper W12 meets a 0 in sample 1.


# Words that point at a chapter, in English and Chinese.
POINTERS = {
    "forward": ("as in the forward pass", "前向传播中选出"),
    "loss": ("Chapter 3", "第 3 章"),
    "backward": ("We shall find", "后面将算出"),
    "summary": ("Chapter 5", "第 5 章"),
    "verification": ("we shall compare", "再回来比较"),
    "appendix": ("the appendix", "见附录"),
}
CHAPTERS = ["concepts", "network", "update", *POINTERS]
WIDE = {
    "input": [[1], [2], [3]],
    "target": [[1]] * 3,
    "rounding": "stepwise",
    "layers": [{"units": 21}, {"units": 1}],
}


@pytest.mark.parametrize("left_out", [None, *POINTERS])
def test_no_chapter_is_promised_that_is_left_out(left_out):
    config = WIDE | {"chapters": [chapter for chapter in CHAPTERS if chapter != left_out]}
    for i, language in enumerate(("en", "zh")):
        text = text_of(config, language=language)
        if left_out:
            assert POINTERS[left_out][i] not in text
        else:
            assert all(words[i] in text for words in POINTERS.values())
