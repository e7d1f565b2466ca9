"""A config is read as it was meant, or refused with the cause. It is never misread."""

import json
import re
import tracemalloc
from fractions import Fraction

import jsonschema
import networks
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from support import EXAMPLES, REFERENCE, ROOT, config_of, page_of, refusal_of

from derive.commands.init import example_text, schema_text
from derive.config import limits, load_config
from derive.config.write import config_text
from derive.refusal import Refusal

SMALL = """\
input: [1, 0.5]
target: 1
lr: 0.1
layers:
  - weights: [[0.5, -0.2], [0.3, 0.8], [0.1, 0.2]]
    bias: [0.1, -0.1, 0]
    activation: relu
  - weights: [0.4, 0.2, 0.3]
"""


def edited(old, new):
    assert old in SMALL
    return SMALL.replace(old, new, 1)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *(("1e-3", "1/1000"), ("-.5", "-1/2"), ("+0.5", "1/2"), ("1/3", "1/3"), ("010", "10"), ("5.", "5")),
        *(("'0.25'", "1/4"), ("−0.5", "-1/2"), ("０．５", "1/2"), ("1E2", "100"), ("0.1", "1/10")),
    ],
)
def test_numbers(typed, meant):
    assert config_of(edited("target: 1", f"target: {typed}")).target == ((Fraction(meant),),)


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        (edited("relu", "ReLU"), SMALL),
        (edited("lr", "Learning_Rate"), SMALL),
        (edited("relu", "linear"), edited("relu", "identity")),
        (edited("relu", "Logistic"), edited("relu", "sigmoid")),
        (edited("target: 1", "target: &one 1").replace("[0.4,", "[*one,"), edited("[0.4,", "[1,")),
        (edited("[1, 0.5]", "[1,0.5]"), SMALL),
        (edited("  - weights: [0.4", "  - <<: {activation: none}\n    weights: [0.4"), SMALL),
    ],
)
def test_spellings(typed, clean):
    assert config_of(typed) == config_of(clean)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_notepad_saves_them(encoding, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "title: 反向传播\n" + SMALL
    (path := tmp_path / "net.yaml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert load_config(path.relative_to(tmp_path)) == config_of(text)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (SMALL + "lr: 0.2\n", 9, "'lr' repeats 'lr' on line 3"),
        (SMALL + "learning_rate: 0.2\n", 9, "repeats 'lr'"),
        (edited("activation", "activaton"), 7, "Did you mean 'activation'?"),
        (edited("relu", "rleu"), 7, "Did you mean 'relu'?"),
        (SMALL + "optimizer: {name: adam, momentum: 0.9}", 9, "not to adam"),
        (edited("lr: ", "lr："), 3, "full-width"),
        (edited("[1, 0.5]", "[1，0.5]"), 1, "full-width"),
        (edited("    bias", "\tbias"), 6, "tab"),
        ("# nothing\n", 1, "empty"),
        (edited("[1, 0.5]", "[1,0, 0,5]"), 1, "decimal comma"),
        (edited("lr: 0.1", "lr: 0,1"), 3, "decimal comma"),
        (edited("[0.4, 0.2, 0.3]", "[0.4 0.2; 0.3 0.1]"), 8, "MATLAB"),
        (edited("[0.4, 0.2, 0.3]", "[[0.4 0.2]\n      [0.3 0.1]]"), 8, "NumPy"),
        (edited("[0.4, 0.2, 0.3]", "array([0.4, 0.2, 0.3])"), 8, "NumPy"),
        (edited("[0.3, 0.8]", "[0.3]"), 5, "ragged"),
        (edited("[0.4, 0.2, 0.3]", "[[0.4], [0.2], [0.3]]"), 8, "transpose would fit"),
        (edited("-0.1, 0]", "-0.1]"), 6, "'bias' lists 2"),
        (edited("target: 1", "target: [1, 2]"), 2, "'target' has the size 2"),
        (SMALL + "    residual: 2\n", 9, "earlier layer"),
        (SMALL + "    residual: 1\n", 9, "of width 3"),
        (SMALL + "loss: bce\n", 9, "probabilities"),
        (SMALL + "loss: cross_entropy\n", 9, "probabilities"),
        (edited("0.5]", ".nan]"), 1, "NaN"),
        (edited("0.1\n", "inf\n"), 3, "infinity"),
        (edited("0.1\n", "10²\n"), 3, "not a number"),
        (edited("0.1\n", "!!python/name:os.system\n"), 3, "tag"),
        (SMALL + "decimals: 13\n", 9, "12"),
    ],
)
def test_refusals_give_the_line_and_the_cause(text, line, words):
    assert re.search(f"net.yaml:{line}: .*{re.escape(words)}", refusal_of(text))


