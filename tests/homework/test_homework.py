"""`derive exercise` and `derive mark`, and the pages that they write."""

import csv
import io
import json
import re
import shutil
from dataclasses import replace
from random import Random

import pytest
from openpyxl import load_workbook
from students import honest, slipping
from support import REFERENCE, WITH_NUMBERS, config_of, html_of, need_module, run

from derive.commands import main
from derive.config import load_config
from derive.homework.grades import file_names
from derive.homework.pages import Problem
from derive.homework.practice import practice_page
from derive.homework.questions import Questions
from derive.homework.variants import Unfair, VariantMaker, model_of
from derive.values.derivation import Derivation

EVERYTHING = "forward,loss,backward,gradients,update"
QUICK = ("--lang", "en", "--format", "html", "--ask", "gradients")


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


@pytest.fixture(scope="module")
def homework(tmp_path_factory):
    folder = tmp_path_factory.mktemp("homework")
    (folder / "net.yaml").write_text(REFERENCE + "notes: {L: It comes to 0.266.}\n", encoding="utf-8")
    done = run(
        folder, "exercise", "net.yaml", "--variants", 3, "--seed", 5, "--format", "html", "--out", "set"
    )
    assert done.returncode == 0, done.stderr
    return folder / "set"


@pytest.fixture
def derive(tmp_path, monkeypatch, capsys):
    (tmp_path / "net.yaml").write_text(REFERENCE, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: (main(list(map(str, arguments))), *capsys.readouterr())


# Variants


def test_the_folder_holds_sheets_keys_tables_and_plain_configs(homework):
    names = [f"variant-0{n}" for n in (1, 2, 3)]
    pages = [f"{kind}/{name}" for kind in ("sheets", "keys", "solutions") for name in names] + ["practice"]
    assert set(contents(homework)) == {
        *(".derive-checksums", "exercise.json", "answers.csv", "answers.en.xlsx", "answers.zh.xlsx"),
        *(f"{name}.yaml" for name in names),
        *(f"{page}.{language}.html" for page in pages for language in ("en", "zh")),
    }
    configs = [replace(load_config(homework / f"{name}.yaml"), source="") for name in names]
    assert len(set(map(repr, configs))) == 3
    assert not any(config.notes for config in configs)
    assert json.loads((homework / "exercise.json").read_bytes())["format"] == 1


def test_the_same_seed_gives_the_same_bytes_and_another_does_not(homework, tmp_path):
    options = ("exercise", homework.parent / "net.yaml", "--format", "html", "--variants")
    run(tmp_path, *options, 3, "--seed", 5, env={"PYTHONHASHSEED": "3"})
    assert contents(tmp_path / "output") == contents(homework)
    run(tmp_path, *options, 1, "--seed", 6, "--out", "other")
    assert contents(tmp_path / "other")["variant-01.yaml"] != contents(homework)["variant-01.yaml"]


@pytest.mark.parametrize("example", WITH_NUMBERS)
def test_each_example_has_a_fair_variant_whose_sheet_holds_no_answer(example):
    model = model_of(config_of(example, "decimals=6"))
    asked = Questions(model).chosen(EVERYTHING + ",after")
    variant = VariantMaker(model, asked, seed=1).draw(0)
    assert not isinstance(variant, Unfair), variant
    problems = [Problem(config_of(variant.text), [v.id for v in asked]) for _ in range(2)]
    derivation = problems[0].derivation
    assert derivation.training.losses[1] < derivation.training.losses[0]
    assert not derivation.check.kinks
    assert all(not derivation[v] or abs(derivation[v]) > 1e-6 for v in asked if v.role == "gradient")
    assert derivation.givens != model.givens
    if derivation.config.by_arrays:
        assert problems[1].handbook.working.arrays  # These are checked against the true values.
    # With every result spoilt, a sheet that showed any would change.
    for values in {
        id(v): v for v in (problems[1].derivation.values, problems[1].derivation.unrounded)
    }.values():
        values |= {v: 7 - 3 * value for v, value in values.items() if v not in derivation.givens}
    for language in ("en", "zh"):
        assert html_of(problems[0].sheet(language, 1)) == html_of(problems[1].sheet(language, 1))
        key = html_of(problems[0].key(language, 1))
        assert all(f'id="{variable.id}"' in key for variable in asked)


@pytest.mark.parametrize("settings", [(), ("W3[2,1]=-0.5",)])
def test_numbers_are_short_and_as_many_units_are_off_as_in_the_config(settings):
    model = model_of(config_of("reference", *settings))
    maker = VariantMaker(model, Questions(model).chosen("gradients"), seed=2)
    for index in range(4):
        derivation = Derivation(config_of(maker.draw(index).text))
        assert all((10 * value).denominator == 1 for value in derivation.givens.values())
        sums = [derivation[derivation.ids[f"z{k}[{i}]"]] for k in (1, 2, 3, 4) for i in (1, 2)]
        assert sum(z < 0 for z in sums) == len(settings)
        assert min(map(abs, sums)) > 0.001


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--set", "lr=500"), "the loss does not fall. Try a smaller 'lr'"),
        (("--set", "decimals=1", "--set", "layers.5.weights=[0.001, 0.002]"), "too small to print"),
        (
            ("--ask", "h1[1]", "--variants", 150, "--set", "decimals=1"),
            "fair variants with different answers",
        ),
        (("--ask", "gradints"), "gradients"),
        (("--ask", "x[1]"), "x[1] is not worked out"),
        (("--ask", ","), "0 questions"),
        (("--variants", 0), "'variants' must be a whole number from 1"),
        (("--format", "torch"), "Choose from: html, pdf, "),
    ],
)
def test_what_cannot_be_set_is_refused_with_the_reason(derive, tmp_path, options, message):
    if "--variants" in options and "--ask" in options:
        (tmp_path / "net.yaml").write_text("{input: 1, target: 3, layers: [{weights: 1}], lr: 0.01}")
    status, _, err = derive("exercise", "net.yaml", *options)
    assert (status, message in err) == (2, True), err
    assert not (tmp_path / "output").exists()


