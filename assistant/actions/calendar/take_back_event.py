"""Taking back a change of the calendar: an event is removed, put back as it was, or moved back."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any, ClassVar, Self, cast

from pydantic import AfterValidator, Field, PrivateAttr

from assistant.accounts import Accounts
from assistant.accounts.calendars import NotEditable
from assistant.accounts.calendars.changes import Answer, Cancel, Change, Move, Status
from assistant.accounts.calendars.drafts import Draft
from assistant.accounts.calendars.ids import series_of
from assistant.actions.calendar import time_warnings
from assistant.actions.calendar.calendar_kind import CalendarKind
from assistant.actions.calendar.invitations import WRITE, mailable
from assistant.actions.calendar.reverse_card import ReverseCard
from assistant.actions.calendar.send_calendar_notice import SendCalendarNotice
from assistant.actions.calendar.send_invitation import SendInvitation
from assistant.actions.calendar.terms import CalendarTerms
from assistant.actions.calendar.traces import Trace
from assistant.actions.calendar.writes import CalendarWrite
from assistant.actions.cards import Fact, Preview
from assistant.actions.fields import Control, Flag, Id, Text
from assistant.actions.kind import Irreversible, Kind
from assistant.errors import Invalid, NotFound
from assistant.ledger.records import Action, Caution, Effect
from assistant.owner import Owner

log = logging.getLogger(__name__)

MOVE, REMOVE = "move", "new-series"  # the writes that can come before and after the main one
_GOES_LATER = Fact("Order", "A later change of this event is taken back first, by its own card")


class ReverseTerms(CalendarTerms):
    traces: tuple[Trace, ...]
    never_invited: tuple[str, ...] = ()  # who therefore get no cancellation
    stays: tuple[str, ...] = ()  # what is not taken back with it
    comes_after: tuple[str, ...] = ()  # later actions on the event, which are taken back first


class TakeBackEvent(CalendarKind[ReverseTerms]):
    """All that it does follows from the action that it takes back. Only its note can be edited."""

    tool = "take_back_event"
    noun = "Reversal"
    for_agents = False
    warns_of_strangers = False
    terms_type: ClassVar[type[ReverseTerms]] = ReverseTerms

    event_id: Id
    whole_series: Annotated[Flag, Control.NONE] = False
    note: Annotated[Text, AfterValidator(str.strip)] = Field("", title="Note")

    _writes: list[CalendarWrite] | None = PrivateAttr(None)
    _shown: ReverseCard | None = PrivateAttr(None)

    @classmethod
    def of(cls, terms: ReverseTerms, now: datetime) -> Self:
        several = any(each.whole_series or each.and_following for each in terms.traces)
        args = {"event_id": terms.traces[0].left_as, "whole_series": several}
        return cls.resolve(args, now).under(terms)

    @classmethod
    def after_edit(
        cls, seen: Effect, changes: Mapping[str, Any], now: datetime, accounts: Accounts
    ) -> tuple[Self, list[Caution]]:
        if fixed := [it for it in ("event_id", "whole_series") if it in changes]:
            raise Invalid(dict.fromkeys(fixed, "This cannot be edited. Only the note can."))
        return super().after_edit(seen, changes, now, accounts)

    def under(self, terms: ReverseTerms) -> Self:
        whole = super().under(terms)
        whole._writes = whole._shown = None
        return whole

    @property
    def shown(self) -> ReverseCard:
        if self._shown is None:
            self._shown = ReverseCard.of(self.terms.traces, self.terms)
        return self._shown

    def look(self, accounts: Accounts) -> tuple[ReverseTerms, list[Caution]]:
        try:
            with accounts.calendar.one_look():
                kind = self._as_it_is(accounts)
                kind.check_writes(accounts)
                warnings = [*kind._clashes(accounts), *kind.shown.warnings(kind.people())]
            letters = (write.invitations for write in kind.writes())
            warnings += dict.fromkeys(warning for each in letters for warning in each.warnings)
            kind.preview(datetime.now(accounts.owner.zone))  # a card that raises breaks the queue
        except NotEditable as refusal:
            raise Irreversible(str(refusal)) from None
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            log.warning("calendar.no_card", extra={"cause": type(error).__name__})
            cause = "A time or a rule of this event cannot be put on a card."
            raise Irreversible(f"{cause} Use your calendar program.") from None
        return kind.terms, [*warnings, *kind.terms.crossings(accounts, kind.people())]

    def behind(self, others: Mapping[str, Kind]) -> Self:
        """An event that was changed twice is judged as it will be once the later change is gone."""
        terms = self.terms
        later = [
            (action_id, trace)
            for action_id, kind in others.items()
            if isinstance(kind, TakeBackEvent)
            and kind.terms.calendar_account == terms.calendar_account
            for trace in kind.terms.traces
        ]
        first = {name: None for name, it in later for own in terms.traces if own.rests_on(it)}
        if not first:
            return self
        traces = tuple(own.behind([it for _, it in later], terms.author) for own in terms.traces)
        return self.under(terms.model_copy(update={"traces": traces, "comes_after": (*first,)}))

    def caught_up(self, accounts: Accounts, done: Sequence[Effect], now: datetime) -> Self:
        """With the event's present version, if the card reads the same under it.

        A guest's answer, a server's stamp or a change of another occurrence makes a new version,
        and is no reason to ask again. A version that was only foreseen counts no longer.
        """
        real = self._with(each.model_copy(update={"foreseen": False}) for each in self.terms.traces)
        with suppress(Irreversible, NotFound, NotEditable):  # the look before the write says why
            with accounts.calendar.one_look():
                newer = self._with(real._as_it_is(accounts).terms.traces)
            if newer is self or newer.card(now) == self.card(now):
                return newer
        return real

    def amounts_to(self) -> list[str]:
        return self.shown.tools

    def notices(self, owner: Owner, now: datetime) -> list[Caution]:
        wanted = self.shown.new_time
        return time_warnings.past(wanted.start, now) if wanted and not self.whole_series else []

    def headline(self) -> str:
        return self.shown.headline()

    def preview(self, now: datetime) -> Preview:
        note = self.note and (self.note if self.people() else "Not sent, as nobody is mailed")
        aside = [Fact("Stays", each) for each in self.terms.stays]
        aside += [_GOES_LATER] * bool(self.terms.comes_after)
        return self.shown.preview(self.writes(), note, aside)

    @property
    def draft(self) -> Draft:
        return next(each for each in self.writes() if each.name == WRITE).draft

    def change(self) -> Change:
        return self.draft.change

    def writes(self) -> list[CalendarWrite]:
        """The old series is whole again before the new one goes, so a break loses nothing."""
        if self._writes is None:
            planned = [*self._planned()]
            names = [WRITE] if len(planned) == 1 else [WRITE, REMOVE]
            otherwise = "The new series was not removed, so the calendar has both."
            if planned[1:] and isinstance(planned[0][0].change, Move):
                names, otherwise = [MOVE, WRITE], "The other changes were not taken back."
            self._writes = [
                CalendarWrite(draft, self.terms, summary, self.heading(), name, after, otherwise)
                for (draft, summary), name, after in zip(planned, names, ["", *names], strict=False)
            ]
        return self._writes

    def remainder(self, action: Action, now: datetime, accounts: Accounts) -> Kind:
        last = self.writes()[-1]
        if not action.journal.has_worked(last.name):
            return self._without_first_write(now)
        change, answer = last.draft.change, self.shown.answer
        if isinstance(change, Cancel) and last.name == WRITE:
            return SendCalendarNotice.finishing(self, action, now)
        if not any(message.method == "REPLY" for message in last.draft.messages):
            return SendInvitation.finishing(self, action, now)
        [trace] = self.terms.traces
        if not self.shown.has_one_answer:
            return super().remainder(action, now, accounts)
        again = Draft.of(Answer(change.author, trace.target, cast(Status, answer)), trace.earlier)
        return SendCalendarNotice.finishing(self, action, now, replace(last, draft=again))

    def heading(self) -> str:
        return self.shown.heading

    def summary(self) -> str:
        return " ".join(write.summary for write in self.writes())

    def evidence(self, *, found: bool) -> str:
        return ""

    def _with(self, traces: Iterable[Trace]) -> Self:
        terms = self.terms.model_copy(update={"traces": tuple(traces)})
        return self if terms == self.terms else self.under(terms)

    def _as_it_is(self, accounts: Accounts) -> Self:
        seen = self.terms
        terms = seen.model_copy(update=CalendarTerms.of(accounts, seen.account))
        if terms.calendar_account != seen.calendar_account:
            raise Irreversible("The account keeps its events in another calendar now.")
        for name in {it for each in seen.traces for it in (each.calendar, each.left_in)}:
            if name not in terms.calendars:
                raise Irreversible(f"The calendar “{name}” is gone, or can only be read.")
        calendar = terms.calendar_in(accounts)
        traces = tuple(each.as_it_is(calendar, terms.author) for each in seen.traces)
        return self.under(terms.model_copy(update={"traces": traces}))

    def _clashes(self, accounts: Accounts) -> list[Caution]:
        if not (wanted := self.shown.new_time):
            return []
        going = {series_of(each.left_as) for each in self.terms.traces if each.was_made}
        return time_warnings.clashes(
            accounts,
            wanted,
            self.draft if self.whole_series else None,
            self.shown.trace.event_id,
            ignoring=lambda event: series_of(event.id) in going,
        )

    def _planned(self) -> Iterator[tuple[Draft, str]]:
        """Each write, with its words for the receipt."""
        author, words = self.terms.author, self.shown
        for trace in sorted(self.terms.traces, key=lambda each: each.was_made):
            if trace.was_moved:
                back = Move(author, replace(trace.target, calendar=trace.left_in), trace.calendar)
                yield Draft.of(back, trace.content), words.moved()
            if trace.was_altered:
                restore = trace.restore(author, self.note)
                yield self._sparing(Draft.of(restore, trace.content)), words.restored()
            if trace.was_made:
                cancel = Cancel(author, trace.target, self.note if trace is words.trace else "")
                yield self._sparing(Draft.of(cancel, trace.content)), words.removed()

    def _sparing(self, draft: Draft) -> Draft:
        """Whoever never got the invitation would only be puzzled by its cancellation."""
        spared = self.terms.never_invited
        messages = (
            replace(it, to=tuple(to for to in it.to if mailable(to[0]) not in spared))
            if it.method == "CANCEL"
            else it
            for it in draft.messages
        )
        return replace(draft, messages=tuple(messages))

    def _without_first_write(self, now: datetime) -> Self:
        """What is left if only the first of two writes worked.

        The first trace is that of a new series, if there is one, and only its removal is left.
        Otherwise the event is in its old calendar again, and its other changes are left.
        """
        first, *others = self.terms.traces
        if not others:
            first = first.model_copy(update={"left_in": first.calendar})
        rest = self.of(self.terms.model_copy(update={"traces": (first,)}), now)
        return rest.model_copy(update={"note": self.note}).under(rest.terms)
