"""A front for a DAV server, which a test can make behave as hosted providers do."""

import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DROP = (0, {}, b"")
_OWN_HEADERS = (
    "host",
    "content-length",
    "content-encoding",
    "connection",
    "accept-encoding",
    "transfer-encoding",
)


@dataclass
class Call:
    method: str
    path: str
    headers: Message
    body: bytes


class Front:
    """`answer(call)` gives (status, headers, body), or None to leave it to the server behind.

    With DROP, the line is closed without an answer.
    """

    def __init__(self, server):
        self.calls, self.answer, self._behind = [], lambda call: None, server
        methods = ("GET", "PUT", "POST", "DELETE", "MOVE", "OPTIONS", "PROPFIND", "REPORT")
        handlers = {f"do_{method}": lambda handler: self._handle(handler) for method in methods}
        handler = type("Handler", (BaseHTTPRequestHandler,), {**handlers, "log_message": _quiet})
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def forward(self, call):
        url = self._behind.url + call.path.lstrip("/")
        response = self._behind.http.request(
            call.method, url, headers=_passed(call.headers), content=call.body
        )
        return response.status_code, _passed(response.headers), response.content

    def _handle(self, handler):
        body = handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
        self.calls.append(call := Call(handler.command, handler.path, handler.headers, body))
        status, headers, content = self.answer(call) or self.forward(call)
        if not status:
            return
        handler.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            handler.send_header(name, value)
        handler.end_headers()
        handler.wfile.write(content)


def _passed(headers):
    return {name.lower(): it for name, it in headers.items() if name.lower() not in _OWN_HEADERS}


def _quiet(*_):
    pass
