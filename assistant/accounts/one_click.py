"""Asking a list's server to unsubscribe the owner (RFC 8058), at an address that a stranger chose.

The request is written out here, since an HTTP client would look the name up again after it has
been checked, and brings proxies, cookies and redirects that would each have to be switched off.
"""

import re
import socket
import ssl
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

from assistant.accounts.connecting import TIMEOUT_SECONDS, Start, tls_context
from assistant.errors import Refusal

Resolver = Callable[[str], Sequence[str]]  # a name's addresses
Connector = Callable[[tuple[str, int], float], socket.socket]  # to an address, within some seconds

MAX_LINK = 4000
_MAX_ANSWER = 16_384
_MAX_TRIED = 4
_BODY = "List-Unsubscribe=One-Click"
_LINK = re.compile(r"[!-\[\]-~]+")  # without a backslash, which browsers read as a slash
_NAME = re.compile(r"([a-z0-9_-]{1,63}\.)+[a-z][a-z0-9-]{1,62}")
_STATUS = re.compile(rb"(?:\A|\r\n\r\n)HTTP/1\.[01] ([2-5]\d\d)\s")  # past any interim answer
_UNICAST = ip_network("2000::/3")
_CARRY_IPV4 = (ip_network("::ffff:0:0/96"), ip_network("64:ff9b::/96"))  # mapped, and NAT64
# Some releases of Python call these global. They are for protocols, tunnels, examples, and the
# host of a machine in Azure.
_SPECIAL = tuple(
    ip_network(network)
    for network in (
        *("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32"),
        *("2001::/23", "2002::/16", "3fff::/20"),
    )
)


class NotAsked(Refusal):
    """The request certainly did not leave."""

    code = "not_asked"


class NoAnswer(Refusal):
    """The request may have arrived."""

    code = "outcome_unknown"


@dataclass(frozen=True)
class Target:
    host: str
    port: int
    request: bytes


def target_of(link: str) -> Target:
    """Raises NotAsked for what the link itself gives away. No name is looked up."""
    try:
        parts = urlsplit(link)
        host, port = parts.hostname or "", parts.port or 443
    except ValueError:
        raise NotAsked("The link is malformed.") from None
    if len(link) > MAX_LINK or not _LINK.fullmatch(link) or "@" in parts.netloc:
        raise NotAsked("The link is malformed, or holds a sign-in.")
    if parts.scheme != "https":
        raise NotAsked("The link is not HTTPS.")
    if not (_NAME.fullmatch(host) or is_public(host)):
        raise NotAsked("The link does not lead to a public address.")
    lines = [
        f"POST {parts.path or '/'}{'?' if parts.query else ''}{parts.query} HTTP/1.1",
        f"Host: {parts.netloc}",
        "User-Agent: Countersign",
        "Content-Type: application/x-www-form-urlencoded",
        f"Content-Length: {len(_BODY)}",
        "Connection: close",
    ]
    return Target(host, port, "\r\n".join([*lines, "", _BODY]).encode())


def is_public(text: str) -> bool:
    try:
        address = ip_address(text)
    except ValueError:
        return False
    if isinstance(address, IPv6Address):
        if any(address in network for network in _CARRY_IPV4):
            address = IPv4Address(address.packed[-4:])
        elif address not in _UNICAST or address.scope_id:
            return False
    special = address.is_multicast or any(address in network for network in _SPECIAL)
    return address.is_global and not special


def system_resolver(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


@dataclass(frozen=True)
class OneClick:
    resolve: Resolver = system_resolver
    connect: Connector = socket.create_connection
    tls: Callable[[], ssl.SSLContext] = tls_context
    seconds: float = TIMEOUT_SECONDS  # for reaching the server, and again for its answer

    def post(self, link: str, start: Start) -> int:
        """The status of the server's answer. Raises NotAsked or NoAnswer."""
        target = target_of(link)
        with self._reach(target) as connection:
            start()
            try:
                return self._ask(connection, target)
            except OSError as error:
                raise NoAnswer(f"{target.host} gave no answer ({_cause(error)}).") from None

    def _reach(self, target: Target) -> ssl.SSLSocket:
        deadline = time.monotonic() + self.seconds
        addresses, cause = self._addresses(target.host)[:_MAX_TRIED], ""
        for tried, address in enumerate(addresses):
            try:
                share = _left(deadline) / (len(addresses) - tried)
                with self.connect((address, target.port), share) as plain:
                    plain.settimeout(_left(deadline))
                    return self.tls().wrap_socket(plain, server_hostname=target.host)
            except ssl.SSLCertVerificationError as error:
                told = f"The certificate of {target.host} is not trusted ({error.verify_message})."
                raise NotAsked(told) from None
            except OSError as error:
                cause = _cause(error)
        raise NotAsked(f"{target.host} could not be reached ({cause}).")

    def _addresses(self, host: str) -> list[str]:
        lookups = ThreadPoolExecutor(1)  # the system's resolver takes no time limit
        try:
            found = list(dict.fromkeys(lookups.submit(self.resolve, host).result(self.seconds)))
        except (OSError, UnicodeError):
            found = []
        finally:
            lookups.shutdown(wait=False)
        if not found:
            raise NotAsked(f"The name {host} could not be looked up.")
        if not all(map(is_public, found)):
            raise NotAsked(f"{host} leads to an address that is not public, so it is not asked.")
        return found

    def _ask(self, connection: ssl.SSLSocket, target: Target) -> int:
        """Only the status is read. The rest of the answer is a stranger's words."""
        deadline, answer = time.monotonic() + self.seconds, b""
        connection.settimeout(self.seconds)
        connection.sendall(target.request)
        while not (status := _STATUS.search(answer)):
            connection.settimeout(_left(deadline))
            if len(answer) >= _MAX_ANSWER or not (more := connection.recv(_MAX_ANSWER)):
                raise NoAnswer(f"{target.host} gave no answer that could be read.")
            answer += more
        return int(status[1])


def _left(deadline: float) -> float:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return seconds


def _cause(error: OSError) -> str:
    return "it took too long" if isinstance(error, TimeoutError) else error.strerror or "it hung up"
