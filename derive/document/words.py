"""`say`: the book's words in one language, gathered from the files in its folder of `locales/`."""

from collections.abc import Mapping
from functools import cache
from types import SimpleNamespace
from typing import Any

from derive.config.model import CHAPTERS, Config
from derive.document.templates import Templates
from derive.equations.layers import Layer


def words_in(language: str, templates: Templates, context: Mapping[str, Any]) -> SimpleNamespace:
    """Each macro is an attribute, and `of(layer)` gives those of that kind of layer."""
    config, facts = context["config"], context["facts"]

    def read(name: str, **known: Any) -> dict[str, Any]:
        module = templates.macros(f"locales/{language}/{name}", {**context, **known})
        return {name: entry for name, entry in vars(module).items() if not name.startswith("_")}

    @cache
    def of(layer: Layer) -> SimpleNamespace:
        known = common | {"say": say, "layer": layer, "spec": layer.spec, "it": facts.of(layer)}
        words = read("kinds/general", **known)
        if templates.has(f"locales/{language}/kinds/{layer.kind}"):
            words |= read(f"kinds/{layer.kind}", **known)
        return SimpleNamespace(**words)

    grammar = read("grammar")
    common = grammar | read("common", **grammar)
    words = common | read("cover", **common) | read("signs", **common) | {"of": of}
    for chapter in CHAPTERS:
        words |= read(f"chapters/{chapter}", **common)
    for name in _additions(config):
        words |= read(name, **common, say=SimpleNamespace(**words))
    say = SimpleNamespace(**words)
    return say


def _additions(config: Config) -> list[str]:
    """These add to the words for dense networks and replace some, which they can quote."""
    if config.in_symbols:
        return ["graph", "arrays", "symbols"]
    if config.formulas:
        return ["graph", "arrays"] if config.has_arrays else ["graph"]
    if any(layer.formulas for layer in config.layers):
        return ["layers", "own_layers"]
    return [] if config.plain else ["layers"]
