"""The listener that a browser is sent back to after signing in (RFC 8252)."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

LIFE_SECONDS = 900


class Loopback(ThreadingHTTPServer):
    """Keeps the first answer that carries `state`, and sends the browser on to `return_to`."""

    timeout = 0.2

    def __init__(self, state: str, return_to: str | None) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.state, self.return_to = state, return_to
        self.address = f"http://127.0.0.1:{self.server_port}/"
        self.answer: dict[str, str] | None = None
        self._closed = threading.Event()
        threading.Thread(target=self._listen, name="loopback", daemon=True).start()

    def take(self, address: str) -> bool:
        answer = dict(parse_qsl(address.partition("?")[2].partition("#")[0]))
        if answer.get("state") != self.state or not answer.keys() & {"code", "error"}:
            return False
        self.answer = self.answer or answer
        return True

    def close(self) -> None:
        self._closed.set()

    def _listen(self) -> None:
        end = time.monotonic() + LIFE_SECONDS
        with self:
            while not self._closed.is_set() and time.monotonic() < end:
                self.handle_request()


class _Handler(BaseHTTPRequestHandler):
    server: Loopback
    timeout = 10

    def do_GET(self) -> None:
        if not self.server.take(self.path):
            self.send_response(400)
            text = "This is not the answer to the sign-in that Countersign is waiting for."
        elif self.server.return_to:
            self.send_response(303)
            self.send_header("Location", self.server.return_to)
            text = "Go back to Countersign."
        else:
            self.send_response(200)
            text = "Countersign has the answer. Go back to the terminal and press Enter."
        self.send_header("Content-Type", "text/plain; charset=utf-8")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: object) -> None:
        """The address holds the code."""
