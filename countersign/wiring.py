"""Joining the parts. Only here and in `accounts` does a setting become an object."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property, partial
from typing import TYPE_CHECKING
from urllib.parse import quote, urlsplit

from pydantic import SecretStr

from assistant import actions, features, notify
from assistant import service as use_cases
from assistant.access import delegates
from assistant.access.sign_in import Access
from assistant.accounts import Accounts
from assistant.agents import lookups
from assistant.backups import Backups, Checkpoints
from assistant.errors import Refusal
from assistant.features.chat import Chat
from assistant.features.chat.telegram import Telegram
from assistant.features.follow_ups import FollowUps
from assistant.features.meetings import Meetings
from assistant.features.preferences import Preferences
from assistant.features.routines import Routines
from assistant.features.rules import Rules
from assistant.features.snooze import Snoozing
from assistant.features.triage import Triage
from assistant.ledger.backends import Backend
from assistant.ledger.backends.sqlite import Sqlite
from assistant.ledger.database import Clock, Ledger
from assistant.ledger.migrations import migrate
from assistant.notify.channels import AppriseChannel, plugin_for, scheme
from assistant.service import AskModel, Channel, Service, Wakeups
from assistant.service.awaiting.reservations import ReservedInLedger
from assistant.service.delegates import authority
from assistant.service.requests.advance import Runner
from assistant.service.uploads import InLedger
from assistant.team import Team
from assistant.team.loading import built_in_team, load_team
from countersign.accounts import build_accounts
from countersign.home import make_private, refuse_if_retired, stored_token
from countersign.links import pages_url
from countersign.models import build_models
from countersign.naming import as_written, where
from countersign.settings import Settings
from countersign.tools import with_tools

if TYPE_CHECKING:
    from assistant.agents.model_calls import Models

actions.register(actions, features, lookups, notify, use_cases)

FEATURES = (Triage(), FollowUps(), Meetings(), Routines(), Preferences(), Rules(), Snoozing())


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
    team: Team

    def runner(self) -> Runner:
        # Importing LangChain takes seconds, and only a worker needs it.
        from assistant.agents.runner import GraphRunner

        # The parser of basic mode knows no other team.
        team = self.team if self.settings.model else built_in_team()
        return GraphRunner(self.service.ledger, team, self._models)

    def ask_model(self) -> AskModel | None:
        return self._models.ask if self.settings.model else None

    @cached_property
    def _models(self) -> "Models":
        return build_models(self.settings, self.team, self.service.check_settings)


def wire(
    settings: Settings,
    wake: Wakeups | None = None,
    clock: Clock | None = None,
    outdated: Callable[[], bool] = lambda: False,
) -> Countersign:
    home = settings.home
    team = load_team(home)
    accounts = with_tools(build_accounts(settings), team, home)
    try:
        make_private(home)
        token = settings.token.get_secret_value() if settings.token else stored_token(home)
        ledger = Ledger(build_backend(settings), clock, timedelta(seconds=settings.lease_seconds))
    except OSError as error:
        raise Refusal(f"COUNTERSIGN_HOME cannot be used ({error}). Name another folder.") from None
    backups = Backups(ledger, home, _checkpoints)
    migrate(ledger, back_up=lambda: backups.make(label="before-upgrade", files=False))
    service = _service(settings, ledger, accounts, wake or NoWakeups(), outdated)
    access = Access(ledger, token, accounts.owner.zone)
    return Countersign(settings, service, access, backups, team)


def rewire(app: Countersign, settings: Settings, outdated: Callable[[], bool]) -> Countersign:
    """The same ledger and access, with other settings and the team as it is now."""
    old, team = app.service, load_team(settings.home)
    accounts = with_tools(build_accounts(settings), team, settings.home)
    # A tool server is a program with a state of its own, so one that has not changed runs on.
    unchanged = {
        name: server
        for name, server in old.accounts.mcp.items()
        if team.mcp.get(name) == app.team.mcp[name]
        and accounts.mcp[name].endpoint == server.endpoint
    }
    accounts = replace(accounts, mcp={**accounts.mcp, **unchanged})
    service = _service(settings, old.ledger, accounts, old.wake, outdated)
    access = app.access.in_zone(accounts.owner.zone)
    return replace(app, settings=settings, service=service, access=access, team=team)


def _service(
    settings: Settings,
    ledger: Ledger,
    accounts: Accounts,
    wake: Wakeups,
    outdated: Callable[[], bool],
) -> Service:
    return Service(
        ledger=ledger,
        accounts=replace(
            accounts,
            uploads=InLedger(ledger),
            reservations=ReservedInLedger(ledger),
            has_delegates=partial(delegates.any_live, ledger, accounts.owner.zone),
        ),
        wake=wake,
        undo_delay=timedelta(seconds=settings.undo_seconds),
        max_model_calls=settings.max_model_calls,
        max_tokens=settings.max_tokens,
        context_tokens=settings.context_tokens,
        retention=timedelta(days=settings.history_days) if settings.history_days else None,
        channels=build_channels(settings),
        pages_url=partial(pages_url, settings),
        remind_after=_remind_after(settings),
        expire_after=timedelta(days=settings.expire_days) or None,
        features=(*FEATURES, Chat(build_messenger(settings))),
        check_change=authority.check,
        is_channel=lambda url: plugin_for(url) is not None,
        outdated=outdated,
        where_set=partial(where, settings),
    )


def broker_url(settings: Settings) -> str | None:
    return settings.broker_url and _with_password(settings.broker_url, settings.broker_password)


def build_channels(settings: Settings) -> list[Channel]:
    channels: dict[str, Channel] = {}  # a URL that is given twice is one channel
    for setting, content in (("notify_urls", False), ("notify_urls_with_content", True)):
        for position, secret in enumerate(getattr(settings, setting), 1):
            url = secret.get_secret_value()
            name = f"URL {position} ({scheme(url)}) of {as_written(settings, setting)}"
            channels[url] = AppriseChannel(url, name, content)
    return list(channels.values())


def build_messenger(settings: Settings) -> Telegram | None:
    token = settings.telegram_token
    return Telegram(token.get_secret_value(), settings.telegram_api_url) if token else None


def _remind_after(settings: Settings) -> timedelta | None:
    remind, expire = timedelta(hours=settings.remind_hours), timedelta(days=settings.expire_days)
    if not (remind and (settings.notify_urls or settings.notify_urls_with_content)):
        return None
    return expire / 2 if expire and expire <= remind else remind


def build_backend(settings: Settings) -> Backend:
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
