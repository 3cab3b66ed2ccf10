"""Marking mail as read or flagged, and snoozing it. `features/snooze` brings it back."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Annotated

from pydantic import Field

from assistant import dates
from assistant.accounts import Accounts
from assistant.accounts.mail import Flag, Summary
from assistant.accounts.mail.waiting import SNOOZED
from assistant.accounts.naming import MAIN
from assistant.actions.cards import Fact, Preview
from assistant.actions.fields import BlankAsDefault, Control, Option
from assistant.actions.kind import Kind
from assistant.actions.mail.clearing import Clearing, ClearingTerms
from assistant.actions.mail.clearing.folders import (
    Destination,
    Place,
    folder_step,
    in_words,
    making_folders,
    to_store,
)
from assistant.actions.mail.clearing.search import from_inbox
from assistant.actions.mail.clearing.snooze_time import SnoozeTime
from assistant.actions.mail.clearing.steps import STATES, Batch, Marking, Snoozing
from assistant.actions.mail.restore_email import RestoreEmail, RestoringTerms, changed_by
from assistant.actions.steps import Step
from assistant.errors import Invalid
from assistant.ledger.records import Action, Caution
from assistant.owner import Owner

_WORDS = {"read": STATES[Flag.SEEN], "flagged": STATES[Flag.FLAGGED]}
_Mark = Annotated[bool | None, BlankAsDefault, Control.CHOICE]


class MarkingTerms(ClearingTerms):
    folder: str = ""  # where snoozed mail waits
    makes_folder: bool = False
    places: dict[str, Place] = Field({})  # by account, unless all the mail is the first's

    @property
    def by_account(self) -> dict[str, Place]:
        return self.places or {MAIN: Place(name=self.folder, new=self.makes_folder)}


class MarkEmail(Clearing[MarkingTerms]):
    """Mark or snooze mail. Give only what is to change."""

    tool = "mark_email"
    noun = "Marking"
    plural = "marking and snoozing"
    terms_type = MarkingTerms

    read: Annotated[_Mark, Field(title="Read")] = None
    flagged: Annotated[_Mark, Field(title="Flag")] = None
    snooze_until: Annotated[SnoozeTime, Field(title="Snooze until")] = None

    def look(self, accounts: Accounts) -> tuple[MarkingTerms, list[Caution]]:
        if not self.snooze_until:
            if not self._flags():
                told = "Nothing is to change. Give read, flagged or snooze_until."
                raise Invalid({self.tool: told})
            return MarkingTerms(selection=self.select(accounts, self.search, self._unmarked)), []
        snoozed = Destination(accounts, SNOOZED)
        selection = self.select(accounts, from_inbox(self.search), lambda mail: True, snoozed)
        seen, found = self.seen.by_account if self.seen else {}, {}
        for name in selection.holders(self.left_out):
            there = snoozed.within(name)
            # Another card, or an earlier try of this one, may have made it since.
            new = not there or (name in seen and seen[name].new)
            found[name] = Place(name=there.name if there else SNOOZED, new=new)
        terms = MarkingTerms(
            selection=selection,
            folder=next(iter(found.values())).name,
            makes_folder=any(each.new for each in found.values()),
            places=to_store(seen | found),
        )
        return terms, []

    def _places(self) -> dict[str, Place]:
        """Where the ticked mail waits, by account."""
        holders = self.terms.selection.holders(self.left_out) if self.snooze_until else ()
        return {name: self.terms.by_account[name] for name in holders}

    def _flags(self) -> dict[Flag, bool]:
        given = {Flag.SEEN: self.read, Flag.FLAGGED: self.flagged}
        return {flag: on for flag, on in given.items() if on is not None}

    def _unmarked(self, mail: Summary) -> bool:
        return any((flag in mail.flags) != on for flag, on in self._flags().items())

    def _words(self) -> str:
        given = {name: getattr(self, name) for name in _WORDS}
        return " and ".join(_WORDS[name][on] for name, on in given.items() if on is not None)

    def headline(self) -> str:
        return self._doing(f" {self.what()}")

    def _doing(self, what: str) -> str:
        marks = self._words() and f"Mark{what} as {self._words()}"
        if not self.snooze_until:
            return marks
        until = f"until {dates.describe_time(self.snooze_until)}"
        return f"{marks}, and snooze {until}" if marks else f"Snooze{what} {until}"

    def preview(self, now: datetime) -> Preview:
        facts, terms = list(self.facts()), self.terms
        if self.snooze_until:
            when = dates.describe_time(self.snooze_until)
            back = f"To the inbox, unread, on {when}. You are not asked again."
            facts += [Fact("Waits in", in_words(self._places())), Fact("Comes back", back)]
        return Preview(self._doing("") if terms.selection.lines else self.headline(), tuple(facts))

    def notices(self, owner: Owner, now: datetime) -> list[Caution]:
        if not self.snooze_until or self.snooze_until > now:
            return []
        told = "The end of the snooze has passed, so the mail would come straight back."
        return [Caution("snooze_time_passed", told)]

    def options(self) -> dict[str, Sequence[Option]]:
        marks: dict[str, Sequence[Option]] = {
            name: [
                Option("", "Leave as it is"),
                Option("yes", on.capitalize()),
                Option("no", off.capitalize()),
            ]
            for name, (off, on) in _WORDS.items()
        }
        return super().options() | marks

    def as_typed(self) -> dict[str, str | date]:
        return {name: {None: "", True: "yes", False: "no"}[getattr(self, name)] for name in _WORDS}

    def batches(self) -> list[Batch]:
        selection = self.terms.selection
        parts = list(selection.batches(self.left_out))
        batches: list[Batch] = []
        if flags := self._flags():
            batches += [Marking(ids, selection, flags, self._words()) for _, ids in parts]
        if until := self.snooze_until:
            for source, ids in parts:
                place = self.terms.by_account[account := selection.account_of(ids[0])]
                after = folder_step(account) if place.new else ""
                batches.append(Snoozing(ids, selection, source, place.name, until, after=after))
        return batches

    def steps(self) -> list[Step]:
        return making_folders(self._places()) + super().steps()

    def irreversible(self, action: Action) -> str:
        waiting = {place.name for place in self._places().values()}
        if not self._flags() and set(self.sources().values()) <= waiting:
            return "This mail was snoozed already. Snooze it until the earlier time again."
        return ""

    def reverse(self, action: Action, now: datetime, accounts: Accounts) -> Kind:
        done = RestoringTerms(
            selection=self.terms.selection,
            ids=changed_by(action, self.batches()),
            flags={flag: not on for flag, on in self._flags().items()},
            now_in={account: place.name for account, place in self._places().items()},
            snoozed_by=action.id if self.snooze_until else "",
        )
        return RestoreEmail.of(done, now, accounts)
