"""A loopback server that takes notifications, and a worker's rounds in the test's own thread."""

import json
import re
import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from assistant.notify.notifier import keep_channels, tell
from assistant.service.decisions.expiry import remind_and_expire

SECRET = "s3cret-topic"


class Receiver:
    def __init__(self):
        self.posts = []  # every one that arrived, whatever the answer
        self.status = 200
        self.dripping = False  # while set, an answer never ends, yet no single read times out
        self.closed = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.receiver = self
        address = f"127.0.0.1:{self._server.server_port}"
        self.url = f"json://{address}/{SECRET}"
        self.ntfy_url = f"ntfy://{address}/{SECRET}?mode=private"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    @property
    def titles(self):
        return [post["title"] for post in self.posts]

    @property
    def link(self):
        return re.search(r"http\S+", self.posts[-1]["message"])[0]

    def close(self):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver = self.server.receiver
        receiver.posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        with suppress(ConnectionError):
            self.send_response(receiver.status)
            self.end_headers()
            while receiver.dripping and not receiver.closed.wait(0.05):
                self.wfile.write(b" ")

    def log_message(self, *arguments):
        pass


@pytest.fixture
def receiver():
    with closing(Receiver()) as server:
        yield server


@pytest.fixture
def notifying(open_rig, smtp, receiver):
    """Opens a rig as a worker would start it, by default with `receiver` as its channel."""

    def start(**settings):
        rig = open_rig(**{"smtp_url": smtp.url, "notify_urls": receiver.url} | settings)
        keep_channels(rig.service)
        return rig

    return start


def rounds(rig, **later):
    """Let time pass, then do all that a worker would."""
    rig.clock.pass_(**later)
    remind_and_expire(rig.service)
    rig.work()
    for channel in rig.service.channels:
        tell(rig.service, channel)
