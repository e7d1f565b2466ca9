"""`derive exercise`"""

import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from derive.commands.delivery import Delivery, some_of
from derive.commands.engine import for_homework
from derive.commands.options import only_formats, read_options
from derive.commands.workers import in_parallel
from derive.config import load_config
from derive.config.document import Node
from derive.config.fields import Text, Whole
from derive.config.model import Config
from derive.config.write import config_text
from derive.formats import CANVAS_PLACES, PLATFORMS, WRITERS
from derive.homework.claims import asks_formula
from derive.homework.folder import MANIFEST, MOST_VARIANTS, Exercise, digits_for, earlier, refuse_another
from derive.homework.roster import read_roster, seated
from derive.refusal import Failure, Fault, Refusal, as_typed, program

if TYPE_CHECKING:
    from derive.commands.sheets import Job, Order
    from derive.homework.variants import Variant

MOST_FAULTS = 5
_PARAGRAPH = Text(2_000)


def run(options: Namespace) -> None:
    config, formats = read_options(options)
    only_formats(formats, (*WRITERS, "json", *PLATFORMS))
    if "qti" in formats and config.decimals > CANVAS_PLACES:
        cause = f"Canvas rounds answers to {CANVAS_PLACES} places, and this asks for {config.decimals}"
        raise Refusal(Fault("--format", 0, f"{cause}. Add --set decimals={CANVAS_PLACES}."))
    old = earlier(options.out)
    exercise = _planned(options, config, old)
    # Imported only now, so that a refusal does not wait for SymPy.
    from derive.commands import draws, sheets
    from derive.homework.questions import Questions
    from derive.homework.variants import model_of

    # Without --lang, so that a later run may add a language to the same variants.
    model = model_of(load_config(options.config, options.set))
    questions = Questions(model)
    asked = questions.chosen(options.ask)
    marks = exercise.marks if options.marks is None else questions.marks(options.marks, asked)
    exercise = replace(exercise, asked=[variable.id for variable in asked], marks=marks)
    numbers = tuple(name for name in exercise.asked if not asks_formula(name))
    if len(numbers) < len(asked) and (platforms := [name for name in formats if name in PLATFORMS]):
        cause = f"{platforms[0]} has fields for numbers only, and a formula is asked"
        raise Refusal(Fault("--format", 0, f"{cause}. Hand out the html sheets, which save formulas too."))
    recipe = draws.Recipe(
        config_text(model.config), config.source, numbers, exercise.seed, exercise.visible_updates
    )
    if not numbers:
        exercise = _one_for_all(exercise, options)
        variants, practice = draws.without_numbers(recipe)
    elif options.as_given:
        variants, practice = draws.as_given(recipe)
    else:
        variants, practice = draws.drawn(recipe, exercise.variants)
    texts = [variant.text for variant in variants]
    refuse_another(options.out, old, exercise, texts)

    printed, looked_up = formats or ("html", "pdf"), formats or ("html",)
    engine = for_homework(options.pdf_engine, printed, options.templates)
    order = sheets.Order(
        exercise, config.language, printed, looked_up, options.scaffold, options.templates, engine
    )
    jobs = sheets.jobs(exercise, texts, [variant.text for variant in practice])
    with Delivery(options.out, [options.config, *filter(None, [options.roster])]) as delivery:
        kept = _write_records(delivery, options, exercise, texts)
        gathered, edited = _write_pages(delivery, order, jobs, config.title)

    _report(options.out, order, bool(practice), gathered)
    _report_kept(options.out, kept, edited)
    _report_limits(variants)
    if old and (old.marks, old.roster) != (exercise.marks, exercise.roster):
        print("The marks or the names have changed. Write any other language or format again too.")
    command = f"{program()} mark {as_typed(options.out)} {as_typed(options.out / 'answers.csv')}"
    print(f"To mark, fill in an answer table and run: {command}")


def _planned(options: Namespace, config: Config, old: Exercise | None) -> Exercise:
    """The folder's record, but for its questions. What this run leaves unsaid stays as it was."""
    seed = Whole(0, 10**18).read(Node("--seed", 0, options.seed), "seed")
    count = 1 if options.as_given else None
    if options.variants is not None:
        count = Whole(1, MOST_VARIANTS).read(Node("--variants", 0, options.variants), "variants")
    if options.as_given and count != 1:
        raise Refusal(Fault("--as-given", 0, "this makes one variant. Leave out --variants, or --as-given."))

    before = old or Exercise(1, seed, [], [], visible_updates=True)
    roster = before.roster
    if options.roster:
        roster = seated(read_roster(options.roster, options.encoding), roster, count)
    variants = max(before.variants, count or 1, *(seat.variant for seat in roster))
    if variants > MOST_VARIANTS:
        message = f"that is past the limit of {MOST_VARIANTS:,} variants. Share fewer with --variants."
        raise Refusal(Fault("--roster", 0, message))

    instructions = before.instructions
    if options.instructions is not None:
        given = (Node("--instructions", 0, text) for text in options.instructions)
        paragraphs = [_PARAGRAPH.read(node, "instructions") for node in given]
        instructions = instructions | {language: [*filter(None, paragraphs)] for language in config.language}
    return replace(
        before,
        variants=variants,
        seed=seed,
        language=list(dict.fromkeys([*before.language, *config.language])),
        digits=old.digits if old else digits_for(variants),  # No file is ever renamed.
        instructions=instructions,
        roster=roster,
    )


