"""Invitations, updates, cancellations, replies and counter-proposals that have come by mail."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from assistant.accounts import Accounts
from assistant.accounts.calendars import Event, StoredEvent
from assistant.accounts.calendars.changes import Author, Details
from assistant.accounts.calendars.clock import in_zone
from assistant.accounts.calendars.ids import EventId, key_of, original_of
from assistant.accounts.calendars.mailed import Kind, Mailed, Rank, messages_in
from assistant.accounts.calendars.verdicts import Standing, Verdict, judge
from assistant.accounts.connecting import AccountError
from assistant.accounts.mail import Flag, Message, Query, Summary, calendar_parts
from assistant.errors import NotFound
from assistant.owner import Owner

MAX_MAILS = 500  # the newest that have a calendar part
_RECENT = timedelta(days=60)  # older ones that are beyond that limit go without a word
_AHEAD = (8, 70, 800)  # days. A series may have no end, so the search widens only if need be.
_FURTHER = re.compile(r"-\d+$")  # ends the id of a mail's second event, and so on
_UNREAD = Mailed(fault="the mail could not be read")
_ANY_AUTHOR = Author("", frozenset(), ZoneInfo("UTC"))


@dataclass(frozen=True)
class CalendarMail:
    """What one mail says about one event."""

    id: str  # the mail's, with a number if it is about several events
    mail: Summary
    message: Mailed
    verdict: Verdict
    stored: StoredEvent | None  # the event that it was compared with

    @property
    def kind(self) -> Kind:
        return self.verdict.kind

    @property
    def standing(self) -> Standing:
        return self.verdict.standing

    @property
    def details(self) -> Details:
        """Every open one has them."""
        assert self.verdict.details
        return self.verdict.details

    @property
    def sender(self) -> str:
        return _sender(self.mail)

    @property
    def asks_for_time(self) -> bool:
        return self.verdict.moves

    @property
    def can_be_answered(self) -> bool:
        states = ("open", "applied", "answered")
        return self.message.method == "REQUEST" and self.standing in states

    def is_about(self, event: Event) -> bool:
        named = EventId.read(event.id)
        if not (named and self.verdict.before and named.key == key_of(self.message.uid)):
            return False
        originals = map(original_of, self.verdict.originals)
        return self.verdict.scope != "occurrence" or named.original in originals

    def is_over(self, owner: Owner, now: datetime) -> bool:
        """Only of an open one is it known how long its series goes on."""
        is_known = self.standing == "open" or self.verdict.scope != "series"
        return is_known and not self.next_start(owner, now)

    def next_start(self, owner: Owner, now: datetime) -> datetime | None:
        """Of its first occurrence that is not over. A move counts until both its times are."""
        verdict, today = (
            self.verdict,
            datetime.combine(now.astimezone(owner.zone), time(), owner.zone),
        )
        for details in filter(None, (verdict.details, verdict.before)):
            if in_zone(details.end, owner.zone) > now:
                return in_zone(details.start, owner.zone)
        for days in _AHEAD if verdict.scope != "event" else ():
            found = verdict.occurrences(owner, today, today + timedelta(days))
            if coming := [event.start for event in found if event.end > now]:
                return min(coming)
        return None


@dataclass(frozen=True)
class Waiting:
    """The open ones whose event is not over, soonest first."""

    owner: Owner
    items: tuple[CalendarMail, ...] = ()
    caveat: str | None = None  # why some may be missing

    def between(self, start: datetime, end: datetime) -> list[tuple[CalendarMail, Event]]:
        """Each occurrence in the period: at the time that is asked for, or else at its own."""
        found = [
            (item, event)
            for item in self.items
            for event in item.verdict.occurrences(self.owner, start, end)
        ]
        return sorted(found, key=lambda pair: pair[1].start.timestamp())

    def about(self, event: Event) -> list[CalendarMail]:
        return [item for item in self.items if item.is_about(event)]


def waiting(accounts: Accounts, now: datetime) -> Waiting:
    """An event that is merely attached to a mail asks for no decision, and is left out."""
    owner = accounts.owner
    try:
        read, caveat = _newest(accounts, now)
        current = [each for each in read if not (each.message.ends and each.message.ends <= now)]
        items = _judged(accounts, current, read)
    except AccountError as error:
        return Waiting(owner, (), f"Invitations that came by mail cannot be seen now. {error}")
    starts: dict[object, tuple[datetime, CalendarMail]] = {}
    for item in items:
        is_open = item.standing == "open" and item.kind != "published"
        if is_open and (start := item.next_start(owner, now)):
            # The same message may come twice, as through a list.
            same = item.message.uid, item.kind, item.verdict.who, item.verdict.originals
            starts.setdefault(same, (start, item))
    soonest = sorted(starts.values(), key=lambda pair: pair[0].timestamp())
    return Waiting(owner, tuple(item for _, item in soonest), caveat)


def of_mails(accounts: Accounts, mails: Iterable[Summary]) -> dict[str, list[CalendarMail]]:
    """By mail, for those that have a calendar part. Raises AccountError."""
    found = defaultdict(list)
    if wanted := _read(accounts, [mail for mail in mails if mail.has_calendar]):
        for item in _judged(accounts, wanted, _newest(accounts)[0]):
            found[item.mail.id].append(item)
    return dict(found)


def find(accounts: Accounts, item_id: str) -> CalendarMail:
    """Against the calendar as the account holds it now. Raises NotFound."""
    message = accounts.mailbox.read(_FURTHER.sub("", item_id))
    parts = calendar_parts.texts(message.attachments)
    for each in _numbered(message.summary, parts, Author.of(accounts.owner)):
        if each.id == item_id:
            return _judged(accounts, [each], _newest(accounts)[0], fresh=True)[0]
    raise NotFound("This mail holds no such invitation or event. Read it to see what it says.")


def is_scheduling(message: Message) -> bool:
    """Whether a calendar program wrote it, as against a person who has attached an event."""
    found = messages_in(calendar_parts.texts(message.attachments), _ANY_AUTHOR)
    return any(each.method not in ("", "PUBLISH") for each in found)


@dataclass(frozen=True)
class _Read:
    id: str
    mail: Summary
    message: Mailed

    def rank(self, original: str) -> Rank | None:
        """For an occurrence, or for the master. A mail's own date stands in for a DTSTAMP."""
        ranks = self.message.ranks
        whole = ranks.get("") if self.message.method == "CANCEL" else None
        if not (rank := ranks.get(original) or whole):
            return None
        sent = self.mail.date.astimezone(UTC) if self.mail.date else None
        return rank[0], rank[1] or original_of(sent)


