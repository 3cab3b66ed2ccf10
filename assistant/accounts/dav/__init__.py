"""Requests to a CalDAV or CardDAV server. `dav_discovery` finds its collections."""

import ssl
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field
from queue import Empty, LifoQueue
from typing import TYPE_CHECKING
from urllib.parse import SplitResult, urljoin, urlsplit
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from assistant.accounts.connecting import (
    TIMEOUT_SECONDS,
    AccountError,
    Login,
    Unreachable,
    is_loopback,
)
from assistant.accounts.dav.xml import DAV, Multistatus, Resource, element, multistatus, prop

if TYPE_CHECKING:
    from caldav.davclient import DAVClient

_MOST_REDIRECTS = 5
# These spread one account over several hosts. Elsewhere a sibling host may be a stranger's, as
# under co.uk or a dynamic DNS service.
_PROVIDERS = (".icloud.com", ".icloud.com.cn", ".fastmail.com")


@dataclass(frozen=True)
class Reply:
    url: str  # after any redirects
    status: int
    headers: Mapping[str, str] = field(repr=False)  # the names are in lower case
    content: bytes = field(repr=False)


class Declined(AccountError):
    """The server understood the request and will not do it."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Dav:
    """Safe to share between threads. `setting` is what an error tells the person to mend."""

    def __init__(
        self, url: str, login: Login | None, setting: str, timeout: float = TIMEOUT_SECONDS
    ) -> None:
        self.url, self.login, self.setting, self._timeout = url, login, setting, timeout
        self._idle: LifoQueue[DAVClient] = LifoQueue()

    def request(
        self,
        method: str,
        url: str,
        body: bytes = b"",
        headers: Mapping[str, str] | None = None,
        *,
        accept: Container[int] = (),
    ) -> Reply:
        """A status that is neither a success nor in `accept` raises an AccountError."""
        for _ in range(_MOST_REDIRECTS):
            reply = self._send(method, self.trusted(url), body, dict(headers or {}))
            if reply.status in (301, 302, 303, 307, 308) and "location" in reply.headers:
                url = urljoin(reply.url, reply.headers["location"])
            elif reply.status < 300 or reply.status in accept:
                return reply
            else:
                raise self.refusal(method, reply.status)
        raise AccountError(f"The server redirects without end. Check {self.setting}.")

    def propfind(self, url: str, names: Iterable[str], depth: int = 0) -> list[Resource]:
        found = self._ask("PROPFIND", url, element(f"{DAV}propfind", prop(names)), depth).resources
        if len(found) == 1 and found[0].status >= 400:  # how Xandikos says 404
            raise self.refusal("PROPFIND", found[0].status)
        return found

    def report(self, url: str, query: Element, depth: int = 0) -> Multistatus:
        return self._ask("REPORT", url, query, depth)

    def xml(self, reply: Reply) -> Element:
        try:
            return ElementTree.fromstring(reply.content.lstrip())
        except ElementTree.ParseError:
            message = f"The server's answer is not valid XML. Check {self.setting}."
            raise Declined(message, reply.status) from None

    def _ask(self, method: str, url: str, query: Element, depth: int) -> Multistatus:
        headers = {"Depth": str(depth), "Content-Type": "application/xml; charset=utf-8"}
        body = ElementTree.tostring(query, encoding="utf-8", xml_declaration=True)
        reply = self.request(method, url, body, headers)
        if reply.status != 207:
            message = f"The server does not speak WebDAV at that address. Check {self.setting}."
            raise Declined(message, reply.status)
        return multistatus(self.xml(reply), reply.url)

    def trusted(self, url: str) -> str:
        """The address to use for `url`, provided that the login may be sent there."""
        home, target = self._split(self.url), self._split(url)
        own, host = home.hostname or "", target.hostname or ""
        if home.scheme == "http" and not is_loopback(own):
            raise AccountError(f"Plain http would expose the account. Use https in {self.setting}.")
        # A server behind a proxy often names itself with http.
        if host == own and (target.scheme, home.scheme) == ("http", "https"):
            target = target._replace(scheme=home.scheme, netloc=home.netloc)
        domain = next((each for each in _PROVIDERS if own.endswith(each)), f".{own}")
        related = target.scheme == "https" and (host == own or host.endswith(domain))
        if not related and (host, target.port) != (own, home.port):
            raise AccountError(
                f"The server points to {host}, where the login is not sent. "
                f"If you trust that server, put its address in {self.setting}."
            )
        # Written afresh, so that the HTTP library cannot read another host into it.
        netloc = (f"[{host}]" if ":" in host else host) + (f":{target.port}" if target.port else "")
        return target._replace(netloc=netloc).geturl()

    def _split(self, url: str) -> SplitResult:
        try:
            parts = urlsplit(url)
            host = parts.hostname
            if parts.scheme in ("http", "https") and host and "\\" not in host and parts.port != 0:
                return parts
        except ValueError:
            pass
        raise AccountError(f"The address is not like https://host/path. Check {self.setting}.")

    def _send(self, method: str, url: str, body: bytes, headers: dict[str, str]) -> Reply:
        if self.login and self.login.token:
            headers["Authorization"] = f"Bearer {self.login.token()}"
        try:
            client = self._idle.get_nowait()
        except Empty:
            client = self._client()
        try:
            reply = self._exchange(client, method, url, body, headers)
            offered = client.extract_auth_types(reply.headers.get("www-authenticate", ""))
            if reply.status == 401 and client.auth_type == "basic" and "digest" in offered:
                client.auth_type = "digest"
                client.build_auth_object()
                reply = self._exchange(client, method, url, body, headers)
        except OSError as error:  # which every error of the HTTP library is
            client.close()
            raise self._failure(error) from None
        self._idle.put(client)
        return reply

    def _client(self) -> "DAVClient":
        from caldav.davclient import DAVClient

        login = None if self.login is None or self.login.token else self.login
        client = DAVClient(
            self.trusted(self.url),
            username=login.user if login else None,
            password=login.password if login else None,
            auth_type="basic" if login else None,
            enable_rfc6764=False,
        )
        client.session.trust_env = False  # no .netrc and no proxy
        return client

    def _exchange(
        self, client: "DAVClient", method: str, url: str, body: bytes, headers: dict[str, str]
    ) -> Reply:
        # DAVClient.request would rewrite line ends, log the body and follow any redirect of a GET.
        response = client.session.request(
            method,
            url,
            data=body,
            headers={"User-Agent": "Countersign", **headers},
            auth=client.auth,
            timeout=self._timeout,
            verify=ssl.get_default_verify_paths().cafile or True,
            allow_redirects=False,
        )
        received = {name.lower(): str(value) for name, value in response.headers.items()}
        return Reply(url, response.status_code or 0, received, response.content or b"")

    def _failure(self, error: OSError) -> AccountError:
        host = urlsplit(self.url).hostname
        if "certificate" in str(error).lower():
            return AccountError(
                f"The certificate of {host} is not trusted. Check {self.setting}, or name the "
                "file of your own certificate authority in SSL_CERT_FILE."
            )
        cause = "did not answer in time" if "timed out" in str(error) else "cannot be reached"
        return Unreachable(f"{host} {cause}. Check that it is running, and check {self.setting}.")

    def refusal(self, method: str, status: int) -> AccountError:
        if status == 401:
            oauth = self.login and self.login.token
            fix = "Sign in again" if oauth else "Check the user name and password"
            return AccountError(f"The server refused the login. {fix} for {self.setting}.")
        if status in (408, 423, 429) or (status >= 500 and status not in (501, 507)):
            return Unreachable(
                f"The server of {self.setting} is busy or out of order (HTTP {status}). "
                "Try again later."
            )
        return Declined(
            f"The server refused a {method} request (HTTP {status}). Check {self.setting}, "
            "and that the account has the right and the space to do this.",
            status,
        )
