"""Answers as people and spreadsheets save them, through `derive check`."""

import json
import re
from datetime import date
from fractions import Fraction

import pytest
from openpyxl import Workbook
from support import REFERENCE, run

from derive.commands import main
from derive.homework.answers import ClassAnswers
from derive.homework.claims import Ambiguous, read_claim
from derive.homework.returns import open_answers
from derive.refusal import Refusal

CLEAN = 'id,value\n"dL/dh1[1]",-0.013\n"dL/dW1[1,1]",-0.013\n"dL/dW3[1,2]",-0.060\nz1[1],0.5\n'
VERDICTS = [
    {"id": "dL/dh1[1]", "verdict": "wrong", "slip": "skip_lost"},
    {"id": "dL/dW1[1,1]", "verdict": "follow_through", "slip": None},
    {"id": "dL/dW3[1,2]", "verdict": "rounding", "slip": None},
    {"id": "z1[1]", "verdict": "right", "slip": None},
]


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    (tmp_path / "net.yaml").write_text(REFERENCE, encoding="utf-8")
    monkeypatch.chdir(tmp_path)

    def checked(content, *options):
        if isinstance(content, Workbook):
            content.save("answers")
        else:
            (tmp_path / "answers").write_bytes(content.encode() if isinstance(content, str) else content)
        return main(["check", "net.yaml", "answers", *options]), *capsys.readouterr()

    return checked


def workbook(*rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace('"', ""),
        "\ufeffWeek 4, answers\r\n\r\n" + CLEAN.upper().replace("\n", "\r\n,\r\n"),
        "sep=;\nID;Value\ndL/dh1[1];-0,013\ndL/dW1[1,1];-0,013\ndL/dW3[1,2];-0,06\nz1[1];1/2\n",
        CLEAN.replace('",', '"\t').replace("id,", "id\t").replace("],", "]\t").encode("utf-16"),
        CLEAN.replace("-", "−").replace("0.5", " ０．５ ").replace("dL/d", "∂L/∂"),
        "value,note,id\n-1.3×10⁻²,,dL/dh1[1]\n-1.3E-02,,dL/dW1[1, 1]\n≈ -.06,,dL/dW3[1,2]\n½,,z1[1]\n,,L\n",
        workbook(
            ["Title"],
            [],
            ["id", "value"],
            *zip([v["id"] for v in VERDICTS], [-0.013, "-0,013", -0.06, 0.5], strict=True),
        ),
    ],
    ids=range(8),
)
def test_each_way_of_saving_gives_the_same_verdicts(check, content):
    status, out, _ = check(content, "--json")
    assert (status, json.loads(out)) == (0, VERDICTS)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('id,value\nL,"1,234"\n', "answers:2: cell B2: '1,234' may be 1.234 or 1234"),
        ("id;value\nL;0,266\nh3[1];1.091\n", "cell B3: '1.091' may be"),
        ("id,value\nL,0,266\n", "cell C2: '266' stands past the last column"),
        ("id,value\nL,(0.266)\n", "cell B2: '(0.266)' may be an accountant's negative"),
        ("id,value\nL,soon\n", "cell B2: 'soon' is not a number"),
        ("id,value\nL,1/0\n", "cell B2: '1/0' is not a number"),
        ("id,value\nz9[1],1\n", "cell A2: there is no 'z9[1]'"),
        ("id,value,value\nL,1,2\n", "cell C1: this is a second 'value' column"),
        ('id,value\nL,"1\nz1[1],2\n', "cell B2: a quotation mark opens here"),
        ("L,0.266\n", "Start the table with: id,value"),
        ("id,value\n", "no rows under the header"),
        ("", "Start the table with: id,value"),
        ("编号,答案\nL,0.266\n".encode("gbk"), "--encoding gbk"),
        (b"PK\3\4 and no more", "can't be read as a workbook"),
        (workbook(["id", "value"], ["L", date(2020, 1, 3)]), "cell B2: this has become a date"),
        (workbook(["id", "value"], ["L", "=1/4"]), "cell B2: '=1/4' is not a number"),
    ],
    ids=range(16),
)
def test_what_is_unclear_is_refused_by_its_cell(check, content, message):
    status, out, err = check(content)
    assert (status, out) == (2, "")
    assert message in err


def test_an_encoding_may_be_named(check):
    assert "right" in check("编号,答案\nL,0.266\n".encode("gbk"), "--encoding", "gbk", "--json")[1]
    assert "'nosuch' is not known" in check(CLEAN, "--encoding", "nosuch")[2]


def test_a_wrong_answer_is_explained_with_the_right_line(check, tmp_path):
    check(CLEAN)
    done = run(tmp_path, "check", "net.yaml", "answers", "--lang", "en,zh")
    assert (done.returncode, done.stderr) == (0, "")
    for part in (
        "wrong, skip_lost",
        "along the skip connection was left out",
        "≈ -0.173",
        "漏掉了沿跳跃连接",
    ):
        assert part in done.stdout
    assert "1 right, 1 rounding, 1 follow_through, 1 wrong." in done.stdout


