"""Which cards a grant covers. This asks no account's server, so it may run in any transaction."""

import re
from collections.abc import Iterable, Iterator, Mapping

from assistant.access.delegates import Delegate, Grant
from assistant.accounts import Accounts
from assistant.accounts.account import Account
from assistant.accounts.calendars import ids
from assistant.accounts.calendars.privacy import holds_private
from assistant.accounts.mail.tagged import tag_in
from assistant.accounts.naming import MAIN, tag_of
from assistant.actions import crossing, is_known, kind_of
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, Effect, Role
from assistant.service import Service
from assistant.service.delegates import sources

MAIL_ID = re.compile(r"(msg_[0-9a-f]+)(?:[-.]\S*)?")  # or that of one of its files or events
CALENDAR_TEXT = re.compile(r"\s*BEGIN:V(CALENDAR|EVENT)", re.IGNORECASE)


def covers(service: Service, grant: Grant, tool: str, effect: Effect) -> bool:
    """Whichever service is passed. No grant covers a question: see `covers_action`."""
    if not is_known(tool) or kind_of(tool).area not in grant.areas:
        return False
    # A reply that offers times writes holds, and its card names their calendar.
    if effect.terms.get("offer") and "calendar" not in grant.areas:
        return False
    if _may_be_private(tool, effect):
        return False
    if not all(sources.is_within(grant, each) for each in effect.sources):
        return False
    if grant.account is None:
        return True
    return bool(granted_account(service.whole.accounts, grant)) and _stays_within(grant, effect)


def covers_action(service: Service, tx: Transaction, delegate: Delegate, action: Action) -> bool:
    """A card that the grant covers, or a question in one of the delegate's own requests."""
    if action.role is Role.QUESTION:
        return tx.requests.origin(action.request_id) == delegate.name
    return covers(service, delegate.grant, action.tool, action.effect)


def granted_account(accounts: Accounts, grant: Grant) -> Account | None:
    """None once it has been removed, even if another has taken its name."""
    for account in accounts.each:
        if account.name == grant.account and _is_granted(grant, account.owner.email):
            return account
    return None


def leaves(value: object, name: str = "") -> Iterator[tuple[str, object]]:
    """Each plain value in arguments or terms, with the name of its field.

    Going by these, a new kind is judged by what its card holds, and need not declare it.
    """
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from leaves(item, key)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from leaves(item, name)
    else:
        yield name, value


def texts_of(effect: Effect) -> list[str]:
    return [value for _, value in leaves([effect.args, effect.terms]) if isinstance(value, str)]


def mails_among(texts: Iterable[str]) -> set[str]:
    """The ids of the mails that these name, themselves or by a file or an event of theirs."""
    return {found[1] for found in map(MAIL_ID.fullmatch, texts) if found}


def _may_be_private(tool: str, effect: Effect) -> bool:
    """A mail card that names a mail has to say that it is about no private event."""
    held = list(leaves([effect.args, effect.terms]))
    texts = [value for _, value in held if isinstance(value, str)]
    if any(CALENDAR_TEXT.match(text) and holds_private(text) for text in texts):
        return True
    said = {value for name, value in held if name == "private" and value is not None}
    needs_word = kind_of(tool).area == "mail" and any(map(MAIL_ID.fullmatch, texts))
    return True in said or (needs_word and not said)


def _is_granted(grant: Grant, address: str) -> bool:
    return grant.address is None or grant.address.lower() == address.lower()


def _stays_within(grant: Grant, effect: Effect) -> bool:
    # A card lists no accounts if it is from a time when there was only the first.
    needed = {*(effect.accounts or [MAIN]), *effect.read}
    if needed != {grant.account} or not all(
        _is_granted(grant, it) for it in effect.accounts.values()
    ):
        return False
    if any(warning.code == crossing.CROSSING for warning in effect.warnings):
        return False
    # It may also show what it does not need, such as the mail of a sender who is unticked.
    own = tag_of(grant.account or MAIN)
    for name, value in leaves([effect.args, effect.terms]):
        if not isinstance(value, str):
            continue
        if name in ("account", "calendar_account") and value not in ("", grant.account):
            return False
        if (mail := MAIL_ID.fullmatch(value)) and tag_in(mail[1]) != own:
            return False
        if (event := ids.EventId.read(value)) and event.tag != own:
            return False
    return True
