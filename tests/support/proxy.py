"""What may stand between a browser and Countersign: a reverse proxy, or a slow network."""

import http.client
import threading
import time
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

_HOP_BY_HOP = {"connection", "keep-alive", "proxy-connection", "transfer-encoding"}


class _Relay:
    def __init__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.relay = self
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class Proxy(_Relay):
    """Give Countersign `url` as its public URL. `upstream` is its port, and may be set later.

    Like nginx by default, it rewrites no answer, and sends the upstream's address as the Host.
    """

    def __init__(self, upstream=None, prefix="/countersign", strip=True):
        self.upstream, self.prefix, self.strip = upstream, prefix, strip
        self.strays = []  # the paths asked for outside the prefix
        super().__init__()
        self.url = self.origin + prefix

    def route(self, target):
        if not target.startswith(f"{self.prefix}/"):
            self.strays.append(target)
            return None
        return self.upstream, target.removeprefix(self.prefix) if self.strip else target

    def answered(self, method, status):
        pass


class SlowLink(_Relay):
    """A browser's way to loopback, on which a request arrives at once and its answer comes late."""

    def __init__(self, latency):
        self.latency = latency
        self.posts = []  # the status of each POST that the server has answered
        self.open = threading.Event()  # while it is clear, the answers to POSTs are held back
        self.open.set()
        super().__init__()

    def route(self, target):
        url = urlsplit(target)
        if url.hostname != "127.0.0.1":
            return None
        return url.port, target.removeprefix(f"http://{url.netloc}")

    def answered(self, method, status):
        if method == "POST":
            self.posts.append(status)
            self.open.wait(60)
        time.sleep(self.latency)


class _Handler(BaseHTTPRequestHandler):
    def forward(self):
        relay = self.server.relay
        if not (route := relay.route(self.path)):
            self.send_error(404)
            return
        port, path = route
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        dropped = _HOP_BY_HOP | {"host"}
        headers = {k: v for k, v in self.headers.items() if k.lower() not in dropped}
        upstream = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
        with closing(upstream), suppress(OSError, http.client.HTTPException):
            upstream.request(self.command, path, body or None, headers)
            answer = upstream.getresponse()
            relay.answered(self.command, answer.status)
            self._relay(answer)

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
