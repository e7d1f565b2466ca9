"""`derive check`"""

import json
import sys
from argparse import Namespace
from collections import Counter
from typing import TYPE_CHECKING, Any

from derive.commands.options import read_options
from derive.config.fields import noting
from derive.homework.answers import read_claims
from derive.homework.claims import Claim, asks_formula
from derive.homework.table import Cell
from derive.refusal import Fault, Refusal, printable, quoted

if TYPE_CHECKING:
    from derive.homework.formula_questions.judge import FormulaJudge, FormulaJudgement
    from derive.homework.judge import Judgement
    from derive.values.reach import Reach

    Judged = list[tuple[str, Judgement | FormulaJudgement]]  # each with its id

ALIGNED = 40  # characters: a longer claim does not push the others' verdicts along


def run(options: Namespace) -> None:
    config, _ = read_options(options)
    rows = read_claims(options.answers, options.encoding)
    # Imported only now, so that a refusal does not wait for SymPy.
    from derive.commands.build import derive
    from derive.values.reach import Reach

    reach = Reach(derive(config))
    for name, claim in rows:
        if not claim:
            print(name.fault("this has no value, so it is not judged."), file=sys.stderr)
    judged = _judged(reach, [(name, claim) for name, claim in rows if claim])
    if options.json:
        entries = ({"id": name, "verdict": j.verdict, "slip": j.slip and j.slip.name} for name, j in judged)
        print("[" + ",\n ".join(map(json.dumps, entries)) + "]")
    else:
        languages = config.language if options.lang else config.language[:1]
        print(*(_report(reach, judged, language) for language in languages), sep="\n\n")


def _judged(reach: "Reach", rows: list[tuple[Cell, Claim]]) -> "Judged":
    """In the table's order."""
    from derive.homework.formula_questions.judge import FormulaJudge
    from derive.homework.judge import Judge

    faults: list[Fault] = []
    formula_judge = FormulaJudge(reach.derivation)
    found: dict[Cell, tuple[str, Judgement | FormulaJudgement]] = {}
    numbers = {}
    for name, claim in rows:
        with noting(faults):
            if formula := _as_formula(formula_judge, name, claim):
                found[name] = formula_judge.names.gradient_id(formula.subject), formula
            else:
                numbers[name] = name.found(reach.find), claim
    if faults:
        raise Refusal(*faults)
    if numbers:
        derivation = reach.followed([variable for variable, _ in numbers.values()])
        for name, one in zip(numbers, Judge(derivation)(list(numbers.values())), strict=True):
            found[name] = name.text if name.text in derivation.ids else one.variable.id, one
    return [found[name] for name, _ in rows]


def _as_formula(judge: "FormulaJudge", name: Cell, claim: Claim) -> "FormulaJudgement | None":
    """None for a number. The gradient by a lone number may be given either way."""
    subject, in_symbols = judge.names.subject(name.text), judge.names.network.config.in_symbols
    if subject and (subject.rank or in_symbols or asks_formula(name.text) or claim.value is None):
        return judge(subject, claim)
    if in_symbols or claim.value is None:
        cause = "this config has no numbers" if in_symbols else "a formula is given"
        cure = f"Name a whole gradient, such as {judge.names.example}, and give its formula."
        raise Refusal(name.fault(f"{cause}, and {quoted(name.text)} is not a gradient that has one. {cure}"))
    return None


def _report(reach: "Reach", judged: "Judged", language: str) -> str:
    from derive.document.templates import templates_in
    from derive.homework.formula_questions.pages import sentence
    from derive.homework.judge import VERDICTS, WRONG, Judgement
    from derive.homework.pages import words

    say, lines = words(language), []
    claims = [f"{name} = {printable(' '.join(one.claim.text.split()))}" for name, one in judged]
    width = max((len(claim) for claim in claims if len(claim) <= ALIGNED), default=0)
    for claim, (_, one) in zip(claims, judged, strict=True):
        verdict = f"{claim:<{width}}  {one.verdict}" + (f", {one.slip.name}" if one.slip else "")
        if isinstance(one, Judgement):
            lines += _about_number(reach, one, verdict, say)
        else:
            lines.append(verdict)
            lines += ["    " + sentence(one, language, templates_in())] if one.verdict == WRONG else []
    counts = Counter(one.verdict for _, one in judged)
    return "\n".join([*lines, "", say.tally([(verdict, counts[verdict]) for verdict in VERDICTS])]).lstrip()


def _about_number(reach: "Reach", one: "Judgement", verdict: str, say: Any) -> list[str]:
    from derive.explain.plain import Plain
    from derive.formats.terminal import laid_out
    from derive.homework.judge import RIGHT, WRONG
    from derive.working.lines import Working

    if one.verdict == RIGHT:
        return [verdict]
    working = Working(reach.worked(one.variable))
    if one.verdict != WRONG:
        return [f"{verdict}  {say.true_value(working.shown(one.variable).text)}"]
    origin = say.origin(one.origin.id) if one.origin else ""
    cause = say.slip_sentence(one.slip) + origin if one.slip else say.unnamed(one)
    return [verdict, f"    {cause}", laid_out(Plain(working).line(one.variable), indent="    ")]
