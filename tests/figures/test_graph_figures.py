"""Computational graphs, read back from their shapes as an eye would read them."""

import random
import re
from collections import defaultdict
from itertools import combinations, pairwise
from xml.etree import ElementTree

import pytest
from gmpy2 import mpq
from support import handbook_of

from derive.document.nodes import Figure
from derive.figures.drawing import Box
from derive.figures.layout import HEIGHT, WIDEST, laid_out
from derive.figures.looks import Gate
from derive.figures.one_line import on_one_line
from derive.figures.places import atlas
from derive.figures.plot import Axis
from derive.formats.svg import figure_files
from derive.maths.read import read
from derive.maths.tree import plain, word
from derive.typeset.fonts import MATH, shaper

GATES = "fiog"
CELL = (
    "variables: {x: 1, h0: 0.5, c0: 0.3, y: 1, "
    + ", ".join(f"W_{gate}: 0.6, U_{gate}: 0.2, b_{gate}: 0.1" for gate in GATES)
    + "}\nformulas:\n"
    + "".join(f"  {gate}: tanh(W_{gate}*x + U_{gate}*h0 + b_{gate})\n" for gate in GATES)
    + "  c1: f*c0 + i*g\n  h1: o*tanh(c1)\n  L: (h1 - y)^2\n"
)
OWN_LAYER = """
input: [[1, 2], [0.5, -1]]
target: [[1], [0]]
layers:
  - {type: formulas, parameters: {g: [1, 2]}, formulas: {r: sqrt(mean(x^2) + 1e-5), out: g * x / r}}
  - {weights: [0.5, -0.6], bias: 0.1}
"""
LARGE = f"variables: {{w: {[0.5] * 20}, v: [1, 2]}}\nformulas: {{u: w^2, L: sum(u) * sum(v)}}"


def recurrent(steps):
    layer = "{type: rnn, weights: [[0.5]], recurrent: [[0.3]], activation: tanh}"
    return f"input: {[[1]] * steps}\ntarget: [1]\nlayers: [{layer}]"


GRAPHS = [
    (CELL, "gradients"),
    (LARGE, "gradients"),
    (OWN_LAYER, "graph"),
    *((name, "gradients") for name in ("circuit", "word2vec", "autoencoder", "attention-symbols")),
    *((name, "graph") for name in ("conv", "rnn-bptt", "transformer", "lstm", "batchnorm")),
]


def points(shape):
    return [(float(x), float(y)) for x, y in re.findall(r"(?<![A\d.])(-?\d+\.\d) (-?\d+\.\d)", shape.path)]


def bounds(corners):
    across, down = zip(*corners, strict=True)
    return Box(min(across), min(down), max(across), max(down))


def overlap(a, b, by=0.0):
    return min(a.right - b.left, b.right - a.left, a.bottom - b.top, b.bottom - a.top) > by


def nodes(panel):
    outlines = [shape for shape in panel.shapes if shape.style in ("unit", "given", "off")]
    return [(shape.name, bounds(points(shape))) for shape in outlines]


def segments(panel):
    return [bounds(pair) for s in panel.shapes if s.style == "flow" for pair in pairwise(points(s))]


def crossings(panel):
    return sum(overlap(a, b, 0.2) for a, b in combinations(segments(panel), 2))


def traced(panel):
    """The pairs of names that an eye finds joined. Lines join where they touch, unless they only cross."""
    lines = segments(panel)
    joined = defaultdict(set)
    for a, b in combinations(lines, 2):
        if overlap(a, b, -0.15) and not overlap(a, b, 0.2):
            joined[a].add(b)
            joined[b].add(a)
    tags = [(plain(label.maths), label.box) for label in panel.labels if label.size == 9]
    ends, found = nodes(panel) + tags, set()
    for name, box in ends:
        middle = (box.top + box.bottom) / 2
        todo = [
            line
            for line in lines
            if -0.2 < line.left - box.right < 3.2 and abs(line.top - middle) + line.bottom - line.top < 0.2
        ]
        reached = set()
        while todo:
            reached.add(line := todo.pop())
            todo += joined[line] - reached
        found |= {
            (name, other)
            for other, end in ends
            for line in reached
            if line.top == line.bottom and 4 < end.left - line.right < 8 and end.top < line.top < end.bottom
        }
    return {(start, end) for start, end in found if start != end}


def assert_tidy(panel):
    assert panel.width <= WIDEST and panel.height <= HEIGHT
    outlines, labels = [box for _, box in nodes(panel)], [label.box for label in panel.labels]
    for boxes in (outlines, labels):
        assert not any(overlap(a, b) for a, b in combinations(boxes, 2))
        assert all(box.left >= 0 and box.right <= panel.width for box in boxes)
    assert not any(overlap(line, box, 0.2) for line in segments(panel) for box in outlines + labels)
    assert all(panel.top <= box.top and box.bottom <= panel.top + panel.height for box in labels)


def strips_of(operands):
    names = [f"n{node}" for node in range(len(operands))]
    looks = [Gate(name, word(name), not used, (), []) for name, used in zip(names, operands, strict=True)]
    return laid_out(operands, looks, list(map(word, names)))


@pytest.mark.parametrize("seed", range(25))
def test_every_edge_can_be_followed_and_no_other(seed):
    chance = random.Random(seed)
    operands = [[] for _ in range(chance.randint(2, 10))]
    for _ in range(chance.randint(1, 22)):
        pool = range(len(operands))[-chance.choice([3, 6, 30]) :]
        operands.append(chance.sample(pool, min(len(pool), chance.choice([1, 2, 2, 3, 9]))))
    panels = [panel for strip in strips_of(operands) for panel in strip]
    edges = {(f"n{operand}", f"n{node}") for node, used in enumerate(operands) for operand in used}
    assert set().union(*map(traced, panels)) == edges
    for panel in panels:
        assert_tidy(panel)


