"""The lecturer's own notes: plain text on a chapter or a quantity, for all languages or for each."""

from collections.abc import Mapping, Sequence

from derive.config import limits
from derive.config.document import Node
from derive.config.fields import Choice, Field, Schema, Text, each, lookup, scalar
from derive.config.model import Note
from derive.refusal import quoted


class Notes(Field):
    def __init__(self, chapters: Mapping[str, Sequence[str]], languages: Choice) -> None:
        self._chapters, self._languages, self._text = chapters, Choice(languages.names), Text(limits.NOTE)

    def read(self, node: Node, key: str) -> tuple[Note, ...]:
        if not node.is_mapping:
            raise node.refusal(
                "'notes' takes `chapter: text` or `id: text` lines, such as `forward: See p. 12`."
            )
        notes: dict[str, Note] = {}
        texts = each([value for _, value in node.pairs], self._texts)
        for (place, _), text in zip(node.pairs, texts, strict=True):
            typed = scalar(place, key, "a chapter or an id")
            if (subject := lookup(typed, self._chapters) or typed) in notes:
                raise place.refusal(
                    f"{quoted(typed)} repeats the note on line {notes[subject].line}. Keep one."
                )
            notes[subject] = Note(subject, text, place.line)
        return tuple(notes.values())

    def _texts(self, node: Node) -> dict[str, str]:
        if not node.is_mapping:
            return dict.fromkeys(self._languages.names, self._text.read(node, "notes"))
        texts = {}
        for place, value in node.pairs:
            if (language := self._languages.read(place, "language")) in texts:
                raise place.refusal(f"'{language}' is repeated in this note. Keep one.")
            texts[language] = self._text.read(value, "notes")
        return texts

    def schema(self) -> Schema:
        text = self._text.schema()
        note = {"anyOf": [text, {"type": "object", "additionalProperties": text}]}
        return {
            "type": "object",
            "properties": dict.fromkeys(self._chapters, note),
            "additionalProperties": note,
        }
