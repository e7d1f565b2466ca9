"""The last good config, and its page with a tab's edits."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from derive.config.write import config_text
from derive.document.handbook import Handbook
from derive.document.phrases import Phrases
from derive.equations.variable import Variable
from derive.formats import html
from derive.live.numbering import Numbering, marks_of
from derive.live.panel import Panel
from derive.live.source import Reading, Source, stamp
from derive.live.step import next_weights
from derive.live.tab import Edit, Edits, Tab
from derive.live.what_if import Derive, WhatIf, what_if
from derive.refusal import Failure, Fault, Refusal, quoted
from derive.working.lines import Working

Answer = dict[str, Any]  # JSON, for templates/live/talk.js
FIND, STEP = "?find", "?step"  # These two controls have faults as the fields do, under names that are no ids.


class Saved(NamedTuple):
    version: str
    reading: Reading
    handbook: Handbook


class Preview:
    def __init__(self, source: Source, derive: Derive, own: Path | None) -> None:
        """Raises if the file is bad from the start, since there is then no page to fall back on."""
        self.path, self._source, self._derive, self._own = source.path, source, derive, own
        self.fault = ""  # why the file, as it is now saved, has no page
        self._stamp = stamp(self.path)
        self._load(source.first())
        self._before = self._saved

    def _load(self, reading: Reading) -> None:
        handbook = Handbook(self._derive(reading.config), self._own)
        self._saved = Saved(self._stamp, reading, handbook)
        self._panel = Panel(handbook.derivation.network)
        self._layers = [marks_of(layer) for layer in reading.config.layers]

    def refresh(self) -> None:
        if (now := stamp(self.path)) != self._stamp:
            self._stamp, self.fault, before = now, "", self._saved
            try:
                self._load(self._source.after(before.reading))
                self._before = before
            except (Refusal, Failure) as error:
                self.fault = str(error)

    def page(self, tab: Tab, takes_step: bool = False) -> Answer:
        numbering = self._numbering(tab)
        edits, dropped = self._standing(tab.edits, numbering)
        worked = self._what_if(edits)
        if takes_step:
            worked = self._stepped(worked)
        added = [v for v in map(numbering.find, tab.added) if v and self._panel.offers(v)]
        answer: Answer = {"faults": dict(worked.faults)}
        try:
            if tab.wanted:
                added.append(self._asked_for(tab.wanted))
                answer["found"] = added[-1].id
        except Refusal as refusal:
            answer["faults"][FIND] = refusal.faults[0].message
        added = [variable for variable in dict.fromkeys(added) if variable not in self._panel.shown]
        return answer | {
            "page": self._html(tab, worked, added, numbering),
            "version": self._saved.version,
            "layers": self._layers,
            "edits": worked.edits,
            "added": [variable.id for variable in added],
            "renamed": numbering.renamed,
            "dropped": dropped,
        }

    def config(self, tab: Tab) -> Answer:
        """No config is handed out that differs from the fields, or that a build would refuse."""
        worked = self._what_if(self._standing(tab.edits, self._numbering(tab))[0])
        if worked.faults:
            return {"faults": worked.faults}
        return {"config": config_text(worked.derivation.config), "name": f"{self.path.stem}-what-if.yaml"}

    def _numbering(self, tab: Tab) -> Numbering:
        seen = self._layers if tab.layers is None else tab.layers
        return Numbering(seen, self._layers, self._saved.handbook.derivation.ids)

    def _standing(self, edits: Edits, numbering: Numbering) -> tuple[Edits, list[str]]:
        """An edit follows its layer through a save, unless that changed its number or took it away."""
        kept, dropped = {}, []
        for name, edit in edits.items():
            variable = numbering.find(name)
            if variable and self._panel.offers(variable) and self._panel.text(variable) == edit.saved:
                kept[variable.id] = edit
            elif edit.typed != edit.saved:
                dropped.append(name)
        return kept, dropped

    def _what_if(self, edits: Edits) -> WhatIf:
        return what_if(self._saved.handbook.derivation, edits, self._derive)

    def _stepped(self, now: WhatIf) -> WhatIf:
        weights = {
            theta.id: Edit(numeral.text, self._panel.text(theta), numeral.text)
            for theta, numeral in next_weights(now.derivation).items()
        }
        # A step is taken from what the fields say, and is taken whole or not at all.
        after = now if now.faults else self._what_if({**now.edits, **weights})
        if after.faults:
            return now._replace(faults=now.faults or {STEP: next(iter(after.faults.values()))})
        return after

    def _asked_for(self, name: str) -> Variable:
        variable = self._saved.handbook.derivation.find(name)
        if not self._panel.offers(variable):
            cause = "can't be set here. Choose a parameter, an input, a target or 'lr'."
            raise Refusal(Fault("id", 0, f"{quoted(name)} {cause}"))
        return variable

    def _html(self, tab: Tab, worked: WhatIf, added: list[Variable], numbering: Numbering) -> str:
        handbook = saved = self._saved.handbook
        if worked.derivation is not saved.derivation:
            handbook = Handbook(worked.derivation, self._own)
        # What a save changed stands out once. Otherwise it is what the panel changes.
        if tab.version == self._before.version != self._saved.version and handbook is saved:
            changed = partial(_changed, saved.working, self._before.handbook.working, numbering.former)
        else:
            changed = partial(_changed, handbook.working, saved.working, lambda variable: variable)
        holding = self._saved.reading.settings
        context: dict[str, Any] = {
            "panel": self._panel,
            "added": added,
            "changed": changed,
            "overruled": [setting for setting in self._source.settings if setting not in holding],
            "holding": holding,
            "phrases": Phrases(handbook.working),
        }
        book = handbook.book(tab.language or handbook.config.language[0])
        return html.page(book, handbook.templates, "live/page", **context)


def _changed(
    now: Working, before: Working, former: Callable[[Variable], Variable | None], shown: Iterable[Variable]
) -> dict[str, str]:
    """What each number was, if it was printed otherwise."""
    found = {}
    for variable in shown if now is not before else ():
        was = former(variable)
        if was and was in before.derivation.values and variable in now.derivation.values:
            old = before.numeral(was)
            if old.value != now.numeral(variable).value:
                found[variable.id] = old.text
    return found
