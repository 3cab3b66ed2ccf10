"""Mail that tells of a private event: its invitation, an update, or a guest's answer."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from assistant.accounts import Accounts, calendar_accounts
from assistant.accounts.calendar_mail import reading
from assistant.accounts.calendars.privacy import holds_private, uids_in
from assistant.accounts.mail import Attachment, Message, Summary, calendar_parts
from assistant.accounts.patience import Reading

_PATIENCE_SECONDS = 5
_MOST_READ = 50


def among(accounts: Accounts, mails: Iterable[Summary]) -> set[str]:
    """The ids of those that are private. Only a mail with a calendar part costs anything."""
    found: set[str] = set()
    with_part = [mail for mail in mails if mail.has_calendar]
    if with_part and not accounts.has_delegates():
        return {mail.id for mail in with_part}
    for account in accounts.each:
        if ids := [mail.id for mail in with_part if mail.account == account.name]:
            parts = account.needed_mailbox().calendar_parts(ids)
            found |= {each for each in ids if each not in parts}  # what cannot be read may be
            found |= _private(accounts, account.name, parts)
    return found


def may_be_among(accounts: Accounts, mails: Iterable[Summary]) -> bool:
    """For the owner's cards, which must not wait until a great many mails have been read."""
    with_part = [mail for mail in mails if mail.has_calendar]
    return len(with_part) > _MOST_READ or bool(among(accounts, with_part))


def is_private(accounts: Accounts, message: Message) -> bool:
    return in_files(accounts, message.summary.account, message.attachments)


def in_files(accounts: Accounts, account: str, files: Iterable[Attachment]) -> bool:
    return bool(_private(accounts, account, {"": calendar_parts.texts(files)}))


def _private(accounts: Accounts, account: str, parts: Mapping[str, Sequence[str]]) -> set[str]:
    """Any event may be, while an account does not answer or there is no delegate to ask for."""
    marked = {key for key, texts in parts.items() if any(map(holds_private, texts))}
    uids = {key: uids_in(texts) for key, texts in parts.items() if key not in marked}
    if not (asked := sorted(set().union(*uids.values()))):
        return marked
    found = None
    if accounts.has_delegates():
        read = partial(private_events, accounts, account, asked)
        found, _ = Reading("mailbox or the calendar", read, _PATIENCE_SECONDS).outcome()
    hidden = set(asked) if found is None else found
    return marked | {key for key, named in uids.items() if named & hidden}


def private_events(accounts: Accounts, name: str, uids: Sequence[str]) -> set[str]:
    """An answer carries no class, and the owner may have made an event private since it came.

    So the calendar is asked, and the other mail too, which outlasts an event that is cancelled.
    """
    account, keeper = accounts.named(name), calendar_accounts.keeper_of(accounts, name)
    stored = calendar_accounts.calendar_of(accounts, keeper).with_uids(uids)
    mailed = reading.newest(account).by_uid if account.mailbox else {}
    texts = [(uid, event.version) for uid, event in stored.items()]
    texts += [
        (uid, it.message.text) for uid in uids for it in mailed.get(uid, ()) if it.message.text
    ]
    return {uid for uid, text in texts if holds_private(text)}
