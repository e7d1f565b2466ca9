"""Writing files so that nothing is lost: each is replaced whole, or not at all."""

from collections.abc import Mapping
from pathlib import Path
from secrets import token_hex


def write_all(files: Mapping[Path, bytes]) -> dict[Path, str]:
    """Returns the files that could not be written, each with the reason."""
    failures = {}
    for path, data in files.items():
        draft = path.with_name(f".{token_hex(8)}.part")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                draft.write_bytes(data)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
        except OSError as error:
            failures[path] = error.strerror or str(error)
    return failures


def unwritten(path: Path, reason: str) -> str:
    if path.exists():
        return f"{path} is stale: it could not be replaced ({reason})."
    return f"{path} could not be written ({reason})."
