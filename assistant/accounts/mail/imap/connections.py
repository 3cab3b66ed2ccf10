"""Signed-in connections to an IMAP server, each used by one thread at a time."""

import re
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from imapclient.exceptions import IMAPClientAbortError, IMAPClientError

from assistant.accounts import connecting
from assistant.accounts.connecting import Declined, Login, SetIn, Unreachable
from assistant.accounts.mail.decoding import clean
from assistant.accounts.mail.imap.client import Client
from assistant.errors import NotFound

_MAX_OPEN = 4  # providers allow about ten, and the owner's other programs need theirs
_MAX_IDLE_SECONDS = 120  # routers forget a quiet connection, and using it would then hang
_TRUSTED_SECONDS = 10  # so the calls of one page need no NOOP between them
_CROWDED_SECONDS = 900
# The codes are those of RFC 5530. Gmail and some others give none for their limits.
PASSING = re.compile(
    r"\[(UNAVAILABLE|INUSE|LIMIT|SERVERBUG|EXPUNGEISSUED|THROTTLED)\]"
    r"|(too many|maximum number of) (\w+ )?(connections|sessions)|bandwidth limits",
    re.IGNORECASE,
)


class Connections:
    def __init__(
        self, host: str, port: int, implicit_tls: bool, login: Login, timeout: float, set_in: SetIn
    ) -> None:
        self._host, self._port, self._implicit_tls = host, port, implicit_tls
        self._login, self._timeout, self._set_in = login, timeout, set_in
        self._slots = threading.BoundedSemaphore(_MAX_OPEN)
        self._idle: list[tuple[Client, float]] = []
        self._closed = False
        self._turned_away_at = float("-inf")

    @property
    def crowded(self) -> bool:
        """Whether the server has lately had no room for another connection."""
        return time.monotonic() - self._turned_away_at < _CROWDED_SECONDS

    @contextmanager
    def separate(self) -> Iterator[Client]:
        """A connection that no other call gets, or waits for."""
        with self._explaining():
            client = self._open()
        try:
            yield client
        finally:
            _drop(client)

    @contextmanager
    def borrow(self) -> Iterator[Client]:
        if not self._slots.acquire(timeout=self._timeout):
            raise Unreachable(f"{self._host} is still busy with earlier calls. Try again shortly.")
        try:
            with self._explaining():
                client = self._reuse() or self._open()
                try:
                    yield client
                except NotFound:
                    self._put_back(client)
                    raise
                except BaseException:
                    _drop(client)  # an answer may still be on its way
                    raise
                self._put_back(client)
        finally:
            self._slots.release()

    def close(self) -> None:
        """Calls under way, and any later ones, still work. They leave no connection open."""
        self._closed = True
        self._drop_idle()

    def _put_back(self, client: Client) -> None:
        self._idle.append((client, time.monotonic()))
        if self._closed:
            self._drop_idle()

    def _drop_idle(self) -> None:
        with suppress(IndexError):
            while True:
                _drop(self._idle.pop()[0])

    def _reuse(self) -> Client | None:
        try:
            client, since = self._idle.pop()
        except IndexError:
            return None
        if (quiet := time.monotonic() - since) < _MAX_IDLE_SECONDS:
            with suppress(OSError, IMAPClientError):
                # Without UNSELECT a folder may still be open, whose status this brings up to date.
                if quiet > _TRUSTED_SECONDS or client.has_input() or not client.offers("UNSELECT"):
                    client.ask("NOOP")
                return client
        _drop(client)
        self._drop_idle()  # the others are older still
        return None

    def _open(self) -> Client:
        context = connecting.tls_context()
        try:
            tls = context if self._implicit_tls else None
            client = Client(self._host, self._port, tls, self._timeout)
        except IMAPClientAbortError:
            raise
        except IMAPClientError as error:  # its greeting was a goodbye
            raise self._turned_away(error) from None
        try:
            self._secure(client, context)
            self._sign_in(client)
            client.learn_capabilities()
            _introduce(client)
        except BaseException:
            _drop(client)
            raise
        return client

    def _secure(self, client: Client, context: ssl.SSLContext) -> None:
        if self._implicit_tls:
            return
        if client.offers("STARTTLS"):
            client.starttls(context)
        elif not connecting.is_loopback(self._host):
            raise connecting.no_tls(self._host, "imaps", self._set_in)

    def _sign_in(self, client: Client) -> None:
        user, password = self._login.user, self._login.password
        # Every server has LOGIN, but imaplib can give it only plain ASCII.
        plain = re.fullmatch(r"[\w.@+-]+", user, re.ASCII) and re.fullmatch("[ -~]*", password)
        try:
            if self._login.token:
                answer = connecting.xoauth2(user, self._login.token())
                client.imap.authenticate("XOAUTH2", lambda challenge: answer(challenge).encode())
            elif plain and not client.offers("LOGINDISABLED"):
                client.imap.login(user, password)
            else:
                client.imap.authenticate("PLAIN", lambda _: f"\0{user}\0{password}".encode())
        except IMAPClientError as error:
            if PASSING.search(self._words(error)):
                raise self._turned_away(error) from None
            if isinstance(error, IMAPClientAbortError):
                raise
            words = self._words(error)
            raise connecting.sign_in_refused(self._host, words, self._login, self._set_in) from None

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except ssl.SSLCertVerificationError as error:
            cause = error.verify_message
            raise connecting.untrusted_certificate(self._host, cause, self._set_in) from error
        except (OSError, UnicodeError, IMAPClientAbortError) as error:
            closed = isinstance(error, ConnectionRefusedError)
            scheme = "" if closed else " See whether this port wants imap:// or imaps://."
            raise Unreachable(
                f"Could not talk to {self._host}:{self._port} ({self._words(error)}). Check that "
                f"the server is running, and its address {self._set_in.address}.{scheme}",
                part=self._set_in.part,
            ) from None
        except IMAPClientError as error:
            if PASSING.search(self._words(error)):
                raise self._for_now("a command", error) from None
            raise Declined(
                f"{self._host} refused a command ({self._words(error)}). See that the account has "
                "room and may be changed.",
                part=self._set_in.part,
            ) from None

    def _turned_away(self, error: Exception) -> Unreachable:
        self._turned_away_at = time.monotonic()
        return self._for_now("the sign-in", error)

    def _for_now(self, what: str, error: Exception) -> Unreachable:
        words = self._words(error)
        return Unreachable(f"{self._host} refused {what} for now ({words}). Try again shortly.")

    def _words(self, error: Exception) -> str:
        words = re.sub(r"^b(['\"])(.*)\1$", r"\2", str(error))
        if self._login.password:  # a server may quote the command that it refuses
            words = re.sub(rf"(?<!\w){re.escape(self._login.password)}(?!\w)", "…", words)
        return clean(words).partition("\n")[0][:300]


def _introduce(client: Client) -> None:
    """163.com and 126.com open no folder for a program that has not given its name."""
    if client.offers("ID"):
        try:
            client.ask('ID ("name" "Countersign")')
        except IMAPClientAbortError:
            raise
        except IMAPClientError:
            pass  # then it has no need of one


def _drop(client: Client) -> None:
    with suppress(OSError):
        client.imap.shutdown()
