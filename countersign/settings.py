"""The settings: those of each account, and those that hold for all."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import time
from enum import Enum, auto
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import platformdirs
from pydantic import AfterValidator, BaseModel, Field, PrivateAttr, SecretStr

from assistant.accounts.connecting import is_loopback
from assistant.accounts.naming import MAIN
from assistant.team.providers import Provider
from countersign import setting_values as values

# These settings have the names under which other programs read them.
_BORROWED = ("anthropic_", "google_api_key", "google_gemini_", "langsmith_", "ollama_", "openai_")


class Origin(Enum):
    """Where a value comes from, and so where it is changed."""

    SAVED = auto()  # or it is not set at all
    ENVIRONMENT = auto()
    DOTENV = auto()
    TYPED = auto()  # just now, and is being tested


@dataclass(frozen=True)
class Fault:
    """Why an account is away."""

    cause: str  # with the fix
    unclear: frozenset[str] = frozenset()  # settings that may be meant, but read as unset


class AccountSettings(BaseModel, frozen=True):
    """What each account has for itself."""

    email: values.Address | None = None
    name: values.Name = ""
    signature: values.Signature = ""
    aliases: values.Addresses = ()

    smtp_url: values.SmtpUrl | None = Field(None, repr=False)
    smtp_password: SecretStr | None = None
    imap_url: values.ImapUrl | None = Field(None, repr=False)
    imap_password: SecretStr | None = None
    caldav_url: values.DavUrl | None = Field(None, repr=False)
    caldav_password: SecretStr | None = None
    calendar: str | None = None
    busy_calendars: values.Names = ()
    free_calendars: values.Names = ()
    own_invitations: bool = False
    carddav_url: values.DavUrl | None = Field(None, repr=False)
    carddav_password: SecretStr | None = None

    google_client_id: str | None = None
    google_client_secret: values.Key | None = None

    # With a user, each of `microsoft_parts` that has no URL of its own goes through Graph.
    microsoft_user: values.Address | None = None
    microsoft_client_id: values.ClientId | None = None
    microsoft_tenant: values.Tenant | None = None
    microsoft_parts: values.Parts = values.ACCOUNT_PARTS


OWN = tuple(AccountSettings.model_fields)


class Settings(AccountSettings, frozen=True):
    """With those of the first account. `sources` reads them."""

    home: Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())] = Field(
        default_factory=lambda: platformdirs.user_data_path("countersign")
    )
    token: values.Key | None = None
    public_url: values.WebUrl | None = None

    timezone: values.Zone | None = None
    working_hours: values.Hours = (time(9), time(17))
    working_days: values.Weekdays = frozenset(range(5))
    buffer_minutes: int = Field(0, ge=0, le=240)
    video_link: values.Link | None = None

    model: str | None = None
    model_provider: values.ProviderName | None = None
    openai_api_key: values.Key | None = None
    openai_base_url: values.WebUrl | None = None
    anthropic_api_key: values.Key | None = None
    anthropic_base_url: values.WebUrl | None = None
    google_api_key: values.Key | None = None
    google_gemini_base_url: values.WebUrl | None = None
    ollama_host: values.OllamaUrl | None = None
    host_machine: str | None = Field(None, pattern=r"^[\w.-]+$")
    model_timeout: float = Field(120, gt=0, le=3600)
    max_model_calls: int = Field(30, gt=0)
    max_tokens: int | None = Field(None, gt=0)
    context_tokens: int = Field(32_000, ge=2000)

    tracing: bool = False
    langsmith_api_key: values.Key | None = None
    langsmith_endpoint: values.WebUrl | None = None
    langsmith_project: str = "countersign"

    undo_seconds: float = Field(5, ge=0, le=86_400)

    google_auth_url: values.HttpsUrl = "https://accounts.google.com/o/oauth2/v2/auth"
    google_token_url: values.HttpsUrl = "https://oauth2.googleapis.com/token"
    # Only these are ever shown the access token, whatever an account's URL is changed to.
    google_hosts: values.Hosts = (
        "imap.gmail.com",
        "smtp.gmail.com",
        "apidata.googleusercontent.com",
        "www.googleapis.com",
    )

    microsoft_graph_url: values.HttpsUrl = "https://graph.microsoft.com/v1.0"
    microsoft_login_url: values.HttpsUrl = "https://login.microsoftonline.com"

    accounts: dict[str, AccountSettings] = Field(default_factory=dict)  # the further ones

    notify_urls: values.ChannelUrls = ()
    notify_urls_with_content: values.ChannelUrls = ()
    telegram_token: values.BotToken | None = None
    telegram_api_url: values.EncryptedUrl = "https://api.telegram.org"
    remind_hours: float = Field(24, ge=0, le=87_600)
    expire_days: float = Field(7, ge=0, le=3650)

    history_days: int | None = Field(None, ge=1, le=36_500)
    lease_seconds: float = Field(10, ge=1, le=300)

    # With no host, it names a server on this machine's socket.
    database_url: values.DatabaseUrl | None = Field(None, repr=False)
    database_password: SecretStr | None = None
    broker_url: values.BrokerUrl | None = Field(None, repr=False)
    broker_password: SecretStr | None = None

    # By account. The first one's also tell of the settings that hold for all.
    _origins: Mapping[str, Mapping[str, Origin]] = PrivateAttr(default_factory=dict)
    _faults: Mapping[str, Fault] = PrivateAttr(default_factory=dict)
    _account: str = PrivateAttr(MAIN)
    _first: "Settings | None" = PrivateAttr(None)  # while another account's values are at the top

    @property
    def account(self) -> str:
        """Whose values stand at the top."""
        return self._account

    @property
    def account_names(self) -> list[str]:
        return [MAIN, *self.accounts]

    @property
    def faults(self) -> Mapping[str, Fault]:
        """By account, what could not be read of it."""
        return self._faults

    def of_account(self, name: str) -> "Settings":
        """These settings, with that account's values in the place of the first one's."""
        first = self._first or self
        if name in (self._account, MAIN):
            return self if name == self._account else first
        settings = first.model_copy(update=dict(self.accounts[name]))
        settings._account, settings._first = name, first
        return settings

    def origin(self, name: str) -> Origin:
        return self._origins.get(self._account if name in OWN else MAIN, {}).get(name, Origin.SAVED)

    def coming_from(self, origins: Mapping[str, Mapping[str, Origin]]) -> "Settings":
        settings = self.model_copy()
        settings._origins = origins
        return settings

    def with_faults(self, faults: Mapping[str, Fault]) -> "Settings":
        settings = self.model_copy()
        settings._faults = faults
        return settings

    @property
    def provider(self) -> Provider:
        """Of the default model."""
        usual = Provider.COMPATIBLE if self.openai_base_url else Provider.OPENAI
        return self.model_provider or usual

    def model_url(self, provider: Provider) -> str | None:
        """None means the provider's usual address."""
        url: str | None = getattr(self, provider.server.url_variable.lower())
        if provider is Provider.OLLAMA and self.host_machine:
            # In a container, localhost is the container itself, where no Ollama runs.
            given = urlsplit(url or provider.server.usual_url)
            if is_loopback(str(given.hostname)):
                return values.on_host(given, self.host_machine).geturl()
        return url

    def model_key(self, provider: Provider) -> SecretStr | None:
        name = provider.server.key_variable
        return getattr(self, name.lower()) if name else None


def variable(field: str, account: str = MAIN) -> str:
    """The name of a setting in the environment."""
    if account != MAIN and field in OWN:
        return f"COUNTERSIGN_ACCOUNTS_{account}_{field}".upper().replace("-", "_")
    return field.upper() if field.startswith(_BORROWED) else f"COUNTERSIGN_{field.upper()}"