def test_a_broken_template_of_ones_own_is_refused_by_name(derive, tmp_path):
    (tmp_path / "own/locales/en").mkdir(parents=True)
    (tmp_path / "own/locales/en/homework.jinja").write_text("{% macro")
    status, _, err = derive("exercise", "net.yaml", *QUICK, "--templates", "own")
    assert (status, "homework.jinja:1: a template failed" in err) == (2, True)


def test_the_lecturer_chooses_what_is_asked():
    chosen = Questions(model_of(config_of("reference"))).chosen("after, dL/dW5, DL/DW1[1, 2],z5[1],Loss")
    assert [v.id for v in chosen] == ["yhat[1]", "L", "dL/dW1[1,2]", "dL/dW5[1,1]", "dL/dW5[1,2]", "L@1"]


def test_by_default_sheets_are_printed(derive, tmp_path):
    need_module("weasyprint")
    assert derive("exercise", "net.yaml", "--lang", "zh", "--ask", "loss,dL/dW5")[0] == 0
    assert [name for name in contents(tmp_path / "output") if name.endswith(".pdf")] == [
        "sheets/variant-01.zh.pdf"
    ]
    with need_module("pdfplumber").open(tmp_path / "output/sheets/variant-01.zh.pdf") as pdf:
        assert "dL/dW5[1,2]" in "".join(page.extract_text() for page in pdf.pages)


def test_a_second_run_adds_to_the_same_exercise_and_never_mixes_two(derive, tmp_path):
    out = tmp_path / "output"
    derive("exercise", "net.yaml", *QUICK)
    (out / "answers.csv").write_text("filled in")
    before = contents(out)
    for other in (("--seed", 1), ("--set", "lr=0.2"), ("--ask", "loss")):
        status, _, err = derive("exercise", "net.yaml", *QUICK, *other)
        assert (status, "holds another exercise" in err, contents(out)) == (2, True, before)
    assert "Kept" in derive("exercise", "net.yaml", *QUICK, "--variants", 2, "--lang", "en,zh")[1]
    derive("exercise", "net.yaml", *QUICK)
    after = contents(out)
    assert all(after[name] == before[name] for name in ("answers.csv", "sheets/variant-01.en.html"))
    assert {"variant-02.yaml", "sheets/variant-01.zh.html"} <= after.keys()
    assert json.loads(after["exercise.json"])["variants"] == 2
    (out / "exercise.json").unlink()
    assert derive("exercise", "net.yaml", *QUICK)[0] == 2


# Marking


def answers_of(homework, number, slip=None):
    derivation = Derivation(load_config(homework / f"variant-0{number}.yaml"))
    asked = [derivation.ids[name] for name in asked_in(homework)]
    if slip:
        return list(slipping(derivation, asked, slip, None, rounds=True).values())
    return list(honest(derivation, asked, "each step", Random(0)).values())


def asked_in(homework):
    return json.loads((homework / "exercise.json").read_bytes())["asked"]


def write_table(path, rows, delimiter=","):
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)


def grades_in(folder):
    rows = csv.DictReader(io.StringIO((folder / "grades.csv").read_text(encoding="utf-8-sig")))
    return {row["student"]: row for row in rows}


