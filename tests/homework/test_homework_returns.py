"""Answers as learning platforms, forms and students' own files bring them back."""

import csv
import io
import json
import re
import shutil
from datetime import datetime
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest
from openpyxl import Workbook
from support import REFERENCE, run

from derive.commands import main
from derive.config import load_config
from derive.homework.returns.saved import blank_record
from derive.homework.returns.times import latest
from derive.homework.table import Cell
from derive.refusal import Refusal
from derive.values.derivation import Derivation

ASKED = ["yhat[1]", "L", "dL/dW3[1,2]"]
WRONG = ["7", "7", "7"]
MOODLE = ["Last name", "First name", "ID number", "Email address", "Status", "Started", "Completed"]
MOODLE += ["Duration", "Grade/10.00"]
CANVAS = ["name", "id", "sis_id", "section", "section_id", "section_sis_id", "submitted", "attempt"]
MICROSOFT = ["ID", "Start time", "Completion time", "Email", "Name"]


@pytest.fixture(scope="module")
def week4(tmp_path_factory):
    folder = tmp_path_factory.mktemp("returns")
    (folder / "net.yaml").write_text(REFERENCE, encoding="utf-8")
    options = ("--variants", 3, "--ask", ",".join(ASKED), "--format", "html,qti", "--lang", "en")
    done = run(folder, "exercise", "net.yaml", *options, "--out", "week4")
    assert done.returncode == 0, done.stderr
    return folder / "week4"


@pytest.fixture(scope="module")
def right(week4):
    """Each variant's true answers."""
    steps = {n: Derivation(load_config(week4 / f"variant-0{n}.yaml")) for n in (1, 2, 3)}
    return {n: [f"{float(step[step.ids[name]]):.3f}" for name in ASKED] for n, step in steps.items()}


@pytest.fixture
def mark(week4, tmp_path, monkeypatch, capsys):
    """Gives each student's variant and score, or None after a refusal; and the messages."""
    monkeypatch.chdir(tmp_path)

    def marked(answers):
        if isinstance(answers, list):
            with Path("export.csv").open("w", encoding="utf-8-sig", newline="") as file:
                csv.writer(file).writerows(answers)
            answers = "export.csv"
        status, said = main(["mark", str(week4), answers]), capsys.readouterr().err
        if status:
            assert (status, (tmp_path / "output").exists()) == (2, False)
            return None, said
        return {row[0]: (row[2], row[3]) for row in rows_of("grades.csv")[1:]}, said

    return marked


