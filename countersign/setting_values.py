"""The kinds of value that a setting can have, and what makes each of them valid."""

import csv
import io
import re
from collections.abc import Iterable
from datetime import time
from typing import Annotated
from urllib.parse import SplitResult, urlsplit
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, SecretStr

from assistant.accounts.connecting import is_loopback
from assistant.actions.fields import check_address, check_text, printable_line
from assistant.notify.channels import plugin_for, scheme
from assistant.team.providers import Provider

OLLAMA_PORT = 11434
MAX_NAME, MAX_SIGNATURE, MAX_LINK = 100, 2000, 1000
DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
ACCOUNT_PARTS = ("mailbox", "sending", "calendar", "contacts")


def _url(*schemes: str, needs_host: bool = True, at_in_path: bool = False) -> AfterValidator:
    def check(value: str) -> str:
        # The message never repeats the value, which may hold a password.
        try:
            parts: SplitResult = urlsplit(value)
            sound = (
                parts.scheme in schemes and (parts.hostname or not needs_host) and parts.port != 0
            )
            # An @ after the host is the sign of a password cut short. The path of a collection
            # may hold its owner's address, unless "user:12/" may have been read as a host and port.
            whole = at_in_path and (parts.username or parts.port is None)
            rest = ("" if whole else parts.path) + parts.query + parts.fragment
            if sound and "@" not in rest:
                return value
        except ValueError:
            pass
        raise ValueError(
            f"Write it as {' or '.join(f'{scheme}://host:port' for scheme in schemes)}. "
            "Percent-encode any / ? or # in a password, or give the password on its own."
        )

    return AfterValidator(check)


def _provider(name: object) -> Provider:
    try:
        return Provider(str(name).strip().lower())
    except ValueError:
        raise ValueError(f"Name one of {', '.join(Provider)}.") from None


def _ollama_url(value: object) -> str:
    """Ollama's server reads the same variable, so it may say where to listen: 0.0.0.0 or :11434."""
    text = str(value).strip()
    bare = "://" not in text
    if re.fullmatch(r"[\da-f]*:[\da-f]*:[\da-f:]*", text):
        text = f"[{text}]"
    try:
        url = urlsplit(f"http://{text}" if bare else text)
        # A port on its own would be taken for an IP address.
        if not re.fullmatch(r"(?!\d+$)[\w.:-]*", url.hostname or "") or url.query or url.fragment:
            raise ValueError
        if bare and url.port is None:
            url = url._replace(netloc=f"{url.netloc.removesuffix(':')}:{OLLAMA_PORT}")
    except ValueError:
        raise ValueError("Write it as host, host:port or http://host:port.") from None
    if url.hostname in (None, "0.0.0.0", "::"):
        url = on_host(url, "127.0.0.1")
    return url._replace(path=url.path.rstrip("/")).geturl()


def on_host(url: SplitResult, host: str) -> SplitResult:
    login, at, _ = url.netloc.rpartition("@")
    return url._replace(netloc=login + at + host + ("" if url.port is None else f":{url.port}"))


def _zone(name: object) -> ZoneInfo:
    try:
        return ZoneInfo(str(name))
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name!r} is not an IANA time zone, such as Europe/Berlin.") from None


def _within(limit: int, value: str) -> str:
    if len(text := check_text(value).strip()) > limit:
        raise ValueError(f"This has {len(text):,} characters. Shorten it to {limit:,}.")
    return text


def _name(value: str) -> str:
    if len((name := _within(MAX_NAME, value)).splitlines()) > 1:
        raise ValueError("Write it on one line.")
    if re.search("[<>]", name):
        raise ValueError("Give only the name, without < and >. The address is added to it.")
    return printable_line(name, MAX_NAME)


def _split(value: object) -> object:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value


def _names(value: object) -> object:
    """A name that holds a comma is put in double quotes."""
    if isinstance(value, str):
        rows = csv.reader(io.StringIO(value), skipinitialspace=True)
        return [name.strip() for row in rows for name in row if name.strip()]
    return value


def in_a_line(names: Iterable[str]) -> str:
    """As a setting that lists names is written."""
    csv.writer(line := io.StringIO()).writerow(names)
    return line.getvalue().strip()


