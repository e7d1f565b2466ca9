"""`derive exercise` with the lecturer's own numbers, words and marks, a worksheet, a class list."""

import csv
import html
import io
import json
import re
from dataclasses import replace

import pytest
from exported import latex, parts, untagged
from pypdf import PdfReader
from support import as_seen, config_of, example_text, html_of, need_module

from derive.commands import main
from derive.config import load_config
from derive.homework.folder import Seat, read_exercise
from derive.homework.pages import Problem
from derive.homework.questions import Questions
from derive.homework.roster import read_roster, seated
from derive.homework.variants import VariantMaker, model_of
from derive.refusal import Refusal
from derive.values.derivation import Derivation
from derive.values.rounding import rounded

NEURON = """
input: [0.8, 0.1]
target: 1
lr: 0.1
layers: [{weights: [0.6, -0.5], bias: 0.2, activation: sigmoid}]
"""
QUIZ = """
input: [0.8, 0.4]
target: 1
lr: 0.1
layers:
  - {weights: [[0.2, 0.1], [0.4, -0.3]], bias: [0.1, 0.3], activation: sigmoid}
  - {weights: [0.6, -0.5], bias: 0.2, activation: sigmoid}
"""
ASK = ("--ask", "yhat[1],L,dL/dW1")
HTML = ("--format", "html")
WORDS = r"Due <b>Friday</b> at 5 & {{ 7*7 }}, $5 **or** #more \input{x}"


@pytest.fixture
def derive(tmp_path, monkeypatch, capsys):
    (tmp_path / "net.yaml").write_text(NEURON)
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: (main(list(map(str, arguments))), *capsys.readouterr())


@pytest.fixture
def exercise(derive, tmp_path):
    def run(*options):
        status, _, err = derive("exercise", "net.yaml", *options)
        assert status == 0, err
        return tmp_path / "output"

    return run


def seen(path):
    return " ".join(untagged(as_seen(path.read_text(encoding="utf-8"))).split())


def rows_of(path):
    return list(csv.DictReader(io.StringIO(path.read_text(encoding="utf-8-sig"))))


def true_answers(folder, name="variant-01"):
    derivation = Derivation(load_config(folder / f"{name}.yaml"))
    return {one: rounded(derivation[derivation.ids[one]], 3).text for one in read_exercise(folder).asked}


