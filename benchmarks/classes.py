"""`python benchmarks/classes.py`: how well simulated classes are marked."""

import csv
import subprocess
import sys
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from random import Random

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "tests")]

from students import HABITS, SLIPS, examine, honest, slipping  # noqa: E402

from derive.commands.init import examples  # noqa: E402
from derive.commands.workers import in_parallel  # noqa: E402
from derive.config import load_config, read_config  # noqa: E402
from derive.homework.folder import read_exercise, variant_path  # noqa: E402
from derive.homework.judge import Judge  # noqa: E402
from derive.homework.questions import Questions  # noqa: E402
from derive.homework.variants import Drawer, Variant, model_of  # noqa: E402
from derive.values.derivation import Derivation  # noqa: E402

EVERYTHING = "forward,loss,backward,gradients,update"
BY_HAND = ("reference", "mazur", "han-kamber")  # The students who slip know these kinds of network.
SETTINGS = {"vanishing": ["decimals=5"]}  # Its gradients are too small for 3 places.
CLASSES = [(name, ask) for name in BY_HAND for ask in (EVERYTHING, "gradients")]
CLASSES += [(name, EVERYTHING + ",after") for name in examples() if name not in BY_HAND]


def one_variant(job):
    name, ask, index = job
    model = model_of(load_config(examples()[name], SETTINGS.get(name, ())))
    asked = Questions(model).chosen(ask)
    variant = Drawer(model, asked, seed=1).draw(index)
    if not isinstance(variant, Variant):
        return Counter()
    return examine(Judge(Derivation(read_config(variant.text))), asked, index, dense=name in BY_HAND)


def rates(counts):
    def share(part, whole):
        return (
            f"{counts[part]}/{counts[whole]} ({counts[part] / counts[whole]:.1%})" if counts[whole] else "-"
        )

    return [
        share("honest marked wrong", "honest"),
        *(share(part, "planted") for part in ("named", "within rounding", "cost once")),
        *(share(f"{kind} credited", kind) for kind in ("random", "near")),
        share("random named", "random"),
    ]


def accuracy(variants):
    heads = ["Honest marked wrong", "Slips named", "Slips within rounding", "Slips that cost once"]
    print("Class", *heads, "Random credited", "Near guess credited", "Random given a slip", sep=" | ")
    everyone = Counter()
    for name, ask in CLASSES:
        jobs = [(name, ask, index) for index in range(variants)]
        counts = sum(in_parallel(one_variant, jobs, name, "variant"), Counter())
        print(
            f"{name}, {'gradients only' if ask == 'gradients' else 'every step'}", *rates(counts), sep=" | "
        )
        everyone += counts
    print("All", *rates(everyone), sep=" | ")


def write_class(size, folder):
    """An exercise and its answers. Each student has a variant of their own, and half of them slip."""
    options = ["--variants", str(size), "--seed", "1", "--format", "json", "--out", folder]
    command = [sys.executable, "-m", "derive", "exercise", examples()["reference"], *options]
    subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    folder = Path(folder)
    names, chance = read_exercise(folder).asked, Random(1)
    with (folder / "class.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["student", "variant", *names])
        for number in range(1, size + 1):
            derivation = Derivation(load_config(variant_path(folder, number)))
            asked = [derivation.ids[name] for name in names]
            if number % 2:
                answers = slipping(derivation, asked, chance.choice(SLIPS), None, rounds=True)
            else:
                answers = honest(derivation, asked, chance.choice(HABITS), chance)
            table.writerow([f"S{number:03}", number, *answers.values()])


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--variants", type=int, default=50, help="in each class")
    accuracy(parser.parse_args().variants)
