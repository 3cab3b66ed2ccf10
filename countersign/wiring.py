"""Joining the parts. Only here and in `accounts` does a setting become an object."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from urllib.parse import quote, urlsplit

from pydantic import SecretStr

from assistant.access.passes import Access
from assistant.backups import Backups, Checkpoints
from assistant.errors import Refusal
from assistant.ledger.backends import Backend
from assistant.ledger.backends.sqlite import Sqlite
from assistant.ledger.database import Clock, Ledger
from assistant.ledger.migrations import migrate
from assistant.notify import deliveries  # noqa: F401 (its tables are part of the schema)
from assistant.notify.channels import AppriseChannel, scheme
from assistant.service import Channel, Service, Wakeups
from assistant.service.advance import Runner
from countersign.accounts import build_accounts
from countersign.home import make_private, stored_token
from countersign.links import pages_url
from countersign.retired import refuse_if_retired
from countersign.settings import Settings, variable


class NoWakeups:
    """For commands: a worker's sweep finds their work sooner than Celery could be imported."""

    def thread(self, thread_id: str) -> None:
        pass

    def actions(self) -> None:
        pass


@dataclass(frozen=True)
class Countersign:
    settings: Settings
    service: Service
    access: Access
    backups: Backups

    def runner(self) -> Runner:
        # Importing LangChain takes seconds, and only a worker needs it.
        from assistant.agents import models
        from assistant.agents.basic.model import BasicModel
        from assistant.agents.runner import GraphRunner

        settings = self.settings
        if not settings.model:
            return GraphRunner(self.service.ledger, BasicModel())
        key, url = model_key(settings), settings.openai_base_url
        model = models.connect(settings.model, key, url, settings.model_timeout)
        return GraphRunner(self.service.ledger, model)


def wire(
    settings: Settings, wake: Wakeups | None = None, clock: Clock | None = None
) -> Countersign:
    accounts = build_accounts(settings)
    home = settings.home
    try:
        make_private(home)
        token = settings.token.get_secret_value() if settings.token else stored_token(home)
        ledger = Ledger(_backend(settings), clock)
    except OSError as error:
        raise Refusal(f"COUNTERSIGN_HOME cannot be used ({error}). Name another folder.") from None
    backups = Backups(ledger, home, _checkpoints)
    migrate(ledger, back_up=lambda: backups.make(label="before-upgrade", files=False))
    service = Service(
        ledger=ledger,
        accounts=accounts,
        wake=wake or NoWakeups(),
        undo_delay=timedelta(seconds=settings.undo_seconds),
        max_model_calls=settings.max_model_calls,
        retention=timedelta(days=settings.history_days) if settings.history_days else None,
        channels=build_channels(settings),
        pages_url=partial(pages_url, settings),
        remind_after=_remind_after(settings),
        expire_after=timedelta(days=settings.expire_days) or None,
    )
    return Countersign(settings, service, Access(ledger, token), backups)


def model_key(settings: Settings) -> str | None:
    if settings.openai_api_key:
        return settings.openai_api_key.get_secret_value()
    if settings.model and not settings.openai_base_url:
        raise Refusal(
            "COUNTERSIGN_MODEL is set, so OPENAI_API_KEY or OPENAI_BASE_URL must be set too."
        )
    return None


def probe_model(settings: Settings) -> str:
    from assistant.agents import models, probe

    name, key, url = str(settings.model), model_key(settings), settings.openai_base_url
    probe.probe(models.connect(name, key, url, settings.model_timeout, retries=0))
    return f"{name} called a tool correctly."


def broker_url(settings: Settings) -> str | None:
    return settings.broker_url and _with_password(settings.broker_url, settings.broker_password)


def build_channels(settings: Settings) -> list[Channel]:
    channels: dict[str, Channel] = {}  # a URL that is given twice is one channel
    for setting, content in (("notify_urls", False), ("notify_urls_with_content", True)):
        for position, secret in enumerate(getattr(settings, setting), 1):
            url = secret.get_secret_value()
            name = f"URL {position} ({scheme(url)}) of {variable(setting)}"
            channels[url] = AppriseChannel(url, name, content)
    return list(channels.values())


def _remind_after(settings: Settings) -> timedelta | None:
    remind, expire = timedelta(hours=settings.remind_hours), timedelta(days=settings.expire_days)
    if not (remind and (settings.notify_urls or settings.notify_urls_with_content)):
        return None
    return expire / 2 if expire and expire <= remind else remind


def _backend(settings: Settings) -> Backend:
    if not settings.database_url:
        refuse_if_retired(settings.home)
        path = settings.home / "countersign.db"
        with suppress(FileExistsError):
            path.touch(mode=0o600, exist_ok=False)
        return Sqlite(path)
    try:
        from assistant.ledger.backends.postgres import Postgres
    except ImportError:
        raise Refusal(
            "COUNTERSIGN_DATABASE_URL needs the extra `postgres`. In the checkout, run "
            "`make run EXTRAS=postgres` or `pip install '.[postgres]'`."
        ) from None
    return Postgres(_with_password(settings.database_url, settings.database_password))


def _checkpoints() -> Checkpoints:
    from assistant.agents import checkpoints

    return checkpoints


def _with_password(address: str, password: SecretStr | None) -> str:
    if not password:
        return address
    url = urlsplit(address)
    quoted, server = quote(password.get_secret_value(), safe=""), url.netloc.rpartition("@")[2]
    return url._replace(netloc=f"{url.username or ''}:{quoted}@{server}").geturl()
