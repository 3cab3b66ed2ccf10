"""Radicale and Xandikos on loopback. Both are GPL, so they are run and never imported."""

import base64
import hashlib
import ssl
import subprocess
import sys
import uuid
from dataclasses import dataclass
from urllib.parse import quote
from xml.sax.saxutils import escape

import httpx
import pytest
import trustme

from assistant.accounts.connecting import Login
from tests.support.waiting import free_port, is_listening, wait_for

PASSWORD = "pä55 w/rd@"
NAMESPACES = (
    'xmlns="DAV:" xmlns:C="urn:ietf:params:xml:ns:caldav" xmlns:A="urn:ietf:params:xml:ns:carddav"'
)


@dataclass(frozen=True)
class User:
    """An account that starts empty, and another client of it."""

    server: "DavServer"
    login: Login

    @property
    def url(self):
        return self.server.url

    @property
    def url_with_login(self):
        user, password = (quote(each, safe="") for each in (self.login.user, PASSWORD))
        return self.url.replace("//", f"//{user}:{password}@")

    @property
    def principal(self):
        return f"{self.url}{self.login.user}/"

    def request(self, method, url, content=None, **headers):
        auth = (self.login.user, self.login.password)
        response = self.server.http.request(
            method, url, content=content, headers=headers, auth=auth
        )
        return response.raise_for_status()

    def put(self, url, content):
        kind = "text/vcard" if url.endswith(".vcf") else "text/calendar"
        return self.request("PUT", url, content, **{"Content-Type": f"{kind}; charset=utf-8"})

    def make_calendar(self, name="Personal", component="VEVENT"):
        """Returns its address, which ends with a slash."""
        holds = "C:supported-calendar-component-set"
        more = f'<{holds}><C:comp name="{component}"/></{holds}>'
        return self._make(self.server.calendars, name, "<C:calendar/>", more)

    def make_address_book(self, name="Contacts"):
        return self._make(self.server.address_books, name, "<A:addressbook/>")

    def rename(self, url, name):
        self._set("PROPPATCH", "propertyupdate", url, f"<displayname>{escape(name)}</displayname>")

    def join_scheduling(self, address):
        """Xandikos then answers for this address when asked for free time."""
        self._set("MKCOL", "mkcol", f"{self.principal}outbox", _type("<C:schedule-outbox/>"))
        addresses = "C:calendar-user-address-set"
        own = f"<{addresses}><href>mailto:{address}</href></{addresses}>"
        self._set("PROPPATCH", "propertyupdate", self.principal, own)

    def _make(self, home, name, kind, more=""):
        url = f"{self.principal}{home}{name.encode().hex()}/"
        shown = f"<displayname>{escape(name)}</displayname>"
        self._set("MKCOL", "mkcol", url, _type(kind) + shown + more)
        return url

    def _set(self, method, root, url, properties):
        body = f"<{root} {NAMESPACES}><set><prop>{properties}</prop></set></{root}>"
        self.request(method, url, body, **{"Content-Type": "application/xml"})


def _type(kind):
    return f"<resourcetype><collection/>{kind}</resourcetype>"


class DavServer:
    """With `tls`, a client trusts it once SSL_CERT_FILE names `authority`."""

    calendars = address_books = ""  # where a principal keeps them
    takes_copies = True  # of one event, in several of a user's calendars

    def __init__(self, folder, tls=False):
        self.folder, self.tls, self.port = folder, tls, free_port()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}/"
        self.authority, self._users = folder / "authority.pem", folder / "users"
        # Xandikos takes a certificate only from these paths.
        self._certificate = folder / "certs/selfsigned.crt"
        self._key = self._certificate.with_suffix(".key")
        self._key.parent.mkdir(parents=True)
        self._users.touch()
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.authority)
        issued = authority.issue_cert("127.0.0.1", "localhost")
        issued.cert_chain_pems[0].write_to_path(self._certificate)
        issued.private_key_pem.write_to_path(self._key)
        trust = ssl.create_default_context(cafile=self.authority)
        self.http = httpx.Client(
            verify=trust, timeout=120, trust_env=False, headers={"Connection": "close"}
        )
        self.start()

    def start(self):
        with (self.folder / "log").open("ab") as log:
            command = [sys.executable, "-m", *map(str, self._arguments())]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, cwd=self.folder)
        wait_for(lambda: is_listening(self.port) or self.process.poll() is not None, "the server")
        assert self.process.poll() is None, (self.folder / "log").read_text()

    def stop(self):
        self.process.kill()
        self.process.wait()

    def new_user(self):
        user = User(self, Login(f"u{uuid.uuid4().hex[:12]}", PASSWORD))
        with self._users.open("a", encoding="utf-8") as users:
            users.write(f"{user.login.user}:{self._stored_password()}\n")
        user.request("PROPFIND", self.url, Depth="0")  # the first visit makes the principal
        return user


class Radicale(DavServer):
    def _stored_password(self):
        return PASSWORD

    def _arguments(self):
        yield from ("radicale", "--config", "", "--server-hosts", f"127.0.0.1:{self.port}")
        yield from ("--storage-filesystem-folder", self.folder / "data", "--logging-level", "error")
        yield from ("--auth-type", "htpasswd", "--auth-htpasswd-filename", self._users)
        yield from ("--auth-htpasswd-encryption", "plain", "--auth-delay", "0")
        if self.tls:
            yield from ("--server-ssl", "True", "--server-certificate", self._certificate)
            yield from ("--server-key", self._key)


class Xandikos(DavServer):
    calendars, address_books = "calendars/", "contacts/"

    def __init__(self, folder, tls=True):
        assert tls, "Xandikos takes passwords only over TLS."
        super().__init__(folder, tls)

    def _stored_password(self):
        return "{SHA}" + base64.b64encode(hashlib.sha1(PASSWORD.encode()).digest()).decode()

    def _arguments(self):
        yield from ("xandikos", "multi-user", "-d", self.folder / "data", "--no-detect-systemd")
        yield from ("-l", "127.0.0.1", "-p", self.port, "--state-dir", self.folder)
        yield from ("--autocert", "--htpasswd", self._users)


_running = {}


def _shared(kind, request):
    """One for the session. A session fixture would start anew in each module that imports it."""
    if kind not in _running:
        _running[kind] = kind(request.getfixturevalue("tmp_path_factory").mktemp(kind.__name__))
        request.config.add_cleanup(_running[kind].stop)
    return _running[kind]


@pytest.fixture
def radicale(request):
    return _shared(Radicale, request)


@pytest.fixture
def xandikos(request, monkeypatch):
    server = _shared(Xandikos, request)
    monkeypatch.setenv("SSL_CERT_FILE", str(server.authority))
    return server
