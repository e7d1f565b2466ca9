"""`python benchmarks/classes.py`: how well simulated classes are marked."""

import csv
import subprocess
import sys
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from random import Random, randrange

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "tests/tools")]

import students  # noqa: E402
from habits import BAD_HABITS, is_taught  # noqa: E402
from students import HABITS, SLIPS, honest, slipping  # noqa: E402

from derive.commands.init import examples  # noqa: E402
from derive.commands.workers import in_parallel  # noqa: E402
from derive.config import load_config, read_config  # noqa: E402
from derive.homework.folder import read_exercise, variant_path  # noqa: E402
from derive.homework.judge import Judge  # noqa: E402
from derive.homework.questions import Questions  # noqa: E402
from derive.homework.variants import Variant, VariantMaker, model_of  # noqa: E402
from derive.values.derivation import Derivation  # noqa: E402

EVERYTHING = "forward,loss,backward,gradients,update"
BY_HAND = ("reference", "mazur", "han-kamber")  # The students who slip know these kinds of network.
SETTINGS = {"vanishing": ["decimals=5"]}  # Its gradients are too small for 3 places.
WITH_NUMBERS = [name for name, path in examples().items() if not load_config(path).in_symbols]
CLASSES = [(name, ask) for name in WITH_NUMBERS for ask in (EVERYTHING, "gradients")]
# Each count, and what it is out of.
RATES = {
    "honest marked wrong": "honest",
    "named": "planted",
    "cost once": "planted",
    "within rounding": "planted",
    "misnamed": "planted",
    "habit named": "habits",
    "habit cost as due": "habits",
    "habit made trivial": "habits",
    "lost more than one": "miscalculated",
    "made trivial": "miscalculated",
    "idle overpaid": "idle",
    "idle named": "idle",
    "random credited": "random",
    "random named": "random",
    "near credited": "near",
    "near named": "near",
}


def one_variant(job):
    name, ask, seed, index = job
    model = model_of(load_config(examples()[name], SETTINGS.get(name, ())))
    asked = Questions(model).chosen(ask + ",after" * (ask == EVERYTHING and name not in BY_HAND))
    variant = VariantMaker(model, asked, seed).draw(index)
    if not isinstance(variant, Variant):
        return Counter({"not drawn": 1})
    judge, own = Judge(Derivation(read_config(variant.text))), f"{seed}/{index}"
    counts = students.examine(judge, asked, own, dense=name in BY_HAND)
    counts += students.examine_idle(judge, asked, own)
    for attempt in range(3):
        counts += students.examine_miscalculation(judge, asked, f"{own}/{attempt}")
    for habit in BAD_HABITS if is_taught(model.config) else ():
        counts += students.examine_habit(judge, asked, habit)
    return counts


def accuracy(variants, seed):
    print(f"Seed {seed}")
    print("Class", *RATES, "not drawn", sep=" | ")

    def report(name, counts):
        rates = (f"{counts[part]}/{counts[whole]}" for part, whole in RATES.items())
        print(name, *rates, counts["not drawn"], sep=" | ", flush=True)

    everyone = Counter()
    for name, ask in CLASSES:
        jobs = [(name, ask, seed, index) for index in range(variants)]
        counts = sum(in_parallel(one_variant, jobs, name, "variant"), Counter())
        report(f"{name}, {'gradients only' if ask == 'gradients' else 'every step'}", counts)
        everyone += counts
    report("All", everyone)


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
    parser.add_argument("--variants", type=int, default=10, help="in each class")
    parser.add_argument("--seed", type=int, default=randrange(10**6), help="a fresh one, unless given")
    options = parser.parse_args()
    accuracy(options.variants, options.seed)
