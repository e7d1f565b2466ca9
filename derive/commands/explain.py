"""`derive explain`"""

from argparse import Namespace
from dataclasses import replace
from functools import partial
from shutil import get_terminal_size
from unicodedata import normalize

from derive.commands.options import read_options

NARROWEST = 60


def run(options: Namespace) -> None:
    config, _ = read_options(options)
    # Imported only now, so that a refusal does not wait for SymPy.
    from derive.commands.build import derive
    from derive.explain.lookup import Lookup
    from derive.formats.terminal import WIDTH, array_explained, explained
    from derive.working.lines import Working

    if "@" not in normalize("NFKC", options.id):
        config = replace(config, steps=1)  # The first step's numbers do not depend on the rest.
    lookup = Lookup(Working(derive(config)), "derive explain")
    asked = lookup.find(options.id)
    whole = lookup.whole(asked)
    explain = partial(array_explained, whole) if whole else partial(explained, lookup.working(asked), asked)
    width = max(NARROWEST, get_terminal_size((WIDTH, 0)).columns)
    languages = config.language if options.lang else config.language[:1]
    print(*(explain(language, width) for language in languages), sep="\n\n")
