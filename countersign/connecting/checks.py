"""Trying each account, model, tool server and channel for real."""

import logging
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain

from approvals_ui.connecting import Check
from assistant.access import delegates
from assistant.accounts.naming import MAIN
from assistant.backups.archive import LEDGER
from assistant.errors import Refusal
from assistant.ledger.database import Ledger
from assistant.notify.delegates import of_live
from assistant.service import Channel
from assistant.team import Team
from assistant.team.loading import load_team
from countersign.account_faults import fault_of
from countersign.accounts import Servers, Tokens, build_accounts, build_owner, local_account
from countersign.connecting.parts import ACCOUNTS, CALENDAR, MAILBOX, MODEL, SENDING, Account, Part
from countersign.home import make_private
from countersign.links import pages_url
from countersign.models import other_models, probe_model
from countersign.settings import Settings
from countersign.sources import load_settings
from countersign.tools import survey
from countersign.wiring import build_backend, build_channels, build_messenger

log = logging.getLogger(__name__)


def check_everything() -> list[Check]:
    """With the settings as they are saved now."""
    try:
        settings, notes = load_settings()
        make_private(settings.home)
        build_accounts(settings)
    except Refusal as refusal:
        return [Check("settings", "Settings", False, str(refusal))]
    valid = (
        "Those that hold for all accounts are valid." if settings.accounts else "They are valid."
    )
    read = Check("settings", "Settings", True, " ".join([valid, *notes]))
    with ThreadPoolExecutor() as pool:
        each = pool.map(check_account, map(settings.of_account, settings.account_names))
        chat = pool.submit(check_telegram, settings)
        model = check(settings, [MODEL])
    return [read, *chain.from_iterable(each), *model, *_check_team(settings), *chat.result()]


def check_telegram(settings: Settings) -> list[Check]:
    """Empty without a bot."""
    if not (bot := build_messenger(settings)):
        return []
    return [_tried(bot.name, bot.title, lambda: f"The bot {bot.identify().name} answers.")]


def check_account(settings: Settings) -> list[Check]:
    """The data folder stands in only for the first account, so another may lack a part."""
    parts = [part for part in ACCOUNTS if settings.account == MAIN or part.connected(settings)]
    empty = Check("account", "Account", True, "Nothing of it is connected.", settings.account)
    return check_saved(settings, parts) or [empty]


def check_saved(settings: Settings, parts: Collection[Part]) -> list[Check]:
    """An account that is away for its settings fails for that, however its servers are."""
    if MODEL not in parts and (fault := fault_of(settings)):
        return [Check("account", "Account", False, fault.cause, settings.account)]
    return check(settings, parts)


def check(settings: Settings, parts: Iterable[Part], tokens: Tokens | None = None) -> list[Check]:
    servers = Servers(settings, tokens)

    def one(part: Part) -> Check:
        try:
            return _tried(part.name, part.title, partial(_try, part, servers))
        except Exception as error:  # one odd server must not hide what the others say
            log.warning("check.crashed", extra={"part": part.name, "error": type(error).__name__})
            detail = f"The test failed ({type(error).__name__}). Check the server's address."
            return Check(part.name, part.title, False, detail)

    with ThreadPoolExecutor() as pool:
        checks = pool.map(one, parts)
    return [it if it.part == MODEL.name else replace(it, account=settings.account) for it in checks]


def _tried(part: str, title: str, test: Callable[[], str], prefix: str = "") -> Check:
    try:
        return Check(part, title, True, prefix + test())
    except Refusal as refusal:
        return Check(part, title, False, prefix + str(refusal))


def _try(part: Part, servers: Servers) -> str:
    settings = servers.settings
    if part is MODEL:
        return probe_model(settings) if settings.model else "None is set, so this is basic mode."
    if settings.account != MAIN and isinstance(part, Account) and not part.connected(settings):
        return "None is connected."
    if part is SENDING:
        if transport := servers.transport():
            return transport.check()
        return "No server is set, so mail is kept and not delivered."
    # A fault in the settings for sending is no fault of these parts.
    owner = build_owner(settings.model_copy(update={"smtp_url": None}))
    local = local_account(settings, owner)
    if part is MAILBOX:
        return (servers.mailbox() or local.mailbox).check()
    if part is CALENDAR:
        return (servers.calendar(owner) or local.calendar).check()
    return (servers.contacts() or local.contacts).check()


def _check_team(settings: Settings) -> list[Check]:
    """Empty while the team is the built-in one."""
    try:
        team = load_team(settings.home)
    except Refusal as refusal:
        return [_team(str(refusal), ok=False)]
    skipped = [_team(note, ok=False) for note in team.notes]
    if not (settings.home / "team.toml").exists():
        return skipped
    if not settings.model:
        unused = "team.toml is valid, but basic mode uses none of it. Connect a model."
        return [_team(unused), *skipped]
    servers = [replace(team, mcp={name: table}, search=None) for name, table in team.mcp.items()]
    servers += [replace(team, mcp={})] if team.search else []
    with ThreadPoolExecutor() as pool:
        models = pool.map(partial(_model, settings, team), other_models(team))
        tools = pool.map(partial(_server, settings), servers)
    return [_team("team.toml is valid."), *skipped, *models, *tools]


def _team(detail: str, *, ok: bool = True) -> Check:
    return Check("team", "Team", ok, detail)


def _model(settings: Settings, team: Team, name: str) -> Check:
    label = f"models.{name}" if name in team.models else f"{name}, on the default server"
    return _tried("team_model", "Model", partial(probe_model, settings, team, name), f"{label}: ")


def _server(settings: Settings, team: Team) -> Check:
    """`team` has one tool server, or only a search engine."""
    heading, *lines = survey(team, settings.home)
    faults = [line.removeprefix("  ! ") for line in lines if line.startswith("  ! ")]
    passed = "It is not tried, since a search may cost." if team.search else "It lists its tools."
    return Check("tools", "Tools", not faults, f"{heading}. {' '.join(faults) or passed}")


def check_channels(settings: Settings, *, send: bool) -> list[Check]:
    url = pages_url(settings)

    def one(channel: Channel) -> Check:
        if not send:
            return _channel(f"{channel.name} is valid. Try it with --notify. Links lead to {url}.")
        try:
            channel.send("Countersign: a test", f"This channel works. Links lead to {url}")
        except Refusal as refusal:
            return _channel(f"{channel.name}: {refusal}", ok=False)
        return _channel(f"{channel.name} took a test notification.")

    try:
        theirs, faults = _delegates_channels(settings), []
    except (Refusal, OSError) as error:
        theirs, faults = [], [_channel(f"Those of delegates could not be read. {error}", ok=False)]
    with ThreadPoolExecutor() as pool:
        checks = list(pool.map(one, [*build_channels(settings), *theirs]))
    return checks + faults or [_channel("None is set, so no notifications are sent.")]


def _delegates_channels(settings: Settings) -> list[Channel]:
    """They are in the ledger, which a test must neither create nor upgrade."""
    if not (settings.database_url or (settings.home / LEDGER).exists()):
        return []
    with closing(Ledger(build_backend(settings))) as ledger, ledger.read() as tx:
        if not delegates.has_table(tx):
            return []
        return [*of_live(tx, tx.now.astimezone(build_owner(settings).zone)).values()]


def _channel(detail: str, *, ok: bool = True) -> Check:
    return Check("channel", "Channel", ok, detail)