def _newest(accounts: Accounts, now: datetime | None = None) -> tuple[list[_Read], str | None]:
    """Outside trash and junk, with a caveat if that is not all that matters."""
    found = accounts.mailbox.search(Query(has_calendar=True), 0, MAX_MAILS)
    last, caveat = found.items[-1].date if found.more else None, None
    if now and last and last > now - _RECENT:
        caveat = f"Only the newest {MAX_MAILS} mails about events were looked at."
    drafts = {it.id for it in found.items if it.folder.role == "drafts" or Flag.DRAFT in it.flags}
    return _read(accounts, [mail for mail in found.items if mail.id not in drafts]), caveat


def _read(accounts: Accounts, mails: Sequence[Summary]) -> list[_Read]:
    parts = accounts.mailbox.calendar_parts([mail.id for mail in mails]) if mails else {}
    author = Author.of(accounts.owner)
    return [each for mail in mails for each in _numbered(mail, parts.get(mail.id), author)]


def _numbered(mail: Summary, parts: tuple[str, ...] | None, author: Author) -> Iterator[_Read]:
    for number, message in enumerate([_UNREAD] if parts is None else messages_in(parts, author), 1):
        yield _Read(f"{mail.id}-{number}" if number > 1 else mail.id, mail, message)


def _judged(
    accounts: Accounts, wanted: Sequence[_Read], others: Sequence[_Read], *, fresh: bool = False
) -> list[CalendarMail]:
    author, by_uid = Author.of(accounts.owner), defaultdict(list)
    for each in others:
        by_uid[each.message.uid].append(each)
    uids = list({each.message.uid for each in wanted if not each.message.fault})
    with accounts.calendar.one_look():
        stored = accounts.calendar.with_uids(uids, fresh=fresh)
    items = []
    for each in wanted:
        verdict = _verdict(each, stored, author)
        if verdict.standing == "open" or (verdict.standing, verdict.kind) == ("applied", "request"):
            verdict = _beside(each, verdict, by_uid[each.message.uid], stored, author)
        items.append(
            CalendarMail(each.id, each.mail, each.message, verdict, stored.get(each.message.uid))
        )
    return items


def _verdict(read: _Read, stored: Mapping[str, StoredEvent], author: Author) -> Verdict:
    message, event = read.message, stored.get(read.message.uid)
    if message.fault:
        return Verdict(message.kind, "unreadable", message.fault)
    verdict = judge(message.text, event.version if event else "", _sender(read.mail), author)
    if event and event.not_editable:
        return replace(verdict, standing="unsupported", cause=event.not_editable)
    return verdict


def _beside(
    read: _Read,
    verdict: Verdict,
    same_event: Sequence[_Read],
    stored: Mapping[str, StoredEvent],
    author: Author,
) -> Verdict:
    """The verdict in the light of the other mails about the event."""
    for other in same_event:
        if other.id == read.id or other.message.fault:
            continue
        theirs, method = _verdict(other, stored, author), other.message.method
        if theirs.standing == "own" and other.mail.folder.role == "sent":
            is_asked = verdict.kind == "request" and verdict.standing == "open"
            if is_asked and method == "REPLY" and _is_covered(read, other, by_answer=True):
                verdict = replace(verdict, standing="answered", answer=theirs.answer)
        elif _speaks_for_same(read, verdict, other, theirs) and _is_covered(read, other):
            what = "has cancelled it" if method == "CANCEL" else "replaces it"
            return replace(verdict, standing="older", cause=f"a later mail {what}")
    return verdict


def _speaks_for_same(read: _Read, verdict: Verdict, other: _Read, theirs: Verdict) -> bool:
    """Whether it is the same person's word on the same matter. A stranger's replaces nothing."""
    if theirs.standing in ("stranger", "unreadable", "own"):
        return False
    methods = {read.message.method, other.message.method}
    if "PUBLISH" in methods or not verdict.who:
        return methods <= {"PUBLISH", "CANCEL"} and _sender(read.mail) == _sender(other.mail)
    if theirs.kind == "cancellation" and verdict.invited and not theirs.invited:
        return False
    return theirs.who == verdict.who and (len(methods) == 1 or methods == {"REQUEST", "CANCEL"})


def _is_covered(read: _Read, other: _Read, *, by_answer: bool = False) -> bool:
    """Whether the other mail is later about all that this one is about."""
    for original in [""] if "" in read.message.ranks else read.message.ranks:
        ours, theirs = read.rank(original), other.rank(original)
        if not (ours and theirs):
            return False
        if by_answer:
            later = theirs[0] >= ours[0]
        else:
            cancels = other.message.method == "CANCEL" != read.message.method
            later = theirs > ours or (theirs == ours and cancels)
        if not later:
            return False
    return True


def _sender(mail: Summary) -> str:
    return mail.sender.address.lower() if mail.sender else ""
