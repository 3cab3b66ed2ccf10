"""Moving mail to a folder. The trash is one too, so nothing is ever deleted."""

from collections.abc import Sequence
from datetime import datetime
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import Field

from assistant.accounts import Accounts
from assistant.accounts.connecting import Declined
from assistant.accounts.mail import Folder
from assistant.accounts.mail.folders import choose, role_of
from assistant.accounts.mail.new_folders import new_folder
from assistant.accounts.naming import MAIN
from assistant.actions.cards import Fact, Preview
from assistant.actions.fields import Flag, Line, Required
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
from assistant.actions.mail.clearing.selection import UNKNOWN_SENDER, Selection
from assistant.actions.mail.clearing.steps import Moving
from assistant.actions.mail.restore_email import RestoreEmail, RestoringTerms, changed_by
from assistant.actions.steps import Step
from assistant.errors import Invalid, NotFound
from assistant.ledger.records import Action, Caution


class FilingTerms(ClearingTerms):
    version: int = 2
    destination: str
    makes_folder: bool = False
    places: dict[str, Place] = Field({})  # by account, unless all the mail is the first's

    @property
    def by_account(self) -> dict[str, Place]:
        return self.places or {MAIN: Place(name=self.destination, new=self.makes_folder)}

    @classmethod
    def upgraded(cls, fields: dict[str, Any], version: int) -> dict[str, Any]:
        selection = Selection.of_first_release(fields["messages"], fields["sources"])
        return {"destination": fields["destination"], "selection": selection}


class FileEmail(Clearing[FilingTerms]):
    """Move mail to a folder. To delete mail, file it in the trash."""

    tool = "file_email"
    noun = "Filing"
    plural = category = "filing"
    terms_type = FilingTerms

    folder: Annotated[
        Line,
        Required,
        Field(title="Folder", description="archive, trash, inbox or a name."),
    ]
    new_folder: Annotated[Flag, Field(title="Make it a new folder")] = False

    def look(self, accounts: Accounts) -> tuple[FilingTerms, list[Caution]]:
        destination = Destination(accounts, self.folder, by_role=not self.new_folder)
        if not (self.seen or accounts.several):
            self._place_in(MAIN, destination, accounts)  # a wrong name is told before a search
        if self.message_ids or self.search or not self.new_folder:
            selection = self.select(
                accounts,
                # All that is put back into the inbox comes from somewhere else.
                self.search if role_of(self.folder) == "inbox" else from_inbox(self.search),
                lambda mail: not destination.holds(mail),
                destination,
            )
        else:
            selection = self.seen.selection if self.seen else _nothing(accounts)
        seen, holders = self.seen.by_account if self.seen else {}, selection.holders(self.left_out)
        found = {name: self._place_in(name, destination, accounts) for name in holders}
        first = found[holders[0]]
        if not (selection.senders or first.new):
            raise Invalid({"folder": f"There is a folder {first.name} already. Use that."})
        terms = FilingTerms(
            selection=selection,
            destination=first.name,
            makes_folder=any(each.new for each in found.values()),
            places=to_store(seen | found),
        )
        return terms, [
            warning
            for name, place in found.items()
            if place.new and place != seen.get(name)
            for warning in _namesakes(place.name, destination.folders(name))
        ]

    def _place_in(self, account: str, destination: Destination, accounts: Accounts) -> Place:
        # Another card, or an earlier try of this one, may have made it since.
        seen = self.seen and self.seen.by_account.get(account)
        made = seen if seen and seen.new and (self.new_folder or accounts.several) else None
        if there := destination.within(account):
            was_new = bool(made and made.name == there.name)
            return Place(name=there.name, new=was_new, role=there.role)
        name = self.folder
        if made and made.name.casefold() == name.casefold():
            name = made.name
        elif not self.new_folder:
            name = _from_another_account(accounts, name)
        try:
            folder = new_folder(destination.folders(account), name)
        except Declined as error:
            raise Invalid({"folder": str(error)}) from None
        return Place(name=folder.name, new=folder not in destination.folders(account))

    def headline(self) -> str:
        if not self.terms.selection.senders:
            return f"Make the folder {self.terms.destination}"
        return f"Move {self.what()} to {self._place()}"

    def preview(self, now: datetime) -> Preview:
        title = f"Move to {self._place()}" if self.terms.selection.lines else self.headline()
        return Preview(title, (*self.facts(), *self._differences()))

    def places(self) -> dict[str, Place]:
        """Of the accounts that hold ticked mail."""
        terms = self.terms
        return {name: terms.by_account[name] for name in terms.selection.holders(self.left_out)}

    def _place(self) -> str:
        all_new = all(each.new for each in self.places().values())
        return f"{'a new folder, ' * all_new}{self.terms.destination}"

    def _differences(self) -> list[Fact]:
        places = self.places()
        return [Fact("Goes to", in_words(places))] if len(set(places.values())) > 1 else []

    def senders(self) -> tuple[str, ...]:
        """Of all the mail that it moves. One that is not known is empty."""
        return tuple(
            "" if each.address == UNKNOWN_SENDER else each.address
            for each in self.terms.selection.senders
            if each.address not in self.left_out
        )

    def batches(self) -> list[Moving]:
        selection, batches = self.terms.selection, []
        for source, ids in selection.batches(self.left_out):
            place = self.terms.by_account[account := selection.account_of(ids[0])]
            after = folder_step(account) if place.new else ""
            batches.append(Moving(ids, selection, source, place.name, after=after))
        return batches

    def steps(self) -> list[Step]:
        return making_folders(self.places()) + super().steps()

    def irreversible(self, action: Action) -> str:
        only_a_folder = "Countersign deletes no folder. Delete it in your mail program."
        return "" if self.terms.selection.senders else only_a_folder

    def reverse(self, action: Action, now: datetime, accounts: Accounts) -> Kind:
        done = RestoringTerms(
            selection=self.terms.selection,
            ids=changed_by(action, self.batches()),
            now_in={account: place.name for account, place in self.places().items()},
        )
        return RestoreEmail.of(done, now, accounts)


def _nothing(accounts: Accounts) -> Selection:
    """For an empty folder, which is made in the first account that has a mail server."""
    return Selection(accounts=(next((it.name for it in accounts.each if it.sees_mail), MAIN),))


def _from_another_account(accounts: Accounts, name: str) -> str:
    """A folder that one account has is made in the others that need it."""
    try:
        return choose(accounts.mailbox.folders(), name).name
    except NotFound as error:
        advice = "Name one of them, or set new_folder if a new one was asked for."
        raise Invalid({"folder": f"{error} {advice}"}) from None


def _namesakes(name: str, folders: Sequence[Folder]) -> list[Caution]:
    names = {folder.name.casefold(): folder.name for folder in folders}
    return [
        Caution("similar_folder", f"This makes a new folder, {name}, though you have {names[it]}.")
        for it in get_close_matches(name.casefold(), names, n=1, cutoff=0.8)
    ]