def mark(derive, folder, *students):
    with (folder / "class.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, ["student", "variant", *read_exercise(folder).asked])
        writer.writeheader()
        writer.writerows(students)
    status, out, err = derive("mark", folder, folder / "class.csv", "--out", "marks")
    assert status == 0, err
    return out, rows_of(folder.parent / "marks/grades.csv")


# The numbers


def test_as_given_keeps_the_numbers_and_practice_has_others(exercise):
    out = exercise("--as-given", *ASK, *HTML)
    assert Derivation(load_config(out / "variant-01.yaml")).givens == Derivation(config_of(NEURON)).givens
    page = (out / "practice.en.html").read_text(encoding="utf-8")
    goes = json.loads(re.search(r'id="exercise">(.*?)</script>', page)[1])["goes"]
    answers = [[round(entry["true"][0], 3) for entry in go["entries"].values()] for go in goes]
    assert len(goes) == 3
    assert list(map(float, true_answers(out).values())) not in answers


def test_numbers_as_given_are_set_with_a_warning_where_drawn_ones_are_refused(derive, tmp_path):
    (tmp_path / "net.yaml").write_text(NEURON.replace("sigmoid", "relu").replace("0.2", "-0.43"))
    status, out, err = derive("exercise", "net.yaml", "--as-given", "--set", "lr=900", *HTML)
    assert (status, "kink" in err, "There is no practice page" in out) == (0, True, True)


def test_a_short_quiz_is_set_and_what_it_cannot_tell_apart_is_said(derive, tmp_path):
    (tmp_path / "net.yaml").write_text(QUIZ)
    ask = "h1,yhat[1],L,dL/dW2[1,1],dL/dW1[1,1],W2[1,1]@1"
    status, _, err = derive("exercise", "net.yaml", "--ask", ask, "--format", "json")
    assert (status, re.findall(r"the slip '(\w+)'", err)) == (0, ["updated_weights"])


def test_an_asked_update_differs_visibly_from_the_old_value():
    model = model_of(config_of(NEURON))
    asked = Questions(model).chosen("update")
    maker = VariantMaker(model, asked, seed=2)
    for index in range(6):
        derivation = Derivation(config_of(maker.draw(index).text))
        assert all(rounded(derivation[new], 3).value != derivation[new.after(-1)] for new in asked)


def test_an_update_that_cannot_show_is_named(derive):
    err = derive("exercise", "net.yaml", "--as-given", "--ask", "update", "--set", "lr=0.02", *HTML)[2]
    assert "the old value passes for the new one (W1[1,2]@1)" in err


def test_a_graph_over_arrays_keeps_what_its_fixed_numbers_mean():
    fixed = {"y": [0, 1], "p": [0.3, 0.7], "S": [[2, 0.5], [0.5, 3]], "lam": 0.2}
    variables = fixed | {"X": [[1, 0.4], [1, 0.9]], "w": [0.5, -0.3]}
    formulas = {"z": "X @ w", "f": "-dot(y + p, log(softmax(z))) + lam * dot(w, S @ w)"}
    model = model_of(config_of({"variables": variables, "formulas": formulas, "train": ["w"]}))
    maker = VariantMaker(model, Questions(model).chosen("gradients"), seed=0)
    configs = [config_of(maker.draw(index).text) for index in range(4)]
    assert all(one.variables[name] == model.config.variables[name] for one in configs for name in fixed)
    assert all(one == 1 and other > 0 for config in configs for one, other in config.variables["X"])
    assert all(len({config.variables[name] for config in configs}) > 1 for name in ("X", "w"))


OWN_LAYER = """
input: [1, 0.5]
target: [1]
layers:
  - {type: formulas, parameters: {g: [1, 1]}, formulas: {r: sqrt(mean(x^2)), out: g * x / r}}
  - {weights: [0.5, -0.6], bias: 0.1}
"""


@pytest.mark.parametrize("source", [example_text("word2vec"), OWN_LAYER], ids=["arrays", "own layer"])
def test_formulas_over_arrays_are_set_and_marked(exercise, derive, tmp_path, source):
    (tmp_path / "net.yaml").write_text(source, encoding="utf-8")
    out = exercise("--lang", "en", "--scaffold", "--format", "html,moodle,qti")
    _, (grade,) = mark(derive, out, {"student": "a", "variant": 1, **true_answers(out)})
    assert grade["percent"] == "100.0"


def test_a_folder_of_the_first_format_grows_and_is_marked(exercise, derive, tmp_path):
    (out := tmp_path / "output").mkdir()
    asked = ["L", "W1[1,1]@1", "W1[1,2]@1", "b1[1]@1"]
    record = {"format": 1, "variants": 1, "seed": 2, "asked": asked, "language": ["en"]}
    variant = "input: [0.8, 0.1]\ntarget: [0.9]\n"
    variant += "layers:\n- weights: [[0.4, -0.3]]\n  bias: -0.2\n  activation: sigmoid\n"
    (out / "exercise.json").write_text(json.dumps(record))
    (out / "variant-01.yaml").write_text(variant)
    assert mark(derive, out, {"student": "a", "variant": 1, **true_answers(out)})[1][0]["score"] == "4"
    exercise("--ask", "loss,update", "--seed", 2, "--variants", 2, "--format", "json")
    assert ((out / "variant-01.yaml").read_text(), read_exercise(out).variants) == (variant, 2)


def test_a_new_folder_sorts_past_99_and_an_old_one_is_not_renamed(exercise, derive, tmp_path):
    many = ("--ask", "yhat[1],L", "--format", "json", "--variants")
    names = sorted(path.name for path in exercise(*many, 101).glob("variant-*"))
    assert names == [f"variant-{number:03}.yaml" for number in range(1, 102)]
    answers = true_answers(tmp_path / "output", "variant-007")
    assert mark(derive, tmp_path / "output", {"student": "a", "variant": 7, **answers})[1][0]["score"] == "2"
    exercise(*many, 2, "--out", "grown")
    exercise(*many, 100, "--out", "grown")
    names = {path.name for path in (tmp_path / "grown").glob("variant-*")}
    assert names == {f"variant-{number:02}.yaml" for number in range(1, 101)}


# Words and marks


def test_marks_are_printed_kept_and_honoured(exercise, derive):
    exercise(*ASK, *HTML, "--marks", "0.5, gradients=2, dL/dW1[1, 2]=3", "--instructions", WORDS)
    out = exercise(*ASK, *HTML)
    sheet = seen(out / "sheets/variant-01.en.html")
    assert re.findall(r"\[([\d.]+) marks\]", sheet) == ["0.5", "0.5", "2", "3"]
    assert (WORDS in sheet, "marked out of 6" in sheet) == (True, True)
    assert json.loads((out / "exercise.json").read_bytes())["format"] == 2

    right = {"variant": 1, **true_answers(out)}
    students = [right | {"student": "a"}, right | {"student": "b", "dL/dW1[1,2]": "", "L": "7"}]
    said, grades = mark(derive, out, *students)
    scores = [(row["score"], row["out_of"], row["percent"]) for row in grades]
    assert scores == [("6", "6", "100.0"), ("2.5", "6", "41.7")]
    assert "out of 6" in said
    assert "2.5 out of 6" in seen(out.parent / "marks/feedback/b.en.html")
    assert "Out of 6" in seen(out.parent / "marks/summary.en.html")
    assert list(rows_of(out.parent / "marks/gradebook.canvas.csv")[0].values())[-1] == "6"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--marks", "update=2"), "'update' is not asked"),
        (("--marks", "L=two"), "is not a number"),
        (("--marks", "L=-1"), "from 0 to 100"),
        (("--marks", "1/3"), "at most 2 decimal places"),
        (("--marks", "0"), "every question is worth 0"),
        (("--marks", "gradints=2"), "gradients"),
        (("--as-given", "--variants", 3), "this makes one variant"),
        (("--roster", "nobody.csv"), "can't be read"),
        (("--instructions", "a\x07"), "control character"),
    ],
)
def test_what_cannot_be_set_is_refused(derive, tmp_path, options, message):
    status, _, err = derive("exercise", "net.yaml", *ASK, *options)
    assert (status, message in err, (tmp_path / "output").exists()) == (2, True, False), err


