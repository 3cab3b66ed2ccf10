"""Offering free times by mail, and holding them until the answer comes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

from pydantic import (
    Field,
    PlainSerializer,
    PlainValidator,
    PrivateAttr,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema

from assistant.accounts import NO_MAILBOX, Accounts
from assistant.accounts.account import Account
from assistant.accounts.availability import Fit, FreeTime
from assistant.accounts.calendars import Span
from assistant.accounts.mail.compose import Letter
from assistant.accounts.naming import MAIN
from assistant.actions.calendar import offerable
from assistant.actions.calendar.local_times import GuestZones
from assistant.actions.calendar.offering import MAIL, NUDGE, Offering, OfferTerms, now_of
from assistant.actions.cards import Fact, Preview
from assistant.actions.fields import (
    BlankAsDefault,
    Caption,
    Context,
    Control,
    FormField,
    Line,
    Option,
    People,
    Required,
    Text,
)
from assistant.actions.kind import Kind
from assistant.actions.mail import identity
from assistant.actions.mail.send_email import SendEmail
from assistant.actions.sending import Sending, SendingTerms
from assistant.actions.steps import Chore, Step
from assistant.dates import describe_span, describe_time, describe_zone, spans
from assistant.errors import Invalid
from assistant.features.meetings.said import Said
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, Caution, Request, Role
from assistant.owner import Owner
from assistant.service.awaiting import reservations

MAX_GUESTS = 10  # each of them is searched for at every look
FURTHEST = timedelta(days=366)
_SEARCHED = timedelta(days=62)  # of a longer span
_LAST_CALL = timedelta(minutes=30)  # a time that is nearer than this counts as passed
# Such as "Best regards," and a name: a short last paragraph that neither asks nor tells.
_CLOSING = re.compile(
    r"(?<=[.!?:。！？：])\n\n(?=(?:[^\n?？:：]{1,40}\n){0,2}[^\n.?。？:：]{1,40}\Z)"
)

_BLIND = Caution("no_mailbox", f"The answer may go unseen. {NO_MAILBOX}")
_OUTSIDE = Caution(
    "outside_hours", "These times are outside your working hours, when a guest is asleep."
)


def _edge(value: object, info: ValidationInfo) -> datetime:
    if not isinstance(value, str) or not value.strip():
        raise ValueError("Give a day, a week or a time, as text.")
    context = Context.of(info)
    if (start := info.data.get("start")) is None:
        return spans.resolve_search_period(value, context.anchor, context.hours)[0]
    if (end := spans.resolve_search_end(value, start, context.anchor, context.hours)) <= start:
        raise ValueError(f"This is not after the start, {describe_time(start)}. Give a later day.")
    return end


Edge = Annotated[
    datetime,
    PlainValidator(_edge),
    PlainSerializer(datetime.isoformat),
    WithJsonSchema({"type": "string"}),
    Control.TIME,
]


class ArrangingTerms(SendingTerms):
    offer: OfferTerms
    searched: tuple[datetime, datetime]  # the span for which the times were picked
    signature: str
    guest_zones: GuestZones = GuestZones()
    references: tuple[str, ...] = ()
    said: tuple[Said, ...] = ()


class ArrangeMeeting(Kind[ArrangingTerms]):
    """Mail the attendees free times to pick from, and hold those. Their answer is dealt with."""

    tool = "arrange_meeting"
    noun = "Offer"
    plural = "offers of meeting times"
    icon = "event"
    layout = "mail"
    role = Role.EVENT
    area = "calendar"
    lease = "calendar"
    terms_type = ArrangingTerms
    written_from_reading = True
    check_codes = (_BLIND.code,)

    title: Annotated[Caption, Required, Field(title="Title")]
    attendees: Annotated[People, Required, Field(title="Attendees")]
    duration_minutes: Annotated[int, Field(ge=5, le=12 * 60), BlankAsDefault, Control.LINE] = Field(
        30, title="Minutes"
    )
    start: Edge = Field(title="Not before", description="First day, or a period.")
    end: Edge = Field(title="Not after", description="Last day, or the same period.")
    body: Annotated[Text, Required] = Field(
        title="Body", description="The mail. Name no times: they are added below it."
    )
    nudge: Annotated[SkipJsonSchema[Text], Required, Field(title="Nudge")] = NUDGE  # for an edit
    sender: Annotated[SkipJsonSchema[Line], Control.CHOICE] = Field("", title="From")  # likewise

    _senders: tuple[Option, ...] = PrivateAttr(())  # if there are several accounts

    @model_validator(mode="before")
    @classmethod
    def _one_period(cls, args: Any) -> Any:
        lacks_end = isinstance(args, dict) and args.get("start") and not args.get("end")
        return {**args, "end": args["start"]} if lacks_end else args

    def look(self, accounts: Accounts) -> tuple[ArrangingTerms, list[Caution]]:
        owner, seen = accounts.owner, self.seen
        guests = [each for each in self.attendees if not owner.has_address(each)]
        if not 1 <= len(guests) <= MAX_GUESTS:
            fault = f"It would go to {len(guests) or 'no'} other people."
            raise Invalid({"attendees": f"{fault} Name 1 to {MAX_GUESTS}."})
        account, sender = self._leaves_by(accounts, guests)
        if not (account.transport or account.mailbox):
            fault = f"The account “{account.name}” has no server to send by. Choose another."
            raise Invalid({"sender": fault})
        with accounts.calendar.one_look():
            times, free = self._times(accounts, guests)
            minutes, before = self.duration_minutes, seen.offer if seen else None
            offer = OfferTerms.of(
                accounts, account.name, self.title, guests, minutes, times, before
            )
        terms = ArrangingTerms(
            **SendingTerms.of(accounts, account.name) | {"sender": sender},
            offer=offer,
            searched=(self.start, self.end),
            signature=identity.signature_from(account.owner, sender),
            guest_zones=GuestZones.of(accounts, guests),
        )
        warnings = [*terms.warnings, *offer.warnings, *[_OUTSIDE] * (free.fit is Fit.NOBODYS)]
        if caveat := free.listing.caveat:
            warnings.append(Caution("calendar_unreadable", caveat))
        return terms, warnings

    def acts_in(self, accounts: Accounts) -> list[str]:
        return list(dict.fromkeys([self.terms.account, self.terms.offer.calendar_account]))

    def up_to_date(self, accounts: Accounts) -> Self:
        whole = self.under(self.terms)
        every = [(address, it.name) for it in accounts.joined for address in it.owner.addresses]
        whole._senders = tuple(Option(address, f"{address} ({name})") for address, name in every)
        return whole

    def options(self) -> Mapping[str, Sequence[Option]]:
        return {"sender": self._senders}

    def as_typed(self) -> Mapping[str, str]:
        return {"sender": self.terms.sender}

    def form(self, zone: ZoneInfo) -> list[FormField]:
        has_choice = bool(self._senders or self.sender)
        return [each for each in super().form(zone) if each.name != "sender" or has_choice]

    def check(self, tx: Transaction, request: Request, accounts: Accounts) -> Iterator[Caution]:
        if reservations.collides(tx, self.terms.offer):
            raise Invalid({"start": "Another card has just taken one of its times. Call it again."})
        if not accounts.named(self.terms.account).sees_mail:
            yield _BLIND

    def notices(self, owner: Owner, now: datetime) -> list[Caution]:
        late = self.terms.offer.times[0] <= now + _LAST_CALL
        message = "It is too late for the first time. Approving brings this back with another."
        return [Caution("past", message)] * late

    def foreseen(self, seen: ArrangingTerms, edited: object) -> bool:
        """An edit may change the title. If it changes the times, the card comes back."""
        offer = seen.offer.model_copy(update={"title": self.title})
        return self.terms == seen.model_copy(update={"offer": offer})

    def people(self) -> list[str]:
        return self.terms.offer.guests

    @property
    def subject(self) -> str:
        return self.title

    def letter(self) -> Letter:
        terms = self.terms
        opening, *closing = _CLOSING.split(self.body.strip(), maxsplit=1)
        listed = "\n".join(map(self._line, enumerate(terms.offer.spans, 1)))
        text = "\n\n".join([opening, listed, *closing])
        return Letter(
            terms.sender,
            terms.offer.guests,
            self.subject,
            identity.signed(text, terms.signature, terms.sender_name),
            references=terms.references,
            sender_name=terms.sender_name,
        )

    def headline(self) -> str:
        return f"Offer of times for “{self.title}” to {', '.join(self.people())}"

    def preview(self, now: datetime) -> Preview:
        terms, name = self.terms, self.terms.sender_name
        sender = Fact("From", f"{name} <{terms.sender}>" if name else terms.sender)
        said = (fact for each in terms.said for fact in each.facts())
        facts = (
            *said,
            sender,
            Fact("To", ", ".join(self.people())),
            *terms.offer.facts(self.nudge),
        )
        return Preview(self.subject, facts, self.letter().body)

    def steps(self) -> list[Step]:
        return self.offering().steps(self.sending().step())

    def sending(self) -> Sending:
        what = f"“{self.subject}”"
        return Sending(self.terms, what, lambda *_: self.letter(), chores=self.chores())

    def chores(self) -> Sequence[Chore]:
        return ()

    def offering(self) -> Offering:
        return Offering(self.terms.offer, self.subject, self.nudge)

    def remainder(self, action: Action, now: datetime, accounts: Accounts) -> Kind:
        """Propose the whole offer again or, once its mail has gone, that mail for those refused."""
        if not action.journal.has_worked(MAIL):
            return self
        mail = {"subject": self.subject, "body": self.letter().body, "no_signature": True}
        refused = self.sending().unreached(self.people(), action.journal)
        sender = {"sender": self.terms.sender} if accounts.several else {}
        return SendEmail.resolve({**mail, **sender, "to": refused}, now)

    def irreversible(self, action: Action) -> str:
        fix = "To release the times of an open offer, cancel it under Background → Follow-ups."
        if not action.journal.has_worked(MAIL):
            return fix
        return f"{super().irreversible(action)} {fix}"

    def avoided(self) -> Sequence[Span]:
        return ()

    def _leaves_by(self, accounts: Accounts, guests: list[str]) -> tuple[Account, str]:
        """As a new mail to the guests would. A card keeps its account until another is chosen."""
        seen = self.seen
        if self.sender:
            return identity.named_sender(accounts, self.sender, seen.account if seen else MAIN)
        if not seen:
            return identity.last_used(accounts, guests)
        account = accounts.named(seen.account)
        return account, account.owner.address_behind(seen.sender) or account.owner.email

    def _times(self, accounts: Accounts, guests: list[str]) -> tuple[list[datetime], FreeTime]:
        """Pick the times to offer. Those that the card already shows stay while they are free."""
        now, length = now_of(accounts), timedelta(minutes=self.duration_minutes)
        if self.end <= now:
            raise Invalid({"end": f"{describe_time(self.end)} has passed. Give later days."})
        if self.start > now + FURTHEST:
            raise Invalid({"start": "This is more than a year away. Give earlier days."})
        first, seen = max(self.start, now), self.seen
        period = (first, min(self.end, first + _SEARCHED, now + FURTHEST))
        own = [seen.offer.id] if seen else []
        free = offerable.free_time(
            accounts, period, length, guests, own=own, avoiding=self.avoided()
        )
        shown = seen.offer.times if seen and seen.searched == (self.start, self.end) else []
        ahead = (each for each in shown if each > now + _LAST_CALL)
        kept = [each for each in ahead if offerable.fits(each, length, free.stretches)]
        if seen and seen.offer.minutes < self.duration_minutes:
            kept = []  # they could overlap now
        times = (
            kept if kept and kept == shown else offerable.pick(free.stretches, length, now, kept)
        )
        if not times:
            raise Invalid({"start": self._why_none(free, period)})
        return times, free

    def _why_none(self, free: FreeTime, period: Span) -> str:
        if free.fit is Fit.NONE:
            return "At every hour it is night for one of the attendees. Name fewer of them."
        return (
            f"No {self.duration_minutes} minutes are free within working hours in "
            f"{describe_span(*period)}. Give other days, or a shorter meeting."
        )

    def _line(self, numbered: tuple[int, Span]) -> str:
        (number, span), terms = numbered, self.terms
        zone = ZoneInfo(terms.offer.zone)
        theirs = terms.guest_zones.lines(*span, zone, terms.offer.guests)
        return "\n   = ".join(
            [f"{number}. {describe_span(*span)} ({describe_zone(zone)})", *theirs]
        )
