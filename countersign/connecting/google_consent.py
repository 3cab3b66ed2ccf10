"""Asking the owner, at Google, for access to their account: the loopback flow with PKCE."""

import secrets
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from google_auth_oauthlib.flow import Flow
from oauthlib.oauth2 import OAuth2Error  # type: ignore[import-untyped]

from assistant.accounts.connecting import TIMEOUT_SECONDS, AccountError, Unreachable
from assistant.errors import Invalid
from countersign.connecting.parts import CALENDAR, CONTACTS, MAILBOX, SENDING
from countersign.settings import Settings

LIFE_SECONDS = 900
SCOPES = {
    MAILBOX: "https://mail.google.com/",
    SENDING: "https://mail.google.com/",
    CALENDAR: "https://www.googleapis.com/auth/calendar",
    CONTACTS: "https://www.googleapis.com/auth/carddav",
}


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


@dataclass(frozen=True)
class Grant:
    access_token: str = field(repr=False)
    refresh_token: str = field(repr=False)


class GoogleConsent:
    def __init__(self, settings: Settings, user: str, return_to: str | None) -> None:
        # The new grant replaces the user's old one, so it must cover all that they have connected.
        self._scopes = {
            scope
            for part, scope in SCOPES.items()
            if part.uses_google(settings) and part.user(settings) == user
        }
        secret = settings.google_client_secret
        client = {
            "client_id": settings.google_client_id,
            "client_secret": secret and secret.get_secret_value(),
            "auth_uri": settings.google_auth_url,
            "token_uri": settings.google_token_url,
        }
        self._loopback = Loopback(secrets.token_urlsafe(24), return_to)
        self._flow = Flow.from_client_config(
            {"installed": client}, sorted(self._scopes), redirect_uri=self._loopback.address
        )
        # Without the prompt, Google gives a refresh token only the first time.
        self.url: str = self._flow.authorization_url(
            state=self._loopback.state, login_hint=user, prompt="consent"
        )[0]

    @property
    def answered(self) -> bool:
        return self._loopback.answer is not None

    def close(self) -> None:
        self._loopback.close()

    def grant(self, pasted: str) -> Grant:
        """`pasted` is the address that a browser on another machine was sent back to."""
        if pasted and not self._loopback.take(pasted.strip()):
            raise Invalid(
                {"pasted": f"Paste the whole address that begins with {self._loopback.address}."}
            )
        if not (answer := self._loopback.answer):
            raise Invalid({"pasted": "Google has not answered yet. Open the link and sign in."})
        if "code" not in answer:
            raise AccountError("Google was not given your consent. Start again, and allow access.")
        try:
            token = self._flow.fetch_token(code=answer["code"], timeout=TIMEOUT_SECONDS)
        except Warning as other_scopes:  # the library's way to say so
            token = vars(other_scopes)["token"]
            if self._scopes.difference(token.scopes):
                raise AccountError(
                    "Only part of the access was allowed. Start again, and tick every box."
                ) from None
        except OAuth2Error as error:
            raise AccountError(
                f"Google refused the sign-in ({error.error}). Check the client's id and secret, "
                "and start again."
            ) from None
        except (OSError, ValueError):
            raise Unreachable(
                "Google did not answer. Check the network, and start again."
            ) from None
        if "refresh_token" not in token:
            raise AccountError("Google gave no lasting access. Use a client of type Desktop app.")
        return Grant(token["access_token"], token["refresh_token"])
