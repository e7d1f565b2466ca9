"""Drawing variants: the config's own numbers are moved a little, and moved again until they are fair."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from random import Random
from typing import NamedTuple

from gmpy2 import mpq

from derive.config.model import Config
from derive.config.settings import set_number
from derive.config.write import config_text
from derive.equations.variable import LR, Variable
from derive.homework.fairness import Blind, Fairness
from derive.homework.judge import Judge
from derive.refusal import Fault, Refusal
from derive.values.derivation import Derivation
from derive.values.rounding import rounded

MOST_NUMBERS = 400  # to state on a sheet
TRIES = 1_000
FULL_TRIES = 60  # of those, the ones that pass the quick checks and get the slow ones
PATIENCE = 600  # tries in which numbers get no further unless each asked update shows
MOVED = 3  # numbers drawn again at each try, on average
REACH = 4  # steps to either side, at the least

Numbers = dict[Variable, Fraction]


class Variant(NamedTuple):
    text: str
    answers: tuple[str, ...]
    blind: Blind
    faults: tuple[str, ...] = ()  # Only the lecturer's own numbers may have any.


class Unfair(NamedTuple):
    faults: list[str]  # those that the search met most often first


def model_of(config: Config) -> Derivation:
    """The config as its variants will have it. Notes may give answers away, and nobody works many steps."""
    model = Derivation(replace(config, notes=(), steps=min(config.steps, 2)))
    count = sum(not variable.of for variable in model.givens)
    if count > MOST_NUMBERS and not config.in_symbols:
        message = f"its {count:,} numbers are past a sheet's limit of {MOST_NUMBERS}. Use a smaller network."
        raise Refusal(Fault(config.source, 0, message))
    return model


class VariantMaker:
    def __init__(
        self, model: Derivation, asked: Sequence[Variable], seed: int, visible_updates: bool = True
    ) -> None:
        self._model, self._asked, self._seed = model, asked, seed
        self._fairness = Fairness(model, asked, visible_updates)
        self._choices = dict(_choices(model))

    def as_given(self) -> Variant:
        judge = Judge(self._model)
        faults = [*self._fairness.at_kinks(self._model.unrounded), *self._fairness.in_marking(judge)]
        return self._variant(judge)._replace(faults=tuple(faults))

    def draw(self, index: int) -> Variant | Unfair:
        """The fair variant that is blind to least. It depends on the seed and the index alone."""
        if not self._choices:
            return Unfair(["the config has no number that may change. Use --as-given."])
        chance = Random(f"{self._seed}/{index}").random  # the one method that Python keeps the same

        def drawn(share: float) -> Numbers:
            return {v: c[int(chance() * len(c))] for v, c in self._choices.items() if chance() < share}

        numbers, least, full_tries = drawn(1), None, 0
        best: Variant | None = None
        met = Counter[str]()
        for attempt in range(TRIES):
            tried = numbers | drawn(min(0.5, max(0.1, MOVED / len(numbers))))
            givens = self._model.givens | {v: mpq(n) for v, n in tried.items()}
            faults, unseen = self._fairness.in_values(givens)
            faults += _symmetries(tried)
            rank = (1, len(faults), unseen)
            if not faults and (not unseen or attempt >= PATIENCE):
                full_tries += 1
                if derivation := self._derived(tried):
                    judge = Judge(derivation)
                    faults = self._fairness.in_marking(judge)
                    variant = None if faults else self._variant(judge)
                    if variant and not variant.blind.size:
                        return variant
                    if variant and (not best or variant.blind.size < best.blind.size):
                        best = variant
                    rank = (0, variant.blind.size if variant else len(faults) + unseen, 0)
            if least is None or rank <= least:
                numbers, least = tried, rank
                met.update(faults)
                last = faults
            if full_tries == FULL_TRIES:
                break
        return best or Unfair(sorted(set(last), key=lambda fault: (-met[fault], fault)))

    def _variant(self, judge: Judge) -> Variant:
        derivation = judge.derivation
        answers = (rounded(derivation[v], derivation.config.decimals).text for v in self._asked)
        return Variant(config_text(derivation.config), tuple(answers), self._fairness.blind(judge))

    def _derived(self, numbers: Numbers) -> Derivation | None:
        config = self._model.config
        for variable, number in numbers.items():
            config = set_number(config, variable.id, number)
        with suppress(Refusal):
            return Derivation(config)
        return None


def _choices(model: Derivation) -> Iterator[tuple[Variable, list[Fraction]]]:
    """Short numbers near each of the config's own. Labels, patterns of 0 and 1, and settings are kept."""
    config, arrays = model.config, defaultdict[Variable, Numbers](dict)
    for variable, number in model.network.givens.items():
        if variable != LR and _can_set(config, variable, number):
            arrays[variable.whole._replace(sample=0)][variable] = number
    all_whole = all(number.denominator == 1 for array in arrays.values() for number in array.values())
    trained = {parameter.whole for parameter in model.network.parameters}
    for whole, array in arrays.items():
        values = list(array.values())
        is_data = whole.role in ("x", "y") and bool(next(iter(array)).indices)
        is_label = whole.role == "y" and config.loss in ("bce", "cross_entropy")
        if is_data and (is_label or (len(values) > 2 and set(values) == {0, 1})):
            continue
        kept: Collection[Variable] = ()
        if config.has_arrays and whole not in trained:
            is_data, kept = True, _meaningful(array)
        largest = max(map(abs, values))
        step = (
            Fraction(1)
            if all_whole or (largest > 2 and all(n.denominator == 1 for n in values))
            else _step(largest)
        )
        for variable, number in array.items():
            middle, reach = round(number / step), max(REACH, int(largest / step / 2))
            near = [k * step for k in range(middle - reach, middle + reach + 1) if k]
            if step < 1:
                near = [n for n in near if abs(n) != 1]  # A factor of 1 can be forgotten unnoticed.
            if is_data and min(values) >= 0:  # Brightnesses stay positive, and probabilities below 1.
                near = [n for n in near if n > 0 and (n < 1 or largest > 1 or all_whole)]
            if variable not in kept:
                yield variable, near