def test_all_faults_come_at_once():
    text = edited("lr: 0.1", "lrr: 0.1").replace("relu", "rleu").replace("0.2, 0.3]", "0.2]")
    assert re.findall(r"net.yaml:(\d+)", refusal_of(text)) == ["3", "7", "8"]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (None, "no such file"),
        ("title: 反向".encode("gbk"), "Save the file as UTF-8"),
        (b" " * 3_000_000, "size limit"),
    ],
    ids=["missing", "encoding", "size"],
)
def test_unreadable_files(data, words, tmp_path):
    if data:
        (tmp_path / "net.yaml").write_bytes(data)
    with pytest.raises(Refusal, match=words):
        load_config(tmp_path / "net.yaml")


def test_set_changes_keys_and_numbers():
    changed = config_of(SMALL, "LR=0.5", "W1[1, 2]=−0.3", "layers.1.activation=tanh", "x[2]=1/4")
    text = edited("lr: 0.1", "lr: 0.5").replace("-0.2", "-0.3").replace("relu", "tanh")
    assert changed == config_of(text.replace("[1, 0.5]", "[1, 0.25]"))


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("lr", "NAME=VALUE"),
        ("lrr=1", "'lr'"),
        ("lr=0,5", "comma"),
        ("W1[4,1]=1", "3×2"),
        ("W9[1,1]=1", "1 to 2"),
    ],
)
def test_set_is_refused_like_the_file(setting, words):
    assert re.match(f"--set '{re.escape(setting)}': .*{words}", refusal_of(SMALL, setting))


BOMB = "a0: &a0 [1, 1, 1, 1, 1, 1, 1, 1]\n" + "".join(
    f"a{i + 1}: &a{i + 1} [{f'*a{i},' * 9}]\n" for i in range(9)
)
PAST = {
    "nesting": "input: " + "[" * 100_000,
    "values": BOMB,
    "digits": edited("0.1\n", "1" * 1_000_000 + "\n"),
    "exponent": edited("0.1\n", "1e999999999\n"),
    "parameters": "{input: 1, target: 1, layers: [{units: 400}, {units: 50000}]}",
    "samples": json.dumps({"input": [[1]] * 1001, "target": [1] * 1001, "layers": [{"units": 1}]}),
    "steps": SMALL + "steps: 1e9",
    "total work": "{input: 1, target: 1, steps: 9999, layers: [{units: 99}, {units: 99}, {units: 1}]}",
}


@pytest.mark.parametrize("name", PAST)
def test_past_a_limit_is_refused_before_the_work(name):
    tracemalloc.start()
    message = refusal_of(PAST[name])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert name in message
    assert "limit" in message
    assert peak < 50e6


def test_twenty_thousand_parameters_are_within_the_limits():
    config = config_of({"input": [1] * 100, "target": [0] * 200, "layers": [{"units": 200}]})
    assert config.layers[0].units == 200


def test_the_docs_state_every_limit():
    stated = (ROOT / "docs/config.md").read_text(encoding="utf-8").partition("## Limits")[2]
    for name, figure in vars(limits).items():
        assert not name.isupper() or f"{figure:,}" in stated, name


@pytest.mark.parametrize(
    "source",
    [*EXAMPLES, *(networks.styled(networks.mixed(n), n) for n in range(20)), *networks.beyond_dense(10)],
)
def test_a_written_config_reads_back_the_same(source):
    config = config_of(
        source,
        "lr=1/3",
        "title=1.10",
        "optimizer={name: rmsprop, eps: 1e-50}",
        "notes={backward: 'a: b'}",
        "chapters=backward,summary",
    )
    assert config_of(config_text(config)) == config


def test_the_shipped_config_and_schema_are_current():
    assert (ROOT / "handbook.schema.json").read_text(encoding="utf-8") == schema_text()
    assert (ROOT / "handbook.yaml").read_text(encoding="utf-8").endswith(REFERENCE)


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_schema_accepts_each_example(name):
    assert jsonschema.Draft7Validator(json.loads(schema_text())).is_valid(yaml.safe_load(example_text(name)))


@pytest.mark.parametrize("text", [edited("lr", "lrr"), edited("relu", "rleu"), edited("0.1\n", "fast\n")])
def test_the_schema_marks_a_slip(text):
    assert not jsonschema.Draft7Validator(json.loads(schema_text())).is_valid(yaml.safe_load(text))


PIECES = [
    *"[]{},:-#&*!|>'\" \t\n0159./e，−",
    "",
    "null",
    "true",
    "1e99",
    "1e-99",
    "[]",
    "{}",
    "[[1]]",
    "<<",
    "1000",
]
EDITS = st.lists(
    st.tuples(st.integers(0, 9999), st.sampled_from(PIECES), st.booleans()), min_size=1, max_size=3
)


