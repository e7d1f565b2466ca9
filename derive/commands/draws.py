"""An exercise's variants, drawn in several processes."""

from dataclasses import dataclass
from functools import lru_cache, partial

from derive.commands.workers import in_parallel
from derive.config import read_config
from derive.homework.fairness import Blind
from derive.homework.variants import Unfair, Variant, VariantMaker, model_of
from derive.refusal import Fault, Refusal

SPARE_DRAWS = 30
MOST_REASONS = 5
MORE_PRACTICE = 2  # sets of numbers, for another go


@dataclass(frozen=True)
class Recipe:
    """All that the variants depend on. The config is text, since a derivation can't be sent to a process."""

    text: str
    source: str
    asked: tuple[str, ...]
    seed: int
    visible_updates: bool


def drawn(recipe: Recipe, count: int) -> tuple[list[Variant], list[Variant]]:
    """The students' variants, and the practice page's, which holds its answers and so needs others."""
    practice, *variants = _first_fair(recipe, count + 1)
    return variants, [practice, *_more_practice(recipe, [practice, *variants], MORE_PRACTICE)]


def as_given(recipe: Recipe) -> tuple[list[Variant], list[Variant]]:
    """The same, with the config's own numbers. There may be none to practise on."""
    variants = [_maker(recipe).as_given()]
    return variants, _more_practice(recipe, variants, 1 + MORE_PRACTICE)


def without_numbers(recipe: Recipe) -> tuple[list[Variant], list[Variant]]:
    """Where only formulas are asked, the config is the one variant."""
    return [Variant(recipe.text, (), Blind())], []


def _first_fair(recipe: Recipe, count: int) -> list[Variant]:
    """The first draws that are fair and differ in their answers. Asking for more leaves these as they are."""
    found: dict[tuple[str, ...], Variant] = {}
    tried, faults = 0, list[str]()
    while len(found) < count and tried < (3 * count + SPARE_DRAWS if found else 3):
        batch = range(tried, tried + (count - len(found) if found else 1))
        tried = batch.stop
        for result in in_parallel(partial(_draw, recipe), batch, "Drawing", "variant"):
            if isinstance(result, Unfair):
                faults = result.faults
            else:
                found.setdefault(result.answers, result)
    if len(found) == count:
        return list(found.values())
    if found:
        cause = f"only {len(found) - 1} fair variants with different answers were found"
        causes = [f"{cause}. Lower --variants, add to --ask, or raise 'decimals'."]
    else:
        causes = [f"no fair variant was found: {fault}" for fault in faults[:MOST_REASONS]]
    raise Refusal(*(Fault(recipe.source, 0, cause) for cause in causes))


def _more_practice(recipe: Recipe, taken: list[Variant], count: int) -> list[Variant]:
    """Up to `count`. They count down from 0, so that they take no student's turn."""
    answers, found = {variant.answers for variant in taken}, []
    for index in range(-1, -1 - count, -1):
        result = _draw(recipe, index)
        if isinstance(result, Variant) and result.answers not in answers:
            answers.add(result.answers)
            found.append(result)
    return found


def _draw(recipe: Recipe, index: int) -> Variant | Unfair:
    return _maker(recipe).draw(index)


@lru_cache(maxsize=1)
def _maker(recipe: Recipe) -> VariantMaker:
    """Made once in each process."""
    model = model_of(read_config(recipe.text))
    asked = [model.ids[name] for name in recipe.asked]
    return VariantMaker(model, asked, recipe.seed, recipe.visible_updates)
