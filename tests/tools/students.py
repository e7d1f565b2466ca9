"""Simulated students. Those who slip do their own backpropagation, and share no code with the marker."""

import math
from collections import Counter
from random import Random

from gmpy2 import mpq
from habits import BAD_HABITS, with_habit

from derive.homework.claims import read_claim
from derive.values.arithmetic import Undefined
from derive.values.program import Program
from derive.values.rounding import as_ratio, rounded

HABITS = (
    "every digit",
    "each step",
    "own answers",
    "one more place",
    "now and then",
    "long answers",
    "halves to even",
)
SLIPS = (
    "no_transpose",
    "updated_weights",
    "skip_lost",
    "one_path",
    "slope_lost",
    "bias_lost",
    "sign",
    "factor",
)


def honest(derivation, asked, habit, chance):
    """The answers of somebody who makes no mistake, in any kind of network."""
    places = derivation.config.decimals
    constant = {v for v, equation in derivation.equations.items() if equation.form.is_constant}
    asked_set = set(asked)

    def carried(variable, value):
        keeps = {
            "every digit": True,
            "own answers": variable not in asked_set,
            "now and then": chance.random() < 0.5,
            "long answers": variable in asked_set,
        }
        if keeps.get(habit) or variable in constant:
            return value
        if habit == "halves to even" and (variable.role == "gradient" or not variable.of):
            return round(as_ratio(value) * 10**places) / (as_ratio(value) * 0 + 10**places)
        return rounded(value, places + (habit == "one more place")).value

    values = Program(derivation.network.equations)(derivation.givens, carried)
    written = places + 3 * (habit == "long answers")
    return {
        v: f"{float(values[v]):.{written}f}" if habit != "each step" else rounded(values[v], places).text
        for v in asked
    }


FUNCTIONS = {
    "identity": (lambda z: z, lambda z, a: 1),
    "relu": (lambda z: max(z, 0), lambda z, a: float(z > 0)),
    "sigmoid": (lambda z: 1 / (1 + math.exp(-z)), lambda z, a: a * (1 - a)),
    "tanh": (math.tanh, lambda z, a: 1 - a * a),
}


def by_hand(config, slip=None, where=None, rounds=False):
    """One step of a dense network with half the squared error, by id. `where` is a layer, or None for all."""
    values, last, lr = {}, len(config.layers), float(config.lr)

    def slips(name, layer=None):
        return slip == name and (where is None or layer is None or where == layer)

    def write(name, numbers, after=""):
        numbers = [round(n, config.decimals) if rounds else n for n in numbers]
        values.update({name % i + after: n for i, n in enumerate(numbers, 1)})
        return numbers

    outputs, sums, activations = [list(map(float, config.input[0]))], [None], [None]
    for k, layer in enumerate(config.layers, 1):
        bias = [0] * len(layer.weights) if slips("bias_lost", k) or not layer.bias else layer.bias
        rows = zip(layer.weights, bias, strict=True)
        sums.append(
            write(f"z{k}[%d]", [sum(map(lambda w, x: w * x, row, outputs[-1])) + b for row, b in rows])
        )
        activations.append(write(f"a{k}[%d]", map(FUNCTIONS[layer.activation][0], sums[k])))
        skipped = [0] * len(layer.weights) if layer.residual is None else outputs[layer.residual]
        outputs.append(write(f"h{k}[%d]", map(lambda a, s: a + s, activations[k], skipped)))
    errors = [output - float(y) for output, y in zip(outputs[-1], config.target[0], strict=True)]
    values["L"] = sum(error**2 for error in errors) / 2

    ascends = slips("sign") and where == last
    scale = -1 if slips("sign") and not ascends else 2 if slips("factor") else 1
    arriving = [[0.0] * len(output) for output in outputs[:-1]] + [[scale * error for error in errors]]
    for k, layer in reversed(list(enumerate(config.layers, 1))):
        above = write(f"dL/dh{k}[%d]", arriving[k])
        slopes = map(FUNCTIONS[layer.activation][1], sums[k], activations[k])
        deltas = write(
            f"dL/dz{k}[%d]", map(lambda g, s, k=k: g * (1 if slips("slope_lost", k) else s), above, slopes)
        )
        step, weights = lr if ascends else -lr, []
        for i, (row, delta) in enumerate(zip(layer.weights, deltas, strict=True), 1):
            gradients = write(f"dL/dW{k}[{i},%d]", [delta * x for x in outputs[k - 1]])
            new = write(f"W{k}[{i},%d]", map(lambda w, g, step=step: w + step * g, row, gradients), "@1")
            weights.append(new if slips("updated_weights", k) else row)
        write(
            f"b{k}[%d]",
            map(lambda b, g, step=step: b + step * g, layer.bias, write(f"dL/db{k}[%d]", deltas)),
            "@1",
        )
        if slips("no_transpose", k) and len(layer.weights) == len(weights[0]):
            weights = list(zip(*weights, strict=True))
        for j in range(len(weights[0])):
            terms = [delta * row[j] for delta, row in zip(deltas, weights, strict=True)]
            arriving[k - 1][j] += terms[0] if slips("one_path", k) else sum(terms)
        if layer.residual is not None and not slips("skip_lost", k):
            arriving[layer.residual] = list(map(lambda g, s: g + s, arriving[layer.residual], above))
    return values


