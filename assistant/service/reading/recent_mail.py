"""The mail behind a day: who waits, and what was last written with a meeting's guests."""

import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import islice
from weakref import WeakKeyDictionary

from assistant.accounts.mail import Flag, Query, Summary, threads, waiting
from assistant.accounts.mail.folders import ANYWHERE
from assistant.accounts.mail.waiting import Wait
from assistant.ledger.database import Ledger
from assistant.owner import Owner
from assistant.service import Service

SHOWN = 3
MOST_SEARCHED = 8  # people, who cost two searches each
_PER_SEARCH = 10

ByPerson = Mapping[str, Sequence[Summary]]  # by address in lower case, newest first


@dataclass(frozen=True)
class RecentMail:
    since: date
    waits: Sequence[Wait]  # newest first
    by_person: ByPerson
    unreadable: Sequence[str]


# For each installation, the last that was worked out and all that it depends on.
_KEPT: WeakKeyDictionary[Ledger, tuple[object, RecentMail]] = WeakKeyDictionary()


def recent(service: Service) -> RecentMail:
    """One look at the same days as the views of those who wait."""
    owner, since = service.accounts.owner, service.now().date() - waiting.SPAN
    # The stamp is taken first, so that a mail which comes during the search outdates the result.
    stamp = service.accounts.mailbox.stamp()
    basis, kept = (stamp, since, owner), _KEPT.get(service.ledger)
    if kept and kept[0] == basis:
        return kept[1]
    span = Query(since=since, folder=ANYWHERE, zone=owner.zone)
    found = service.accounts.mailbox.search(span, 0, sys.maxsize // 2)
    waits = waiting.among(found.items, owner)
    result = RecentMail(since, waits, _by_person(found.items, owner), found.unreadable)
    if stamp and not found.unreadable:  # which may be mail that is still being indexed
        _KEPT[service.ledger] = basis, result
    return result


def searched(service: Service, people: Sequence[str]) -> list[Summary]:
    """The latest mail with the first few of these addresses, however old it is."""
    mailbox, people = service.accounts.mailbox, people[:MOST_SEARCHED]
    letters = partial(Query, bulk=False, has_calendar=False)
    queries = [it for each in people for it in (letters(sender=each), letters(recipient=each))]
    found = (mail for query in queries for mail in mailbox.search(query, 0, _PER_SEARCH).items)
    return latest(_by_person(found, service.accounts.owner), people)


def latest(by_person: ByPerson, people: Collection[str]) -> list[Summary]:
    letters = (filter(_is_letter, by_person.get(each.lower(), ())) for each in people)
    found = {mail.id: mail for own in letters for mail in islice(own, SHOWN)}
    return sorted(found.values(), key=threads.seconds, reverse=True)[:SHOWN]


def _by_person(mails: Iterable[Summary], owner: Owner) -> ByPerson:
    """What each person wrote, and what the owner wrote to them."""
    found: dict[str, list[Summary]] = defaultdict(list)
    distinct = {mail.id: mail for mail in mails}
    for mail in sorted(distinct.values(), key=threads.seconds, reverse=True):
        people = mail.to + mail.cc if threads.is_own(mail, owner) else (mail.sender,)
        for address in {person.address.lower() for person in people if person}:
            found[address].append(mail)
    return dict(found)


def _is_letter(mail: Summary) -> bool:
    """An event already shows what its invitations and their answers say."""
    if mail.folder.role in ("trash", "junk", "drafts") or Flag.DRAFT in mail.flags:
        return False
    about_event = mail.scheduling or threads.invites(mail) or threads.settles_an_event(mail)
    return not (mail.bulk or mail.automatic or about_event)
