"""Moving mail to a folder. The trash is one too, so nothing is ever deleted."""

from collections.abc import Sequence
from datetime import datetime
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import Field

from assistant.accounts import Accounts
from assistant.accounts.connecting import Declined
from assistant.accounts.mail import Folder
from assistant.accounts.mail.folders import choose
from assistant.accounts.mail.new_folders import new_folder
from assistant.actions.cards import Preview
from assistant.actions.fields import Flag, Line, Required
from assistant.actions.mail.clearing import Clearing, ClearingTerms
from assistant.actions.mail.clearing.folders import FOLDER_STEP, existing, making_folder
from assistant.actions.mail.clearing.search import from_inbox
from assistant.actions.mail.clearing.selection import UNKNOWN_SENDER, Selection
from assistant.actions.mail.clearing.steps import Moving
from assistant.actions.steps import Step
from assistant.errors import Invalid, NotFound
from assistant.ledger.records import Caution


class FilingTerms(ClearingTerms):
    version: int = 2
    destination: str
    makes_folder: bool = False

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
        folders = accounts.mailbox.folders()
        destination = (existing(folders, self.folder) or self._new(folders)).name
        there = existing(folders, destination)
        # Another card, or an earlier try of this one, may have made it since.
        seen = self.seen
        was_new = bool(seen and seen.makes_folder and seen.destination == destination)
        makes_folder = self.new_folder and (was_new or not there)
        if self.message_ids or self.search or not self.new_folder:
            selection = self.select(
                accounts,
                # All that is put back into the inbox comes from somewhere else.
                self.search if there and there.role == "inbox" else from_inbox(self.search),
                lambda mail: mail.folder.name != destination,
                destination,
            )
        elif makes_folder:
            selection = Selection()
        else:
            raise Invalid({"folder": f"There is a folder {destination} already. Use that."})
        terms = FilingTerms(selection=selection, destination=destination, makes_folder=makes_folder)
        return terms, [] if there or was_new else _namesakes(destination, folders)

    def _new(self, folders: Sequence[Folder]) -> Folder:
        if not self.new_folder:
            try:
                choose(folders, self.folder)
            except NotFound as error:
                advice = "Name one of them, or set new_folder if a new one was asked for."
                raise Invalid({"folder": f"{error} {advice}"}) from None
        try:
            return new_folder(folders, self.folder)
        except Declined as error:
            raise Invalid({"folder": str(error)}) from None

    def headline(self) -> str:
        if not self.terms.selection.senders:
            return f"Make the folder {self.terms.destination}"
        return f"Move {self.what()} to {self._place()}"

    def preview(self, now: datetime) -> Preview:
        title = f"Move to {self._place()}" if self.terms.selection.lines else self.headline()
        return Preview(title, tuple(self.facts()))

    def _place(self) -> str:
        return f"{'a new folder, ' * self.terms.makes_folder}{self.terms.destination}"

    def senders(self) -> tuple[str, ...]:
        """Of all the mail that it moves. One that is not known is empty."""
        return tuple(
            "" if each.address == UNKNOWN_SENDER else each.address
            for each in self.terms.selection.senders
            if each.address not in self.left_out
        )

    def batches(self) -> list[Moving]:
        terms = self.terms
        folder, after = (
            (terms.destination, FOLDER_STEP) if terms.makes_folder else (self.folder, "")
        )
        return [
            Moving(ids, terms.selection, source, terms.destination, folder, after=after)
            for source, ids in terms.selection.batches(self.left_out)
        ]

    def steps(self) -> list[Step]:
        return [making_folder(self.terms.destination)] * self.terms.makes_folder + super().steps()


def _namesakes(name: str, folders: Sequence[Folder]) -> list[Caution]:
    names = {folder.name.casefold(): folder.name for folder in folders}
    return [
        Caution("similar_folder", f"This makes a new folder, {name}, though you have {names[it]}.")
        for it in get_close_matches(name.casefold(), names, n=1, cutoff=0.8)
    ]