@pytest.fixture(scope="module")
def a_class(homework):
    return [
        ["student", "name", "variant", *asked_in(homework)],
        ["007", "<b>S01</b> $x$", "1", *answers_of(homework, 1)],
        ["../S02", "=1+1", "variant-02", *answers_of(homework, 2, "skip_lost")],
        ["S03", "", "3", "<i>no idea", "", *answers_of(homework, 3)[2:]],
        ["S04", "", ""],
    ]


def test_a_class_is_marked(homework, a_class, tmp_path):
    write_table(tmp_path / "class.csv", a_class)
    before = contents(tmp_path) | contents(homework)
    done = run(tmp_path, "mark", homework, "class.csv")
    assert done.returncode == 0
    assert "cell D4: '<i>no idea' is not a number" in done.stderr
    assert before.items() <= (contents(tmp_path) | contents(homework)).items()
    grades, files = grades_in(tmp_path / "output"), contents(tmp_path / "output")
    assert [(name, row["score"], row["slips"]) for name, row in grades.items()] == [
        ("007", "91", ""),
        ("../S02", "90", "skip_lost"),
        ("S03", "89", ""),
        ("S04", "0", ""),
    ]
    assert (grades["../S02"]["name"], grades["../S02"]["dL/dh1[1]"]) == ("'=1+1", "wrong:skip_lost")
    assert {name for name in files if name.endswith(".en.html")} == {
        "summary.en.html",
        *(f"feedback/{name}.en.html" for name in ("007", "S02", "S03")),
    }
    assert b"&lt;b&gt;S01&lt;/b&gt; $x$" in files["feedback/007.en.html"]
    assert b"<i>" not in files["feedback/S03.en.html"]
    assert "漏掉了沿跳跃连接传回的梯度" in files["feedback/S02.zh.html"].decode()
    assert all(part in files["summary.en.html"] for part in (b"Skip left out", b"no answers: S04"))
    scores, typed = load_workbook(tmp_path / "output/grades.en.xlsx").worksheets
    assert [
        (cell.value, cell.data_type) for cell in (scores["A2"], scores["B3"], scores["D2"], typed["D2"])
    ] == [
        ("007", "s"),
        ("=1+1", "s"),
        (91, "n"),
        (a_class[1][3], "s"),
    ]


@pytest.mark.parametrize(
    "form", ["semicolons", "a row for each answer", "answers.zh.xlsx", "answers.en.xlsx"]
)
def test_each_form_of_table_gives_the_same_grades(derive, homework, a_class, tmp_path, form):
    header, *rows = a_class[:3]
    if form == "semicolons":
        typed = [[*row[:3], *(text.replace(".", ",").replace("-", "−") for text in row[3:])] for row in rows]
        write_table(
            tmp_path / "class", [["Week 4"], [], [h.upper() for h in header], typed[0], [""], typed[1]], ";"
        )
    elif form.endswith("xlsx"):
        book = load_workbook(homework / form)
        for number, row in enumerate(rows, 2):
            for column, text in enumerate(row, 1):
                book.active.cell(number, column, float(text) if column > 3 else text)
        book.active["A2"], book.active["A2"].number_format = 7, "000"
        book.save(tmp_path / "class")
    else:
        pairs = ([row[0], row[2], *pair] for row in rows for pair in zip(header[3:], row[3:], strict=True))
        write_table(tmp_path / "class", [["student", "variant", "id", "value"], *pairs])
    status, _, err = derive("mark", homework, "class", "--lang", "en")
    assert (status, err) == (0, "")
    assert {name: row["score"] for name, row in grades_in(tmp_path / "output").items()} == {
        "007": "91",
        "../S02": "90",
    }


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("student,variant,L\nS01,1,0.2\nS01,2,0.3", "cell A3: 'S01' is in row 2 too"),
        ("student,variant,L\n,1,0.2", "cell A2: this row names no student"),
        ("student,variant,L\nS01,,0.2", "cell B2: 'S01' has no variant"),
        ("student,variant,L\nS01,4,0.2", "cell B2: there is no variant '4'"),
        ("student,variant,z9[1]\nS01,1,0.2", "cell C1: there is no 'z9[1]'"),
        ("student,variant,yhat[1],z5[1]\nS01,1,0.2,0.2", "cell D2: yhat[1] is answered in C2 too"),
        ('student,variant,L\nS01,1,"1,234"', "cell C2: '1,234' may be"),
        ("student,variant,id,value\nS01,1,L,1\nS01,2,z1[1],1", "cell B3: 'S01' has variant 1 above"),
        ("student,variant,id,value\nS01,1,,1", "cell C2: this answer has no id"),
        ("student,variant,L\n,1,", "names no student"),
        ("who,L\nS01,0.2", "no row names the columns"),
    ],
)
def test_no_student_is_dropped_or_guessed_at(derive, homework, tmp_path, table, message):
    (tmp_path / "class.csv").write_text(table)
    status, _, err = derive("mark", homework, "class.csv")
    assert (status, message in err) == (2, True), err
    assert not (tmp_path / "output").exists()


