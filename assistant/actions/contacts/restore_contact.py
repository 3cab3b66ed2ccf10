"""Taking back a contact's change: an added one is removed, and a changed one gets its values."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from assistant.accounts import Accounts
from assistant.accounts.connecting import Declined
from assistant.accounts.contacts import Changed, Delete, Details, Update
from assistant.actions.cards import Fact, Preview
from assistant.actions.contacts import facts
from assistant.actions.contacts.cautions import called
from assistant.actions.kind import Irreversible, Kind, Terms
from assistant.actions.steps import Attempt, Step, TryLater
from assistant.ledger.journal import Outcome, StepState
from assistant.ledger.records import Caution

_OTHER_CHANGES = Caution(
    "others_stay", "Other details of this contact have been changed since. They stay as they are."
)


class RestoringTerms(Terms):
    contact_id: str
    book: str
    saved: Details  # as the action left it
    earlier: Details | None  # None if the action added it
    earlier_lines: str = ""
    present: Details
    contact_version: str


class RestoreContact(Kind[RestoringTerms]):
    tool = "restore_contact"
    noun = "Reversal"
    icon = "person"
    for_agents = False
    decisions = ("approve", "reject")
    terms_type = RestoringTerms
    lease = "contacts"

    @classmethod
    def quotes_others(cls) -> bool:
        return True

    def look(self, accounts: Accounts) -> tuple[RestoringTerms, list[Caution]]:
        seen = self.terms
        stored = accounts.contacts.find(seen.contact_id)
        present = stored.contact.details
        # A removal would also take what no card shows, such as a birthday that was added since.
        is_untouched = (
            Update(seen.contact_id, "", seen.earlier, seen.saved).shows_in(present)
            and not _overwritten(seen.earlier, seen.saved, present)
            if seen.earlier
            else stored.version == seen.contact_version
        )
        if not is_untouched:
            raise Irreversible("This contact has been changed since, so it is left as it is.")
        if not seen.earlier and _is_in_a_group(accounts, seen.contact_id):
            raise Irreversible(
                "This contact has been put in a group since, so it is left as it is."
            )
        if not stored.writable:
            raise Irreversible("This contact is in an address book that you can now only read.")
        terms = seen.model_copy(update={"present": present, "contact_version": stored.version})
        try:
            accounts.contacts.vet(self.under(terms).change())
        except Declined as refusal:
            raise Irreversible(str(refusal)) from None
        differs = seen.earlier and _unordered(present) != _unordered(seen.saved)
        return terms, [_OTHER_CHANGES] if differs else []

    def acts_in(self, accounts: Accounts) -> list[str]:
        return [accounts.of_contact(self.terms.contact_id).name]

    def amounts_to(self) -> list[str]:
        return ["save_contact"]

    def change(self) -> Update | Delete:
        terms = self.terms
        if not terms.earlier:
            return Delete(terms.contact_id, terms.contact_version)
        restored = _restored(terms.earlier, terms.saved, terms.present)
        return Update(
            terms.contact_id, terms.contact_version, terms.present, restored, terms.earlier_lines
        )

    def headline(self) -> str:
        if self.terms.earlier:
            return f"Change the contact {called(self.terms.present)} back"
        return f"Remove {called(self.terms.present)} from the contacts"

    def preview(self, now: datetime) -> Preview:
        change, present = self.change(), self.terms.present
        shown = facts.of(change.after if isinstance(change, Update) else present, present)
        return Preview(self.headline(), (*shown, Fact("Book", self.terms.book)))

    def steps(self) -> list[Step]:
        return [Step("contact", self._write, repeatable=True, find=self._recover)]

    def _write(self, attempt: Attempt) -> Outcome:
        try:
            attempt.accounts.contacts.apply(self.change(), attempt.action.key, attempt.start)
        except Changed:
            raise TryLater("The contact changed just before it was to be written.") from None
        return self._outcome()

    def _recover(self, attempt: Attempt) -> Outcome | None:
        found = attempt.accounts.contacts.applied(self.change(), attempt.action.key)
        return self._outcome() if found else None

    def _outcome(self) -> Outcome:
        if isinstance(change := self.change(), Update):
            return Outcome(StepState.DONE, f"Changed the contact {called(change.after)} back.")
        return Outcome(StepState.DONE, f"Removed the contact {called(self.terms.present)}.")


def _is_in_a_group(accounts: Accounts, contact_id: str) -> bool:
    """A group may list its members on a card of its own, which changes no version of theirs."""
    groups = accounts.contacts.read().groups
    members = (card for group in groups for each in group.members for card in each.cards or [each])
    return any(each.id == contact_id for each in members)


def _overwritten(earlier: Details, saved: Details, present: Details) -> bool:
    """Whether a field that the action emptied has been filled in since."""
    return any(
        isinstance(value, str) and vars(earlier)[name] != value != vars(present)[name]
        for name, value in vars(saved).items()
    )


def _restored(earlier: Details, saved: Details, present: Details) -> Details:
    """`present`, with only what the action changed as it was before."""
    values: dict[str, Any] = {}
    for name, was in vars(earlier).items():
        left, now = vars(saved)[name], vars(present)[name]
        if isinstance(was, tuple):
            kept = [each for each in was if each in now or each not in left]
            values[name] = (*kept, *(each for each in now if each not in (*was, *left)))
        elif was != left:
            values[name] = was
    return replace(present, **values)


def _unordered(details: Details) -> list[object]:
    return [set(it) if isinstance(it, tuple) else it for it in vars(details).values()]
