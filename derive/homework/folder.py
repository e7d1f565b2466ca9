"""The exercise folder. Marking reads `exercise.json` and the variants' configs, and nothing else."""

import json
from pathlib import Path
from typing import NamedTuple

from derive.config import load_config
from derive.config.write import config_text
from derive.refusal import Fault, Refusal

FORMAT = 1
MANIFEST = "exercise.json"
MOST_VARIANTS = 5_000


class Exercise(NamedTuple):
    variants: int
    seed: int
    asked: list[str]
    language: list[str]

    @property
    def text(self) -> str:
        return json.dumps({"format": FORMAT, **self._asdict()}, indent=1, ensure_ascii=False) + "\n"


def stem(number: int) -> str:
    return f"variant-{number:02}"


def variant_path(folder: Path, number: int) -> Path:
    return folder / f"{stem(number)}.yaml"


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
        exercise = Exercise(*(record[key] for key in Exercise._fields))
        lists = (exercise.asked, exercise.language)
        if (
            0 < exercise.variants <= MOST_VARIANTS
            and list(map(type, exercise)) == [int, int, list, list]
            and all(words and all(isinstance(word, str) for word in words) for words in lists)
        ):
            return exercise
    except OSError as error:
        raise refusal(
            f"this can't be read ({error.strerror}). Give the folder that `derive exercise` wrote."
        ) from None
    except (ValueError, KeyError, TypeError):
        pass
    raise refusal("this is damaged. Restore it, or run the same `derive exercise` into a new folder.")


def continued(folder: Path, exercise: Exercise, texts: list[str]) -> Exercise:
    """The record for a folder that is free or holds this same exercise. Any other is refused."""
    if (folder / MANIFEST).exists():
        old = read_exercise(folder)
        present = [(variant_path(folder, n), text) for n, text in enumerate(texts, 1)]
        differing = [path for path, text in present if path.exists() and not _holds(path, text)]
        if not any(path.exists() for path, _ in present) or (old.seed, old.asked) != (
            exercise.seed,
            exercise.asked,
        ):
            differing.append(folder / MANIFEST)
        if not differing:
            languages = list(dict.fromkeys(old.language + exercise.language))
            return exercise._replace(variants=max(old.variants, exercise.variants), language=languages)
    else:
        differing = [
            path
            for own in ("variant-*", "sheets/*", "keys/*", "practice.*.html")
            for path in folder.glob(own)
        ]
        if not differing:
            return exercise
    cause = f"it holds another exercise ({min(differing).name} is not this one's)"
    raise Refusal(Fault(str(folder), 0, f"{cause}. Choose another folder with --out."))


def _holds(path: Path, text: str) -> bool:
    """The same config, though it may have gained a comment or be spelt as an earlier version spelt it."""
    try:
        return path.read_bytes() == text.encode() or config_text(load_config(path)) == text
    except (OSError, Refusal):
        return False
