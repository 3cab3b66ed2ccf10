"""Searching mail."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Annotated

from pydantic import ConfigDict, Field

from assistant import untrusted
from assistant.accounts import Accounts
from assistant.accounts.mail import Folder, Query, Summary, finding, threads
from assistant.accounts.mail.finding import Findings
from assistant.accounts.mail.folders import searched
from assistant.accounts.mail.waiting import Wait
from assistant.accounts.missing import from_each
from assistant.actions.calendar import mailed_words
from assistant.actions.fields import BlankAsDefault, printable_line
from assistant.actions.lookups import lookup
from assistant.actions.mail import originals
from assistant.actions.mail.filters import Filters
from assistant.agents.lookups.mail_reading import place_of
from assistant.dates import describe_day, describe_time
from assistant.errors import NotFound
from assistant.service.delegates import sources
from assistant.service.reading import mail_search
from assistant.service.requests.turn import Turn

PAGE = 20
MAX_PAGE = 50
MAX_NEAR = 3
MAX_SNIPPET = 140


class _Search(Filters):
    model_config = ConfigDict(extra="ignore")

    limit: Annotated[int, Field(ge=0), BlankAsDefault] = 0
    page: Annotated[int, Field(ge=1, le=1000), BlankAsDefault] = 1


@lookup(reads="mail")
def search_email(turn: Turn, search: _Search) -> str:
    """Find mail, newest first. Give only what should narrow the search. needs_reply: who waits
    for the person. awaiting_reply: whom the person waits for."""
    accounts, size = turn.service.accounts, min(search.limit or PAGE, MAX_PAGE)
    mailbox = accounts.mailbox
    found = search.find(accounts, turn.anchor, (search.page - 1) * size, size)
    query, mails = found.query, found.items
    lines = [_heading(search, found, size) if mails else _nothing(search, found, accounts)]
    if found.waits_from:
        lines.append(
            f"This covers mail since {describe_day(found.waits_from)}; set since for more. It "
            "goes by who answered whom, not by the text, so some may need no answer."
        )
    lines += [
        f"Also matching, in {_names([folder])}: {count}. Search with folder={folder.role}."
        for folder, count in finding.elsewhere(mailbox, found).items()
    ]
    wider = Query(words=query.words, zone=query.zone)
    if query.words and not found.total and (wider != query or found.waits_from):
        mails = mailbox.search(wider, 0, MAX_NEAR).items  # the rest may have been guessed
        lines += ["The latest that have the words, but not the rest:"] if mails else []
    turn.note_mail_read(mail.id for mail in mails)
    turn.note_sources(sources.of_mails(turn.service, mails))
    rows = list(_rows(turn, mails, found.waits)) if mails else []
    rows += [f"- Could not be read: {printable_line(e, 200)}" for e in found.unreadable[:5]]
    if listed := "\n".join(rows):
        lines.append(untrusted.wrapped(listed, len(listed)))  # each row is bounded, so no id is cut
    if found.more:
        lines.append(f"There is more on page {search.page + 1}.")
    return "\n".join(lines)


def _heading(search: _Search, found: Findings, size: int) -> str:
    first = (search.page - 1) * size + 1
    part = f", here {first} to {first + len(found.items) - 1}" if found.total > size else ""
    noun = "Conversations" if found.waits_from else "Mails"
    return f"{noun} found: {found.total:,}{part}. Newest first:"


def _nothing(search: _Search, found: Findings, accounts: Accounts) -> str:
    """What was searched and what was not, so that it cannot be taken for an empty mailbox."""
    if found.total:
        return f"There is no page {search.page}. Found in all: {found.total:,}."
    query = found.query
    states = {
        "unread": query.unread,
        "flagged": query.flagged,
        "bulk": query.bulk,
        "with files": query.has_files,
        "needing a reply": search.needs_reply or None,
        "awaiting a reply": search.awaiting_reply or None,
    }
    parts = [
        query.words and f"the words “{query.words}”",
        query.subject and f"the subject “{query.subject}”",
        query.sender and f"from “{query.sender}”",
        query.recipient and f"to “{query.recipient}”",
        query.account and f"in the account “{query.account}”",
        query.since and f"since {describe_day(query.since)}",
        query.before and f"until {describe_day(query.before - timedelta(days=1))}",
        "" if query.since or query.before or found.waits_from else "any date",
        *(name if on else f"not {name}" for name, on in states.items() if on is not None),
    ]
    looked_in, left_out = _folders(accounts, query)
    lines = [
        f"No mail matches this search: {', '.join(part for part in parts if part)}.",
        f"Folders searched: {_names(looked_in) or query.folder}.",
        f"Folders not searched: {_names(left_out)}." if left_out else "",
        query.words and "The text inside attachments may not have been searched.",
    ]
    return " ".join(filter(None, lines))


def _folders(accounts: Accounts, query: Query) -> tuple[list[Folder], list[Folder]]:
    """Those that were searched, and the others. Accounts may have other names for one role."""
    meant = (it for it in accounts.each if query.account in ("", it.name))
    mailboxes = {it.name: it.mailbox for it in meant if it.mailbox}
    if not accounts.several:
        lists = [accounts.mailbox.folders()]
    else:
        lists = [*from_each("mailbox", mailboxes, lambda it: it.folders()).values()]
    looked_in = []
    for folders in lists:
        with suppress(NotFound):  # only another account has it
            looked_in += searched(folders, query.folder)
    return looked_in, [each for folders in lists for each in folders if each not in looked_in]


def _names(folders: Sequence[Folder]) -> str:
    return printable_line(", ".join(dict.fromkeys(folder.name for folder in folders)), 300)


def _rows(turn: Turn, mails: Sequence[Summary], waits: Mapping[str, Wait]) -> Iterator[str]:
    owner, snoozed = turn.service.accounts.owner, mail_search.snoozed(turn.service, mails)
    snippets = turn.service.accounts.mailbox.snippets([mail.id for mail in mails])
    about_events = mailed_words.by_mail(turn.service.accounts, mails)
    for mail in mails:
        parts = [f"“{printable_line(originals.subject(mail), 150)}” from {originals.author(mail)}"]
        if threads.is_own(mail, owner) and (people := mail.to or mail.cc):
            parts.append(f"to {printable_line(', '.join(map(str, people)), 100)}")
        parts.append(place_of(mail, turn.service.accounts))
        if until := snoozed.get(mail.id):
            parts.append(f"snoozed until {describe_time(until)}")
        if wait := waits.get(mail.id):
            parts.append(
                f"{'awaiting' if wait.own else 'needing'} a reply {wait.length(turn.anchor)}"
            )
        parts += ["has files"] * mail.has_files + originals.state(mail)
        snippet = printable_line(snippets.get(mail.id, ""), MAX_SNIPPET)
        sent = originals.sent_at(mail, owner.zone)
        yield f"- {sent}: {', '.join(parts)} [{mail.id}]\n  {snippet}".rstrip()
        yield from (f"  {line}" for line in about_events.get(mail.id, ()))
