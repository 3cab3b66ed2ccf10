"""Taking back a change of the calendar, in words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from assistant.accounts.calendars import history
from assistant.accounts.calendars.changes import Details
from assistant.accounts.calendars.drafts import Snapshot
from assistant.accounts.calendars.history import Restoration
from assistant.actions.calendar import cards
from assistant.actions.calendar.event_kind import moment_in
from assistant.actions.calendar.terms import CalendarTerms
from assistant.actions.calendar.traces import Trace
from assistant.actions.calendar.writes import CalendarWrite
from assistant.actions.cards import Fact, Preview, Slot
from assistant.actions.fields import printable, printable_line
from assistant.ledger.records import Caution

_ANSWERS = {"ACCEPTED": "Accepted", "DECLINED": "Declined", "TENTATIVE": "Tentative"}
_AS_NEW = "It comes back as a new event, without its categories and the formatting of its text"
_STILL_DECLINED = "The organizer still has your refusal. Answer the invitation to change that."


@dataclass(frozen=True)
class ReverseCard:
    terms: CalendarTerms
    trace: Trace  # of the event that comes back, or else of the one that goes
    event: Snapshot  # as it is to be again, or else as it is
    restoration: Restoration | None
    successor: Snapshot | None  # a series that took over from that event, and goes
    successor_id: str

    @staticmethod
    def of(traces: Sequence[Trace], terms: CalendarTerms) -> "ReverseCard":
        author = terms.author
        touched = (it for it in traces if it.was_made or it.was_moved or it.was_altered)
        trace, *new = sorted(touched, key=lambda each: each.was_made)
        version = trace.earlier if trace.was_altered else trace.content
        restoration = None
        if trace.was_altered:
            left_at = moment_in(trace.left_at)
            restoration = history.restoration(trace.restore(author), trace.content, left_at)
        successor = Snapshot.of(new[0].content, new[0].target, author) if new else None
        event = Snapshot.of(version, trace.target, author)
        return ReverseCard(
            terms, trace, event, restoration, successor, new[0].left_as if new else ""
        )

    @property
    def now(self) -> Details | None:
        """What the calendar has in its place."""
        if self.successor:
            return self.successor.details
        return self.restoration.now if self.restoration else self.event.details

    @property
    def answer(self) -> str:
        return self.restoration.answer if self.restoration and not self.event.is_own else ""

    @property
    def has_one_answer(self) -> bool:
        return self.event.answers == {self.answer}

    @property
    def only_answers(self) -> bool:
        changes = bool(self.restoration and self.restoration.answer_now != self.answer)
        return changes and bool(self.answer) and self.now == self.event.details

    @property
    def new_time(self) -> Details | None:
        """The event, if it is to take time that it does not take now."""
        wanted, now = self.event.details, self.now
        if not self.restoration or self.answer == "DECLINED":
            return None
        same = now and now.same_time(wanted) and now.rule == wanted.rule and not self.successor
        return None if same and self.restoration.answer_now != "DECLINED" else wanted

    @property
    def tools(self) -> list[str]:
        """Those that would do the same."""
        if self.trace.was_made:
            return ["cancel_calendar_event"]
        answers = ["answer_invitation"] * bool(self.answer and self.trace.tells)
        if self.only_answers:
            return answers
        return [*answers, f"{'update' if self.now else 'create'}_calendar_event"]

    @property
    def heading(self) -> str:
        return _ANSWERS.get(self.answer) or ("Updated invitation" if self.now else "Invitation")

    def headline(self) -> str:
        meant = cards.meant(self.event)
        if self.trace.was_made:
            return f"{'Cancel' if self.event.details.attendees else 'Remove'} {meant}"
        if not self.restoration:
            return f"Move {meant} back to the calendar {self.trace.calendar}"
        if self.trace.guest:
            return f"Take back the recorded answer of {self._guest} to {meant}"
        if self.only_answers:
            return f"Change your answer back for {meant}"
        return f"{'Go back to' if self.now else 'Restore'} {meant}"

    def moved(self) -> str:
        return f"Moved {cards.meant(self.event)} back to the calendar {self.trace.calendar}."

    def restored(self) -> str:
        meant = cards.meant(self.event)
        if self.trace.guest:
            return f"Took back the recorded answer of {self._guest} to {meant}."
        if self.only_answers:
            return f"Marked as {self._answered(self.answer).lower()} again: {meant}."
        return f"Back in your calendar as it was: {meant}."

    def removed(self) -> str:
        if self.successor:
            return f"Removed the new series: {cards.named(self.successor.details)}."
        return f"Removed from your calendar: {cards.meant(self.event)}."

    def warnings(self, mailed: Sequence[str]) -> list[Caution]:
        """Where the organizer of someone else's event will not agree with the calendar."""
        if not self.restoration or self.event.is_own or mailed:
            return []
        if self.trace.tells:
            is_open = self.answer not in _ANSWERS and not self.now
            return [Caution("organizer_differs", _STILL_DECLINED)] * is_open
        if self.only_answers or (self.now and self.now.same_for_guests(self.event.details)):
            return []
        what = "changed" if self.now else "cancelled"
        told = f"This is only in your calendar. For the organizer and the others it stays {what}."
        return [Caution("organizer_differs", told)]

    def preview(self, writes: Sequence[CalendarWrite], note: str, aside: Sequence[Fact]) -> Preview:
        wanted, zone = self.event.details, self.terms.author.zone
        letters = [fact for write in writes for fact in write.invitations.facts()]
        mailed = [message for write in writes for message in write.invitations.in_full]
        facts = [*self._differences(), *cards.attachments(mailed), *cards.scope(self.event)]
        facts += [*self._effects(), *aside]
        facts += [Fact("Note", note)] * bool(note)
        facts += letters or [Fact("Notified", "Nobody")]
        is_shown = bool(self.now and self.now.description != wanted.description)
        along = [printable(wanted.description)] if mailed and not is_shown else []
        along += cards.exceptions(mailed, zone) if self.event.scope != "occurrence" else []
        quoted = "\n\n".join(filter(None, along))
        return Preview(cards.title_of(wanted), tuple(facts), quoted=quoted, slot=self._slot())

    @property
    def _guest(self) -> str:
        return printable_line(self.trace.guest, 320)

    def _answered(self, status: str) -> str:
        return _ANSWERS.get(status, "Unanswered")

    def _differences(self) -> Iterator[Fact]:
        wanted, now = self.event.details, self.now
        if now and now.title != wanted.title:
            yield Fact("Title", cards.title_of(wanted), cards.title_of(now))
        if self.restoration and self.answer:
            was = self._answered(self.restoration.answer_now) if now else ""
            again = self._answered(self.answer)
            yield Fact("Answer", again, was * (was != again))
        yield from cards.facts(wanted, self.terms.author.zone, now)
        yield from cards.reminders(wanted, now)
        if now and now.description != wanted.description:
            texts = (printable(each.description) or "(none)" for each in (wanted, now))
            yield Fact("Description", next(texts), next(texts))

    def _effects(self) -> Iterator[Fact]:
        trace, back = self.trace, self.restoration
        if trace.was_moved or len(self.terms.calendars) > 1:
            yield Fact("Calendar", trace.calendar, trace.left_in * trace.was_moved)
        if trace.was_made:
            yield Fact("Effect", "It is removed from your calendar.")
        if not back:
            return
        if trace.guest:
            yield Fact("Effect", f"{self._guest} has their earlier answer again.")
        elif self.successor:
            yield Fact("Effect", "The old series goes on as it did, and the new one is removed.")
        elif not self.now:
            yield Fact("Effect", "It comes back into your calendar.")
        if back.others:
            yield from (replace(it, label="Also put back") for it in cards.dropped(back.others))
        elif self.event.scope != "occurrence" and (
            self.event.has_exceptions or self.event.has_gaps
        ):
            yield Fact("Exceptions", "Changed and cancelled occurrences are as they were before")
        if back.asks_again:
            yield Fact("Answers", "The guests are asked to answer again")
        if self.terms.exchange and not trace.content:
            yield Fact("In Outlook", _AS_NEW)

    def _slot(self) -> Slot | None:
        zone, now = self.terms.author.zone, self.now
        old = cards.on_day(now, zone, self.successor_id or self.trace.left_as) if now else None
        goes = self.trace.was_made or self.answer == "DECLINED"
        new = None if goes else cards.on_day(self.event.details, zone)
        stays = new and old and (new.start, new.end) == (old.start, old.end)
        shown = new or old
        return Slot(shown.start.date(), new, None if stays else old, old) if shown else None
