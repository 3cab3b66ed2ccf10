"""The accounts that the settings name. Where they name none, the local one stands in."""

from dataclasses import dataclass
from datetime import timedelta
from hashlib import sha256
from urllib.parse import unquote, urlsplit
from zoneinfo import ZoneInfo

import tzlocal
from pydantic import SecretStr

from assistant.accounts import Accounts
from assistant.accounts.calendars import Calendar
from assistant.accounts.calendars.folder import FolderCalendar
from assistant.accounts.connecting import Login
from assistant.accounts.contacts import AddressBook
from assistant.accounts.contacts.folder import FolderContacts
from assistant.accounts.mail import Mailbox, Transport
from assistant.accounts.mail.maildir import Maildir
from assistant.accounts.mail.smtp import Smtp
from assistant.actions.fields import check_address
from assistant.errors import Refusal
from assistant.owner import Owner, WorkingHours
from countersign.settings import Settings, variable


@dataclass(frozen=True)
class LocalAccount:
    calendar: FolderCalendar
    mailbox: Maildir
    contacts: FolderContacts


def local_account(settings: Settings, owner: Owner) -> LocalAccount:
    home, index = settings.home, settings.home / "index"
    # With a server, the name is that of one of its calendars.
    default = None if settings.caldav_url else settings.calendar
    return LocalAccount(
        FolderCalendar(home / "calendar", owner, index / "calendar.db", default),
        Maildir(home / "mail", index / "mail.db"),
        FolderContacts(home / "contacts"),
    )


def build_accounts(settings: Settings) -> Accounts:
    owner = build_owner(settings)
    local = local_account(settings, owner)
    return Accounts(
        owner=owner,
        calendar=_caldav(settings, owner) or local.calendar,
        mailbox=_imap(settings) or local.mailbox,
        contacts=_carddav(settings) or local.contacts,
        transport=_smtp(settings),
    )


def build_owner(settings: Settings) -> Owner:
    buffer = timedelta(minutes=settings.buffer_minutes)
    return Owner(
        email=settings.email or _sender(settings),
        zone=settings.timezone or _system_zone(),
        aliases=settings.aliases,
        hours=WorkingHours(*settings.working_hours, settings.working_days, buffer),
    )


def _smtp(settings: Settings) -> Transport | None:
    if not settings.smtp_url:
        return None
    url = urlsplit(settings.smtp_url)
    tls = url.scheme == "smtps"
    login = _login("smtp_url", settings.smtp_url, settings.smtp_password)
    return Smtp(str(url.hostname), url.port or (465 if tls else 587), tls, login)


def _imap(settings: Settings) -> Mailbox | None:
    if not settings.imap_url:
        return None
    from assistant.accounts.mail.imap import Imap

    url = urlsplit(settings.imap_url)
    tls = url.scheme == "imaps"
    if not (login := _login("imap_url", settings.imap_url, settings.imap_password)):
        raise _no_user("imap_url", url.scheme)
    return Imap(str(url.hostname), url.port or (993 if tls else 143), tls, login)


def _caldav(settings: Settings, owner: Owner) -> Calendar | None:
    if not settings.caldav_url:
        return None
    from assistant.accounts.calendars.caldav import CalDav

    url = _without_login(settings.caldav_url)
    login = _login("caldav_url", settings.caldav_url, settings.caldav_password)
    # One account's cache must never pass for another's.
    account = sha256(f"{login and login.user} {url}".encode()).hexdigest()[:12]
    index = settings.home / "index" / f"caldav-{account}.db"
    return CalDav(url, login, owner, index, settings.calendar)


def _carddav(settings: Settings) -> AddressBook | None:
    if not settings.carddav_url:
        return None
    from assistant.accounts.contacts.carddav import CardDav

    login = _login("carddav_url", settings.carddav_url, settings.carddav_password)
    return CardDav(_without_login(settings.carddav_url), login)


def _login(field: str, address: str, apart: SecretStr | None) -> Login | None:
    url = urlsplit(address)
    password = apart.get_secret_value() if apart else unquote(url.password or "")
    if url.username:
        return Login(unquote(url.username), password)
    if password:
        raise _no_user(field, url.scheme)
    return None


def _no_user(field: str, scheme: str) -> Refusal:
    return Refusal(f"{variable(field)} names no user. Write it as {scheme}://user@host:port.")


def _without_login(address: str) -> str:
    url = urlsplit(address)
    return url._replace(netloc=url.netloc.rpartition("@")[2]).geturl()


def _sender(settings: Settings) -> str:
    if not settings.smtp_url:
        return "me@localhost"
    try:
        return check_address(unquote(urlsplit(settings.smtp_url).username or ""))
    except ValueError:
        raise Refusal("COUNTERSIGN_EMAIL is needed to send mail. Set it to your address.") from None


def _system_zone() -> ZoneInfo:
    try:
        return ZoneInfo(tzlocal.get_localzone_name() or "UTC")
    except (KeyError, ValueError, OSError):
        raise Refusal("The system's time zone is unclear. Set COUNTERSIGN_TIMEZONE.") from None