def rows_of(name):
    with Path("output", name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def moodle_row(who, started="4 January 2027  9:05 AM", finished=True):
    state = ["Finished", started, started, "5 mins", "0.00"] if finished else ["In progress", started, *"---"]
    return [who.upper(), "Sam", "", f"{who}@example.org", *state]


def cloze(variant, answers, word="part %d: %s"):
    question = f"[VARIANT {variant:02}]\n{'0.1, ' * 30}\nL = _____"
    return [question, "; ".join(word % pair for pair in enumerate(answers, 1))]


def test_moodle_gives_the_variant_by_its_question_and_the_last_finished_attempt(mark, right):
    key = cloze(1, right[1])[1]
    grades, said = mark(
        [
            [*MOODLE, "Question 1", "Response 1", "Right answer 1"],
            [*moodle_row("a", "4 January 2027  1:05 PM"), *cloze(2, right[2]), key],
            [*moodle_row("a", "4 January 2027  11:05 AM"), *cloze(1, WRONG), key],
            [*moodle_row("a", "5 January 2027  9:00 AM", finished=False), cloze(3, [])[0], "-", key],
            [
                *moodle_row("b"),
                *cloze(3, [right[3][0].replace(".", ","), "", "4-Jan"], "partie %d : %s"),
                key,
            ],
            [*moodle_row("c"), *cloze(1, [*right[1][:2], ""], "第%d部分：%s"), key],
            ["D", "Sam", "", "d@example.org", *"--------"],
        ]
    )
    assert list(grades.values()) == [("2", "3"), ("3", "1"), ("1", "2"), ("", "0")]
    assert "export.csv:2: 'a@example.org' made 3 attempts. This one, the last that was finished" in said
    assert rows_of("gradebook.moodle.csv")[:2] == [
        ["Email address", "Name", "week4"],
        ["a@example.org", "Sam A", "3"],
    ]


def test_a_moodle_quiz_of_the_lecturers_own_is_read_by_its_questions_or_their_order(mark, right):
    questions = ["Variant", *(f"Find {name}." for name in ASKED)]
    heads = [f"{word} {n}" for n in (1, 2, 3, 4) for word in ("Question", "Response")]
    pairs = list(zip(questions, ["2", *right[2]], strict=True))
    expected = {"a@example.org": ("2", "3")}
    assert mark([[*MOODLE, *heads], [*moodle_row("a"), *sum(pairs[::-1], ())]])[0] == expected
    grades, said = mark([[*MOODLE, *heads[1::2]], [*moodle_row("a"), "2", *right[2]]])
    assert (grades, "'Response 1' is the variant" in said) == (expected, True)


def test_canvas_has_a_report_for_each_variant_with_the_newest_attempt_first(mark, week4, right):
    def report(variant, *rows):
        """Headed as Canvas heads it, by the text of the questions that we wrote. They have been reordered."""
        with ZipFile(week4 / "qti.en.zip") as package:
            name = next(n for n in package.namelist() if re.search(rf"/variant-0{variant}.*\.xml", n))
            texts = ElementTree.fromstring(package.read(name)).findall(".//{*}presentation//{*}mattext")
        heads = [(f"10{n}: {re.sub('<[^>]*>', '', html.text)}", "1.0") for n, html in enumerate(texts)]
        with Path("reports", f"quiz {variant}.csv").open("w", encoding="utf-8", newline="") as file:
            table = csv.writer(file)
            table.writerow([*CANVAS, *sum(heads[::-1], ()), "n correct", "n incorrect", "score"])
            for who, day, attempt, answers in rows:
                cells = [text for answer in answers[::-1] for text in (answer, "0.0")]
                table.writerow([*who, "A", 5, "", f"2027-01-0{day} 09:00:00 UTC", attempt, *cells, 0, 3, 0])

    ann, bo = ("Ann", 901, "007"), ("Bo", 902, "")
    Path("reports").mkdir()
    report(1, (ann, 3, 3, WRONG), (bo, 4, 1, ["", *right[1][1:]]))
    report(2, (ann, 4, 2, right[2]), (ann, 4, 1, WRONG))
    grades, said = mark("reports")
    assert grades == {"007": ("2", "3"), "902": ("1", "2")}
    assert "'007' made 3 attempts" in said
    assert rows_of("gradebook.canvas.csv") == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "week4"],
        ["Points Possible", "", "", "", "", "3"],
        ["Ann", "901", "007", "", "", "3"],
        ["Bo", "902", "", "", "", "2"],
    ]


def test_microsofts_counter_is_not_a_student(mark, right):
    book, time = Workbook(), datetime(2027, 1, 4, 9)
    book.active.append([*MICROSOFT, "Total points", "Variant", *ASKED, "Points - L"])
    for number, (who, variant, answers) in enumerate(
        [("a", 1, WRONG), ("b", 2, right[2]), ("a", 1, right[1])], 1
    ):
        book.active.append([number, time, time, f"{who}@example.org", who, 0, variant, *answers, 0])
    book.save("form.xlsx")
    grades, said = mark("form.xlsx")
    assert grades == {"a@example.org": ("1", "3"), "b@example.org": ("2", "3")}
    assert said == "form.xlsx:4: 'a@example.org' made 2 attempts. This one, the last, is marked.\n"
    untimed = [
        ["L", "Variant", "Email", "ID"],
        [right[1][1], 1, "a@example.org", 2],
        [7, 1, "a@example.org", 1],
    ]
    assert mark(untimed)[0] == {"a@example.org": ("1", "1")}


def test_googles_questions_may_be_sentences(mark, right):
    questions = [f"{n}. What is {name}?" for n, name in enumerate(ASKED, 1)]
    grades, _ = mark(
        [
            [
                "Timestamp",
                "Your student number",
                "Which variant do you have?",
                *questions,
                "2. What is L? [Score]",
            ],
            ["2027/01/04 1:00:00 PM GMT+8", "007", "Variant 3", *right[3], "0 / 1"],
            ["2027/01/04 9:00:00 AM GMT+8", "007", "3", *WRONG, "0 / 1"],
        ]
    )
    assert grades == {"007": ("3", "3")}


def test_a_roster_gives_the_variant_and_shows_who_is_missing(week4, right, tmp_path, capsys):
    folder = shutil.copytree(week4, tmp_path / "set")
    record = json.loads((folder / "exercise.json").read_bytes())
    record["roster"] = [["S01", "Ann", 3], ["S02", "Bo", 2]]
    (folder / "exercise.json").write_text(json.dumps(record))
    (tmp_path / "form.csv").write_text(f"Timestamp,Student ID,L\n1/4/27 9:00,S01,{right[3][1]}")
    assert main(["mark", str(folder), str(tmp_path / "form.csv"), "--out", str(tmp_path)]) == 0
    out, err = capsys.readouterr()
    assert "mean of 1.0" in out
    assert "on the roster, but not here: S02" in err


