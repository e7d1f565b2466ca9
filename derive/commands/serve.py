"""`derive serve`"""

import gc
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress

from derive.commands.build import derive
from derive.commands.options import read_options
from derive.config.model import Config
from derive.refusal import Failure, Fault, Refusal

LAST_PORT = 65_535


def run(options: Namespace) -> None:
    if not 0 <= options.port <= LAST_PORT:
        raise Refusal(Fault("--port", 0, f"there is no port {options.port}. Give one up to {LAST_PORT}."))
    read_options(options)  # A refusal does not wait for the imports below.
    from derive.live.preview import Preview
    from derive.live.server import Server
    from derive.live.source import Source
    from derive.live.tab import Tab

    def read(settings: Sequence[str]) -> Config:
        return read_options(Namespace(**vars(options) | {"set": settings}))[0]

    preview = Preview(Source(options.config, options.set or (), read), derive, options.templates)
    preview.page(Tab())  # Faults in the templates show now, and the first visit is quick.
    try:
        server = Server(preview, options.port)
    except OSError as error:
        raise Failure(
            f"Port {options.port} can't be used ({error.strerror}). Choose another with --port."
        ) from None
    # Each edit leaves a handbook behind, so the collector must run. What is loaded by now stays, and
    # searching it again would only make some edit wait.
    gc.collect()
    gc.freeze()
    gc.set_threshold(100_000)  # Most of what a page makes lives until the next page.
    gc.enable()
    with suppress(KeyboardInterrupt), server:
        print(f"Open {server.url} and edit {options.config}. Ctrl+C stops.", flush=True)
        server.serve_forever()
