import os
import re
import subprocess
import sys
from array import array
from decimal import Decimal
from fractions import Fraction
from random import Random
from xml.etree import ElementTree

import networks
import pytest
import sympy
import yaml
from support import EXAMPLES, REFERENCE, ROOT, WITH_NUMBERS, config_of, json_of, need_module, run

import derive
from derive.commands.init import example_text
from derive.config.write import config_text
from derive.maths.read import read

ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT)}
ONE = {"input": [1, 2], "target": 1, "layers": [{"weights": [0.1, 0.2]}]}


@pytest.fixture(scope="module")
def step():
    return derive.example(language="en")


def python(folder, code):
    (folder / "script.py").write_text(code, encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "script.py"],
        cwd=folder,
        env=ENVIRONMENT,
        capture_output=True,
        text=True,
        timeout=100,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_importing_the_package_is_free_of_sympy(tmp_path):
    code = "import sys, derive\nprint('sympy' in sys.modules, 'load' in dir(derive), hasattr(derive, 'lode'))"
    assert python(tmp_path, code) == "False True False\n"
    assert all(getattr(derive, name).__name__ == name for name in derive.__all__)


def test_a_quantity_in_each_form(step):
    gradient = step["dL/dW3[1,2]"]
    assert type(gradient.exact) is Fraction and type(gradient.exact.numerator) is int
    assert gradient.exact == Fraction(-14847767, 250000000)
    assert (float(gradient), gradient.shown) == (-0.059391068, "-0.059")
    assert gradient.expr == step["dL/dz3[1]"].symbol * step["h2[2]"].symbol
    assert gradient.latex.startswith(gradient.latex_symbol)
    assert gradient.latex.endswith(r"(-0.1605) \times 0.370 \approx -0.059")
    assert "(-0.1605) × 0.370" in gradient.working and gradient.working in repr(gradient)
    assert sum(route.exact for route in gradient.routes) == gradient.exact
    assert "Path 2" in gradient.explain()
    assert (step["W3[1,2]"].working, step["W3[1,2]"].latex) == ("W3[1,2] = 0.3", "W^{(3)}_{12} = 0.3")
    assert repr(step) == "<Step 'reference': L 0.266 → 0.155>"
    assert derive.example("mazur")["L"].exact is None


@pytest.mark.parametrize("name", WITH_NUMBERS)
def test_quantities_agree_with_the_json_and_with_their_own_expressions(name):
    step, values = derive.example(name), json_of(name)["values"]
    assert set(step) == set(values) and len(step) == len(values)
    for key in Random(0).sample(sorted(values), min(40, len(values))):
        quantity, entry = step[key], values[key]
        assert (quantity.shown, quantity.exact) == (
            entry["shown"],
            entry["exact"] and Fraction(entry["exact"]),
        )
        assert quantity.value == pytest.approx(float(entry["value"]), rel=1e-15, abs=0)
        numbers = {one.symbol: sympy.Float(one.value) for one in quantity.operands or [quantity]}
        assert float(quantity.expr.subs(numbers)) == pytest.approx(quantity.value, rel=1e-6, abs=1e-12)
        assert read(quantity.latex) and quantity._repr_latex_().count("$") == 2


def test_an_unknown_id_is_a_key_error_with_the_nearest(step):
    with pytest.raises(KeyError) as caught:
        step["W3[1,3]"]
    assert isinstance(caught.value, derive.Refusal) and "W3[1,2]" in str(caught.value)
    assert "z5[1]" in step and "z9[1]" not in step


@pytest.mark.parametrize("source", [*EXAMPLES, *range(10)])
def test_lists_give_the_same_config_as_a_file(source):
    keys = yaml.safe_load(example_text(source)) if source in EXAMPLES else networks.mixed(source)
    assert derive.from_lists(**keys).yaml == config_text(config_of(source if source in EXAMPLES else keys))


def test_each_kind_of_number_is_read_exactly():
    typed = (0.1, Fraction(1, 3), Decimal("0.7"), 1e-7, "2/7", sympy.Rational(3, 11))
    layer = {"weights": [array("d", [0.1] * 6)], "bias": None, "train_bias": True}
    step = derive.from_lists(input=typed, target=None, loss="output", layers=(layer,))
    wanted = [Fraction(text) for text in ("1/10", "1/3", "7/10", "1/10000000", "2/7", "3/11")]
    assert [step[f"x[{i}]"].exact for i in range(1, 7)] == wanted
    assert step["L"].exact == sum(wanted) / 10


def test_tensors_work():
    torch = need_module("torch")
    weights = torch.tensor([[0.1, 0.2]], dtype=torch.float64, requires_grad=True)
    step = derive.from_lists(
        input=torch.tensor([1, 2]), target=torch.tensor(1.0), layers=[{"weights": weights}]
    )
    assert step.yaml == derive.from_lists(**ONE).yaml


@pytest.mark.parametrize("title", ["a: [b, #c", "1e3", 2027, "null", "反向 'x' \"y\" " * 15 + "z"])
def test_text_stays_text(title):
    for step in (derive.from_lists(**ONE, title=title), derive.from_lists(**ONE).changed(title=title)):
        assert config_of(step.yaml).title == str(title)


