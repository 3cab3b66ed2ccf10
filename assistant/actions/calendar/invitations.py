"""Who is mailed an invitation, a cancellation or an answer, and who mails it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from assistant.accounts import Accounts
from assistant.accounts.calendars.drafts import Draft, Mailer, Message
from assistant.accounts.mail.compose import Itip, Letter
from assistant.actions.calendar import letters
from assistant.actions.cards import Fact
from assistant.actions.fields import check_address, printable_line
from assistant.actions.sending import Sending, SendingTerms
from assistant.actions.steps import Step
from assistant.ledger.journal import Journal
from assistant.ledger.records import Action, Caution

WRITE = "calendar"  # the name of the step that changes the calendar
NOUNS = {"REQUEST": "invitation", "CANCEL": "cancellation", "REPLY": "answer"}


@dataclass(frozen=True)
class Invitations:
    """All the messages that one change calls for."""

    draft: Draft
    terms: SendingTerms
    written_at: datetime | None = None  # of the change, if it was an earlier action's

    def mailed_by(self, *mailers: Mailer) -> list[str]:
        messages = self.draft.messages
        return [to for each in messages for by in mailers for to in _recipients(each, by)]

    @property
    def in_full(self) -> list[Message]:
        """The messages that give someone the event's whole text."""
        requests = (each for each in self.draft.messages if each.method == "REQUEST")
        return [it for it in requests if _recipients(it, "countersign") + _recipients(it, "server")]

    @property
    def warnings(self) -> list[Caution]:
        warnings = self.terms.warnings if self.mailed_by("countersign") else []
        everyone = (person for message in self.draft.messages for person in message.to)
        left_out = [written for written, by in everyone if by == "nobody" or not mailable(written)]
        if names := ", ".join(printable_line(written, 100) for written in left_out):
            reason = "the calendar gives no usable address, or says not to mail them"
            message = f"Not mailed, because {reason}: {names}. Tell them yourself."
            warnings = [*warnings, Caution("not_mailed", message)]
        return warnings

    def facts(self) -> Iterator[Fact]:
        we = "mailed by Countersign" if self.terms.deliver else "kept in Sent and not delivered,"
        for message in self.draft.messages:
            ways: dict[Mailer, str] = {
                "countersign": f"{we} from {self._sender(message)}",
                "server": "left to your calendar server to mail, from an address that it chooses",
            }
            for mailer, how in ways.items():
                if names := ", ".join(_recipients(message, mailer)):
                    label = f"{NOUNS[message.method].capitalize()} to"
                    yield Fact(label, f"{names} ({how})", style="echo")

    def steps(self, heading: str) -> Iterator[Step]:
        for _, sending in self._sendings(heading):
            yield sending.step(after="" if self.written_at else WRITE)

    def unreached(self, journal: Journal, *methods: str) -> list[str]:
        """Those whom Countersign was to mail one of these, and certainly has not."""
        return [
            address
            for message, sending in self._sendings("")
            if message.method in methods
            for address in sending.unreached(_recipients(message, "countersign"), journal)
        ]

    def _sendings(self, heading: str) -> Iterator[tuple[Message, Sending]]:
        for place, message in enumerate(self.draft.messages):
            if _recipients(message, "countersign"):
                noun, letter = NOUNS[message.method], partial(self._letter, place, heading)
                yield message, Sending(self.terms, f"the {noun}", letter, f"{noun}-{place + 1}")

    def _sender(self, message: Message) -> str:
        """An answer leaves from the address that was invited."""
        invited, main = mailable(message.answers_for), self.terms.sender
        return invited if invited and invited != main.lower() else main

    def _letter(self, place: int, heading: str, _: Accounts, action: Action) -> Letter:
        message, zone = self.draft.messages[place], self.draft.change.author.zone
        to = _recipients(message, "countersign")
        subject, body = letters.words(message, heading, zone)
        # A letter that is sent again is no newer for that, so its DTSTAMP is the time of the write.
        written = self.written_at or datetime.fromisoformat(action.journal[WRITE].dated)
        itip = Itip(message.method, self.draft.itip(place, action.key, written))
        sender, name = self._sender(message), self.terms.sender_name
        return Letter(sender, to, subject, body, itip=itip, sender_name=name)


def _recipients(message: Message, mailer: Mailer) -> list[str]:
    return [to for written, by in message.to if by == mailer and (to := mailable(written))]


def mailable(address: str) -> str | None:
    """Anyone can put an event in the calendar, so its addresses are checked like typed ones."""
    try:
        return check_address(address)
    except ValueError:
        return None
