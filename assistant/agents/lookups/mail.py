"""Searching mail."""

from collections.abc import Sequence
from datetime import timedelta, tzinfo
from typing import Annotated

from pydantic import Field

from assistant import untrusted
from assistant.accounts.mail import Folder, Query, Summary
from assistant.accounts.mail.folders import searched
from assistant.accounts.mail.searching import read_operators
from assistant.actions.fields import BlankAsDefault, printable_line
from assistant.actions.lookups import lookup, reading
from assistant.actions.mail import originals
from assistant.dates import describe_day
from assistant.dates.spans import resolve_past_days
from assistant.service.requests.turn import Turn

PAGE = 20
MAX_NEAR = 3
MAX_LIST = 12_000

_Words = Annotated[str, BlankAsDefault]


@lookup(reads="mail")
def search_email(
    turn: Turn,
    query: Annotated[_Words, Field(description="Words that must all appear.")] = "",
    sender: _Words = "",
    recipient: _Words = "",
    since: Annotated[_Words, Field(description="A day.")] = "",
    until: Annotated[_Words, Field(description="A day, included.")] = "",
    unread: Annotated[bool, BlankAsDefault] = False,
    folder: Annotated[_Words, Field(description="inbox, sent, archive, trash or a name.")] = "",
    page: Annotated[int, Field(ge=1, le=1000), BlankAsDefault] = 1,
) -> str:
    """Find mail, newest first. Give only what should narrow the search."""
    accounts = turn.service.accounts
    with reading("since"):
        first = resolve_past_days(since, turn.anchor)[0] if since else None
    with reading("until"):
        following = resolve_past_days(until, turn.anchor)[1] if until else None
    wanted = Query(
        words=printable_line(query, 500),
        sender=printable_line(sender, 500),
        recipient=printable_line(recipient, 500),
        since=first,
        before=following,
        unread=unread or None,  # models give false for a flag that they do not mean to use
        folder=printable_line(folder, 500),
        zone=accounts.owner.zone,
    )
    with reading("query"):
        wanted = read_operators(wanted, turn.anchor, accounts.owner.email)
    found = accounts.mailbox.search(wanted, (page - 1) * PAGE, PAGE)
    mails, lines = found.items, ["Mail, newest first:"]
    if not mails:
        lines = [_nothing(wanted, accounts.mailbox.folders(), page)]
        wider = Query(words=wanted.words, zone=wanted.zone)
        if wanted.words and wider != wanted and page == 1:  # the rest may have been guessed
            mails = accounts.mailbox.search(wider, 0, MAX_NEAR).items
            lines += ["The latest that have the words, but not the rest:"] if mails else []
    listed = [f"- {_line(each, accounts.owner.zone)}" for each in mails]
    listed += [f"- Could not be read: {printable_line(e, 200)}" for e in found.unreadable[:5]]
    if listed:
        lines.append(untrusted.wrapped("\n".join(listed), MAX_LIST))
    if found.more:
        lines.append(f"There is more on page {page + 1}.")
    return "\n".join(lines)


def _nothing(query: Query, folders: Sequence[Folder], page: int) -> str:
    """What was searched and what was not, so that it cannot be taken for an empty mailbox."""
    parts = [
        query.words and f"the words “{query.words}”",
        query.subject and f"the subject “{query.subject}”",
        query.sender and f"from “{query.sender}”",
        query.recipient and f"to “{query.recipient}”",
        query.since and f"since {describe_day(query.since)}",
        query.before and f"until {describe_day(query.before - timedelta(days=1))}",
        "" if query.since or query.before else "any date",
        {True: "unread only", False: "read only", None: ""}[query.unread],
        f"page {page}" if page > 1 else "",
    ]
    looked_in = searched(folders, query.folder)
    left_out = [folder.name for folder in folders if folder not in looked_in]
    lines = [
        f"No mail matches this search: {', '.join(part for part in parts if part)}.",
        f"Folders searched: {_names([folder.name for folder in looked_in]) or query.folder}.",
        f"Folders not searched: {_names(left_out)}." if left_out else "",
        query.words and "The text inside attachments may not have been searched.",
    ]
    return " ".join(filter(None, lines))


def _names(folders: Sequence[str]) -> str:
    return printable_line(", ".join(folders), 300)


def _line(mail: Summary, zone: tzinfo) -> str:
    parts = [
        f"“{printable_line(originals.subject(mail), 150)}” from {originals.author(mail)}",
        f"to {printable_line(', '.join(map(str, mail.to)), 100)}"
        if mail.folder.role == "sent"
        else "",
        f"in {printable_line(mail.folder.name, 60)}",
        "unread" if mail.unread else "",
    ]
    return f"{originals.sent_at(mail, zone)}: {', '.join(filter(None, parts))} [{mail.id}]"
