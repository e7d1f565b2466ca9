"""Too few decimal places. The paper is marked again to its own places, and the habit costs once."""

from derive.homework.diagnosis import chance_of, is_telling
from derive.homework.script import FOLLOW_THROUGH, RIGHT, ROUNDING, WRONG, Judgement, Script
from derive.homework.slips import FEW_PLACES

MOST = 0.8  # of the answers: a few may be longer, as small gradients often are
STRAYS = 0.2  # of the answers, at most, since many a guess is right to one place


def places_kept(script: Script) -> int:
    """The places that most answers stop at, on a paper where that may be what is wrong."""
    places = sorted(one.claim.places for one in script.readings if one.claim.value)
    if not places or all(one.verdict != WRONG for one in script.readings):
        return script.judge.decimals
    kept = places[int(MOST * len(places))]
    return kept if kept > 0 else script.judge.decimals


def with_few_places(fine: Script, coarse: Script) -> list[Judgement]:
    """`coarse` has the same answers as `fine`, judged to fewer places."""
    pairs = list(zip(fine.judgements, coarse.judgements, strict=True))
    strays = [one for one in coarse.readings if one.is_stray]
    cut = [rough for one, rough in pairs if one.verdict == WRONG and rough.verdict != WRONG]
    derivation, chances = coarse.judge.derivation, []
    for one, reading in coarse.readings.items():
        if one.verdict != WRONG and (fit := coarse.fit(one, coarse.work(one))):
            chances.append((one, chance_of(derivation, one.variable, reading, fit)))
    if not cut or len(strays) > STRAYS * len(pairs) or not is_telling(chances, strays):
        return fine.judgements
    for rough in cut:
        rough.verdict, rough.slip, rough.repeated = WRONG, FEW_PLACES, rough is not cut[0]
    return [one if one.verdict in (RIGHT, ROUNDING, FOLLOW_THROUGH) else rough for one, rough in pairs]
