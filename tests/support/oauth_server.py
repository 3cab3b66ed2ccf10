"""An authorization server that checks what Google's does, and a gate that takes its tokens."""

import base64
import hashlib
import json
import secrets
import ssl
import threading
from contextlib import closing
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx
import pytest
import trustme

from countersign.connecting.presets import PRESETS

CLIENT_ID, CLIENT_SECRET = "desktop-client", "client-s3cret"
CLIENT = {"google_client_id": CLIENT_ID, "google_client_secret": CLIENT_SECRET}


class OauthServer:
    """
    `url` has /authorize and /token, over TLS. `plain_url` has /introspect for Dovecot, and hands
    any other request with a valid bearer token on to the account `dav_user`.
    """

    def __init__(self, folder):
        self.lifetime, self.rotates, self.withheld = 3600, False, set()
        self.refusing, self.failing = False, False
        self.codes, self.grants, self.tokens = {}, {}, {}
        self.refreshes = 0
        self.dav_user = None
        self.authority = folder / "oauth-authority.pem"
        authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.cert_pem.write_to_path(self.authority)
        authority.issue_cert("127.0.0.1").configure_cert(context)
        self._servers = tls, plain = [ThreadingHTTPServer(("127.0.0.1", 0), _Handler) for _ in "12"]
        tls.socket = context.wrap_socket(tls.socket, server_side=True)
        self.url = f"https://127.0.0.1:{tls.server_port}"
        self.plain_url = f"http://127.0.0.1:{plain.server_port}"
        self.environment = {
            "COUNTERSIGN_GOOGLE_AUTH_URL": f"{self.url}/authorize",
            "COUNTERSIGN_GOOGLE_TOKEN_URL": f"{self.url}/token",
            "COUNTERSIGN_GOOGLE_HOSTS": "127.0.0.1",
            "REQUESTS_CA_BUNDLE": str(self.authority),
        }
        for server in self._servers:
            server.oauth = self
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

    def consent(self, url):
        """As the owner's browser. Returns the address that it is sent back to."""
        assert url.startswith(self.url)
        trust = ssl.create_default_context(cafile=self.authority)
        return httpx.get(url, verify=trust, trust_env=False).headers["Location"]

    def close(self):
        for server in self._servers:
            server.shutdown()
            server.server_close()

    def authorize(self, query):
        assert (query["client_id"], query["response_type"]) == (CLIENT_ID, "code")
        assert (query["code_challenge_method"], query["access_type"]) == ("S256", "offline")
        assert urlsplit(query["redirect_uri"]).hostname == "127.0.0.1"
        self.codes[code := secrets.token_hex()] = query
        answer = {"error": "access_denied"} if self.refusing else {"code": code}
        return f"{query['redirect_uri']}?{urlencode({'state': query['state'], **answer})}"

    def token(self, form, authorization):
        basic = "Basic " + base64.b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()
        in_form = (form.get("client_id"), form.get("client_secret")) == (CLIENT_ID, CLIENT_SECRET)
        if self.failing:
            return 502, {"error": "bad_gateway"}
        if authorization != basic and not in_form:
            return 401, {"error": "invalid_client"}
        refreshing = form["grant_type"] == "refresh_token"
        grant = self._refresh(form) if refreshing else self._redeem(form)
        if not grant:
            return 400, {"error": "invalid_grant"}
        answer = {"token_type": "Bearer", "expires_in": self.lifetime, "scope": grant["scope"]}
        self.tokens[answer.setdefault("access_token", secrets.token_hex())] = grant
        if self.rotates or not refreshing:
            self.grants[answer.setdefault("refresh_token", secrets.token_hex())] = grant
        return 200, answer

    def _redeem(self, form):
        asked = self.codes.pop(form["code"], None)
        digest = hashlib.sha256(form.get("code_verifier", "").encode()).digest()
        proof = base64.urlsafe_b64encode(digest).decode().rstrip("="), form["redirect_uri"]
        if not asked or proof != (asked["code_challenge"], asked["redirect_uri"]):
            return None
        scope = " ".join(set(asked["scope"].split()) - self.withheld)
        return {"email": asked["login_hint"], "scope": scope}

    def _refresh(self, form):
        self.refreshes += 1
        return (self.grants.pop if self.rotates else self.grants.get)(form["refresh_token"], None)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        oauth, url = self.server.oauth, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        authorization = self.headers.get("Authorization", "")
        if url.path == "/authorize":
            self._reply(302, b"", {"Location": oauth.authorize(dict(parse_qsl(url.query)))})
        elif url.path == "/token":
            self._json(*oauth.token(dict(parse_qsl(body.decode())), authorization))
        elif url.path == "/introspect":
            grant = oauth.tokens.get(dict(parse_qsl(body.decode())).get("token"), {})
            self._json(200, {"active": "mail.google.com" in grant.get("scope", ""), **grant})
        elif authorization.removeprefix("Bearer ") in oauth.tokens:
            self._hand_on(oauth.dav_user, body)
        else:
            self._reply(401, b"", {"WWW-Authenticate": "Bearer"})

    do_POST = do_PROPFIND = do_REPORT = do_OPTIONS = do_PUT = do_GET  # noqa: N815

    def _hand_on(self, user, body):
        answer = user.server.http.request(
            self.command,
            user.url + self.path[1:],
            content=body,
            headers={name: text for name, text in self.headers.items() if name != "Host"},
            auth=(user.login.user, user.login.password),
        )
        kept = {"content-type", "dav", "etag", "location"} & answer.headers.keys()
        self._reply(answer.status_code, answer.content, {k: answer.headers[k] for k in kept})

    def _json(self, status, value):
        self._reply(status, json.dumps(value).encode(), {"Content-Type": "application/json"})

    def _reply(self, status, body, headers):
        self.send_response(status)
        for name, text in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, text)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def oauth(tmp_path, monkeypatch):
    with closing(OauthServer(tmp_path)) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def gmail(oauth, radicale, monkeypatch):
    """The preset, with its calendar and contacts on this machine. It needs `radicale` imported."""
    oauth.dav_user = radicale.new_user()
    oauth.dav_user.make_calendar("Personal")
    oauth.dav_user.make_address_book()
    servers = dict.fromkeys(["calendar", "contacts"], f"{oauth.plain_url}/")
    monkeypatch.setitem(PRESETS, "gmail", replace(PRESETS["gmail"], servers=servers))
    return PRESETS["gmail"]
