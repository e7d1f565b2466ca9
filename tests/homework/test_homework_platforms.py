"""Moodle's and Canvas's files, read by the rules of their importers. Neither platform is run.

Moodle: question/format/xml/format.php and question/type/multianswer/. Canvas: gems/plugins/qti_exporter/ and
lib/cc/.
"""

import csv
import html
import re
from base64 import b64decode
from decimal import Decimal
from fractions import Fraction
from urllib.parse import unquote
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest
from support import REFERENCE, WITH_NUMBERS, config_of

from derive.commands import main
from derive.config import load_config
from derive.homework import moodle, qti
from derive.homework.claims import read_claim
from derive.homework.folder import Exercise, read_exercise
from derive.homework.pages import Problem
from derive.homework.questions import Questions
from derive.homework.quiz import Quiz
from derive.values.derivation import Derivation
from derive.values.rounding import rounded

WORDS = r"<b>Mind</b> {1:SA:=this} {#1} \(x\) $$y$$ ]]> & so on"
FIELD = re.compile(r"\{(\d*):([A-Z_]+):(.*?)(?<!\\)\}", re.DOTALL)
CHOICE = re.compile(r"(=|%0%)(-?\d+(?:\.\d+)?):(\d+(?:\.\d+)?)(?:#(.*))?")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("platforms")
    (folder / "net.yaml").write_text(REFERENCE, encoding="utf-8")
    options = ["--variants", "2", "--ask", "yhat[1],L,dL/dh1,dL/dW3,W5[1,1]@1", "--marks", "L=0.5,dL/dW3=2"]
    options += ["--instructions", WORDS, "--set", "title=Week 4/5 & <more>", "--format", "moodle,canvas"]
    assert main(["exercise", str(folder / "net.yaml"), *options, "--out", str(folder)]) == 0
    return folder


def problem_in(folder, number):
    return Problem(load_config(folder / f"variant-0{number}.yaml"), read_exercise(folder).asked)


def answer(problem, variable):
    return Decimal(rounded(problem.derivation[variable], problem.judge.decimals).text)


def assert_marks_as_we_do(problem, variable, is_accepted):
    for units in range(-12, 13):
        typed = answer(problem, variable) + Decimal(units) / 1000
        (judged,) = problem.judge([(variable, read_claim(f"{typed:.3f}"))])
        assert is_accepted(typed) == (judged.verdict in ("right", "rounding")), (variable.id, typed)


# Moodle


def clozes(folder, language="en"):
    return ElementTree.parse(folder / f"moodle.{language}.xml").findall("question[@type='cloze']")


def fields(text):
    """Each one's weight, and its choices: whether it is right, its value, its tolerance and its feedback."""
    found = []
    for weight, kind, choices in FIELD.findall(text):
        assert kind == "NUMERICAL"
        read = [CHOICE.fullmatch(choice).groups("") for choice in choices.split("~")]
        found.append(
            (int(weight), [(a == "=", Decimal(b), Decimal(c), html.unescape(d)) for a, b, c, d in read])
        )
    return found


def chosen(choices, typed):
    """Moodle takes the first that fits."""
    return next((choice for choice in choices if abs(typed - choice[1]) <= choice[2]), (False, 0, 0, ""))


def test_moodle_has_one_category_and_a_question_for_each_variant(folder):
    category, *others = ElementTree.parse(folder / "moodle.zh.xml").getroot()
    assert category.findtext("category/text") == "$course$/top/Week 4//5 & <more>"
    openings = [question.findtext("questiontext/text").partition("\n")[0] for question in others]
    assert openings == ["<p>[variant 01]</p>", "<p>[variant 02]</p>"]


def test_moodle_s_fields_come_in_order_with_our_marks_and_tolerances(folder):
    problem, found = problem_in(folder, 2), fields(clozes(folder)[1].findtext("questiontext/text"))
    assert [Fraction(weight, 2) for weight, _ in found] == list(read_exercise(folder).worth.values())
    for variable, (_, choices) in zip(problem.asked.values(), found, strict=True):
        assert choices[0][:2] == (True, answer(problem, variable))
        assert_marks_as_we_do(problem, variable, lambda typed, choices=choices: chosen(choices, typed)[0])


def test_moodle_names_a_slip(folder):
    problem = problem_in(folder, 1)
    found = dict(zip(problem.asked, fields(clozes(folder)[0].findtext("questiontext/text")), strict=True))
    old = Decimal(rounded(problem.derivation[problem.derivation.ids["W5[1,1]"]], 3).text)
    assert "left at its old value" in chosen(found["W5[1,1]@1"][1], old)[3]
    assert (
        "½" in chosen(found["L"][1], Decimal(rounded(2 * problem.derivation[problem.asked["L"]], 3).text))[3]
    )


def test_moodle_has_the_figure_and_afterwards_the_working(folder):
    question, problem = clozes(folder)[0], problem_in(folder, 1)
    files = {file.get("name"): b64decode(file.text) for file in question.findall("questiontext/file")}
    assert re.findall(r'src="@@PLUGINFILE@@/(.*?)"', question.findtext("questiontext/text")) == list(files)
    assert [ElementTree.fromstring(data).tag[-3:] for data in files.values()] == ["svg"]
    working = question.findtext("generalfeedback/text")
    assert [v.id for v in problem.asked.values() if str(answer(problem, v)) not in working] == []


def test_the_lecturer_s_words_stay_words(folder):
    paragraph = clozes(folder)[0].findtext("questiontext/text").split("\n")[1]
    assert html.unescape(re.sub(r"<[^>]*>", "", paragraph)) == WORDS
    assert not re.search(r"\{|\\\(|\$\$|<b>", paragraph)


