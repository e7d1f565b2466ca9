"""A live page's server, on a config that a test can save."""

import json
import re
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from threading import Thread
from typing import NamedTuple

from support import REFERENCE

from derive.config import load_config
from derive.live.preview import Preview
from derive.live.server import Server
from derive.live.source import Source
from derive.values.derivation import Derivation

LARGE = """
input: [1, 2]
target: [1]
layers: [{units: 20, activation: relu}, {units: 12}, {units: 1}]
chapters: [forward, verification]
"""
# The reference network with a new second layer, whose first weight is that of the layer after it.
_SECOND = "  - weights: [[0.4, 0.6]"
DEEPER = REFERENCE.replace(_SECOND, f"  - {{weights: [[0.4, 0.1], [0.2, 0.9]], activation: relu}}\n{_SECOND}")


class Site(NamedTuple):
    server: Server
    path: object

    def ask(self, path, body=None, **headers):
        own = {"Origin": self.server.url.rstrip("/")} if body is not None else {}
        headers = {name.replace("_", "-"): value for name, value in (own | headers).items() if value}
        with closing(HTTPConnection(*self.server.server_address)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def post(self, path, edits, **tab):
        return json.loads(self.ask(path, json.dumps({"language": "en", "edits": edits, **tab}))[1])

    def save(self, text, by_rename=False):
        draft = self.path.with_suffix(".swp") if by_rename else self.path
        draft.write_text(text, encoding="utf-8")
        draft.replace(self.path)


@contextmanager
def serving(folder, text, *settings):
    path = folder / "net.yaml"
    path.write_text(text, encoding="utf-8")
    source = Source(path, settings, partial(load_config, path))
    with Server(Preview(source, Derivation, None), 0) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield Site(server, path)
        server.shutdown()


def with_rate(rate):
    return re.sub(r"(?m)^lr: [\d.]+", f"lr: {rate}", REFERENCE)