def _meaningful(array: Numbers) -> Collection[Variable]:
    """The entries of a graph's fixed array that other numbers would turn into something else."""
    rows = defaultdict[tuple[int, ...], list[Fraction]](list)
    for variable, number in array.items():
        rows[variable.indices[:-1]].append(number)
    is_setting = len(array) == 1
    is_pattern = set(array.values()) <= {-1, 0, 1}  # labels, a mask or an identity
    are_probabilities = all(min(row) >= 0 and sum(row) == 1 for row in rows.values())
    is_matrix = len(rows) > 1
    is_symmetric = is_matrix and all(
        n == array.get(v._replace(indices=v.indices[::-1])) for v, n in array.items()
    )
    if is_setting or is_pattern or are_probabilities or is_symmetric:
        return array
    # A column of ones stands for the bias.
    return [v for v in array if is_matrix and all(row[v.indices[-1] - 1] == 1 for row in rows.values())]


def _can_set(config: Config, variable: Variable, number: Fraction) -> bool:
    with suppress(ValueError):
        return bool(set_number(config, variable.id, number))
    return False


def _step(largest: Fraction) -> Fraction:
    """Tenths, unless the numbers are of quite another size."""
    step = Fraction(1, 10)
    while 0 < largest < step / 2:
        step /= 10
    while largest > 100 * step:
        step *= 10
    return step


def _symmetries(numbers: Numbers) -> list[str]:
    """Equal mirrored weights would hide a forgotten transpose, and equal inputs a mix-up of the two."""
    twins = {v: v._replace(indices=(2, 1)) for v in numbers if v.layer and v.indices == (1, 2)}
    twins |= {v: v._replace(indices=(2,)) for v in numbers if v.role == "x" and v.indices == (1,)}
    return [
        f"{one.id} keeps coming out equal to {other.id}. Move them further apart."
        for one, other in twins.items()
        if numbers[one] == numbers.get(other)
    ]