def _one_for_all(exercise: Exercise, options: Namespace) -> Exercise:
    """Where only formulas are asked."""
    if options.variants is not None and exercise.variants > 1:
        cause = "a formula is the same for any numbers, so there is one variant"
        raise Refusal(Fault("--variants", 0, f"{cause}. Leave this out, or ask for some values too."))
    roster = [seat._replace(variant=1) for seat in exercise.roster]
    return replace(exercise, variants=1, digits=digits_for(1), roster=roster)


def _write_records(delivery: Delivery, options: Namespace, exercise: Exercise, texts: list[str]) -> list[str]:
    """What marking reads. Returns the answer tables that are kept, since they have been filled in."""
    from derive.commands.sheets import answer_tables

    variants = {f"{exercise.stem(number)}.yaml": text.encode() for number, text in enumerate(texts, 1)}
    missing = {name: data for name, data in variants.items() if not (options.out / name).exists()}
    delivery.write({MANIFEST: exercise.text.encode(), **missing})
    delivery.check()

    tables = answer_tables(exercise, options.templates)
    changed = [name for name, data in tables.items() if _differs(options.out / name, data)]
    filled = [name for name in changed if not delivery.record.is_untouched(name)]
    delivery.write({name: data for name, data in tables.items() if name not in filled})
    return filled


def _differs(path: Path, data: bytes) -> bool:
    try:
        return path.read_bytes() != data
    except OSError:
        return path.exists()


def _write_pages(
    delivery: Delivery, order: "Order", jobs: list["Job"], title: str
) -> tuple[list[str], list[str]]:
    """Returns the files for the whole class, and those that are kept as they were edited."""
    from derive.commands.sheets import Gathered

    gathered, edited = Gathered(order, title), list[str]()

    def write(files: Mapping[str, bytes | Failure]) -> None:
        # The variants are the same as before, so a page that has been edited is still good.
        edited.extend(filter(delivery.record.is_edited, files))
        delivery.write({name: data for name, data in files.items() if name not in edited})

    # A worker is told only of its own students.
    without_roster = replace(order, exercise=replace(order.exercise, roster=[]))
    for made in in_parallel(without_roster.make, jobs, "Typesetting", "variant"):
        write(made.files)
        gathered.add(made)
    write(files := gathered.files())
    return list(files), edited


def _report(out: Path, order: "Order", has_practice: bool, gathered: list[str]) -> None:
    exercise = order.exercise
    counts = [f"Variants: {exercise.variants:,}.", f"Questions in each: {len(exercise.asked)}."]
    counts += [f"Marks: {float(sum(exercise.worth.values())):g}."] * bool(exercise.marks)
    counts += [f"Students: {len(exercise.roster):,}."] * bool(exercise.roster)
    print(f"Wrote to {out}.", *counts)
    has_sheets = any(name in WRITERS for name in order.sheets)
    handed_out = ["sheets/"] * has_sheets + ["practice.*.html, which has numbers of its own"] * has_practice
    lines = {
        "For students": ", and ".join(handed_out),
        "For the printer, on both sides": ", ".join(name for name in gathered if name.endswith(".pdf")),
        "To import": ", ".join(name for name in gathered if not name.endswith(".pdf")),
        "For students, afterwards": "solutions/" * has_sheets,
        "For you alone": "keys/" * (has_sheets or "json" in order.keys),
    }
    for purpose, names in lines.items():
        if names:
            print(f"{purpose}: {names}")
    if not has_practice and not all(map(asks_formula, exercise.asked)):
        print("There is no practice page, since no other fair numbers were found for it.")


def _report_kept(out: Path, filled: list[str], edited: list[str]) -> None:
    for name in filled:
        print(f"Kept {out / name} as it is, since it may hold answers. Remove it to get a blank one.")
    if edited:
        print(f"Kept as you edited them: {some_of(edited)}. Remove one to have it written afresh.")


def _report_limits(variants: Sequence["Variant"]) -> None:
    """What marking will not be able to tell apart."""

    def where(count: int) -> str:
        return f"In {count:,} of {len(variants):,} variants" if len(variants) > 1 else "With these numbers"

    notes = [f"With these numbers, {fault}" for variant in variants for fault in variant.faults][:MOST_FAULTS]
    slips = Counter(name for variant in variants for name in dict.fromkeys(variant.blind.slips))
    for name, count in slips.items():
        notes.append(
            f"{where(count)}, the slip '{name}' is too small to tell from rounding. "
            "To catch it, raise 'decimals' or 'lr', or add to --ask."
        )
    if unseen := [variant.blind.updates for variant in variants if variant.blind.updates]:
        names = list(dict.fromkeys(name for updates in unseen for name in updates))
        notes.append(
            f"{where(len(unseen))}, an update is so small that the old value passes for the new one "
            f"({some_of(names)}). To catch that, raise 'decimals' or 'lr'."
        )
    for note in notes:
        print(note, file=sys.stderr)
