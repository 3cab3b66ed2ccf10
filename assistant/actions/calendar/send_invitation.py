"""Inviting those whom a new or changed event's invitation did not reach."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

from pydantic import Field, PrivateAttr

from assistant.accounts import Accounts
from assistant.accounts.calendars import NotEditable, ids
from assistant.accounts.calendars.changes import Cancel, Change, Create, Details, Invite
from assistant.accounts.calendars.scheduling import reports_in
from assistant.accounts.mail.compose import distinct
from assistant.accounts.naming import tag_of
from assistant.actions.calendar import cards
from assistant.actions.calendar.calendar_kind import CalendarKind
from assistant.actions.calendar.event_kind import EventKind, EventTerms
from assistant.actions.calendar.invitations import NOUNS, mailable, second_copies
from assistant.actions.calendar.send_calendar_notice import NoticeTerms, SendCalendarNotice
from assistant.actions.calendar.server_reports import Report
from assistant.actions.cards import Fact, Preview
from assistant.actions.fields import Control, FormField, People, printable
from assistant.actions.kind import Kind
from assistant.actions.steps import Attempt, Step
from assistant.errors import Conflict, Invalid
from assistant.ledger.journal import Outcome, StepState
from assistant.ledger.records import Action, Caution

_HINTS = {
    "to": "Correct an address to put it in the old one's place. Whoever you leave out is taken "
    "off the event, unless a calendar server may have mailed them. "
    "Countersign does not mail the others again.",
    "cancel_to": "These were taken off the event, and have not been told.",
}


class InvitationTerms(EventTerms):
    # If the event took over from a series: the end of that one, for those who have not heard of it.
    ending: NoticeTerms | None = None


class SendInvitation(EventKind):
    """It is made of the event as that is now, so nobody is sent a time that has changed since."""

    tool = "send_invitation"
    noun = "Invitation"
    for_agents = False
    terms_type = InvitationTerms

    to: People = Field([], title="Invite")
    cancel_to: People = Field([], title="Cancellation to")
    unreached: Annotated[list[str], Control.NONE] = Field([])  # the attendees for whom `to` stands
    left_to_server: Annotated[list[str], Control.NONE] = Field([])  # which may have mailed them
    note: Annotated[str, Control.NONE] = ""

    _ending: NoticeTerms | None = PrivateAttr(None)  # the terms have it only after a look

    @classmethod
    def finishing(cls, begun: CalendarKind[Any], action: Action, now: datetime) -> Kind:
        """A card for the letters of `begun` that did not go."""
        journal, ending = action.journal, _unheard_ending(begun, action, now)
        made = (each for each in begun.writes() if journal.has_worked(each.name))
        invited = (each for each in made if not isinstance(each.draft.change, Cancel))
        write = next((it for it in invited if it.invitations.untold(journal, *NOUNS)), None)
        if write is None:
            if ending:
                return ending
            raise Conflict("Everyone was told of what was done. Ask anew for the rest.")
        change, letters = write.draft.change, write.invitations
        event_id = write.draft.event_id(action.key, tag_of(write.terms.calendar_account))
        unreached = letters.untold(journal, "REQUEST")
        earlier = begun.left_to_server if isinstance(begun, cls) else []
        args = {
            "event_id": event_id,
            "whole_series": _means_series(change, event_id),
            "to": unreached,
            "unreached": unreached,
            "cancel_to": letters.untold(journal, "CANCEL"),
            "left_to_server": earlier or letters.mailed_by("server"),
            "note": write.draft.messages[0].note,
        }
        rest = cls.resolve(args, now)
        rest._ending = ending.notice if ending else None
        return rest

    def under(self, terms: EventTerms) -> Self:
        whole = super().under(terms)
        if isinstance(terms, InvitationTerms):
            whole._ending = terms.ending
        return whole

    def look(self, accounts: Accounts) -> tuple[EventTerms, list[Caution]]:
        terms, warnings = super().look(accounts)
        return InvitationTerms.model_validate(dict(terms) | {"ending": self._ending}), warnings

    @property
    def ending(self) -> SendCalendarNotice | None:
        """Whoever is left out now, or had a wrong address, hears nothing of the old series."""
        if self._ending is None:
            return None
        to = [it for it in self._ending.unreached if it in self.to or it not in self.unreached]
        # Unless the series is only cut short, all of it has gone.
        event_id, whole = self._ending.event_id or self.event_id, not self._ending.and_following
        notice = SendCalendarNotice.model_construct(event_id=event_id, whole_series=whole, to=to)
        return notice.under(self._ending) if to else None

    @property
    def wanted(self) -> Details:
        before = self.event.details
        named = [each for each in self._as_in_event(self.to) if each not in self.terms.own]
        dropped = set(self._as_in_event(self.unreached)) - set(named) - self._maybe_told()
        kept = [each for each in before.attendees if each not in dropped]
        return replace(before, attendees=tuple(dict.fromkeys([*kept, *named])))

    def change(self) -> Invite:
        attendees = self.wanted.attendees
        told = set(self.event.details.attendees) - set(self._as_in_event(self.unreached))
        return Invite(
            replace(self.terms.author, scheduled=frozenset()),  # the server has had its turn
            self.target,
            attendees,
            invited=tuple(each for each in self._as_in_event(self.to) if each not in told),
            uninvited=tuple(each for each in self.cancel_to if each.lower() not in attendees),
            note=self.note,
        )

    def review(self, accounts: Accounts) -> list[Caution]:
        if not self.event.is_own:
            raise NotEditable("Someone else organises this event now, so only they can invite.")
        if not self.draft.messages and self.wanted == self.event.details:
            raise Invalid({"to": "Nobody here is still to be told. Name someone, or go back."})
        twice = [each for each in self.people() if each in self.left_to_server]
        if self.ending:
            self.ending.review(accounts)
        return second_copies(self.terms.calendar_in(accounts), self.target, twice)

    def people(self) -> list[str]:
        return distinct([*super().people(), *(self.ending.to if self.ending else ())])

    def headline(self) -> str:
        to = f" to {', '.join(self.people())}" if self.people() else ""
        what = "Invitation" if self.change().invited else "Attendees"
        return f"{what} for {cards.meant(self.event)}{to}"

    def preview(self, now: datetime) -> Preview:
        event, zone, mailed = self.event, self.terms.author.zone, self.invitations.in_full
        shown = self.shown(self.wanted, *cards.facts(self.wanted, zone, event.details))
        along = [printable(event.details.description)] if mailed else []
        if event.scope == "series":
            along += cards.exceptions(mailed, zone)
        facts = (*shown.facts, *cards.attachments(mailed))
        if self.note:
            facts += (Fact("Note", self.note),)
        if ending := self.ending:
            facts += (Fact("End of the old series to", ", ".join(ending.to), style="echo"),)
        if self.terms.author.scheduled and self.wanted != event.details:
            facts += (Fact("Others", "Your calendar server may tell them of this change"),)
        return replace(shown, facts=facts, quoted="\n\n".join(filter(None, along)), slot=None)

    def form(self, zone: ZoneInfo) -> list[FormField]:
        offered = {"to": self.unreached, "cancel_to": self.cancel_to}
        fields = (each for each in super().form(zone) if offered.get(each.name))
        return [replace(each, hint=_HINTS[each.name]) for each in fields]

    def steps(self) -> list[Step]:
        write, *letters = super().steps()
        if self.wanted == self.event.details:
            # A server that schedules may mail every attendee about any write.
            write = Step(write.name, self._leave_as_it_is, repeatable=True)
        return [write, *letters, *(self.ending.steps() if self.ending else ())]

    def remainder(self, action: Action, now: datetime, accounts: Accounts) -> Kind:
        return self.finishing(self, action, now)

    def heading(self) -> str:
        return "Invitation"

    def summary(self) -> str:
        if self.wanted == self.event.details:
            return f"Your calendar has {cards.meant(self.event)}."
        attendees = ", ".join(self.wanted.attendees) or "none"
        return f"The attendees of {cards.meant(self.event)} are now: {attendees}."

    def _maybe_told(self) -> set[str]:
        """They stay in the event when they are left out, which only spares them a second copy."""
        codes = reports_in(self.version.encode()) if self.left_to_server else {}
        left = self._as_in_event(self.left_to_server)
        return {each for each in left if Report.of(codes.get(each, "")) is not Report.FAILED}

    def _leave_as_it_is(self, attempt: Attempt) -> Outcome:
        return Outcome(StepState.DONE, self.summary(), dated=attempt.now.isoformat())

    def _as_in_event(self, addresses: list[str]) -> list[str]:
        """A card has a domain in ASCII, which the event may spell in its own script."""
        spelt = {mailable(each): each for each in self.event.details.attendees}
        return [spelt.get(each, each) for each in map(str.lower, addresses)]


def _means_series(change: Change, event_id: str) -> bool:
    """Whether its letters were about every occurrence of the event that it left."""
    if not ids.original_in(event_id):
        return False
    if isinstance(change, Create):
        return True
    target = change.target
    return target.whole_series or target.and_following or target.recurrence_id is None


def _unheard_ending(
    begun: CalendarKind[Any], action: Action, now: datetime
) -> SendCalendarNotice | None:
    """The notice for those who were not told that `begun` has cut a series short."""
    journal = action.journal
    if isinstance(begun, SendInvitation):
        notice = begun.ending
        untold = notice.invitations.untold(journal, *NOUNS) if notice else []
        return notice.again(untold, now) if notice and untold else None
    last = begun.writes()[-1]
    ended = isinstance(last.draft.change, Cancel) and journal.has_worked(last.name)
    if ended and last.invitations.untold(journal, *NOUNS):
        return SendCalendarNotice.finishing(begun, action, now)
    return None
