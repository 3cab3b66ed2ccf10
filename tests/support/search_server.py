"""A server that answers as SearXNG and as Tavily do."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

HIT = {"title": "Lisbon", "url": "https://example.com/lisbon", "content": "It has 545,796 people."}


class SearchServer:
    def __init__(self):
        self.received = []  # the method, the path, the parameters and the key of each request
        self.status, self.body = 200, json.dumps({"results": [HIT]})
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.search = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    @property
    def queries(self):
        return [asked.get("q") or asked["query"] for _, _, asked, _ in self.received]

    def table(self, more="", provider="searxng"):
        return f'[search]\nprovider = "{provider}"\nurl = "{self.url}"\n{more}\n'

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._answer(dict(parse_qsl(urlsplit(self.path).query)))

    def do_POST(self):
        self._answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    def _answer(self, asked):
        search, key = self.server.search, self.headers["Authorization"]
        search.received.append((self.command, urlsplit(self.path).path, asked, key))
        if search.status:  # otherwise it hangs up
            self.send_response(search.status)
            self.end_headers()
            self.wfile.write(search.body.encode())

    def log_message(self, *args):
        pass
