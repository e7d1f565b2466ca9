"""`derive check`"""

import json
import sys
from argparse import Namespace
from collections import Counter
from typing import TYPE_CHECKING

from derive.commands.options import read_options
from derive.config.fields import noting
from derive.homework.answers import read_claims
from derive.refusal import Fault, Refusal

if TYPE_CHECKING:
    from derive.homework.judge import Judgement
    from derive.values.reach import Reach


def run(options: Namespace) -> None:
    config, _ = read_options(options)
    rows = read_claims(options.answers, options.encoding)
    # Imported only now, so that a refusal does not wait for SymPy.
    from derive.commands.build import derive
    from derive.homework.judge import Judge
    from derive.values.reach import Reach

    reach = Reach(derive(config))
    faults: list[Fault] = []
    typed, claims = [], []
    for cell, claim in rows:
        if not claim:
            print(cell.fault("this has no value, so it is not judged."), file=sys.stderr)
            continue
        with noting(faults):
            claims.append((cell.found(reach.find), claim))
            typed.append(cell.text)
    if faults:
        raise Refusal(*faults)
    variables = [variable for variable, _ in claims]
    derivation = reach.followed(variables)
    names = [text if text in derivation.ids else v.id for text, v in zip(typed, variables, strict=True)]
    judged = list(zip(names, Judge(derivation)(claims), strict=True))
    if options.json:
        entries = ({"id": name, "verdict": j.verdict, "slip": j.slip and j.slip.name} for name, j in judged)
        print("[" + ",\n ".join(map(json.dumps, entries)) + "]")
    else:
        languages = config.language if options.lang else config.language[:1]
        print(*(_report(reach, judged, language) for language in languages), sep="\n\n")


def _report(reach: "Reach", judged: list[tuple[str, "Judgement"]], language: str) -> str:
    from derive.explain.plain import Plain
    from derive.formats.terminal import laid_out
    from derive.homework.judge import RIGHT, VERDICTS, WRONG
    from derive.homework.pages import words
    from derive.working.lines import Working

    say, lines = words(language), []
    claims = [f"{name} = {' '.join(one.claim.text.split())}" for name, one in judged]
    width = max(map(len, claims), default=0)
    for claim, (_, one) in zip(claims, judged, strict=True):
        working = Working(reach.worked(one.variable))
        true = say.true_value(working.shown(one.variable).text) if one.verdict not in (RIGHT, WRONG) else ""
        slip = f", {one.slip.name}" if one.slip else ""
        lines.append(f"{claim:<{width}}  {one.verdict}{slip}  {true}".rstrip())
        if one.verdict == WRONG:
            origin = say.origin(one.origin.id) if one.origin else ""
            lines.append("    " + (say.slip_sentence(one.slip) + origin if one.slip else say.unnamed(one)))
            lines.append(laid_out(Plain(working).line(one.variable), indent="    "))
    counts = Counter(one.verdict for _, one in judged)
    return "\n".join([*lines, "", say.tally([(verdict, counts[verdict]) for verdict in VERDICTS])]).lstrip()