def test_what_an_export_does_not_tell_is_refused_by_the_column_that_is_needed(mark, right):
    sam, day, own = moodle_row("a"), "1/4/27 9:00", right[1]
    responses = [f"Response {n}" for n in (1, 2, 3, 4)]
    for rows, message in [
        ([[*MOODLE, "Response 1"], [*sam, cloze(1, own)[1]]], "the column 'Question 1' is needed"),
        ([[*MOODLE, *responses], [*sam, "1", *own[::-1]]], "the column 'Question 1' is needed"),
        ([[*MOODLE, "Question 1", "Right answer 1"], [*sam, *cloze(1, own)]], "'Response 1' is needed"),
        ([[*MOODLE, "Q. 1 /10.00"], [*sam, "3"]], "'Response 1' is needed"),
        (
            [[*MOODLE, "Question 1", "Response 1"], [*sam, *cloze(1, own * 2)]],
            "6 parts, and the exercise has 3",
        ),
        ([[*MOODLE, "Question 1", "Response 1"], [*sam, *cloze(9, own)]], "there is no variant '09'"),
        ([[*MOODLE, "Question 1", "Response 1"]], "holds no attempt"),
        ([[*CANVAS[3:], "1: L", "1"], ["A", 5, "", day, 1, own[1], 0]], "the column 'id' is needed"),
        (
            [[*MICROSOFT, "Variant", "L"], [1, day, day, "anonymous", "", 1, 1]],
            "'Student ID' or 'Email' is needed",
        ),
        ([[*MICROSOFT, "L"], [1, day, day, "a@x.org", "", 1]], "a column 'Variant' is needed"),
        ([[*MICROSOFT, "Variant", "Q1"], [1, day, day, "a@x.org", "", 1, 1]], "no column answers a question"),
        (
            [[*MICROSOFT, "Variant", "L from yhat[1]"], [1, day, day, "a@x.org", "", 1, 1]],
            "names both L and yhat",
        ),
        ([["Timestamp", "Name", "Variant", "L"], *[[day, "Li Wei", 1, 1]] * 2], "may be a namesake"),
        (
            [["Timestamp", "Email", "学号", "卷号", "L"], *([day, a, "7", 1, 1] for a in "ab")],
            "another account",
        ),
        ([["Timestamp", "Email", "Variant", "L"], [day, "a", 1, "(0.5)"]], "accountant's negative"),
        ([["student", "variant", "Q1"], ["S01", 1, 1]], "no column answers a question"),
    ]:
        grades, said = mark(rows)
        assert (grades, message in said) == (None, True), (message, said)


@pytest.mark.parametrize(
    "times",
    [
        ("2 February 2027  12:10 AM", "30 January 2027  11:00 PM"),
        ("Monday, 4 January 2027, 12:10 PM", "4 January 2027  12:20 AM"),
        ("2027年1月4日 星期一 下午1:00", "2027年1月4日 星期一 上午9:00"),
        ("13/01/2027 09:00:00", "12/01/2027 10:00:00"),
        ("1/4/27 10:00", "1/4/27 9:00"),
        ("10", "9"),
    ],
)
def test_the_last_attempt_is_found_in_either_order(times):
    cells = [Cell("export", row, 0, text) for row, text in enumerate(times)]
    assert (latest(cells), latest(cells[::-1])) == (0, 1)


def test_times_that_may_mean_either_order_are_refused():
    with pytest.raises(Refusal, match="don't tell the last"):
        latest([Cell("export", 2, 0, "1/2/27 9:00"), Cell("export", 3, 0, "2/1/27 9:00")])


@pytest.fixture
def saved(week4):
    def text(student, variant, answers, **changes):
        record = blank_record(load_config(week4 / f"variant-0{variant}.yaml"), ASKED, variant)
        typed = {"student": student, "name": "", "saved": "2027-01-04T09:00:00Z"}
        return json.dumps(record | typed | {"answers": dict(zip(ASKED, answers, strict=True))} | changes)

    return text


def packed(files):
    data = io.BytesIO()
    with ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize("unpacked", [False, True])
