"""`derive explain`"""

from argparse import Namespace
from dataclasses import replace
from shutil import get_terminal_size
from unicodedata import normalize

from derive.commands.options import read_options

NARROWEST = 60


def run(options: Namespace) -> None:
    config, _ = read_options(options)
    # Imported only now, so that a refusal does not wait for SymPy.
    from derive.commands.build import derive
    from derive.formats.terminal import WIDTH, explained
    from derive.values.reach import Reach
    from derive.working.lines import Working

    if "@" not in normalize("NFKC", options.id):
        config = replace(config, steps=1)  # The first step's numbers do not depend on the rest.
    reach = Reach(derive(config))
    asked = reach.find(options.id, "derive explain")
    working = Working(reach.worked(asked))
    width = max(NARROWEST, get_terminal_size((WIDTH, 0)).columns)
    languages = config.language if options.lang else config.language[:1]
    print(*(explained(working, asked, language, width) for language in languages), sep="\n\n")
