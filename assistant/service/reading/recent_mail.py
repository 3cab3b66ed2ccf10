"""The mail behind a day: who waits, and what was last written with a meeting's guests."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import islice
from weakref import WeakKeyDictionary

from assistant.accounts.mail import (
    Difference,
    Flag,
    Query,
    Summary,
    Whereabouts,
    threads,
    twins,
    waiting,
)
from assistant.accounts.mail.folders import ANYWHERE
from assistant.accounts.mail.waiting import Wait
from assistant.accounts.missing import left_out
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


class _Follower:
    """Keeps up with the recent mail of one mailbox, by reading only what has changed in it."""

    def __init__(self, owner: Owner, homes: waiting.Homes) -> None:
        self.owner, self.homes = owner, homes
        self.state: frozenset[Whereabouts] = frozenset()
        self.stamp = ""  # of the mailbox, if `result` is known to hold for as long as that does
        self.result = RecentMail(date.min, (), {}, ())
        self._mails: dict[str, Summary] = {}
        self._tally = waiting.Tally(owner, homes)

    def take(self, difference: Difference, since: date, stamp: str) -> None:
        old = [self._mails.pop(it) for it in difference.outdated if it in self._mails]
        self._mails |= {mail.id: mail for mail in difference.items}
        self._tally.update(difference.outdated, difference.items)
        by_person = dict(self.result.by_person)  # a page may still be drawn from the last one
        new = _by_person(difference.items, self.owner)
        for address in {*_by_person(old, self.owner), *new}:
            kept = [it for it in by_person.pop(address, ()) if it.id not in difference.outdated]
            if mails := sorted([*kept, *new.get(address, ())], key=threads.order, reverse=True):
                by_person[address] = mails
        self.result = RecentMail(since, self._tally.waits(), by_person, difference.unreadable)
        # What could not be read this time may be mail that is still being indexed.
        self.state, self.stamp = difference.state, "" if difference.unreadable else stamp


_FOLLOWERS: WeakKeyDictionary[Ledger, _Follower] = WeakKeyDictionary()  # by installation


def recent(service: Service) -> RecentMail:
    """One look at the same days as the views of those who wait."""
    mailbox, owner = service.accounts.mailbox, service.accounts.owner
    since = service.now().date() - waiting.SPAN
    # The stamp is taken first, so that a mail which comes during the look outdates the result.
    stamp = mailbox.stamp()
    # It is taken out while in use. So no two threads share one, and a failure leaves none half
    # changed. A load that comes meanwhile reads everything for itself.
    kept = {} if service.delegate else _FOLLOWERS  # the owner's holds all of the mail
    follower = kept.pop(service.ledger, None)
    homes = service.accounts.homes()
    if not follower or (follower.owner, follower.homes) != (owner, homes):
        follower = _Follower(owner, homes)
    if not stamp or (stamp, since) != (follower.stamp, follower.result.since):
        span = Query(since=since, folder=ANYWHERE, zone=owner.zone)
        difference = mailbox.difference(span, follower.state)
        # An account may have gone away since the stamp, which then must not vouch for the rest.
        follower.take(difference, since, "" if left_out("mailbox") else stamp)
    result, kept[service.ledger] = follower.result, follower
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
    newest = sorted(found.values(), key=threads.order, reverse=True)
    return [copies[0] for copies in twins.grouped(newest)][:SHOWN]


def _by_person(mails: Iterable[Summary], owner: Owner) -> ByPerson:
    """What each person wrote, and what the owner wrote to them."""
    found: dict[str, list[Summary]] = defaultdict(list)
    distinct = {mail.id: mail for mail in mails}
    for mail in sorted(distinct.values(), key=threads.order, reverse=True):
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