@settings(max_examples=500)
@given(st.sampled_from(EXAMPLES), EDITS)
def test_a_mutated_config_gives_a_result_or_a_refusal(name, edits):
    tokens = re.findall(r"[\w.]+|\W", re.sub(r" *#.*|steps:.*", "", example_text(name)))
    for place, piece, replaces in edits:
        place %= len(tokens)
        tokens[place : place + replaces] = [piece]
    try:
        assert "</html>" in page_of("".join(tokens))
    except Refusal as refusal:
        assert str(refusal).startswith("net.yaml")


def graph(**formulas):
    return "variables: {x: 2, y: -1}\nformulas:\n" + "".join(
        f"  {n}: {text}\n" for n, text in formulas.items()
    )


def layered(sample, *layers):
    return json.dumps({"input": sample, "loss": "output", "layers": layers})


GRID = [[1, 2, 3], [4, 5, 6]]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (graph(f="x*yy"), ":3: in 'f', the formula 'x*yy' uses the unknown name 'yy'. Did you mean 'y'?"),
        (graph(a="b + x", b="2*a", f="a"), "depends on itself, in the cycle"),
        (graph(a="f", f="x"), "'a' needs 'f', but the last formula is the objective"),
        (graph(a="log(y)", f="a*x"), "in the formula 'log(y)', a can't be computed: it takes the logarithm"),
        (graph(f="sqrt(y + 1)"), "in the formula 'sqrt(y + 1)', df/dy can't be computed"),
        (graph(f="x/(y - y)"), "divides by zero"),
        (graph(f="max(x, sqrt(-1))"), "root of a negative number"),
        (
            graph(f="log(x)") + "lr: 9",
            "not above 0. Try a smaller 'lr'",
        ),
        (graph(f="2x"), "with * for each product"),
        (graph(f="sigmod(x)"), "Did you mean 'sigmoid'?"),
        (graph(f="__import__('os').getcwd()"), "can't be read"),
        (graph(f="x + 9^9^9"), "exponent limit"),
        (graph(f="exp(" * 13 + "x" + ")" * 13), "nesting limit"),
        (graph(x="y"), "'x' is already the name of a variable"),
        (graph(w1="x", w_1="w1"), "'w_1' and 'w1' would print alike"),
        (graph(f="x") + "chapters: [loss]", "no chapter on the loss"),
        (graph(f="x") + "train: [z]", "'train' lists 'z'"),
        (graph(f="x") + "target: 1", "not to a formula graph"),
        (edited("relu", "x^2"), "unknown name 'x'"),
        (edited("relu", "log(z - 9)"), "in the formula 'log(z - 9)', h1[1] can't be computed"),
        (edited("activation: relu", "stride: 2"), "'stride' belongs to conv, not to dense"),
        (
            layered(GRID, {"type": "conv", "weights": [[1], [1], [1]]}),
            "3×1 kernel is larger than its 2×3 input",
        ),
        (layered([GRID], {"type": "conv", "weights": [[[[1]], [[1]]]]}), "2 channels, but its input has 1"),
        (layered(GRID, {"type": "conv", "weights": 1}, {"weights": [1] * 6}), "`- type: flatten`"),
        (layered(GRID, {"type": "maxpool", "size": 2}), "nothing to train"),
        (layered(GRID, {"type": "rnn", "weights": [1, 1, 1]}), "needs 'recurrent'"),
        (layered([1, 2], {"type": "rnn", "units": 2}), "rnn takes a sequence"),
        (
            layered(GRID, {"type": "attention", "query": GRID, "key": GRID[0], "value": GRID}),
            "Make them equal",
        ),
    ],
)
def test_formulas_and_other_layers_are_refused_with_the_cause(text, words):
    assert words in refusal_of(text)


def test_formulas_may_come_in_any_order_and_be_typeset():
    assert config_of(graph(b="a−1", a="x×y", f="b")).formulas == {"a": "x×y", "b": "a−1", "f": "b"}


def test_set_reaches_variables_formulas_and_every_kind_of_weight():
    changed = config_of(graph(f="x*y"), "x=3", "formulas.f=x+y")
    assert (changed.variables["x"], changed.formulas) == (3, {"f": "x+y"})
    assert config_of("rnn-bptt", "U1[2,1]=7").layers[0].recurrent[1][0] == 7
    assert config_of("attention", "Wk1[1,2]=7", "x[3,1]=5").input == ((1, 0, 0.5, 1, 5, 1),)


def test_where_a_first_layer_takes_any_grid_the_shapes_tell_a_batch():
    assert not config_of(layered(GRID, "flatten", {"weights": [1] * 6})).batch
    assert config_of(layered(GRID, "flatten", {"weights": [1] * 3})).batch
