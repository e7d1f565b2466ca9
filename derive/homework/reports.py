"""The tables and sentences of a student's feedback, and of the class's summary."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from derive.document.nodes import Paragraph, Table
from derive.document.phrases import Phrases
from derive.document.tables import BAR, HEADING, MATHS, NUMBER, TEXT, table
from derive.document.text import Strong, text_of
from derive.equations.variable import Variable
from derive.homework.grades import Grade, Summary
from derive.homework.judge import Judgement
from derive.maths.tex import tex
from derive.maths.tree import Row

HARDEST = 10  # questions that the summary lists
QUOTED, TABULATED = 40, 24  # characters of an answer


def _as_typed(answer: str, most: int) -> str:
    return (answer if len(answer) <= most else answer[: most - 1] + "…").replace("-", "−")


class Feedback:
    """What a student typed stays plain text."""

    def __init__(
        self,
        grade: Grade,
        judgements: Mapping[str, Judgement],
        asked: Mapping[str, Variable],
        phrases: Phrases,
        words: Any,
    ) -> None:
        self._grade, self._asked, self._phrases, self._words = grade, asked, phrases, words
        self.mistakes = [judgements[name] for name in asked if grade.marks[name].is_mistake]
        self.student = Paragraph((Strong((grade.student.id,)), f" {grade.student.name}".rstrip()))

    def explained(self, mistake: Judgement) -> Paragraph:
        words, symbol = self._words, self._phrases.sym
        given = text_of(words.you_gave(tex(symbol(mistake.variable))))
        answer = Strong((_as_typed(mistake.claim.text, QUOTED),))
        cause = words.slip_sentence(mistake.slip) if mistake.slip else words.unnamed(mistake)
        origin = words.origin(f"${tex(symbol(mistake.origin))}$") if mistake.origin else ""
        return Paragraph((*given, " ", answer, words.full_stop, *text_of(cause + origin)))

    @property
    def marks(self) -> Table:
        marks, claims, rows = self._grade.marks, self._grade.student.claims, []
        for name, variable in self._asked.items():
            typed = _as_typed(claims[name].text, TABULATED) if name in claims else None
            rows.append(
                [
                    self._phrases.sym(variable),
                    typed,
                    self._phrases.shown(variable),
                    self._words.verdict(marks[name]),
                ]
            )
        made = table(self._words.mark_heads, [MATHS, NUMBER, NUMBER, TEXT], rows)
        return replace(made, verdicts=[marks[name].outcome for name in self._asked])


def slips_table(summary: Summary, words: Any) -> Table:
    counts = [(words.slip_names[slip], words.slip_advice[slip], count) for slip, count in summary.slips]
    if summary.unexplained:
        counts.append((words.no_slip_name(), words.no_slip_advice(), summary.unexplained))
    rows = [[*row, row[-1] / len(summary.present)] for row in counts]
    return table(words.slip_heads, [HEADING, TEXT, NUMBER, BAR], rows)


def hardest_table(summary: Summary, symbols: Mapping[str, Row], words: Any) -> Table:
    rows = []
    for lost in summary.hardest[:HARDEST]:
        part = (lost.wrong + lost.blank) / len(summary.present)
        rows.append([symbols[lost.id], words.commonest(lost), lost.wrong, lost.blank, part])
    return table(words.hardest_heads, [MATHS, TEXT, NUMBER, NUMBER, BAR], rows)
