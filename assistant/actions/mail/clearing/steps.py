"""The steps that file and mark mail, each for many mails at once.

A mailbox passes over what it does not find. So a step looks before and after its write, and its
receipt counts only what it saw.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from datetime import datetime
from enum import Enum, auto

from assistant.accounts import Accounts
from assistant.accounts.connecting import Declined
from assistant.accounts.mail import Flag, Summary
from assistant.actions.kind import Irreversible
from assistant.actions.mail.clearing.selection import Selection
from assistant.actions.steps import Attempt, Step, TryLater
from assistant.dates import describe_time
from assistant.ledger import snoozes
from assistant.ledger.journal import Outcome, StepState

MOVED = "moved"  # what a step has changed of a mail, if it is not a flag
DOUBLED = "doubled"  # of the moved mails, those that the destination had a copy of already
STATES = {Flag.SEEN: ("unread", "read"), Flag.FLAGGED: ("not flagged", "flagged")}  # off and on
_COMING_BACK = "Snoozed mail is being brought back just now."

_Found = Mapping[str, Sequence[Summary]]


class Standing(Enum):
    TO_DO = auto()
    DONE = auto()
    ALREADY = auto()  # it is as it should be, and not by this step's doing
    LOST = auto()  # someone else has moved or deleted it


@dataclass(frozen=True)
class Batch(ABC):
    ids: tuple[str, ...]
    selection: Selection  # of the whole card
    _: KW_ONLY
    after: str = ""

    @property
    def name(self) -> str:
        return self.ids[0]

    @abstractmethod
    def labels(self, attempt: Attempt) -> Mapping[Standing, str]:
        """How the receipt introduces the mails of each standing."""

    @abstractmethod
    def standing(self, copies: Sequence[Summary], *, written: bool) -> Standing:
        """`written` says that the server has just taken the write."""

    @abstractmethod
    def write(self, attempt: Attempt, ids: Sequence[str]) -> None: ...

    @abstractmethod
    def changes(self, found: _Found) -> dict[str, list[str]]:
        """By what a write would change, MOVED, DOUBLED or a flag, the ids."""

    @abstractmethod
    def presumed(self) -> Mapping[str, Sequence[str]]:
        """The same for a step of an earlier release, which noted nothing. Or Irreversible."""

    def step(self) -> Step:
        return Step(self.name, self._perform, repeatable=True, find=self._find, after=self.after)

    def to_do(self, accounts: Accounts) -> list[str]:
        return _having(self._look(accounts, self.ids), Standing.TO_DO)

    def is_lost(self, accounts: Accounts) -> bool:
        return set(self._look(accounts, self.ids).values()) == {Standing.LOST}

    def _look(
        self, accounts: Accounts, ids: Sequence[str], *, written: bool = False
    ) -> dict[str, Standing]:
        return self._standings(accounts.mailbox.locate(ids), ids, written=written)

    def _standings(self, found: _Found, ids: Sequence[str], written: bool) -> dict[str, Standing]:
        return {
            each: self.standing(found[each], written=written) if each in found else Standing.LOST
            for each in ids
        }

    def _begin(self, attempt: Attempt, known: dict[str, Standing]) -> dict[str, Standing]:
        if self.name in attempt.action.journal:  # what is done may be an earlier try's work
            return known
        return known | dict.fromkeys(_having(known, Standing.DONE), Standing.ALREADY)

    def _noted(self, attempt: Attempt) -> Mapping[str, Sequence[str]] | None:
        """What the tries so far have set out to change."""
        entry = attempt.action.journal.get(self.name)
        return entry.for_reverse if entry else {}

    def _perform(self, attempt: Attempt) -> Outcome:
        repeated = self.name in attempt.action.journal
        found = attempt.accounts.mailbox.locate(self.ids)
        if (noted := self._noted(attempt)) is not None:
            # What an earlier try saw holds, since its write may have been half made.
            seen = {each for ids in noted.values() for each in ids}
            changes = self.changes({it: found[it] for it in found.keys() - seen}).items()
            attempt.note({what: sorted({*ids, *noted.get(what, ())}) for what, ids in changes})
        known = self._begin(attempt, self._standings(found, self.ids, written=False))
        # Twice, since another card may move a mail just as this one writes to it.
        for _ in range(2):
            if not (left := _having(known, Standing.TO_DO)):
                break
            try:
                self.write(attempt, left)
            except Declined as refusal:
                if repeated:
                    raise  # the earlier write may yet land, so nothing can be counted as not done
                known |= self._look(attempt.accounts, left)
                return self._outcome(attempt, known, str(refusal))
            known |= self._look(attempt.accounts, left, written=True)
        return self._outcome(attempt, known, "The mail server left some mail as it was.")

    def _find(self, attempt: Attempt) -> Outcome | None:
        known = self._look(attempt.accounts, self.ids)
        return None if Standing.TO_DO in known.values() else self._outcome(attempt, known)

    def _outcome(self, attempt: Attempt, known: Mapping[str, Standing], cause: str = "") -> Outcome:
        """`cause` says why any that are still to do were not done."""
        labels, found = self.labels(attempt), set(known.values())
        where = self.selection.where(self.ids[0])
        groups = {labels[it] + where: _having(known, it) for it in Standing if it in found}
        state = StepState.DONE
        if Standing.TO_DO in found:
            state = StepState.PARTIAL if Standing.DONE in found else StepState.FAILED
        lines = self.selection.lines
        told = [f"{label}: {lines[it]}." for label, ids in groups.items() for it in ids if lines]
        told += [cause] if state is not StepState.DONE else []
        counts = {} if lines else {label: len(ids) for label, ids in groups.items()}
        summary = " ".join([*told, self.selection.left_over]).strip()
        noted, done = self._noted(attempt), set(_having(known, Standing.DONE))
        changed = noted and {what: sorted(done.intersection(ids)) for what, ids in noted.items()}
        lost = Standing.LOST in found
        return Outcome(state, summary, counts=counts, for_reverse=changed, passed_over=lost)


@dataclass(frozen=True)
class Moving(Batch):
    source: str
    destination: str  # it may be a role whose folder is yet to be made

    def labels(self, attempt: Attempt) -> Mapping[Standing, str]:
        return {
            Standing.DONE: f"Moved to {self.destination}",
            Standing.ALREADY: f"Already in {self.destination}",
            Standing.LOST: "Passed over, as moved or deleted meanwhile",
            Standing.TO_DO: "Not moved",
        }

    def standing(self, copies: Sequence[Summary], *, written: bool) -> Standing:
        places = {each.folder.name: each.folder for each in copies}
        source = places.get(self.source) if self.source != self.destination else None
        # At Gmail the archive is All Mail, which goes on showing a mail that is given a label.
        mirrored = written and source and source.role == "archive"
        if self.destination in places and (mirrored or not source):
            return Standing.DONE
        return Standing.TO_DO if source else Standing.LOST

    def write(self, attempt: Attempt, ids: Sequence[str]) -> None:
        attempt.accounts.mailbox.move(ids, self.destination, self.source, attempt.start)

    def changes(self, found: _Found) -> dict[str, list[str]]:
        def is_there(copy: Summary) -> bool:
            return copy.folder.name == self.destination and not copy.mirrored

        moved = _having(self._standings(found, self.ids, written=False), Standing.TO_DO)
        return {MOVED: moved, DOUBLED: [each for each in moved if any(map(is_there, found[each]))]}

    def presumed(self) -> Mapping[str, Sequence[str]]:
        return {MOVED: self.ids if self.source != self.destination else ()}


@dataclass(frozen=True)
class Snoozing(Moving):
    """The return is noted before the move, so that no mail is ever put away for good."""

    until: datetime

    def labels(self, attempt: Attempt) -> Mapping[Standing, str]:
        until = describe_time(self.until.astimezone(attempt.accounts.owner.zone))
        own = {Standing.DONE: f"Snoozed until {until}", Standing.TO_DO: "Not snoozed"}
        return {**super().labels(attempt), **own}

    def to_do(self, accounts: Accounts) -> list[str]:
        """One that is in the folder already may be there for another time."""
        return _having(self._look(accounts, self.ids), Standing.TO_DO, Standing.DONE)

    def _begin(self, attempt: Attempt, known: dict[str, Standing]) -> dict[str, Standing]:
        with attempt.write() as tx:
            if tx.leases.is_held(snoozes.LEASE):
                raise TryLater(_COMING_BACK)
            ids = _having(known, Standing.TO_DO, Standing.DONE)
            snoozes.set_for(tx, attempt.action, ids, self.until)
        return known


@dataclass(frozen=True)
class Unsnoozing(Moving):
    """The return is called off after the move, so that no mail is ever put away for good."""

    snoozed_by: str  # the id of the action

    def labels(self, attempt: Attempt) -> Mapping[Standing, str]:
        own = {
            Standing.DONE: f"Moved back to {self.destination}, and no longer snoozed",
            Standing.LOST: "Passed over, as moved, deleted or snoozed again meanwhile",
        }
        return {**super().labels(attempt), **own}

    def _begin(self, attempt: Attempt, known: dict[str, Standing]) -> dict[str, Standing]:
        known = super()._begin(attempt, known)
        with attempt.write() as tx:
            if tx.leases.is_held(snoozes.LEASE):
                raise TryLater(_COMING_BACK)
            timed = snoozes.of(tx, self.ids)
        again = (each.message_id for each in timed if each.action_id != self.snoozed_by)
        return known | dict.fromkeys(again, Standing.LOST)

    def _find(self, attempt: Attempt) -> Outcome | None:
        return None  # the return may have yet to be called off

    def _outcome(self, attempt: Attempt, known: Mapping[str, Standing], cause: str = "") -> Outcome:
        with attempt.write() as tx:
            back = snoozes.of(tx, _having(known, Standing.DONE, Standing.ALREADY))
            snoozes.end(tx, [it.message_id for it in back if it.action_id == self.snoozed_by])
        outcome = super()._outcome(attempt, known, cause)
        # The last look asks only the mailbox, where mail that is snoozed anew lies as before.
        is_void = set(known.values()) == {Standing.LOST} and len(known) == len(
            self.selection.sources()
        )
        return replace(outcome, state=StepState.FAILED) if is_void else outcome


@dataclass(frozen=True)
class Marking(Batch):
    """Marks follow a mail into any folder, so that another card can file it at the same time."""

    flags: Mapping[Flag, bool]
    words: str  # as in "Marked as read"

    @property
    def name(self) -> str:
        return f"mark {self.ids[0]}"

    def labels(self, attempt: Attempt) -> Mapping[Standing, str]:
        return {
            Standing.DONE: f"Marked as {self.words}",
            Standing.ALREADY: f"Already {self.words}",
            Standing.LOST: "Passed over, as deleted meanwhile",
            Standing.TO_DO: "Not marked",
        }

    def standing(self, copies: Sequence[Summary], *, written: bool) -> Standing:
        marked = all((flag in it.flags) == on for it in copies for flag, on in self.flags.items())
        return Standing.DONE if marked else Standing.TO_DO

    def write(self, attempt: Attempt, ids: Sequence[str]) -> None:
        attempt.accounts.mailbox.mark(ids, self.flags, attempt.start)

    def changes(self, found: _Found) -> dict[str, list[str]]:
        return {
            flag: [
                it for it, copies in found.items() if any((flag in c.flags) != on for c in copies)
            ]
            for flag, on in self.flags.items()
        }

    def presumed(self) -> Mapping[str, Sequence[str]]:
        raise Irreversible(
            "An earlier release of Countersign did not note how this mail was marked before. "
            "Ask for the marks that you want."
        )


def _having(known: Mapping[str, Standing], *standings: Standing) -> list[str]:
    return [each for each, standing in known.items() if standing in standings]