@pytest.mark.parametrize(
    "damage", [{"marks": {"L": "2"}}, {"marks": {"x": 2}}, {"marks": {"L": 0}}, {"roster": [["a", "b", 9]]}]
)
def test_a_damaged_record_is_refused(tmp_path, damage):
    record = {"format": 2, "variants": 1, "seed": 0, "asked": ["L"], "language": ["en"]}
    (tmp_path / "exercise.json").write_text(json.dumps(record | damage))
    with pytest.raises(Refusal, match="damaged"):
        read_exercise(tmp_path)


def test_each_format_has_the_name_the_words_and_the_marks(exercise, tmp_path):
    need_module("resvg_py")
    (tmp_path / "class.csv").write_text("student,name\n007,Ann_O'Neil & co\n")
    options = ("--roster", "class.csv", "--marks", "L=4", "--instructions", WORDS, "--scaffold")
    sheets = exercise(*ASK, *options, "--format", "pdf,tex,docx") / "sheets"
    assert "Overfull" not in latex(sheets, "variant-01.en.tex")
    pdfs = [sheets / "variant-01.en.pdf", sheets.parent / "print.en.pdf"]  # LaTeX's, and Typst's
    texts = ["".join(page.extract_text() for page in PdfReader(path).pages) for path in pdfs]
    (word,) = parts((sheets / "variant-01.en.docx").read_bytes(), "word/document.xml")
    for text in (*texts, untagged(word.decode())):
        wanted = ("Neil&co", "007", "<b>Friday</b>", "[4marks]")
        assert [one for one in wanted if one not in "".join(text.split())] == []


# The worksheet and the solution


@pytest.mark.parametrize("example", ["reference", "adam", "circuit", "softmax", "conv", "word2vec"])
def test_a_worksheet_has_every_line_and_no_result(example):
    config = config_of(example)
    asked = [variable.id for variable in Questions(Derivation(config)).chosen("loss,gradients,update")]
    problem, spoilt = Problem(config, asked), Problem(config, asked)
    if config.by_arrays:
        assert spoilt.handbook.working.arrays  # These are checked against the true values.
    # Units turn off, and another cell wins a pool. A sheet that showed any result would change.
    for values in {id(v): v for v in (spoilt.derivation.values, spoilt.derivation.unrounded)}.values():
        values |= {v: -3 * value for v, value in values.items() if v not in spoilt.derivation.givens}
    page = html_of(problem.sheet("en", 1, scaffold=True))
    assert page == html_of(spoilt.sheet("en", 1, scaffold=True))
    lines = [v.id for part in problem.questions.working(problem.asked.values()).values() for v in part]
    assert [name for name in lines if f'id="{name}"' not in page and f">{name}<" not in page] == []