@pytest.mark.parametrize(
    ("text", "comma", "value", "places"),
    [
        ("0,250", False, "1/4", 3),
        ("1,250", True, "5/4", 3),
        ("1.250", False, "5/4", 3),
        ("1,234.5", False, "1234.5", 1),
        ("1.234,5", True, "1234.5", 1),
        ("1 234", False, "1234", 0),
        ("- 2.50 x 10^-3", False, "-0.0025", 5),
        ("0.25-", False, "-1/4", 2),
        ("(-0.5)", False, "-1/2", 1),
    ],
)
def test_numbers_keep_their_places(text, comma, value, places):
    assert read_claim(text, comma)[1:3] == (Fraction(value), places)


def test_what_only_looks_like_a_number_is_none():
    assert [read_claim(text).value for text in ("10²", "nan", "1e999", "27%", "1.2.3", "9" * 300)] == [
        None
    ] * 6
    with pytest.raises(Ambiguous):
        read_claim("-1,500")


DATES = ["4-Jan", "04-Jan", "Jan-04", "Jan-50", "4-Jan-27", "January 4, 2027", "04. Mrz", "04-janv", "1月4日"]
DATES += [
    "2027年1月4日",
    "1월 4일",
    "04/01/2027",
    "1/4/27",
    "2027/1/4",
    "04.01.2027",
    "2027-01-04 00:00:00",
    "1:04",
]
ERRORS = ["#NAME?", "#VALUE!", "#DIV/0!", "#REF!", "#N/A", "#WERT!", "#名称?", "Err:509"]
DAMAGED = {
    **dict.fromkeys(DATES, "has become a date"),
    **dict.fromkeys(ERRORS, "is a spreadsheet's error"),
    "########": "Widen the column",
}


@pytest.fixture
def read_class(tmp_path):
    def read(content):
        path = tmp_path / "class"
        if isinstance(content, Workbook):
            content.save(path)
        else:
            path.write_text(content, encoding="utf-8")
        return ClassAnswers(open_answers(path)[0], ["L"], 2, lambda cell: cell.text)

    return read


@pytest.mark.parametrize("text", DAMAGED)
def test_an_answer_that_a_spreadsheet_damaged_is_refused_and_never_marked_wrong(read_class, text):
    with pytest.raises(Refusal) as caught:
        read_class(f'student,variant,L\n1,1,0.5\n2,1,"{text}"\n')
    assert all(part in str(caught.value) for part in ("cell C3", text, DAMAGED[text], "as text"))


def test_check_names_the_damage_too(check):
    status, _, err = check("id,value\nL,4-Jan\n#NAME?,1\n")
    assert status == 2
    assert "cell B2: this has become a date" in err
    assert "cell A3: '#NAME?' is a spreadsheet's error" in err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("student,variant,L\n2.02412E+11,1,0.5\n", "A2: a spreadsheet has rounded this student number"),
        ("student;variant;L\n2,02412E+11;1;0,5\n", "last digits are lost"),
        ("student,variant,L\n2E+11,1,0.5\n2E+11,1,0.5\n", "A3: a spreadsheet has rounded"),
        (workbook(["student", "variant", "L"], [110105200401011230, 1, 0.5]), "last digits are lost"),
        ('student,variant,L\n"202,412,345,678",1,0.5\n', "written this student number as an amount"),
        ("student,variant,L\n202412345678.00,1,0.5\n", "written this student number as an amount"),
        ("student,variant,L\n12-Mar,1,0.5\n", "turned this student number into a date"),
        ("student,variant,L\n####,1,0.5\n", "where the student number does not fit"),
        ("student,variant,L\n1,#REF!,0.5\n", "B2: '#REF!' is a spreadsheet's error"),
        ("student,variant,id,value\n1,1,#NAME?,0.5\n", "C2: '#NAME?' is a spreadsheet's error"),
    ],
    ids=range(10),
)
def test_a_damaged_student_number_variant_or_id_is_refused(read_class, content, message):
    with pytest.raises(Refusal, match=re.escape(message)):
        read_class(content)


def test_what_only_resembles_damage_is_read(read_class):
    students = ["202412345678", "110105200401011230", "2024-01-15", "jan.01", "mar12", "21E105", "Jan", "#12"]
    answers = ["1/4", "1.2E+03", "1.23E-05", "-1/12", "10.5", "1.234.567", "maybe", "12/2027"]
    rows = "".join(f"{student},1,{answer}\n" for student, answer in zip(students, answers, strict=True))
    found = read_class("student,variant,L\n" + rows).students
    assert [(one.id, one.claims["L"].text) for one in found] == list(zip(students, answers, strict=True))
    assert (
        read_class(workbook(["student", "variant", "L"], [202412345678, 1, 0.5])).students[0].id
        == students[0]
    )
