"""From entries to a Config, with the checks that involve more than one key."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

from derive.arrays.nested import shape
from derive.config import graph
from derive.config.model import CHAPTERS_IN_SYMBOLS, Config, Optimizer, Style
from derive.config.network import read_network
from derive.config.sections import Entries
from derive.config.symbols import LETTERS, PRESETS
from derive.refusal import Fault, Refusal


def assemble(entries: Entries) -> Config:
    values = {key: value for key, value in entries.values.items() if key != "seed"}
    values["source"] = entries.node.source
    values["optimizer"] = _optimizer(values["optimizer"]) if "optimizer" in values else Optimizer()
    if "notation" in values:
        values["notation"] = _style(values["notation"])
    if any(key in entries.places for key in graph.KEYS):
        values |= graph.read_graph(entries, values["optimizer"])
    else:
        values |= read_network(entries)
    _check_symbols(entries)
    if faults := list(_faults(entries)):
        raise Refusal(*faults)
    return Config(**values)


def _check_symbols(entries: Entries) -> None:
    has_shapes = "shapes" in entries.places
    if has_shapes and entries.get("detail") == "full":
        entries.refuse("detail", "`detail: full` works every number, and 'shapes' gives none. Remove one.")
    chosen = entries.get("chapters") or CHAPTERS_IN_SYMBOLS
    if (has_shapes or entries.get("detail") == "symbols") and not set(chosen) & set(CHAPTERS_IN_SYMBOLS):
        cure = f"Choose from: {', '.join(CHAPTERS_IN_SYMBOLS)}."
        entries.refuse("chapters", f"a derivation in symbols has none of these chapters. {cure}")


def _faults(value: Any) -> Iterator[Fault]:
    if isinstance(value, Entries):
        yield from value.faults
        for inner in value.values.values():
            yield from _faults(inner)
    elif isinstance(value, tuple) and value and isinstance(value[0], Entries):
        for inner in value:
            yield from _faults(inner)


def _optimizer(entries: Entries) -> Optimizer:
    options = dict(entries.values)
    name = options.pop("name", "sgd")
    if name in ("momentum", "nesterov"):
        options = {"momentum": Fraction(9, 10), "nesterov": name == "nesterov"} | options
    if name in ("sgd", "momentum", "nesterov"):
        name = "momentum" if options.get("momentum") else "sgd"
        if options.get("nesterov") and name == "sgd":
            entries.refuse("nesterov", "'nesterov' needs a 'momentum' above 0. Add one, such as 0.9.")
    if shape(options.get("betas", Optimizer.betas)) != (2,):
        entries.refuse("betas", "'betas' takes two numbers, such as [0.9, 0.999].")
    return Optimizer(name, **options)


def _style(entries: Entries) -> Style:
    symbols = entries.get("symbols")
    style = replace(Style(**entries.values), symbols=symbols.values if symbols else {})
    letters = LETTERS | PRESETS[style.preset].letters | style.symbols
    for role, letter in style.symbols.items():
        if twin := next((other for other in letters if other != role and letters[other] == letter), None):
            symbols.refuse(role, f"'{role}' and '{twin}' would both print as {letter}. Change one of them.")
    return style
