"""Booking the time that the guests chose: the event, its invitation, and the end of the holds."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import Annotated, Any, Self, cast
from zoneinfo import ZoneInfo

from pydantic import Field

from assistant.accounts import Accounts, calendar_accounts
from assistant.accounts.calendars import Event
from assistant.accounts.calendars.clock import Clock
from assistant.accounts.connecting import Start
from assistant.accounts.naming import MAIN
from assistant.actions import crossing
from assistant.actions.calendar import holds
from assistant.actions.calendar.create_calendar_event import CreateCalendarEvent
from assistant.actions.calendar.invitations import WRITE
from assistant.actions.calendar.offering import Reserving
from assistant.actions.calendar.terms import CalendarTerms
from assistant.actions.cards import Fact, Preview
from assistant.actions.fields import Control, FormField, Id, Line, Option
from assistant.actions.mail import answering
from assistant.actions.steps import Attempt, Chore, Step
from assistant.dates import describe_time
from assistant.errors import Invalid
from assistant.features.meetings.said import Said
from assistant.ledger import offers
from assistant.ledger.database import Transaction
from assistant.ledger.journal import Outcome, StepState
from assistant.ledger.records import Caution, Effect

ABOUT_ANSWERS = "answers"  # the code of the warnings on what was read, and who has not answered
_NOT_OF_A_MEETING = ("all_day", "repeat")


class BookingTerms(CalendarTerms):
    offer: Reserving  # the time on the card
    said: tuple[Said, ...] = ()


class BookMeeting(CreateCalendarEvent):
    """Its title and attendees are those of the offer. A guest's mail gives only the time."""

    tool = "book_meeting"
    noun = "Booking"
    plural = ""
    category = None  # type: ignore[assignment]
    for_agents = False
    terms_type = BookingTerms  # type: ignore[assignment]
    written_from_reading = False
    check_codes = (ABOUT_ANSWERS,)

    offer_id: Id
    offered: Annotated[list[datetime], Control.NONE]
    offered_by: Annotated[Line, Control.NONE] = MAIN  # the account that mailed the offer
    held_in: Annotated[Line, Control.NONE] = MAIN  # the account that has its holds
    # Only for an edit, which makes it the start.
    offered_time: Annotated[Line, Control.CHOICE] = Field("", title="Offered time")

    @classmethod
    def after_edit(
        cls, seen: Effect, changes: Mapping[str, Any], now: datetime, accounts: Accounts
    ) -> tuple[Self, list[Caution]]:
        changes = dict(changes)
        chosen = changes.pop("offered_time", None)
        if chosen and changes.setdefault("start_time", chosen) != chosen:
            raise Invalid({"offered_time": "Choose one of these, or type a start, not both."})
        return super().after_edit(seen, changes, now, accounts)

    @property
    def booking(self) -> BookingTerms:
        return cast(BookingTerms, self.terms)

    def look(self, accounts: Accounts) -> tuple[BookingTerms, list[Caution]]:
        found, warnings = super().look(accounts)
        start, end = map(Clock(accounts.owner.zone).moment, (self.start_time, self.end_time))
        offer = Reserving(
            id=self.offer_id,
            title=self.title,
            guests=self.attendees,
            minutes=round((end.timestamp() - start.timestamp()) / 60),
            times=[start],
        )
        warnings += crossing.of("The offer", self.offered_by, found.account)
        said = self.booking.said if self.seen else ()
        return BookingTerms(**dict(found) | {"offer": offer, "said": said}), warnings

    def organised_in(self, accounts: Accounts) -> str:
        """The account by which the guests know the owner, unless another's calendar is chosen."""
        keeper = calendar_accounts.keeper_of(accounts, self.offered_by)
        if self.calendar and (chosen := super().organised_in(accounts)) != keeper:
            return chosen
        # Exchange invites the guests of any new event, and only in its own account's name.
        is_exchange = calendar_accounts.calendar_of(accounts, keeper).is_exchange()
        return keeper if is_exchange else self.offered_by

    def makes_way(self, event: Event) -> bool:
        return holds.belongs_to([self.offer_id], event)

    def foreseen(self, seen: Any, edited: Collection[str]) -> bool:
        """The time that the card reserves follows from its arguments, so an edit may change it."""
        return super().foreseen(seen.model_copy(update={"offer": self.booking.offer}), edited)

    def headline(self) -> str:
        return super().headline().replace("Event", "Booking of", 1)

    def preview(self, now: datetime) -> Preview:
        plain = super().preview(now)
        said = (fact for each in self.booking.said for fact in each.facts())
        released = Fact("Holds", "Those of this offer are released. To book another time, edit.")
        return replace(plain, facts=(*said, *plain.facts, released))

    def options(self) -> Mapping[str, Sequence[Option]]:
        local = [each.astimezone(self.terms.author.zone) for each in self.offered]
        times = [Option(each.isoformat(), describe_time(each)) for each in local]
        return {**super().options(), "offered_time": [Option("", "Another time"), *times]}

    def as_typed(self) -> Mapping[str, str | date]:
        same = (each for each in self.offered if each == self.start_time)
        chosen = next((it.astimezone(self.terms.author.zone).isoformat() for it in same), "")
        return {**super().as_typed(), "offered_time": chosen}

    def form(self, zone: ZoneInfo) -> list[FormField]:
        fields = [each for each in super().form(zone) if each.name not in _NOT_OF_A_MEETING]
        return sorted(fields, key=lambda each: each.name != "offered_time")

    def steps(self) -> list[Step]:
        chores = [Chore("holds", "release the holds", self._release)]
        if answered := [each.message_id for each in self.booking.said]:
            chores.append(answering.marking(answering.ANSWERED, lambda mailbox: answered))
        write, *letters = super().steps()
        close = Step("offer", self._close, repeatable=True, after=WRITE, chores=chores)
        return [write, close, *letters]

    def beyond_reverse(self) -> list[str]:
        return ["The offer has ended, and its other times are not held again"]

    def end_offer(self, tx: Transaction) -> None:
        if offers.find(tx, self.offer_id):
            start = describe_time(self.booking.offer.times[0].astimezone(self.terms.author.zone))
            offers.end(tx, self.offer_id, offers.Status.BOOKED, f"It was booked for {start}.")

    def _close(self, attempt: Attempt) -> Outcome:
        with attempt.write() as tx:
            self.end_offer(tx)
        return Outcome(StepState.DONE)

    def _release(self, accounts: Accounts, action: object, start: Start) -> str:
        period = min(self.offered), max(self.offered) + timedelta(minutes=1)
        found = holds.within(accounts, self.held_in, *period)
        for hold in filter(self.makes_way, found):
            holds.release(accounts, hold, start)
        return "Released the offer's holds, but for any that you have changed."