def test_a_moodle_attempt_comes_back_and_is_marked(folder, tmp_path):
    text = clozes(folder)[1].findtext("questiontext/text")
    summary = html.unescape(re.sub(r"<[^>]*>", "", FIELD.sub("_____", text)))
    response = "; ".join(f"part {n}: {choices[0][1]}" for n, (_, choices) in enumerate(fields(text), 1))
    header = ["Last name", "First name", "Email address", "Grade/10.00", "Question 1", "Response 1"]
    assert score(folder, tmp_path, header, ["Lee", "Ann", "a@example.org", "10", summary, response]) == "12.5"


def score(folder, tmp_path, *rows):
    with (tmp_path / "report.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    assert (
        main(["mark", str(folder), str(tmp_path / "report.csv"), "--lang", "en", "--out", str(tmp_path)]) == 0
    )
    with (tmp_path / "grades.csv").open(encoding="utf-8-sig") as file:
        return next(csv.DictReader(file))["score"]


# Canvas


def package(folder):
    with ZipFile(folder / "qti.en.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def quizzes(files):
    manifest = ElementTree.fromstring(files["imsmanifest.xml"])
    paths = [file.get("href") for file in manifest.findall(".//{*}resource[@type='imsqti_xmlv1p2']/{*}file")]
    return [ElementTree.fromstring(files[path]).find("{*}assessment") for path in paths]


def bounds(item):
    """Canvas gives full marks for every condition that has numbers, so there must be only one."""
    (low,), (high,) = (item.findall(f".//{{*}}{side}") for side in ("vargte", "varlte"))
    return Decimal(low.text), Decimal(high.text)


def test_canvas_finds_each_file_each_description_and_each_figure(folder):
    files = package(folder)
    manifest = ElementTree.fromstring(files["imsmanifest.xml"])
    assert {file.get("href") for file in manifest.findall(".//{*}file")} == files.keys() - {"imsmanifest.xml"}
    for number, quiz in enumerate(quizzes(files), 1):
        meta = ElementTree.fromstring(files[f"{quiz.get('ident')}/assessment_meta.xml"])
        assert meta.findtext("{*}title") == f"[variant 0{number}] Week 4/5 & <more>"
        assert meta.findtext("{*}points_possible") == "12.5"
        description = meta.findtext("{*}description")
        (source,) = re.findall(r'src="(.*?)"', description)
        assert unquote(source).removeprefix("$IMS-CC-FILEBASE$/") in files
        assert "<math" in description and not re.search("<svg|<style|<mspace", description)
    idents = [one.get("ident") for quiz in quizzes(files) for one in (quiz, *quiz.findall(".//{*}item"))]
    assert len(set(idents)) == len(idents) == 2 * 10


def test_canvas_s_questions_come_in_order_with_our_marks_and_tolerances(folder):
    problem, items = problem_in(folder, 2), quizzes(package(folder))[1].findall(".//{*}item")
    for (name, marks), item in zip(read_exercise(folder).worth.items(), items, strict=True):
        kind, points = (entry.text for entry in item.findall(".//{*}fieldentry"))
        assert (kind, Fraction(points), item.get("title")) == ("numerical_question", marks, name)
        low, high = bounds(item)
        assert_marks_as_we_do(problem, problem.asked[name], lambda typed, a=low, b=high: a <= typed <= b)
        shown = {one.get("linkrefid") for one in item.findall(".//{*}displayfeedback")}
        assert shown == {one.get("ident") for one in item.findall("{*}itemfeedback")}


def test_a_canvas_attempt_comes_back_and_is_marked(folder, tmp_path):
    problem, header, row = problem_in(folder, 2), ["name", "id", "submitted"], ["Ann", "91", "2027-01-04"]
    for number, item in enumerate(quizzes(package(folder))[1].findall(".//{*}item"), 1000):
        text = html.unescape(re.sub(r"<[^>]*>", "", item.findtext("{*}presentation//{*}mattext")))
        header += [f"{number}: {text}", "1"]
        row += [answer(problem, problem.asked[item.get("title")]), "1"]
    assert score(folder, tmp_path, [*header, "score"], [*row, "12.5"]) == "12.5"


def test_more_places_than_canvas_keeps_are_refused(folder, capsys):
    options = ["--format", "qti", "--set", "decimals=5", "--out", str(folder / "other")]
    assert main(["exercise", str(folder / "net.yaml"), *options]) == 2
    assert "--set decimals=4" in capsys.readouterr().err


@pytest.mark.parametrize("example", WITH_NUMBERS)
def test_each_example_keeps_to_both_platforms_limits(example):
    config = config_of(example, "decimals=4")
    asked = [variable.id for variable in Questions(Derivation(config)).chosen("forward,gradients")]
    problem = Problem(config, [asked[0], asked[-1]])
    quiz = Quiz(problem, Exercise(1, 0, list(problem.asked), ["zh"]), 1)
    (cloze,) = moodle.parts(quiz, "zh").values()
    assert len(fields(ElementTree.fromstring(cloze).findtext("questiontext/text"))) == 2
    assessment, *_ = map(ElementTree.fromstring, qti.parts(quiz, "zh").values())
    for item, variable in zip(assessment.findall(".//{*}item"), problem.asked.values(), strict=True):
        low, high = bounds(item)
        assert low <= answer(problem, variable) <= high
        assert all(20 < len(text.text) <= 5 * 1024 for text in item.findall(".//{*}mattext"))
