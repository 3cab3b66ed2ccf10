"""Moving mail to a folder. The trash is one too, so nothing is ever deleted."""

from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Annotated

from pydantic import Field

from assistant.accounts import Accounts
from assistant.accounts.mail.folders import choose
from assistant.actions.cards import Fact, Preview
from assistant.actions.fields import Ids, Line, Required
from assistant.actions.kind import Kind, Terms
from assistant.actions.mail import originals
from assistant.actions.steps import Attempt, Step
from assistant.errors import Invalid, NotFound
from assistant.ledger.journal import Outcome, StepState
from assistant.ledger.records import Action, Caution


class FilingTerms(Terms):
    destination: str
    messages: dict[str, str]  # by id, each in a line
    sources: dict[str, str]  # by id, the folder that each is in


class FileEmail(Kind[FilingTerms]):
    """Move mail to a folder. To delete mail, file it in the trash."""

    tool = "file_email"
    noun = "Filing"
    plural = category = "filing"
    terms_type = FilingTerms

    message_ids: Annotated[Ids, Required, Field(description="From search_email.")]
    folder: Annotated[
        Line,
        Required,
        Field(title="Folder", description="archive, trash, inbox or a name."),
    ]

    def look(self, accounts: Accounts) -> tuple[FilingTerms, list[Caution]]:
        mailbox, zone = accounts.mailbox, accounts.owner.zone
        try:
            destination = choose(mailbox.folders(), self.folder)
        except NotFound as error:
            raise Invalid({"folder": str(error)}) from None
        messages, sources = {}, {}
        for message_id in self.message_ids:
            found = mailbox.read(message_id).summary
            sources[message_id] = found.folder.name
            messages[message_id] = (
                f"“{originals.subject(found)}” from {originals.author(found)}, "
                f"{originals.sent_at(found, zone)}"
            )
        return FilingTerms(destination=destination.name, messages=messages, sources=sources), []

    def headline(self) -> str:
        lines = list(self.terms.messages.values())
        what = lines[0] if len(lines) == 1 else f"{len(lines)} messages"
        return f"Move {what} to {self.terms.destination}"

    def preview(self, now: datetime) -> Preview:
        sources = self.terms.sources
        facts = tuple(
            Fact(f"In {sources[key]}", line, message_id=key)
            for key, line in self.terms.messages.items()
        )
        return Preview(f"Move to {self.terms.destination}", facts)

    def filing(self) -> tuple[str, list[str]]:
        return self.terms.destination, self.message_ids

    def steps(self) -> list[Step]:
        return [
            Step(each, partial(self._move, each), repeatable=True, find=partial(self._find, each))
            for each in self.message_ids
        ]

    def remainder(self, action: Action, now: datetime, accounts: Accounts) -> Kind:
        left = []
        for each in self.message_ids:
            with suppress(NotFound):  # it has been erased meanwhile
                if not action.journal.has_worked(each) and accounts.mailbox.locate([each]):
                    left.append(each)
        if not left:
            raise NotFound("The mail that was not moved is no longer there. Dismiss this card.")
        return self.resolve(self.arguments() | {"message_ids": left}, now)

    def _move(self, message_id: str, attempt: Attempt) -> Outcome:
        what, source = self.terms.messages[message_id], self.terms.sources[message_id]
        if source == self.terms.destination:
            return Outcome(StepState.DONE, f"Already in {source}: {what}.")
        attempt.accounts.mailbox.move([message_id], self.folder, source, attempt.start)
        return self._moved(message_id)

    def _find(self, message_id: str, attempt: Attempt) -> Outcome | None:
        places = {
            each.folder.name
            for each in attempt.accounts.mailbox.locate([message_id]).get(message_id, [])
        }  # SEAM
        moved = self.terms.destination in places and self.terms.sources[message_id] not in places
        return self._moved(message_id) if moved else None

    def _moved(self, message_id: str) -> Outcome:
        what = self.terms.messages[message_id]
        return Outcome(StepState.DONE, f"Moved to {self.terms.destination}: {what}.")
