"""A reverse proxy that serves a loopback port under a path prefix, and streams."""

import http.client
import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_HOP_BY_HOP = {"connection", "keep-alive", "transfer-encoding"}


class Proxy:
    """Give Countersign `url` as its public URL. `upstream` is its port, and may be set later.

    Like nginx by default, it rewrites no answer, and sends the upstream's address as the Host.
    """

    def __init__(self, upstream=None, prefix="/countersign", strip=True):
        self.upstream, self.prefix, self.strip = upstream, prefix, strip
        self.strays = []  # the paths asked for outside the prefix
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.proxy = self
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        self.url = self.origin + prefix
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def forward(self):
        proxy = self.server.proxy
        if not self.path.startswith(f"{proxy.prefix}/"):
            proxy.strays.append(self.path)
            self.send_error(404)
            return
        path = self.path.removeprefix(proxy.prefix) if proxy.strip else self.path
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        dropped = _HOP_BY_HOP | {"host"}
        headers = {k: v for k, v in self.headers.items() if k.lower() not in dropped}
        upstream = http.client.HTTPConnection("127.0.0.1", proxy.upstream, timeout=120)
        with closing(upstream), suppress(OSError, http.client.HTTPException):
            upstream.request(self.command, path, body or None, headers)
            self._relay(upstream.getresponse())

    do_GET = do_HEAD = do_POST = forward  # noqa: N815

    def _relay(self, answer):
        self.send_response_only(answer.status)
        for name, value in answer.getheaders():
            if name.lower() not in _HOP_BY_HOP:
                self.send_header(name, value)
        self.end_headers()
        while chunk := answer.read1():
            self.wfile.write(chunk)

    def log_message(self, *arguments):
        pass
