"""Sheets, keys, the practice page and feedback, set with the handbook's own macros."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

from derive.config.model import Config
from derive.equations.variable import DERIVATIVES, Variable
from derive.formats.handbook import Handbook, blaming, environment
from derive.homework.grades import Grade, Summary
from derive.homework.judge import Judge, Judgement
from derive.homework.questions import Questions
from derive.homework.rules import Rules
from derive.typeset.links import without_links
from derive.values.derivation import Derivation
from derive.values.program import needed_for

MOST_REVEALED = 8  # lines of working behind one answer
LEAST_ROOM, ROW, MOST_ROOM = 12, 8, 200  # millimetres
ACROSS = 6  # numbers that are written in one row


@cache
def words(language: str, templates: Path | None = None) -> Any:
    with blaming(templates):
        return environment(templates).get_template(f"locales/{language}/homework.jinja").module


class Problem:
    """One variant, with what is asked about it."""

    def __init__(self, config: Config, asked: Sequence[str], templates: Path | None = None) -> None:
        # In full, since a sheet must state every number.
        self.derivation = Derivation(replace(config, detail="full", notes=()))
        self.asked = {name: self.derivation.find(name, config.source) for name in asked}
        self.questions = Questions(self.derivation)
        self.handbook, self._templates = Handbook(self.derivation, templates), templates

    @cached_property
    def judge(self) -> Judge:
        return Judge(self.derivation)

    def _render(self, page: str, language: str, **extra: Any) -> str:
        html = self.handbook.render(
            "homework",
            language,
            page,
            words=words(language, self._templates),
            asked=self.asked,
            parts=self.questions.by_part(self.asked.values()),
            rules=self._rules,
            defined=self._defined,
            runs=_runs,
            behind=self._behind,
            **extra,
        )
        return without_links(html)

    def sheet(self, language: str, number: int) -> str:
        return self._render("sheet", language, number=number, rows=self._rows)

    def key(self, language: str, number: int) -> str:
        return self._render("key", language, number=number, working=self._working)

    @cached_property
    def _working(self) -> dict[str, list[Variable]]:
        return self.questions.working(self.asked.values())

    @cached_property
    def _rules(self) -> Rules:
        vector = self.handbook.context["vector"]
        asked = list(self.asked.values())
        return Rules(self.derivation.network, asked, self._working, lambda v: r"\ldots" in vector(v))

    def _defined(self, share: Variable) -> str:
        """By the chain rule alone, which gives away no local derivative."""
        line = self.handbook.working.line(share)
        return f"{line.symbol} = {line.formulas[0].tex}" if line.formulas else line.symbol

    @cached_property
    def _lengths(self) -> dict[Variable, int]:
        """How many numbers each answer takes, with whatever is not asked on the way to it."""
        equations, lengths = self.derivation.equations, {}
        done: set[Variable] = set()
        for variable in self.asked.values():
            fresh = needed_for([variable], [e for e in equations.values() if e.variable not in done])
            done.update(equation.variable for equation in fresh)
            lengths[variable] = sum(len(e.operands) for e in fresh if not e.form.is_constant)
        return lengths

    def _rows(self, variables: list[Variable]) -> list[tuple[list[Variable], int]]:
        """Each row of questions, with its height in millimetres. Short questions stand two abreast."""
        rows, lengths = [], self._lengths
        for (short, _), run in groupby(variables, lambda v: (lengths[v] <= ACROSS // 2, v.whole)):
            members, abreast = list(run), 2 if short else 1
            rows += [members[i : i + abreast] for i in range(0, len(members), abreast)]
        return [(row, min(MOST_ROOM, LEAST_ROOM + ROW * (lengths[row[0]] // (ACROSS + 1)))) for row in rows]

    def _behind(self, variable: Variable) -> list[Variable]:
        """A quantity, after the last of the lines that lead to it from the other answers."""
        parts = self.questions.working([variable], set(self.asked.values()) - {variable})
        earlier = [v for members in parts.values() for v in members if v != variable]
        return [*earlier[-MOST_REVEALED:], variable]

    def practice(self, language: str) -> str:
        judge, asked, say = self.judge, list(self.asked.values()), words(language, self._templates)
        sentences: dict[str, int] = {}
        entries = {}
        for variable, pitfalls in judge.pitfalls(asked).items():
            allowed, true = (
                judge.allowed(variable),
                (self.derivation[variable], self.derivation.unrounded[variable]),
            )
            slips = [
                (
                    float(one.low),
                    float(one.high),
                    sentences.setdefault(say.slip_sentence(slip), len(sentences)),
                )
                for slip, one in pitfalls
            ]
            entries[variable.id] = {
                "true": list(map(float, true)),
                "allowed": [float(allowed.low), float(allowed.high)],
                "slips": list(dict.fromkeys(slips)),
            }
        data = {"decimals": judge.decimals, "entries": entries, "sentences": list(sentences)}
        return self._render("practice", language, data=data)

    def feedback(self, language: str, grade: Grade, judgements: dict[str, Judgement]) -> str:
        return self._render("feedback", language, grade=grade, judgements=judgements)

    def summary(self, language: str, summary: Summary) -> str:
        return self._render("summary", language, summary=summary)


def _runs(variables: Iterable[Variable]) -> list[list[Variable]]:
    """Neighbours that belong to one layer and one sample."""

    def place(variable: Variable) -> tuple[int, int]:
        subject = variable.of[variable.role in DERIVATIVES] if variable.of else variable
        return subject.layer, variable.sample

    return [list(run) for _, run in groupby(variables, place)]
