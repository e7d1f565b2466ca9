"""Moodle's report of a quiz's responses: Results, Responses, Download."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from derive.config.fields import lookup
from derive.homework.answers import COLUMNS, is_class_header, read_variant
from derive.homework.claims import asks_formula, is_blank
from derive.homework.returns.attempts import Attempt, Expected, columns_of, filled_in, typed_claim
from derive.homework.table import VARIANT_MARK, AnswerTable, Cell, Row
from derive.refusal import Fault, Refusal, quoted

_COLUMNS = {
    "last name": ("surname", "姓", "姓氏"),
    "first name": ("名", "名字"),
    "id number": ("学号", "编号", *COLUMNS["student"]),
    "username": ("用户名",),
    "email address": ("email", "电子邮件地址", "电子邮件", "email地址", "邮箱"),
    "started": ("started on", "开始于", "开始时间"),
    "completed": ("完成于", "完成时间", "已完成"),
    "variant": COLUMNS["variant"],
}
_ACCOUNTS = ("id number", "username", "email address")
_QUESTION = re.compile(r"(?i)(?:question|试题|题目|问题) ?(\d+)")
_RESPONSE = re.compile(r"(?i)(?:response|答案|回答|作答|答题) ?(\d+)")
_GRADE = re.compile(r"[^\W\d]+ ?/ ?\d+(?:[.,]\d+)?")  # Grade/10.00, in any language
_DOWNLOAD = "In Moodle, open Results, Responses, tick 'question text' and 'response', and download again"
NEAR = 0.01  # of a true value: near enough to show which question a column answers
LEAST_RIGHT = 0.2  # of all the answers: more than chance gives


def is_export(table: AnswerTable) -> bool:
    header, at = table.header, columns_of(table.header, _COLUMNS)
    if "last name" in at and ("started" in at or _numbered(header, _RESPONSE)):
        return True
    return any(_GRADE.fullmatch(cell.text) for cell in header[4:]) and not is_class_header(header)


def attempts(table: AnswerTable, expected: Expected, remarks: list[Fault]) -> list[Attempt]:
    header, at = table.header, columns_of(table.header, _COLUMNS)
    questions, responses = _numbered(header, _QUESTION), _numbered(header, _RESPONSE)
    renamed = {name: cell.column for cell in header if (name := expected.lookup(cell.text))}
    if not responses and not renamed:
        raise _refusal(header, f"the column 'Response 1' is needed. {_DOWNLOAD}, in English or Chinese.")
    names = [at[name] for name in ("first name", "last name") if name in at]
    account = filled_in(table.rows, at, *_ACCOUNTS)
    if account is None and not names:
        raise _refusal(header, "a column 'ID number' or 'Email address' is needed, to tell students apart.")

    found = []
    for row in table.rows:
        name, nothing = _full_name([row[column].text for column in names]), row[0]._replace(text="")
        attempt = Attempt(
            account="" if account is None else row[account].text,
            who=row[names[0]]._replace(text=name) if account is None else row[account],
            name=name,
            variant=row[at["variant"]] if "variant" in at else nothing,
            answers={name: row[column] for name, column in renamed.items()},
            when=row[at["started"]] if "started" in at else nothing,
            is_finished="completed" not in at or not is_blank(row[at["completed"]].text),
            accounts={name: row[at[name]].text for name in _ACCOUNTS if name in at},
        )
        for number in questions.keys() & responses.keys():
            _read_question(attempt, row[questions[number]], row[responses[number]], expected)
        found.append(attempt)
    if not any(attempt.answers for attempt in found):
        _read_in_order(table, list(responses.values()), found, expected, remarks)
    return found


def _refusal(header: Row, message: str) -> Refusal:
    return Refusal(Fault(header[0].source, header[0].row, message))


def _numbered(header: Row, heading: re.Pattern[str]) -> dict[str, int]:
    return {match[1]: cell.column for cell in header if (match := heading.fullmatch(cell.text))}


def _full_name(parts: list[str]) -> str:
    """A Chinese name has the family's first, and no space."""
    is_chinese = re.fullmatch("[\u3400-\u9fff]+", "".join(parts))
    return "".join(reversed(parts)) if is_chinese else " ".join(parts).strip()


