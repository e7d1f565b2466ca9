"""A derivation in symbols, in every interface. Its stand-in numbers never show."""

import io
import json
import zipfile
from dataclasses import replace

import pytest
import yaml
from support import config_of, handbook_of, json_of, page_of, refusal_of, run, text_of

import derive
from derive.commands.init import example_text
from derive.config.letters import seeded
from derive.document.handbook import Handbook
from derive.formats import files
from derive.formats.html import page
from derive.formats.terminal import array_explained
from derive.values.derivation import Derivation
from derive.working.whole import Whole

SYMBOLS = "detail=symbols"
GRAPH = {"variables": {"w": 2, "x": 3}, "formulas": {"z": "w * x", "J": "max(z, 1)^2 + abs(w)"}}


def everything(config):
    """Each file but the PDFs, which are set from the HTML for paper and from the Typst; and `explain`."""
    handbook, found = Handbook(Derivation(config)), {}
    for name, content in files(handbook, "net", ["html", "md", "tex", "typ", "docx", "json"], ["en"]):
        content = content if isinstance(content, bytes) else content()
        is_zip = name.endswith(".docx")
        found[name] = zipfile.ZipFile(io.BytesIO(content)).read("word/document.xml") if is_zip else content
    found["paper"] = page(handbook.book("zh"), handbook.templates, for_paper=True).partition("<body")[2]
    for variable in handbook.working.wholes.entries:
        found[variable.id] = array_explained(Whole(handbook.working, variable), "en")
    return found


def differing(one, other):
    first, second = everything(one), everything(other)
    assert first.keys() == second.keys()
    return [name for name in first if first[name] != second[name]]


@pytest.mark.parametrize(
    ("source", "other_numbers"),
    [
        ("weight-decay", ["input=[0, 0]", "layers.1.bias=[0, -1, 0]", "target=7", "l2=0.37", "lr=3"]),
        ("word2vec", ["y=[0.2, 0.3, 0.9]", "v=[0, 0]"]),
        (GRAPH, ["w=0", "x=-5"]),
        ("xor", ["input=[[5, 6], [7, 8]]", "target=[[1], [1]]", "steps=3"]),
    ],
    ids=["a network", "arrays", "scalars on a kink", "a batch"],
)
def test_no_output_depends_on_the_configs_numbers(source, other_numbers):
    assert not differing(config_of(source, SYMBOLS), config_of(source, SYMBOLS, *other_numbers))


def test_no_output_depends_on_the_seeded_numbers():
    config = config_of("attention-symbols")
    assert not differing(config, replace(config, variables=seeded(config.letters, config.formulas, 3)))


def test_no_output_depends_on_the_lengths_that_stand_in():
    shapes = yaml.safe_load(example_text("attention-symbols"))["shapes"]
    small, large = (
        {"shapes": shapes, "formulas": {"L": f"mean(X @ W_V - Y) + X[{row}, 1]"}} for row in (1, 5)
    )
    assert text_of(large).replace("5", "1") == text_of(small).replace("5", "1")


def test_the_json_has_formulas_and_shapes_and_no_values():
    record = json_of("attention-symbols")
    assert (record["format"], record["values"], record["lines"]) == (1, {}, [])
    assert record["arrays"]["X"] == {"shape": ["n", "d"], "formulas": [], "latex": []}
    assert record["arrays"]["dL/dW_V"]["shape"] == ["d", "m"]
    assert record["arrays"]["dL/dW_V"]["formulas"] == ["dL/dW_V = X^T (dL/dV)"]