def slipping(derivation, asked, slip, where, rounds):
    values = by_hand(derivation.config, slip, where, rounds)
    found = {v: next(values[n.id] for n in derivation.network.names(v) if n.id in values) for v in asked}
    return {v: f"{value:.{derivation.config.decimals}f}" for v, value in found.items()}


def judged(judge, answers):
    return judge([(variable, read_claim(text)) for variable, text in answers.items()])


def examine(judge, asked, seed, dense=True):
    """Counts for one variant: every habit, every slip, and answers that are simply wrong."""
    chance, counts, derivation = Random(seed), Counter(), judge.derivation
    for habit in HABITS:
        verdicts = {one.verdict for one in judged(judge, honest(derivation, asked, habit, chance))}
        counts.update({"honest": 1, "honest marked wrong": int(bool(verdicts - {"right", "rounding"}))})
    for slip in SLIPS if dense else ():
        where = chance.choice([None, chance.randint(1, len(derivation.config.layers))])
        if by_hand(derivation.config, slip, where) == by_hand(derivation.config):
            where = None
        answers = slipping(derivation, asked, slip, where, rounds=chance.random() < 0.5)
        if slipping(derivation, asked, slip, where, False) == slipping(derivation, asked, None, None, False):
            continue  # It changes no answer here.
        wrong = [one for one in judged(judge, answers) if one.verdict == "wrong" and not one.no_work]
        names = {one.slip and one.slip.name for one in wrong}
        counts["planted"] += 1
        counts["named" if names == {slip} else "misnamed" if wrong else "within rounding"] += 1
        counts["cost once"] += sum(not one.repeated for one in wrong) == 1
    true = honest(derivation, asked, "every digit", chance)
    for variable in chance.sample(asked, min(len(asked), 10)):
        size = max(abs(float(true[variable])), 10 * float(judge.unit))
        for kind, guess in (("random", chance.uniform(-1, 1)), ("near", size * chance.uniform(-2, 2))):
            text = f"{guess:.{judge.decimals}f}"
            if float(text) != float(true[variable]):
                one = judged(judge, true | {variable: text})[asked.index(variable)]
                counts.update(
                    {
                        kind: 1,
                        f"{kind} credited": int(one.verdict != "wrong"),
                        f"{kind} named": int(bool(one.slip)),
                    }
                )
    return counts


def score(judgements):
    return sum(one.verdict != "wrong" or one.repeated for one in judgements)


def idle_papers(derivation, asked, chance):
    """Papers with no work behind them, by kind."""
    places, givens = derivation.config.decimals, derivation.givens
    old = {v: f"{float(givens[v.after(-1)]):g}" for v in asked if v.after(-1) in givens}
    numbers = [f"{float(number):g}" for number in givens.values()]
    constants = ("0", "1", "-1", "0.5", "0.1", f"{10**-places:.{places}f}", f"{chance.uniform(-1, 1):.2f}")
    for constant in constants:
        yield "constant", dict.fromkeys(asked, constant)
        yield "copied", dict.fromkeys(asked, constant) | old
    yield "copied", {v: chance.choice(numbers) for v in asked} | old
    for written in (1, 2, places):
        yield "random", {v: f"{chance.uniform(-1, 1):.{written}f}" for v in asked}
    yield "random", {v: f"{chance.uniform(-0.05, 0.05):.{places}f}" for v in asked}


def examine_idle(judge, asked, seed):
    """Counts for one variant. To be overpaid is to get a tenth of the marks beyond the right answers."""
    counts = Counter()
    for _, answers in idle_papers(judge.derivation, asked, Random(seed)):
        results = judged(judge, answers)
        unearned = score(results) - sum(one.verdict == "right" for one in results)
        names = {one.slip.name for one in results if one.slip} - {"not_updated"}
        counts.update(
            {"idle": 1, "idle overpaid": int(10 * unearned > len(asked)), "idle named": int(bool(names))}
        )
    return counts


def examine_habit(judge, asked, habit):
    """Counts for one variant, or none if the habit changes no answer by more than rounding can."""
    answers = with_habit(judge.derivation, asked, habit)
    results = judged(judge, answers) if answers else []
    wrong = [one for one in results if one.verdict == "wrong" and not one.no_work]
    if not wrong:
        return Counter()
    cost = sum(not one.repeated for one in wrong)
    return Counter(
        {
            "habits": 1,
            "habit named": int({one.slip and one.slip.name for one in wrong} == {BAD_HABITS[habit]}),
            "habit cost as due": int(cost == (len(wrong) if habit == "not updated" else 1)),
            "habit made trivial": int(any(one.no_work for one in results)),
        }
    )


def examine_miscalculation(judge, asked, seed):
    """Counts for a student who gets one answer wrong for no reason, and works on from it faultlessly."""
    chance, derivation = Random(seed), judge.derivation
    spoilt = chance.choice(asked)
    error = mpq(chance.choice((-1, 1)) * chance.randint(30, 200), 1000)

    def carried(variable, value):
        return rounded(value + error, judge.decimals).value if variable == spoilt else value

    try:
        values = Program(derivation.network.equations)(derivation.givens, carried)
    except Undefined:
        return Counter()
    results = judged(judge, {v: f"{float(values[v]):.{judge.decimals}f}" for v in asked})
    cost = len(asked) - score(results) - sum(one.no_work for one in results)
    trivial = any(one.no_work for one in results)
    return Counter({"miscalculated": 1, "lost more than one": int(cost > 1), "made trivial": int(trivial)})
