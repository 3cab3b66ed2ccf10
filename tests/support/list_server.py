"""A list's HTTPS server on loopback, and a way for the product to reach it past its own guard."""

import socket
import ssl
import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme

from assistant.accounts.one_click import OneClick

HOST = "lists.example.com"
PUBLIC = "93.184.215.14"  # only ever a resolver's answer: every connection goes to loopback


@dataclass(frozen=True)
class Post:
    path: str
    headers: Message
    body: bytes


class ListServer:
    """It has a certificate for every name under example.com."""

    def __init__(self):
        self.posts, self.lookups, self.connections = [], [], []
        self.addresses = {}  # by name; any other has PUBLIC
        self.answers = {}  # by path: the bytes to answer with, or a function of the socket
        authority = trustme.CA()
        self._trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        authority.configure_trust(self._trusting)
        serving = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("*.example.com").configure_cert(serving)
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.socket = serving.wrap_socket(self._http.socket, server_side=True)
        self._http.owner = self
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def client(self, **options):
        """The real client and guard, with a resolver and a connector that cannot leave loopback."""
        return OneClick(self._resolve, self._connect, lambda: self._trusting, **options)

    def serve(self, rig):
        """Have this rig's requests come here. Call it again after its settings are reloaded."""
        object.__setattr__(rig.service.accounts, "one_click", self.client())

    def close(self):
        self._http.shutdown()
        self._http.server_close()

    def _resolve(self, host):
        self.lookups.append(host)
        return self.addresses.get(host, [PUBLIC])

    def _connect(self, address, seconds):
        self.connections.append(address)
        return socket.create_connection(self._http.server_address, seconds)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        owner, body = self.server.owner, self.rfile.read(int(self.headers["Content-Length"]))
        owner.posts.append(Post(self.path, self.headers, body))
        answer = owner.answers.get(self.path, b"HTTP/1.1 200 OK\r\nSet-Cookie: seen=1\r\n\r\n")
        try:
            answer(self.connection) if callable(answer) else self.wfile.write(answer)
        except OSError:  # the client has had enough
            self.close_connection = True


def one_click(path="/leave", host=HOST):
    """The headers of a newsletter, for `inbox.received`."""
    return {
        "List_Unsubscribe": f"<https://{host}{path}>",
        "List_Unsubscribe_Post": "List-Unsubscribe=One-Click",
        "DKIM_Signature": "v=1; d=example.com; h=From:List-Unsubscribe:List-Unsubscribe-Post; b=x",
    }


@pytest.fixture
def list_server():
    server = ListServer()
    yield server
    server.close()
