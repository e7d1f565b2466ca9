"""Known networks. The figures in figures/ were computed with PyTorch in double precision."""

import json
from pathlib import Path

import pytest
from support import floats_of, json_of


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).with_name("published").glob("*.json")), ids=lambda p: p.stem
)
def test_example_matches_its_figures(path):
    expected = json.loads(path.read_text())
    steps = max(int(name.partition("@")[2] or 1) for name in expected)
    found = floats_of(path.stem, f"steps={steps}")
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-9, abs=1e-15)


def test_reference_is_exact():
    values = json_of("reference")["values"]
    assert (values["yhat[1]"]["value"], values["L"]["value"]) == ("0.27038", "0.2661726722")
    assert (values["yhat[1]@1"]["shown"], values["L@1"]["shown"]) == ("0.443", "0.155")
    assert values["dL/dW3[1,2]"] == {
        "value": "-0.059391068",
        "exact": "-14847767/250000000",
        "shown": "-0.059",
    }
    assert values["L@1"]["exact"] is not None


def test_names_that_coincide_are_all_there():
    values = json_of("reference")["values"]
    assert values["yhat[1]"] == values["h5[1]"] == values["z5[1]"]
    assert values["dL/dyhat[1]"] == values["dL/dh5[1]"] == values["dL/dz5[1]"]


def test_a_line_gets_the_fewest_extra_digits():
    line = next(line for line in json_of("reference")["lines"] if line["id"] == "dL/dW3[1,2]")
    assert line == {"id": "dL/dW3[1,2]", "work": ["(-0.1605)*0.370"], "shown": "-0.059"}