def test_marking_reads_the_variants_files_and_no_others(derive, homework, tmp_path):
    (tmp_path / "set").mkdir()
    shutil.copy(homework / "exercise.json", "set")
    shutil.copy("net.yaml", "set/variant-01.yaml")
    (tmp_path / "class.csv").write_text(
        "student,variant,dL/dh1[1],dL/dW1[1,1],L,email\nS01,1,-0.013,-0.013,0.266,"
    )
    status, _, err = derive("mark", "set", "class.csv", "--follow-through", "0.5", "--lang", "en")
    assert (status, grades_in(tmp_path / "output")["S01"]["score"]) == (0, "1.5")
    assert "counted as blank: z1[1]" in err
    assert "'email' was not asked" in err
    (tmp_path / "class.csv").write_text("student,variant,L\nS01,2,0.266")
    assert "variant-02.yaml: there is no such file" in derive("mark", "set", "class.csv")[2]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ('{"format": 3}', "later version"),
        ("[]", "damaged"),
        ('{"format": 1}', "damaged"),
        (None, "can't be read"),
    ],
)
def test_a_folder_that_is_no_exercise_is_refused(derive, tmp_path, record, message):
    if record:
        (tmp_path / "exercise.json").write_text(record)
    assert message in derive("mark", ".", "class.csv")[2]


def test_the_answers_are_never_written_over(derive, homework, tmp_path):
    (tmp_path / "grades.csv").write_text("student,variant,L\nS01,1,0.2")
    assert "would write over this" in derive("mark", homework, "grades.csv", "--out", ".")[2]
    assert (tmp_path / "grades.csv").read_text().endswith("0.2")


def test_a_script_of_zeros_is_pointed_out(derive, homework, a_class, tmp_path):
    write_table(tmp_path / "class.csv", [a_class[0], ["S01", "", "1", *["0"] * 91]])
    assert "worth a look: 1" in derive("mark", homework, "class.csv", "--lang", "en")[1]
    grade = grades_in(tmp_path / "output")["S01"]
    assert (grade["score"], grade["slips"]) == (grade["right"], "")


def test_file_names_are_safe_and_distinct():
    names = ["s1", "S1", "a/b", "a\\b", "..", "CON", "-rf", "学生一", "x" * 300]
    assert file_names(names) == ["s1", "S1-2", "a_b", "a_b-2", "student", "CON-2", "rf", "学生一", "x" * 50]


# The practice page


def test_the_practice_page_checks_entries_offline(browser, tmp_path):
    config = config_of("reference", "title=</script><b>")
    asked = [variable.id for variable in Questions(model_of(config)).chosen(EVERYTHING)]
    (tmp_path / "page.html").write_text(practice_page([Problem(config, asked)], "en"), encoding="utf-8")
    page, events = browser.new_page(), []
    page.on("pageerror", lambda error: events.append(error))
    page.on("request", lambda request: re.match("file:|data:", request.url) or events.append(request.url))
    page.goto((tmp_path / "page.html").as_uri())
    for name, text, verdict, sentence in [
        ("z1[1]", "1/2", "right", "Right."),
        ("z1[2]", "0.601", "wrong", "Not yet"),
        ("yhat[1]", "0,27", "right", "Right."),
        ("L", "0.3", "wrong", "Not yet"),
        ("h1[1]", "half", "unread", "Type a number"),
        ("dL/dW3[1,2]", "−0.060", "rounding", "rounding"),
        ("dL/dW3[1,1]", "0.122", "wrong", "The sign is reversed"),
        ("dL/dh1[1]", "-0.013", "wrong", "skip connection was left out"),
    ]:
        row = page.locator(f'.entry:has(input[name="{name}"])')
        row.locator("input").fill(text)
        row.locator("input").press("Enter")
        assert (row.get_attribute("data-verdict"), sentence in row.locator("output").inner_text()) == (
            verdict,
            True,
        ), name
    assert not row.locator(".working").first.is_visible()
    for summary in row.locator("summary").all():
        summary.click()
    assert "0.173" in row.locator(".working").last.inner_text()
    assert page.locator("footer span").inner_text() == "3 of 91 right"
    assert (page.locator(".title").inner_text(), events) == ("</script><b>", [])
