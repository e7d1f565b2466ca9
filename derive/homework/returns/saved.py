"""The files that sheets save, in a folder or a ZIP. A bad one costs the others nothing."""

import io
import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import IO, Any, NamedTuple
from zipfile import ZipFile

from derive.config.fields import folded, noting
from derive.config.model import Config
from derive.homework.answers import Student
from derive.homework.claims import asks_formula, is_blank
from derive.homework.returns.attempts import Expected, Returned, typed_claim
from derive.refusal import Fault, Refusal, printable, quoted

KIND, FORMAT = "backprop-handbook answers", 1
FILE_BYTES = 500_000
MOST_FILES = 20_000
MOST_CHARACTERS = 100  # of a name or a student's number
_FIELDS = {"sheet": str, "variant": int, "student": str, "name": str, "saved": str, "answers": dict}
LITTER = re.compile(r"(?i)(?:^|/)(?:\.[^/]|__MACOSX/|Thumbs\.db$|desktop\.ini$)")
# The platform's own number for whoever handed a file in.
_CANVAS = re.compile(r"(?:^|/)[^/_]*_(?:LATE_)?(\d+)_\d+_[^/]+$")
_MOODLE = re.compile(r"_(\d+)_assignsubmission_")


class SavedFile(NamedTuple):
    within: Path
    name: str  # its path there
    record: dict[str, Any]  # empty if it can't be read
    trouble: str = ""

    def fault(self, message: str) -> Fault:
        return Fault(f"{self.within}/{printable(self.name)}", 0, message)

    @property
    def sender(self) -> str:
        match = _MOODLE.search(self.name) or _CANVAS.search(self.name)
        return match[1] if match else ""


def fingerprint(config: Config, asked: Sequence[str]) -> str:
    """Tells one sheet from any other by its given numbers and its questions. It holds no answer."""
    weights = (values for layer in config.layers for values in layer.arrays.values())
    arrays = sorted(json.dumps(values, default=str) for values in weights)
    rules = [config.lr, config.loss, config.formulas, [layer.activation for layer in config.layers]]
    sheet = [config.input, config.target, config.variables, arrays, rules, list(asked)]
    return sha256(json.dumps(sheet, default=str).encode()).hexdigest()[:16]


def blank_record(config: Config, asked: Sequence[str], variant: int) -> dict[str, Any]:
    """What a sheet puts in each file that it saves."""
    return {"kind": KIND, "format": FORMAT, "sheet": fingerprint(config, asked), "variant": variant}


def saved_files(path: Path) -> list[SavedFile]:
    """None of them, if `path` is a table."""
    if path.is_dir():
        paths = (one for one in sorted(path.rglob("*")) if one.is_file())
        openers = {one.relative_to(path).as_posix(): partial(one.open, "rb") for one in paths}
        return _opened(path, openers)
    if _is_archive(path):
        with ZipFile(path) as archive:
            return _opened(path, _members(archive))
    if path.suffix.lower() == ".zip" and path.exists():
        raise Refusal(Fault(str(path), 0, "this can't be read as a ZIP of answers. Download it again."))
    if path.suffix.lower() == ".json" and path.exists():
        return _opened(path.parent, {path.name: partial(path.open, "rb")})
    return []


def _is_archive(file: Path | IO[bytes]) -> bool:
    """A workbook is a ZIP too."""
    try:
        with ZipFile(file) as archive:
            return not {"[Content_Types].xml", "mimetype"} & set(archive.namelist())
    except Exception:  # Damage shows in many ways.
        return False


def _members(archive: ZipFile) -> dict[str, Callable[[], IO[bytes]]]:
    files = (member for member in archive.infolist() if not member.is_dir())
    return {member.filename: partial(archive.open, member) for member in files}


def _opened(within: Path, openers: dict[str, Any]) -> list[SavedFile]:
    names = [name for name in openers if not LITTER.search(name)]
    if not 0 < len(names) <= MOST_FILES:
        cure = f"Give the folder or ZIP of what students handed in, with up to {MOST_FILES:,} files."
        raise Refusal(Fault(str(within), 0, f"this holds {len(names):,} files. {cure}"))
    return [file for name in names for file in _read(within, name, openers[name], may_unpack=True)]


