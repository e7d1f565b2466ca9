"""Several networks' LaTeX macro files in one talk."""

import pytest
from exported import latex, pdf_text
from support import handbook_of, json_of

from derive.formats import macros

SLOW, FAST, XOR = ("reference", "lr=0.01"), ("reference", "lr=0.5"), ("xor", "steps=1")


def talk(folder, networks, body):
    """Each network is its stem, its config, and what follows its \\input. Returns the log on one line."""
    preamble = r"\documentclass{beamer}"
    for number, (stem, config, after) in enumerate(networks):
        files = dict(macros.export(handbook_of(*config), stem, ["en"]))
        (folder / f"{number}.tex").write_bytes(files[f"{stem}.en.macros.tex"])
        preamble += rf"\input{{{number}}}{after}"
    frame = rf"\begin{{frame}}{body}\end{{frame}}"
    (folder / "talk.tex").write_text(
        rf"{preamble}\begin{{document}}{frame}\end{{document}}", encoding="utf-8"
    )
    return " ".join(latex(folder, "talk.tex", "pdflatex").replace("(derive)", "").split())


def shown(config, name="L@1"):
    return json_of(*config)["values"][name]["shown"]


def printed(folder):
    return "".join(pdf_text(folder / "talk.pdf").split())


def test_each_name_gives_its_own_networks_numbers(tmp_path):
    networks = [("week_4 100%", SLOW, ""), ("第二讲", FAST, ""), ("xor", XOR, "")]
    body = r"\val[week_4 100]{L@1}:\val[第二讲]{L@1}:\val[xor]{L@1}:\val{loss\#2}:\worked[week_4100]{L@1}"
    assert "Output written" in talk(tmp_path, networks, body)
    *values, line = printed(tmp_path).split(":")
    assert values == [shown(SLOW), shown(FAST), shown(XOR), shown(XOR, "loss#2")]
    assert len(set(values)) == 4
    assert line.endswith(shown(SLOW))


def test_files_of_one_stem_can_be_given_names(tmp_path):
    networks = [("net", SLOW, r"\DeriveName{slow}"), ("net", FAST, r"\DeriveName{fast}")]
    talk(tmp_path, networks, r"\val[slow]{L@1}:\val[fast]{L@1}")
    assert printed(tmp_path) == f"{shown(SLOW)}:{shown(FAST)}"


def test_the_same_network_may_be_read_twice(tmp_path):
    talk(tmp_path, [("net", SLOW, "")] * 2, r"\val{L@1}")
    assert printed(tmp_path) == shown(SLOW)


@pytest.mark.parametrize(
    ("stems", "body", "error"),
    [
        (
            "ab",
            r"\val{L@1}",
            r"More than one network has 'L@1'. Say which: \val[name]{L@1}. The names are: a, b.",
        ),
        ("ab", r"\worked{L@1}", "More than one network has 'L@1'"),
        ("aa", r"\val[a]{L@1}", r"put \DeriveName{name} after its \input"),
        ("ab", r"\val[c]{L@1}", "No macro file is named 'c'. The names are: a, b."),
        ("ab", r"\val[a]{L@9}", "There is no quantity 'L@9'"),
    ],
)
def test_what_does_not_name_one_quantity_is_an_error(tmp_path, stems, body, error):
    assert error in talk(tmp_path, [(stems[0], SLOW, ""), (stems[1], FAST, "")], body)
    assert not (tmp_path / "talk.pdf").exists()
