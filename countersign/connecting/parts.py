"""The five things that can be connected, and the server that each one's secret belongs to."""

from dataclasses import dataclass
from urllib.parse import quote, unquote, urlsplit

from pydantic import SecretStr

from countersign.settings import Settings


@dataclass(frozen=True)
class Part:
    name: str
    title: str
    url: str  # this and the next two name settings
    secret: str
    choice: str | None
    otherwise: str  # what stands in for it

    def address(self, settings: Settings) -> str:
        return getattr(settings, self.url) or ""

    def user(self, settings: Settings) -> str:
        return unquote(urlsplit(self.address(settings)).username or "")

    def password(self, settings: Settings) -> str:
        apart: SecretStr | None = getattr(settings, self.secret)
        inside = unquote(urlsplit(self.address(settings)).password or "")
        return apart.get_secret_value() if apart else inside

    def connected(self, settings: Settings) -> bool:
        return bool(settings.model if self is MODEL else self.address(settings))

    def server(self, settings: Settings) -> str:
        """Whom the secret is shown to, and as which user."""
        url = urlsplit(with_user(self.address(settings), self.user(settings)))
        return f"{url.scheme}://{url.netloc}" if url.netloc else "OpenAI"

    def uses_google(self, settings: Settings) -> bool:
        at_google = urlsplit(self.address(settings)).hostname in settings.google_hosts
        signed_up = settings.google_client_id and self.user(settings)
        return bool(at_google and signed_up and not self.password(settings))

    def describe(self, settings: Settings) -> str:
        if not self.connected(settings):
            return self.otherwise
        host = urlsplit(self.address(settings)).hostname or "OpenAI"
        who = settings.model if self is MODEL else self.user(settings)
        where = f"{who} on {host}" if who else host
        return f"{settings.calendar}, {where}" if self is CALENDAR and settings.calendar else where


_LOCAL = "local, in the data folder"
MAILBOX = Part("mailbox", "Mailbox", "imap_url", "imap_password", None, _LOCAL)
SENDING = Part(
    "sending", "Sending", "smtp_url", "smtp_password", None, "none, so mail is not delivered"
)
CALENDAR = Part("calendar", "Calendar", "caldav_url", "caldav_password", "calendar", _LOCAL)
CONTACTS = Part("contacts", "Contacts", "carddav_url", "carddav_password", None, _LOCAL)
MODEL = Part("model", "Model", "openai_base_url", "openai_api_key", "model", "none, so basic mode")

ACCOUNTS = (MAILBOX, SENDING, CALENDAR, CONTACTS)
PARTS = {part.name: part for part in (*ACCOUNTS, MODEL)}


def with_user(address: str, user: str = "") -> str:
    """The address with this user in place of any user and password that it had."""
    url = urlsplit(address)
    login = f"{quote(user, safe='')}@" if user else ""
    return url._replace(netloc=login + url.netloc.rpartition("@")[2]).geturl()


def google_client(settings: Settings) -> str:
    """Whom the client's secret and the refresh tokens are shown to."""
    return f"{settings.google_client_id} at {settings.google_token_url}"


def grant_name(user: str) -> str:
    """The name under which a user's refresh token is saved."""
    return f"google_grant {user}"