def _read(within: Path, name: str, opener: Callable[[], IO[bytes]], may_unpack: bool) -> Iterator[SavedFile]:
    try:
        with opener() as file:
            data = file.read(FILE_BYTES + 1)
    except Exception:  # A ZIP's member may be cut short, encrypted, or packed in a way that we lack.
        yield SavedFile(within, name, {}, "it can't be opened")
        return
    if may_unpack and _is_archive(io.BytesIO(data)):  # Some students pack their one file.
        members = _members(ZipFile(io.BytesIO(data)))
        if inner := [member for member in members if not LITTER.search(member)][:20]:
            for member in inner:
                yield from _read(within, f"{name}/{member}", members[member], may_unpack=False)
            return
    yield SavedFile(within, name, *_record(data))


def _record(data: bytes) -> tuple[dict[str, Any], str]:
    try:
        record = json.loads(data)
        json.dumps(record, ensure_ascii=False).encode()  # Half a character could not be written out.
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict) or record.get("kind") != KIND:
        return {}, "it is damaged" if KIND.encode() in data[:200] else "it was not saved by a sheet's button"
    if record.get("format") != FORMAT:
        return {}, "it was saved by a sheet of another version"
    is_whole = all(type(record.get(key)) is kind for key, kind in _FIELDS.items())
    if not is_whole or not all(isinstance(text, str) for text in record["answers"].values()):
        return {}, "it is damaged"
    for key in ("student", "name"):
        record[key] = " ".join(record[key].split())[:MOST_CHARACTERS]
    return record, ""


def read_saved(files: list[SavedFile], expected: Expected) -> Returned:
    unread, remarks, by_person = list[Fault](), list[Fault](), defaultdict(list)
    for file in files:
        with noting(unread):
            _check(file, expected)
            person = folded(file.record["student"]), file.sender or folded(file.record["name"])
            by_person[person].append(file)
    if not by_person:
        cause = "no file here holds answers to this exercise. Give the folder that the sheets came from."
        raise Refusal(Fault(str(files[0].within), 0, cause), *unread)

    sharing, met = Counter(number for number, _ in by_person), Counter[str]()
    students = []
    for (number, _), own in by_person.items():
        file = max(reversed(own), key=lambda one: one.record["saved"])
        student = _student(file, expected, remarks)
        if len(own) > 1:
            said = f"{quoted(student.id)} handed in {len(own)} files. This one, saved last, is marked."
            remarks.append(file.fault(said))
        if sharing[number] > 1:  # Neither may be given the other's mark.
            met[number] += 1
            typed, student.id = student.id, f"{student.id} ({met[number]})"
            said = f"somebody else gave the number {quoted(typed)} too. This is now {quoted(student.id)}."
            remarks.append(file.fault(said))
        students.append(student)
    return Returned(sorted(students, key=lambda student: student.id), remarks, unread)


def _check(file: SavedFile, expected: Expected) -> None:
    record, trouble = file.record, file.trouble
    if not trouble:
        is_set = 1 <= record["variant"] <= expected.variants
        if not is_set or record["sheet"] != expected.fingerprint(record["variant"]):
            trouble = "it answers another exercise"
        elif not record["student"]:
            trouble = "it names no student"
    if trouble:
        raise Refusal(file.fault(f"not marked, since {trouble}."))


def _student(file: SavedFile, expected: Expected, remarks: list[Fault]) -> Student:
    record, canvas = file.record, _CANVAS.search(file.name)
    student = Student(record["student"], record["name"], record["variant"])
    if canvas and not _MOODLE.search(file.name):
        student.accounts["canvas"] = canvas[1]
    for name in expected.asked:
        if not is_blank(text := record["answers"].get(name, "").strip()):
            claim = student.claims[name] = typed_claim(text, record["variant"], name, expected)
            if claim.value is None and not asks_formula(name):
                remarks.append(file.fault(f"{name}: {quoted(text)} is not a number, so it counts as wrong."))
    return student