def _link(value: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#]+\S*", link := _within(MAX_LINK, value)):
        raise ValueError("Give the whole link, which begins with https://.")
    return link


def _hours(value: object) -> tuple[time, time]:
    if found := re.fullmatch(r"(2[0-3]|[01]?\d):([0-5]\d)-(2[0-3]|[01]?\d):([0-5]\d)", str(value)):
        start, end = time(int(found[1]), int(found[2])), time(int(found[3]), int(found[4]))
        if start < end:
            return start, end
    raise ValueError("Give a start and a later end, as in 09:00-17:00.")


def _weekdays(value: object) -> frozenset[int]:
    names = _split(value)
    if isinstance(names, list) and names and all(str(name).lower() in DAYS for name in names):
        return frozenset(DAYS.index(name.lower()) for name in names)
    raise ValueError(f"Choose one or more of the days {','.join(DAYS)}.")


def _parts(value: object) -> object:
    names = _split(value)
    if isinstance(names, list | tuple) and names and all(name in ACCOUNT_PARTS for name in names):
        return names
    raise ValueError(f"Choose one or more of {','.join(ACCOUNT_PARTS)}.")


def _client_id(value: str) -> str:
    if not re.fullmatch(r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}", value := value.lower(), re.A):
        raise ValueError(
            "Give the Application (client) ID of the app's Overview page. It looks like "
            "00001111-aaaa-2222-bbbb-3333cccc4444."
        )
    return value


def _tenant(value: str) -> str:
    if not re.fullmatch(r"[\da-z][\da-z.-]{0,252}", value := value.lower(), re.A):
        raise ValueError(
            "Give the Directory (tenant) ID of the app's Overview page, or your organisation's "
            "domain."
        )
    return value


def _header_safe(value: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]+", value.get_secret_value()):
        raise ValueError("Use only ASCII letters, digits and punctuation, with no spaces.")
    return value


def _bot_token(value: SecretStr) -> SecretStr:
    if not re.fullmatch(r"\d+:[\w-]+", value.get_secret_value(), re.A):
        raise ValueError("Give the whole token from @BotFather: digits, a colon, and the rest.")
    return value


def _encrypted(value: str) -> str:
    url = urlsplit(value)
    if url.scheme == "http" and not is_loopback(str(url.hostname)):
        raise ValueError("Use https://. Only a server on this machine may go without it.")
    return value


def _split_urls(value: object) -> object:
    """A comma parts two URLs only ahead of a scheme, because one URL can list several targets."""
    if isinstance(value, str):
        return re.sub(r",(?=\s|$|\w+://)", " ", value).split()
    return value


def _channels(urls: tuple[SecretStr, ...]) -> tuple[SecretStr, ...]:
    for position, url in enumerate((each.get_secret_value() for each in urls), 1):
        if plugin_for(url) is None:
            raise ValueError(
                f"Apprise cannot use URL {position} ({scheme(url)}). Write it as Apprise's page "
                "for that service does, and put a space between URLs."
            )
    return urls


ChannelUrls = Annotated[
    tuple[SecretStr, ...], BeforeValidator(_split_urls), AfterValidator(_channels)
]
Address = Annotated[str, AfterValidator(check_address)]
Names = Annotated[tuple[str, ...], BeforeValidator(_names)]
Key = Annotated[SecretStr, AfterValidator(_header_safe)]
BotToken = Annotated[SecretStr, AfterValidator(_bot_token)]
WebUrl = Annotated[str, _url("http", "https")]
HttpsUrl = Annotated[str, _url("https")]
EncryptedUrl = Annotated[WebUrl, AfterValidator(_encrypted)]
DavUrl = Annotated[str, _url("http", "https", at_in_path=True), AfterValidator(_encrypted)]
Name = Annotated[str, AfterValidator(_name)]
Signature = Annotated[str, AfterValidator(lambda text: _within(MAX_SIGNATURE, text))]
Addresses = Annotated[tuple[Address, ...], BeforeValidator(_split)]
SmtpUrl = Annotated[str, _url("smtp", "smtps")]
ImapUrl = Annotated[str, _url("imap", "imaps")]
DatabaseUrl = Annotated[str, _url("postgresql", "postgres", needs_host=False)]
BrokerUrl = Annotated[str, _url("redis", "rediss")]
OllamaUrl = Annotated[WebUrl, BeforeValidator(_ollama_url)]
Hosts = Annotated[tuple[str, ...], BeforeValidator(_split)]
Link = Annotated[str, AfterValidator(_link)]
ClientId = Annotated[str, AfterValidator(_client_id)]
Tenant = Annotated[str, AfterValidator(_tenant)]
Parts = Annotated[tuple[str, ...], BeforeValidator(_parts)]
Zone = Annotated[ZoneInfo, BeforeValidator(_zone)]
Hours = Annotated[tuple[time, time], BeforeValidator(_hours)]
Weekdays = Annotated[frozenset[int], BeforeValidator(_weekdays)]
ProviderName = Annotated[Provider, BeforeValidator(_provider)]
