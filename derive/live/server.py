"""HTTP for the live page, and for nothing else: no path names a file."""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from threading import Lock
from typing import Any

from derive.config.keys import LANGUAGES
from derive.live.preview import Answer, Preview
from derive.live.source import stamp
from derive.live.tab import Tab, read_tab
from derive.refusal import Failure, Refusal

ADDRESS = "127.0.0.1"
MOST_BYTES = 8_000_000  # of a request: after a step, each weight is an edit
TICK = 0.005  # seconds between looks at the config
HEARTBEAT = 1000  # ticks between writes that find out whether the page is still open

_ACTIONS: dict[str, Callable[[Preview, Tab], Answer]] = {
    "/page": Preview.page,
    "/step": partial(Preview.page, takes_step=True),
    "/config": Preview.config,
}
_HEADERS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Content-Security-Policy": "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "font-src data:; img-src 'self' data:; connect-src 'self'; frame-ancestors 'none'",
}


class Server(ThreadingHTTPServer):
    allow_reuse_address = sys.platform != "win32"  # There it would let two servers share a port.

    def __init__(self, preview: Preview, port: int) -> None:
        super().__init__((ADDRESS, port), _Handler)
        self.preview, self.lock = preview, Lock()
        port = self.server_address[1]
        self.url = f"http://{ADDRESS}:{port}/"
        self.hosts = {f"{name}:{port}".removesuffix(":80") for name in (ADDRESS, "localhost")}

    def server_bind(self) -> None:
        # HTTPServer's own looks up the machine's name, which may ask the network.
        TCPServer.server_bind(self)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(error := sys.exception(), OSError):  # That is a tab being closed.
            print(f"A request failed: {error!r}", file=sys.stderr)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        pages = {"/": ""} | {f"/?lang={language}": language for language in LANGUAGES.names}
        if not self._is_own():
            self.send_error(HTTPStatus.FORBIDDEN)
        elif self.path == "/saves":
            self._announce_saves()
        elif self.path in pages:
            answer = self._answer(lambda preview: preview.page(Tab(pages[self.path])))
            if "page" in answer:
                self._send("text/html", answer["page"])
            else:
                self._send("text/plain", answer["failure"], HTTPStatus.INTERNAL_SERVER_ERROR)
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not (self._is_own() and "Origin" in self.headers):
            self.send_error(HTTPStatus.FORBIDDEN)
        elif self.path not in _ACTIONS:
            self.send_error(HTTPStatus.NOT_FOUND)
        elif not length.isdecimal():
            self.send_error(HTTPStatus.LENGTH_REQUIRED)
        elif float(length) > MOST_BYTES:
            self.send_error(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        elif tab := read_tab(self.rfile.read(int(length))):
            answer = self._answer(lambda preview: _ACTIONS[self.path](preview, tab))
            self._send("application/json", json.dumps(answer))
        else:
            self.send_error(HTTPStatus.BAD_REQUEST)

    def _is_own(self) -> bool:
        """Host stops a site whose name is pointed at this address. Origin stops other sites' scripts."""
        host = self.headers.get("Host")
        return host in self.server.hosts and self.headers.get("Origin") in (None, f"http://{host}")

    def _answer(self, work: Callable[[Preview], Answer]) -> Answer:
        preview = self.server.preview
        with self.server.lock:
            try:
                preview.refresh()
                answer = work(preview)
            except (Refusal, Failure) as error:  # as of the lecturer's own templates
                answer = {"failure": str(error)}
            except Exception as error:  # A fault of ours must not end the lecture.
                answer = {"failure": f"The page could not be made: {error!r}"}
            return answer | {"file": preview.fault}

    def _announce_saves(self) -> None:
        """Server-sent events. A save is announced once the file has stood for a tick, not half written."""
        self._start("text/event-stream")
        path = self.server.preview.path
        announced, before = "", stamp(path)
        while True:
            for _ in range(HEARTBEAT):
                now = stamp(path)
                if now == before != announced:
                    self.wfile.write(f"data: {now}\n\n".encode())
                    announced = now
                before = now
                time.sleep(TICK)
            self.wfile.write(b":\n\n")

    def _start(self, kind: str, status: HTTPStatus = HTTPStatus.OK) -> None:
        self.send_response(status)
        for name, value in (_HEADERS | {"Content-Type": f"{kind}; charset=utf-8"}).items():
            self.send_header(name, value)
        self.end_headers()

    def _send(self, kind: str, text: str, status: HTTPStatus = HTTPStatus.OK) -> None:
        self._start(kind, status)
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        """Each keystroke is a request, so a log would bury the address."""
