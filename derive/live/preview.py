"""The last good config, and its page with a reader's edits. Each browser tab keeps its own edits."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from derive.config.model import Config
from derive.config.numerals import read_number
from derive.config.settings import set_number
from derive.config.write import config_text
from derive.document.handbook import Handbook
from derive.document.phrases import Phrases
from derive.equations.variable import Variable
from derive.formats import html
from derive.live.panel import Panel
from derive.refusal import Failure, Fault, Refusal, quoted
from derive.values.derivation import Derivation


class Edit(NamedTuple):
    typed: str
    saved: str  # what the file said when this was typed; empty for a number that is only now asked for


Edits = Mapping[str, Edit]  # by id


def stamp(path: Path) -> str:
    """Changes with each save. It goes by the path, so an editor may save by renaming another file to it."""
    try:
        status = path.stat()
    except OSError:
        return "missing"
    return f"{status.st_ino}-{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"


class Preview:
    def __init__(
        self, path: Path, read: Callable[[], Config], derive: Callable[[Config], Derivation], own: Path | None
    ) -> None:
        """Raises if the file is bad from the start, since there is then no page to fall back on."""
        self.path, self._read, self._derive, self._own = path, read, derive, own
        self.fault = ""  # why the file, as it is now saved, has no page
        self._stamp = stamp(path)
        self._load()

    def _load(self) -> None:
        saved = Handbook(self._derive(self._read()), self._own)
        self._saved, self._panel = saved, Panel(saved.derivation.network)

    def refresh(self) -> None:
        if (now := stamp(self.path)) != self._stamp:
            self._stamp, self.fault = now, ""
            try:
                self._load()
            except (Refusal, Failure) as error:
                self.fault = str(error)

    def standing(self, edits: Edits) -> dict[str, Edit]:
        """An edit outlasts a save, unless that changed its number or took it away."""
        kept: dict[str, Edit] = {}
        for name, edit in edits.items():
            if not edit.saved:
                variable = self._asked_for(name)
                saved = self._panel.text(variable)
                kept.setdefault(variable.id, Edit(edit.typed or saved, saved))
            elif self._saved_text(name) == edit.saved:
                kept[name] = edit
        return kept

    def _saved_text(self, name: str) -> str | None:
        variable = self._saved.derivation.ids.get(name)
        return self._panel.text(variable) if variable and self._panel.offers(variable) else None

    def _asked_for(self, name: str) -> Variable:
        variable = self._saved.derivation.find(name)
        if not self._panel.offers(variable):
            cause = "can't be set here. Choose a parameter, an input, a target or 'lr'."
            raise Refusal(Fault("id", 0, f"{quoted(name)} {cause}"))
        return variable

    def _edited(self, edits: Edits) -> Config:
        config = self._saved.derivation.config
        for name, edit in edits.items():
            try:
                config = set_number(config, name, read_number(edit.typed))
            except ValueError as error:
                raise Refusal(Fault(name, 0, str(error))) from None
        return config

    def page(self, language: str | None, edits: Edits) -> str:
        """`edits` must be standing. Without a language, it is the config's first."""
        derivation = self._saved.derivation
        handbook = Handbook(self._derive(self._edited(edits)), self._own) if edits else self._saved
        edited = {derivation.ids[name]: edit.typed for name, edit in edits.items()}
        book = handbook.book(language or derivation.config.language[0])
        panel = {"panel": self._panel, "edited": edited, "phrases": Phrases(handbook.working)}
        return html.page(book, handbook.templates, "live/page", False, **panel)

    def config_text(self, edits: Edits) -> str:
        config = self._edited(edits)
        self._derive(config)  # No config is handed out that a build would refuse.
        return config_text(config)