def _read_question(attempt: Attempt, question: Cell, response: Cell, expected: Expected) -> None:
    """One of ours, which holds all the answers, or one of the lecturer's own, which names its id."""
    if mark := VARIANT_MARK.search(question.text):
        if attempt.answers:
            cause = "this attempt has a second variant. Only one can be marked"
            raise Refusal(question.fault(f"{cause}: remove the other's columns."))
        attempt.variant = question._replace(text=mark[1])
        attempt.answers = _answers_in(response, expected.asked)
    elif lookup(question.text.strip(":：?？ "), COLUMNS) == "variant":
        attempt.variant = response
    elif len(named := expected.named_in(question.text)) == 1 and named[0] not in attempt.answers:
        attempt.answers[named[0]] = response


def _answers_in(response: Cell, asked: Sequence[str]) -> dict[str, Cell]:
    if is_blank(response.text):
        return dict.fromkeys(asked, response)
    parts = list(_parts(response.text))
    if len(parts) != len(asked):
        cause = f"this response has {len(parts)} parts, and the exercise has {len(asked)} questions"
        raise Refusal(response.fault(f"{cause}. Give the folder that this quiz was made from."))
    return {name: response._replace(text=text, kind="typed") for name, text in zip(asked, parts, strict=True)}


def _parts(text: str) -> Iterator[str]:
    """From `part 1: 0.5; part 2: ; part 3: 1`. The word is in the language that the student used."""
    label = re.match(r"([^\d;]{1,12})1([^\d;:：]{0,6}[:：])", text)
    if not label:
        return
    rest, number = text[label.end() :], 1
    while True:
        number += 1
        part, following, rest = rest.partition(f"; {label[1]}{number}{label[2]}")
        yield part.strip()
        if not following:
            return


def _read_in_order(
    table: AnswerTable, columns: list[int], found: list[Attempt], expected: Expected, remarks: list[Fault]
) -> None:
    """Without the questions' text, there is only the order of the responses to go by."""
    header, asked = table.header, expected.asked
    pairs = [
        (row, attempt)
        for row, attempt in zip(table.rows, found, strict=True)
        if not all(is_blank(row[column].text) for column in columns)
    ]
    if not pairs:
        return
    is_cloze = len(columns) == 1 and any(_parts(pairs[0][0][columns[0]].text))
    types_variant = len(columns) == len(asked) + 1
    knows_variant = types_variant or expected.variants == 1 or any(one.variant.text for one in found)
    has_text = bool(_numbered(header, _QUESTION))
    if not knows_variant or not (is_cloze or types_variant or len(columns) == len(asked)):
        if has_text:
            cause = "no question here names a variant or an id of this exercise"
            raise _refusal(header, f"{cause}. Head the columns of responses with 'variant' and the ids.")
        cause = "the column 'Question 1' is needed, to tell which variant and question each response is to"
        raise _refusal(header, f"{cause}. {_DOWNLOAD}.")
    for row, attempt in pairs:
        cells = [row[column] for column in columns]
        if types_variant:
            attempt.variant = cells.pop(0)
        attempt.answers = _answers_in(cells[0], asked) if is_cloze else dict(zip(asked, cells, strict=True))
    if is_cloze:
        return
    if not _bears_out_order([attempt for _, attempt in pairs], expected):
        cause = "the responses don't fit the questions in order, so the column 'Question 1' is needed"
        raise _refusal(header, f"{cause}. {_DOWNLOAD}, or head the columns with 'variant' and the ids.")
    first = f"{quoted(header[columns[0]].text)} is the variant, and the other" if types_variant else "The"
    remarks.append(Fault(header[0].source, header[0].row, f"{first} responses follow the exercise's order."))


def _bears_out_order(found: list[Attempt], expected: Expected) -> bool:
    """Enough answers are right, and no column is mostly right for another question and never for its own."""
    numbers = [name for name in expected.asked if not asks_formula(name)]
    right = {name: dict.fromkeys(numbers, 0) for name in numbers}
    for attempt in found:
        with suppress(Refusal):  # A missing variant has its own message later.
            variant = read_variant(attempt.variant, attempt.who.text, expected.variants, expected.roster)
            true = {name: expected.true_value(variant, name) for name in numbers}
            for name, cell in attempt.answers.items():
                if value := typed_claim(cell.text, variant, name, expected).value:
                    for other in true:
                        right[name][other] += abs(float(value) - true[other]) <= NEAR * abs(true[other])
    own = sum(counts[name] for name, counts in right.items())
    return own >= LEAST_RIGHT * len(found) * len(right) and all(
        counts[name] or 2 * max(counts.values()) <= len(found) for name, counts in right.items()
    )
