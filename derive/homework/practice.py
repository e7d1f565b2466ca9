"""The practice page. Its script gets each answer's range, and the equations, for following through."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Any

from sympy import Piecewise

from derive.config.write import config_text
from derive.equations.form import POSITION, slots
from derive.equations.functions import Expr, NamedFunction
from derive.equations.variable import Variable
from derive.formats import html
from derive.homework.pages import Problem, setting_words, words
from derive.homework.slips import Slip
from derive.homework.work import Rules


def practice_page(problems: Sequence[Problem], language: str) -> str:
    """As HTML, since it needs its script. Each problem is one go, with the same questions."""
    first, templates = problems[0], problems[0].handbook.templates
    say, setting = words(language, templates.own), setting_words(language, templates.own)
    sentences: dict[str, int] = {}

    def sentence(slip: Slip, is_sure: bool = True) -> int:
        text = say.slip_sentence(slip)
        return sentences.setdefault(str(text if is_sure else setting.perhaps(text)), len(sentences))

    def entries(problem: Problem) -> dict[str, Any]:
        judge, derivation, found = problem.judge, problem.derivation, {}
        for variable, slips in problem.pitfalls.items():
            allowed = judge.allowed(variable)
            ranges = ((float(r.low), float(r.high), sentence(slip, is_sure)) for slip, r, is_sure in slips)
            found[variable.id] = {
                "true": [float(derivation[variable]), float(derivation.unrounded[variable])],
                "allowed": [float(allowed.low), float(allowed.high)],
                "slips": list(dict.fromkeys(ranges)),
            }
        return found

    forms: dict[Expr, int] = {}

    def lines(rules: Rules) -> dict[str, Any]:
        return {
            variable.id: [forms.setdefault(expr, len(forms)), [operand.id for operand in operands]]
            for variable, (expr, operands) in rules.items()
        }

    habits = {slip: first.judge.slips.all[slip] for slip in first.judge.slips.common}
    needed = _needed(first, list(habits.values()))
    exercise = {
        "decimals": first.judge.decimals,
        "goes": [
            {"key": _key(problem), "givens": _givens(problem), "entries": entries(problem)}
            for problem in problems
        ],
        "lines": lines({v: rule for v, rule in first.judge.rules.items() if v in needed}),
        "habits": [
            [sentence(slip, False), lines({v: rule for v, rule in rules.items() if v in needed})]
            for slip, rules in habits.items()
        ],
        "forms": list(map(_tree, forms)),
        "sentences": list(sentences),
        "phrases": say.practice_phrases | setting.practice_phrases,
    }
    document, *others = (problem.practice(language) for problem in problems)
    script = {
        "exercise": exercise,
        "others": others,
        "later_text": "".join([*sentences, *exercise["phrases"].values(), "-+/.e"]),  # The script shows it.
        "no_script": say.no_script(),
    }
    return html.page(document, templates, "html/practice", False, **script)


def _key(problem: Problem) -> str:
    """Under which the browser keeps the entries. All local files share one store."""
    content = "\n".join([config_text(problem.derivation.config), *problem.asked])
    return f"practice-{sha256(content.encode()).hexdigest()[:16]}"


def _givens(problem: Problem) -> dict[str, float]:
    return {variable.id: float(value.exact) for variable, value in problem.judge.givens.items()}


def _needed(problem: Problem, habits: list[Rules]) -> set[Variable]:
    """All that an answer is worked from, rightly or not."""
    needed, waiting = set[Variable](), list(problem.asked.values())
    while waiting:
        if (variable := waiting.pop()) not in needed:
            needed.add(variable)
            for rules in (problem.judge.rules, *habits):
                waiting += rules[variable].operands if variable in rules else ()
    return needed


def _tree(expr: Expr) -> Any:
    """An operand's position, or a list of a function's name and its arguments."""
    if expr.is_Symbol:
        return POSITION[expr]
    if expr.is_Rational:
        return ["number", float(expr)]
    if isinstance(expr, Piecewise):
        (chosen, test), (otherwise, _) = expr.args
        return ["choose", *map(_tree, (test.gts, test.lts, chosen, otherwise))]
    parts = list(map(_tree, expr.args))
    if isinstance(expr, NamedFunction):
        return ["apply", _tree(expr.formula(*slots(len(parts)))), *parts]
    return [type(expr).__name__, *parts]
