"""`derive exercise`"""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from derive.commands.delivery import Delivery, Finished, finished, some_of
from derive.commands.engine import for_homework
from derive.commands.options import only_formats, read_options
from derive.commands.workers import in_parallel
from derive.config import load_config, read_config
from derive.config.document import Node
from derive.config.fields import Whole
from derive.config.write import config_text
from derive.formats import WRITERS, Files, written
from derive.homework.folder import MANIFEST, MOST_VARIANTS, Exercise, continued, stem
from derive.refusal import Fault, Refusal, as_typed, program

if TYPE_CHECKING:
    from derive.homework.variants import Unfair, Variant, VariantMaker

SPARE_DRAWS = 30
MOST_REASONS = 5


@dataclass(frozen=True)
class Order:
    """What each variant's pages are made from."""

    asked: tuple[str, ...]
    languages: Sequence[str]
    sheets: Sequence[str]  # formats
    keys: Sequence[str]
    templates: Path | None
    engine: str


def run(options: Namespace) -> None:
    config, formats = read_options(options)
    only_formats(formats, (*WRITERS, "json"))
    count = Whole(1, MOST_VARIANTS).read(Node("--variants", 0, options.variants), "variants")
    seed = Whole(0, 10**18).read(Node("--seed", 0, options.seed), "seed")
    # Imported only now, so that a refusal does not wait for SymPy.
    from derive.homework.questions import Questions
    from derive.homework.variants import model_of

    # Without --lang, so that a later run may add a language to the same variants.
    model = model_of(load_config(options.config, options.set))
    asked = tuple(variable.id for variable in Questions(model).chosen(options.ask))
    # The practice page holds its answers, so it gets numbers that no student is set.
    practice, *texts = _draw(config_text(model.config), config.source, asked, seed, count + 1)
    exercise = continued(options.out, Exercise(count, seed, list(asked), list(config.language)), texts)

    sheets, keys = formats or ("html", "pdf"), formats or ("html",)  # Sheets are printed; keys are looked up.
    engine = for_homework(options.pdf_engine, sheets, options.templates)
    order = Order(asked, config.language, sheets, keys, options.templates, engine)
    with Delivery(options.out, [options.config]) as delivery:
        variants = {f"{stem(number)}.yaml": text.encode() for number, text in enumerate(texts, 1)}
        missing = {name: data for name, data in variants.items() if not (options.out / name).exists()}
        delivery.write({MANIFEST: exercise.text.encode(), **missing})
        delivery.check()

        tables = _answer_tables(exercise, options.templates)
        changed = [name for name, data in tables.items() if _differs(options.out / name, data)]
        filled = [name for name in changed if not delivery.record.is_untouched(name)]
        delivery.write({name: data for name, data in tables.items() if name not in filled})

        # The variants are the same as before, so a page that has been edited is still good.
        edited, jobs = list[str](), list(enumerate([practice, *texts]))
        for files in in_parallel(partial(_pages, order), jobs, "Typesetting", "variant"):
            edited += filter(delivery.record.is_edited, files)
            delivery.write({name: data for name, data in files.items() if name not in edited})

    _report(options.out, count, len(asked), filled, edited)


def _report(out: Path, variants: int, questions: int, filled: list[str], edited: list[str]) -> None:
    print(f"Wrote to {out}. Variants: {variants:,}. Questions in each: {questions}.")
    print("For students: sheets/, and practice.*.html, which has numbers of its own")
    print("For you alone: keys/")
    for name in filled:
        print(f"Kept {out / name} as it is, since it may hold answers. Remove it to get a blank one.")
    if edited:
        print(f"Kept as you edited them: {some_of(edited)}. Remove one to have it written afresh.")
    command = f"{program()} mark {as_typed(out)} {as_typed(out / 'answers.csv')}"
    print(f"To mark, fill in an answer table and run: {command}")


def _draw(text: str, source: str, asked: tuple[str, ...], seed: int, count: int) -> list[str]:
    """The first draws that are fair and differ in their answers. Asking for more leaves these as they are."""
    from derive.homework.variants import Unfair

    draw = partial(_drawn, text, asked, seed)
    found: dict[tuple[str, ...], str] = {}
    tried, faults = 0, list[str]()
    while len(found) < count and tried < (3 * count + SPARE_DRAWS if found else 3):
        batch = range(tried, tried + (count - len(found) if found else 1))
        tried = batch.stop
        for result in in_parallel(draw, batch, "Drawing", "variant"):
            if isinstance(result, Unfair):
                faults = result.faults
            else:
                found.setdefault(result.answers, result.text)
    if len(found) == count:
        return list(found.values())
    if found:
        cause = f"only {len(found) - 1} fair variants with different answers were found"
        raise Refusal(Fault(source, 0, f"{cause}. Lower --variants, add to --ask, or raise 'decimals'."))
    raise Refusal(
        *(Fault(source, 0, f"no fair variant was found: {fault}") for fault in faults[:MOST_REASONS])
    )


def _drawn(text: str, asked: tuple[str, ...], seed: int, index: int) -> "Variant | Unfair":
    return _variant_maker(text, asked, seed).draw(index)


@lru_cache(maxsize=1)
def _variant_maker(text: str, asked: tuple[str, ...], seed: int) -> "VariantMaker":
    """Made once in each process, from text, since a derivation can't be sent to one."""
    from derive.homework.variants import VariantMaker, model_of

    model = model_of(read_config(text))
    return VariantMaker(model, [model.ids[name] for name in asked], seed)


def _answer_tables(exercise: Exercise, templates: Path | None) -> dict[str, bytes]:
    from derive.homework.pages import words
    from derive.homework.workbook import csv_bytes, xlsx_bytes

    heads = ("student", "name", "variant")
    rows = [["", "", str(number), *[""] * len(exercise.asked)] for number in range(1, exercise.variants + 1)]
    tables = {"answers.csv": csv_bytes([[*heads, *exercise.asked], *rows])}
    for language in exercise.language:
        say = words(language, templates)
        header = [*(say.columns[head] for head in heads), *exercise.asked]
        tables[f"answers.{language}.xlsx"] = xlsx_bytes({say.answers_word(): [header, *rows]}, len(heads))
    return tables


def _differs(path: Path, data: bytes) -> bool:
    try:
        return path.read_bytes() != data
    except OSError:
        return path.exists()


def _pages(order: Order, job: tuple[int, str]) -> Finished:
    return finished(_files(order, *job))


def _files(order: Order, number: int, text: str) -> Files:
    from derive.formats.json import json_text
    from derive.homework.pages import Problem

    problem, name = Problem(read_config(text), order.asked, order.templates), stem(number)
    templates = problem.handbook.templates
    for language in order.languages:
        if not number:
            yield f"practice.{language}.html", problem.practice(language).encode()
        elif set(order.sheets) != {"json"}:
            sheet, key = problem.sheet(language, number), problem.key(language, number)
            yield from written(sheet, f"sheets/{name}", order.sheets, templates, order.engine)
            yield from written(key, f"keys/{name}", order.keys, templates, order.engine)
    if number and "json" in order.keys:
        yield f"keys/{name}.json", json_text(problem.handbook).encode()
