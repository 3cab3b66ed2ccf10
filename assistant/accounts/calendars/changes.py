"""The changes that a calendar takes."""

from dataclasses import dataclass, field, replace
from datetime import UTC, date
from typing import Literal
from zoneinfo import ZoneInfo

from assistant.accounts.calendars.clock import Clock
from assistant.owner import Owner

Status = Literal["ACCEPTED", "DECLINED", "TENTATIVE"]


@dataclass(frozen=True)
class Details:
    """What a person sees of an event: times in the owner's zone, or days with the end exclusive."""

    title: str
    start: date
    end: date
    location: str = ""
    description: str = ""
    attendees: tuple[str, ...] = ()  # without the owner
    rule: str = ""  # an RRULE
    zone: str = ""  # the IANA zone in which it lives and repeats, if that is not the owner's
    reminders: tuple[int, ...] = ()  # minutes before the start
    link: str = ""  # of its video call

    def same_time(self, other: "Details") -> bool:
        same = Clock(UTC).same
        return same(self.start, other.start) and same(self.end, other.end)

    def same_for_guests(self, other: "Details") -> bool:
        return self.same_time(other) and replace(self, reminders=other.reminders) == other

    def home(self, owners: ZoneInfo) -> ZoneInfo:
        return ZoneInfo(self.zone) if self.zone else owners

    def with_link(self, link: str) -> "Details":
        """Guests would go on using the old link if a text still gave it."""
        if not self.link:
            return replace(self, link=link)
        texts = (text.replace(self.link, link) for text in (self.location, self.description))
        return replace(self, link=link, location=next(texts), description=next(texts))


@dataclass(frozen=True)
class Author:
    """The owner, as the settings stood when the change was proposed."""

    address: str
    own: frozenset[str]  # all of their addresses, in lower case
    zone: ZoneInfo
    scheduled: frozenset[str] = frozenset()  # those in whose name their calendar server mails

    @staticmethod
    def of(owner: Owner) -> "Author":
        own = frozenset(address.lower() for address in (owner.email, *owner.aliases))
        return Author(owner.email, own, owner.zone)


@dataclass(frozen=True)
class Target:
    """The occurrence that was named, and how much of its series is meant."""

    event_id: str
    calendar: str
    uid: str
    recurrence_id: date | None  # which one of a series: its original start, a date or a datetime
    whole_series: bool = False
    and_following: bool = False


@dataclass(frozen=True)
class Create:
    author: Author
    calendar: str
    details: Details
    hold: str = ""  # the id of an offer, if the event only keeps a time free for it
    # The series whose later occurrences it takes over. `details` are then what the target becomes,
    # and the version is that series'. Cancelling the target ends the old series.
    continues: Target | None = None
    note: str = ""  # for the attendees


@dataclass(frozen=True)
class Update:
    author: Author
    target: Target
    details: Details  # what the target becomes
    note: str = ""  # for the attendees


@dataclass(frozen=True)
class Cancel:
    """Someone else's event is declined and removed, since only they can call it off."""

    author: Author
    target: Target
    note: str = ""  # for the attendees, or the organizer


@dataclass(frozen=True)
class Move:
    """Puts an event, or all of a series, into another calendar as it is. Nobody is told."""

    author: Author
    target: Target
    calendar: str


@dataclass(frozen=True)
class Answer:
    author: Author
    target: Target
    status: Status


@dataclass(frozen=True)
class Invite:
    """Tells only some people of the event as it stands. The others hear nothing of it."""

    author: Author
    target: Target
    attendees: tuple[str, ...]  # all that it has afterwards
    invited: tuple[str, ...]  # those of them who are sent the invitation, in lower case
    uninvited: tuple[str, ...]  # people who were taken off earlier, and are sent a cancellation
    note: str = ""


@dataclass(frozen=True)
class Receive:
    """Takes in a message that came by mail (RFC 5546), and may answer it in the same write.

    An event that is not there yet has no version, and goes into the target's calendar.
    """

    author: Author
    target: Target
    message: str = field(repr=False)  # in iCalendar
    status: Status | None = None
    sender: str = ""  # the address that the mail came from


@dataclass(frozen=True)
class Restore:
    """Puts back what an earlier change altered or removed. An event that is gone has no version."""

    author: Author
    target: Target  # as the event was before that change
    earlier: str = field(repr=False)  # its version then
    written: str = field(repr=False)  # and after it; empty if nothing of it was left
    tells: bool  # whether anybody was to hear of that change, and so must hear of this one
    guest: str = ""  # whose answer that change recorded
    note: str = ""


OfEvent = Update | Cancel | Move | Answer | Invite | Receive | Restore
Change = Create | OfEvent
