"""The exercise folder. Marking reads `exercise.json` and the variants' configs, and nothing else."""

import json
from dataclasses import asdict, dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from derive.config import load_config
from derive.config.write import config_text
from derive.homework.claims import asks_formula
from derive.refusal import Fault, Refusal

FORMAT = 2
MANIFEST = "exercise.json"
MOST_VARIANTS = 5_000
DIGITS = range(2, len(str(MOST_VARIANTS)) + 1)  # of a variant's number, in the names of files


class Seat(NamedTuple):
    """A student on the class list, and the variant that they were given."""

    student: str
    name: str
    variant: int


@dataclass(frozen=True)
class Exercise:
    variants: int
    seed: int
    asked: list[str]
    language: list[str]
    # A record may lack any of these.
    digits: int = DIGITS[0]
    visible_updates: bool = False  # whether its variants are drawn so that each asked update shows
    marks: dict[str, float] = field(default_factory=dict)  # for each question that is not worth 1
    instructions: dict[str, list[str]] = field(default_factory=dict)  # paragraphs, by language
    roster: list[Seat] = field(default_factory=list)

    @property
    def text(self) -> str:
        # The lowest format whose readers would mark this exercise rightly.
        needed = FORMAT if self.marks or self.digits != DIGITS[0] or any(map(asks_formula, self.asked)) else 1
        return json.dumps({"format": needed, **asdict(self)}, indent=1, ensure_ascii=False) + "\n"

    @property
    def worth(self) -> dict[str, Fraction]:
        """Each question's marks."""
        return {name: Fraction(str(self.marks.get(name, 1))) for name in self.asked}

    def stem(self, number: int) -> str:
        return stem(number, self.digits)


def stem(number: int, digits: int = DIGITS[0]) -> str:
    return f"variant-{number:0{digits}}"


def digits_for(variants: int) -> int:
    """Enough for a new folder's files to sort in order."""
    return max(DIGITS[0], len(str(variants)))


def variant_path(folder: Path, number: int) -> Path:
    """With as many digits as this folder's names have."""
    paths = [folder / f"{stem(number, digits)}.yaml" for digits in DIGITS]
    return next(filter(Path.exists, paths), paths[0])


def read_exercise(folder: Path) -> Exercise:
    path = folder / MANIFEST

    def refusal(message: str) -> Refusal:
        return Refusal(Fault(str(path), 0, message))

    try:
        record = json.loads(path.read_bytes())
        if isinstance(record["format"], int) and record["format"] > FORMAT:
            raise refusal(
                f"this has format {record['format']}, from a later version. Upgrade backprop-handbook."
            )
        exercise = Exercise(**{key: record[key] for key in Exercise.__dataclass_fields__ if key in record})
        exercise = replace(exercise, roster=[Seat(*seat) for seat in exercise.roster])
        if _is_sound(exercise):
            return exercise
    except OSError as error:
        raise refusal(
            f"this can't be read ({error.strerror}). Give the folder that `derive exercise` wrote."
        ) from None
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise refusal("this is damaged. Restore it, or run the same `derive exercise` into a new folder.")


def _is_sound(exercise: Exercise) -> bool:
    def are_words(words: Any) -> bool:
        return type(words) is list and all(type(word) is str for word in words)

    numbers = range(1, exercise.variants + 1)
    return (
        all(type(number) is int for number in (exercise.variants, exercise.seed, exercise.digits))
        and 0 < exercise.variants <= MOST_VARIANTS
        and exercise.digits in DIGITS
        and all(words and are_words(words) for words in (exercise.asked, exercise.language))
        and all(name in exercise.asked and marks >= 0 for name, marks in exercise.marks.items())
        and sum(exercise.worth.values()) > 0
        and all(map(are_words, exercise.instructions.values()))
        and all(are_words([seat.student, seat.name]) and seat.variant in numbers for seat in exercise.roster)
    )


def earlier(folder: Path) -> Exercise | None:
    return read_exercise(folder) if (folder / MANIFEST).exists() else None


def refuse_another(folder: Path, old: Exercise | None, exercise: Exercise, texts: list[str]) -> None:
    """A folder must be free, or hold this same exercise."""
    if old:
        present = [(variant_path(folder, n), text) for n, text in enumerate(texts, 1)]
        differing = [path for path, text in present if path.exists() and not _holds(path, text)]
        is_same = (old.seed, old.asked) == (exercise.seed, exercise.asked)
        if not is_same or not any(path.exists() for path, _ in present):
            differing.append(folder / MANIFEST)
    else:
        ours = ("variant-*", "sheets/*", "keys/*", "solutions/*", "practice.*.html")
        differing = [path for pattern in ours for path in folder.glob(pattern)]
    if differing:
        cause = f"it holds another exercise ({min(differing).name} is not this one's)"
        raise Refusal(Fault(str(folder), 0, f"{cause}. Choose another folder with --out."))


def _holds(path: Path, text: str) -> bool:
    """The same config, though it may have gained a comment or be spelt as an earlier version spelt it."""
    try:
        return path.read_bytes() == text.encode() or config_text(load_config(path)) == text
    except (OSError, Refusal):
        return False