ENDLESS = []
ENDLESS.append(ENDLESS)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"rate": 1}, "'rate'"),
        ({"lr": float("nan")}, "NaN"),
        ({"lr": True}, "not a number"),
        ({"lr": 1j}, "not a number"),
        ({"input": [1, 2, 3]}, "3"),
        ({"input": {1, 2}}, "can't stand in a config"),
        ({"input": [1, None]}, "can't stand in a config"),
        ({"input": ENDLESS}, "nesting limit"),
        ({"notes": {"W9[1,1]": "Look."}}, "The nearest are"),
    ],
)
def test_bad_keys_are_refused_without_a_line_that_nobody_typed(keys, cause):
    for attempt in (lambda: derive.from_lists(**ONE | keys), lambda: derive.from_lists(**ONE).changed(keys)):
        with pytest.raises(derive.Refusal, match=rf"^derive\.from_lists: .*{cause}"):
            attempt()


def test_a_fault_in_a_file_keeps_its_line(tmp_path):
    (tmp_path / "net.yaml").write_text("input: 1\ntarget: one\nlayers: [{weights: 1}]")
    with pytest.raises(derive.Refusal, match=r"net\.yaml:2: "):
        derive.load(tmp_path / "net.yaml")
    assert derive.load(str(tmp_path / "net.yaml"), target=3)["L"].exact == 2


def test_a_change_makes_a_new_step(step):
    changed = step.changed({"W3[2,1]": -0.5}, lr=Fraction(1, 2))
    values = json_of("reference", "W3[2,1]=-0.5", "lr=0.5")["values"]
    assert all(changed[name].shown == entry["shown"] for name, entry in values.items())
    assert (step["W3[2,1]"].value, step["lr"].value) == (-0.4, 0.1)
    with pytest.raises(derive.Refusal, match="the size is 2×2"):
        step.changed({"W3[3,1]": 1})


def test_the_later_change_wins():
    first = derive.from_lists(**ONE).changed({"x[1]": 5, "W1[1,1]": 1})
    assert first.changed({"x[1]": 6})["yhat[1]"].exact == Fraction("6.4")
    assert first.changed(input=[7, 0])["yhat[1]"].exact == 7
    assert first.changed(lr=2).changed(learning_rate=3).changed(lr=4)["lr"].exact == 4


def test_a_table(step):
    assert [row[0].id for row in step.table().rows] == step.parameters
    table = step.table("W3[1,2]", "y[1]")
    assert repr(table).splitlines()[1].split() == ["W3[1,2]", "0.300", "-0.059", "0.306"]
    assert table.rows[1][1:] == (None, None)
    assert "| `W3[1,2]` | 0.300 | −0.059 | 0.306 |" in table._repr_markdown_()
    assert "梯度" in repr(step.changed(language="zh").table())


@pytest.mark.parametrize("name", WITH_NUMBERS)
def test_figures_are_svg(name):
    figures = derive.example(name).figures
    assert figures and all(re.fullmatch(r"[\w-]+", key) for key in figures)
    assert all(ElementTree.fromstring(f._repr_svg_()).tag.endswith("svg") for f in figures.values())


def test_write_gives_the_bytes_of_the_command(tmp_path):
    (tmp_path / "net.yaml").write_text(REFERENCE, encoding="utf-8")
    assert run(tmp_path, "build", "net.yaml", "--format", "html,json,md,svg").returncode == 0
    written = derive.load(tmp_path / "net.yaml").write(tmp_path / "api", ["html", "json", "markdown", "svg"])
    built = {path.name: path.read_bytes() for path in (tmp_path / "output").glob("net.*")}
    assert {path.name: path.read_bytes() for path in written} == built


def test_write_says_what_went_wrong(step, tmp_path):
    with pytest.raises(derive.Refusal, match="'pdf'"):
        step.write(tmp_path, "pfd")
    with pytest.raises(derive.Refusal, match="not a folder"):
        step.write(tmp_path, templates=tmp_path / "absent")
    (tmp_path / "reference.json").mkdir()
    with pytest.raises(derive.Failure, match=r"reference\.json"):
        step.write(tmp_path, "html,json")
    assert (tmp_path / "reference.en.html").is_file()


SCRIPT = f"""
import gc, multiprocessing, time
import derive

print("started")
child = multiprocessing.get_context("fork").Process(target=time.sleep, args=[100], daemon=True)
child.start()
multiprocessing.set_start_method("spawn")
step = derive.from_lists(**{ONE}, chapters="loss")
for switch in (gc.enable, gc.disable):
    switch()
    (pdf,) = step.write(formats="pdf")
    print(gc.isenabled(), child.is_alive(), pdf.read_bytes()[:4])
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="the script's own child has to be forked")
def test_a_script_without_a_main_guard_keeps_its_children_and_its_collector(tmp_path):
    assert python(tmp_path, SCRIPT) == "started\nTrue True b'%PDF'\nFalse True b'%PDF'\n"


def test_the_notebook_runs(tmp_path):
    need_module("nbclient"), need_module("ipykernel")
    notebook = need_module("nbformat").read(ROOT / "docs" / "example.ipynb", as_version=4)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    client = need_module("nbclient").NotebookClient(notebook, timeout=100)
    client.execute(cwd=tmp_path, env=ENVIRONMENT | {"IPYTHONDIR": str(tmp_path / "ipython")})
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert {"text/latex", "text/markdown", "image/svg+xml"} <= {k for o in outputs for k in o.get("data", ())}
    assert not any(output.get("name") == "stderr" for output in outputs)
    assert (tmp_path / "output" / "own.en.pdf").stat().st_size > 10_000
