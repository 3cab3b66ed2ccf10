"""Saving and removing the token of the Telegram bot."""

from approvals_ui.connecting import SetupResult
from assistant.errors import Conflict, Invalid, Refusal
from countersign.connecting.checks import check_telegram
from countersign.connecting.overview import set_outside
from countersign.connecting.saving import save
from countersign.saved_secrets import BOT_TOKEN
from countersign.sources import read_sources
from countersign.validating import invalid_among


def connect(token: str) -> SetupResult:
    sources, changes = read_sources(), {BOT_TOKEN: token.strip()}
    if outside := set_outside(sources, changes):
        raise Conflict(" ".join(["Nothing was saved.", *outside]))
    if fault := invalid_among(changes).get(BOT_TOKEN):
        raise Invalid({"token": fault})
    if fault := next(iter(sources.unreadable), sources.invalid().get("telegram_api_url")):
        raise Refusal(fault)  # or the token would go to a server that was not meant
    result = SetupResult(check_telegram(sources.usable(changes)))
    if not result.saved:
        return result
    notes = save(sources, changes, {})
    if sources.values.get(BOT_TOKEN) not in (None, changes[BOT_TOKEN]):
        notes.append("A chat that was paired with the old token has to be paired again.")
    return SetupResult(result.checks, notes)


def disconnect() -> list[str]:
    sources = read_sources()
    notes = save(sources, {BOT_TOKEN: ""}, {}) + set_outside(sources, [BOT_TOKEN])
    return ["The bot's saved token is removed.", *notes]