def test_the_terminal_names_the_gradients_and_the_notes_that_need_numbers(tmp_path):
    notes = 'notes: {update: A., "dL/dW1[1,1]": B., dL/dW1: Kept.}\ndetail: symbols\n'
    (tmp_path / "net.yaml").write_text(example_text("weight-decay") + notes, encoding="utf-8")
    done = run(tmp_path, "build", "net.yaml", "--format", "md", "--lang", "en")
    assert done.stdout.startswith("Derived in symbols, and checked: dL/dW1, dL/db1, dL/dW2, dL/db2\nWrote ")
    assert "the notes on 'update', 'dL/dW1[1,1]' are left out" in done.stderr
    assert "Kept." in (tmp_path / "output" / "net.en.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("chapters", ["[network, backward]", "[summary]"])
def test_a_note_on_an_array_is_printed_once_and_with_no_number(chapters):
    subjects = ["X", "S", "c", "L", "dL/dS", "dL/dc"]
    notes = json.dumps({subject: f"Mine{number}." for number, subject in enumerate(subjects)})
    text = text_of("attention-symbols", f"notes={notes}", f"chapters={chapters}")
    assert [text.count(f"Mine{number}.") for number in range(len(subjects))] == [1] * len(subjects)
    assert "≈" not in text
    assert "0." not in text.replace("Mine0.", "")


@pytest.mark.parametrize(
    ("source", "subject"),
    [("attention-symbols", "X[1,1]"), ("attention-symbols", "forward"), ("weight-decay", "W9")],
)
def test_a_note_on_what_is_not_there_is_refused(source, subject):
    with pytest.raises(derive.Refusal, match="there is no"):
        handbook_of(source, SYMBOLS, f"notes={json.dumps({subject: 'Mine.'})}")


@pytest.mark.parametrize(
    ("source", "settings", "cause"),
    [
        ("attention-symbols", ["chapters=[forward, update]"], "Choose from: concepts, network, backward"),
        ("weight-decay", [SYMBOLS, "chapters=[loss]"], "has none of these chapters"),
        ("attention-symbols", ["X[1,1]=2"], "there is none to set"),
        ("attention-symbols", ["c=2"], "there is none to set"),
        ("attention-symbols", ["detail=full"], "'shapes' gives none"),
    ],
)
def test_what_needs_numbers_is_refused(source, settings, cause):
    assert cause in refusal_of(source, *settings)


def test_a_shape_can_be_set():
    assert json_of("attention-symbols", "shapes.X=[3, d]", "shapes.Y=[3, m]")["arrays"]["S"]["shape"] == [
        3,
        3,
    ]


def test_each_line_has_its_anchor():
    html = page_of("attention-symbols")
    assert [html.count(f'<p id="{name}"') for name in ("S", "L", "dL/dS", "dL/dc")] == [1] * 4


def test_a_gradient_keeps_its_formula_where_the_stand_ins_give_it_no_value():
    singular = {"variables": {"A": [[1, 1], [1, 1]]}, "formulas": {"f": "det(A)"}}
    assert 'id="df/dA"' in page_of(singular, SYMBOLS)


def test_python_gives_formulas_and_refuses_numbers():
    step = derive.example("weight-decay", detail="symbols")
    assert repr(step) == "<Step 'weight-decay': L in symbols>"
    assert step.parameters == ["W1", "b1", "W2", "b2"]
    assert step["dL/dW1"].working == "dL/dW1 = (dL/dz1) x^T + l2 ⋅ W1"
    assert step["dL/dW1"].shape == ("n_1", "n_0")
    assert not any(name in step for name in ("W1[1,1]", "L@1", "W1@1", "lr"))
    for quantity in map(step.__getitem__, step):
        assert "0." not in quantity.latex + repr(quantity) + quantity._repr_latex_()
        for name in ("value", "exact", "shown", "expr", "routes", "entries"):
            with pytest.raises(derive.Refusal, match="has no numbers"):
                getattr(quantity, name)
    with pytest.raises(derive.Refusal, match="no numbers for a table"):
        step.table()


def test_the_yaml_is_the_config_as_it_was_given():
    kept = replace(config_of(derive.example("xor", detail="symbols").yaml), detail="auto")
    assert kept == config_of("xor")


def test_no_index_has_the_letter_of_a_length():
    (formula,) = json_of("attention-symbols")["arrays"]["dL/dc"]["formulas"]
    assert formula.endswith("Q[i,p] K[j,p]")
