"""Which of some attempts came last, by times that are written as the lecturer's account writes them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from derive.homework.table import Cell
from derive.refusal import Refusal, quoted

_DATES = ("%Y %m %d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%m %d %Y", "%d %m %Y", "%m %d %y", "%d %m %y")
_CLOCK = re.compile(r"(\d{1,2}):(\d\d)(?::(\d\d))?")
_HALVES = ((re.compile(r"(?i)(?<![a-z])a\.?m\b|上午"), 0), (re.compile(r"(?i)(?<![a-z])p\.?m\b|下午"), 12))


def latest(times: Sequence[Cell]) -> int:
    """Its place. Of two in one minute it is the lower row. 1/2/26 is read both ways, and they must agree."""
    if len(times) == 1:
        return 0
    if all(re.fullmatch(r"[0-9]{1,9}(?:\.[0-9]+)?", cell.text) for cell in times):
        return max((float(cell.text), place) for place, cell in enumerate(times))[1]
    found = set()
    for form in _DATES:
        with suppress(ValueError):
            found.add(max((_time(cell.text, form), place) for place, cell in enumerate(times))[1])
    if len(found) == 1:
        return found.pop()
    rows = ", ".join(str(cell.row) for cell in times)
    if not all(cell.text for cell in times):
        cause = f"rows {rows} are one student's, so the column with each attempt's time is needed"
        raise Refusal(times[0].fault(f"{cause}. Export it again, or keep one of the rows."))
    cause = f"rows {rows} are one student's, and times such as {quoted(times[0].text)} don't tell the last"
    raise Refusal(times[0].fault(f"{cause}. Write them as 2027-01-31 14:05, or keep one of the rows."))


def _time(text: str, form: str) -> datetime:
    clock = _CLOCK.search(text)
    if not clock:
        raise ValueError(text)
    words = [word for word in re.findall(r"\d+|[A-Za-z]+", text[: clock.start()]) if not word.endswith("day")]
    hours, minutes, seconds = (int(part or 0) for part in clock.groups())
    for half, start in _HALVES:
        if half.search(text):
            hours = start + hours % 12
    day = datetime.strptime(" ".join(words[:3]), form)
    return day + timedelta(hours=hours, minutes=minutes, seconds=seconds)
