"""`derive build`"""

import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from derive.commands.options import read_options
from derive.config.model import Config
from derive.formats import PRINTED, TYPST, files
from derive.refusal import Failure, quoted

if TYPE_CHECKING:
    from derive.commands.delivery import Content, Delivery
    from derive.commands.workers import Workers
    from derive.document.handbook import Handbook
    from derive.values.derivation import Derivation

SHOW_PROGRESS_FROM = 200  # steps


def run(options: Namespace) -> None:
    # Imported only now: `derive explain` imports this module, and needs no processes.
    from derive.commands.delivery import Delivery
    from derive.commands.workers import Workers
    from derive.typeset import pdf, typst

    config, formats = read_options(options)
    pdfs = len(config.language) * sum(name in PRINTED for name in formats)
    warm_up = typst.warm_up if options.pdf_engine == TYPST else pdf.warm_up
    with Workers(pdfs, warm_up) as workers, Delivery(options.out, [options.config]) as delivery:
        # The workers load the engine while this loads SymPy.
        from derive.document.handbook import Handbook

        handbook = Handbook(derive(config), options.templates)
        publish(handbook, options.config.stem, formats, options.pdf_engine, workers, delivery)
        _report(handbook, delivery.written)


def publish(
    handbook: "Handbook",
    stem: str,
    formats: Sequence[str],
    chosen_engine: str | None,
    workers: "Workers",
    delivery: "Delivery",
) -> None:
    """Jobs are started as they come, and the files are written together at the end."""
    from derive.commands.delivery import finished
    from derive.commands.engine import for_handbook

    languages = handbook.derivation.config.language
    engine = for_handbook(chosen_engine, formats, handbook.templates.own, workers)
    contents: dict[str, Content] = {}
    try:
        for name, content in files(handbook, stem, formats, languages, engine):
            contents[name] = content if isinstance(content, bytes) else workers.start(content)
    except Failure as failure:
        delivery.report(failure)
    delivery.write(finished(contents.items()))


def derive(config: Config) -> "Derivation":
    from derive.values.derivation import Derivation
    from derive.values.verify import WrongGradient

    try:
        return Derivation(config, _progress)
    except WrongGradient as error:
        raise Failure(f"The gradient check failed, so nothing was written: {error}.") from None


def _progress(steps: range) -> Iterable[int]:
    if len(steps) < SHOW_PROGRESS_FROM:
        return steps
    from tqdm import tqdm

    return tqdm(steps, "Training", unit="step", leave=False, mininterval=0.1 if sys.stderr.isatty() else 2)


def _report(handbook: "Handbook", written: list[Path]) -> None:
    from derive.typeset.fonts import missing

    config = handbook.config
    notes = (text for note in config.notes for text in note.texts.values())
    if lacking := missing("".join([config.title, config.author, *notes])):
        listed = ", ".join(f"{character} (U+{ord(character):04X})" for character in lacking)
        print(
            f"{config.source}: the fonts lack {listed}, so it may not print. Retype the text.",
            file=sys.stderr,
        )
    if unprinted := handbook.notes_on_numbers:
        listed = ", ".join(quoted(note.subject) for note in unprinted)
        print(f"{config.source}: with no numbers, the notes on {listed} are left out.", file=sys.stderr)
    if config.in_symbols:
        gradient = handbook.derivation.network.gradient
        wholes = dict.fromkeys(gradient(one.whole).id for one in handbook.derivation.network.parameters)
        print(f"Derived in symbols, and checked: {', '.join(wholes)}")
    else:
        _report_numbers(handbook.derivation)
    for path in written:
        print(f"Wrote {path}")


def _report_numbers(derivation: "Derivation") -> None:
    from derive.values.rounding import rounded

    config, training = derivation.config, derivation.training
    if kinks := derivation.check.kinks:
        names = ", ".join(kink.parameter.id for kink in kinks if kink.parameter) or "some parameters"
        print(f"On a kink, where the gradient is a convention: {names}")
    before, after, last = (rounded(training.losses[i], config.decimals).text for i in (0, 1, -1))
    print(f"Loss: {before} before the step, {after} after it", end="")
    print(f", {last} after {training.steps:,} steps" if training.steps > 1 else "")
    if training.diverged:
        print(f"The run diverged, and was stopped after {training.steps:,} steps. Try a smaller 'lr'.")