def test_a_worksheet_has_a_blank_for_each_number():
    page = html_of(Problem(config_of(NEURON), ["z1[1]"]).sheet("en", 1, scaffold=True))
    assert "= _ × _ + _ × _ + _ " in re.sub("_+", "_", " ".join(untagged(as_seen(page)).split()))


def test_the_solution_states_the_problem_and_works_every_answer(exercise):
    out = exercise(*ASK, *HTML, "--as-given", "--lang", "en,zh")
    for language, heading in (("en", "Weights and biases"), ("zh", "详解")):
        page = html.unescape((out / f"solutions/variant-01.{language}.html").read_text(encoding="utf-8"))
        assert heading in page
        for name, answer in true_answers(out).items():
            assert answer.replace("-", "−") in re.search(rf'<p id="{re.escape(name)}".*', page)[0]


# The class list


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Week 4\n\nStudent ID;Name\n007;Ann Lee\n", {"007": "Ann Lee"}),
        ("学号,姓名\n2024001,张三\n", {"2024001": "张三"}),
        ("name\nAnn Lee\n", {"Ann Lee": "Ann Lee"}),
        ("student\n007\n", {"007": ""}),
        ("student,name,email\n007,Ann,a@example.org\n", {"007": "Ann"}),
        ("First name,Last name,ID number,Email address\n三,张,,z@example.org\n", {"z@example.org": "张三"}),
        (
            "Student,ID,SIS User ID,Section\n    Points Possible,,,\n"
            '"Lee, Ann",91,007,A\n"Student, Test",92,,A\n',
            {"007": "Lee, Ann"},
        ),
    ],
)
def test_class_lists_are_read_as_they_come(tmp_path, text, names):
    (tmp_path / "class.csv").write_text(text, encoding="utf-8")
    assert read_roster(tmp_path / "class.csv") == names


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Ann Lee\nBo Chen\n", "no row names the columns"),
        ("student,name\n", "lists 0 students"),
        ("student,name\n1,Ann\n1,Bo\n", "cell A3: '1' is listed twice"),
        ("student,name\n1,Ann\n,Bo\n", "'Bo' has no number"),
        ("student,name\n2.02412E+11,Ann\n", "a spreadsheet has rounded"),
    ],
)
def test_a_bad_class_list_is_refused(tmp_path, text, message):
    (tmp_path / "class.csv").write_text(text)
    with pytest.raises(Refusal, match=re.escape(message)):
        read_roster(tmp_path / "class.csv")


def test_fewer_variants_are_dealt_in_turn_and_nobody_s_changes():
    first = seated(dict.fromkeys("abc", ""), [], 2)
    assert [seat.variant for seat in first] == [1, 2, 1]
    assert seated({"d": "", "c": "Cy"}, first, 2) == [*first[:2], Seat("c", "Cy", 1), Seat("d", "", 2)]


def test_each_student_has_a_named_sheet_that_starts_a_leaf_of_one_pdf(exercise, tmp_path):
    options = ("--ask", "yhat[1]", "--format", "pdf", "--roster", "class.csv")
    (tmp_path / "class.csv").write_text("student,name\n02,Bo Chen\n03,张三\n", encoding="utf-8")
    before = read_exercise(exercise(*options))
    (tmp_path / "class.csv").write_text("student,name\n01,Ann Lee\n02,Bo Chen\n03,张三\n", encoding="utf-8")
    out = exercise(*options)
    assert read_exercise(out) == replace(
        before, variants=3, roster=[*before.roster, Seat("01", "Ann Lee", 3)]
    )
    table = [(row["student"], row["name"], row["variant"]) for row in rows_of(out / "answers.csv")]
    assert table == [("02", "Bo Chen", "1"), ("03", "张三", "2"), ("01", "Ann Lee", "3")]

    pdf = PdfReader(out / "print.en.pdf")
    for bookmark, (_, name, variant) in zip(pdf.outline, table, strict=True):
        start = pdf.get_destination_page_number(bookmark)
        text = pdf.pages[start].extract_text()
        assert (start % 2, name in text, f"Variant {variant}" in text) == (0, True, True)


def test_students_who_share_a_variant_each_have_a_sheet(exercise, tmp_path):
    (tmp_path / "class.csv").write_text("student,name\n1,Ann\n../2,Bo\n")
    sheets = exercise(*ASK, *HTML, "--as-given", "--roster", "class.csv") / "sheets"
    names = {path.name: re.search(r"Name (\w+)", seen(path))[1] for path in sheets.iterdir()}
    assert names == {"variant-01.en.html": "Ann", "variant-01-2.en.html": "Bo"}
