"""Trying each part for real."""

import logging
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from approvals_ui.connecting import Check
from assistant.errors import Refusal
from countersign.accounts import Servers, Tokens, build_accounts, build_owner, local_account
from countersign.connecting.parts import CALENDAR, MAILBOX, MODEL, PARTS, SENDING, Part
from countersign.connecting.team import check_team
from countersign.home import make_private
from countersign.models import probe_model
from countersign.settings import Settings
from countersign.sources import load_settings

log = logging.getLogger(__name__)


def check_everything() -> list[Check]:
    """With the settings as they are saved now."""
    try:
        settings, notes = load_settings()
        make_private(settings.home)
        build_accounts(settings)
    except Refusal as refusal:
        return [Check("settings", "Settings", False, str(refusal))]
    read = Check("settings", "Settings", True, " ".join(["They are valid.", *notes]))
    return [read, *check(settings, PARTS.values()), *check_team(settings)]


def check(settings: Settings, parts: Iterable[Part], tokens: Tokens | None = None) -> list[Check]:
    servers = Servers(settings, tokens)

    def one(part: Part) -> Check:
        try:
            return Check(part.name, part.title, True, _try(part, servers))
        except Refusal as refusal:
            return Check(part.name, part.title, False, str(refusal))
        except Exception as error:  # one odd server must not hide what the others say
            log.warning("check.crashed", extra={"part": part.name, "error": type(error).__name__})
            detail = f"The test failed ({type(error).__name__}). Check the server's address."
            return Check(part.name, part.title, False, detail)

    with ThreadPoolExecutor() as pool:
        return list(pool.map(one, parts))


def _try(part: Part, servers: Servers) -> str:
    settings = servers.settings
    if part is MODEL:
        return probe_model(settings) if settings.model else "None is set, so this is basic mode."
    if part is SENDING:
        smtp = servers.smtp()
        return smtp.check() if smtp else "No server is set, so mail is kept and not delivered."
    # A fault in the settings for sending is no fault of these parts.
    owner = build_owner(settings.model_copy(update={"smtp_url": None}))
    local = local_account(settings, owner)
    if part is MAILBOX:
        return (servers.imap() or local.mailbox).check()
    if part is CALENDAR:
        return (servers.caldav(owner) or local.calendar).check()
    return (servers.carddav() or local.contacts).check()
