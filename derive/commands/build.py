"""`derive build`"""

import sys
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from derive.commands import Failure
from derive.commands.options import read_options
from derive.commands.output import unwritten, write_all
from derive.commands.press import Press
from derive.config.model import Config
from derive.formats.pdf import NoPango

if TYPE_CHECKING:
    from derive.values.derivation import Derivation

SHOW_PROGRESS_FROM = 200  # steps


def run(options: Namespace) -> None:
    config, languages, formats = read_options(options)
    stem = options.config.stem
    with Press(len(languages) if "pdf" in formats else 0) as press:
        # Imported only now: the press loads WeasyPrint in its own processes meanwhile.
        from derive.formats.handbook import Handbook
        from derive.formats.json import json_text

        derivation = derive(config)
        handbook = Handbook(derivation, options.templates)
        files: dict[Path, bytes] = {}
        for language in languages if {"html", "pdf"} & set(formats) else ():
            html = handbook.render("html", language)
            if "pdf" in formats:
                press.start(options.out / f"{stem}.{language}.pdf", html)
            if "html" in formats:
                files[options.out / f"{stem}.{language}.html"] = html.encode()
        if "json" in formats:
            files[options.out / f"{stem}.json"] = json_text(handbook).encode()
        problems = []
        try:
            files |= press.finish()
        except NoPango as error:
            problems = [str(error), *(unwritten(path, "no Pango") for path in press.jobs if path.exists())]
    failures = write_all(files)
    _report(derivation, [path for path in sorted(files) if path not in failures])
    problems += [unwritten(path, reason) for path, reason in failures.items()]
    if failures:
        problems.append("Close any program that has it open, or choose another folder with --out.")
    if problems:
        raise Failure("\n".join(problems))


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


def _report(derivation: "Derivation", written: list[Path]) -> None:
    from derive.typeset.fonts import missing
    from derive.values.rounding import rounded

    config, training = derivation.config, derivation.training
    if lacking := missing(config.title + config.author):
        listed = ", ".join(f"{character} (U+{ord(character):04X})" for character in lacking)
        print(
            f"{config.source}: the fonts lack {listed}, so it may not print. Retype the text.",
            file=sys.stderr,
        )
    if kinks := derivation.check.kinks:
        names = ", ".join(kink.parameter.id for kink in kinks if kink.parameter) or "some parameters"
        print(f"On a kink, where the gradient is a convention: {names}")
    before, after, last = (rounded(training.losses[i], config.decimals).text for i in (0, 1, -1))
    print(f"Loss: {before} before the step, {after} after it", end="")
    print(f", {last} after {training.steps:,} steps" if training.steps > 1 else "")
    if training.diverged:
        print(f"The run diverged, and was stopped after {training.steps:,} steps. Try a smaller 'lr'.")
    for path in written:
        print(f"Wrote {path}")
