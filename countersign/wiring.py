"""Joining the parts. This is the only place where a setting becomes an object."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from urllib.parse import quote, unquote, urlsplit
from zoneinfo import ZoneInfo

import tzlocal
from pydantic import SecretStr

from assistant.access.passes import Access
from assistant.accounts import Accounts
from assistant.accounts.calendars.folder import FolderCalendar
from assistant.accounts.mail.maildir import Maildir
from assistant.accounts.mail.smtp import Smtp
from assistant.actions.fields import check_address
from assistant.backups import Backups, Checkpoints
from assistant.errors import Refusal
from assistant.ledger.backends import Backend
from assistant.ledger.backends.sqlite import Sqlite
from assistant.ledger.database import Clock, Ledger
from assistant.ledger.migrations import migrate
from assistant.owner import Owner, WorkingHours
from assistant.service import Service, Wakeups
from assistant.service.advance import Runner
from countersign.home import make_private, stored_token
from countersign.settings import Settings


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
        key = settings.openai_api_key and settings.openai_api_key.get_secret_value()
        if not (key or settings.openai_base_url):
            raise Refusal(
                "COUNTERSIGN_MODEL is set, so OPENAI_API_KEY or OPENAI_BASE_URL must be set too."
            )
        model = models.connect(
            settings.model, key or None, settings.openai_base_url, settings.model_timeout
        )
        return GraphRunner(self.service.ledger, model)


def wire(
    settings: Settings, wake: Wakeups | None = None, clock: Clock | None = None
) -> Countersign:
    smtp = _smtp(settings)
    owner = Owner(
        email=_sender(settings, smtp),
        zone=settings.timezone or _system_zone(),
        aliases=settings.aliases,
        hours=WorkingHours(*settings.working_hours, settings.working_days),
    )
    home = settings.home
    try:
        make_private(home)
        token = settings.token.get_secret_value() if settings.token else stored_token(home)
        ledger = Ledger(_backend(settings), clock)
    except OSError as error:
        raise Refusal(f"COUNTERSIGN_HOME cannot be used ({error}). Name another folder.") from None
    backups = Backups(ledger, home, _checkpoints)
    migrate(ledger, back_up=lambda: backups.make(label="before-upgrade"))
    service = Service(
        ledger=ledger,
        accounts=Accounts(
            owner, FolderCalendar(home / "calendar", owner.zone), Maildir(home / "mail"), smtp
        ),
        wake=wake or NoWakeups(),
        undo_delay=timedelta(seconds=settings.undo_seconds),
        max_model_calls=settings.max_model_calls,
        retention=timedelta(days=settings.history_days) if settings.history_days else None,
    )
    return Countersign(settings, service, Access(ledger, token), backups)


def broker_url(settings: Settings) -> str | None:
    return settings.broker_url and _with_password(settings.broker_url, settings.broker_password)


def _backend(settings: Settings) -> Backend:
    if not settings.database_url:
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


def _smtp(settings: Settings) -> Smtp | None:
    if not settings.smtp_url:
        return None
    url = urlsplit(settings.smtp_url)
    implicit_tls = url.scheme == "smtps"
    apart = settings.smtp_password and settings.smtp_password.get_secret_value()
    if apart and not url.username:
        raise Refusal("COUNTERSIGN_SMTP_URL names no user. Write it as smtp://user@host:port.")
    return Smtp(
        host=str(url.hostname),
        port=url.port or (465 if implicit_tls else 587),
        implicit_tls=implicit_tls,
        user=url.username and unquote(url.username),
        password=apart or unquote(url.password or ""),
    )


def _sender(settings: Settings, smtp: Smtp | None) -> str:
    if settings.email or not smtp:
        return settings.email or "me@localhost"
    try:
        return check_address(smtp.user or "")
    except ValueError:
        raise Refusal("COUNTERSIGN_EMAIL is needed to send mail. Set it to your address.") from None


def _system_zone() -> ZoneInfo:
    try:
        return ZoneInfo(tzlocal.get_localzone_name() or "UTC")
    except (KeyError, ValueError, OSError):
        raise Refusal("The system's time zone is unclear. Set COUNTERSIGN_TIMEZONE.") from None
