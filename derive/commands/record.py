"""What we wrote into a folder, so that a later run can tell our files from the user's edits."""

from collections import defaultdict
from hashlib import sha256
from pathlib import Path
from secrets import token_hex

RECORD = ".derive-checksums"


def write_whole(path: Path, data: bytes) -> None:
    """The file is replaced whole, or not at all."""
    draft = path.with_name(f".{token_hex(8)}.part")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def checksum(data: bytes) -> str:
    return sha256(data).hexdigest()


class Record:
    """Lines of a checksum and a file's name. Each is added before its file is written, so the record
    stays true however a command ends."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._path = folder, folder / RECORD
        self._checksums = self._read()

    def _read(self) -> dict[str, set[str]]:
        checksums = defaultdict(set)
        if self._path.is_file():
            for line in self._path.read_bytes().decode(errors="surrogateescape").splitlines():
                digits, _, name = line.partition("  ")
                checksums[name].add(digits)
        return checksums

    def is_untouched(self, name: str) -> bool:
        """The file is there, just as we wrote it."""
        return self._knows(name) and checksum((self._folder / name).read_bytes()) in self._checksums[name]

    def is_edited(self, name: str) -> bool:
        """We wrote the file, and it has changed since. One that we know nothing of is neither."""
        return self._knows(name) and not self.is_untouched(name)

    def _knows(self, name: str) -> bool:
        return name in self._checksums and (self._folder / name).is_file()

    def add(self, name: str, data: bytes) -> None:
        digits = checksum(data)
        self._folder.mkdir(parents=True, exist_ok=True)
        with self._path.open("ab") as file:
            file.write(_line(name, digits))
        self._checksums[name].add(digits)

    def shorten(self, latest: dict[str, str]) -> None:
        """Keeps only the latest checksum of these files, and none of a file that is gone."""
        # Read again, since another command may be writing into this folder too.
        checksums = self._read() | {name: {digits} for name, digits in latest.items()}
        present = sorted(name for name in checksums if (self._folder / name).is_file())
        lines = (_line(name, digits) for name in present for digits in sorted(checksums[name]))
        write_whole(self._path, b"".join(lines))


def _line(name: str, digits: str) -> bytes:
    return f"{digits}  {name}\n".encode(errors="surrogateescape")