def test_a_damaged_or_foreign_file_is_named_and_costs_the_others_nothing(
    mark, saved, right, tmp_path, unpacked
):
    bad = {
        "cut.json": saved("S09", 1, right[1])[:150],
        "week3.json": saved("S09", 1, right[1], sheet="0" * 16),
        "moved.json": saved("S09", 1, right[1]).replace('"variant": 1', '"variant": 2'),
        "odd.json": saved("S09", 1, [1, 2, 3]),
        "half.json": saved("\ud800", 1, right[1]),
        "deep.json": "[" * 100_000,
        "nobody.json": saved(" ", 1, right[1]),
        "photo.jpg": b"\xff\xd8\xff",
    }
    good = {
        "Ann Lee_51_assignsubmission_file/answers (1).json": saved(
            "S01", 1, right[1], saved="2027-01-05T00:00Z"
        ),
        "Ann Lee_51_assignsubmission_file/answers.json": saved("S01", 1, WRONG),
        "libo_LATE_902_7781_answers.json": saved("S02", 2, [f"({right[2][0]})", "1,234", "4-Jan"]),
        "own.zip": packed({"answers.txt": saved("S03", 3, right[3])}),
        "__MACOSX/._answers.json": b"\0",
    }
    (tmp_path / "in.zip").write_bytes(packed(bad | good))
    shutil.unpack_archive("in.zip", "in")
    grades, said = mark("in" if unpacked else "in.zip")
    assert grades == {"S01": ("1", "3"), "S02": ("2", "1"), "S03": ("3", "3")}
    assert set(re.findall(r"/(\S+): not marked", said)) == set(bad)
    assert "(1).json: 'S01' handed in 2 files" in said
    assert "week3.json" in (tmp_path / "output/summary.en.html").read_text(encoding="utf-8")
    assert rows_of("gradebook.canvas.csv")[3] == ["S02", "902", "S02", "", "", "1"]


def test_two_people_who_give_one_number_are_both_marked(mark, saved, right, tmp_path):
    files = {"ann_1_11_a.json": saved("S01", 1, right[1]), "bo_2_12_a.json": saved("S01", 2, WRONG)}
    (tmp_path / "in.zip").write_bytes(packed(files))
    grades, said = mark("in.zip")
    assert grades == {"S01 (1)": ("1", "3"), "S01 (2)": ("2", "0")}
    assert "somebody else gave the number 'S01' too" in said


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (packed({"a.pdf": "%PDF"}), "no file here holds answers"),
        (packed({}), "0 files"),
        (b"PK\3\4", "as a ZIP"),
    ],
    ids=range(3),
)
def test_a_zip_with_nothing_to_mark_is_refused(mark, tmp_path, data, message):
    (tmp_path / "in.zip").write_bytes(data)
    grades, said = mark("in.zip")
    assert (grades, message in said) == (None, True)


def test_all_the_way_round_in_the_browser(browser, week4, right, mark, tmp_path):
    sheet = week4 / "sheets/variant-02.en.html"
    assert not any(answer.lstrip("-") in sheet.read_text(encoding="utf-8") for answer in right[2][1:])
    page, events = browser.new_page(), []
    page.on("pageerror", lambda error: events.append(error))
    page.on(
        "request", lambda request: re.match("file:|data:|blob:", request.url) or events.append(request.url)
    )
    page.goto(sheet.as_uri())
    typed = [*right[2][:2], f"{-float(right[2][2]):.3f}"]
    page.get_by_label(ASKED[0], exact=True).focus()
    for text in typed:
        page.keyboard.type(text + "\n")
    page.reload()
    assert [page.get_by_label(name, exact=True).input_value() for name in ASKED] == typed

    page.get_by_role("button", name="Save answers").click()
    assert page.get_by_role("status").inner_text() == "3 of 3 answered. Fill in your student ID first."
    page.keyboard.type("007")
    page.get_by_label("Name").fill("张三 <b>")
    with page.expect_download() as download:
        page.get_by_role("button", name="Save answers").click()
    download.value.save_as(tmp_path / "handed in" / download.value.suggested_filename)

    page.goto(sheet.with_name("variant-01.en.html").as_uri())
    assert page.get_by_label("L", exact=True).input_value() == ""
    page.goto(sheet.as_uri())
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Clear").click()
    page.reload()
    assert page.get_by_role("status").inner_text().startswith("0 of 3")

    assert mark("handed in") == ({"007": ("2", "2")}, "")
    page.goto((tmp_path / "output/feedback/007.en.html").as_uri())
    feedback = page.locator("main").inner_text()
    assert all(part in feedback for part in ("007 张三 <b>", "2 out of 3", "sign"))
    page.goto((tmp_path / "output/summary.en.html").as_uri())
    assert page.locator("h1").first.inner_text().endswith("What to reteach")
    assert "wrong sign, made by 1 of 1" in page.locator("main").inner_text()
    assert events == []