@pytest.mark.parametrize("seed", range(10))
def test_a_tree_has_no_crossings(seed):
    chance = random.Random(seed)
    operands, loose = [[] for _ in range(12)], list(range(12))
    while len(loose) > 1:
        chance.shuffle(loose)
        operands.append([loose.pop(), loose.pop()])
        loose.append(len(operands) - 1)
    assert sum(crossings(panel) for strip in strips_of(operands) for panel in strip) == 0


def test_a_tall_graph_is_cut_between_its_labels():
    (panels,) = strips_of([*([] for _ in range(60)), list(range(60))])
    assert len(panels) > 1 and sum(len(panel.labels) for panel in panels) == 61
    for panel in panels:
        assert_tidy(panel)


def test_a_gated_cell_is_no_bundle():
    handbook = handbook_of(CELL)
    (panel,) = handbook.figures.gradients.panels
    forward = handbook.derivation.network.forward
    assert traced(panel) == {(operand.id, e.variable.id) for e in forward for operand in e.operands}
    assert crossings(panel) <= 22


@pytest.mark.parametrize(("source", "name"), GRAPHS, ids=range(len(GRAPHS)))
def test_nothing_overlaps_and_the_font_has_every_sign(source, name):
    for panel in handbook_of(source).figures[name].panels:
        assert_tidy(panel)
        text = "".join(run.text for label in panel.labels for run in label.runs)
        assert all(shaper(MATH).get_nominal_glyph(ord(c)) for c in text if c.strip())


@pytest.mark.parametrize(
    ("source", "name"),
    [("word2vec", "gradients"), (OWN_LAYER, "graph"), ("transformer", "graph")],
    ids=range(3),
)
def test_each_cell_has_its_own_value_or_gradient(source, name):
    handbook = handbook_of(source)
    values, sample = handbook.derivation.values, handbook.derivation.network.samples[0]
    by_id, checked = {variable.id: variable for variable in values}, 0
    for panel in handbook.figures[name].panels:
        for cell in (shape for shape in panel.shapes if shape.style == "cell" and shape.name):
            (label,) = [label for label in panel.labels if overlap(label.box, bounds(points(cell)))]
            quantity = sample.gradient(by_id[cell.name]) if label.style == "back" else by_id[cell.name]
            assert float(plain(label.maths).replace("−", "-")) == pytest.approx(
                float(values[quantity]), abs=5.1e-4
            )
            checked += 1
    assert checked > 15


def test_an_entry_lights_its_cell_or_else_its_array():
    handbook = handbook_of(LARGE)
    found = atlas(handbook.derivation.network, handbook.figures.gradients.panels, handbook.derivation.values)
    assert found["places"]["dL/dv[2]"] == ["v[2]"]
    assert found["places"]["dL/dw[7]"] == ["w"]
    assert {"v[2]", "w"} <= found["panels"][0].keys()


def test_a_recurrent_layer_is_drawn_once():
    short, long = (handbook_of(recurrent(steps)).figures.graph for steps in (2, 30))
    assert len(short.nodes) == len(long.nodes) < 12
    assert long.recurs and long.elided and not short.elided


def test_a_derivation_in_symbols_shows_formulas_and_no_numbers():
    handbook = handbook_of("weight-decay", "detail=symbols")
    figures = {figure.name: figure.panels for figure in handbook.book("en").every(Figure)}
    said = {name: " ".join(panel.alternative for panel in panels) for name, panels in figures.items()}
    assert list(said) == ["weights", "gradients"]
    assert not any(re.search(r"\d\.\d", text) for text in said.values())
    assert "∂" in said["gradients"] and "∂" not in said["weights"]


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        ("word2vec", {"weights", "values", "gradients"}),
        ("attention-symbols", {"weights", "gradients"}),
        (OWN_LAYER, {"graph"}),
    ],
    ids=range(3),
)
def test_each_graph_is_an_svg_file_with_its_caption(source, wanted):
    handbook = handbook_of(source)
    files = figure_files(handbook.book("zh"), handbook.templates)
    assert all("计算图" in ElementTree.fromstring(files[name])[0].text for name in wanted)


@pytest.mark.parametrize(
    ("typed", "line"),
    [
        (r"\frac{a+b}{c d}", "(a + b)/(cd)"),
        (r"\frac{a}{b} c", "(a/b)c"),
        (r"a - \frac{\frac{a}{b}}{c}", "a − (a/b)/c"),
        (r"\frac{a}{\sqrt{b+c}}", "a/√(b + c)"),
        (r"e^{\frac{a}{b}}", "e^(a/b)"),
    ],
)
def test_a_formula_on_one_line_keeps_its_meaning(typed, line):
    assert plain(on_one_line(read(typed))) == line


def test_a_valley_that_reaches_zero_stays_on_a_logarithmic_scale():
    handbook = handbook_of("input: [1]\ntarget: 1\nlr: 50\nlayers: [{weights: [0.5]}]")
    assert any(loss == 0 for _, loss in handbook.facts.rates.curve)
    assert handbook.figures.rate.logarithmic
    axis = Axis([mpq(0), mpq(1, 10), mpq(100)], logarithmic=True)
    assert [plain(text) for _, text in axis.labels()] == ["0", "10^−1", "10^0", "10^1", "10^2"]
    assert [axis.part(mpq(value)) for value in (0, 1, 100)] == [0, 0.5, 1]
