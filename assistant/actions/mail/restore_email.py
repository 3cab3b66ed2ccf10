"""Taking back a filing, a marking or a snooze. Mail that has changed since is left alone."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from pydantic import Field

from assistant.accounts import Accounts
from assistant.accounts.mail import Flag, Summary
from assistant.accounts.mail.waiting import SNOOZED
from assistant.accounts.missing import needing_all
from assistant.actions.cards import Fact, Preview
from assistant.actions.kind import Irreversible, Kind
from assistant.actions.mail.clearing import ClearingTerms, messages
from assistant.actions.mail.clearing.folders import Destination
from assistant.actions.mail.clearing.selection import Selection
from assistant.actions.mail.clearing.steps import (
    DOUBLED,
    MOVED,
    STATES,
    Batch,
    Marking,
    Moving,
    Unsnoozing,
)
from assistant.actions.steps import Step
from assistant.errors import NotFound
from assistant.ledger import snoozes
from assistant.ledger.database import Transaction
from assistant.ledger.journal import StepState
from assistant.ledger.records import Action, Caution, Request
from assistant.ledger.reversals import LEFT_ALONE

_NAMED = 8  # folders, and senders
_ALL_CHANGED = "All of this mail has been moved, marked or deleted since, so it is left as it is."
_HOMELESS = "The folder that this mail came from is no longer there."
_DOUBLED = "The folder had a copy of this mail before, which a move back would take along."


class RestoringTerms(ClearingTerms):
    """The selection has each mail under the folder that it came from."""

    ids: dict[str, tuple[str, ...]]  # by what is taken back: MOVED, or a flag
    flags: dict[Flag, bool] = Field({})  # as they are to be again
    now_in: dict[str, str] = Field({})  # by account, the folder that the mail was moved to
    snoozed_by: str = ""  # the action whose return is called off
    left_alone: int = 0  # mails that had changed when the card was made
    homeless: int = 0  # mails whose earlier folder was gone
    doubled: int = 0  # mails whose move back would take an earlier copy along
    # By id, the All Mail of a mail that had that label before. A move from there leaves the label.
    via: dict[str, str] = Field({})


@dataclass(frozen=True)
class _Unmarking(Marking):
    @property
    def name(self) -> str:
        return f"{self.words} {self.ids[0]}"  # a mail may have a step for each flag


class RestoreEmail(Kind[RestoringTerms]):
    tool = "restore_email"
    noun = "Reversal"
    area = "mail"
    for_agents = False
    decisions = ("approve", "reject")
    terms_type = RestoringTerms
    check_codes = ("snoozed_again", "stays_snoozed")

    @classmethod
    def quotes_others(cls) -> bool:
        return True

    @classmethod
    def of(cls, done: RestoringTerms, now: datetime, accounts: Accounts) -> Self:
        """For those of the mails that are still as the action left them."""
        selection, places = done.selection, Destination(accounts, "")
        noted = dict(done.ids)
        had_a_copy = set(noted.pop(DOUBLED, ()))
        changed = {each for ids in done.ids.values() for each in ids}
        with needing_all():
            found = accounts.mailbox.locate(sorted(changed))
        sources = selection.sources()
        there = {
            account: {folder.name for folder in places.folders(account)} for account in done.now_in
        }
        homeless = {
            each
            for each in done.ids.get(MOVED, ())
            if sources[each] not in there[selection.account_of(each)]
        }

        via = {each: name for each in had_a_copy if (name := _all_mail(found.get(each, ())))}
        doubled = had_a_copy - via.keys() - homeless
        stuck = homeless | doubled

        def is_as_left(what: str, each: str) -> bool:
            copies = found.get(each, ())
            if what == MOVED:
                now_in = done.now_in[selection.account_of(each)]
                return each not in stuck and _is_still_in(copies, now_in, sources[each])
            flag = Flag(what)
            return bool(copies) and all((flag in it.flags) != done.flags[flag] for it in copies)

        ids = {what: [it for it in some if is_as_left(what, it)] for what, some in noted.items()}
        if not any(ids.values()):
            raise Irreversible(
                _HOMELESS
                if homeless == changed
                else _DOUBLED
                if doubled == changed
                else _ALL_CHANGED
            )
        missed = {each for what, some in noted.items() for each in {*some} - {*ids[what]}}
        counts = {"left_alone": missed - stuck, "homeless": homeless, "doubled": doubled}
        news = {"via": via, **{name: len(some) for name, some in counts.items()}}
        return cls.resolve({}, now).under(_only(done, ids).model_copy(update=news))

    def look(self, accounts: Accounts) -> tuple[RestoringTerms, list[Caution]]:
        """The list holds, and the steps pass over what has changed since the card was made."""
        with needing_all():
            if all(each.is_lost(accounts) for each in self.batches()):
                raise NotFound(_ALL_CHANGED)
        terms = self.terms
        causes = {
            "moved, marked or deleted since": terms.left_alone,
            "from a folder that is no longer there": terms.homeless,
            "that the folder had a copy of before": terms.doubled,
        }
        return terms, [
            Caution(LEFT_ALONE, f"This leaves alone {messages(count)} {cause}.")
            for cause, count in causes.items()
            if count
        ]

    def check(self, tx: Transaction, request: Request, accounts: Accounts) -> Iterator[Caution]:
        terms, sources = self.terms, self.sources()
        moved = terms.ids.get(MOVED, ())
        timed = {each.message_id: each.action_id for each in snoozes.of(tx, moved)}
        if terms.snoozed_by and (again := sum(it != terms.snoozed_by for it in timed.values())):
            if again == sum(map(len, terms.ids.values())):
                raise Irreversible("This mail has been snoozed again since. Take that back.")
            told = f"This leaves alone {messages(again)} snoozed again since."
            yield Caution("snoozed_again", told)
        if untimed := sum(sources[each] == SNOOZED and each not in timed for each in moved):
            told = f"{messages(untimed)} would stay in {SNOOZED}, as the snooze has ended."
            yield Caution("stays_snoozed", told)

    def acts_in(self, accounts: Accounts) -> list[str]:
        return self.terms.selection.holders(())

    def sources(self) -> dict[str, str]:
        """By id, the folder that each mail came from."""
        return self.terms.selection.sources()

    def amounts_to(self) -> list[str]:
        return ["file_email" if what == MOVED else "mark_email" for what in self.terms.ids]

    def resolved(self) -> dict[str, list[str]]:
        return {"message_ids": list(self.sources())}

    def headline(self) -> str:
        lines, ids = self.terms.selection.lines, list(self.sources())
        return self._doing(lines[ids[0]] if lines and not ids[1:] else "")

    def _doing(self, mail: str = "") -> str:
        """`mail` stands for the count, if there is only one."""
        terms, sources, parts = self.terms, self.sources(), []
        if moved := terms.ids.get(MOVED):
            folders = {sources[each] for each in moved}
            home = f"{len(folders)} folders" if len(folders) > 1 else min(folders)
            parts.append(f"move {mail or messages(len(moved))} back to {home}")
        for flag, on in terms.flags.items():
            what = "it" if mail and parts else mail or messages(len(terms.ids[flag]))
            parts.append(f"mark {what} as {STATES[flag][on]} again")
        told = ", and ".join(parts)
        return told[0].upper() + told[1:]

    def preview(self, now: datetime) -> Preview:
        terms, selection = self.terms, self.terms.selection
        changes = Counter[tuple[str, str]]()
        for batch in self.batches():
            label = (
                f"Back to {batch.destination}"
                if isinstance(batch, Moving)
                else f"{batch.words.capitalize()} again"
            )
            for each in batch.ids:
                changes[label + selection.where(each), each if selection.lines else ""] += 1
        facts = [
            Fact(label, selection.lines[each] if each else messages(count), message_id=each)
            for (label, each), count in changes.most_common(None if selection.lines else _NAMED)
        ]
        if others := changes.most_common()[len(facts) :]:
            facts.append(Fact("Back to other folders", messages(sum(n for _, n in others))))
        if not selection.lines:
            facts.append(Fact("From", _senders(selection)))
        if MOVED in terms.ids:
            facts.append(Fact("Now in", ", ".join(dict.fromkeys(terms.now_in.values()))))
        if MOVED in terms.ids and terms.snoozed_by:
            facts.append(Fact("Snooze", "It ends, and nothing happens at its time."))
        return Preview(self._doing(), tuple(facts))

    def batches(self) -> list[Marking | Moving]:
        terms, whole = self.terms, self.terms.selection
        batches: list[Marking | Moving] = [
            _Unmarking(ids, whole, {flag: on}, STATES[flag][on])
            for flag, on in terms.flags.items()
            for _, ids in whole.only(terms.ids[flag]).batches(())
        ]
        for home, ids in whole.only(terms.ids.get(MOVED, ())).batches(()):
            by_source: dict[str, list[str]] = defaultdict(list)
            for each in ids:
                by_source[terms.via.get(each) or terms.now_in[whole.account_of(each)]].append(each)
            for source, some in by_source.items():
                if terms.snoozed_by:
                    batches.append(Unsnoozing((*some,), whole, source, home, terms.snoozed_by))
                else:
                    batches.append(Moving((*some,), whole, source, home))
        return batches

    def steps(self) -> list[Step]:
        return [each.step() for each in self.batches()]

    def remainder(self, action: Action, now: datetime, accounts: Accounts) -> Kind:
        ended, left = action.journal.having(StepState.DONE), dict[str, list[str]]()
        for batch in self.batches():
            if batch.name not in ended:
                what = MOVED if isinstance(batch, Moving) else min(batch.flags)
                left.setdefault(what, []).extend(batch.to_do(accounts))
        if not any(left.values()):
            raise NotFound("The mail that was left is no longer there. Dismiss this card.")
        return self.under(_only(self.terms, left))


def changed_by(action: Action, batches: Sequence[Batch]) -> dict[str, tuple[str, ...]]:
    """By what the action really changed, the ids. Raises Irreversible if that is nothing."""
    changed: dict[str, tuple[str, ...]] = {}
    for batch in batches:
        if action.journal.has_worked(batch.name):
            noted = action.journal[batch.name].for_reverse
            for what, ids in (batch.presumed() if noted is None else noted).items():
                changed[what] = (*changed.get(what, ()), *ids)
    if not any(changed.values()):
        raise Irreversible("This moved and marked no mail, so there is nothing to take back.")
    return changed


def _only(terms: RestoringTerms, ids: Mapping[str, Sequence[str]]) -> RestoringTerms:
    kept = {what: tuple(some) for what, some in ids.items() if some}
    selection = terms.selection.only({each for some in kept.values() for each in some})
    flags = {flag: on for flag, on in terms.flags.items() if flag in kept}
    return terms.model_copy(update={"selection": selection, "ids": kept, "flags": flags})


def _is_still_in(copies: Sequence[Summary], folder: str, home: str) -> bool:
    # At Gmail the archive is All Mail, which shows a mail wherever else it is.
    places = {each.folder.name: each.folder for each in copies}
    return folder in places and (home not in places or places[home].role == "archive")


def _all_mail(copies: Sequence[Summary]) -> str:
    return next((it.folder.name for it in copies if it.mirrored and it.folder.role), "")


def _senders(selection: Selection) -> str:
    named = [f"{it.name or it.address} ({len(it.ids):,})" for it in selection.senders[:_NAMED]]
    more = len(selection.senders) - len(named)
    return ", ".join(named) + f", and {more:,} more" * bool(more)
