"""Typing habits that YAML does not share, each with its cure."""

import re

from derive.refusal import MOST_FAULTS, Fault

FULL_WIDTH = dict(zip("：，、；［］【】（）｛｝。＃“”‘’", ":,,;[][][]{}.#\"\"''", strict=True))
ROWS = "Write each row in brackets, with commas: [[1, 2], [3, 4]]."

_HABITS = [
    (r"^ *```", "this is a Markdown code fence, copied along with the config. Remove the line."),
    (r"^ *\t", "a tab is used to indent. Use spaces."),
    (r"^ *[\u3000\xa0]|:[\u3000\xa0]", "a full-width or no-break space is used. Type ordinary spaces."),
    (r"\b(?:array|tensor|matrix)\(", f"this is NumPy's or PyTorch's way to print an array. {ROWS}"),
    (r"[\d.\]] *; *[-+\d.\[]", f"';' between numbers is MATLAB's way to write a matrix. {ROWS}"),
    (
        r"[\d.][ \t]+[-+−]?\.?\d|\] *\[",
        f"commas are missing between numbers or rows, as when NumPy or MATLAB prints a matrix. {ROWS}",
    ),
    (r"^[- ]*[A-Za-z_]\w*:[^\s]", "a space is missing after the colon. Write `key: value`."),
    (r"^[- ]*[A-Za-z_]\w* *=", "'=' is used after a key. Write `key: value`."),
]


def typo_in(text: str) -> str | None:
    text = text[:500]
    if signs := [sign for sign in FULL_WIDTH if sign in text]:
        swaps = ", ".join(f"{FULL_WIDTH[sign]} for {sign}" for sign in signs)
        return f"full-width punctuation is used. Switch the input method to English and type {swaps}"
    return next((cure for pattern, cure in _HABITS if re.search(pattern, text)), None)


def typos_in(text: str, source: str) -> list[Fault]:
    """Every typo in a file that YAML could not parse. Comments and the user's own text may hold anything."""
    faults = []
    for number, line in enumerate(text.splitlines()[:20_000], 1):
        code = re.sub(r"(?i)(?:^|\s)#.*|^(?:title|author) *: .*", "", line[:500])
        if code.strip() and (cure := typo_in(code)):
            faults.append(Fault(source, number, cure))
            if len(faults) > MOST_FAULTS:
                break
    return faults
