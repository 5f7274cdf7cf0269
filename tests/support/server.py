"""A web server on loopback that serves a folder and records what it was asked for."""

import contextlib
import functools
import ssl
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


@dataclass
class Site:
    folder: Path
    url: str = ""
    requests: list[str] = field(default_factory=list)
    #: Sees each request first, and returns True if it has answered it.
    intercept: Callable[[SimpleHTTPRequestHandler], bool] = lambda request: False


@contextlib.contextmanager
def serve(folder: Path, tls: ssl.SSLContext | None = None) -> Iterator[Site]:
    folder.mkdir(parents=True, exist_ok=True)
    site = Site(folder)

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self) -> None:
            site.requests.append(self.path)
            if not site.intercept(self):
                super().do_GET()

        def log_message(self, *arguments: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=folder))
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    site.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield site
    finally:
        server.shutdown()
        server.server_close()
